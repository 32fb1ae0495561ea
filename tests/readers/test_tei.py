"""In TEI, printed lines break no word, and what is left out joins none."""

import pytest

from tests.corpora import sentences_of, write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("am Mor-<lb/>\n  gen", "am Morgen"),
        ("am Mor¬\n<lb/>gen", "am Morgen"),
        ("am Mor⸗<cb/>gen", "am Morgen"),
        ("am <hi>Mor<pc>-</pc></hi><lb/><fw>gen</fw>\n<pb/><fw>12</fw><lb/>gen", "am Morgen"),
        ('am Mor\n<lb break="no"/><pb/>gen', "am Morgen"),
        ("Nord-<lb/>Amerika 1914-<lb/>18", "Nord-Amerika 1914-18"),
        ("well-<lb/>known or well-known", "well-known or well-known"),
        ("Ein-<lb/>und Ausgang", "Ein- und Ausgang"),
        ('pre-<lb break="yes"/>and post-war', "pre- and post-war"),
        ("<lb/>one -<lb/>two<lb/>three<lb/>", "one - two three"),
        ("one<fw>12</fw>two<figDesc>A map</figDesc>three", "one two three"),
        ("one<note/>two<gap><desc>torn</desc></gap>three", "one two three"),
        ("the<del> old </del>har<del>r</del>bour", "the harbour"),
        ("h<choice><sic>o</sic><corr>a</corr></choice>rbour", "harbour"),
        ("h<app><lem>a</lem><rdg>e r</rdg></app>rbour", "harbour"),
    ],
)
def test_words_are_whole_and_apart(db, text, expected):
    db.ingest("c", write("a.xml", f"<TEI><text><pb/><p>{text}</p></text></TEI>"))
    assert sentences_of(db, "c") == [expected]
