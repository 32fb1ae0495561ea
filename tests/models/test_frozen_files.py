"""The .ngm file: old ones open, and bad ones do no harm."""

import json
import os
import random
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError, NgramdbError
from ngramdb.models.frozen import file as ngm
from tests.corpora import as_text, random_sentences, write
from tests.models.ngm_files import as_unchecked_format_1


@pytest.fixture
def whole(foxes):
    foxes.export("whole.ngm")
    return Path("whole.ngm").read_bytes()


def test_a_file_of_format_1_opens():
    """It is never made anew. It has the foxes, by Kneser-Ney at order 2."""
    frozen = ngramdb.load(Path(__file__).with_name("foxes-1.ngm"))
    assert frozen.prob("runs", "Fox") == approx(269 / 672)
    assert 10 ** (-frozen.log10("Red fox runs") / 4) == approx(2.04353, abs=1e-5)


@pytest.mark.parametrize("is_converted", [False, True])
def test_released_files_of_format_1_give_their_answers(cli, data, is_converted):
    with tarfile.open(data / "stores/0002.frozen.tar.xz") as archive:
        for member in archive:
            write(member.name, archive.extractfile(member).read())
            if is_converted:
                Path(member.name).rename("old.ngm")
                cli("export", "old.ngm", member.name)
            assert Path(member.name).read_bytes()[8] == (2 if is_converted else 1)
    answers = (data / "stores/0002.frozen.answers.jsonl").read_text("utf-8").splitlines()
    assert len(answers) == 12
    for answer in map(json.loads, answers):
        assert cli.rows(*answer["command"]) == [approx(row) for row in answer["rows"]]


def test_a_file_with_no_checksum_says_so_until_it_is_exported_again(whole, caplog):
    old = ngramdb.load(write("old.ngm", as_unchecked_format_1(whole)))
    assert "'old.ngm' is in format 1, which has no checksum" in caplog.text
    old.export("old.ngm")
    assert Path("old.ngm").read_bytes() == whole


@pytest.mark.parametrize("option", [("--prune", "0,0,1"), ("--order", 2)])
def test_a_frozen_file_takes_no_option_that_needs_counts(cli, whole, option):
    assert "'whole.ngm' is frozen" in cli.error("export", "whole.ngm", "new.ngm", *option)


def test_the_same_model_gives_the_same_bytes(foxes, whole):
    foxes.model().freeze().export("again.ngm")
    ngramdb.load("again.ngm").export("named otherwise.NGM")
    assert Path("named otherwise.NGM").read_bytes() == whole
    assert ngramdb.load(write("no-extension", whole)).order == 3


def test_a_cut_file_is_refused(whole):
    for size in [*range(1, len(whole), 37), len(whole) - 1]:
        with pytest.raises(InputError, match=r"'cut.ngm' is cut short"):
            ngramdb.load(write("cut.ngm", whole[:size]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.bin", b"\x80\x04\x95\0\0", "'m.bin' is not an ARPA file"),
        ("m.model", b"caf\xe9", "'m.model' is not an ARPA file"),
        ("m.arpa", b"\\data\\\ncaf\xe9\n", "Name its encoding"),
        ("m.ngm", b"", "'m.ngm' is empty"),
        ("m.ngm", b"\\data\\\nngram 1=3\n", "'m.ngm' is not an .ngm file"),
        ("m.ngm", ngm.SIGNATURE + b"\3" + bytes(40), "'m.ngm' was written by a newer release"),
        ("m.ngm", b"mmap lm http://", "'m.ngm' is a KenLM binary that is cut short"),
        ("m.binary", b"mmap lm http://", "'m.binary' is a KenLM binary that is cut short"),
    ],
)
def test_other_files_are_refused(name, content, message):
    with pytest.raises(InputError, match=message):
        ngramdb.load(write(name, content))


@pytest.mark.parametrize("name", ["none.ngm", "none.arpa", "."])
def test_what_cannot_be_read_is_named(name):
    with pytest.raises(InputError, match=f"cannot read '{name}'"):
        ngramdb.load(name)


def test_any_changed_byte_of_a_small_file_is_noticed(whole):
    for place in range(0, len(whole), 11):
        changed = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        with pytest.raises(InputError, match=r"'m\.ngm'"):
            ngramdb.load(write("m.ngm", changed))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("options", [{}, {"smoothing": "add-k"}, {"mix": "foxes"}], ids=str)
def test_damage_that_format_1_cannot_notice_gives_an_answer_or_an_error(db, foxes, options):
    text = as_text(random_sentences(4, 60, 9))
    db.ingest("c", texts=text, order=3).export("m.ngm", **options)
    whole = as_unchecked_format_1(Path("m.ngm").read_bytes())
    rng, answered = random.Random(0), 0
    body = 20 + int.from_bytes(whole[12:16], "little")
    for number in range(150):
        data = bytearray(whole)
        for _ in range(rng.choice([1, 3, 20])):
            place = rng.randrange(body, len(data) - 4)
            data[place : place + 4] = rng.choice([rng.randbytes(4), b"\xff" * 4, bytes(4)])
        with suppress(InputError):
            frozen = ngramdb.load(write(f"{number}.ngm", bytes(data)))
            for ask, *question in (
                (frozen.log10, text),
                (frozen.log10_many, text.splitlines()),
                (frozen.next, "w0 w1"),
                (frozen.perplexity, write("t.txt", text)),
            ):
                with suppress(NgramdbError):
                    answered += ask(*question) is not None
    assert answered > 100


def test_an_arpa_file_is_loaded_in_its_encoding(db):
    db.ingest("c", texts="café au lait", order=2).export("m.arpa")
    write("old.arpa", Path("m.arpa").read_text("utf-8").encode("latin-1"))
    found = ngramdb.load("old.arpa", encoding="latin-1").prob("au", "café")
    assert found == approx(db["c"].model().prob("au", "café"))


def test_an_exported_file_is_write_protected_and_can_be_exported_again(foxes, monkeypatch):
    foxes.export("m.ngm", order=2)
    assert not os.stat("m.ngm").st_mode & 0o222
    # As for any user but root.
    monkeypatch.setattr(os, "access", lambda path, mode: os.stat(path).st_mode & 0o200)
    foxes.export("m.ngm", order=3)
    assert ngramdb.load("m.ngm").order == 3 and not os.stat("m.ngm").st_mode & 0o222
