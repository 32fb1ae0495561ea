"""Subword tokenizers give their libraries' pieces, from the store alone."""

import os
import shutil

import pytest
import sentencepiece
from huggingface_hub import hf_hub_download
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from tokenizers import Tokenizer

import ngramdb
from ngramdb import CorpusError, InputError, OptionError
from ngramdb.commands.groups import SettingOptions
from ngramdb.formats.cleaning import clean_text
from ngramdb.text.settings import Settings
from tests.corpora import counts_of, sentences_of, write

LINES = [
    "The ferry's unbelievable pilot, Zoë, left at 9:30.",
    "A naïve 👍 passenger saw the ferry leave.",
    "Then the ferry sank (slowly).",
]
TEXT = "\n".join(LINES)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subwords")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([line.replace("👍", "") for line in LINES] * 9),
        model_prefix=folder / "pieces",
        vocab_size=330,
        model_type="bpe",
        byte_fallback=True,
        minloglevel=2,
    )
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 9),
        model_prefix=folder / "english",
        vocab_size=45,
        minloglevel=2,
    )
    gpt2 = shutil.copy(hf_hub_download("openai-community/gpt2", "tokenizer.json"), folder)
    return {
        "gpt2": gpt2,
        "sentencepiece": folder / "pieces.model",
        "no bytes": folder / "english.model",
    }


@pytest.fixture(params=["gpt2", "sentencepiece"])
def file(request, files):
    return files[request.param]


def pieces(file, text):
    if str(file).endswith(".json"):
        tokenizer = Tokenizer.from_file(file)
        if hasattr(tokenizer, "compile"):  # From version 1.
            return tokenizer.compile().tokenize(text)
        return tokenizer.encode(text).tokens
    return sentencepiece.SentencePieceProcessor(str(file)).encode(text, out_type=str)


def test_the_store_and_an_ngm_file_need_no_other_file(file):
    copy, held_out = shutil.copy(file, "."), "The pilot saw Zoë sink."
    with ngramdb.connect("s.duckdb") as db:
        db.ingest("c", texts=TEXT, tokenizer=copy, order=3)
        assert sentences_of(db, "c", "tokens") == [pieces(file, line) for line in LINES]
        assert sentences_of(db, "c") == LINES
        plain = db.ingest("plain", tokens=[pieces(file, line) for line in LINES], order=3)
        expected = plain.model().perplexity(tokens=[pieces(file, held_out)]).log10
    os.remove(copy)
    with ngramdb.connect("s.duckdb") as db:
        assert db["c"].model().perplexity(text=held_out).log10 == approx(expected)
        db["c"].export("m.ngm")
    frozen = ngramdb.load("m.ngm")
    assert [frozen.log10(held_out), *frozen.log10_many([held_out, ""])[:1]] == approx(
        [expected] * 2
    )


def test_generated_text_and_concordances_are_natural(db, file):
    corpus = db.ingest("c", texts=TEXT, tokenizer=file, order=9)
    assert set(corpus.model(smoothing="mle").generate(30, seed=1).text) == set(LINES)
    found = corpus.concordance("passenger saw", width=99).values.tolist()
    assert [row[1:4] for row in found] == [["A naïve 👍", "passenger saw", "the ferry leave."]]
    assert list(corpus.count("Then the", "the ferry", ",")["count"]) == [1, 2, 2]
    assert corpus.model(2, smoothing="mle").prob(",", "pilot") > 0
    assert corpus.model(2).next("the", prefix="fer").word[0][1:].startswith("fer")
    assert not {"Ġthe", "▁the"} & set(corpus.top(stop_words=["the"], limit=0).ngram)


def test_a_word_after_a_context_has_its_space_and_pieces_can_be_typed(db, files):
    model = db.ingest("c", texts=TEXT, tokenizer=files["gpt2"], order=2).model(smoothing="mle")
    assert model.prob("ferry", "saw the") == model.prob("Ġferry", "Ġthe") == 1
    assert model.prob("The", "<s>") == approx(1 / 3)
    assert model.complete("Then the ").completion[0] == "ferry"


@settings(max_examples=60)
@given(st.text(st.characters(categories=["L", "N", "P", "So", "Zs"], max_codepoint=0x1F64F)))
def test_no_letter_is_lost_and_each_piece_has_its_place(files, text):
    text = clean_text(text).strip()
    rules = Settings.choose(SettingOptions(tokenizer=files["gpt2"])).rules
    assert rules.join(rules.split(text)) == text
    places = dict.fromkeys(span[1:] for span in rules.spans(text))
    assert "".join(text[a:b] for a, b in places).split() == ["".join(text.split())] * bool(text)


def test_text_that_is_spelled_like_a_special_token_is_plain_text(db, files):
    db.ingest("c", texts="a <|endoftext|>", tokenizer=files["gpt2"])
    assert sentences_of(db, "c", "tokens") == [["a", "Ġ<", "|", "end", "of", "text", "|", ">"]]


def test_what_a_tokenizer_has_no_piece_for_is_out_of_vocabulary(db, files):
    corpus = db.ingest("c", texts=TEXT, tokenizer=files["no bytes"], order=3)
    corpus.export("m.arpa")
    imported = db.import_("m", "m.arpa", tokenizer=files["no bytes"])
    expected = corpus.model().perplexity(text="the ferry 中文")
    assert expected.oov == 1 and expected.perplexity_known < expected.perplexity
    for model in (corpus.model().freeze(), imported.model(), imported.model().freeze()):
        found = model.perplexity(text="the ferry 中文")
        assert (found.oov, found.perplexity_known) == (1, approx(expected.perplexity_known))
    texts = "SELECT 1 AS id, tokenize('c', 'the ferry 中文') AS tokens"
    db.sql(f"CREATE TABLE texts AS {texts}", write=True)
    assert list(db.sql("FROM sentence_scores('c', 'texts')").oov) == [1]


def test_a_model_of_sentencepieces_own_output_scores_as_that_output_does(db, files):
    """That output spells an unknown piece out, so the model has 日本 as a word, and lacks 中文."""
    file, texts = files["no bytes"], ["the 日本 ferry 中文 left", "the ferry", "中文 日本"]
    training = [pieces(file, line) for line in [*LINES, "the 日本 ferry"]]
    plain = db.ingest("plain", tokens=training, order=3)
    plain.export("m.arpa")
    expected = plain.model().score(tokens=[pieces(file, text) for text in texts])
    frozen = ngramdb.load("m.arpa", tokenizer=file)
    found = frozen.score(text=texts)
    assert list(found.oov) == list(expected.oov) == [1, 0, 1]
    assert list(found.log10) == approx(list(expected.log10))
    assert [frozen.log10(text) for text in texts] == approx(list(expected.log10))
    by_token = frozen.score(text=texts[0], per="token")
    assert list(by_token.token[by_token.oov]) == ["中文"]


def test_a_tokenizer_is_known_by_its_content(db, files):
    corpus = db.ingest("c", texts=TEXT, tokenizer="hf:openai-community/gpt2", order=2)
    db.ingest("c", texts="More", tokenizer=files["gpt2"])
    db.ingest("words", texts=TEXT + "\nMore", lowercase=False, order=2)
    db.recount("words", retokenize=True, tokenizer=files["gpt2"])
    db.recount("words", retokenize=True)
    assert counts_of(db, "words") == counts_of(db, "c") and len(db.compare(["c", "words"])) == 4
    other = db.ingest("other", texts=TEXT, tokenizer=files["sentencepiece"])
    with pytest.raises(CorpusError, match="cannot be compared"):
        corpus.keywords(other)
    with pytest.raises(OptionError, match="created with `tokenizer='hf:openai-community/gpt2'`"):
        db.ingest("c", texts="a", tokenizer=write("tokenizer.json", other.settings.definition))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.json", "not a Hugging Face tokenizer"),
        ("a.model", "not a SentencePiece"),
        ("b.json", "cannot read"),
    ],
)
def test_what_is_no_tokenizer_is_refused(db, name, cause):
    write("a.json", "{}"), write("a.model", "no")
    with pytest.raises(InputError, match=cause):
        db.ingest("c", texts="a", tokenizer=name)


@pytest.mark.parametrize(
    ("typed", "options", "first"),
    [
        ("Then the fer", {}, "ferry"),
        ("A naïve 👍 p", {}, "passenger"),
        ("A naïve 👍 p", {"words": 3}, "passenger saw the"),
        ("A na", {}, "naïve"),
        ("A naïve ", {}, "👍"),
        ("A naïve 👍 passenger", {}, " saw"),
        ("A naïve 👍 passenger", {"partial": True}, "passenger"),
        ("A naïve 👍 passenger saw the ferry le", {"words": 9}, "leave."),
    ],
)
def test_complete_finishes_and_offers_whole_words(db, file, typed, options, first):
    model = db.ingest("c", texts=[TEXT] * 3, tokenizer=file, order=9).model(smoothing="absolute")
    found = model.complete(typed, **options)
    assert found.completion[0] == first and 0 < found.probability.sum() <= 1
    whole = model.completed(typed, first, partial=options.get("partial", False))
    assert any(line.startswith(whole) for line in LINES)


def test_the_cache_offers_a_name_whose_pieces_were_never_seen(db, file):
    frozen = db.ingest("c", texts=[TEXT] * 3, tokenizer=file, order=3).model().freeze()
    model, typed = frozen.with_cache(50, cache_weights=[0.1, 0.3, 0.3]), "A Zaphod saw the Z"
    assert "Zaphod" not in set(frozen.complete(typed).completion)
    assert "Zaphod" in set(model.complete(typed, partial=True).completion)
    assert model.next(typed, limit=0).probability.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("cache", [None, 50])
def test_keystrokes_in_pieces_equals_a_plain_loop_over_complete(db, files, cache):
    model = db.ingest("c", texts=[TEXT] * 3, tokenizer=files["gpt2"], order=3).model().freeze()
    if cache:
        model = model.with_cache(cache, cache_weights=[0.1, 0.3, 0.3])
    text, typed, keys = "A Zaphod saw the ferry Zaphod", "", 0
    for word in text.split():
        offers = (
            model.complete(typed + word[:n], limit=3, partial=n > 0) for n in range(len(word))
        )
        keys += 1 + next((n for n, o in enumerate(offers) if word in set(o.completion)), len(word))
        typed += f"{word} "
    found = model.keystrokes(text=text)
    assert (found.characters, found.keystrokes) == (len(typed), keys) and keys < len(typed)


def test_choose_reads_alternatives_in_pieces(db, file):
    model = db.ingest("c", texts=TEXT, tokenizer=file, order=4).model()
    best = model.choose("A naïve 👍 pilot|passenger saw * ferry leave.", limit=1)
    assert best.text[0] == "A naïve 👍 passenger saw the ferry leave."
    assert best.log10[0] == approx(model.score(text=best.text[0]).log10[0])


@pytest.mark.parametrize("sentences", ["lines", "none"])
def test_weighted_records_give_the_pieces_of_the_repeated_ones(db, file, sentences):
    log = write("log.tsv", f"text\tn\n{LINES[0]}\t3\n{LINES[1]}\t0\n{LINES[2]}\t1\n")
    db.ingest("log", log, weight_column="n", tokenizer=file, sentences=sentences)
    db.ingest("lines", texts=[LINES[0]] * 3 + [LINES[2]], tokenizer=file, sentences=sentences)
    assert counts_of(db, "log") == counts_of(db, "lines")
