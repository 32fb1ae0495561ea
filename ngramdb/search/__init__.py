"""Find a pattern in a corpus, in three steps.

1. Parse: `parsing.py` or `cql.py` makes a tree (`tree.py`) of the text, with no corpus at hand.
2. Bind: `reading.py` settles what the tree means in a corpus, and `binding.py` looks up its ids.
   Under subwords, `pieces.py` finds each way to spell a word, and `word_edges.py` where words end.
   The result is a `Pattern`, which is made of what `steps.py` has.
3. Match: `matching.py` runs it over the stored sentences. `counts.py` is a shortcut to the same
   answer, and `case.py` runs it again over the written text.

`misses.py` says why a search found nothing.
"""
