"""Files that a Word document embeds whole (`altChunk`), as programs that write reports do."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from ngramdb.errors import InputError, OptionError
from ngramdb.formats.documents import html
from ngramdb.runtime.files.reading import File, damaged


@dataclass(frozen=True)
class _Embedded:
    """A file's place in a document, as a `Member`."""

    archive: File
    content: bytes

    @property
    def size(self) -> int:
        return len(self.content)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)


def embedded_file(document: File, name: str, content: bytes, encoding: str | None = None) -> File:
    """Return as a file the `content` that `document` holds under `name`, in `encoding`."""
    return replace(
        document,
        path=(document.path or Path()) / name.lstrip("/"),
        name=name,
        member=_Embedded(document, content),
        shown=repr(name),
        options=replace(document.options, encoding=encoding),
    )


def chunk_paragraphs(chunk: File, content_type: str) -> Iterator[str]:
    """Yield the paragraphs of a `chunk` whose `content_type` is that of a page, MHT or text."""
    if content_type in ("text/html", "application/xhtml+xml"):
        assert html.READER.text
        yield from html.READER.text(chunk)
    elif content_type == "text/plain":
        yield from chunk.lines()
    elif content_type in ("message/rfc822", "multipart/related"):
        yield from _web_archive_paragraphs(chunk)
    else:
        raise InputError(f"{chunk} is of the type {content_type!r}")


def _web_archive_paragraphs(chunk: File) -> Iterator[str]:
    """MHT holds a page and its pictures, in the form of an email. The page comes first."""
    import email

    with chunk.binary() as binary:
        message = email.message_from_bytes(binary.read().lstrip(b"\xef\xbb\xbf \r\n"))
    for each in message.walk():
        content = each.get_payload(decode=True)
        if each.get_content_maintype() == "text" and isinstance(content, bytes):
            encoding = each.get_content_charset()
            page = embedded_file(chunk, chunk.name, content, encoding)
            try:
                yield from chunk_paragraphs(page, each.get_content_type())
            except OptionError:
                raise InputError(f"{chunk} has the unknown encoding {encoding!r}") from None
            return
    raise damaged(chunk, "it holds no page")
