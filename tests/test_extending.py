"""A method, a reader and a tokenizer are each one definition and one line in a registry."""

from dataclasses import dataclass

from pytest import approx

from ngramdb.formats.reader import Reader
from ngramdb.formats.registry import FORMATS, Format
from ngramdb.models.live.methods.method import Interpolated
from ngramdb.models.live.methods.registry import METHODS
from ngramdb.text.tokenizers.registry import TOKENIZERS
from ngramdb.text.tokenizers.tokenizer import Tokenizer
from tests.corpora import FOXES, pairs, write


@dataclass(frozen=True)
class OneMore(Interpolated):
    name = "one-more"

    def term(self, level):
        return f"{level.count} / ({level.total} + 1)"

    def leftover(self, level):
        return f"1 / ({level.total} + 1)"


@dataclass(frozen=True)
class Digits(Tokenizer):
    name = "digits"
    pattern: str = r"\d"


BACKWARDS = Reader(text=lambda file: (f"{line.strip()[::-1]}\n" for line in file.lines()))


def test_a_new_method_serves_every_kind_of_query(db, foxes, monkeypatch):
    monkeypatch.setitem(METHODS, OneMore.name, OneMore)
    model, expected = foxes.model(2, smoothing="one-more"), 2 / 4 + (2 + 1 / 7) / 13 / 4
    model.export("m.arpa")
    assert model.prob("runs", "fox") == approx(expected) == pairs(model.next("fox"))["runs"]
    assert model.score(text=FOXES * 20, per="token").probability[2] == approx(expected)
    assert db.import_("m", "m.arpa").model().prob("runs", "fox") == approx(expected, rel=1e-6)


def test_a_new_reader_and_a_new_tokenizer_serve_ingest_and_queries(db, monkeypatch):
    monkeypatch.setitem(FORMATS, ".rev", Format(f"{__name__}:BACKWARDS", (".rev",)))
    monkeypatch.setitem(TOKENIZERS, Digits.name, Digits)
    corpus = db.ingest("c", write("a.rev", "3-21\n21"), tokenizer="digits")
    assert pairs(corpus.count("12", "23", "21")) == {"1 2": 2, "2 3": 1, "2 1": 0}
    assert list(corpus.concordance("23").match) == ["2-3"]
