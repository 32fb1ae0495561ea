"""PDF files. The modules in `printed` find their lines, and make paragraphs of them."""

import logging
from collections.abc import Iterator

from ngramdb.errors import InputError
from ngramdb.formats.documents.printed.layout import Page, Refusal
from ngramdb.formats.documents.printed.process import read_pages
from ngramdb.formats.documents.printed.typeset import paragraphs
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.archives import encrypted
from ngramdb.runtime.files.reading import File, damaged

log = logging.getLogger("ngramdb")

_PAGES_NAMED = 8


def _paragraphs(file: File) -> Iterator[str]:
    with file.seekable() as binary:
        pages = read_pages(binary)
    if isinstance(pages, Refusal):
        raise _error(file, pages)
    _name_what_is_unread(file, pages)
    return paragraphs([page.lines for page in pages])


def _error(file: File, refusal: Refusal) -> InputError:
    if refusal.cause == "encrypted":
        return encrypted(file)
    if refusal.cause == "damaged":
        return damaged(file, refusal.detail)
    return InputError(
        f"cannot read {file}: it needs {refusal.detail}. "
        "Split it, or save its text with another program."
    )


def _name_what_is_unread(file: File, pages: list[Page]) -> None:
    pictures = [number for number, page in enumerate(pages, 1) if page.is_picture]
    unmapped = [number for number, page in enumerate(pages, 1) if page.unmapped]
    if not any(page.lines for page in pages):
        if unmapped:
            raise InputError(
                f"{file} has no text that can be read: its fonts have no Unicode mapping. "
                "Run it through OCR first."
            )
        raise InputError(f"{file} has no text. If it is a scan, run it through OCR first.")
    if pictures:
        log.warning(
            "%s: %d of its %d pages have only pictures, or scans (%s).",
            file, len(pictures), len(pages), _listed(pictures),
        )  # fmt: skip
    if unmapped:
        log.warning(
            "%s: %d glyphs have no Unicode mapping, so they are left out or may be wrong (%s).",
            file, sum(page.unmapped for page in pages), _listed(unmapped),
        )  # fmt: skip


def _listed(numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:_PAGES_NAMED]))
    if len(numbers) > _PAGES_NAMED:
        named += f" and {len(numbers) - _PAGES_NAMED} more"
    return f"page {named}" if len(numbers) == 1 else f"pages {named}"


READER = Reader.of_paragraphs(_paragraphs)
