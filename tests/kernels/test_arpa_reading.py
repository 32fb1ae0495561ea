"""ARPA files that load straight into a frozen model, beside a plain reading of their lines."""

import bz2
import gzip
import lzma
import math
import os
import pickle
import random
import re
import threading
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError
from ngramdb.commands.groups import SettingOptions
from ngramdb.models.frozen.arpa_loading import load_arpa
from ngramdb.runtime.files.reading import File
from ngramdb.text.ngram_files.lines import Block, Lines, read_blocks
from tests.corpora import write
from tests.exchange.test_import import ARPA, SCORES
from tests.reference import arpa_prob, read_arpa

ROUNDS = int(os.environ.get("NGRAMDB_FUZZ_ROUNDS", "1"))
JUNK = ["", "\n", "\r", "\t", "0", "-", ".", "-.5", "1e999", "-1e999", "-inf", "٣", "\\", "\\end\\"]
JUNK += ["<s>", "</s>", "<unk>", "\0", "\u00a0", "\ufeff", "=", "\udcff", "9" * 18, "\f", "w0"]


def random_arpa(rng, order, words=5):
    """A file whose n-grams are drawn with no regard to their parts, and are in no order."""
    words = [f"w{number}" for number in range(words)]
    sections = [[(word,) for word in ["<s>", "</s>", "<unk>", *words]]]
    for n in range(2, order + 1):
        drawn = (
            (rng.choice(["<s>", *words]), *rng.choices(words, k=n - 1))
            for _ in range(rng.choice([0, 3, 20, 60]))
        )
        sections.append(list(dict.fromkeys(drawn)))
    text = "\\data\\\n" + "".join(f"ngram {n}={len(s)}\n" for n, s in enumerate(sections, 1))
    for n, section in enumerate(sections, 1):
        text += f"\n\\{n}-grams:\n"
        for gram in section:
            weight = rng.choice(["", "\t0", "\t-0", f"\t{rng.uniform(-1, 0.3):.4f}"])
            text += f"{-3 * rng.random():.5f}\t{' '.join(gram)}{weight if n < order else ''}\n"
    return text + "\n\\end\\\n"


def scores(model):
    return list(model.score(text="b a b zebra", per="token").log10)


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_ngrams_without_their_parts_score_as_backing_off_says(seed):
    rng, order = random.Random(seed), 1 + seed % 6
    path = write("m.arpa", random_arpa(rng, order))
    listed, model = read_arpa(path), ngramdb.load(path)
    sentences = [[word for word in gram if word[0] == "w"] + ["w1"] for gram in listed]
    found = model.score(tokens=sentences, per="token")
    expected, lengths = [], []
    for sentence in sentences:
        tokens = ("<s>", *sentence, "</s>")
        for last in range(1, len(tokens)):
            gram = tokens[max(last + 1 - order, 0) : last + 1]
            expected.append(math.log10(arpa_prob(listed, gram[-1], gram[:-1])))
            lengths.append(max(n for n in range(1, len(gram) + 1) if gram[-n:] in listed))
    assert list(found.log10) == approx(expected, abs=1e-5) and list(found.matched) == lengths

    state, stepped = model.start(), []
    for word in sentences[-1]:
        log10, state = model.step(state, word)
        stepped.append(log10)
    assert stepped == approx(expected[-len(stepped) - 1 : -1], abs=1e-5)


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_a_model_in_scratch_files_is_the_same(seed):
    path = write("m.arpa", random_arpa(random.Random(seed), 5))
    roomy, cramped = (
        load_arpa(File(path, path.name), SettingOptions(), memory=memory).parts[0].tables
        for memory in (None, 1)
    )
    for name in ("log10", "backoff"):
        for own, other in zip(getattr(roomy, name), getattr(cramped, name), strict=True):
            assert own.tobytes() == other.tobytes()


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_a_damaged_file_gives_a_model_or_a_clear_error(seed):
    rng, outcomes = random.Random(seed), set()
    text = [ARPA, random_arpa(rng, 4, 2)][seed % 2]
    for _ in range(100):
        parts = re.split(r"(\s+|=)", text)
        for _ in range(rng.randint(0, 2)):
            parts[rng.randrange(len(parts))] = rng.choice(rng.choice([JUNK, parts]))
        damaged = "".join(parts[: rng.choice([None, None, None, rng.randrange(len(parts))])])
        try:
            model = ngramdb.load(write("m.arpa", damaged.encode(errors="surrogateescape")))
        except InputError as error:
            assert "m.arpa" in str(error), damaged
            outcomes.add("refused")
        else:
            assert not math.isnan(model.log10("a b w0 w1 zebra")), damaged
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def nearest_single(text):
    exact, near = Fraction(text), np.float32(float(text))
    candidates = [near, *np.nextafter(near, np.float32([-np.inf, np.inf]))]
    return min(
        candidates, key=lambda each: (abs(Fraction(float(each)) - exact), each.view("u4") % 2)
    )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_numbers_are_rounded_once(seed):
    rng, fields = random.Random(seed), ["5.", ".5", "+1.5", "-0", "1E-3", "16777217"]
    for _ in range(1000):
        low = np.float32(-rng.uniform(0, 10) * rng.choice([1, 1e-3, 10]))
        half_way = (Decimal(float(low)) + Decimal(float(np.nextafter(low, np.float32(0))))) / 2
        fields.append(f"{half_way:.{rng.choice([rng.randrange(22), 13, 14])}{rng.choice('fffe')}}")
    lines = Lines.of_block("the file", Block(" ".join(fields).encode(), 1))
    places = np.arange(len(fields))
    assert list(lines.values(places, np.float64)) == [*map(float, fields)]
    assert list(lines.values(places, np.float32)) == [*map(nearest_single, fields)]


def test_what_is_no_number_gives_nan():
    lines = Lines.of_block(
        "the file", Block("- . -. 1.2.3 1,5 --1 1- 1e nan inf 0x1 ٣".encode(), 1)
    )
    assert np.isnan(lines.values(np.arange(12), np.float32)).all()


@pytest.mark.parametrize("late", ["", "\r\n", "\r"], ids=ascii)
def test_blocks_hold_every_line_once_whatever_its_end(late):
    text = "é line\n" * 50 + f"one{late}two\n" * 50 + "last"
    path = write("m.arpa", text)
    blocks, before = list(read_blocks(File(path, path.name), 30)), b""
    for block in blocks:
        assert block.first_line == 1 + before.count(b"\n")
        before += block.text
    assert len(blocks) > 5 and before.decode() == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b </s>", "<s> b", "line 15: the 2-gram of line 14 is repeated"),
        ("-0.1\tb </s>", "\n-0.1\t<s> b", "line 16: the 2-gram of line 14 is repeated"),
        ("3=1", "3=999999999999999", "line 20: the header promises 999999999999999 3-grams"),
        ("2=2", "2=1", "line 17: the header promises 1 2-grams, .* has 2"),
        ("\t-0.3", "\t-0,3", "line 14: the back-off weight is not a number: '-0.2 <s> b -0,3'"),
        ("\tb\t", f"\t{'b' * 100_001}\t", "line 11: a word is longer than the limit"),
    ],
    ids=["repeat", "repeat after a blank", "far too few", "too many", "comma", "long word"],
)
def test_a_fault_is_named_by_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        ngramdb.load(write("m.arpa", ARPA.replace(old, new)))


def test_a_line_with_no_end_is_refused():
    with pytest.raises(InputError, match="has a line longer than the limit"):
        ngramdb.load(write("m.arpa", ARPA[:60] + "a" * 6_000_000))


def test_a_repeated_ngram_without_a_context_is_refused():
    text = ARPA.replace("3=1", "3=2").replace("-0.05\tb a b\n", "-0.05\tb a b\n" * 2)
    with pytest.raises(InputError, match="line 19: the 3-gram of line 18 is repeated"):
        ngramdb.load(write("m.arpa", text))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.arpa.gz", gzip.compress(ARPA.encode())),
        ("m.arpa.bz2", bz2.compress(ARPA.encode())),
        ("m.arpa.xz", lzma.compress(ARPA.encode())),
        ("m.arpa.zst", pa.compress(ARPA.encode(), "zstd", asbytes=True)),
        ("m.arpa", ARPA.encode("utf-16")),
        ("m.arpa", ARPA.replace("\n", "\r\n").encode("utf-8-sig")),
        ("m.arpa", ARPA.replace("\n\n", "\n\u00a0 \f\n").replace("\n", "\n \t").encode()),
    ],
    ids=["gzip", "bzip2", "xz", "zstd", "UTF-16", "Windows", "spaces"],
)
def test_a_file_loads_however_it_was_saved(name, data):
    assert scores(ngramdb.load(write(name, data))) == approx(SCORES)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_model_from_a_pipe_loads_and_is_pickled_whole():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[ARPA], daemon=True).start()
    model = ngramdb.load("pipe")
    os.remove("pipe")
    assert scores(pickle.loads(pickle.dumps(model))) == approx(SCORES)


def test_a_model_is_pickled_as_its_path_and_reading_options():
    path = write("m.arpa", ARPA)
    pickled = pickle.dumps(ngramdb.load(path, lowercase=True, order=2))
    again = pickle.loads(pickled)
    assert again.order == 2 and again.log10("B", end=False) == approx(-0.2)
    path.write_text(ARPA.replace("-0.2\t", "-0.3\t"))
    with pytest.raises(InputError, match="has changed since its model was pickled"):
        pickle.loads(pickled)
