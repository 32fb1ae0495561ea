"""A model's back-off form, laid out for lookup. Nothing here needs a store."""
