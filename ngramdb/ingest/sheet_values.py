"""Keep what sheets said of single records when their file is read again.

A record's `sheet` column is a JSON object. Its keys say how sheets named the record: by its value
in some field, such as "id", or else by its name, which is `BY_NAME`. Under each are the fields
that those sheets gave it.
"""

import json
import logging
from dataclasses import dataclass, field

import pyarrow as pa

from ngramdb.formats.metadata import Metadata
from ngramdb.ingest.record_matching import Record, matched_records, renumbered
from ngramdb.ingest.sources import Source
from ngramdb.ingest.writer import FINGERPRINT, CorpusWriter
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS, SENTENCES

log = logging.getLogger("ngramdb")

BY_NAME = ""
_LISTED = 10

SheetValues = dict[str, Metadata]


def with_row(stored: str | None, row: Metadata, named_by: str | None) -> str | None:
    """A `sheet` column once a sheet's row has replaced the values that it has fields for.

    `named_by` is None if the row is of the whole file, whose source keeps it.
    """
    values: SheetValues = json.loads(stored) if stored else {}
    values = {key: _without(fields, set(row)) for key, fields in values.items()}
    if named_by is not None:
        values[named_by] = values.get(named_by, {}) | row
    values = {key: fields for key, fields in values.items() if fields}
    return json.dumps(values) if values else None


@dataclass
class Carrier:
    """Takes the values of replaced records before they go, and gives them to their successors."""

    session: Session
    entry: Entry
    _carried: dict[int, SheetValues] = field(default_factory=dict)  # By the successor's id.

    def take(self, new: dict[int, Source], replaced: dict[int, list[Source]]) -> None:
        """Call this once the files are read, and before the writer finishes."""
        if not replaced:
            return
        rows = self.session.rows(
            f"SELECT DISTINCT source FROM {DOCUMENTS.of(self.entry)} WHERE sheet IS NOT NULL"
        )
        described = {source for (source,) in rows}
        for id, earlier in replaced.items():
            if any(each.id in described or each.settings.by_record for each in earlier):
                self._take_from(earlier, new[id])

    def store(self) -> None:
        """Call this after the writer has finished."""
        if self._carried:
            sheets = self._carried.values()
            rows = [{k: v for row in each.values() for k, v in row.items()} for each in sheets]
            changes = {
                "id": list(self._carried),
                "patch": list(map(json.dumps, rows)),
                "sheet": list(map(json.dumps, sheets)),
            }
            store_values(self.session, self.entry, pa.table(changes))

    def _take_from(self, earlier: list[Source], source: Source) -> None:
        unedited = [each for each in earlier if each.digest == source.digest]
        earlier = unedited or earlier
        before, now = earlier[0].settings, source.settings
        old = load_records(self.session, self.entry, DOCUMENTS.of(self.entry), earlier)
        new = load_records(self.session, self.entry, CorpusWriter.ADDED_DOCUMENTS, [source])
        if before.by_record:
            _assume_values(old, new)

        # Only the fields that the file itself gave, both times, can tell its records apart.
        from_sheets = {name for each in old for row in each.sheet.values() for name in row}
        own = field_names(old) & field_names(new)
        own -= {*from_sheets, *before.meta, *now.meta, *before.sheet}
        own -= renumbered(old, new, own)
        if unedited and before.options.get("quoting") == now.options.get("quoting"):
            by_number = {each.number: each for each in new}
            matches = {each: by_number[each.number] for each in old if each.number in by_number}
        else:
            matches = matched_records(old, new, sorted(own), self._words)

        corrected = {name for name in now.meta if now.meta[name] != before.meta.get(name)}
        lost: set[Record] = set()
        for key in sorted({key for each in old for key in each.sheet}):
            described = [each for each in old if key in each.sheet]
            if key in own:
                named_by, pairs = key, _pairs_by_value(described, new, key)
                still_there = {each.value(key) for each in new}
                lost.update(each for each in described if each.value(key) not in still_there)
            else:
                named_by, pairs = BY_NAME, [(r, matches[r]) for r in described if r in matches]
                lost.update(each for each in described if each not in matches)
            for record, successor in pairs:
                values = self._carried.setdefault(successor.id, {}).setdefault(named_by, {})
                values |= _without(record.sheet[key], corrected)
        _report_lost(source, [each.name for each in old if each in lost])

    def _words(self, records: list[Record]) -> dict[int, set[int]]:
        rows = self.session.rows(
            f"""SELECT document, flatten(list(ids)) FROM {SENTENCES.of(self.entry)}
            WHERE document IN (FROM wanted)
            GROUP BY document""",
            wanted=pa.table({"id": pa.array([each.id for each in records], pa.int32())}),
        )
        return {id: set(words) for id, words in rows}


def load_records(
    session: Session, entry: Entry, documents: str, sources: list[Source]
) -> list[Record]:
    """The records of some `sources`, in order, from the relation `documents`."""
    # A stored fingerprint may be of another version of DuckDB, so each is made again.
    rows = session.rows(
        f"""WITH chosen AS (FROM {documents} WHERE source IN (SELECT unnest($sources))),
        texts AS (
        SELECT document AS id, {FINGERPRINT} AS text, sum(len(ids)) AS size
        FROM {SENTENCES.of(entry)}
        WHERE document IN (SELECT id FROM chosen)
        GROUP BY document
        )
        SELECT id, name, text, coalesce(size, 0), metadata, coalesce(sheet, '{{}}')
        FROM chosen
        LEFT JOIN texts USING (id)
        ORDER BY id""",
        sources=[source.id for source in sources],
    )
    return [
        Record(id, name, text, tokens, json.loads(fields), json.loads(sheet))
        for id, name, text, tokens, fields, sheet in rows
    ]


def store_values(session: Session, entry: Entry, changes: pa.Table) -> None:
    """For the document with each `id`, merge a `patch` into its fields, and set its `sheet`."""
    assignments = "metadata = json_merge_patch(metadata, patch), sheet = changes.sheet"
    DOCUMENTS.update_each(session, entry, assignments, changes)


def _assume_values(old: list[Record], new: list[Record]) -> None:
    """Where it was not recorded which fields a sheet gave, take those that the file lacks."""
    of_file = field_names(new)
    for record in old:
        recorded = {name for row in record.sheet.values() for name in row}
        if assumed := _without(record.fields, of_file | recorded):
            record.sheet[BY_NAME] = record.sheet.get(BY_NAME, {}) | assumed


def _pairs_by_value(old: list[Record], new: list[Record], key: str) -> list[tuple[Record, Record]]:
    """An old record for each new one that has its value in the field `key`, as a sheet finds."""
    by_value = {each.value(key): each for each in old}
    return [(by_value[each.value(key)], each) for each in new if each.value(key) in by_value]


def field_names(records: list[Record]) -> set[str]:
    """The fields that any of the `records` has."""
    return {name for record in records for name in record.fields}


def _without(fields: Metadata, names: set[str]) -> Metadata:
    return {name: value for name, value in fields.items() if name not in names}


def _report_lost(source: Source, names: list[str]) -> None:
    if names:
        log.warning(
            "Records that '%s' no longer has, or that cannot be told from others, have lost a "
            "sheet's values (%s). They were: %s%s",
            source.name,
            f"{len(names):,}",
            ", ".join(names[:_LISTED]),
            ", …" if len(names) > _LISTED else "",
        )
