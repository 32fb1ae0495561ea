"""Metadata sheets: tables with a row a document, which they name as people name files."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError
from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.records.records import Records, holder_of, text_column_of
from ngramdb.formats.registry import DELIMITED, EXCEL
from ngramdb.runtime.files.compression import COMPRESSIONS
from ngramdb.runtime.files.locations import is_same_file, location_of
from ngramdb.runtime.files.reading import File

log = logging.getLogger("ngramdb")

_SHEET_SUFFIXES = (*DELIMITED.suffixes, *EXCEL.suffixes)
_EXTENSION = re.compile(rf"(?i)\.[a-z][a-z0-9]{{1,6}}({'|'.join(map(re.escape, COMPRESSIONS))})?$")


def as_name(cell: object) -> str:
    """A `cell` that names a file, spelled as documents' names are."""
    name = clean_text("" if cell is None else str(cell)).strip()
    return name.replace("\\", "/").removeprefix("./")


def shorter_names(name: str) -> Iterator[str]:
    """The name with fewer and fewer folders, each with its extension and without."""
    while name:
        yield name
        if found := _EXTENSION.search(name):
            if found[1]:
                yield name.removesuffix(found[1])
            yield name[: found.start()]
        name = name.partition("/")[2] if name[0] != "/" else name[1:]


def without_sheets(files: list[File], sheet: StrPath | None) -> list[File]:
    """Leave out the given sheet, and any table in a folder that lists the files beside it."""
    given = None if sheet is None else location_of(sheet)
    if given is not None:
        files = [f for f in files if f.member or not (f.path and is_same_file(f.path, given))]
    tables = [file for file in files if not file.is_named and file.suffix in _SHEET_SUFFIXES]
    others = (file for file in files if tables and file.suffix not in _SHEET_SUFFIXES)
    names = {each for file in others for each in shorter_names(as_name(file.name).casefold())}
    sheets = {id(file): file for file in tables if names and _lists(file, names)}
    for file in (each for each in sheets.values() if each.path != given):
        log.warning("Passed over %s: it lists files. To use it, give it as `meta_table`.", file)
    return [file for file in files if id(file) not in sheets]


def _lists(table: File, names: set[str]) -> bool:
    """Whether a column of the `table` holds some of the files' `names`.

    A table with a text column counts only if most cells of that very column are such names.
    """
    from ngramdb.formats.records.delimited import delimited_records
    from ngramdb.formats.records.excel import workbook_records
    from ngramdb.formats.records.header import SheetClues

    read = workbook_records if table.suffix in EXCEL.suffixes else delimited_records
    clues = SheetClues(names_document=lambda cell: _names_one(cell, names))
    lenient = replace(table, options=replace(table.options, skip_bad=True))
    with suppress(InputError), closing(read(lenient, None, clues)) as runs:
        first = next((run for run in runs if isinstance(run, Records)), Records([], {}))
        text = holder_of(text_column_of(table), list(first.columns))
        for cells in [first.columns[text]] if text else first.columns.values():
            found = sum(_names_one(cell, names) for cell in cells)
            needed = len(cells) // 2 + 1 if text else 1
            if found >= needed:
                return True
    return False


def _names_one(cell: object, names: set[str]) -> bool:
    with suppress(InputError):
        return not names.isdisjoint(shorter_names(as_name(cell)[-1000:].casefold()))
    return False
