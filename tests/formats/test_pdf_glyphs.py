"""PDFs give the words that a reader sees, however their glyphs are drawn, and at a bounded cost."""

import random
import subprocess
import sys
import unicodedata
import zlib

import pytest

from ngramdb import CancelledError, Deadline, InputError
from tests.corpora import sentences_of, write

PROSE = [
    "Each spring the keepers paint the tower and then",
    "they mend the nets that the winter storms tore, so",
    "that the boats can put out as soon as the ice has",
    "left the bay and the first shoals are seen from the",
    "cliffs, where a boy is paid to watch all day for a",
] * 3


def stream(data, keys=""):
    return f"<</Length {len(data)}{keys}>>stream\n".encode() + data + b"\nendstream"


def document(*pages, glyphs=(), font=None, form=None):
    """Pages are contents or whole streams. In font F, the codes from 128 on stand for `glyphs`."""
    pairs = "".join(
        f"<{code:x}><{glyph.encode('utf-16-be').hex()}>" for code, glyph in enumerate(glyphs, 128)
    )
    kids = " ".join(f"{7 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        "/Resources<</Font<</F 3 0 R/U 5 0 R>>/XObject<</X 6 0 R>>>>>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding/ToUnicode 4 0 R"
        b"/FirstChar 32/LastChar 255/Widths[%b]>>" % (b"600 " * 224),
        font or stream(f"{len(glyphs)} beginbfchar {pairs} endbfchar".encode()),
        b"<</Type/Font/Subtype/Type0/BaseFont/U/Encoding/Identity-H/DescendantFonts"
        b"[<</Type/Font/Subtype/CIDFontType2/BaseFont/U>>]>>",
        form or b"null",
    ]
    for page in pages:
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>".encode())
        objects.append(page if isinstance(page, bytes) else stream(page.encode("cp1252")))
    data, places = b"%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%b\nendobj\n" % (number, each)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n0000000000 65535 f \n{places}trailer<</Size {size}/Root 1 0 R>>"
    return data + f"{end}\nstartxref\n{len(data)}\n%%EOF\n".encode()


def at(x, y, text):
    """Courier at 10 points, in which each glyph is 6 points wide."""
    return f"BT/F 10 Tf {x} {y} Td({text})Tj ET\n"


def drawn(glyphs):
    """One line of these glyphs, from left to right."""
    kinds = sorted(set(glyphs) - {" "})
    codes = "".join("20" if glyph == " " else f"{128 + kinds.index(glyph):x}" for glyph in glyphs)
    return document(f"BT/F 10 Tf 72 700 Td<{codes}>Tj ET", glyphs=kinds)


def read(db, content):
    db.ingest("c", write("a.pdf", content))
    return " ".join(sentences_of(db, "c"))


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("[(un caf´)600(e ferm´)600(e)]TJ", "un café fermé"),
        ("[(un cafe)600(´ garc)600(¸on)]TJ", "un café garçon"),
        ("[(voil`)600(a na¨)600(\\200ve)]TJ", "voilà naïve"),
        ("(une )Tj 24.5 2.5 Td(´)Tj -.5 -2.5 Td(Ecole du port)Tj", "une École du port"),
        ("(it´s `ls` or x^y in ~me)Tj", "it´s `ls` or x^y in ~me"),
    ],
)
def test_an_accent_joins_only_the_letter_that_it_is_drawn_on(db, shown, expected):
    assert read(db, document(f"BT/F 10 Tf 72 700 Td {shown} ET", glyphs="ı")) == expected


def test_radicals_are_read_as_ideographs(db):
    assert read(db, drawn("\u2f08\u2f1d\u2ea0\u2ed1\u2ec4")) == "人口民長西"


@pytest.mark.parametrize(
    ("glyphs", "expected"),
    [
        ([*"لازي ", "لا", "و"], "ولا يزال"),
        ("\ufee1\ufefc\ufeb3 \ufedd\ufe8e\ufed7", "قال سلام"),
        (["\ufdf2", *" لاق"], "قال الله"),
        (".ةغل Python 3 نع 3.5 لاق", "قال 3.5 عن Python 3 لغة."),
        ("دوب ۱۴۰۲ لاس", "سال ۱۴۰۲ بود"),
        ("רזח ,1984 (םולש) תנשב", "בשנת (שלום) 1984, חזר"),
        ("The words םלוע םולש mean hello", "The words שלום עולם mean hello"),
    ],
)
def test_right_to_left_lines_are_in_reading_order(db, glyphs, expected):
    assert read(db, drawn(glyphs)) == unicodedata.normalize("NFC", expected)


def test_any_hebrew_words_and_numbers_come_back_as_they_were_written(db):
    chance = random.Random(1)
    alphabets = ["אבגדהוזחטיכלמנ", "אבגדהוזחטיכלמנ", "0123456789"]
    words = ["של"] + ["".join(chance.choices(chance.choice(alphabets), k=3)) for _ in range(18)]
    shown = " ".join(word if word.isdigit() else word[::-1] for word in reversed(words))
    assert read(db, drawn(shown)) == " ".join(words)


@pytest.mark.parametrize("x", [40, 420])
@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize("are_drawn_last", [False, True])
def test_line_numbers_are_left_out(db, x, step, are_drawn_last):
    body = numbers = ""
    for count, line in enumerate(PROSE, 1):
        number = "" if count % step else at(x, 700 - 14 * count, count)
        body += at(72, 700 - 14 * count, line)
        if are_drawn_last:
            numbers += number
        else:
            body += number
    assert read(db, document(body + numbers)) == " ".join(PROSE)


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "apples"), (2, "pears"), (3, "plums"), (4, "figs")],
        [(number, PROSE[number].capitalize()) for number in range(1, 6)],
        [(5 * number, PROSE[number]) for number in range(1, 6)],
        [(1 + place // 3 if place % 3 == 0 else "", line) for place, line in enumerate(PROSE)],
    ],
)
def test_the_numbers_of_a_list_or_a_table_are_text(db, rows):
    page = "".join(
        at(40, 600 - 14 * place, number) + at(72, 600 - 14 * place, text)
        for place, (number, text) in enumerate(rows)
    )
    expected = " ".join(f"{number} {text}" for number, text in rows)
    assert read(db, document(page)).split() == expected.split()


UNMAPPED = "BT/U 10 Tf 72 600 Td<004b0048004f004f0052>Tj ET"


def test_unmapped_glyphs_and_pages_without_text_are_named(db, caplog):
    content = document(at(72, 700, "Some words"), UNMAPPED, "0 0 99 99 re f", "")
    assert read(db, content) == "Some words"
    assert "5 glyphs have no Unicode mapping" in caplog.text and "(page 2)" in caplog.text
    assert "1 of its 4 pages have only pictures, or scans (page 3)" in caplog.text


def test_a_pdf_with_only_unmapped_glyphs_is_refused(db):
    with pytest.raises(InputError, match="no Unicode mapping"):
        read(db, document(UNMAPPED))


def expanding(unit, mebibytes, keys=""):
    """A stream that is packed twice. Each flushed block stands alone, so it can be repeated."""
    packer, block = zlib.compressobj(), unit * (2**20 // len(unit))
    first, later = (packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    packed = zlib.compress(first + later * mebibytes)
    return stream(packed, f"/Filter[/FlateDecode/FlateDecode]{keys}")


def many_objects():
    return document(expanding(b"BT/F 9 Tf(a)Tj ET\n", 100))


@pytest.mark.parametrize(
    "make",
    [
        many_objects,
        lambda: document("/X Do", form=expanding(b" ", 900, "/Subtype/Form/BBox[0 0 9 9]")),
        lambda: document(at(72, 700, "a"), font=expanding(b" ", 900)),
    ],
)
def test_a_pdf_that_unpacks_hugely_is_refused_and_the_next_is_read(db, make):
    with pytest.raises(InputError, match=r"a\.pdf.*more than the limit of"):
        read(db, make())
    assert read(db, document(at(72, 700, "Some words"))) == "Some words"


def test_reading_a_page_can_be_stopped(db):
    with pytest.raises(CancelledError), Deadline(0.2):
        read(db, many_objects())
    assert read(db, document(at(72, 700, "Some words"))) == "Some words"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_a_pdf_is_refused_under_a_memory_cap_that_is_below_the_limit():
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20));"
        "from ngramdb.formats.documents.printed.process import read_pages;"
        "print(read_pages(open(sys.argv[1], 'rb')).detail)"
    )
    command = [sys.executable, "-c", program, write("a.pdf", many_objects())]
    assert "more memory than there is" in subprocess.check_output(command, text=True)


def test_a_persian_word_keeps_the_non_joiner_that_is_drawn_as_a_blank(db):
    blank = "/Span<</ActualText<FEFF200C>>>BDC BT/F 10 Tf 0 Tz 90 700 Td( )Tj 100 Tz ET EMC "
    page = at(72, 700, "\\200\\201\\202") + blank + at(90, 700, "\\203\\200")
    content = document(page, glyphs="موری")
    assert read(db, content) == "می\u200cروم"
