"""Notes go to the `ngramdb` logger, where a front end listens for them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def noting(handler: logging.Handler) -> Iterator[None]:
    """Send the package's notes to the `handler` for the length of the block."""
    log = logging.getLogger("ngramdb")
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
