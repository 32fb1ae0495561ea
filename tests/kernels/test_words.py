"""Cutting text into words and finding them, beside Python's own strings and dictionaries."""

import json
import random
import re

import numpy as np
import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import strings
from ngramdb.text.cutting import Words, byte_kinds, bytes_of, cut
from tests.corpora import write
from tests.kernels.fuzzing import ROUNDS

# What a tokenizer takes as it stands, and what it does not.
PLAIN = ["a", "b", "c", "é", "中文", "abcdefgh", "abcdefghi", "<unk>", "<", "a\\b", "new", "naïve"]
ODD = ["e\u0301", "\ufeffa", "a\u00a0b", "\u2003", "<s>", "</s>", "\\<s>", "\\\\<s>", "\x85", "A"]
GAPS = [" ", " ", " ", "  ", "\t", "\x1c", "\f", "\n", "\r\n", "\r", "\n\n"]


def spelled(words):
    return [bytes(words.text[start:stop]) for start, stop in words.edges.reshape(-1, 2)]


@pytest.mark.parametrize("seed", range(5 * ROUNDS))
def test_any_bytes_are_cut_as_a_regular_expression_cuts_them(seed):
    rng = random.Random(seed)
    for _ in range(40):
        letters = rng.choice([b"a \n", b"ab\0\xff \n", b"aaaaaaab ", bytes(range(256))])
        texts = [bytes(rng.choices(letters, k=rng.choice([0, 1, 8, 70]))) for _ in range(4)]
        bounds = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        found = cut(b"".join(texts), byte_kinds(" ", "\n"), bounds)
        lines = [re.findall(b"[^ ]+", line) for text in texts for line in text.split(b"\n")]
        assert spelled(found.words) == [word for line in lines for word in line]
        assert np.diff(found.line_offsets).tolist() == [len(line) for line in lines]
        assert np.diff(found.text_offsets).tolist() == [text.count(b"\n") + 1 for text in texts]


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_words_are_numbered_and_found_as_in_a_dictionary(seed):
    """Many differ only in their length, in a zero byte, or beyond their first eight bytes."""
    rng = random.Random(seed)
    uses = [
        rng.choice(["", "abcdefgh", "x" * 40]) + "".join(rng.choices("ab\0é", k=rng.randint(1, 6)))
        for _ in range(2500)
    ]
    distinct, indices = Words.of(strings(uses)).distinct()
    assert distinct.to_pylist() == list(dict.fromkeys(uses))
    assert distinct.take(indices).to_pylist() == uses

    known = ["", *distinct.to_pylist()[::2], ""]
    ids = {word: id for id, word in enumerate(known) if word}
    asked, vocabulary = [*uses[:600], "", "x" * 5000], Vocabulary(strings(known))
    expected = [ids.get(word, -1) for word in asked]
    assert vocabulary.look_up(asked).tolist() == expected
    assert vocabulary.look_up(strings(["skipped", *asked])[1:]).tolist() == expected


def test_no_texts_have_no_words():
    text, bounds = bytes_of(strings([]))
    assert cut(text, byte_kinds(" "), bounds).words.distinct()[0].to_pylist() == []


@pytest.fixture(scope="module")
def models():
    rng = random.Random(0)
    words = [*PLAIN[:-2], "<s>", "\\<s>"]
    text = "\n".join("a " + " ".join(rng.choices(words, k=6)) + " b" for _ in range(60))
    with ngramdb.connect() as db:
        live = db.ingest("c", texts=text, tokenizer="whitespace", order=3).model()
        yield live, live.freeze()


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_text_that_skips_the_tokenizer_scores_as_through_it(models, monkeypatch, seed):
    monkeypatch.setattr("ngramdb.models.direct_files.BLOCK_BYTES", 200)
    (live, frozen), rng = models, random.Random(seed)
    words = PLAIN * 3 + ODD[seed % len(ODD) :][: seed % 3]
    texts = [
        "b " + "".join(rng.choice(words) + rng.choice(GAPS) for _ in range(rng.randint(0, 12)))
        for _ in range(20)
    ]
    path = write("text.txt", "\n".join(texts))
    assert vars(frozen.perplexity(path)) == approx(vars(live.perplexity(path)), rel=1e-6)

    sentences = [re.sub("[\r\n]", " ", text) for text in texts]
    expected = approx(list(live.score(text=sentences).log10), rel=1e-6)
    assert [frozen.log10(text) for text in texts] == expected
    assert list(frozen.log10_many(texts)) == expected

    rows = annotated(live, texts)
    assert annotated(frozen, texts) == [approx(row, rel=1e-6) for row in rows]


def annotated(model, texts):
    write("in.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    model.annotate("in.jsonl", output="out.jsonl", overwrite=True)
    with open("out.jsonl", encoding="utf-8") as file:
        return [[row["log10"], row["tokens"], row["oov"]] for row in map(json.loads, file)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((b"x" * 99 + b"\n") * 11_000 + b"caf\xe9\n", "not UTF-8 text"),
        ((b"x" * 99 + b"\n") * 11_000 + b"a\0b\n", "not plain text"),
        (b"%PDF-1.4\n", "a PDF"),
        (b" \n\n", "no tokens"),
    ],
    ids=["encoding", "zero", "pdf", "blank"],
)
def test_a_bad_file_gets_the_full_readers_message(models, content, message):
    with pytest.raises(InputError, match=message):
        models[1].perplexity(write("bad.txt", content))


def test_half_a_surrogate_pair_is_refused(models):
    frozen = models[1]
    for ask in (frozen.log10, lambda text: frozen.log10_many([text])):
        with pytest.raises(InputError, match="not Unicode"):
            ask("a \ud800")
