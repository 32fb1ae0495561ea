"""Decide which files are new to a corpus, which have changed, and which it already holds."""

import json
import logging
import os
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ngramdb.store.catalogue import Entry
from ngramdb.store.store import Store
from ngramdb.text.files import File, printable_path
from ngramdb.text.metadata import Metadata, to_json
from ngramdb.text.sources import Input

log = logging.getLogger("ngramdb")

_REPORTED_DUPLICATES = 20


@dataclass
class Source:
    """A row of `_sources`."""

    id: int
    name: str
    path: str
    digest: str
    reading: str  # JSON: the encoding, text column and metadata that the file was given.
    complete: bool = True
    documents: int = 0


@dataclass
class Plan:
    to_read: list[tuple[File, Metadata, int | None]] = field(default_factory=list)
    new: list[Source] = field(default_factory=list)
    outdated: list[int] = field(default_factory=list)  # Sources whose documents go.
    replacing: list[int] = field(default_factory=list)  # The new sources that take their place.
    moved: list[Source] = field(default_factory=list)
    unchanged: int = 0


def plan_files(
    store: Store, entry: Entry | None, given: Input, files: list[File], allow_duplicates: bool
) -> Plan:
    known = _load(store, entry) if entry else []
    by_path: dict[str, list[Source]] = {}
    for source in known:
        by_path.setdefault(source.path, []).append(source)
    paths = [printable_path(f.path.resolve()) if f.path and f.is_regular else None for f in files]
    digests = [file.digest() if path else "" for file, path in zip(files, paths, strict=True)]

    # A source that this ingest replaces cannot stand for a copy of its old text.
    now = dict(zip(paths, digests, strict=True))
    by_digest: dict[str, list[Source]] = {}
    for source in known:
        if source.complete and now.get(source.path, source.digest) == source.digest:
            by_digest.setdefault(source.digest, []).append(source)

    plan, names, duplicates = Plan(), {source.name for source in known}, 0
    next_id = max((source.id for source in known), default=0) + 1
    for file, path, digest in zip(files, paths, digests, strict=True):
        metadata = given.file_metadata(file)
        if path is None:
            plan.to_read.append((file, metadata, None))
            continue
        earlier = by_path.get(path, [])
        if not earlier and digest in by_digest and not allow_duplicates:
            original = _follow_move(by_digest[digest], path, plan)
            plan.unchanged += original.documents
            duplicates += 1
            if duplicates <= _REPORTED_DUPLICATES:
                log.warning("Skipped %s: the corpus has its text, as '%s'.", file, original.name)
            continue

        # What is not given again is kept from the earlier ingest.
        before = json.loads(earlier[0].reading) if earlier else {"meta": {}}
        same_bytes = bool(earlier) and earlier[0].digest == digest
        reading = _reading(given, metadata, before, same_bytes)
        if same_bytes and reading == before and all(source.complete for source in earlier):
            plan.unchanged += sum(source.documents for source in earlier)
            continue
        if earlier:
            file.name = earlier[0].name
            plan.outdated += [source.id for source in earlier]
            plan.replacing.append(next_id)
        elif file.name in names:
            file.name = path
        names.add(file.name)
        file.encoding, file.text_column = reading["encoding"], reading["text_column"]
        plan.new.append(Source(next_id, file.name, path, digest, json.dumps(reading)))
        plan.to_read.append((file, reading["meta"], next_id))
        next_id += 1
    if duplicates:
        log.warning("%s skipped in all. --allow-duplicates adds such files.", f"{duplicates:,}")
    return plan


def record(store: Store, entry: Entry, plan: Plan) -> None:
    if plan.moved:
        store.run(
            f"DELETE FROM _sources WHERE corpus = {entry.id} AND id IN (SELECT unnest($ids))",
            ids=[source.id for source in plan.moved],
        )
    if rows := plan.moved + plan.new:
        store.run(
            f"""INSERT INTO _sources
            SELECT {entry.id}, id, name, path, digest, reading, complete FROM new_sources""",
            new_sources=pa.Table.from_pylist([vars(source) for source in rows]),
        )


def _load(store: Store, entry: Entry) -> list[Source]:
    rows = store.rows(
        f"""SELECT s.id, s.name, s.path, s.digest, s.reading, s.complete, count(*)
        FROM _sources s
        JOIN _documents d ON d.corpus = s.corpus AND d.source = s.id
        WHERE s.corpus = {entry.id}
        GROUP BY ALL
        ORDER BY s.id"""
    )
    return [Source(*row) for row in rows]


def _reading(
    given: Input, metadata: Metadata, before: dict[str, Any], same_bytes: bool
) -> dict[str, Any]:
    return {
        # A file that was saved again may have been saved in another encoding.
        "encoding": given.encoding or (before["encoding"] if same_bytes else None),
        "text_column": given.text_column or before.get("text_column"),
        "meta": before["meta"] | json.loads(to_json(metadata, "--meta")),
    }


def _follow_move(originals: list[Source], path: str, plan: Plan) -> Source:
    """If an original is gone, the file was moved: know it by its new path from now on."""
    for original in originals:
        if not os.path.exists(original.path):
            original.path = path
            if not any(original is source for source in plan.moved):
                plan.moved.append(original)
            return original
    return originals[0]
