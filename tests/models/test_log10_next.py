"""`log10_next` gives whole distributions, in the order of `vocabulary`."""

import json
import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import sentencepiece
from huggingface_hub import hf_hub_download
from pytest import approx

import ngramdb
from ngramdb import InputError
from ngramdb.models.frozen import sorted_order
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import random_sentences, write
from tests.reference import Reference, arpa_prob, count_ngrams, read_arpa

EOT = "<|endoftext|>"
SENTENCES = random_sentences(2, 200, 20)  # Some of their tokens are <unk>.
PLAIN = random_sentences(3, 120, 12)
SEEN = [f"w{number}" for number in range(12)]
UNSEEN = ["x", "y", "z"]


@pytest.fixture(scope="module")
def store():
    with ngramdb.connect() as db:
        db.ingest("c", tokens=SENTENCES, order=4)
        db.ingest("other", tokens=random_sentences(1, 60, 8) + [["x", "w1", "y"]] * 2, order=3)
        yield db


def contexts_in(sentences, count=12):
    """Some that occur, with and without the start marker, and some that do not."""
    chance = random.Random(0)
    found = [[], ["<s>"], ["never"], ["w0", "never"], ["never", "w0"], ["w1", "x"], ["w0"] * 9]
    for sentence in chance.sample(sentences, count):
        found.append(["<s>", *sentence][chance.randint(0, 1) : chance.randint(2, 6)])
    return found


def probabilities(model, contexts):
    rows = model.log10_next(contexts)
    assert rows.dtype == np.float32 and rows.shape == (len(contexts), len(model.vocabulary))
    return 10 ** rows.astype(float)


def stepped(model, context):
    """Each word's probability after the context, a word at a time."""
    state = model.start(marker=False)
    for token in context:
        state = model.step(state, token)[1]
    return [10 ** model.step(state, word)[0] for word in model.vocabulary]


def assert_agrees_with_steps(model, contexts):
    for context, row in zip(contexts, probabilities(model, contexts), strict=True):
        assert row == approx(stepped(model, context), rel=1e-5), context


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "katz", "add-k", "mle"])
def test_a_row_is_the_references_distribution(store, smoothing):
    model = store["c"].model(smoothing=smoothing, order=3).freeze()
    reference, contexts = Reference(SENTENCES, 3, smoothing), contexts_in(SENTENCES)
    for context, row in zip(contexts, probabilities(model, contexts), strict=True):
        expected = [reference.prob(word, context) for word in model.vocabulary]
        assert row == approx(expected, rel=1e-5), context


@pytest.mark.parametrize(
    "options",
    [{"smoothing": name, "order": 1 if each.unigram_only else 4} for name, each in METHODS.items()]
    + [{"smoothing": name, "mix": {"other": 0.3}} for name in ("kneser-ney", "katz", "add-k")]
    + [{"order": 1}, {"order": 2}],
    ids=str,
)
def test_every_method_and_mixture_agrees_with_single_words(store, options):
    assert_agrees_with_steps(store["c"].model(**options).freeze(), contexts_in(SENTENCES))


@pytest.mark.parametrize(
    "options",
    [{"quantize": 5}, {"max_ngrams": 150}, {"prune": [0, 1, 1]}, {"vocabulary": SEEN[:5]}],
    ids=str,
)
def test_a_smaller_file_agrees_with_single_words(store, options):
    store["c"].export("m.ngm", **options)
    assert_agrees_with_steps(ngramdb.load("m.ngm"), contexts_in(SENTENCES))


@pytest.mark.parametrize("suffix", ["arpa", "ngm"])
def test_a_mixture_of_files_divides_unk_as_prob_does(store, suffix):
    store["c"].export(f"c.{suffix}")
    store["other"].export(f"other.{suffix}")
    model, contexts = ngramdb.load(f"c.{suffix}").mixed_with(f"other.{suffix}"), contexts_in(PLAIN)
    assert_agrees_with_steps(model, contexts)
    [row] = probabilities(model, ["w0 w1"])
    assert row == approx([model.prob(w, "w0 w1") for w in model.vocabulary], rel=1e-5)
    assert row.sum() == approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "name",
    ["whole.arpa", "whole.probing.bin", "whole.trie-a22.bin", "pruned.arpa", "pruned.trie.bin"],
)
def test_kenlms_files_give_their_arpa_files_numbers(data, name):
    model = ngramdb.load(data / "kenlm" / name)
    listed = read_arpa(data / "kenlm" / f"{name.partition('.')[0]}.arpa")
    longest = [gram for gram in listed if len(gram) == model.order]
    contexts = [gram[:-1] for gram in random.Random(0).sample(longest, 3)] + [("<s>",)]
    for context, row in zip(contexts * 2, probabilities(model, contexts * 2), strict=True):
        expected = [arpa_prob(listed, word, context) for word in model.vocabulary]
        assert row == approx(expected, rel=1e-4)


@pytest.mark.parametrize("most", [0, 500], ids=["no order", "only bigrams"])
@pytest.mark.parametrize("quantize", [None, 8])
def test_orders_that_are_too_large_to_sort_are_looked_up(store, monkeypatch, most, quantize):
    counted = Counter(map(len, count_ngrams(SENTENCES, 3)))
    assert counted[2] < 500 < counted[3]
    monkeypatch.setattr(sorted_order, "MOST_SORTED_ROWS", most)
    assert_agrees_with_steps(store["c"].model().freeze(quantize=quantize), contexts_in(SENTENCES))


def test_a_word_is_found_whose_bigram_a_pruned_file_lacks():
    write(
        "m.arpa",
        "\\data\\\nngram 1=6\nngram 2=1\nngram 3=1\n\n\\1-grams:\n-1\t<unk>\n-99\t<s>\n-1\t</s>\n"
        "-0.5\ta\t-0.1\n-0.6\tb\n-0.7\tc\n\n\\2-grams:\n-0.3\ta b\t-0.2\n\n"
        "\\3-grams:\n-0.05\ta b c\n\n\\end\\\n",
    )
    model = ngramdb.load("m.arpa")
    row = dict(zip(model.vocabulary, model.log10_next(["a b"])[0], strict=True))
    assert row == approx({"</s>": -1.2, "<unk>": -1.2, "a": -0.7, "b": -0.8, "c": -0.05})


def test_a_binary_without_its_words_is_refused(data):
    with pytest.raises(InputError, match="built without its words"):
        ngramdb.load(data / "kenlm/whole.trie-no-words.bin").log10_next(["the"])


def test_text_tokens_and_columns_of_them_are_read_alike(store):
    model = store["c"].model().freeze()
    expected = model.log10_next([["<s>", "w1"], ["w2", "w0"]])
    texts = ["<s> w1", "w2 w0"]
    for same in (texts, iter(texts), pa.array(texts), np.array([t.split() for t in texts])):
        assert np.array_equal(model.log10_next(same), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).log10_next(texts), expected)
    assert model.log10_next([]).shape == (0, len(model.vocabulary))


# Under subwords


def piece_model(db, pieces, documents=PLAIN, **options):
    """A model of order 3, under a tokenizer that has just those `pieces`, each a whole word."""
    vocabulary = {piece: id for id, piece in enumerate(pieces)}
    described = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    write("tokenizer.json", json.dumps(described))
    texts = [" ".join(tokens) for tokens in documents]
    options = {"sentences": "documents"} | options
    corpus = db.ingest("c", texts=texts, tokenizer="tokenizer.json", order=3, **options)
    return corpus.model().freeze()


def test_unseen_pieces_share_unk_and_the_end_piece_has_the_end_marker(db):
    pieces = ["x", *reversed(SEEN), EOT, "y", "z"]
    model, reference = piece_model(db, pieces), Reference(PLAIN, 3)
    assert model.vocabulary == pieces
    contexts = [[EOT], ["w3", EOT, "w0"], ["w1", "w0"], ["w5", "w0", "x"], []]
    ids = [[pieces.index(piece) for piece in context] for context in contexts]
    meant = [["<s>"], ["<s>", "w0"], ["w1", "w0"], ["w0", "<unk>"], []]
    for context, row in zip(meant, probabilities(model, ids), strict=True):
        expected = {word: reference.prob(word, context) for word in SEEN}
        expected |= dict.fromkeys(UNSEEN, reference.prob("<unk>", context) / 3)
        expected[EOT] = reference.prob("</s>", context)
        assert row == approx([expected[piece] for piece in pieces], rel=1e-5)
        assert row.sum() == approx(1, abs=1e-5)
    assert np.array_equal(model.log10_next(contexts), model.log10_next(ids))


def test_with_no_markers_the_end_piece_is_unseen_and_clears_the_context(db):
    pieces = [EOT, *SEEN, *UNSEEN]
    model = piece_model(db, pieces, sentences="none")
    reference = Reference(PLAIN, 3, marked=False)
    [row] = probabilities(model, [["w1", EOT, "w0"]])
    unseen = reference.prob("<unk>", ["w0"]) / 4
    expected = [unseen, *(reference.prob(word, ["w0"]) for word in SEEN), *[unseen] * 3]
    assert row == approx(expected, rel=1e-5)


@pytest.mark.parametrize("unseen", [UNSEEN, []], ids=["end", "end and unk"])
def test_what_has_no_column_is_taken_not_to_come_next(db, unseen):
    model, reference = piece_model(db, SEEN + unseen), Reference(PLAIN, 3)
    expected = [reference.prob(word, ["w1", "w0"]) for word in SEEN]
    expected += [reference.prob("<unk>", ["w1", "w0"]) / 3 for _ in unseen]
    assert probabilities(model, [[1, 0]])[0] == approx(np.array(expected) / sum(expected), rel=1e-5)


def test_an_end_piece_that_the_text_had_is_also_a_word(db):
    sentences = [*PLAIN, ["w0", EOT, "w7"], ["w1", "w0", EOT, "w7"]]
    model, reference = piece_model(db, [*SEEN, EOT, "x"], sentences), Reference(sentences, 3)
    before, after = probabilities(model, [[0], [0, 12]])
    assert before[12] == approx(sum(reference.prob(w, ["w0"]) for w in (EOT, "</s>")), rel=1e-5)
    assert after[7] == approx(reference.prob("w7", ["w0", EOT]), rel=1e-5)
    assert [before.sum(), after.sum()] == approx([1, 1], abs=1e-5)


def test_the_end_token_names_the_end_piece(db):
    model = piece_model(db, [*SEEN, EOT, "<|im_end|>"], end_token="<|im_end|>")
    reference = Reference(PLAIN, 3)
    expected = [reference.prob(word, ["w0"]) for word in ("<unk>", "</s>")]
    assert probabilities(model, [[0]])[0][12:] == approx(expected, rel=1e-5)


def test_a_typed_start_marker_is_one_even_if_an_ordinary_piece_is_spelled_so(db):
    model = piece_model(db, [*SEEN, "<bos>", "<eos>", "<s>"])
    typed, by_id, ordinary = model.log10_next([["<s>"], [12], [14]])
    assert np.array_equal(typed, by_id) and not np.array_equal(typed, ordinary)


def test_sentencepieces_own_markers_begin_and_end_a_text(db):
    lines = ["the ferry left at nine", "the pilot saw the ferry", "then it sank"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_prefix="p", vocab_size=21, minloglevel=2
    )
    own = sentencepiece.SentencePieceProcessor(model_file="p.model")
    corpus = db.ingest("c", texts=lines, tokenizer="p.model", order=3, sentences="lines")
    model, ids = corpus.model().freeze(), [own.bos_id(), *own.encode(lines[1]), own.eos_id()]
    rows = model.log10_next([ids[:length] for length in range(1, len(ids))])
    assert rows[range(len(rows)), ids[1:]].sum() == approx(model.log10(lines[1]), abs=1e-4)
    assert (10.0**rows).sum(axis=1) == approx(1, abs=1e-5)


@pytest.mark.parametrize("sentences", ["lines", "none"])
def test_rows_have_gpt2s_width_and_sum_to_one(db, sentences):
    file = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    source = Path(ngramdb.__file__).with_name("errors.py").read_text("utf-8")
    texts = [source, "Hello world"]
    model = db.ingest("c", texts=texts, tokenizer=file, sentences=sentences).model().freeze()
    hello, world, end = 15496, 995, 50256
    rows = probabilities(model, np.array([[end, end, hello], [end, hello, world], [1, 2, 3]]))
    assert rows.shape == (3, 50257) and rows.sum(axis=1) == approx(1, abs=1e-5)
    assert rows[0].argmax() == world


def test_another_tokenizer_than_the_models_is_refused(db, data):
    piece_model(db, SEEN)
    model = ngramdb.load(data / "kenlm/whole.arpa", tokenizer="tokenizer.json")
    with pytest.raises(InputError, match=r"most words of .* are not pieces of"):
        model.log10_next([[0]])


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        ("w0 w1", r"For one, give \[context\]"),
        (None, "takes a list of contexts"),
        ({"input_ids": [[1]]}, "Pick one column"),
        ([0, 1], r"For one context of ids, give \[ids\]"),
        (np.zeros((1, 1, 1), int), "a context is a string, or a list"),
        ([[0], [12]], "row 1, counting from 0: 12 is not one of the tokenizer's ids.* 0 to 11"),
        ([[-100, 1]], "-100 is not one of"),
        (np.ones((1, 2)), "only strings or only whole numbers"),
        ([["w0", 1]], "only strings or only whole numbers"),
        ([[True]], "only strings or only whole numbers"),
        ([["w0 w1"]], "cannot be a token"),
    ],
)
def test_a_bad_context_is_named(db, contexts, message):
    with pytest.raises(InputError, match=message):
        piece_model(db, SEEN, [SEEN]).log10_next(contexts)


def test_ids_need_a_subword_tokenizer(store):
    with pytest.raises(InputError, match="only a subword tokenizer has ids"):
        store["c"].model().freeze().log10_next([[4, 5]])
