"""The cache, by which a model adapts to the document in hand."""
