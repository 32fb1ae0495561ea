"""Run a producer ahead of its consumer, so that reading overlaps with DuckDB's work."""

import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from ngramdb.runtime import calls

T = TypeVar("T")


def prefetch(items: Iterable[T], ahead: int = 1, *, join: bool = False) -> Generator[T, None, None]:
    """The items, made on another thread from now on, up to `ahead` of them before they are wanted.

    With `join`, closing waits for the item that is being made. That suits a producer that uses
    the store, but not one that may be waiting on a pipe.
    """
    relayed = _relay(items, ahead, join)
    next(relayed)
    return relayed


def _relay(items: Iterable[Any], ahead: int, join: bool) -> Generator[Any, None, None]:
    """First None, once the producer has started, and then the items."""
    made: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(ahead - 1), threading.Event()

    def produce() -> None:
        try:
            for item in items:
                made.put(("item", item))
                del item
                while not room.acquire(timeout=calls.TICK_SECONDS):
                    calls.check()
                if stopped.is_set():
                    return
            made.put(("end", None))
        except BaseException as error:
            made.put(("error", error))
        finally:
            if isinstance(items, Generator):
                with suppress(Exception):  # Nobody is left to hear of it.
                    items.close()

    producer = calls.start(produce)
    try:
        yield None
        while (message := calls.next_from(made))[0] == "item":
            room.release()
            yield message[1]
        if message[0] == "error":
            raise message[1]
    finally:
        stopped.set()
        room.release()
        if join:
            calls.join(producer)
