"""The readers by their files' extensions."""

from ngramdb.files.reading import File
from ngramdb.readers.delimited import DELIMITED
from ngramdb.readers.json_lines import JSON_LINES
from ngramdb.readers.parquet import PARQUET
from ngramdb.readers.reader import Reader

PLAIN_TEXT = Reader((), text=File.blocks)
READERS = {suffix: each for each in (DELIMITED, JSON_LINES, PARQUET) for suffix in each.suffixes}


def reader_for(file: File) -> Reader:
    """A pipe has no extension; naming a text column says that it carries JSON Lines."""
    is_piped = file.text_column is not None and not file.is_regular
    return READERS.get(file.suffix, JSON_LINES if is_piped else PLAIN_TEXT)
