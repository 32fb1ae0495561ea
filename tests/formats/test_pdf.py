"""PDFs give their paragraphs."""

import pytest

from tests.corpora import sentences_of, write
from tests.documents import pdf


def read(db, name, content, **options):
    db.ingest("c", write(name, content), **options)
    return sentences_of(db, "c")


def test_a_pdfs_paragraphs_cross_lines_and_pages_but_not_headings(db):
    def page(number, *lines):
        return [(760, 8, "The Harbour Review"), *lines, (40, 8, str(number))]

    pages = [
        page(
            1,
            (700, 18, "Tides of the North"),
            (670, 10, "The well-known ferry left the landing in the after-"),
            (658, 10, "noon, and the rain set in before the equally well-"),
            (646, 10, "known pilot had found the mouth of the Anglo-"),
            (634, 10, "Dutch canal, which lies some miles to the north of"),
        ),
        page(
            2,
            (700, 10, "Harwich and is not marked on any of the old charts"),
            (676, 10, "Nobody on board was troubled by that, or by the fog"),
            (664, 10, "at all that afternoon"),
            (652, 10, "The End"),
        ),
    ]
    assert read(db, "a.pdf", pdf(pages)) == [
        "Tides of the North",
        "The well-known ferry left the landing in the afternoon, and the rain set in before the "
        "equally well-known pilot had found the mouth of the Anglo-Dutch canal, which lies some "
        "miles to the north of Harwich and is not marked on any of the old charts",
        "Nobody on board was troubled by that, or by the fog at all that afternoon",
        "The End",
    ]


def test_a_pdf_that_breaks_only_compounds_keeps_their_hyphens_but_not_its_notes_marks(db):
    mark = ")Tj/F 6 Tf 4 Ts(12)Tj/F 10 Tf 0 Ts("
    lines = [
        f"A well-known, co-owned{mark} B12 and well-",
        "known boat that its crew had to re-",
        "rig.",
    ]
    found = read(db, "a.pdf", pdf([[(700 - 12 * i, 10, line) for i, line in enumerate(lines)]]))
    assert found == ["A well-known, co-owned B12 and well-known boat that its crew had to re-rig."]


@pytest.mark.parametrize("rotation", [0, 90, 180])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 .7 -.7 0 600 0", "0 -.7 .7 0 0 700"])
def test_a_pdfs_numbered_headings_stay_however_its_pages_are_turned(db, rotation, matrix):
    body = [
        (690, 10, "We spoke at length about the boats of"),
        (678, 10, "Harwich and their crews"),
    ]
    pages = [[(730, 14, f"Interview {n}"), *body, (500, 10, "1984")] for n in (1, 2, 3)]
    found = read(db, "a.pdf", pdf(pages, rotation=rotation, matrix=matrix))
    assert found[3:6] == ["Interview 2", f"{body[0][2]} {body[1][2]}", "1984"] and len(found) == 9
