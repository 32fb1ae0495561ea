"""Weighted records, which make a corpus of counts, and the text that is later added to one."""
