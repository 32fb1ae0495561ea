"""Mend spelling: the slips that people make, the words near a written one, and `correct`."""
