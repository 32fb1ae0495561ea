"""What each kind of slip costs: minus the log10 of its chance, in a word that was meant.

A word has only one way to lose a given letter, or to swap a given pair, but there are some
twenty-five letters that could be added or put in its place. So those slips cost more.
"""

LOST = 2.5  # "wrd" for "word"
SWAPPED = 2.7  # "wrod"
ADDED = 3.9  # "worxd"
CHANGED = 3.9  # "wkrd"
AT_FIRST_LETTER = 0.4  # Added to any of these, since people seldom get a word's start wrong.
