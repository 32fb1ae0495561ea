"""Books give their pages, in reading order."""

from tests.corpora import sentences_of, write
from tests.documents import epub


def read(db, name, content, **options):
    db.ingest("c", write(name, content), **options)
    return sentences_of(db, "c")


def test_a_book_is_read_in_the_order_of_its_spine(db):
    pages = {"z.xhtml": "<head><title/></head><p>First</p>", "a%20b.xhtml": "<p>Then</p>"}
    assert read(db, "a.epub", epub(pages)) == ["First", "Then"]
