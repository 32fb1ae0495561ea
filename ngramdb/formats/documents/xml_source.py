"""Feed an XML file to its parser, in the encoding that it declares or that the user gives."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from ngramdb.formats.documents.markup import Walker, byte_pieces, collected_from_pieces
from ngramdb.runtime.files.decoding import MARK_BYTES, codec_for, marked_encoding
from ngramdb.runtime.files.reading import File

# A declaration of an encoding, or the zero bytes by which the parser knows UTF-16 and UTF-32.
_SHOWS_ENCODING = re.compile(rb"<\?xml[^>]*\sencoding\s*=|.?\0")


def walked(file: File, walker: Walker) -> Iterator[str]:
    """Yield the paragraphs that the `walker` finds in the `file`."""
    with file.binary() as binary:
        yield from collected_from_pieces(file, _pieces(file, binary), walker)


def _pieces(file: File, binary: IO[bytes]) -> Iterator[bytes]:
    """The bytes for the parser. If they name no encoding, they are recoded from the user's."""
    rest = byte_pieces(binary)
    start = next(rest, b"")
    pieces = chain([start], rest)
    if marked_encoding(start[:MARK_BYTES]) or _SHOWS_ENCODING.match(start):
        return pieces
    return map(str.encode, codecs.iterdecode(pieces, codec_for(b"", file.options.encoding)))
