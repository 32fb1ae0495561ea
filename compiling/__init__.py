"""Compile the kernels, for an install (`hook.py`) or for `make` (`__main__.py`)."""
