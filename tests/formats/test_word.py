"""A Word document gives the text that Word shows, and names what cannot be read."""

import random

import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write
from tests.documents import docx

STYLES = """<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:styleId="Answer"><w:basedOn w:val="Secret"/></w:style>
    <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
    <w:style w:styleId="Greek"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>"""
DELETED_MARK = "<w:rPr><w:del/></w:rPr>"


def read(db, body, **parts):
    db.ingest("c", write("a.docx", docx(body, **parts)))
    return sentences_of(db, "c")


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*content, properties=""):
    """Content that is not markup is a run's text."""
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def field(*code, result=None):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    codes = [c if c.startswith("<") else f"<w:r><w:instrText>{c}</w:instrText></w:r>" for c in code]
    shown = mark("separate") + run(result) if result else ""
    return mark("begin") + "".join(codes) + shown + mark("end")


def alternatives(choice, fallback):
    return f"""<w:r><mc:AlternateContent><mc:Choice>{choice}</mc:Choice>
        <mc:Fallback>{fallback}</mc:Fallback></mc:AlternateContent></w:r>"""


def control(properties, text):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


# What stands between "one" and "two", and the text of the three together.
BETWEEN = {
    "emoji": (alternatives('<w:symEx w:char="1F60A"/>', "<w:t>😊</w:t>"), "one😊two"),
    "unknown choice": (alternatives("<w:new/>", "<w:t> and </w:t>"), "one and two"),
    "unknown element": ("<w:new> and </w:new>", "one and two"),
    "symbol": ('<w:r><w:sym w:font="Symbol" w:char="F062"/></w:r>', "oneβtwo"),
    "sign of a usual font": ('<w:r><w:sym w:font="Arial" w:char="00E9"/></w:r>', "oneétwo"),
    "symbol font": (run(" a\uf06d\uf0b3W ", '<w:rFonts w:ascii="Symbol"/>'), "one αμ≥Ω two"),
    "symbol style": (run("p", '<w:rStyle w:val="Greek"/>'), "oneπtwo"),
    "symbol field": (field('SYMBOL 100 \\f "Symbol" \\s 12'), "oneδtwo"),
    "soft hyphen": ("<w:r><w:softHyphen/></w:r>", "onetwo"),
    "hidden words": (run(" secret ", "<w:vanish/>"), "one two"),
    "hidden break": ("<w:r><w:rPr><w:vanish/></w:rPr><w:br/></w:r>", "one two"),
    "hidden letter": (run("x", "<w:vanish/>"), "onetwo"),
    "hidden by a style": (run(" secret ", '<w:rStyle w:val="Answer"/>'), "one two"),
    "shown again": (run("-", '<w:rStyle w:val="Answer"/><w:vanish w:val="0"/>'), "one-two"),
    "once hidden": (run("-", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"), "one-two"),
    "circular style": (run("-", '<w:rStyle w:val="Loop"/>'), "one-two"),
    "field": (field("REF x", result=" and "), "one and two"),
    "nested field": (field("IF ", field("REF x", result="7"), result=" or "), "one or two"),
    "placeholder": (control("<w:showingPlcHdr/>", "Click here"), "one two"),
    "filled control": (control("", " and "), "one and two"),
    "formula": (f"<w:oMath>{run('x')}</w:oMath>", "one two"),
    "note's mark": ("<w:r><w:footnoteReference/></w:r>", "one two"),
    "picture": ("<w:r><w:drawing><w:inline/></w:drawing></w:r>", "one two"),
    "anchor": ("<w:r><w:drawing><w:posOffset>635</w:posOffset></w:drawing></w:r>", "onetwo"),
}


@pytest.mark.parametrize("case", BETWEEN)
def test_a_paragraph_gives_what_word_shows(db, case, caplog):
    between, expected = BETWEEN[case]
    assert read(db, paragraph("one", between, "two"), styles=STYLES) == [expected]
    assert "left out" not in caplog.text


def test_symbols_that_stand_for_no_known_character_are_named(db, caplog):
    symbol = '<w:r><w:sym w:font="Webdings" w:char="F04A"/></w:r>'
    body = paragraph("one", symbol, "two", run("J", '<w:rFonts w:ascii="Wingdings"/>'), "three")
    assert read(db, body) == ["one two three"]
    assert "a.docx" in caplog.text and "'Webdings'" in caplog.text and "'Wingdings'" in caplog.text


def test_a_drop_cap_and_a_deleted_or_hidden_mark_end_no_paragraph(db):
    body = [
        paragraph("H", properties='<w:framePr w:dropCap="drop"/>'),
        paragraph("arbours freeze", properties=DELETED_MARK),
        paragraph("in", properties="<w:rPr><w:vanish/></w:rPr>"),
        paragraph("winter", properties='<w:framePr w:dropCap="none"/>'),
        paragraph("The key", properties='<w:pStyle w:val="Answer"/>'),
        paragraph("Next"),
    ]
    assert read(db, "".join(body), styles=STYLES) == ["Harbours freeze in winter", "Next"]


def test_a_deleted_row_is_left_out_and_cells_stay_apart(db):
    cells = f"<w:tc>{paragraph('a', properties=DELETED_MARK)}</w:tc><w:tc>{paragraph('b')}</w:tc>"
    rows = f"<w:tr><w:trPr><w:del/></w:trPr>{cells}</w:tr><w:tr>{cells}</w:tr>"
    body = paragraph("Before", properties=DELETED_MARK) + f"<w:tbl>{rows}</w:tbl>"
    assert read(db, body) == ["Before", "a", "b"]


def test_strict_ooxml_is_read_alike(db):
    body = paragraph("Shown", run(" secret", "<w:vanish/>"), run("!", '<w:vanish w:val="false"/>'))
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    assert read(db, body, namespace=strict) == ["Shown!"]


def test_charts_and_smart_art_give_their_words_after_their_paragraph(db):
    series = """<ser><cat><strRef><f>Sheet1!A1</f><pt><v>North</v></pt></strRef></cat>
        <val><numRef><pt><v>4.3</v></pt></numRef></val></ser>"""
    linked = {
        "chart1.xml": f"<chartSpace><p><r><t>Catch</t></r></p>{series}{series}</chartSpace>",
        "data1.xml": "<dataModel><pt><t><p><r><t>Plan ahead</t></r></p></t></pt></dataModel>",
    }
    drawings = '<w:drawing><w:chart w:id="chart1.xml"/><w:relIds w:dm="data1.xml"/></w:drawing>'
    found = read(db, paragraph("See ", f"<w:r>{drawings}</w:r>", "this"), linked=linked)
    assert found == ["See this", "Catch", "North", "Plan ahead"]


MHT = """MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b
Content-Type: text/html; charset=windows-1252\nContent-Transfer-Encoding: quoted-printable\n
<p>Caf=E9 op=\nen</p><p>Shut</p>\n--b\nContent-Type: image/png\n\nxyz\n--b--\n"""
CHUNKS = {
    "a.html": "<p>Caf&eacute; open<p>Shut",
    "a.mht": MHT,
    "a.txt": "Café open\r\nShut",
    "a.docx": docx(paragraph("Café open") + paragraph("Shut")),
}


@pytest.mark.parametrize("name", CHUNKS)
def test_an_embedded_file_is_read_in_its_place(db, name):
    body = f'{paragraph("Before")}<w:altChunk w:id="{name}"/>{paragraph("After")}'
    assert read(db, body, linked={name: CHUNKS[name]}) == ["Before", "Café open", "Shut", "After"]


@pytest.mark.parametrize("name", ["b.rtf", "b.docx", "missing.html"])
def test_an_embedded_file_that_cannot_be_read_is_named(db, name, caplog):
    linked = {"b.rtf": r"{\rtf1 Hi}", "b.docx": docx("")[:-30]}
    assert read(db, f'{paragraph("Kept")}<w:altChunk w:id="{name}"/>', linked=linked) == ["Kept"]
    assert name in caplog.text


def test_a_file_that_is_embedded_many_times_counts_towards_the_limit(db):
    chunks = '<w:altChunk w:id="a.txt"/>' * 100
    with pytest.raises(InputError, match="expands past the limit"):
        read(db, chunks, linked={"a.txt": "word " * 200_000})


def test_how_a_text_is_cut_into_runs_and_revised_makes_no_difference(db):
    chance, text = random.Random(1), "The boats went out at dawn and came back late " * 20 + "on"
    unseen = [
        "",
        f"<w:del>{run('gone ')}</w:del>",
        run("x", "<w:vanish/>"),
        field("XE entry"),
    ]
    runs = [run(letter) + chance.choice(unseen) for letter in text]
    assert read(db, paragraph(*runs)) == [text]
