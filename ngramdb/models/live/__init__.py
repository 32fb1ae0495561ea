"""Models that are queries over a store's counts."""
