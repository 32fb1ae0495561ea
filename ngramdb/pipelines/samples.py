"""Know an input file by its first lines, to tell an edit or a copy from other content."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ngramdb.errors import InputError
from ngramdb.formats.registry import DELIMITED, PARQUET
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.reading import File

_SAMPLED_LINES = 16
_SEVERAL_LINES = 3  # An edit may well change all of fewer lines than these.
_LONGEST_LINE_BYTES = 2**16  # A longer one counts as several.


def sample_of(file: File) -> tuple[int, ...]:
    """The checksums of a file's first lines. Parquet and an archive's members have none."""
    return tuple(islice(_line_checksums(file), _SAMPLED_LINES))


def is_wholly_other(file: File, sample: tuple[int, ...]) -> bool:
    """Whether `sample` has several lines, and none of them is anywhere in `file`."""
    lines = set(sample)
    return len(lines) >= _SEVERAL_LINES and lines.isdisjoint(_line_checksums(file))


def _line_checksums(file: File) -> Iterator[int]:
    if file.member or file.suffix in PARQUET.suffixes:
        return
    # A fault is reported when the shard is scored. A copy leaves the count of bytes read alone.
    with suppress(InputError), replace(file).binary() as binary:
        if file.suffix in DELIMITED.suffixes:
            binary.readline(_LONGEST_LINE_BYTES)  # Unrelated tables share their header.
        while line := binary.readline(_LONGEST_LINE_BYTES):
            check()
            if line := line.strip():
                yield zlib.crc32(line)
