"""In TEI, printed lines break no word, and what is left out joins none."""

import pytest

from ngramdb import InputError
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
        ('Ge<anchor/>schichte <milestone/> Ver<milestone unit="x"/>trag', "Geschichte Vertrag"),
        ('one,<milestone/>two<milestone unit="line"/>three', "one, two three"),
        ("be<subst>\n <del>x</del>\n <add>lie</add>\n</subst>ved", "believed"),
        ("<choice>\n <sic>cta<note>no</note></sic>\n <corr>cat</corr>\n</choice>s", "cats"),
        ("a <choice><unclear>cat</unclear><unclear>cot</unclear></choice>", "a cat"),
        ("we <app><rdg>went</rdg><lem>go</lem><wit>A B</wit></app> home", "we go home"),
        ("go <app><rdg>quickly</rdg><rdg>slowly</rdg></app> home", "go quickly home"),
        ("<app><rdg>a <app><rdg>b</rdg><lem>c</lem></app></rdg><rdg>d</rdg></app>", "a c"),
        ('we go<app from="#a"><rdg>went</rdg></app> home', "we go home"),
        ("<expan><abbr>d<am>~</am></abbr><ex>omi</ex><am>~</am>ni</expan>", "domini"),
        ('is <index><term>Key</term></index>good<ref type="noteAnchor">1</ref>.', "is good."),
    ],
)
def test_words_are_whole_and_apart(db, text, expected):
    db.ingest("c", write("a.xml", f"<TEI><text><pb/><p>{text}</p></text></TEI>"))
    assert sentences_of(db, "c") == [expected]


def test_other_vocabularies_keep_what_tei_leaves_out(db):
    text = "<quiz><index>First</index><choice><p>Yes</p><p>No</p></choice></quiz>"
    db.ingest("c", write("a.xml", text))
    assert sentences_of(db, "c") == ["First", "Yes", "No"]


def test_an_included_file_is_named(db, caplog):
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="one.xml"/>'
    db.ingest("c", write("a.xml", f"<TEI><text><p>Intro</p>{include}</text></TEI>"))
    assert sentences_of(db, "c") == ["Intro"]
    assert "includes: 'one.xml'" in caplog.text


def test_an_old_prolog_may_refer_to_sets_of_entities(db):
    sets = "".join(f'<!ENTITY % set{n} SYSTEM "iso{n}.ent"> %set{n};' for n in range(30))
    text = f'<!DOCTYPE TEI.2 SYSTEM "tei2.dtd" [{sets}]><TEI.2><text>Caf&eacute;</text></TEI.2>'
    db.ingest("c", write("a.xml", text))
    assert sentences_of(db, "c") == ["Café"]


def test_text_in_an_outside_entity_is_refused_by_name(db):
    write("one.xml", "<p>Chapter</p>")
    prolog = '<!DOCTYPE TEI [<!ENTITY % a SYSTEM "a.ent"> %a; <!ENTITY one SYSTEM "one.xml">]>'
    with pytest.raises(InputError, match=r"outside entity, 'one\.xml'"):
        db.ingest("c", write("a.xml", f"{prolog}<TEI><text>&one;</text></TEI>"))


def test_the_encoding_option_serves_only_a_file_that_declares_none(db):
    text = "<TEI><text>Größe</text></TEI>"
    bare = write("a.xml", text.encode("latin-1"))
    declared = write("b.xml", f'<?xml version="1.0" encoding="UTF-8"?>{text}'.encode())
    with pytest.raises(InputError, match="`encoding="):
        db.ingest("c", bare)
    db.ingest("c", [bare, declared], encoding="latin-1")
    assert sentences_of(db, "c") == ["Größe", "Größe"]
