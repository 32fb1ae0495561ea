"""KenLM's binary files, which are read where they lie."""
