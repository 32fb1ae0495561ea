"""Make a corpus of an ARPA file, or of files of counts."""
