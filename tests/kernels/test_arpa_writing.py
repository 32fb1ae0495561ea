"""The kernel's lines, beside those that Python's own formatting gives."""

import os

import numpy as np
import pyarrow as pa
import pytest

from ngramdb.text.ngram_files.writing import Speller

ROUNDS = int(os.environ.get("NGRAMDB_FUZZ_ROUNDS", "1"))


def written(floats):
    rows = pa.table({"w0": np.zeros(len(floats), np.int32), "log10": floats, "backoff": floats})
    lines = bytes(Speller(pa.array(["a"])).arpa_lines(1, rows)).decode().splitlines()
    return [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_a_number_reads_back_as_the_same_float(seed):
    any_bits = np.random.default_rng(seed).integers(2**32, size=3000)
    near_powers_of_two = (np.arange(1, 151)[:, None] << 23) + [-1, 0, 1]
    bits = np.concatenate([any_bits, near_powers_of_two.ravel(), [0, 1, 2**31, 2**31 + 1]])
    floats = bits.astype(np.uint32).view(np.float32)
    floats = floats[np.abs(floats) < 2**24]
    read = np.array([float(text) for text in written(floats)], np.float32)
    assert read.tobytes() == floats.tobytes()


def test_a_number_has_no_more_digits_than_it_needs():
    usual = -np.random.default_rng(0).exponential(2, 3000)
    floats = np.append(usual, [0, -99, -100, -0.5, 1e-7, 10]).astype(np.float32)
    shortest = [np.format_float_positional(each, trim="-") for each in floats]
    assert list(map(len, written(floats))) == list(map(len, shortest))


def test_what_is_no_logarithm_is_written_as_nan():
    assert written(np.array([np.nan, np.inf, -3e38], np.float32)) == ["nan"] * 3


@pytest.mark.parametrize("seed", range(10 * ROUNDS))
def test_lines_hold_words_of_any_length(seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("aé語👍"), size)) for size in [*range(12), 300]]
    n, size = int(rng.integers(1, 11)), int(rng.integers(60))
    ids = rng.integers(len(words), size=(size, n))
    counts = rng.integers(2**63, size=size) >> rng.integers(64, size=size)
    longest = np.full(size, -1e-45, np.float32)
    columns = {f"w{n - 1 - i}": ids[:, i] for i in range(n)}
    rows = pa.table(columns | {"count": counts, "log10": longest, "backoff": longest})
    speller = Speller(pa.array(["skipped", *words])[1:])

    ngrams = [" ".join(words[id] for id in row) for row in ids]
    assert speller.ngrams(n, rows).to_pylist() == ngrams
    expected = "".join(f"{ngram}\t{count}\n" for ngram, count in zip(ngrams, counts, strict=True))
    assert bytes(speller.count_lines(n, rows)).decode() == expected
    number = f"{-1e-45:.45f}"
    expected = "".join(f"{number}\t{ngram}\t{number}\n" for ngram in ngrams)
    assert bytes(speller.arpa_lines(n, rows)).decode() == expected


@pytest.mark.parametrize("id", [-1, 2, 2**31 - 1])
def test_an_id_that_no_word_has_is_refused(id):
    with pytest.raises(IndexError, match="no word has the id"):
        Speller(pa.array(["a", "b"])).ngrams(1, pa.table({"w0": [0, id]}))
