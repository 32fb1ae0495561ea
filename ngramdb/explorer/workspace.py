"""The store as the explorer holds it: confined, never for long, and perhaps not made yet."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from ngramdb.api.database import Database
from ngramdb.api.dispatch import Values
from ngramdb.errors import NgramdbError
from ngramdb.explorer.answers import Answer
from ngramdb.explorer.commands import answer_sql
from ngramdb.explorer.console import Console, Query
from ngramdb.explorer.trials import Trial
from ngramdb.explorer.uploads import Uploads
from ngramdb.runtime import limits
from ngramdb.runtime.calls import TICK_SECONDS, Deadline, check
from ngramdb.runtime.files.paths import log_paths
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.store.connection.file import file_at
from ngramdb.store.connection.store import Store


class Workspace:
    """The store at `path`, with the explorer's uploads and the one change that may be running."""

    def __init__(self, path: Path, read_only: bool, options: Mapping[str, Any]) -> None:
        self.path, self.read_only, self._options = path, read_only, options
        self.task: tuple[str, float | None] | None = None
        self.failure: str | None = None  # Why the last change failed, until it is dismissed.
        self._readers: dict[Path | None, Store] = {}
        self._writing, self._deadline = threading.Lock(), Deadline()
        self._drafts: Path | None = None
        with ExitStack() as stack:
            if not read_only and os.access(path.parent, os.W_OK):
                self._drafts = stack.enter_context(scratch_folder(path.parent))
            # A file that is no store is an error now.
            memory = self.reading().call(lambda session: session.memory)
            spill_folder = file_at(path).spill_folder
            self._console = stack.enter_context(closing(Console(memory, spill_folder)))
            # Trials have their own process, so that no filter waits for the console's query.
            self._trial_console = stack.enter_context(closing(Console(memory, spill_folder)))
            folder = stack.enter_context(scratch_folder(spill_folder))
            self.uploads = Uploads(folder.resolve())
            self._resources = stack.pop_all()

    def reading(self) -> Store:
        """An empty store in memory stands in for one that is missing."""
        path = self._existing_path()
        if path not in self._readers:
            self._readers[path] = self._opened(path, read_only=path is not None)
        return self._readers[path]

    def ask_console(self, given: Values, answer: Answer) -> Answer:
        """Run `sql` with the `given` arguments in the console's process, and fill the `answer`."""
        self._wait_for_change()
        work = partial(answer_sql, given, answer)
        return self._console.ask(Query(self._existing_path(), self._options, work))

    def require_passed(self, trials: Sequence[Trial], *, is_for_change: bool = False) -> None:
        """Run those of the `trials` that are still needed, and raise the error of one that fails.

        They wait for any change to end, unless they are that change's own: `is_for_change`.
        """
        for trial in trials:
            passed = self.reading().call(trial.passed)
            if not passed.is_set():
                if not is_for_change:
                    self._wait_for_change()
                query = Query(self._existing_path(), self._options, trial.run)
                self._trial_console.ask(query)
                passed.set()

    def require_writable(self) -> None:
        """Refuse the request if the explorer may change nothing."""
        if self.read_only:
            raise HTTPException(403, "the explorer was started with `read_only=True`.")

    @contextmanager
    def writing(self, answer: Answer, trials: Sequence[Trial] = ()) -> Iterator[Database[Answer]]:
        """A change has no deadline, and outlives its request. Only `cancel` stops it.

        The `trials` of its expressions come first, while another process can still open the store.
        """
        self.require_writable()
        if not self._writing.acquire(blocking=False):
            raise HTTPException(409, "another change is under way. Wait for it, or cancel it.")
        try:
            self._deadline, self.task = Deadline(), ("Starting", None)
            self.failure = None
            with self._deadline:
                self.require_passed(trials, is_for_change=True)
            # It may have to wait for a query to end.
            patient = {"wait": self.reading().wait + limits.MAX_QUERY_SECONDS}
            store = self._opened(self.path, progress=self._heard, **patient)
            with Database(store, answer) as db, self._deadline:
                yield db
        except NgramdbError as error:
            self.failure = self.uploads.without_folders(str(error))
            raise
        finally:
            self.task = None
            self._writing.release()

    def cancel(self) -> None:
        """Stop the change that is running, if one is."""
        self._deadline.cancel()

    def close(self) -> None:
        """Stop any change, close the store, and delete the uploads."""
        self.cancel()
        with self._writing, self._resources:
            for store in self._readers.values():
                store.close()

    def stamp(self) -> str:
        """It changes when any process writes. Opening the store to ask would keep writers out."""
        facts = []
        for path in (self.path, log_paths(self.path)[0]):
            with suppress(OSError):
                found = path.stat()
                facts += [found.st_ino, found.st_size, found.st_mtime_ns]
        return "-".join(map(str, facts))

    def _wait_for_change(self) -> None:
        """No other process can open the store during a change."""
        while self._writing.locked():
            check()
            time.sleep(TICK_SECONDS)

    def _existing_path(self) -> Path | None:
        return self.path if self.path.exists() else None

    def _opened(self, path: Path | None, **own: Any) -> Store:
        return Store(path, is_confined=True, drafts=self._drafts, **{**self._options, **own})

    def _heard(self, task: str, share: float | None) -> None:
        self.task = task, share
