"""The tokenizers. `registry.py` lists them."""
