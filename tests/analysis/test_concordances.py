"""Which lines a concordance has, and how they look."""

import os
import pty
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pandas as pd
import pytest
from rich.cells import cell_len

from ngramdb import OptionError
from tests.corpora import write


@pytest.fixture
def rows(db):
    texts = ["b z x a c", "a z X b b", "c y x a a", "x"]
    return db.ingest("c", frame=pd.DataFrame({"text": texts, "n": range(4), "match": list("abcd")}))


@pytest.mark.parametrize(
    ("sort", "expected"),
    [("R1,L2", [3, 0, 2, 1]), ("r1 r2", [3, 2, 0, 1]), (["L1", "R2"], [3, 2, 1, 0])],
)
def test_lines_sort_by_any_positions(rows, sort, expected):
    assert list(rows.concordance("x", sort=sort, show="N").n) == expected
    assert list(rows.concordance("x", sort=sort, show="n", limit=2).n) == expected[:2]


def test_lines_sort_by_the_match_and_show_fields(rows):
    found = rows.concordance("z|y *", sort="match,R1", show=["match", "n"])
    assert found.iloc[:, -2:].values.tolist() == [["c", 2], ["a", 0], ["b", 1]]
    assert list(found)[-4:] == ["sentence", "position", "meta_match", "n"]
    for options in ({"sort": "R0"}, {"show": "m"}, {"sample": 0}):
        with pytest.raises(OptionError):
            rows.concordance("x", **options)


def test_a_sample_is_even_repeatable_and_sorted(db, monkeypatch):
    corpus = db.ingest("c", texts="\n".join(f"x w{i}" for i in range(8)), order=1)
    draws = [list(corpus.concordance("x", sample=3, seed=seed).sentence) for seed in range(40)]
    assert all(each == sorted(set(each)) and len(each) == 3 for each in draws)
    assert all(6 <= count <= 24 for count in Counter(n for each in draws for n in each).values())
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", 4)
    monkeypatch.setattr("ngramdb.search.matching.RARE_USES", 0)
    found = corpus.concordance("x", sample=3, seed=1, sort="R1")
    assert (list(found.sentence), found.attrs["hits"]) == (draws[1], 8)


def test_case_is_sifted_before_the_sample_and_the_limit(db, monkeypatch):
    monkeypatch.setattr("ngramdb.analysis.concordance.SIFTED_AT_ONCE", 3)
    corpus = db.ingest("c", texts="bill bill bill Bill\n" * 5)
    assert corpus.concordance("Bill", case_sensitive=True).attrs["hits"] == 5
    for options in ({"sample": 2}, {"limit": 2}):
        assert (
            list(corpus.concordance("Bill", case_sensitive=True, **options).match) == ["Bill"] * 2
        )


def test_the_command_says_how_many_hits_there_are(cli):
    cli("ingest", "c", "--text", "a b a b a")
    assert cli("concordance", "c", "a").stderr == "3 hits.\n"
    assert cli("concordance", "c", "a", "--limit", 2).stderr == "2 of 3 hits.\n"


LONG = "one two three four five six seven eight nine ten " * 3
HEBREW = "בראשית ברא אלהים את השמים"


def test_a_notebook_keeps_the_words_beside_the_match_and_turns_hebrew_round(db):
    corpus = db.ingest("c", texts=[f"{LONG} <b> near fox close {LONG}", HEBREW])
    lines = corpus.concordance("fox|אלהים")
    cells = re.findall(r'<td dir="(ltr|rtl)"[^>]*>([^<]*)', lines._repr_html_())
    assert cells[0][1].endswith("&lt;b&gt; near") and cells[2][1].startswith("close")
    assert cells[3:] == [("rtl", "את השמים"), ("rtl", "אלהים"), ("rtl", "בראשית ברא")]
    assert "near  fox  close" in repr(lines.head(1)) and "1 line of 2 hits" in repr(lines.head(1))
    assert "dataframe" in lines[["document"]]._repr_html_()


def in_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "ngramdb", *arguments]
    child = subprocess.Popen(command, stdout=theirs, env=os.environ | environment)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while data := os.read(ours, 2**16):
            shown += data
    os.close(ours)
    assert child.wait() == 0
    return shown.decode().splitlines()


def test_a_terminal_gets_lines_of_its_width_with_the_match_in_colour(cli):
    text = f"{LONG} near fox \x1b[2J {LONG}\n{'狐' * 70} fox 狐狐\n{HEBREW}"
    cli("ingest", "c", write("a.txt", text))
    lines = in_terminal("concordance", "c", "fox|אלהים", COLUMNS="61", NO_COLOR="")[1:]
    assert "near  \x1b[1;35mfox\x1b[0m  \\x1b[2J" in lines[0]
    assert all(cell_len(re.sub("\x1b.*?m", "", line)) <= 61 for line in lines)
    first, second, third = (line.split("\x1b") for line in lines)
    assert cell_len(first[0]) == cell_len(second[0])
    # What follows the match is shown on its left.
    assert cell_len(third[0].split("\u200f")[0] + third[2].removeprefix("[0m")) == cell_len(
        first[0]
    )
    assert "\x1b" not in "".join(in_terminal("concordance", "c", "fox", NO_COLOR="1"))
