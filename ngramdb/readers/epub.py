"""EPUB books: their pages in reading order, less the table of contents."""

import codecs
import posixpath
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from ngramdb.files.archives import encrypted, open_zip
from ngramdb.files.reading import File, damaged
from ngramdb.readers.html import page_paragraphs
from ngramdb.readers.packages import elements, part
from ngramdb.readers.reader import Reader

_ENCRYPTION = "META-INF/encryption.xml"


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        try:
            roots = elements(file, archive, "META-INF/container.xml")
            package = next(each["full-path"] for name, each in roots if name == "rootfile")
            pages = _spine(elements(file, archive, package), posixpath.dirname(package))
        except (KeyError, StopIteration):
            raise damaged(file, "its list of pages is faulty") from None
        if _ENCRYPTION in archive.namelist():  # It may name only fonts.
            locked = {
                unquote(each.get("URI", "")) for _, each in elements(file, archive, _ENCRYPTION)
            }
            if locked & set(pages):
                raise encrypted(file)
        for page in pages:
            with part(file, archive, page) as binary:
                pieces = codecs.iterdecode(iter(partial(binary.read, 2**20), b""), "utf-8-sig")
                try:
                    yield from page_paragraphs(file, pieces)
                except UnicodeError:
                    raise damaged(file, f"{page} is not UTF-8") from None


def _spine(package: list[tuple[str, dict[str, str]]], folder: str) -> list[str]:
    """Each page once, so that a short list cannot multiply the book."""
    items = {each["id"]: each for name, each in package if name == "item"}
    listed = (items[each["idref"]] for name, each in package if name == "itemref")
    contents = [each.get("href") for _, each in package if each.get("type") == "toc"]
    paths = (
        posixpath.normpath(posixpath.join(folder, unquote(item["href"])))
        for item in listed
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "")
        if item["href"] not in contents
    )
    return list(dict.fromkeys(paths))


EPUB = Reader.of_paragraphs((".epub",), _paragraphs)
