"""Every format that is read, and which of them a file has.

A format's module is loaded only when a file of that format comes up.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.unread_formats import UNREAD_FORMATS

if TYPE_CHECKING:
    from ngramdb.formats.reader import Reader


@dataclass(frozen=True)
class Format:
    """A kind of file: where its `Reader` is defined, as `module:NAME`, and its extensions."""

    location: str
    suffixes: tuple[str, ...] = ()

    @property
    def reader(self) -> "Reader":
        """The format's reader, which this loads."""
        reader: Reader = resolve_name(self.location)
        return reader


DELIMITED = Format("ngramdb.formats.records.delimited:READER", (".csv", ".tsv"))
EXCEL = Format("ngramdb.formats.records.excel:READER", (".xlsx", ".xlsm"))
JSON_LINES = Format("ngramdb.formats.records.json_lines:READER", (".jsonl", ".ndjson", ".json"))
PARQUET = Format("ngramdb.formats.records.parquet:READER", (".parquet",))
_BY_EXTENSION = (
    Format("ngramdb.formats.documents.word:READER", (".docx", ".docm")),
    Format("ngramdb.formats.documents.open_document:READER", (".odt",)),
    Format("ngramdb.formats.documents.pdf:READER", (".pdf",)),
    Format("ngramdb.formats.documents.epub:READER", (".epub",)),
    Format("ngramdb.formats.documents.html:READER", (".html", ".htm", ".xhtml")),
    Format("ngramdb.formats.documents.xml:READER", (".xml", ".tei")),
    Format("ngramdb.formats.documents.subtitles:READER", (".srt", ".vtt", ".sbv", ".ass", ".ssa")),
    Format("ngramdb.formats.chat:READER", (".cha",)),
    DELIMITED,
    EXCEL,
    JSON_LINES,
    PARQUET,
    Format("ngramdb.formats.conll:READER", (".conllu", ".conllup", ".conllx", ".conll", ".cupt")),
    Format("ngramdb.formats.vertical.sentences:READER", (".vrt", ".vert")),
)
FORMATS = {suffix: each for each in _BY_EXTENSION for suffix in each.suffixes}

# These are chosen by `format_of`, and not by an extension alone.
PLAIN_TEXT = Format("ngramdb.formats.plain_text:READER", (".txt",))
_JSON_ARRAY = Format("ngramdb.formats.records.json_array:READER")
_UNREAD = Format("ngramdb.formats.reader:REFUSING")


def format_of(file: File) -> Format:
    """The format of a `file`. One with an unknown extension is plain text."""
    if file.suffix == ".json" and file.is_regular:
        from ngramdb.formats.records.json_array import is_one_value

        return _JSON_ARRAY if is_one_value(file) else JSON_LINES
    if file.suffix in FORMATS:
        return FORMATS[file.suffix]
    if file.suffix in UNREAD_FORMATS:
        return _UNREAD
    # A pipe has no extension. Naming a text column says that it carries JSON Lines.
    if file.options.text_column is not None and not file.is_regular:
        return JSON_LINES
    return PLAIN_TEXT


def reader_for(file: File) -> "Reader":
    """The reader of the `file`'s format."""
    return format_of(file).reader


def has_fields(file: File) -> bool:
    """Whether the `file`'s documents may have fields of their own."""
    return (FORMATS.get(file.suffix) or format_of(file)).reader.text is None
