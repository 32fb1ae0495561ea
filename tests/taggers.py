"""Tiny spaCy pipelines, whose labels follow from rules and so are known beforehand."""

import pytest

# A piece's lemma and tag. Any other piece has the tag X, and no lemma.
RULES = {
    "the": ("the", "DET"),
    "fox": ("fox", "NOUN"),
    "foxes": ("Fox", "NOUN"),
    "ran": ("run", "VERB"),
    "do": ("do", "AUX"),
    "n't": ("not", "PART"),
    "well": ("well", "ADV"),
    "known": ("know", "VERB"),
    "nyc": ("New York", "PROPN"),
    ".": (".", "PUNCT"),
}


def blank():
    return pytest.importorskip("spacy").blank("en")


def by_rules(folder):
    """Gives `lemma` and `pos`. It also has components that would join `the fox` into one piece."""
    nlp = blank()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ANIMAL", "pattern": "the fox"}])
    nlp.add_pipe("merge_entities")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{}]], {"POS": "X"})
    for word, (lemma, pos) in RULES.items():
        ruler.add([[{"LOWER": word}]], {"LEMMA": lemma, "POS": pos})
    nlp.to_disk(folder)
    return str(folder)


def by_case(folder):
    """Gives only `xpos`: UPPER for a piece with a capital first, and else LOWER."""
    nlp = blank()
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"IS_TITLE": False}]], {"TAG": "LOWER"})
    ruler.add([[{"IS_TITLE": True}]], {"TAG": "UPPER"})
    nlp.to_disk(folder)
    return str(folder)
