import pytest
from prompt_toolkit.document import Document
from pytest import approx

from ngramdb import Database, OptionError
from ngramdb.cli.prompt import Listed, Suggestions
from ngramdb.commands.modelling import Complete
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
        ("the c", {"words": 3, "limit": 2}, ["cat sat down", "cat sat up"]),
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
