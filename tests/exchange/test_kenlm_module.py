"""`ngramdb.kenlm` beside the module whose place it takes."""

import pickle

import numpy as np
import pytest
from pytest import approx

import ngramdb
from ngramdb import kenlm as ours
from tests.corpora import as_text, random_sentences, write

theirs = pytest.importorskip("kenlm")

ODD = ["", " ", "<unk> w1", "w1 </s> w2", "<s> w1", "W1  w2\tw3\n", "w1\u00a0w2", b"w1 \xff w2"]
SENTENCES = as_text(random_sentences(7, 40, 70)).splitlines() + ODD


@pytest.fixture(scope="module", params=["ngm", "arpa", "pruned"])
def models(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    pruning = {"max_ngrams": 900} if request.param == "pruned" else {}
    with ngramdb.connect() as db:
        corpus = db.ingest("c", tokens=random_sentences(3, 400, 60), order=4)
        for kind in ("arpa", "ngm"):
            corpus.export(folder / f"m.{kind}", **pruning)
    own = folder / ("m.arpa" if request.param == "arpa" else "m.ngm")
    return ours.Model(str(own), ours.Config()), theirs.Model(str(folder / "m.arpa"))


def agree(models, ask):
    mine, expected = map(ask, models)
    assert np.array(mine, float) == approx(np.array(expected, float), rel=1e-5, abs=1e-5)


def test_it_has_every_public_name():
    for name in ("Model", "LanguageModel", "State", "Config", "LoadMethod", "FullScoreReturn"):
        wanted = {each for each in dir(getattr(theirs, name)) if not each.startswith("_")}
        assert wanted - set(dir(getattr(ours, name))) <= {"order", "path"}, name


@pytest.mark.parametrize("markers", [(True, True), (True, False), (False, True), (False, False)])
def test_sentences(models, markers):
    agree(models, lambda m: [m.score(each, *markers) for each in SENTENCES])
    agree(models, lambda m: [row for each in SENTENCES for row in m.full_scores(each, *markers)])


def test_facts(models):
    agree(models, lambda m: [m.order, *map(m.perplexity, SENTENCES)])
    agree(models, lambda m: [w in m for w in ("w1", b"w1", "W1", "<s>", "</s>", "<unk>", "")])
    agree(models, lambda m: [pickle.loads(pickle.dumps(m)).score("w1 w2")])


@pytest.mark.parametrize("begin", ["BeginSentenceWrite", "NullContextWrite"])
def test_states(models, begin):
    def walk(model):
        State = ours.State if isinstance(model, ours.Model) else theirs.State
        for sentence in SENTENCES[:40]:
            getattr(model, begin)(state := State())
            for word in [*sentence.split(), "</s>"]:
                plain = model.BaseScore(state, word, after := State())
                full = model.BaseFullScore(state, word, again := State())
                assert again == after
                assert hash(again) == hash(after)
                yield plain, full.log_prob, full.ngram_length, full.oov
                state = after.__copy__()

    agree(models, lambda model: list(walk(model)))


FOREIGN = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-0.6\t</s>
-1.5\t<unk>
-0.4\t\u095c\t-0.25
-0.7\tcafe\u0301\t-0.125

\\2-grams:
-0.2\t<s> \u095c
-0.1\t\u095c cafe\u0301

\\end\\
"""


@pytest.mark.parametrize("name", ["m.arpa", "again.arpa", "again.ngm"])
def test_another_toolkits_spellings_and_start_marker_score_as_in_kenlm(db, name):
    """Neither word is in NFC, and KenLM does not know their NFC forms."""
    imported = db.import_("m", write("m.arpa", FOREIGN))
    imported.export("again.arpa"), imported.export("again.ngm")
    texts = ["\u095c cafe\u0301", "\u0921\u093c caf\u00e9", "\u095c <s> \u095c"]
    models = ours.Model(name), theirs.Model("m.arpa")
    agree(models, lambda m: [row for each in texts for row in m.full_scores(each)])
    assert list(ngramdb.load(name).log10_many(texts[:2])) == approx([models[1].score(texts[0])] * 2)


def test_a_file_that_cannot_be_read_is_an_os_error():
    for module in (ours, theirs):
        with pytest.raises(OSError, match="Cannot read model"):
            module.Model("none.arpa")


def test_pyctcdecode_decodes_the_same_text(models, monkeypatch):
    decoding = pytest.importorskip("pyctcdecode")
    letters, words = ["", " ", "w", *"0123456789"], [f"w{number}" for number in range(60)]
    spoken = [letters.index(each) for each in "w1 w0 w23 w2 w0 w7"]
    logits = np.random.default_rng(1).normal(size=(8, len(spoken), len(letters)))
    logits[:, np.arange(len(spoken)), spoken] += 3

    def decoded(model):
        scorer = model and decoding.LanguageModel(model, words, alpha=0.8)
        decoder = decoding.BeamSearchDecoderCTC(decoding.Alphabet.build_alphabet(letters), scorer)
        return [decoder.decode(each, beam_width=20) for each in logits]

    expected = decoded(models[1])
    monkeypatch.setattr("pyctcdecode.language_model.kenlm", ours)
    assert decoded(models[0]) == expected != decoded(None)
