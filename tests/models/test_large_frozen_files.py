"""A file of over 32 MiB gives no result from damaged bytes, and outlives being overwritten."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import ngramdb
from ngramdb import InputError, NgramdbError, kenlm
from tests.corpora import write

MEGABYTE = 2**20


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    words = np.random.default_rng(0).integers(3000, size=(30_000, 25))
    lines = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    write(folder / "text.txt", "\n".join(lines[:300]))
    with ngramdb.connect() as db:
        db.ingest("c", texts="\n".join(lines), tokenizer="whitespace").export(folder / "m.ngm")
    assert (folder / "m.ngm").stat().st_size > 33 * MEGABYTE
    return folder


@pytest.fixture
def large(original, foxes):
    """`m.ngm`, some of its `text.txt`, and a small `other.ngm`."""
    shutil.copytree(original, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)  # Writable.
    foxes.export("other.ngm")
    return Path("m.ngm")


def overwrite(path, place, data):
    with open(path, "r+b") as file:
        file.seek(place)
        file.write(data)


def test_one_changed_bit_anywhere_is_noticed(large):
    whole = large.read_bytes()
    for place in [*range(100, len(whole), 3 * MEGABYTE + 1), len(whole) - 1]:
        overwrite(large, place, bytes([whole[place] ^ 1]))
        with pytest.raises(InputError, match=r"'m\.ngm' is damaged"):
            ngramdb.load(large)
        overwrite(large, place, whole[place : place + 1])
    assert ngramdb.load(large).order == 5


def test_no_way_of_asking_reads_a_damaged_file(large, db, cli):
    pickled = pickle.dumps(ngramdb.load(large))
    overwrite(large, 20 * MEGABYTE, bytes(MEGABYTE))
    with pytest.raises(InputError, match="is damaged"):
        pickle.loads(pickled)
    with pytest.raises(OSError, match="is damaged"):
        kenlm.Model(large)
    with pytest.raises(NgramdbError, match="is damaged"):
        db.sql("SELECT perplexity('m.ngm', 'w1 w2')")
    assert "is damaged" in cli.error("perplexity", large, "text.txt")
    assert "is damaged" in cli.error("annotate", large, "text.txt", "--output", "scored/")
    assert "is damaged" in cli.error("export", large, "new.ngm")


def test_another_model_of_the_same_shape_is_not_unpickled_in_its_place(large, original):
    with ngramdb.connect() as db:
        corpus = db.ingest("c", original / "text.txt")
        corpus.export(large, discount=0.5)
        pickled = pickle.dumps(ngramdb.load(large))
        corpus.export(large, discount=0.6)
    with pytest.raises(InputError, match="has changed since its model was pickled"):
        pickle.loads(pickled)


READER = """
import os, shutil, subprocess, tempfile, threading
import ngramdb
lines = open("text.txt").read().splitlines()
def scores():
    return [model.log10(lines[0]), *model.log10_many(lines)]
def cp():
    subprocess.run(["cp", "other.ngm", "m.ngm"], check=True, timeout=30)
"""

OVERWRITTEN = {
    "by cp": """
        model = ngramdb.load("m.ngm")
        before = scores()
        cp()
        assert scores() == before
        assert ngramdb.load("m.ngm").order == 3
    """,
    "while it is scoring": """
        model = ngramdb.load("m.ngm")
        before = scores()
        writer = threading.Thread(target=cp)
        writer.start()
        while writer.is_alive():
            assert scores() == before
        assert scores() == before and os.path.getsize("m.ngm") < 2**20
    """,
    "in place by its reader": """
        model = ngramdb.load("m.ngm")
        before = scores()
        with open("m.ngm", "r+b") as file:
            file.write(bytes(30 * 2**20))
        assert scores() == before
    """,
    "by a writer that had it open already": """
        with open("m.ngm", "r+b") as file:
            model = ngramdb.load("m.ngm")
            before = scores()
            file.truncate(0)
        assert scores() == before
    """,
    "after it was only touched": """
        model = ngramdb.load("m.ngm")
        before = scores()
        subprocess.run(["touch", "m.ngm"], check=True)
        cp()
        assert scores() == before
    """,
    "by export": """
        model = ngramdb.load("m.ngm")
        before = scores()
        ngramdb.load("other.ngm").export("m.ngm")
        assert scores() == before and ngramdb.load("m.ngm").order == 3
    """,
    "after a fork": """
        model = ngramdb.load("m.ngm")
        before = scores()
        if not os.fork():
            cp()
            os._exit(scores() != before)
        assert os.wait()[1] == 0 and scores() == before
    """,
    "with no room for a copy": """
        model = ngramdb.load("m.ngm")
        before = scores()
        tempfile.tempdir = "no such folder"
        cp()
        for ask in (
            lambda: model.log10("w1"),
            lambda: model.log10_many(lines),
            lambda: model.step(model.start(), "w1"),
            lambda: model.next("w1"),
            lambda: model.export("new.ngm"),
        ):
            try:
                ask()
            except ngramdb.InputError as error:
                assert "'m.ngm' was overwritten while in use" in str(error)
            else:  # Without leases, the copy was made on loading.
                assert scores() == before
    """,
}


@pytest.mark.skipif(os.name != "posix", reason="Windows refuses to overwrite a file in use")
@pytest.mark.parametrize("how", OVERWRITTEN)
def test_a_reader_outlives_its_file_being_overwritten(large, how):
    program = READER + textwrap.dedent(OVERWRITTEN[how])
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
