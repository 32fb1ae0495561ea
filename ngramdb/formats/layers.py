"""The layers of labels that a token can have, beside its word."""

# A token's `feats` is one label, such as `Mood=Ind|Tense=Past`.
LAYERS = ("lemma", "pos", "xpos", "feats", "deprel")
NO_LABEL = "_"
