"""An upload never replaces a stored file, so one that comes again must not double it."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

from ngramdb.formats.registry import reader_for
from ngramdb.ingest import repeats
from ngramdb.ingest.known_files import Plan
from ngramdb.ingest.record_matching import Record, renumbered
from ngramdb.ingest.sheet_values import field_names, load_records
from ngramdb.ingest.sources import UPLOADED, Source, save_sources
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata.fields import settled
from ngramdb.store.tables import DOCUMENTS

log = logging.getLogger("ngramdb")


class UploadedAgain:
    """Compares each file that the `plan` adds with the `known` ones of its name."""

    def __init__(self, session: Session, entry: Entry, known: list[Source], plan: Plan) -> None:
        self._session, self._entry, self._plan = session, entry, plan
        by_name = defaultdict(list)
        for source in known:
            by_name[PurePosixPath(source.path).name].append(source)
        self._namesakes: dict[int, list[Source]] = {}  # By the added file's id.
        for id, source in plan.new.items():
            name = source.path.removeprefix(UPLOADED)
            alike = by_name[PurePosixPath(name).name]
            if namesakes := [each for each in alike if each.path.endswith(f"/{name}")]:
                self._namesakes[id] = namesakes

    def leave_out_stored_records(self, writer: CorpusWriter) -> int:
        """Call this before the `writer` finishes. Gives the number of records that it left out."""
        session, entry = self._session, self._entry
        doubled: list[int] = []
        for file, _, id in self._plan.to_read:
            if id not in self._namesakes or reader_for(file).records is None:
                continue
            table = self._plan.new[id]
            if ids := _doubled(session, entry, table, self._namesakes[id]):
                doubled += ids
                del self._namesakes[id]
                # It holds only a part of the file, and so must not pass for a copy of it.
                save_sources(session, entry, [replace(table, digest=f"part of {table.digest}")])
        if doubled:
            writer.take_back_copies(doubled)
        return len(doubled)

    def report(self) -> None:
        """Once the writer has finished, name the files that got a number or repeat a namesake."""
        session, entry, new = self._session, self._entry, self._plan.new
        rows = session.rows(f"SELECT DISTINCT source FROM {DOCUMENTS.of(entry)}")
        stored = {id for (id,) in rows}
        for source in new.values():
            name = source.path.removeprefix(UPLOADED)
            if source.id in stored and source.name != name:
                log.warning(
                    "The corpus has another '%s', so this one is named '%s'.", name, source.name
                )
        suspects = {each.id: each for listed in self._namesakes.values() for each in listed}
        added = [new[id] for id in self._namesakes]
        repeats.report_edited_uploads(session, entry, added, list(suspects.values()))


def _doubled(session: Session, entry: Entry, table: Source, namesakes: list[Source]) -> list[int]:
    """The ids of the table's records that its namesakes have, if it is an edition of those."""
    select = f"SELECT * REPLACE ({settled(session, entry)} AS metadata)"
    old = load_records(session, entry, f"({select} FROM {DOCUMENTS.of(entry)})", namesakes)
    new = load_records(session, entry, f"({select} FROM {CorpusWriter.ADDED_DOCUMENTS})", [table])

    # Only the fields that the file itself gave, both times, can tell its records apart.
    own = field_names(old) & field_names(new)
    own -= {name for each in old for row in each.sheet.values() for name in row}
    for source in (table, *namesakes):
        own -= {*source.settings.meta, *source.settings.sheet}
    compared = sorted(own - renumbered(old, new, own))

    def content(record: Record) -> tuple[object, ...]:
        return record.text, *map(record.value, compared)

    unmatched, doubled = Counter(map(content, old)), []
    for record in new:
        if unmatched[content(record)]:
            unmatched[content(record)] -= 1
            doubled.append(record.id)
    if 2 * len(doubled) <= min(len(old), len(new)):
        return []

    name = table.path.removeprefix(UPLOADED)
    log.warning(
        "The corpus already had %s of the %s records of '%s', and did not add those again. Stored "
        "records that are missing from this file, or differ in it, were not removed (%s).",
        f"{len(doubled):,}",
        f"{len(new):,}",
        name,
        f"{unmatched.total():,}",
    )
    if len(doubled) < len(new) and not all(each.complete for each in namesakes):
        log.warning("Records of '%s' that you had removed are back, if the file has them.", name)
    return doubled
