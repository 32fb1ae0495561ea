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
