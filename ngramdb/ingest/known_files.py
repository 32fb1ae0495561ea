"""Decide which files are new to a corpus, which have changed, and which it already holds."""

import json
import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.files.paths import printable_path
from ngramdb.files.reading import File
from ngramdb.inputs import FILE_OPTIONS, Input
from ngramdb.readers.metadata import Metadata, template_fields, to_json
from ngramdb.store.catalogue import Entry
from ngramdb.store.session import Session
from ngramdb.store.tables import DOCUMENTS, SOURCES

log = logging.getLogger("ngramdb")

_REPORTED_DUPLICATES = 20


@dataclass
class Source:
    """A file that documents came from."""

    id: int
    name: str
    path: str
    digest: str
    reading: str  # JSON: the options and metadata that the file was given.
    complete: bool = True
    documents: int = 0
    tokens: int = 0


@dataclass
class Plan:
    to_read: list[tuple[File, Metadata, int | None]] = field(default_factory=list)
    new: list[Source] = field(default_factory=list)
    replaced: dict[int, list[Source]] = field(default_factory=dict)  # By their successor's id.
    amended: dict[int, Source] = field(default_factory=dict)  # Their documents stay as they are.
    unchanged: int = 0


def plan_files(
    session: Session, entry: Entry | None, given: Input, files: list[File], allow_duplicates: bool
) -> Plan:
    known = _load(session, entry) if entry else []
    by_path: dict[str, list[Source]] = {}
    for source in known:
        by_path.setdefault(source.path, []).append(source)
    paths = [printable_path(f.path.resolve()) if f.path and f.is_regular else None for f in files]
    digests = [_digest(file) if path else "" for file, path in zip(files, paths, strict=True)]
    unpacked = {
        digest: file for file, digest in zip(files, digests, strict=True) if not file.member
    }

    # A source that this ingest replaces cannot stand for a copy of its old text.
    now = dict(zip(paths, digests, strict=True))
    by_digest: dict[str, list[Source]] = {}
    for source in known:
        if source.complete and now.get(source.path, source.digest) == source.digest:
            by_digest.setdefault(source.digest, []).append(source)

    plan, names, duplicates = Plan(), {source.name for source in known}, 0
    next_id = max((source.id for source in known), default=0) + 1
    for file, path, digest in zip(files, paths, digests, strict=True):
        if file.member and digest in unpacked and digest and not allow_duplicates:
            duplicates += 1
            if duplicates <= _REPORTED_DUPLICATES:
                log.warning("Skipped %s: it is also here unpacked, as %s.", file, unpacked[digest])
            continue
        if path is None or not digest:
            plan.to_read.append((file, given.file_metadata(file), None))
            continue
        earlier, copies = by_path.get(path, []), by_digest.get(digest, [])
        is_new = not earlier
        if is_new and copies and not allow_duplicates:
            # If an original is gone, the file was moved: know it by its new path from now on.
            earlier = _moved(copies)
            if earlier:
                earlier[0].path, plan.amended[earlier[0].id] = path, earlier[0]

        before = json.loads(earlier[0].reading) if earlier else {"meta": {}}
        same_bytes = bool(earlier) and earlier[0].digest == digest
        reading = _reading(given, file, before, same_bytes, is_new)
        is_same = same_bytes and _effect(reading) == _effect(before)
        if is_new and copies and not allow_duplicates and (is_same or not earlier):
            original = (earlier or copies)[0]
            plan.unchanged += original.documents
            duplicates += 1
            if duplicates <= _REPORTED_DUPLICATES:
                log.warning("Skipped %s: the corpus has its text, as '%s'.", file, original.name)
            continue
        if is_same and all(source.complete for source in earlier):
            plan.unchanged += sum(source.documents for source in earlier)
            if _filled(reading) != _filled(before):
                earlier[0].reading, plan.amended[earlier[0].id] = json.dumps(reading), earlier[0]
            continue

        if earlier:
            plan.replaced[next_id] = earlier
            if reading.pop("by_record"):
                log.warning("%s is read again, so its records need their sheet again.", file)
        if earlier and not same_bytes:  # It may be another file, renamed to this one's name.
            plan.replaced[next_id] = earlier + _moved(copies)
        if not is_new:
            file.name = earlier[0].name
        elif file.name in names - {source.name for source in earlier}:
            file.name = path
        names.add(file.name)
        for option in ("encoding", *FILE_OPTIONS):
            setattr(file, option, reading.get(option))
        plan.new.append(Source(next_id, file.name, path, digest, json.dumps(reading)))
        plan.to_read.append((file, reading["meta"] | reading["sheet"], next_id))
        next_id += 1
    if duplicates:
        log.warning(
            "%s skipped in all. `allow_duplicates=True` adds such files.", f"{duplicates:,}"
        )
    return plan


def record(session: Session, entry: Entry, plan: Plan) -> None:
    SOURCES.delete(session, entry, "id IN (SELECT unnest($ids::INT[]))", ids=list(plan.amended))
    if rows := [vars(source) for source in (*plan.amended.values(), *plan.new)]:
        select = "SELECT * EXCLUDE (documents, tokens) FROM listed"
        SOURCES.insert(session, entry, select, listed=pa.Table.from_pylist(rows))


def _digest(file: File) -> str:
    """Nothing for a bad file that is to be skipped, which reading it will report."""
    try:
        return file.digest()
    except InputError:
        if not file.skip_bad:
            raise
        return ""


def _load(session: Session, entry: Entry) -> list[Source]:
    rows = session.rows(
        f"""SELECT s.id, s.name, path, digest, reading, complete, count(*), sum(tokens)
        FROM {SOURCES.of(entry)} s
        JOIN {DOCUMENTS.of(entry)} d ON d.source = s.id
        GROUP BY ALL
        ORDER BY s.id"""
    )
    return [Source(*row) for row in rows]


def _reading(
    given: Input, file: File, before: dict[str, Any], same_bytes: bool, is_moved: bool
) -> dict[str, Any]:
    """How to read a file. What is not given again is kept from its earlier ingest."""
    reading = {option: getattr(given, option) or before.get(option) for option in FILE_OPTIONS}
    # A file that was saved again may have been saved in another encoding.
    reading["encoding"] = given.encoding or (before.get("encoding") if same_bytes else None)
    kept, template = before["meta"], before.get("meta_from_name")
    if template and is_moved:
        kept = {key: value for key, value in kept.items() if key not in template_fields(template)}
        try:
            kept |= replace(given, meta=None, meta_from_name=template).file_metadata(file)
        except InputError as error:
            log.warning("%s has no fields from its name: %s", file, error)
    reading["meta_from_name"] = given.meta_from_name or template
    anew = json.loads(to_json(given.file_metadata(file), "`meta`"))
    reading["meta"] = kept | anew
    reading["by_record"] = before.get("by_record")  # Whether a sheet described its records.
    reading["sheet"] = {
        key: value
        for key, value in before.get("sheet", {}).items()
        if key not in anew or anew[key] == kept.get(key)
    }
    return reading


def _moved(copies: list[Source]) -> list[Source]:
    """One of the sources that have a file's content, if its own file is gone."""

    def is_gone(path: Path) -> bool:
        """An archive's member has the archive for its folder."""
        return not (os.path.exists(path) or any(map(os.path.isfile, path.parents)))

    return [each for each in copies if is_gone(Path(each.path))][:1]


def _filled(reading: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in reading.items() if value}


def _effect(reading: dict[str, Any]) -> dict[str, Any]:
    """The part for whose sake a file is read again."""
    return _filled(reading | dict.fromkeys(("meta_from_name", "sheet", "by_record")))
