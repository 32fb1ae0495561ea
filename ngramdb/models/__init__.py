"""Language models as queries, and what they can be asked."""
