"""A text exactly as it was given, in pieces that are small enough to be mended at once."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ngramdb.formats.cleaning import unicode_text
from ngramdb.formats.plain_text import json_lines_doubt
from ngramdb.formats.reader import Document, Reader
from ngramdb.formats.records.frames import frame_records
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.reading import File
from ngramdb.text.input import Input
from ngramdb.text.passages import Passages, Reading
from ngramdb.text.tokenizers.whitespace import Whitespace

log = logging.getLogger("ngramdb")

PIECE_CHARACTERS = 250_000
_PIECES_AT_ONCE = 10_000
_GAPS = ("\n\n", "\n\r\n", ".\n", "\n", "\r", ". ", " ", "\t")  # Where to cut, the best first.


class Piece(NamedTuple):
    """A stretch of a document. Every document has one, even if it is empty."""

    number: int  # Of its document, from 0.
    document: str
    fields: str  # The document's, as JSON.
    start: int  # In the document's characters.
    text: str
    starts_whole: bool = True  # Or else it starts within a very long run with no space.


@dataclass(frozen=True)
class _Untouched(Whitespace):
    """Rules under which reading changes nothing."""

    @property
    def reads_as_written(self) -> bool:
        return True

    def clean(self, text: str, origin: str = "the text") -> str:
        return unicode_text(text, origin)


class _ExactReading(Reading):
    """Keeps a plain file's byte-order mark too, and does not wait for the end of a line."""

    def _documents(self, reader: Reader) -> Iterator[Document]:
        if reader.written:
            yield Document({}, self._plain_text(), is_unit=False)
        else:
            yield from super()._documents(reader)

    def _plain_text(self) -> Iterator[str]:
        for number, text in enumerate(self.file.pieces(raw=True)):
            if number == 0 and (doubt := json_lines_doubt(self.file, text)):
                log.warning("%s It is read as plain text, with its braces and keys.", doubt)
            yield text


def piece_groups(text: Input, files: list[File]) -> Iterator[list[Piece]]:
    """All the pieces of the `text`, whose paths lead to the `files`, a bounded number at a time."""
    group: list[Piece] = []
    size = 0
    for piece in _pieces(_passages(text, files)):
        if group and (size + len(piece.text) > PIECE_CHARACTERS or len(group) >= _PIECES_AT_ONCE):
            yield group
            group, size = [], 0
        group.append(piece)
        size += len(piece.text) + len(piece.fields)
    if group:
        yield group
    text.skipped.report()


def _passages(text: Input, files: list[File]) -> Iterator[Passages]:
    def reading(file: File) -> Reading:
        return _ExactReading(file, _Untouched(), text.skipped, exact=True, limits_tokens=False)

    in_memory = reading(File(None, "", SourceOptions.of(text)))
    if text.frame is not None:
        yield from in_memory.of_records(frame_records(text.frame, in_memory.column))
    if text.texts is not None:
        for each in [text.texts] if isinstance(text.texts, str) else text.texts:
            yield in_memory.of_text(unicode_text(each.as_py() if hasattr(each, "as_py") else each))
    for file in files:
        yield from reading(file).of_file(whole=False)


def _pieces(passages: Iterable[Passages]) -> Iterator[Piece]:
    """A passage may end within a word, so the last of each waits for the passage after it."""
    rest: Piece | None = None
    for each in passages:
        for text, name, fields in zip(each.texts, each.names, each.metadata, strict=True):
            if each.are_annotated:  # A line is a sentence's text, with its labels after a tab.
                text = "".join(line.partition("\t")[0] + "\n" for line in text.split("\n"))
            if rest and not each.begin:
                rest = rest._replace(text=rest.text + text)
            else:
                if rest:
                    yield rest
                number = rest.number + 1 if rest else 0
                rest = Piece(number, name or f"text-{number + 1}", fields, 0, text)
            *ready, rest = _cut(rest)
            yield from ready
    if rest:
        yield rest


def _cut(long: Piece) -> Iterator[Piece]:
    """The piece in parts of at most PIECE_CHARACTERS, which end with a paragraph if they can."""
    text, start, starts_whole = long.text, 0, long.starts_whole
    while len(text) - start > PIECE_CHARACTERS:
        stop = start + PIECE_CHARACTERS
        places = ((text.rfind(gap, start + PIECE_CHARACTERS // 2, stop), gap) for gap in _GAPS)
        end = next((place + len(gap) for place, gap in places if place >= 0), None)
        yield long._replace(
            start=long.start + start,
            text=text[start : end or stop],
            starts_whole=starts_whole,
        )
        start, starts_whole = end or stop, end is not None
    yield long._replace(start=long.start + start, text=text[start:], starts_whole=starts_whole)
