"""The readers by their files' extensions."""

from typing import NoReturn

from ngramdb.errors import InputError
from ngramdb.formats.conll import CONLLU
from ngramdb.formats.documents.epub import EPUB
from ngramdb.formats.documents.html import HTML
from ngramdb.formats.documents.open_document import OPEN_DOCUMENT
from ngramdb.formats.documents.pdf import PDF
from ngramdb.formats.documents.subtitles import SUBTITLES
from ngramdb.formats.documents.word import WORD
from ngramdb.formats.documents.xml import XML
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.delimited import DELIMITED
from ngramdb.formats.records.excel import EXCEL
from ngramdb.formats.records.json_array import JSON_ARRAY, is_one_value
from ngramdb.formats.records.json_lines import JSON_LINES
from ngramdb.formats.records.parquet import PARQUET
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
