"""Questions about corpora, each a set-based query."""
