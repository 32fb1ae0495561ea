"""ARPA models and count files, out and in."""
