"""Choose the codec that turns a file's bytes into text."""

import codecs
import io
from typing import IO

from ngramdb.errors import OptionError

MARK_BYTES = 3  # The longest byte-order mark, which is UTF-8's.

# Python's codecs that read each byte-order mark aright, the usual one first. UTF-32's mark begins
# as UTF-16's does.
_CODECS_OF_MARK = {
    "utf-8": ("utf-8", "utf-8-sig"),
    "utf-16le": ("utf-16", "utf-16-le", "utf-32", "utf-32-le"),
    "utf-16be": ("utf-16", "utf-16-be"),
}


def marked_encoding(start: bytes) -> str | None:
    """The web's name for the encoding whose byte-order mark begins `start`, if one does."""
    import webencodings

    _, found = webencodings.decode(start, fallback_encoding="windows-1252")
    return found.name if found.name in _CODECS_OF_MARK else None


def codec_for(start: bytes, encoding: str | None) -> str:
    """Python's name for the codec of a file that begins with the bytes `start`.

    A byte-order mark decides. Without one it is `encoding`, or else UTF-8. That name is looked up
    in Python and not in the web's list, where `latin-1` would mean Windows-1252.
    """
    try:
        "".encode(encoding or "utf-8")  # This refuses codecs that are not for text, such as `hex`.
        named = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise OptionError(f"`encoding` '{encoding}' is not a known one.") from None
    marked = marked_encoding(start)
    if marked is None or named in _CODECS_OF_MARK[marked]:
        return named
    return _CODECS_OF_MARK[marked][0]


class Rejoined(io.BufferedIOBase):
    """A stream with its `start` put back before the `rest`, since a pipe cannot be rewound.

    Closing it leaves `rest` open.
    """

    name = ""  # A text wrapper's stream must have one.

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = start, rest

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        start, self._start = self._start, b""
        return start + self._rest.read(size)
