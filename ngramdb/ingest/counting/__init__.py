"""Sentences become counts: windows, groups, the merge with stored counts, and the write."""
