"""Work on several items at once, on threads: NumPy, Arrow and DuckDB all free the GIL."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from ngramdb.errors import CancelledError
from ngramdb.runtime import calls

T = TypeVar("T")
R = TypeVar("R")

_Task = tuple[Future[Any], Callable[[], Any]]


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 1
) -> Iterator[R]:
    """The result of `work` for each item, in order.

    Up to `threads` items are worked on at once, and `ahead` more are taken and wait their turn.
    """
    items = iter(items)
    first = list(islice(items, 2 if threads > 1 else 0))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
    workers: list[threading.Thread] = []
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(_emptied(first), items):
            calls.check()
            pending.append(Future())
            tasks.put((pending[-1], partial(work, item)))
            if len(workers) < threads:
                workers.append(calls.start(partial(_serve, tasks)))
            if len(pending) >= threads + ahead:
                yield calls.result_of(pending.popleft())
        while pending:
            yield calls.result_of(pending.popleft())
    finally:
        for unwanted in pending:
            unwanted.cancel()
        for _ in workers:
            tasks.put(None)
        for worker in workers:
            calls.join(worker)


def _serve(tasks: "queue.SimpleQueue[_Task | None]") -> None:
    with suppress(CancelledError):
        while task := calls.next_from(tasks):
            calls.settle(*task)
            del task  # Its item and its result may be large.


def _emptied(items: list[T]) -> Iterator[T]:
    """The list lets go of each item as it is taken."""
    while items:
        yield items.pop(0)
