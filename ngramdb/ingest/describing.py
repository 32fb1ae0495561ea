"""Give documents the fields of a metadata sheet. Nothing is counted again."""

import json
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import pyarrow as pa

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError, OptionError, did_you_mean
from ngramdb.formats.metadata import Metadata, field_name, to_json, year_first
from ngramdb.formats.records.delimited import delimited_records
from ngramdb.formats.records.excel import report_hidden, tabs_of
from ngramdb.formats.records.frames import Frame, frame_records
from ngramdb.formats.records.header import USUAL_KEYS, SheetClues
from ngramdb.formats.records.records import Records, Runs
from ngramdb.formats.records.sheets import as_name
from ngramdb.formats.registry import DELIMITED, EXCEL, format_of, reader_for
from ngramdb.ingest.naming import Named, Rows, matched_rows, name_test, rows_by_field
from ngramdb.ingest.sheet_values import BY_NAME, store_values, with_row
from ngramdb.ingest.sources import load_sources, save_sources
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS, SOURCES

log = logging.getLogger("ngramdb")

_LISTED = 10


@dataclass(frozen=True)
class SheetReport:
    """How many documents a sheet described, and what was left on either side."""

    corpus: str
    matched: int
    unmatched_rows: int
    unmatched_documents: int


@dataclass(frozen=True)
class _Table:
    """Rows that may describe documents. `origin` names them in messages."""

    origin: str
    rows: Records
    key: str | None

    @classmethod
    def of(cls, origin: str, runs: Runs, key: str | None) -> "_Table":
        rows = _joined(list(runs))
        names = list(rows.columns)
        if all(name == f"column_{place}" for place, name in enumerate(names[1:], 2)):
            raise InputError(
                f"{origin} needs a header, and then a row for each document. One column names "
                "the document, and the others are fields."
            )
        if key and key not in names:
            raise OptionError(
                f"{origin} has no column '{key}' for `key`.{did_you_mean(key, names)}\n"
                f"Its columns are: {', '.join(names)}."
            )
        return cls(origin, rows, key)


@dataclass(frozen=True)
class Sheet:
    """A metadata sheet. `tables` gives its tables, a workbook's one a tab, for given documents."""

    path: StrPath | None
    origin: str
    tables: Callable[[list[Named]], list[_Table]]

    @classmethod
    def read(cls, table: StrPath | Frame, key: str | None, options: SourceOptions) -> "Sheet":
        """Read a file or a frame. `key` is the column that names documents, if the user gave it."""
        key = key and field_name(key)
        if not isinstance(table, str | os.PathLike):
            frame = _Table.of("the frame", frame_records(table, None), key)
            return cls(None, "the frame", lambda documents: [frame])
        # A bad row of a sheet is never passed over, even if a bad record of the text is.
        files = find_files(table, replace(options, text_column=None, skip_bad=False))
        if len(files) != 1 or not (read := reader_for(files[0]).records):
            raise InputError(
                f"'{printable_path(table)}' is no metadata sheet. Give a .csv, .tsv or .xlsx file."
            )
        file = files[0]
        if format_of(file) not in (DELIMITED, EXCEL):
            tables = [_Table.of(str(file), read(file, None), key)]
        elif key:
            tables = _tables_of(file, SheetClues(key))
        else:  # Only the documents' names show where the header is.
            return cls(
                table, str(file), lambda named: _tables_of(file, SheetClues(None, name_test(named)))
            )
        return cls(table, str(file), lambda documents: tables)


def _tables_of(file: File, clues: SheetClues) -> list[_Table]:
    if format_of(file) is DELIMITED:
        return [_Table.of(str(file), delimited_records(file, None, clues), clues.key)]
    tabs, hidden = tabs_of(file)
    report_hidden(file, hidden)
    tables, faults = [], []
    for tab in tabs:
        try:
            tables.append(_Table.of(tab.origin, tab.records(None, clues), clues.key))
        except (InputError, OptionError) as error:
            faults.append(error)
    for fault in faults if tables else faults[1:]:
        log.warning("Passed over a sheet: %s", fault)
    if not tables:
        raise faults[0] if faults else InputError(f"{file} has no visible sheet with rows.")
    return tables


def apply_sheet(
    session: Session,
    entry: Entry,
    sheet: Sheet,
    dates: str | None,
    earlier: int = 0,
    paths: Sequence[str] = (),
) -> SheetReport:
    """To the documents whose ids are above `earlier`, and to those of the files at `paths`."""
    table, key, rows, fields = _matched(session, entry, sheet, dates, earlier, paths)
    values = [json.loads(each) for each in fields]
    changes, of_files = [], {}
    # A file that changes is read again, so it or its records must remember their rows.
    for place, row in rows.of_documents.items():
        document, named_by = rows.documents[place], None
        if rows.is_of_file(place):
            of_files[document.source] = values[row]
        elif document.source is not None:
            named_by = key if rows.by_field else BY_NAME
        remembered = with_row(document.sheet, values[row], named_by)
        changes.append({"id": document.id, "patch": fields[row], "sheet": remembered})
    store_values(session, entry, pa.Table.from_pylist(changes))

    sources = [each for each in load_sources(session, entry) if each.id in of_files]
    for source in sources:
        settings = source.settings
        source.reading = replace(settings, sheet=settings.sheet | of_files[source.id]).to_json()
    save_sources(session, entry, sources)
    spare_rows, spare_documents = _report_spare(table, rows)
    if spare_rows and earlier:
        log.warning(
            "A sheet that comes with files applies to those files' documents alone. To describe "
            "the corpus's others, add it by itself, with `metadata()`."
        )
    return SheetReport(entry.name, len(changes), spare_rows, spare_documents)


def sheet_changes(session: Session, entry: Entry, sheet: Sheet, dates: str | None) -> pa.Table:
    """What `apply_sheet` would do, a row a field. The example is of a lost value, if any is."""
    table, key, rows, fields = _matched(session, entry, sheet, dates)
    _report_spare(table, rows)
    changes = {name: _FieldChanges(name) for name in table.rows.columns if name != key}
    for place, row in sorted(rows.of_documents.items()):
        document = rows.documents[place]
        before = json.loads(document.metadata)
        for name, value in json.loads(fields[row]).items():
            changes[name].count(document.name, before.get(name), value)
    return pa.Table.from_pylist([vars(each) for each in changes.values()])


def sheet_fields(sheet: Sheet, documents: list[Named], dates: str | None) -> dict[int, Metadata]:
    """The fields that the `sheet` would give each of the `documents` that it names, by place."""
    table, _, rows, fields = _matched_with(sheet, documents, dates)
    _report_spare(table, rows)
    return {place: json.loads(fields[row]) for place, row in rows.of_documents.items()}


@dataclass
class _FieldChanges:
    """How many documents would gain a value, have theirs changed, or lose it; and an example."""

    field: str
    added: int = 0
    changed: int = 0
    removed: int = 0
    document: str = ""
    old: str = ""
    new: str = ""

    def count(self, document: str, old: object, new: object) -> None:
        old, new = ("" if value is None else str(value) for value in (old, new))
        if old == new:
            return
        if not self.document or (old and not self.old):
            self.document, self.old, self.new = document, old, new
        if not old:
            self.added += 1
        elif new:
            self.changed += 1
        else:
            self.removed += 1


def _matched(
    session: Session,
    entry: Entry,
    sheet: Sheet,
    dates: str | None,
    earlier: int = 0,
    paths: Sequence[str] = (),
) -> tuple[_Table, str, Rows, list[str]]:
    """The sheet's table, its key column, the rows that match documents, and each row's fields."""
    found = session.rows(
        f"""SELECT d.id, d.name, source, s.name, path, metadata, sheet
        FROM {DOCUMENTS.of(entry)} d
        LEFT JOIN {SOURCES.of(entry)} s ON s.id = source
        WHERE d.id > {earlier} OR path IN (FROM given_paths)
        ORDER BY d.id""",
        given_paths=pa.table({"path": strings(paths)}),
    )
    return _matched_with(sheet, [Named(*row) for row in found], dates)


def _matched_with(
    sheet: Sheet, documents: list[Named], dates: str | None
) -> tuple[_Table, str, Rows, list[str]]:
    """As `_matched`, for `documents` that need not be stored."""
    table, key, rows = _best_table(sheet, documents)
    fields = _fields(table, key, dates)
    rows.check(table.rows.origins, fields)
    if not table.key:
        log.info("The documents are named by the column '%s' of %s.", key, table.origin)
    if rows.lost_zeros:
        log.warning(
            "Documents whose leading zeros the column '%s' lacks, matched all the same: %s.",
            key,
            f"{rows.lost_zeros:,}",
        )
    return table, key, rows, fields


def _best_table(sheet: Sheet, documents: list[Named]) -> tuple[_Table, str, Rows]:
    """The first of the tables that name the most documents, with its key and its matches."""
    tables, matches, faults = sheet.tables(documents), [], []
    for table in tables:
        try:
            matches.append((table, *_best_key(table, documents)))
        except InputError as error:
            faults.append(error)
    if not matches:
        raise InputError("\n".join(map(str, faults)))
    best = max(matches, key=lambda match: (match[2].used, -match[2].lost_zeros))
    for table in tables:
        if table is not best[0]:
            log.warning("Passed over %s: only the sheet that fits best is used.", table.origin)
    return best


def _report_spare(table: _Table, rows: Rows) -> tuple[int, int]:
    """Name the rows and the documents that are left over, and give their numbers."""
    spare_rows = [rows.keys[row] or "(no name)" for row in rows.unmatched()]
    spare = [d.name for place, d in enumerate(rows.documents) if place not in rows.of_documents]
    _report(spare_rows, f"Rows of {table.origin} that name no document")
    _report(spare, "Documents that have no row")
    return len(spare_rows), len(spare)


def _joined(runs: list[Records | InputError]) -> Records:
    sound = [run for run in runs if isinstance(run, Records)]
    if len(sound) < len(runs):
        raise next(run for run in runs if isinstance(run, InputError))
    names = dict.fromkeys(name for run in sound for name in run.columns)
    columns: dict[str, Sequence[Any]] = {
        name: [cell for run in sound for cell in run.columns.get(name, [None] * len(run.origins))]
        for name in names
    }
    origins = [origin for run in sound for origin in run.origins]
    return Records(origins, columns, any(run.are_cells for run in sound))


def _best_key(table: _Table, documents: list[Named]) -> tuple[str, Rows]:
    """With no key given, the column that names the most documents, if that leaves no doubt."""
    columns = table.rows.columns
    names = [table.key] if table.key else sorted(columns, key=lambda name: name not in USUAL_KEYS)
    keys = {name: list(map(as_name, columns[name])) for name in names}
    found: dict[str, Rows] = {}
    # Any column of small numbers fits 001, 002 and so on, so lost zeros are the last resort.
    for zeros, match in product((False, True), (matched_rows, rows_by_field)):
        for name in names:
            rows = match(keys[name], documents, name, zeros)
            found |= {name: rows} if rows.used else {}
            if name in USUAL_KEYS and rows.used == min(len(rows.keys), len(documents)):
                break
        if found:
            break
    if not found:
        some = ", ".join(f"'{each.name}'" for each in documents[:3])
        where = f" in column '{table.key}'" if table.key else ""
        raise InputError(
            f"no row of {table.origin} names a document{where}. The documents have names such as "
            f"{some}.\nName the column that holds them with `key`."
        )
    best = max(found, key=lambda name: found[name].used)
    for name, rows in found.items() if best not in USUAL_KEYS else ():
        if rows.used == found[best].used and rows.of_documents != found[best].of_documents:
            raise InputError(
                f"either '{best}' or '{name}' of {table.origin} could name the documents. "
                "Say which with `key`."
            )
    if not zeros and found[best].unmatched():  # 100 is as it was, though 099 has become 99.
        return best, match(keys[best], documents, best, True)
    return best, found[best]


def _fields(table: _Table, key: str, dates: str | None) -> list[str]:
    """Each row as JSON. An empty cell is null, and so takes an earlier value away."""
    columns = table.rows.fields(but=key)
    return [
        to_json(
            {name: year_first(own[row], dates, origin) for name, own in columns.items()}, origin
        )
        for row, origin in enumerate(table.rows.origins)
    ]


def _report(names: list[str], what: str) -> None:
    if names:
        more = ", …" if len(names) > _LISTED else ""
        log.warning("%s (%s): %s%s", what, f"{len(names):,}", ", ".join(names[:_LISTED]), more)
