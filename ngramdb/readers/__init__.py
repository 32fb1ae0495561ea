"""A file for each format: bytes become documents."""
