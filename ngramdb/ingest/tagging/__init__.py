"""Give tokens their lemmas and tags with a spaCy pipeline."""
