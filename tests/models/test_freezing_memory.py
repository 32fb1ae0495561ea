"""Freezing keeps to its memory limit, by working on its scratch files a window at a time."""

import mmap
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import ngramdb
from ngramdb.models.frozen.scratch_array import ScratchArray, combine_at

# Linux would count the memory of the tests' own process in the peak of a child, but not of a
# grandchild.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "ngramdb", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@pytest.mark.parametrize("seed", range(5))
def test_a_scratch_array_acts_as_an_ordinary_one(seed):
    rng = np.random.default_rng(seed)
    plain, places = rng.random(3000), rng.integers(3000, size=[0, 1, 50, 9000, 9000][seed])
    with tempfile.TemporaryFile() as file:
        file.write(plain.tobytes())
        file.flush()
        scratch = ScratchArray.over(mmap.mmap(file.fileno(), 0), float, [80, 4096][seed % 2])
    values = rng.random(len(places))
    for array in (plain, scratch):
        array[places[::2]] = values[::2]
        array[places[::7]] = 0.5
        combine_at(np.subtract, array, places, values)
    assert np.array_equal(scratch, plain)
    assert np.array_equal(scratch.take(places), plain.take(places))
    beyond = places * 2 - 100
    assert np.array_equal(
        scratch[1:].take(beyond, mode="clip"), plain[1:].take(beyond, mode="clip")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory otherwise")
def test_freezing_in_the_least_memory_keeps_to_it_and_gives_the_same_file(data):
    with ngramdb.connect("ngramdb.duckdb") as db:
        corpus = db.ingest("c", data / "bench/books.train.txt.xz", tokenizer="whitespace")
        corpus.export("roomy.ngm")
    command = ["export", "c", "tight.ngm", "--memory", "256MB", "--threads", "2"]
    peak = subprocess.check_output([sys.executable, "-c", PEAK_OF_COMMAND, *command])
    assert int(peak) < 256e6 + 170e6  # Python and its libraries take about 150 MB.
    assert Path("tight.ngm").read_bytes() == Path("roomy.ngm").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory otherwise")
def test_a_small_corpus_is_merged_with_a_large_file_within_the_memory_limit(books, data):
    books.export("books.ngm")
    with ngramdb.connect("ngramdb.duckdb") as db:
        db.ingest("c", data / "bench/books.test.txt.xz", tokenizer="whitespace")
    command = ["export", "c", "mixed.arpa", "--mix", "books.ngm=0.5"]
    command += ["--memory", "256MB", "--threads", "2"]
    peak = subprocess.check_output([sys.executable, "-c", PEAK_OF_COMMAND, *command])
    assert int(peak) < 256e6 + 170e6 + Path("books.ngm").stat().st_size  # That file is mapped.
