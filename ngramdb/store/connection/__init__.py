"""Opening, locking and upgrading the store's file, and each call's session on it."""
