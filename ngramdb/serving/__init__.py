"""`ngramdb serve`: the HTTP API of the explorer, for a few frozen models and many clients."""
