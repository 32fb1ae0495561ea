"""What a corpus of counts remembers of its inputs, so that none is counted twice by mistake.

Counts do not say which input they came from, so an input cannot be replaced or taken out.
"""

import json
import logging
from dataclasses import dataclass, replace

from ngramdb.errors import InputError
from ngramdb.formats.metadata import field_name
from ngramdb.ingest.known_files import identified
from ngramdb.ingest.sources import Source, save_sources
from ngramdb.runtime.files.reading import File
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import SOURCES
from ngramdb.text.input import Input

log = logging.getLogger("ngramdb")

_REPORTED_COPIES = 20
_IN_READING = ("text_column", "weight_column", "documents", "fingerprint")


@dataclass
class Counted:
    """One input: a file, a pipe or text in memory. Only a file has a `path` and a `digest`."""

    name: str
    path: str
    digest: str
    text_column: str | None
    weight_column: str | None
    documents: int = 0
    fingerprint: int | None = None  # Of its sentences and their weights, in any order.


class History:
    """The inputs of the corpus `entry`, which is None if it is yet to be made.

    Attributes:
        unchanged: The documents of this ingest's inputs that were skipped as already counted.
    """

    def __init__(self, session: Session, entry: Entry | None, allow_duplicates: bool) -> None:
        self._session, self._allow_duplicates = session, allow_duplicates
        self.unchanged = self._copies = 0
        self._new: list[Counted] = []
        self._stored: list[Counted] = []
        if entry:
            query = f"SELECT name, path, digest, reading FROM {SOURCES.of(entry)} ORDER BY id"
            self._stored = [Counted(*row[:3], **json.loads(row[3])) for row in session.rows(query)]
        self._by_path = {each.path: each for each in self._stored if each.path}
        # Of several with the same content, the first is the one that was counted.
        self._by_digest = {each.digest: each for each in reversed(self._stored) if each.digest}
        self._by_fingerprint = {each.fingerprint: each for each in reversed(self._stored)}

    @property
    def weight_columns(self) -> list[str]:
        """The fields from which earlier ingests took weights."""
        return sorted({each.weight_column for each in self._stored if each.weight_column})

    def to_read(self, file: File, given: Input, weight_column: str | None) -> Counted | None:
        """The `file` as an input, or None if its bytes have been counted.

        A file that was counted with other content, or by other columns, is refused.
        """
        _, path, digest = identified(file, given)
        new = Counted(file.name, path, digest, given.text_column, weight_column)
        if self._allow_duplicates:
            return new
        at_path = self._by_path.get(path)
        if at_path and at_path.digest == digest:
            _require_same_columns(file, new, at_path)
            self.unchanged += at_path.documents
            return None
        if earlier := self._by_digest.get(digest):
            _require_same_columns(file, new, earlier)
            self._skip(replace(earlier, name=file.name, path=path), earlier)
            return None
        if at_path:
            raise InputError(
                f"{file} has changed since it was counted, and a corpus of counts cannot take "
                "its old records out.\nIf it still has them, ingest all the files again with "
                "`replace=True`. If it has only new ones, give `allow_duplicates=True`."
            )
        return new

    def admit(self, read: Counted) -> bool:
        """Whether an input that has been `read` is to be counted. If so, it is remembered.

        Plain text from no file is counted again with a warning, as in a corpus of text.
        """
        earlier = self._by_fingerprint.get(read.fingerprint)
        if earlier and not self._allow_duplicates:
            if read.path or read.weight_column:
                self._skip(read, earlier)
                return False
            log.warning("The corpus had counted this very text before. It now counts again.")
        self._by_fingerprint[read.fingerprint] = read
        self._new.append(read)
        return True

    def save(self, entry: Entry) -> None:
        """Store this ingest's inputs as the corpus's sources."""
        sources = []
        for id, each in enumerate(self._new, len(self._stored) + 1):
            reading = json.dumps({name: getattr(each, name) for name in _IN_READING})
            sources.append(Source(id, each.name, each.path, each.digest, reading))
        save_sources(self._session, entry, sources)

    def report(self) -> None:
        """Say how many inputs were skipped as copies of others."""
        if self._copies:
            total = f"{self._copies:,}"
            log.warning("%s skipped in all. `allow_duplicates=True` counts such input.", total)

    def _skip(self, copy: Counted, earlier: Counted) -> None:
        """A copy's path is remembered too, since a log that was renamed may go on growing."""
        if copy.path:
            self._new.append(copy)
        self.unchanged += earlier.documents
        self._copies += 1
        if self._copies <= _REPORTED_COPIES:
            log.warning(
                "Skipped %s: the corpus has counted the same, from %s.", copy.name, earlier.name
            )


def _require_same_columns(file: File, new: Counted, earlier: Counted) -> None:
    """An option that is not given again is taken to be the same."""
    for option in ("text_column", "weight_column"):
        now, before = getattr(new, option), getattr(earlier, option)
        meant = before or ("text" if option == "text_column" else "")
        if now is not None and field_name(now) != field_name(meant):
            how = f"with `{option}={before!r}`" if before else f"without `{option}`"
            raise InputError(
                f"{file} was counted {how}, and a corpus of counts cannot take it out.\nIngest "
                "all the files again with `replace=True`, or count this one once more with "
                "`allow_duplicates=True`."
            )
