"""`dedup`: records that repeat earlier ones."""
