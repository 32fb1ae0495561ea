"""Take up a model's file when it is replaced. Whatever goes wrong, the old model stays."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress

from ngramdb.api.model_files import ModelFile
from ngramdb.runtime.files.paths import printable_path
from ngramdb.serving.catalogue import Catalogue, stamp_of
from ngramdb.serving.messages import Log
from ngramdb.serving.routes import Edition

_SECONDS_BETWEEN_LOOKS = 0.25

Swap = Callable[[Edition], Edition]  # Serves a new edition, and gives the old one.


def watch(catalogue: Catalogue, swap: Swap, log: Log, stop: threading.Event) -> None:
    """Look at the `catalogue`'s files until `stop` is set, and `swap` in those that change."""
    seen = dict(catalogue.stamps)
    while not stop.wait(_SECONDS_BETWEEN_LOOKS):
        for name, path in catalogue.files.items():
            before, seen[name] = seen[name], stamp_of(path)
            # A file that has changed since the last look may still be being written.
            if seen[name] == before and before != catalogue.stamps[name]:
                _take_up(name, catalogue, swap, log)


def _take_up(name: str, catalogue: Catalogue, swap: Swap, log: Log) -> None:
    copy = None
    try:
        copy = catalogue.new_copy(name)
        edition = Edition(catalogue.copies | {name: copy})
    except Exception as error:
        if copy:
            _delete(copy)
        log(f"Still serving the old '{name}': {str(error) or type(error).__name__}")
        return
    old_copy, catalogue.copies[name] = catalogue.copies[name], copy
    old_edition = swap(edition)
    log(f"Serving the new '{name}' from '{printable_path(catalogue.files[name])}'.")
    old_edition.close()
    del old_edition
    gc.collect()  # A model's parts refer to one another, and may hold gigabytes.
    _delete(old_copy)


def _delete(copy: ModelFile) -> None:
    with suppress(OSError):  # Windows keeps a file that is mapped. It goes with its folder.
        copy.path.unlink()
