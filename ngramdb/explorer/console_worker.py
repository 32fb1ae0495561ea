"""The process that runs users' own SQL. `console` starts it, watches it and kills it.

It writes its id to standard output, and then a reply to each `Job` on standard input, all
pickled. It ends as soon as that input does, so no query outlives the explorer.
"""

import os
import pickle
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import IO

from ngramdb.errors import NgramdbError
from ngramdb.explorer.answers import Notes
from ngramdb.explorer.console import Job, Query
from ngramdb.runtime.notes import noting
from ngramdb.store.connection.store import Store

_stores: dict[Path | None, Store] = {}


def _reply_to(query: Job[object]) -> object:
    try:
        if not isinstance(query, Query):
            return query()
        path = query.store
        if path not in _stores:
            options = {**query.options, "read_only": path is not None, "is_confined": True}
            _stores[path] = Store(path, **options)
        return query.work(_stores[path])
    except NgramdbError as error:
        return error


def _receive(source: IO[bytes], queries: "queue.SimpleQueue[Job[object]]") -> None:
    try:
        while True:
            queries.put(pickle.load(source))
    finally:
        os._exit(0)  # Nothing else is sure to stop a query, and this process only reads.


def main() -> None:
    """Answer queries until the explorer closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The explorer decides what Ctrl-C stops.
    # The pipes get descriptors of their own. SQL can make DuckDB print a profile or a progress
    # bar, which must not land among the replies.
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def send(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    queries: queue.SimpleQueue[Job[object]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=[source, queries], daemon=True).start()
    send(os.getpid())
    with noting(Notes()):
        while True:
            send(_reply_to(queries.get()))


if __name__ == "__main__":
    main()
