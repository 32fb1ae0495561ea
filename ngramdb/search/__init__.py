"""A pattern is parsed, bound to a corpus's ids, and matched."""
