"""Vertical files, as CWB, Korp and Sketch Engine have them: a token or a tag on each line."""
