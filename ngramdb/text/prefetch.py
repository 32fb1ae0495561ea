"""Run a producer ahead of its consumer, so that reading overlaps with DuckDB's work."""

import queue
import threading
from collections.abc import Generator, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def prefetch(items: Iterable[T], *, join: bool = False) -> Generator[T, None, None]:
    """The items, each made on another thread while the one before is being used.

    With `join`, closing waits for the item that is being made. That suits a producer that uses
    the store, but not one that may be waiting on a pipe.
    """
    made: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def produce() -> None:
        try:
            for item in items:
                made.put(("item", item))
                del item
                if not wanted.get():
                    getattr(items, "close", bool)()
                    return
            made.put(("end", None))
        except BaseException as error:
            made.put(("error", error))

    producer = threading.Thread(target=produce, daemon=True)
    producer.start()
    try:
        while (message := made.get())[0] == "item":
            wanted.put(True)
            yield message[1]
        if message[0] == "error":
            raise message[1]
    finally:
        wanted.put(False)
        if join:
            producer.join()
