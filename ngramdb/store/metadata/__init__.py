"""Documents' fields: their types, and conditions on them."""
