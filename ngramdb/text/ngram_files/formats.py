"""The formats that are exchanged, and their lines as they are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError, OptionError
from ngramdb.runtime.arrays import Flags, Ints, as_numpy, strings
from ngramdb.runtime.files.compression import COMPRESSIONS
from ngramdb.runtime.files.paths import format_suffix, printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import BATCH_CHARACTERS, MAX_ORDER, MAX_TOKEN_CHARACTERS

NGM_FILE = ".ngm"
ARPA_FILE, COUNTS_FILE, PARQUET_FILE = ".arpa", ".counts", ".parquet"

_LONGEST_LINE = 4 * (MAX_ORDER + 1) * MAX_TOKEN_CHARACTERS


def format_of(path: StrPath) -> str:
    """The kind of n-gram file that a name asks for, as its usual extension."""
    suffix = format_suffix(path)
    suffix = ARPA_FILE if suffix == ".lm" else suffix
    is_packed = Path(path).suffix.lower() in COMPRESSIONS
    if suffix not in (ARPA_FILE, COUNTS_FILE) and (
        suffix not in (PARQUET_FILE, NGM_FILE) or is_packed
    ):
        raise OptionError(
            f"cannot tell the format of '{printable_path(path)}'. End its name in .arpa, .lm or "
            ".ngm for a model, or in .counts or .parquet for counts. .gz, .bz2, .xz or .zst may "
            "follow .arpa, .lm and .counts."
        )
    return suffix


@dataclass(frozen=True)
class Lines:
    """Lines that are not blank, trimmed, with their numbers in the file."""

    origin: str
    numbers: Ints
    text: pa.Array
    unit: str = "line"

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.origin, self.numbers[part], self.text[part], self.unit)

    def refuse(self, faulty: Flags | pa.Array, problem: str) -> None:
        """Raise an error for the first faulty line, if there is one."""
        places = np.flatnonzero(faulty if isinstance(faulty, np.ndarray) else as_numpy(faulty))
        if len(places):
            shown = (self.text[int(places[0])].as_py() or "").replace("\t", " ")[:80]
            raise InputError(
                f"{self.origin}, {self.unit} {self.numbers[places[0]]}: {problem}: '{shown}'"
            )

    def fields(self) -> tuple[pa.Array, Ints]:
        """Every line's fields end to end, and the offsets that part them."""
        # A form feed is part of a word to KenLM, but white space to Arrow's faster function.
        data = bytes(self.text.buffers()[2] or b"")
        if b"\f" in data or b"\v" in data:
            lists = pc.split_pattern_regex(self.text, "[ \t]+")
        else:
            lists = pc.ascii_split_whitespace(self.text)
        offsets = as_numpy(lists.offsets)
        too_long = as_numpy(pc.binary_length(self.text)) > MAX_TOKEN_CHARACTERS
        if too_long.any():
            longest = np.maximum.reduceat(as_numpy(pc.utf8_length(lists.values)), offsets[:-1])
            self.refuse(
                longest > MAX_TOKEN_CHARACTERS,
                f"a word is longer than the limit of {MAX_TOKEN_CHARACTERS:,} characters",
            )
        return lists.values, offsets


def read_lines(file: File) -> Iterator[Lines]:
    """A file's lines that are not blank, with their numbers, many at a time."""
    done = 0
    for text in _large_blocks(file):
        lines = pc.split_pattern(strings([text.removesuffix("\n")]), "\n").values
        trimmed = pc.ascii_trim(lines, " \t")
        filled = np.flatnonzero(~as_numpy(pc.equal(pc.utf8_trim_whitespace(trimmed), "")))
        yield Lines(str(file), done + 1 + filled, trimmed.take(filled))
        done += len(lines)


def _large_blocks(file: File) -> Iterator[str]:
    text = ""
    for block in file.blocks(_LONGEST_LINE):
        text += block
        if len(text) > 3 * BATCH_CHARACTERS:
            yield text
            text = ""
    if text:
        yield text
