"""A connection to a store: its options, and a session for each call. It can be pickled."""

import os
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ngramdb.commands.groups import StrPath
from ngramdb.errors import OptionError, StoreError, check_whole
from ngramdb.runtime import calls
from ngramdb.runtime.files.claims import one_command
from ngramdb.runtime.files.scratch import sweep
from ngramdb.runtime.query_progress import track_query_progress
from ngramdb.store.connection import opening
from ngramdb.store.connection.file import StoreFile, file_at
from ngramdb.store.connection.session import Session

T = TypeVar("T")

WAIT_SECONDS = 5.0
_IN_MEMORY = "a store in memory cannot go to another process. Give connect a path to share it."


def resolved(path: StrPath | None) -> Path | None:
    """A store's absolute path, or None for one in memory."""
    return None if path in (None, ":memory:") else Path(os.path.expanduser(path or "")).resolve()


@dataclass
class Store:
    """A connection: a store's path and how to open it. `call` does work on it."""

    path: Path | None
    read_only: bool = False
    memory: str | int | None = None
    threads: int | None = None
    wait: float = WAIT_SECONDS
    show_sql: bool = False
    progress: calls.Progress | None = None
    is_confined: bool = False  # Whether SQL is kept from all other files.
    drafts: Path | None = None  # The private folder in which a confined store is compacted.
    is_closed: bool = False
    has_written: bool = False
    _files: dict[int, StoreFile] = field(default_factory=dict)  # By process.

    def __post_init__(self) -> None:
        self.memory = None if self.memory is None else opening.parse_memory(self.memory)
        if self.threads is not None:
            check_whole("`threads`", self.threads, 1, 1024)
        if not self.wait >= 0:
            raise OptionError(f"`wait` must be 0 seconds or more, not {self.wait}.")
        calls.run(self._open, self.progress)

    def call(self, work: Callable[[Session], T], *, writes: bool = False) -> T:
        """Reads run side by side, each on the store as it was when it began. Writes take turns."""
        if self.is_closed:
            raise StoreError("the connection is closed. Open another with ngramdb.connect.")
        if writes and self.read_only:
            raise StoreError("the store is open read-only. Connect without read_only to change it.")
        return calls.run(lambda: self._in_session(work, writes), self.progress)

    def close(self) -> None:
        """Let the file go. No call can follow."""
        self.is_closed = True
        if file := self._files.pop(os.getpid(), None):
            calls.run(file.close)
            if file.is_shared:  # Workers often end without closing theirs.
                sweep(file.spill_folder)

    def __getstate__(self) -> dict[str, Any]:
        if self.path is None:
            raise StoreError(_IN_MEMORY)
        if file := self._files.get(os.getpid()):
            file.is_shared = True
            file.close()
        return vars(self) | {"progress": None, "_files": {}}

    def _open(self) -> None:
        if self.path and not self.path.exists() and not self.read_only:
            opening.create_file(self.path)
        self._file(is_copy=False)
        self._in_session(lambda session: None, writes=False)  # A bad file is an error now.

    def _file(self, *, is_copy: bool = True) -> StoreFile:
        if os.getpid() not in self._files:
            if self.path is None and is_copy:
                raise StoreError(_IN_MEMORY)
            file = file_at(self.path)
            file.is_shared |= is_copy
            file.is_confined |= self.is_confined
            file.drafts = self.drafts or file.drafts
            file.limit(int(self.memory or 0), self.threads)
            self._files[os.getpid()] = file
        return self._files[os.getpid()]

    def _in_session(self, work: Callable[[Session], T], writes: bool) -> T:
        file = self._file()
        try:
            with (
                one_command(),
                calls.holding(file.writer) if writes else nullcontext(),
                file.cursor(writes=writes, may_write=not self.read_only, wait=self.wait) as cursor,
                closing(Session(file, cursor, self.show_sql)) as session,
            ):
                track_query_progress(cursor, self.progress is not None)
                if not writes:
                    session.begin_reading()
                try:
                    return work(session)
                finally:
                    self.has_written |= session.has_written
        except BrokenPipeError:
            raise
        except OSError as error:
            raise StoreError(f"cannot read or write a file: {error}") from error
