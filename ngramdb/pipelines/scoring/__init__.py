"""`annotate` and `filter`: records are judged by their perplexity under a model."""
