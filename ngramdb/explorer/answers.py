"""What a request gets for a method's result: its rows or its figure, and the notes on them."""

import io
import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Literal, Self

import pyarrow as pa
from starlette.responses import Response

from ngramdb.api.front import Front
from ngramdb.commands.groups import StrPath
from ngramdb.display.results import Concordance
from ngramdb.display.serialising import SERIALISERS, with_nan_as_text
from ngramdb.errors import OptionError
from ngramdb.runtime import calls, limits
from ngramdb.store.connection.statements import Bounds

Format = Literal["json", "csv", "tsv", "png", "svg", "pdf"]

FACTS = "Ngramdb-Facts"
_MEDIA = {
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}
_MOST_NOTES, _LONGEST_NOTE, _LONGEST_COLUMNS = 10, 400, 8000  # They travel in a header.

_drawing = threading.Lock()  # matplotlib is not made for threads.
_answering: ContextVar["Answer | None"] = ContextVar("answering", default=None)


class Answer(Front["Answer"]):
    """With `rows`, a longer result is cut, and the facts say so. Otherwise it is refused.

    JSON has null for NaN and the infinities, unless `keeps_nan` turns their columns into text.
    """

    loads_tagger_folders = False

    def __init__(self, format: Format, rows: int | None, *, keeps_nan: bool = False) -> None:
        self._format, self._rows, self._keeps_nan = format, rows, keeps_nan
        self._body: bytes | None = None
        self._facts: dict[str, Any] = {}
        self.notes: list[str] = []
        self.gives_way = False

    @property
    def bounds(self) -> Bounds:
        # The one further row shows whether there were more.
        rows = min(self._rows or limits.MAX_ANSWER_ROWS, limits.MAX_ANSWER_ROWS) + 1
        return Bounds(rows, limits.MAX_ANSWER_BYTES, _too_large())

    def listen(self) -> None:
        """Take the notes of the calls that this thread or task makes."""
        _answering.set(self)

    def tables(self, parts: Iterator[pa.Table]) -> Self:
        if self.gives_way:  # The query runs as its parts are taken.
            calls.give_way()
        if self._format in SERIALISERS:
            parts = self._within_limits(parts)
            if self._keeps_nan:
                parts = map(with_nan_as_text, parts)
            self._body = "".join(SERIALISERS[self._format](parts)).encode()
        return self

    def concordance(self, lines: Concordance) -> Self:
        self._facts["hits"] = lines.hits
        return self.tables(lines.parts)

    def figure(self, path: StrPath | None, name: str, *tables: Callable[[], Any]) -> None:
        if self._format not in SERIALISERS:
            from ngramdb import plots

            image, given = io.BytesIO(), [table() for table in tables]
            with _drawing:
                plots.write(getattr(plots, name)(*given), image, self._format)
            self._body = image.getvalue()

    def response(self, cleaned: Callable[[str], str]) -> Response:
        """The rows or the figure, with the facts and the notes, each `cleaned`, in a header."""
        if self._body is None:
            raise OptionError("this command has no figure. Ask for json, csv or tsv.")
        notes = [cleaned(note)[:_LONGEST_NOTE] for note in self.notes[:_MOST_NOTES]]
        if more := len(self.notes) - len(notes):
            notes.append(f"There are {more:,} more notes, which the command would print.")
        facts = json.dumps(self._facts | {"notes": notes})
        return Response(self._body, headers={FACTS: facts}, media_type=_MEDIA[self._format])

    def _within_limits(self, parts: Iterator[pa.Table]) -> Iterator[pa.Table]:
        rows = size = 0
        for part in parts:
            if len(json.dumps(part.column_names)) < _LONGEST_COLUMNS:
                self._facts["columns"] = part.column_names
            if self._rows is not None and rows + len(part) > self._rows:
                part, self._facts["is_cut"] = part[: self._rows - rows], True
            rows, size = rows + len(part), size + part.nbytes
            if rows > limits.MAX_ANSWER_ROWS or size > limits.MAX_ANSWER_BYTES:
                raise OptionError(_too_large())
            yield part
            if "is_cut" in self._facts:
                return


def _too_large() -> str:
    return (
        f"the answer has over {limits.MAX_ANSWER_ROWS:,} rows or "
        f"{limits.MAX_ANSWER_BYTES // 2**20} MiB. Ask for less, or run the command."
    )


class Notes(logging.Handler):
    """Gives each note to the answer of the request that caused it."""

    def emit(self, record: logging.LogRecord) -> None:
        if answer := _answering.get():
            answer.notes.append(record.getMessage())
