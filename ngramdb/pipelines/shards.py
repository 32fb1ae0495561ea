"""Which of the files that the user's paths lead to are a job's input."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

from ngramdb.errors import InputError
from ngramdb.files.paths import printable_path
from ngramdb.files.reading import File
from ngramdb.inputs import Input
from ngramdb.pipelines.formats.registry import format_for
from ngramdb.pipelines.receipts import Origin, Receipt

log = logging.getLogger("ngramdb")

_BESIDE_SHARDS = re.compile(r"(^|/)(README|LICEN[CS]E|_SUCCESS)(\.md|\.txt)?$")


def shard_files(given: Input, store: Path | None, output: Path | None) -> list[File]:
    """The shards in the given paths, at least one. The `store` and the `output` are none."""
    paths = [given.paths] if isinstance(given.paths, str | os.PathLike) else list(given.paths or ())
    files = []
    for file in replace(given, paths=paths).files(store, outside=output):
        if not file.is_named and _BESIDE_SHARDS.search(file.name):
            log.warning("Passed over %s: it is about the shards. To score it, name it.", file)
        elif format_for(file):
            files.append(file)
        elif file.is_named:
            raise InputError(
                f"{file} is no shard. Give JSON Lines, Parquet, CSV, TSV or plain text."
            )
        else:
            log.warning("Passed over %s: its format is not one for shards.", file)
    files = _without_earlier_outputs(files, {Path(os.path.expanduser(path)) for path in paths})
    if not files:
        raise InputError("there are no shards in the given paths.")
    return files


def _without_earlier_outputs(files: list[File], named: set[Path]) -> list[File]:
    """Leave out what was made from the very folder that it was found in."""
    receipts = {file.path: Receipt.of(file.path) for file in files if file.path and not file.member}
    found_in = {path: _nearest(named, path) for path in receipts}
    with_raw_files = {found_in[path] for path, receipt in receipts.items() if receipt is None}
    # Each input file by its real path, since a folder may hold links to files that lie elsewhere.
    real_found_in = {}
    if any(receipts.values()):
        real_found_in = {os.path.realpath(path): folder for path, folder in found_in.items()}

    def is_from(folder: Path, origin: Origin) -> bool:
        if origin.path in real_found_in:
            return real_found_in[origin.path] == folder
        return folder in with_raw_files and Path(origin.path).is_relative_to(folder.resolve())

    passed_over = set()
    for path, receipt in receipts.items():
        folder = found_in[path]
        if receipt is None or folder is None:
            continue
        if receipt.command is None:  # It names no origin, so it is judged by where it lies.
            is_from_here = folder in with_raw_files and path.parent != folder
        else:
            is_from_here = any(is_from(folder, origin) for origin in receipt.origins)
        if is_from_here:
            passed_over.add(path)
    for parent in sorted({path.parent for path in passed_over}):
        log.warning(
            "Passed over the output of an earlier run in '%s'. To read it, name it.",
            printable_path(parent),
        )
    return [file for file in files if file.path not in passed_over]


def _nearest(named: set[Path], path: Path) -> Path | None:
    """The innermost named folder that holds a file, or nothing if the file itself is named."""
    if path in named:
        return None
    return next((parent for parent in path.parents if parent in named), None)
