"""A PDF's words and sentences stay whole among notes, narrow columns and watermarks."""

import pytest

from tests.corpora import sentences_of, write
from tests.formats.test_pdf_glyphs import PROSE, at, document


def read(db, *pages, glyphs=()):
    db.ingest("c", write("a.pdf", document(*pages, glyphs=glyphs)))
    return sentences_of(db, "c")


def column(lines, top=700):
    return "".join(at(72, top - 12 * place, line) for place, line in enumerate(lines))


def spelt(text, glyphs):
    return f"/Span<</ActualText<FEFF{text.encode('utf-16-be').hex()}>>>BDC {glyphs} EMC "


def test_stacked_arabic_letters_keep_their_order(db):
    wide = "BT/F 10 Tf 200 Tz 78 700 Td(\\201)Tj 100 Tz ET "
    page = at(72, 700, "\\200") + wide + at(79, 700, "\\202") + at(85, 700, "\\203")
    assert read(db, page, glyphs="طخلب") == ["بلخط"]


def test_a_broken_word_does_not_join_the_footnote_below_it(db):
    page = column([*PROSE[:4], "of the govern-"]) + "BT/F 7 Tf 72 300 Td(see the report)Tj ET"
    assert read(db, page)[-1] == "see the report"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["die Ein-", "und Ausgabe"], "die Ein- und Ausgabe"),
        (["the pre-", "and post-war years"], "the pre- and post-war years"),
        (["the oper-", "and of it"], "the operand of it"),
    ],
)
def test_a_hyphen_before_a_conjunction_ends_its_word(db, lines, expected):
    assert read(db, column(lines)) == [expected]


def test_a_narrow_column_runs_on_but_a_list_does_not(db):
    narrow = ["Der Rat hat dem", "Land einen Plan", "zu der Lage der", "Kassen gezeigt"]
    items = ["Buy more rope", "Mend the nets", "Tar the boats"]
    page = column(narrow) + column(PROSE, 600) + column(items, 300)
    assert read(db, page) == [" ".join(narrow), " ".join(PROSE), *items]


def test_a_syllable_of_several_glyphs_is_followed_by_a_space_only_at_a_gap(db):
    def syllable(text, x):
        return spelt(text, at(x, 700, "m") + at(x + 6, 700, "w"))

    assert read(db, syllable("कि", 72) + syllable("ता", 84) + syllable("की", 102)) == ["किता की"]


def test_a_syllable_whose_mark_is_drawn_beyond_the_next_letter_is_given_once(db):
    page = spelt("ผู้", at(72, 700, "m") + at(79, 700, "w")) + at(78, 700, "\\200\\201")
    assert read(db, page, glyphs="ให") == ["ผู้ให"]


@pytest.mark.parametrize(
    ("word", "mark", "kept"),
    [("US", "2", ""), ("1990", "4", ""), ("so", "12,13", ""), ("km", "2", "2"), ("m", "2", "2")],
)
def test_a_raised_number_is_left_out_unless_it_is_a_power(db, word, mark, kept):
    page = f"BT/F 10 Tf 72 700 Td(in {word})Tj/F 6 Tf 4 Ts({mark})Tj/F 10 Tf 0 Ts( and on)Tj ET"
    assert read(db, page) == [f"in {word}{kept} and on"]


def test_a_diagonal_word_on_every_page_is_left_out(db):
    mark = "BT/F 50 Tf .7 .7 -.7 .7 200 200 Tm(DRAFT)Tj ET"
    assert read(db, column(PROSE[:3]) + mark, column(PROSE[3:5]) + mark) == [" ".join(PROSE[:5])]


def test_a_watermark_is_parted_from_a_line_that_it_starts_on(db):
    mark = "BT/F 50 Tf .7 .7 -.7 .7 400 700 Tm(DRAFT)Tj ET"
    assert read(db, column(PROSE[:1]) + mark, column(PROSE[1:2]) + mark) == [" ".join(PROSE[:2])]


def test_a_word_is_whole_though_a_footnote_parts_its_halves(db):
    page = column([*PROSE[:4], "of the govern-"], 400) + "BT/F 7 Tf 72 300 Td(see the report)Tj ET"
    found = " ".join(read(db, page, column(["ment of the day", *PROSE])))
    assert "the government see the report of the day" in found


def test_a_drop_cap_joins_its_word(db):
    cap = "BT/F 40 Tf 72 676 Td(O)Tj ET "
    page = (
        at(97, 700, "nce upon a time") + at(97, 688, "there was a boat") + at(72, 99, "End") + cap
    )
    assert read(db, page) == ["Once upon a time there was a boat", "End"]


def test_a_power_in_a_formula_stays(db):
    page = "BT/F 10 Tf 72 700 Td(so ax)Tj/F 6 Tf 4 Ts(3)Tj/F 10 Tf 0 Ts( = y)Tj ET"
    assert read(db, page) == ["so ax3 = y"]
