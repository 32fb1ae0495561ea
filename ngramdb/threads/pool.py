"""Work on several items at once, on threads: NumPy, Arrow and DuckDB all free the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from ngramdb.threads.calls import check

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 1
) -> Iterator[R]:
    """The results in order. Only a few items beyond those in hand are taken."""
    items = iter(items)
    first = list(islice(items, 2 if threads > 1 else 0))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    with ThreadPoolExecutor(threads) as workers:
        pending: deque[Future[R]] = deque()
        for item in chain(_emptied(first), items):
            check()
            pending.append(workers.submit(work, item))
            if len(pending) >= threads + ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _emptied(items: list[T]) -> Iterator[T]:
    while items:
        yield items.pop(0)
