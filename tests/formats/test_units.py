"""Under `unit`, each such element of XML is a document, with what the file says of it as fields."""

import random
import zipfile
from pathlib import Path

import pytest

from ngramdb import InputError, OptionError
from tests.corpora import fields_of, sentences_of, write

HEADER = """<teiHeader><fileDesc><titleStmt><title type="sub">A farce</title>
    <title type="main">The Quay</title>
    <author><persName><forename>Ann</forename><surname>Poe</surname>
    </persName><idno>Q1</idno></author></titleStmt>
    <publicationStmt><date>1700</date></publicationStmt>
    <sourceDesc><bibl><date when="1999"/></bibl><bibl><date>May 1850</date></bibl></sourceDesc>
    </fileDesc><profileDesc><particDesc><listPerson>
    <person xml:id="cook" sex="FEMALE" age="30"><persName>Cook</persName></person>
    <person xml:id="maid"><sex value="F">woman</sex><birth when="1830"/></person>
    <personGrp xml:id="crew" sex="m"><name>Crew</name></personGrp>
    </listPerson></particDesc></profileDesc></teiHeader>"""
ACT = """<div type="act" n="1"><head>Act one</head><div type="scene" n="2"><stage>A quay.</stage>
    <sp who="#cook" n="7"><speaker>COOK.</speaker><l>Soup <stage>aside</stage> again</l></sp>
    <sp who="#maid"><p>No<note>She lies</note></p></sp>
    <sp who="#cook #maid"><p>Both</p></sp><sp who="#crew #maid"><p>All</p></sp>
    <sp who="#crew"><stage>They nod.</stage></sp></div><trailer>Curtain</trailer></div>"""
PERSONS = """<listPerson xmlns="http://www.tei-c.org/ns/1.0"><head>Members</head>
    <person xml:id="a"><sex value="{sex}"/><affiliation ref="#red" to="2016"/>
    <affiliation ref="#blue" from="2017-01-01"/><affiliation ref="#house"/></person></listPerson>"""
SITTING = """<TEI><teiHeader><setting><date when="2017-09-07"/></setting></teiHeader>
    <text><u who="#a"><seg>Hear hear</seg></u></text></TEI>"""


@pytest.fixture
def play():
    return write("play.xml", f"<TEI>{HEADER}<text><body>{ACT}</body></text></TEI>")


def texts_of(db):
    found = db.sql(
        """SELECT string_agg(text, '|' ORDER BY position) AS text FROM sentences
        GROUP BY document ORDER BY min(position), document"""
    )
    return sorted(found.text)


def test_a_whole_file_has_its_title_author_and_earliest_source_date(db, play):
    db.ingest("c", play)
    expected = {"title": "The Quay", "author": "Ann Poe", "date": "May 1850", "year": "1850"}
    assert fields_of(db) == [expected]
    assert list(db.sql("SELECT document FROM documents").document) == ["play.xml"]


@pytest.mark.parametrize(
    ("skip", "expected"),
    [
        (None, ["Act one", "Soup again"]),
        ("head", ["Soup again", "No"]),
        ("none", ["Act one", "A quay.", "COOK.", "Soup aside again"]),
        ("none, <Stage>", ["Act one", "COOK.", "Soup again"]),
        (["head", "note", "l"], ["No", "Both"]),
    ],
)
def test_skip_adds_to_speaker_and_stage_unless_it_says_none(db, play, skip, expected):
    db.ingest("c", play, skip=skip)
    assert sentences_of(db, "c")[: len(expected)] == expected


def test_a_speech_has_its_own_fields_those_above_it_and_its_speakers(db, play):
    db.ingest("c", play, unit="sp")
    cook, maid, both, everyone, crew = fields_of(db)
    assert cook == {
        "who": "cook",
        "n": "7",
        "speaker": "COOK",
        "name": "Cook",
        "sex": "FEMALE",
        "age": "30",
        "act": "1",
        "scene": "2",
        "div_type": "scene",
        "div_n": "2",
        "title": "The Quay",
        "author": "Ann Poe",
        "date": "May 1850",
        "year": "1850",
    }
    assert (maid["sex"], maid["birth"]) == ("FEMALE", "1830")
    assert (both["who"], both["sex"], both.get("age")) == ("cook maid", "FEMALE", None)
    assert "sex" not in everyone
    assert (crew["name"], crew["sex"]) == ("Crew", "MALE")
    assert texts_of(db) == ["All", "Both", "No", "Soup again"]


def test_a_speaker_s_sex_selects_speeches(db, play):
    corpus = db.ingest("c", play, unit="sp")
    found = corpus.top(where="sex = 'FEMALE'")
    assert set(found.ngram) == {"soup", "again", "no", "both"}


def test_a_speech_has_its_notes_only_if_they_are_asked_for(db, play):
    db.ingest("c", play, unit="sp", skip="none,speaker,stage")
    assert "No|She lies" in texts_of(db)


def test_words_in_no_unit_are_counted_in_a_warning(db, play, caplog):
    db.ingest("c", play, unit="sp")
    assert "Left out 3 words that are in no `unit`" in caplog.text


def test_text_belongs_to_the_innermost_unit(db, play):
    db.ingest("c", play, unit="div")
    assert [each["type"] for each in fields_of(db)] == ["act", "scene", "act"]
    assert texts_of(db) == ["Act one", "Curtain", "Soup again|No|She lies|Both|All"]


@pytest.mark.parametrize(
    ("unit", "expected"), [("stage", ["A quay.", "They nod.", "aside"]), ("note", ["She lies"])]
)
def test_what_is_moved_or_left_out_by_default_can_be_the_unit(db, play, unit, expected):
    db.ingest("c", play, unit=unit)
    assert texts_of(db) == expected


def test_each_text_of_a_corpus_has_its_own_header_and_the_corpus_s_persons(db):
    titled = "<teiHeader><fileDesc><titleStmt><title>One</title></titleStmt></fileDesc></teiHeader>"
    text = '<text><u who="#cook">Yes</u></text>'
    write("a.xml", f"<teiCorpus>{HEADER}<TEI>{titled}{text}</TEI><TEI>{text}</TEI></teiCorpus>")
    db.ingest("c", "a.xml", unit="u")
    assert [(f.get("title"), f["sex"]) for f in fields_of(db)] == [
        ("One", "FEMALE"),
        (None, "FEMALE"),
    ]
    db.ingest("c", "a.xml", unit="TEI")
    assert fields_of(db) == [{"title": "One"}, {}]


def test_the_nearer_of_two_attributes_has_the_plain_name(db):
    db.ingest("c", write("a.xml", '<a year="1" by="x"><b year="2">Hi</b></a>'), unit="b")
    assert fields_of(db) == [{"year": "2", "a_year": "1", "by": "x"}]


@pytest.mark.parametrize("given", ["p", "p/2017/P_one.xml", "p.zip"])
def test_a_parliament_s_list_of_persons_is_found(db, given):
    files = [
        write("p/P-listPerson.xml", PERSONS.format(sex="F")),
        write("p/2017/P_one.xml", SITTING),
    ]
    with zipfile.ZipFile("p.zip", "w") as archive:
        for file in files:
            archive.write(file)
    db.ingest("c", given, unit="u")
    [fields] = fields_of(db)
    assert (fields["sex"], fields["affiliation"]) == ("FEMALE", "blue; house")


def test_an_edited_list_of_persons_renews_the_fields(db):
    write("P_one.xml", SITTING)
    for sex in "FM":
        write("P-listPerson.xml", PERSONS.format(sex=sex))
        db.ingest("c", "P_one.xml", unit="u")
    assert [each["sex"] for each in fields_of(db)] == ["MALE"]


def test_a_list_that_is_a_link_or_another_corpus_s_is_not_used(db, caplog):
    Path("P-listPerson.xml").symlink_to(write("Q-listPerson.xml", PERSONS.format(sex="F")))
    db.ingest("c", write("P_one.xml", SITTING), unit="u")
    assert "sex" not in fields_of(db)[0]
    assert "describes '#a'" in caplog.text


def test_other_options_read_a_file_again_and_the_same_ones_do_not(db, play):
    def is_unchanged(**options):
        return db.ingest("c", play, **options).report.unchanged > 0

    assert not is_unchanged(unit="sp", skip="note,head")
    assert is_unchanged(unit="SP", skip=["head", "note"])
    assert is_unchanged()
    assert not is_unchanged(skip="note")
    assert not is_unchanged(unit="none")
    assert len(fields_of(db)) == 1


def test_a_unit_that_a_file_lacks_is_refused(db, play):
    with pytest.raises(InputError, match=r"no <spp>.*Did you mean 'sp'"):
        db.ingest("c", play, unit="spp")


def test_only_an_element_that_no_file_has_is_warned_of(db, play, caplog):
    db.ingest("c", [play, write("b.xml", "<a>Hi<x>!</x></a>")], skip="x,sp,l,hed")
    assert [each for each in caplog.messages if "to skip" in each] == [
        "No file that was read has an element <hed> to skip."
    ]


@pytest.mark.parametrize("option", ["unit", "skip"])
def test_the_options_are_refused_for_text_with_no_elements(db, option):
    with pytest.raises(OptionError, match=f"`{option}` applies to XML.*a.txt"):
        db.ingest("c", write("a.txt", "Hi"), **{option: "sp"})
    with pytest.raises(OptionError, match=f"`{option}` applies to XML"):
        db.ingest("c", texts=["Hi"], **{option: "sp"})


def test_a_long_attribute_cannot_be_repeated_without_bound(db):
    path = write("a.xml", f'<a b="{"x" * 2**20}">{"<u/>" * 1000}</a>')
    with pytest.raises(InputError, match="expands past the limit"):
        db.ingest("c", path, unit="u")


@pytest.mark.parametrize("seed", range(3))
def test_each_word_is_in_the_document_of_its_innermost_unit(db, seed):
    chance, expected, numbers = random.Random(seed), {}, iter(range(10**6))

    def content(unit, depth):
        parts = []
        for _ in range(chance.randint(1, 4)):
            name = chance.choice(["q", "q", "p", "note", "hi", "s", "w", "x", ""]) if depth else ""
            number = str(next(numbers))
            if name:
                inner = content(number if name == "q" else unit, depth - 1)
                parts.append(f'<{name} n="{number}">{inner}</{name}>')
            else:
                expected[f"w{number}"] = unit
                parts.append(f"w{number}")
        return " ".join(parts)

    body = " ".join(content("top", 4) for _ in range(5))
    db.ingest("c", write("a.xml", f'<TEI><text><q n="top">{body}</q></text></TEI>'), unit="q")
    found = db.sql(
        """SELECT unnest(s.tokens) AS word, metadata->>'n' AS n
        FROM sentences s JOIN documents d ON d.document = s.document"""
    )
    assert sorted(zip(found.word, found.n, strict=True)) == sorted(expected.items())


def test_hamlet_s_speeches(db, data):
    play = db.ingest("c", data / "tei" / "hamlet.xml", unit="sp")
    speakers = [each.get("who") for each in fields_of(db)]
    assert (len(speakers), speakers.count("Hamlet_Ham")) == (1138, 358)
    assert play.count("blood", where="who = 'Hamlet_Ham'")["count"].item() == 6
    assert 0 < play.count("hamlet")["count"].item() < 80
    men = {each["who"] for each in fields_of(db) if each.get("sex") == "MALE"}
    assert "Horatio_Ham" in men
    assert "Ophelia_Ham" not in men
