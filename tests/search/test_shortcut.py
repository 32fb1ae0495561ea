"""The stored counts give what the matcher finds in the sentences.

A `where` that every document meets makes a command search the sentences.
"""

import random
from collections import Counter

import pytest

from tests.corpora import pairs

WORDS = ["a", "ab", "Ab", "b", "ba", "it's", "."]
SLOTS = [*WORDS, "*", "a*", "*b", "a|b", "ba|*b|zebra", "zebra"]
ALL = "tokens > 0"


def random_lines(rng):
    return [rng.choices(WORDS, k=rng.randint(1, 7)) for _ in range(80)]


@pytest.mark.parametrize("seed", range(4))
def test_the_counts_equal_the_matcher(db, seed):
    rng = random.Random(seed)
    text = "\n".join(map(" ".join, random_lines(rng)))
    corpus = db.ingest("c", texts=text, sentences="lines", lowercase=seed < 2, order=3)
    patterns = []
    for _ in range(40):
        slots = rng.choices(SLOTS, k=rng.randint(1, 4))
        patterns.append(" ".join([rng.choice(["<s>", "", ""]), *slots, rng.choice(["</s>", ""])]))
    counted = corpus.count(patterns)
    assert counted.equals(corpus.count(patterns, where=ALL))
    assert (counted["count"] > 0).sum() > 10
    for pattern in [each for each in patterns if len(each.split()) <= 3][:5]:
        listed = corpus.top(match=pattern, limit=0)
        assert pairs(listed) == pairs(corpus.top(match=pattern, limit=0, where=ALL)), pattern


@pytest.mark.parametrize("window", [1, 3])
def test_a_words_collocations_are_those_of_all_pairs_that_have_it(db, window):
    lines = random_lines(random.Random(window))
    texts = ["\n".join(map(" ".join, lines[first::4])) for first in range(4)]
    corpus = db.ingest("c", texts=[*texts, "z\n" * 400], sentences="lines", lowercase=False)
    plain = Counter(
        f"{first} {second}"
        for line in lines
        for place, first in enumerate(line)
        for second in line[place + 1 : place + 1 + window]
    )
    options = {"window": window, "min_count": 1, "limit": 0, "punctuation": True}
    for more in ({}, {"where": ALL}, {"documents": True}):
        every = corpus.collocations(**options, **more)
        expected = every[["ab" in pair.split() for pair in every.ngram]].reset_index(drop=True)
        found = corpus.collocations("ab", **options, **more)
        assert found.equals(expected) and "ab ab" in set(found.ngram)
        assert pairs(found).items() <= plain.items()
