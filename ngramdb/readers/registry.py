"""The readers by their files' extensions."""

from typing import NoReturn

from ngramdb.errors import InputError
from ngramdb.readers.conll import CONLLU
from ngramdb.readers.delimited import DELIMITED
from ngramdb.readers.epub import EPUB
from ngramdb.readers.excel import EXCEL
from ngramdb.readers.html import HTML
from ngramdb.readers.json_array import JSON_ARRAY, is_one_value
from ngramdb.readers.json_lines import JSON_LINES
from ngramdb.readers.open_document import OPEN_DOCUMENT
from ngramdb.readers.parquet import PARQUET
from ngramdb.readers.pdf import PDF
from ngramdb.readers.reader import Reader
from ngramdb.readers.subtitles import SUBTITLES
from ngramdb.readers.word import WORD
from ngramdb.readers.xml import XML
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.unread_formats import UNREAD_FORMATS


def _refuse(file: File) -> NoReturn:
    raise InputError(f"{file} is {UNREAD_FORMATS[file.suffix]}")


PLAIN_TEXT = Reader((), text=File.blocks)
_UNREAD = Reader((), text=_refuse)
READERS = {
    suffix: each
    for each in (
        *(WORD, OPEN_DOCUMENT, PDF, EPUB, HTML, XML, SUBTITLES),
        *(DELIMITED, EXCEL, JSON_LINES, PARQUET),
        CONLLU,
    )
    for suffix in each.suffixes
}


def reader_for(file: File) -> Reader:
    """A pipe has no extension; naming a text column says that it carries JSON Lines."""
    if file.suffix == ".json" and file.is_regular and is_one_value(file):
        return JSON_ARRAY
    if file.suffix in UNREAD_FORMATS:
        return _UNREAD
    is_piped = file.text_column is not None and not file.is_regular
    return READERS.get(file.suffix, JSON_LINES if is_piped else PLAIN_TEXT)


def has_fields(file: File) -> bool:
    """Whether its documents may."""
    reader = READERS.get(file.suffix) or reader_for(file)
    return reader.text is None
