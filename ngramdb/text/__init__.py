"""Documents become sentences and tokens, and tokens become text again."""
