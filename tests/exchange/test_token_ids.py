"""`spell` writes a subword model by its tokenizer's ids, and `vocabulary` is in their order."""

import json
from pathlib import Path

import pytest
import sentencepiece
from huggingface_hub import hf_hub_download
from pytest import approx
from tokenizers import Tokenizer

import ngramdb
from ngramdb import OptionError

kenlm = pytest.importorskip("kenlm")

LINES = [
    "The ferry's unbelievable pilot, Zoë, left at 9:30.",
    "A naïve passenger saw the ferry leave.",
    "Then the ferry sank (slowly).",
]
UNKNOWN_LINE = "The 👍 ferry left 👍"
HELD_OUT = ["The pilot saw Zoë leave.", "the ferry sank at 3", "Quixotic jumps", *LINES]
# NeMo's `kenlm_utils.tokenize_str` has `chr(token + DEFAULT_TOKEN_OFFSET)`, and that offset is 100.
SPELLINGS = {"ids": str, "nemo": lambda id: chr(id + 100)}


@pytest.fixture(scope="module")
def pieces_file(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("pieces") / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 9),
        model_prefix=prefix,
        vocab_size=90,
        model_type="bpe",
        minloglevel=2,
    )
    return f"{prefix}.model"


@pytest.fixture(scope="module", params=["sentencepiece", "gpt2"])
def tokenizer(request, pieces_file):
    """Its file, its own way from text to ids, and its own pieces."""
    if request.param == "sentencepiece":
        own = sentencepiece.SentencePieceProcessor(model_file=pieces_file)
        return pieces_file, own.encode, own.id_to_piece(list(range(len(own))))
    file = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    own = Tokenizer.from_file(file)
    own = own.compile() if hasattr(own, "compile") else own
    ids = json.loads(Path(file).read_text())["model"]["vocab"]
    return file, lambda text: own.encode(text).ids, sorted(ids, key=ids.get)


def corpus_of(db, file, lines=LINES):
    return db.ingest("c", texts=lines, tokenizer=file, order=3, sentences="lines")


def kenlm_score(path, ids, spell):
    return kenlm.Model(path).score(" ".join(map(SPELLINGS[spell], ids)))


@pytest.mark.parametrize("spell", SPELLINGS)
def test_kenlm_gives_the_tokenizers_ids_the_models_scores(db, tokenizer, spell):
    file, encode, _ = tokenizer
    corpus = corpus_of(db, file)
    corpus.export("c.arpa", spell=spell)
    frozen = corpus.model().freeze()
    for text in HELD_OUT:
        assert kenlm_score("c.arpa", encode(text), spell) == approx(frozen.log10(text), abs=1e-4)
    frozen.export("frozen.arpa", spell=spell)
    assert Path("frozen.arpa").read_bytes() == Path("c.arpa").read_bytes()


def test_ids_score_as_the_model_does_after_it_has_seen_the_unknown_piece(db, pieces_file):
    encode = sentencepiece.SentencePieceProcessor(model_file=pieces_file).encode
    corpus = corpus_of(db, pieces_file, [*LINES, UNKNOWN_LINE])
    corpus.export("c.arpa", spell="ids")
    texts = [*HELD_OUT, UNKNOWN_LINE]
    scores = [kenlm_score("c.arpa", encode(text), "ids") for text in texts]
    assert scores == approx(corpus.model().freeze().log10_many(texts), abs=1e-4)


def test_nemo_has_a_character_for_the_unknown_piece_once_it_has_been_seen(db, pieces_file):
    encode = sentencepiece.SentencePieceProcessor(model_file=pieces_file).encode
    corpus = corpus_of(db, pieces_file, [*LINES, UNKNOWN_LINE])
    corpus.export("c.arpa", spell="nemo")
    expected = corpus.model().freeze().log10(UNKNOWN_LINE)
    assert kenlm_score("c.arpa", encode(UNKNOWN_LINE), "nemo") == approx(expected, abs=1e-4)
    unigrams, longer = Path("c.arpa").read_text().split("\\2-grams:")
    assert "\t<unk>\t" in unigrams and "<unk>" not in longer  # NeMo's own reader needs that.


def test_nemos_characters_may_be_unicode_spaces(db, tokenizer):
    file, _, pieces = tokenizer
    ids = [0x85 - 100, 0xA0 - 100, 0x85 - 100]
    tokens = [pieces[id] for id in ids]
    corpus = db.ingest("c", tokens=[tokens], tokenizer=file, order=2)
    corpus.export("c.arpa", spell="nemo")
    expected = corpus.model().freeze().log10(tokens)
    assert kenlm_score("c.arpa", ids, "nemo") == approx(expected, abs=1e-5)


def test_an_id_whose_character_is_a_surrogate_is_refused(db):
    vocabulary = {f"t{id}": id for id in range(55_200)}
    described = {
        "version": "1.0",
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "t0"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
    }
    Path("tokenizer.json").write_text(json.dumps(described))
    corpus = corpus_of(db, "tokenizer.json", ["t1 t55195 t55196"])
    with pytest.raises(OptionError, match="ids from 55,196 to 57,243"):
        corpus.export("c.arpa", spell="nemo")
    corpus.export("c.arpa", spell="nemo", vocabulary=["t1", "t55195"])
    assert "\ud7ff" in kenlm.Model("c.arpa")


def test_the_vocabulary_is_the_tokenizers(db, tokenizer):
    file, _, pieces = tokenizer
    assert corpus_of(db, file).model().freeze().vocabulary == pieces


def test_a_list_of_words_or_of_pieces_keeps_their_pieces(db, tokenizer):
    file, encode, pieces = tokenizer
    corpus, text = corpus_of(db, file), "ferry the unbelievable ferry"
    ids = encode("the ferry")
    corpus.export("pieces.arpa", spell="ids", vocabulary=[pieces[id] for id in ids])
    assert set(ngramdb.load("pieces.arpa").vocabulary) <= {*map(str, ids), "</s>", "<unk>"}
    assert str(ids[-1]) in kenlm.Model("pieces.arpa")
    part = corpus.model().freeze(vocabulary=text.split())
    assert part.log10(text) == corpus.model().freeze().log10(text)
    assert part.log10(LINES[2]) != corpus.model().freeze().log10(LINES[2])


def test_only_a_subword_models_arpa_file_can_be_spelled(db, foxes, pieces_file):
    with pytest.raises(OptionError, match="needs a subword model"):
        foxes.export("a.arpa", spell="ids")
    corpus = corpus_of(db, pieces_file)
    for name in ("a.ngm", "a.counts"):
        with pytest.raises(OptionError, match="is for an ARPA file"):
            corpus.export(name, spell="ids")
    with pytest.raises(OptionError, match="nemo"):
        corpus.export("a.arpa", spell="NeMo!")
    foxes.export("words.arpa")
    with pytest.raises(OptionError, match="not one of its tokenizer's pieces"):
        ngramdb.load("words.arpa", tokenizer=pieces_file).export("a.arpa", spell="ids")
