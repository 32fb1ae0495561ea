"""A file's bytes become documents or records. `registry.py` lists the readers."""
