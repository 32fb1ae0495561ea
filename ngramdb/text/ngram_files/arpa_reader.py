"""Read and check an ARPA file, a section at a time. Loading and importing both use this."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import DTypeLike, NDArray

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError
from ngramdb.kernels.words import WordTable
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.runtime.calls import check, report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.cutting import Words
from ngramdb.text.ids import ABSENT, UNKNOWN
from ngramdb.text.ngram_files.file_words import FileWords, words_of_file
from ngramdb.text.ngram_files.lines import Block, Lines, as_strings, read_blocks
from ngramdb.text.settings import Settings

R = TypeVar("R")

_MISSING_UNKNOWN = -100  # KenLM's log10 P(<unk>) for a model that lists none.
_HIGHEST_BACKOFF = 30
_SEARCHED_BYTES = 2**20  # A file with no \data\ line so far in is taken for no model.
_CUT_CHARACTER = "unexpected end of data"  # The reason that Python's UTF-8 decoder gives.
_BLOCK_BYTES = 2**20  # What is made of a block stays in the cache.


class Ngrams(NamedTuple):
    """Some n-grams of one order, as the file lists them."""

    lines: Ints  # Their lines' numbers.
    words: Ints  # Their ids. `words[0]` has each n-gram's first.
    log10: NDArray[Any]
    backoff: NDArray[Any]  # 0 where the file has none.


class _Mark(NamedTuple):
    """A line that begins with a backslash."""

    text: str
    line: int


@contextmanager
def reading_arpa(file: File, kind: DTypeLike, threads: int) -> Iterator["ArpaReader"]:
    """A reader of the `file`, which gives floats of that `kind` and works on so many `threads`."""
    with closing(_parts_of(file)) as parts:
        yield ArpaReader(file, parts, kind, threads)


class ArpaReader:
    """Has read the header. Call `unigrams`, and then `section` for each further order in turn.

    Only n-grams that are repeated, from the second order up, are left for the caller to find.
    """

    def __init__(
        self, file: File, parts: Iterator[Block | _Mark], kind: DTypeLike, threads: int
    ) -> None:
        self.origin = str(file)
        self.sizes: list[int] = []  # How many n-grams of each order the header promises.
        self._file, self._parts, self._kind, self._threads = file, parts, kind, threads
        self._hash = xxhash.xxh3_64()
        self._mark: _Mark | None = None  # The one that ended the last stretch, if one did.
        self._last_line = 0  # The last that is not blank.
        self._skip_preamble()
        for lines in map(self._lines_of, self._stretch()):
            self._read_header(lines)
        self._end_section(0, 0)

    @property
    def digest(self) -> str:
        """A checksum of what has been read."""
        return self._hash.hexdigest()

    def unigrams(
        self, options: SettingOptions, like: Settings | None = None
    ) -> tuple[FileWords, Ngrams]:
        """The vocabulary, as `words_of_file` gives it, and the 1-grams, which include <unk>."""

        def read(lines: Lines) -> tuple[Any, ...]:
            lines.refuse_long_words()
            log10, backoff = self._numbers(1, lines)
            return as_strings(lines.fields(lines.offsets[:-1] + 1)), lines.numbers, log10, backoff

        spelled, *columns = zip(*self._each(1, read), strict=True)
        listed, (lines, log10, backoff) = pa.concat_arrays(spelled), map(np.concatenate, columns)
        # The table gives a word's first place among the 1-grams.
        text, edges = Words.of(listed)
        firsts = np.empty(len(listed), np.int32)
        self._table = WordTable(text, edges.data, firsts.data, room=len(listed))
        for again in np.flatnonzero(firsts != np.arange(len(listed)))[:1]:
            raise self.repeated(1, lines[firsts[again]], lines[again])
        vocabulary = words_of_file(listed, len(self.sizes), self.origin, options, like)
        self._ids = ids = vocabulary.ids
        if UNKNOWN not in ids:
            lines, ids = np.append(lines, 0), np.append(ids, np.int32(UNKNOWN))
            log10 = np.append(log10, np.full(1, _MISSING_UNKNOWN, self._kind))
            backoff = np.append(backoff, np.zeros(1, self._kind))
        return vocabulary, Ngrams(lines, ids[None, :], log10, backoff)

    def section(self, n: int, work: Callable[[Ngrams], R]) -> Iterator[R]:
        """What `work`, which runs on several threads, gives for each run of the `n`-grams.

        There are never more n-grams than the header promises.
        """

        def read(lines: Lines) -> R:
            log10, backoff = self._numbers(n, lines)
            words = lines.fields((lines.offsets[:-1] + np.arange(1, n + 1)[:, None]).ravel())
            places = np.empty(n * len(lines), np.int32)
            self._table.find(words.text, words.edges.data, places.data)
            if places.min(initial=0) == ABSENT:
                is_absent = places.reshape(n, -1) == ABSENT
                lines.refuse_long_words()
                lines.refuse(is_absent.any(axis=0), "a word is not among the 1-grams")
            ids = self._ids.take(places).reshape(n, len(lines))
            return work(Ngrams(lines.numbers, ids, log10, backoff))

        return self._each(n, read)

    def repeated(self, n: int, first: int, again: int) -> InputError:
        """The error for an `n`-gram that is on two lines."""
        return InputError(f"{self.origin}, line {again}: the {n}-gram of line {first} is repeated.")

    def _each(self, n: int, read: Callable[[Lines], R]) -> Iterator[R]:
        def work(block: Block) -> tuple[Ints, R]:
            lines = Lines.of_block(self.origin, block)
            return lines.numbers, read(lines)

        found = 0
        for numbers, result in in_parallel(work, self._stretch(), self._threads, ahead=2):
            found += len(numbers)
            self._note(numbers)
            if found <= self.sizes[n - 1]:
                yield result
        self._end_section(n, found)

    def _numbers(self, n: int, lines: Lines) -> tuple[NDArray[Any], NDArray[Any]]:
        starts, sizes = lines.offsets[:-1], np.diff(lines.offsets)
        has_weight = sizes == n + 2
        lines.refuse(
            (sizes != n + 1) & ~has_weight,
            f"expected a log probability, a {n}-gram and perhaps a back-off weight",
        )
        log10 = lines.values(starts, self._kind)
        lines.refuse(np.isnan(log10), "the log probability is not a number")
        lines.refuse(log10 > 0, "a log probability cannot be positive")
        backoff = np.zeros(len(lines), self._kind)
        backoff[has_weight] = lines.values(starts[has_weight] + (n + 1), self._kind)
        lines.refuse(np.isnan(backoff), "the back-off weight is not a number")
        lines.refuse(backoff > _HIGHEST_BACKOFF, f"a back-off weight is above {_HIGHEST_BACKOFF}")
        return log10, backoff

    def _stretch(self) -> Iterator[Block]:
        """The blocks up to the next mark, or the end of the file."""
        self._mark, size = None, self._file.size
        for part in self._parts:
            check()
            if isinstance(part, _Mark):
                self._mark, self._last_line = part, part.line
                return
            report("Reading", self._file.bytes_read / size if size else None)
            self._hash.update(part.text)
            yield part

    def _lines_of(self, block: Block) -> Lines:
        lines = Lines.of_block(self.origin, block)
        self._note(lines.numbers)
        return lines

    def _note(self, numbers: Ints) -> None:
        if len(numbers):
            self._last_line = max(self._last_line, int(numbers[-1]))

    def _skip_preamble(self) -> None:
        while self._mark is None or self._mark.text.lower() != "\\data\\":
            for block in self._stretch():
                if b"ARPA" in block.text:
                    lines = self._lines_of(block)
                    text = lines.whole(np.arange(len(lines)))
                    lines.refuse(
                        as_numpy(pc.match_substring_regex(text, r"^[iq]ARPA\b")),
                        "this is IRSTLM's own format, which compile-lm --text=yes turns into ARPA",
                    )
            if self._mark is None:
                raise _not_arpa(self._file)

    def _read_header(self, lines: Lines) -> None:
        indices = np.arange(len(lines))
        for index, line in enumerate(lines.whole(indices[: MAX_ORDER + 1]).to_pylist()):
            n = len(self.sizes) + 1
            match = re.fullmatch(r"(?i)ngram\s+([0-9]{1,9})\s*=\s*([0-9]{1,18})", line)
            if match is None or int(match[1]) != n:
                return lines.refuse(indices == index, f"expected 'ngram {n}=COUNT'")
            if n > MAX_ORDER:
                return lines.refuse(indices == index, f"the highest order is {MAX_ORDER}")
            self.sizes.append(int(match[2]))

    def _end_section(self, n: int, found: int) -> None:
        """Check the mark after order `n`, which had so many lines. Order 0 is the header."""
        where, sizes = f"{self.origin}, line {self._last_line}", self.sizes
        if self._mark is None:
            raise InputError(f"{where}: the file is truncated; it ends before \\end\\.")
        if n and found != sizes[n - 1]:
            raise InputError(
                f"{where}: the header promises {sizes[n - 1]} {n}-grams, but the section that "
                f"ends here has {found}."
            )
        if not sizes or not sizes[0]:
            raise InputError(f"{where}: the header promises no 1-grams.")
        expected = f"\\{n + 1}-grams:" if n < len(sizes) else "\\end\\"
        if self._mark.text.lower() != expected:
            raise InputError(f"{where}: expected '{expected}', but found '{self._mark.text[:80]}'.")


def _parts_of(file: File) -> Generator[Block | _Mark, None, None]:
    """The file's marks, and the blocks between them."""
    try:
        for block in read_blocks(file, _BLOCK_BYTES):
            yield from _parted(_without_cut_line(block))
    except InputError as error:
        # A file that is no model is called that, since naming an encoding would not help it.
        if file.is_regular and not _has_data_line(file):
            raise _not_arpa(file) from None
        if getattr(error.__context__, "reason", None) == _CUT_CHARACTER:
            raise InputError(f"{file} is truncated; it ends within a character.") from None
        raise


def _has_data_line(file: File) -> bool:
    with file.binary() as binary:
        start = binary.read(_SEARCHED_BYTES)
    # Without its zero bytes, ASCII in UTF-16 is plain ASCII.
    return b"\\data\\" in start.replace(b"\0", b"").lower()


def _without_cut_line(block: Block) -> Block:
    """Only `\\end\\` may lack its line end. Any other such line is where the file was cut."""
    if block.text.endswith(b"\n"):
        return block
    start = block.text.rfind(b"\n") + 1
    if block.text[start:].strip().lower() in (b"\\data\\", b"\\end\\"):
        return block
    return block._replace(text=block.text[:start])


def _parted(block: Block) -> Iterator[Block | _Mark]:
    text, line = block
    done = searched = 0
    while (backslash := text.find(b"\\", searched)) >= 0:
        start = text.rfind(b"\n", 0, backslash) + 1
        searched = text.find(b"\n", backslash) + 1 or len(text)
        if not text[start:backslash].strip(b" \t"):
            if done < start:
                yield Block(text[done:start], line)
            line += text.count(b"\n", done, start)
            yield _Mark(text[start:searched].strip(b" \t\n").decode(), line)
            done, line = searched, line + 1
    if done < len(text):
        yield Block(text[done:], line)


def _not_arpa(file: File) -> InputError:
    problem = f"{file} is not an ARPA file: it has no \\data\\ line."
    if not file.is_regular:
        return InputError(problem)
    return InputError(
        f"{problem} Name a model's file in its place or, if it is a compressed one, end its name "
        "as in .arpa.gz."
    )
