"""The lines of ARPA and count files: how they are told apart, read, spelled and written."""
