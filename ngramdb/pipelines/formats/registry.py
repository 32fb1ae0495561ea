"""The format of a shard."""

from ngramdb.formats.reader import Reader
from ngramdb.formats.records.delimited import DELIMITED
from ngramdb.formats.records.json_lines import JSON_LINES
from ngramdb.formats.records.parquet import PARQUET
from ngramdb.formats.registry import PLAIN_TEXT, reader_for
from ngramdb.pipelines.formats.delimited import Delimited
from ngramdb.pipelines.formats.format import Format
from ngramdb.pipelines.formats.json_lines import JsonLines
from ngramdb.pipelines.formats.parquet import Parquet
from ngramdb.pipelines.formats.text import Text
from ngramdb.runtime.files.reading import File

_FORMATS: dict[Reader, type[Format]] = {
    PLAIN_TEXT: Text,
    JSON_LINES: JsonLines,
    DELIMITED: Delimited,
    PARQUET: Parquet,
}


def format_for(file: File) -> type[Format] | None:
    return _FORMATS.get(reader_for(file))
