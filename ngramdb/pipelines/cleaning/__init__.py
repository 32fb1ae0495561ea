"""`decontaminate`, and what it shares with `dedup`: records lose text that occurs elsewhere."""
