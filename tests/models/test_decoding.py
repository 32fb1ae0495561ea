"""With a wide beam, the decoder equals a search of all paths."""

import random
from itertools import product

import numpy as np
import pytest
from pytest import approx

from ngramdb import InputError
from ngramdb.models.decoding.lattice import Lattice, best_paths
from ngramdb.runtime.arrays import offsets_of

WORDS = list("abcdef")


def seeded_text(rng):
    return "\n".join(" ".join(rng.choices(WORDS, k=rng.randint(1, 7))) for _ in range(60))


def seeded_sentences(rng):
    """Each is a list of places, each place a list of alternatives: its words and its cost."""

    def place():
        return [
            (rng.choices(WORDS, k=rng.choice([0, 1, 1, 1, 3])), rng.random())
            for _ in range(rng.randint(1, 3))
        ]

    return [[place() for _ in range(rng.randrange(7))] for _ in range(12)]


@pytest.mark.parametrize(("order", "sentences"), [(1, "lines"), (3, "lines"), (4, "none")])
@pytest.mark.parametrize("count", [1, 4])
def test_the_best_paths_are_those_of_a_search_of_all(db, order, sentences, count):
    rng = random.Random(order)
    corpus = db.ingest("c", texts=seeded_text(rng), order=order, sentences=sentences)
    model, given = corpus.model().freeze(), seeded_sentences(rng)
    places = [place for sentence in given for place in sentence]
    alternatives = [each for place in places for each in place]
    lattice = Lattice(
        places=offsets_of([len(sentence) for sentence in given]),
        alternatives=offsets_of([len(place) for place in places]),
        words=offsets_of([len(words) for words, _ in alternatives]),
        ids=model._frozen.ids([word for words, _ in alternatives for word in words])[0],
        costs=np.array([cost for _, cost in alternatives]),
        widths=np.full(len(places), 10_000),
    )
    paths = best_paths(model._frozen, lattice, count)

    def log10(path):
        return model.log10([w for words, _ in path for w in words]) - sum(c for _, c in path)

    for number, sentence in enumerate(given):
        every = sorted(map(log10, product(*sentence)), reverse=True)
        rows = np.flatnonzero(paths.sentence == number)
        assert paths.log10[rows] == approx(every[:count])
        assert paths.share[rows] == approx(10 ** paths.log10[rows] / sum(10**x for x in every))
        for row in rows:
            choices = paths.choices[paths.offsets[row] : paths.offsets[row + 1]]
            assert log10([alternatives[choice] for choice in choices]) == approx(paths.log10[row])


@pytest.mark.parametrize("kind", ["live", "frozen", "blend"])
def test_choose_equals_scoring_every_sentence(db, kind):
    rng = random.Random(5)
    corpus = db.ingest("c", texts=seeded_text(rng), order=3)
    other = db.ingest("other", texts=seeded_text(rng), order=2).model().freeze()
    model = corpus.model(mix=other) if kind == "blend" else corpus.model()
    model = model.freeze() if kind == "frozen" else model
    texts = [
        " ".join(filter(None, each))
        for each in product(WORDS, ["a", "b"], ["c d", "e", ""], "f", WORDS)
    ]
    scores = model.score(texts=texts)
    shares = dict(zip(texts, scores.probability / scores.probability.sum(), strict=True))
    found = model.choose("* a|b (c d|e|) f *", limit=7)
    assert list(found.log10) == approx(sorted(scores.log10, reverse=True)[:7])
    assert list(found.share) == approx([shares[text] for text in found.text])


@pytest.fixture
def model(db):
    text = "It is over there, by the door.\nTheir door is free.\nWe went to Hong Kong too.\n2 * 3"
    return db.ingest("c", texts=text).model()


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("It is over their|there, by the *.", "It is over there, by the door."),
        ("There|Their  door is fr*.", "Their  door is free."),
        ("We went to|too|two * Kong to|too.", "We went to hong Kong too."),
        ("We (went to|door is) Hong Kong very| too.", "We went to Hong Kong too."),
        ("Their door is free ?|.", "Their door is free ."),
        ("Their door is free?|free.", "Their door is free."),
        (r"2 \* 3|2", "2 * 3"),
    ],
)
def test_choose_keeps_the_sentence_as_it_was_typed(model, typed, best):
    assert model.choose(typed).text[0] == best


def test_choose_names_the_words_that_the_model_lacks(model, caplog):
    model.choose("the dor|door")
    assert "lacks 'dor'" in caplog.text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (" ", "give a sentence"),
        ("to | too", "no space around"),
        ("*ing", "stands alone or ends a word"),
        ("zz*", "no word for 'zz\\*'"),
        ("* " * 11, "over 10 blanks"),
        ("a " * 1001, "over 1,000 words"),
        ("|".join(map(str, range(101))), "over 100 alternatives"),
    ],
)
def test_a_sentence_that_cannot_be_read_is_refused(model, typed, message):
    with pytest.raises(InputError, match=message):
        model.choose(typed)
