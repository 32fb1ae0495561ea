"""The formats whose records can be passed on exactly as they came."""
