"""What a corpus remembers of each file that its documents came from."""

import json
import logging
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.formats.metadata import Metadata, template_fields, to_json
from ngramdb.runtime.files.locations import is_still_there
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.reading import File
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS, SOURCES
from ngramdb.text.input import Input

log = logging.getLogger("ngramdb")

UPLOADED = "upload:/"  # With its name in the upload, it stands for an uploaded file's path.
# The options that a corpus remembers for each file. `skip_bad` holds for one call only.
_OPTIONS = [option.name for option in fields(SourceOptions) if option.name != "skip_bad"]


@dataclass(frozen=True)
class FileSettings:
    """How a file is read, and the fields that all its documents get."""

    options: dict[str, Any] = field(default_factory=dict)  # Only those that were given.
    meta: Metadata = field(default_factory=dict)  # From `meta` and `meta_from_name`.
    meta_from_name: str | None = None
    sheet: Metadata = field(default_factory=dict)  # From sheets' rows that named the file.
    # Format 0002 noted only that a sheet had described some records, and not with which values.
    by_record: bool = False

    @classmethod
    def from_json(cls, text: str) -> "FileSettings":
        """The settings that `to_json` wrote, in this release or an earlier one."""
        stored = json.loads(text)
        return cls(
            options={name: stored[name] for name in _OPTIONS if stored.get(name)},
            meta=stored["meta"],
            meta_from_name=stored.get("meta_from_name"),
            sheet=stored.get("sheet", {}),
            by_record=bool(stored.get("by_record")),
        )

    def to_json(self) -> str:
        """The settings as the store keeps them."""
        stored = dict(vars(self))
        return json.dumps(stored.pop("options") | stored)

    def reads_like(self, other: "FileSettings") -> bool:
        """Whether a file would give the same documents under both."""
        return self.options == other.options and self.meta == other.meta

    def set_on(self, file: File) -> None:
        """Have the `file` read under these options."""
        file.options = SourceOptions(skip_bad=file.options.skip_bad, **self.options)

    def renewed(
        self, given: Input, file: File, *, is_edited: bool = False, is_moved: bool = False
    ) -> "FileSettings":
        """The settings for another ingest of the file. What is not `given` again is kept."""
        options = dict(self.options)
        if is_edited:  # It may have been saved in another encoding.
            options.pop("encoding", None)
        options |= {name: getattr(given, name) for name in _OPTIONS if getattr(given, name)}
        kept = self._meta_under_new_name(given, file) if is_moved else self.meta
        anew = json.loads(to_json(given.file_metadata(file), "`meta`"))
        # A value that differs from last time is a correction, and so outranks a sheet's.
        corrected = {name for name in anew if anew[name] != kept.get(name)}
        return replace(
            self,
            options=options,
            meta=kept | anew,
            meta_from_name=given.meta_from_name or self.meta_from_name,
            sheet={name: value for name, value in self.sheet.items() if name not in corrected},
        )

    def _meta_under_new_name(self, given: Input, file: File) -> Metadata:
        template = self.meta_from_name
        if not template:
            return self.meta
        from_old_name = template_fields(template)
        meta = {name: value for name, value in self.meta.items() if name not in from_old_name}
        try:
            meta |= replace(given, meta=None, meta_from_name=template).file_metadata(file)
        except InputError as error:
            log.warning("%s has no fields from its name: %s", file, error)
        return meta


@dataclass
class Source:
    """A file that documents came from. It is not `complete` if some of its text was left out."""

    id: int
    name: str
    path: str
    digest: str
    reading: str  # Its settings, as JSON.
    complete: bool = True
    documents: int = 0
    tokens: int = 0

    @property
    def settings(self) -> FileSettings:
        """How the file was read."""
        return FileSettings.from_json(self.reading)

    @property
    def is_uploaded(self) -> bool:
        """Whether it came through the explorer, and so has no path on disk."""
        return self.path.startswith(UPLOADED)

    def is_gone(self, buckets: Container[str | None]) -> bool:
        """Whether its file has left the place where it was read. An upload never had a place.

        Of remote places, only the `buckets` are asked.
        """
        return not self.is_uploaded and not is_still_there(self.path, buckets)


def load_sources(session: Session, entry: Entry) -> list[Source]:
    """The corpus's sources, oldest first."""
    rows = session.rows(
        f"""SELECT s.id, s.name, path, digest, reading, complete, count(*), sum(tokens)
        FROM {SOURCES.of(entry)} s
        JOIN {DOCUMENTS.of(entry)} d ON d.source = s.id
        GROUP BY ALL
        ORDER BY s.id"""
    )
    return [Source(*row) for row in rows]


def save_sources(session: Session, entry: Entry, sources: Sequence[Source]) -> None:
    """Store each, in the place of any that has its id."""
    if sources:
        listed = pa.Table.from_pylist([vars(source) for source in sources])
        SOURCES.delete(session, entry, "id IN (SELECT id FROM listed)", listed=listed)
        select = "SELECT * EXCLUDE (documents, tokens) FROM listed"
        SOURCES.insert(session, entry, select, listed=listed)
