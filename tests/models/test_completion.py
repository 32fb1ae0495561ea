import random
from itertools import product

import pytest
from prompt_toolkit.document import Document
from pytest import approx
from rapidfuzz.distance import OSA

from ngramdb import Database, OptionError
from ngramdb.cli.prompt import Listed, Suggestions
from ngramdb.commands.modelling import Complete
from ngramdb.models.spelling.slips import LOST
from tests.corpora import pairs

TEXT = "the cat sat down\nthe cat sat up\nthe cattle don't\nthen the <unk>\n"


@pytest.fixture
def model(db):
    return db.ingest("c", texts=TEXT).model()


@pytest.mark.parametrize(
    ("typed", "options", "expected"),
    [
        ("", {"limit": 2}, ["the", "then"]),
        ("The ca", {}, ["cat", "cattle"]),
        ("the cat", {"limit": 1}, ["sat"]),
        ("the cat", {"partial": True}, ["cat", "cattle"]),
        ("the ca ", {"limit": 1}, ["the"]),
        ("the cattle don’", {}, ["don't"]),
        ("the zz", {}, []),
        ("the c", {"words": 3, "limit": 2}, ["cattle don't", "cat sat down"]),
    ],
)
def test_suggestions(model, typed, options, expected):
    assert list(model.complete(typed, **options).completion) == expected


def test_typed_text_starts_a_sentence_and_no_marker_is_offered(model):
    expected = pairs(model.next("<s> then the", limit=0))
    del expected["<unk>"], expected["</s>"]
    assert pairs(model.complete("then the", limit=0)) == expected


def test_several_words_have_their_joint_probability(model):
    [(text, probability)] = pairs(model.complete("the ", words=2, limit=1)).items()
    assert text == "cat sat"
    assert probability == approx(model.prob("cat", "<s> the") * model.prob("sat", "<s> the cat"))


@pytest.mark.parametrize(
    ("typed", "expected"), [("The Ca", "The Cat"), ("the cat", "the cat sat"), ("the ", "the cat")]
)
def test_the_prompt_inserts_a_suggestion_where_it_belongs(db, model, typed, expected):
    listing = Database(db._store, Listed())["c"].model()
    first = next(Suggestions(listing, Complete()).get_completions(Document(typed), None))
    assert typed + first.text == expected


def test_a_matrix_has_the_chosen_rows_and_columns(foxes):
    found = foxes.matrix(contexts=["Fox", "owl", "<s>"], words=["runs", "red", "zebra"])
    assert found.to_dict("split") == {
        "index": ["fox", "owl", "<s>"],
        "columns": ["runs", "red", "zebra"],
        "data": [[2, 0, 0], [0, 0, 0], [0, 2, 0]],
    }
    assert list(foxes.matrix(top=2).index) == ["<s>", "fox"]
    assert foxes.matrix(1, top=2).to_dict("list") == {"</s>": [3], "fox": [3]}


def test_a_large_matrix_is_refused_with_the_way_out(db):
    corpus = db.ingest("c", texts=" ".join(map(str, range(3000))), order=2)
    with pytest.raises(OptionError, match=r"2,000,000 cells.\n.*`contexts`, `words` or `top`"):
        corpus.matrix()
    assert corpus.matrix(top=30).shape == (30, 30)


def test_a_completion_that_ends_the_sentence_sooner_is_offered(db):
    model = db.ingest("c", texts="new york times\nnew york times\nnew car loan rates").model()
    [(text, probability)] = pairs(model.complete("new y", words=3, limit=1)).items()
    assert text == "york times"
    whole = model.score(text="new york times").probability[0]
    assert probability == approx(whole / model.prob("new", "<s>"))


@pytest.mark.parametrize("is_frozen", [False, True])
def test_several_words_equal_a_search_of_all_runs(db, is_frozen):
    model = db.ingest("c", texts="a b c\nb b a c d\nc a\nd d a b", order=3).model()
    frozen, expected = model.freeze(), {}
    for run in (run for size in (1, 2, 3) for run in product("abcd", repeat=size)):
        log10 = frozen.log10(["b", *run], end=len(run) < 3) - frozen.log10(["b"], end=False)
        expected[" ".join(run)] = 10**log10
    found = pairs((frozen if is_frozen else model).complete("b ", words=3, limit=0))
    assert found == approx(expected, rel=1e-5)


def spelled_corpus(seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcé", k=rng.randint(1, 6))) for _ in range(900)]
    lines = [[words[int(900 ** rng.random()) - 1] for _ in range(8)] for _ in range(400)]
    return rng, words, "\n".join(map(" ".join, lines))


@pytest.mark.parametrize(
    ("options", "freezing"),
    [
        ({}, {}),
        ({}, {"max_ngrams": 2500}),
        ({"smoothing": "katz"}, {}),
        ({"smoothing": "stupid-backoff"}, {}),
        ({"smoothing": "add-k"}, {}),
        ({"smoothing": "mle"}, {}),
        ({"mix": {"other": 0.4}}, {}),
    ],
)
def test_the_index_of_prefixes_changes_no_suggestion(db, monkeypatch, options, freezing):
    monkeypatch.setattr("ngramdb.models.frozen.shortlist.FEW_WORDS", 5)
    monkeypatch.setattr("ngramdb.models.frozen.shortlist.KEPT_FOLLOWERS", 10)
    rng, words, text = spelled_corpus(1)
    db.ingest("other", texts=spelled_corpus(2)[2], order=3)
    model = db.ingest("c", texts=text, order=3).model(**options).freeze(**freezing)
    for _ in range(60):  # The index is made on the way.
        context = " ".join(rng.choices(words[:12], k=rng.randrange(3)))
        prefix = rng.choice(words)[: rng.randrange(4)]
        every = model.next(f"<s> {context}", limit=0)
        every = every[every.word.str.startswith(prefix) & ~every.word.str.startswith("<")]
        expected = every[every.probability > 0][:4]
        found = model.complete(f"{context} {prefix}", limit=4, partial=True)
        assert found.values.tolist() == expected.values.tolist()


@pytest.mark.parametrize("typed", ["the catl", "the ctat", "the xatt", "the caxtt", "the actt"])
def test_one_slip_is_forgiven(model, typed):
    assert list(model.complete(typed).completion) == []
    assert "cattle" in list(model.complete(typed, typos=1).completion)


def test_a_slip_costs_rank_and_is_taken_back(db):
    model = db.ingest("c", texts="a cart\na cart\na cat\na dog").model()
    found = pairs(model.complete("a cat", partial=True, typos=1))
    assert list(found) == ["cat", "cart"]
    assert found["cart"] == approx(model.prob("cart", "<s> a") * 10**-LOST)
    assert model.completed("A Cra", "cart") == "A Cart "


def test_typos_find_every_word_that_a_plain_search_does(db):
    rng, _, text = spelled_corpus(3)
    model = db.ingest("c", texts=text, order=2).model().freeze()
    for typed in ["".join(rng.choices("abcéx", k=rng.randint(2, 5))) for _ in range(15)]:
        expected = {
            word
            for word in set(text.split())
            if any(OSA.distance(typed, word[:size]) <= 1 for size in range(1, len(word) + 1))
        }
        assert set(model.complete(typed, partial=True, typos=1, limit=0).completion) == expected
