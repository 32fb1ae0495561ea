"""Which of the files that the user's paths lead to are a job's input."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

from ngramdb.errors import InputError
from ngramdb.formats.registry import reader_for
from ngramdb.pipelines.receipts import Origin, Receipt, receipts_under
from ngramdb.runtime.files.locations import Location, location_of
from ngramdb.runtime.files.reading import File
from ngramdb.text.input import Input

log = logging.getLogger("ngramdb")

_BESIDE_SHARDS = re.compile(r"(^|/)(README|LICEN[CS]E|_SUCCESS)(\.md|\.txt)?$")


def shard_files(given: Input, store: Path | None, outputs: list[Location]) -> list[File]:
    """The shards in the given paths, at least one. The `store` and the `outputs` are none."""
    paths = [given.paths] if isinstance(given.paths, str | os.PathLike) else list(given.paths or ())
    files = []
    for file in replace(given, paths=paths).files(store, outside=outputs):
        if not file.is_named and _BESIDE_SHARDS.search(file.name):
            log.warning("Passed over %s: it is about the shards. To read it, name it.", file)
        elif reader_for(file).rewriter:
            files.append(file)
        elif file.is_named:
            raise InputError(
                f"{file} is no shard. Give JSON Lines, Parquet, CSV, TSV or plain text."
            )
        else:
            log.warning("Passed over %s: its format is not one for shards.", file)
    files = _without_earlier_outputs(files, set(map(location_of, paths)))
    if not files:
        raise InputError("there are no shards in the given paths.")
    return files


def _without_earlier_outputs(files: list[File], named: set[Location]) -> list[File]:
    """Leave out an output whose own input is read from the same folder, as it would count twice."""
    receipts = _receipts(files, named)
    if not any(receipts.values()):
        return files
    # What is read from each named folder: its files by path and stamp, and its raw files by name.
    read: set[tuple[Location | None, str]] = set()
    raw_names: set[tuple[Location | None, str]] = set()
    for file in files:
        if file.path and file.is_regular:
            folder, origin = _nearest(named, file.path), Origin.of(file)
            read |= {(folder, origin.path), (folder, origin.stamp)}
            if not receipts.get(file.path):
                raw_names.add((folder, file.path.name))

    def repeats_the_input(file: File) -> bool:
        if not file.path or not (receipt := receipts.get(file.path)):
            return False
        folder = _nearest(named, file.path)
        if folder is None:
            return False
        if receipt.command is None:  # It names no origin, but a shard has the name of its input.
            are_read = [file.path.parent != folder and (folder, file.path.name) in raw_names]
        else:
            are_read = [
                (folder, origin.path) in read or (folder, origin.stamp) in read
                for origin in receipt.origins
            ]
        if not any(are_read) or not receipt.describes(file.path):
            return False
        if not all(are_read):
            raise InputError(
                f"{file} is an earlier output that repeats some of this input, and has other "
                "records too. Move it away, or name the files to read."
            )
        return True

    kept = []
    for file in files:
        if repeats_the_input(file):
            log.warning("Passed over %s: it was made from this input. To read it, name it.", file)
        else:
            kept.append(file)
    return kept


def _receipts(files: list[File], named: set[Location]) -> dict[Location, Receipt | None]:
    """Those of the `files`. In a bucket, a folder's listing spares a request for each file."""
    paths = [file.path for file in files if file.path and not file.member]
    receipts: dict[Location, Receipt | None] = {
        path: Receipt.of(path) for path in paths if isinstance(path, Path)
    }
    for folder in {_nearest(named, path) for path in paths if not isinstance(path, Path)}:
        if folder is not None:
            receipts |= receipts_under(folder)
    return receipts


def _nearest(named: set[Location], path: Location) -> Location | None:
    """The innermost named folder that holds a file, or nothing if the file itself is named."""
    if path in named:
        return None
    return next((parent for parent in path.parents if parent in named), None)
