"""EPUB books: their pages in reading order, less the table of contents."""

import logging
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from ngramdb.formats.documents.html import xhtml_paragraphs
from ngramdb.formats.documents.html_source import page_source
from ngramdb.formats.documents.packages import elements, part, stored_name
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.archives import encrypted, open_zip
from ngramdb.runtime.files.reading import File, damaged

log = logging.getLogger("ngramdb")

_ENCRYPTION = "META-INF/encryption.xml"
_MAX_FALLBACKS = 10  # A faulty book's may lead in a circle.
_NAMED_IN_WARNING = 5

_Attributes = dict[str, str]


class _Package:
    """What a book's package document says of its pages. Paths start at the archive's root."""

    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        container = elements(file, archive, "META-INF/container.xml")
        roots = [each.get("full-path") for name, each in container if name == "rootfile"]
        if not roots or not roots[0]:
            raise damaged(file, "it has no list of pages")
        self._folder = posixpath.dirname(roots[0])
        listed = elements(file, archive, roots[0])
        self._items = {each.get("id"): each for name, each in listed if name == "item"}

        # Each page once, so that a short list cannot multiply the book.
        self.pages: dict[str, bool] = {}  # Whether each is of a kind that holds text.
        # The pages that hold a table of contents, perhaps beside a chapter.
        self.contents: set[str] = set()
        for name, each in listed:
            if name == "itemref":
                item = self._item_to_read(each.get("idref", ""))
                self.pages[self._path(item)] = _is_markup(item)
            elif each.get("type") == "toc" or "nav" in each.get("properties", "").split():
                self.contents.add(self._path(each))

    def _item_to_read(self, item_id: str) -> _Attributes:
        """The item itself or, if it is no page of text, its first fallback that is one."""
        first = item = self._items.get(item_id, {"href": item_id})
        for _ in range(_MAX_FALLBACKS):
            if _is_markup(item):
                return item
            item = self._items.get(item.get("fallback", ""), first)
        return first

    def _path(self, item: _Attributes) -> str:
        address = unquote(item.get("href", "").partition("#")[0])
        return posixpath.normpath(posixpath.join(self._folder, address)).lstrip("/")


def _is_markup(item: _Attributes) -> bool:
    media_type = item.get("media-type", "html").lower()
    return any(kind in media_type for kind in ("html", "svg", "dtbook", "oeb1-document"))


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        package = _Package(file, archive)
        if _locked(file, archive) & package.pages.keys():
            raise encrypted(file)
        missing = [page for page in package.pages if not stored_name(archive, page)]
        if len(missing) == len(package.pages):
            raise damaged(file, f"it lacks {missing[0]}" if missing else "it lists no pages")
        _warn(file, missing, "the book lists but lacks")
        pictures = [page for page, is_markup in package.pages.items() if not is_markup]
        _warn(file, pictures, "are pictures, or in a format that is not read")
        unread = {*missing, *pictures}
        for page in package.pages:
            if page in unread:
                continue
            with part(file, archive, page) as binary:
                try:
                    source = page_source(file, binary)
                except UnicodeError:
                    reason = f"{page} is neither UTF-8 nor in an encoding that it declares"
                    raise damaged(file, reason) from None
            yield from xhtml_paragraphs(file, source, has_contents=page in package.contents)


def _locked(file: File, archive: zipfile.ZipFile) -> set[str]:
    """The paths of the encrypted parts, which in many books are only fonts."""
    if not stored_name(archive, _ENCRYPTION):
        return set()
    return {unquote(each.get("URI", "")) for _, each in elements(file, archive, _ENCRYPTION)}


def _warn(file: File, pages: list[str], reason: str) -> None:
    if not pages:
        return
    names = ", ".join(map(repr, pages[:_NAMED_IN_WARNING]))
    if len(pages) > _NAMED_IN_WARNING:
        names += f" and {len(pages) - _NAMED_IN_WARNING:,} more"
    log.warning("%s: passed over pages that %s: %s.", file, reason, names)


READER = Reader.of_paragraphs(_paragraphs)
