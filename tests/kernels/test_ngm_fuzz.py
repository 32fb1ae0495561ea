"""An .ngm file whose checksums are right, but whose header or arrays are not, does no harm."""

import json
import random
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
import xxhash

import ngramdb
from ngramdb import NgramdbError, kenlm
from tests.corpora import as_text, random_sentences, write
from tests.kernels.fuzzing import ROUNDS, damaged

TEXT = as_text(random_sentences(4, 25, 9))
ODD_VALUES = [0, 1, -1, 3, 64, 2**31, 2**32, 2**63, 10**30, 1.5, None, "1", [], {}, True]


def sealed(header, body):
    """A small file of format 2."""
    text = json.dumps(header).encode()
    text += b" " * (-(20 + len(text)) % 64)
    data = b"\x89NGM\r\n\x1a\n" + struct.pack("<III", 2, len(text), zlib.crc32(text)) + text + body
    checksum = xxhash.xxh3_64_digest(data)
    return data + checksum + xxhash.xxh3_64_digest(checksum)


def leaves(node):
    """Each value within a header, as its list or dictionary and its key there."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from leaves(value)


def answered(path):
    """How many questions get an answer. The others must get one of our errors."""
    frozen, count = ngramdb.load(path), 0
    for ask in (
        lambda: frozen.log10("w0 w1 w0 w2"),
        lambda: frozen.log10_many(TEXT.splitlines()),
        lambda: frozen.step(frozen.step(frozen.start(), "w0")[1], "w1"),
        lambda: frozen.next("w0 w1"),
        lambda: frozen.log10_next(["w0 w1", "w2", ""]),
        lambda: frozen.score(text=TEXT, per="token"),
        lambda: frozen.perplexity(write("t.txt", TEXT)),
        lambda: list(kenlm.Model(path).full_scores("w0 w1 w0")),
        lambda: frozen.export("out.arpa"),
        lambda: frozen.export("out.ngm", quantize=5),
    ):
        with suppress(NgramdbError):
            ask()
            count += 1
    return count


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("part", ["header", "arrays"])
@pytest.mark.parametrize(
    "options",
    [{}, {"smoothing": "add-k"}, {"mix": "foxes"}, {"quantize": 4, "max_ngrams": 60}],
    ids=str,
)
def test_a_forged_file_gives_answers_or_errors(db, foxes, options, part):
    db.ingest("c", texts=TEXT, order=3).export("m.ngm", **options)
    if "mix" not in options:
        db.ingest("plain", texts=TEXT, order=3, tokenizer="whitespace").export("m.ngm", **options)
    whole, rng, answers = Path("m.ngm").read_bytes(), random.Random(0), 0
    first = 20 + int.from_bytes(whole[12:16], "little")
    assert sealed(json.loads(whole[20:first]), whole[first:-16]) == whole
    for _ in range(40 * ROUNDS):
        header, body = json.loads(whole[20:first]), whole[first:-16]
        if part == "header":
            node, key = rng.choice(list(leaves(header["parts"])))
            near = [node[key] + step for step in (-4, -1, 1, 4)] if type(node[key]) is int else []
            node[key] = rng.choice(near * 4 + ODD_VALUES)
        else:
            body = damaged(body, rng, first=rng.choice([0, 256]))
        with suppress(NgramdbError):
            answers += answered(write("forged.ngm", sealed(header, body)))
    assert answers > 20
