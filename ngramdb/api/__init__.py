"""Database, Corpus and Model, which every front end uses."""
