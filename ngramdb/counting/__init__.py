"""Sentences become counts: windows, groups, a merge with what is stored, and the write."""
