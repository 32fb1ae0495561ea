"""Documents give their running text, and nothing else."""

import gzip
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

from ngramdb import InputError
from tests.corpora import counts_of, sentences_of, write
from tests.documents import docx, epub, odt, pdf, xlsx, zipped

FORMATS = "docx epub html json jsonl.zst odt pdf srt vtt xlsx xml zip"


def read(db, name, content, **options):
    db.ingest("c", write(name, content), **options)
    return sentences_of(db, "c")


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize("suffix", FORMATS.split())
def test_each_format_gives_the_speechs_tokens_to_ingest_and_to_scoring(db, data, suffix):
    path = data / f"formats/speech.{suffix}"
    model = db.ingest("plain", data / "formats/speech.txt", order=1).model()
    corpus = db.ingest("c", path, order=1)
    expected, found = (Counter(counts_of(db, name)) for name in ("plain", "c"))
    if suffix == "epub":
        assert not expected - found and (found - expected).total() <= 6  # Its title.
    elif suffix == "pdf":
        assert (expected & found).total() >= 0.99 * max(expected.total(), found.total())
    elif suffix in ("srt", "vtt"):  # Cues do not show where the salutation ends.
        assert set(expected - found) <= {"<s>", "</s>"} and not found - expected
    else:
        assert found == expected
    assert model.perplexity(path).tokens == corpus.tokens + corpus.sentences


@pytest.mark.parametrize("mode", ["auto", "prose", "lines"])
def test_a_word_document_is_read_with_its_changes_accepted(db, mode):
    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    body = f"""<w:p>{run("A heading")}</w:p>
        <w:p>{run("The f")}{run("ox ")}<w:del><w:r><w:delText>walks </w:delText></w:r></w:del>
        <w:moveFrom>{run("moved ")}</w:moveFrom><w:r><w:instrText>PAGEREF x</w:instrText></w:r>
        <w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>
        <mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>
        <w:ins>{run("runs")}</w:ins><w:r><w:tab/><w:t>far</w:t><w:noBreakHyphen/></w:r>
        {run("off.")}<w:r><w:footnoteReference/></w:r></w:p>
        <w:tbl><w:tc><w:p>{run("one")}</w:p></w:tc><w:tc><w:p>{run("two")}</w:p></w:tc></w:tbl>"""
    content = docx(body, f"<w:p>{run('A note.')}</w:p>")
    expected = ["A heading", "The fox runs far-off.", "In a box", "one", "two", "A note."]
    assert read(db, "a.docx", content, sentences=mode) == expected


def test_an_open_document_keeps_its_notes_out_of_its_sentences(db):
    note = "<t:note><t:note-citation>1</t:note-citation><t:p>A note.</t:p></t:note>"
    body = f"""<t:tracked-changes><t:p>deleted</t:p></t:tracked-changes><t:h>A heading</t:h>
        <t:p>The <t:span>f</t:span>ox{note}<t:s/>runs<o:annotation><t:p>why?</t:p></o:annotation>
        far.</t:p><t:p>Next</t:p>"""
    assert read(db, "a.odt", odt(body)) == ["A heading", "The fox runs far.", "A note.", "Next"]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (
            """<TEI><teiHeader><title>No</title></teiHeader><standOff><p>No</p></standOff><text>
            <head>One</head><p><persName>Ann</persName> <choice><sic>saw</sic><corr>sees</corr>
            </choice> the<note>So B.</note> <del>old </del>har-<lb break="no"/>
            bour<fw>12</fw>.</p><lg><l>A line</l><l>Another</l></lg></text></TEI>""",
            ["One", "Ann sees the harbour.", "So B.", "A line", "Another"],
        ),
        (
            "<item><title>Big news</title><about>It fell</about><by>Bo</by></item>",
            ["Big news", "It fell", "Bo"],
        ),
        ("<x><tok>We</tok><tok>go</tok> <tok>on</tok></x>", ["We go on"]),
        ("<x><seg>One here</seg><seg>Two here</seg></x>", ["One here", "Two here"]),
        ("<p><n><f>Ann</f> <l2>Poe</l2></n> met<pause/>us</p>", ["Ann Poe met us"]),
        ("<x>On <date><num>3</num> <m>May</m></date>.</x>", ["On 3 May."]),
        ("<s><w>We</w><w>go</w><pc>.</pc></s>", ["We go."]),
        (
            "<news><title>Rain</title><story><who>Ann</who> got <x>wet</x>.</story></news>",
            ["Rain", "Ann got wet."],
        ),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a>x&mdash;y &amp; <![CDATA[z<]]></a>', ["x—y & z<"]),
        ('<!DOCTYPE a [<!ENTITY me "Ann">]><a>&me; ran</a>', ["Ann ran"]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>Café</a>'.encode("latin-1"), ["Café"]),
    ],
    ids=range(11),
)
def test_xml(db, xml, expected):
    assert read(db, "a.xml", xml) == expected


@pytest.mark.parametrize(
    "xml",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "{0}/secret.txt">]><a>see &e;</a>',
        '<!DOCTYPE a SYSTEM "{0}/secret.dtd"><a>see &e;</a>',
        '<!DOCTYPE a [<!ENTITY % p SYSTEM "{0}/secret.dtd"> %p;]><a>see &e;</a>',
    ],
)
def test_no_outside_entity_is_resolved(db, xml):
    write("secret.txt", "swordfish"), write("secret.dtd", '<!ENTITY e "swordfish">')
    with pytest.raises(InputError, match=r"a\.xml.*[Ee]ntity"):
        read(db, "a.xml", xml.format(Path.cwd().as_uri()))


def test_a_workbook_gives_the_rows_of_its_visible_sheets_that_have_text(db, caplog):
    rows = [[], [None, "Text", "id", "day"], [None, "a fox", "007", datetime(2022, 1, 13)], []]
    path = xlsx(
        "a.xlsx",
        one=[*rows, [None, 1984, "008", None]],
        notes=[["about"], ["text"]],
        hidden=[["text"], ["unseen"]],
        two=[["text", "stars"], [True, 5]],
    )
    found = db.ingest("c", path).documents().fillna({"day": "", "id": "", "stars": 0})
    assert sentences_of(db, "c") == ["a fox", "1984", "True"]
    assert found[["sheet", "id", "day", "stars"]].values.tolist() == [
        ["one", "007", "2022-01-13", 0],
        ["one", "008", "", 0],
        ["two", "", "", 5],
    ]
    assert "sheet 'notes': it has no column 'text'" in caplog.text


def test_a_workbooks_faults_name_their_rows(db):
    with pytest.raises(InputError, match=r"no column 'text'.*\n.*id, body"):
        db.ingest("c", xlsx("a.xlsx", one=[["id", "body"], [1, "a"]]))


def test_a_stray_cell_far_away_is_refused(db):
    with pytest.raises(InputError, match="cell ZZ30000, past the limit"):
        db.ingest("c", xlsx("a.xlsx", one=[["text"], *[[]] * 29_998, {"ZZ": "x"}]))


def test_a_compressed_document_is_read(db):
    assert read(db, "a.docx.gz", gzip.compress(docx(f"<w:p>{run('Hi')}</w:p>"))) == ["Hi"]


OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", OLD_OFFICE, "is encrypted"),
        ("a.xlsx", OLD_OFFICE, "is encrypted"),
        ("a.odt", odt("", "<encryption-data/>"), "is encrypted"),
        ("a.epub", epub({"a": "x"}, encryption='<e><c URI="book/a"/></e>'), "is encrypted"),
        ("a.pdf", pdf([[(700, 10, "Hi")]], LOCK), "is encrypted"),
        ("a.pdf", pdf([[], []]), "has no text.*OCR"),
        ("a.pdf", b"%PDF-1.7\n\xe9\xff", "is damaged"),
        ("a.docx", docx("<w:p/>")[:-30], "is damaged"),
        ("a.docx", docx("<w:p>"), "is damaged"),
        ("a.docx", b"", "is damaged"),
        ("a.odt", zipped({"a": "b"}), "is damaged.*content.xml"),
        ("a.epub", zipped({"META-INF/container.xml": "<a/>"}), "is damaged"),
        ("a.xlsx", zipped({"a": "b"}), "is damaged"),
        ("a.xml", "<a>one<b>two</a>", "is damaged.*line 1"),
        ("a.xml", b'<?xml version="1.0" encoding="UTF-8"?><a>\xe9 a</a>', "is damaged.*encoding"),
        ("a.srt", "no cue here", "no subtitle"),
        ("a.doc", OLD_OFFICE, "format .doc, which ngramdb does not read"),
        ("a.pptx", zipped({"a": "b"}), "format .pptx, which ngramdb does not read"),
        ("a.txt", OLD_OFFICE, "Office 2003"),
        ("a.txt", b"%PDF-1.7\n%\xe9\xff", "It is a PDF"),
        ("a.txt", gzip.compress(b"a"), "End it in .gz"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0", "not plain text"),
        ("a.xml", "<a>" * 100_000, "deeper than the limit of 256"),
        ("a.html", "<div>" * 100_000, "deeper than the limit of 4,096"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e9;</a>', "limit on the expansion"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_document_is_refused_with_its_cause(db, name, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(db, name, content)
    assert name in str(error.value) and "latin-1" not in str(error.value) and list(db) == []
