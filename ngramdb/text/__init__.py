"""Files and records become documents, lines, sentences and tokens."""
