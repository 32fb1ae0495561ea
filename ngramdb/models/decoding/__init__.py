"""Search for the likeliest runs of words: one beam, and the commands that use it."""
