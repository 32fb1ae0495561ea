"""Corpora gain and lose documents, and their counts follow."""
