"""Records stream in from shards, are scored, and stream out annotated or filtered."""
