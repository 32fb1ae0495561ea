"""A file for each smoothing method."""
