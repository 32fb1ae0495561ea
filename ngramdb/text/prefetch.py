"""Run a producer ahead of its consumer, so that reading overlaps with DuckDB's work."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def prefetch(items: Iterable[T]) -> Iterator[T]:
    """The items, each made on another thread while the one before is being used."""
    made: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def produce() -> None:
        try:
            for item in items:
                made.put(("item", item))
                del item
                if not wanted.get():
                    return
            made.put(("end", None))
        except BaseException as error:
            made.put(("error", error))

    # A daemon, because it may be waiting for a pipe when the consumer gives up.
    threading.Thread(target=produce, daemon=True).start()
    try:
        while (message := made.get())[0] == "item":
            wanted.put(True)
            yield message[1]
        if message[0] == "error":
            raise message[1]
    finally:
        wanted.put(False)
