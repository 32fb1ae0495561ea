"""Files in buckets and on the web. Only `addresses` and `path` are loaded for local work."""
