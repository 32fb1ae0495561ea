"""Web pages give their running text."""

import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write


def read(db, name, content, **options):
    db.ingest("c", write(name, content), **options)
    return sentences_of(db, "c")


def test_a_page_gives_no_markup_script_menu_or_note_mark(db):
    page = """<!doctype html><meta charset=windows-1252><title>Tab</title><style>p {}</style>
        <nav><a href=/>Home</a></nav><h1>Caf&eacute; né</h1><script>let p = "<p>no</p>"</script>
        <p>The <b>f</b>ox<sup class=reference>[1]</sup>
        runs &lt;far&gt;<!-- draft --><p hidden>no<p>One<br>Two
        <table><tr><td>a<td>b</table><pre>x = 1\ny = 2</pre></html><p>After"""
    expected = ["Café né", "The fox runs <far>", "One", "Two", "a", "b", "x = 1", "y = 2", "After"]
    assert read(db, "a.html", page) == expected


def test_a_page_in_another_encoding_needs_it_named(db):
    with pytest.raises(InputError, match="`encoding="):
        read(db, "a.htm", "<p>Café au lait".encode("cp1252"))
    assert read(db, "a.htm", "<p>Café".encode("cp1252"), encoding="cp1252") == ["Café"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<nav><div><a>Home</a><div><p>All the article", ["Home", "All the article"]),
        ("<nav><nav><a>Home</a></nav><p>Story<script>a_long_script()</script>", ["Story"]),
        ("<nav><a>A very long menu</a><h1>Tide</h1><p>Low", ["A very long menu", "Tide", "Low"]),
        ("<nav>Go: <a>Home</a> | <a>News</a><style>nav { color: red }</style></nav>Text", ["Text"]),
    ],
)
def test_a_nav_is_left_out_only_if_it_is_a_menu(db, page, expected):
    assert read(db, "a.html", page) == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ('<sup><a href="#fn1">1</a>,<a href="#fn2">2</a></sup>', ["one two"]),
        ('<a href="notes.html#n1"><sup>*</sup></a>', ["one two"]),
        ('<a href="#_ftn1"><span class=MsoFootnoteReference>[1]</span></a>', ["one two"]),
        (' <a href="#area">m<sup>2</sup></a> ', ["one m2 two"]),
        (' <sup><a href="#top">see above</a></sup> ', ["one see above two"]),
        ("<div class=pagenum>[Pg 44]</div>", ["one", "two"]),
        ('<div epub:type="pagebreak">xiv</div>', ["one", "two"]),
        ("<div class=pagebreak>Chapter 2</div>", ["one", "Chapter 2", "two"]),
        ('<span style="display: block">and</span>', ["one", "and", "two"]),
        (' <span style="display:block;float:left">A</span>', ["one Atwo"]),
        ('<span style="visibility:hidden">no</span>', ["one two"]),
        ('<b style="visibility:hidden"><i style="visibility:visible"> a </i></b>', ["one a two"]),
        ("<dialog>no</dialog><dialog open>yes</dialog>", ["one", "yes", "two"]),
    ],
)
def test_marks_and_unseen_text_go_and_what_resembles_them_stays(db, between, expected):
    assert read(db, "a.html", f"<div>one{between}two</div>") == expected
