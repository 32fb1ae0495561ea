"""The smoothing methods. `registry.py` lists them."""
