"""Measure how many keys `complete` would save a typist."""
