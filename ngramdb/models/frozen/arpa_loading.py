"""Make an ARPA file into a frozen model, an order at a time, with no store."""

import math
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngramdb.commands.groups import SettingOptions
from ngramdb.models.frozen.closing import Gaps, closed, mark_contexts
from ngramdb.models.frozen.index import Index, RepeatedKeyError
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace, machine_memory
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.pool import cores
from ngramdb.text.ids import ABSENT, START
from ngramdb.text.ngram_files.arpa_reader import ArpaReader, Ngrams, reading_arpa
from ngramdb.text.settings import Settings

_BYTES_A_ROW = 30  # What an n-gram takes while the file is read.
_SHARE_OF_MEMORY = 0.4  # A model that needs more of the machine's memory lies in scratch files.
_SHORTEST_LINE = 6  # Bytes, for a 2-gram.

Columns = dict[str, NDArray[Any]]


def load_arpa(
    file: File, options: SettingOptions, like: Settings | None = None, memory: int | None = None
) -> Frozen:
    """The model in an ARPA `file`.

    Args:
        file: The file, which is read once, and so may be a pipe.
        options, like: How the model is to read text, as for `words_of_file`.
        memory: The bytes past which its arrays go to scratch files.
    """
    memory = memory or int(_SHARE_OF_MEMORY * machine_memory())
    with reading_arpa(file, np.float32, cores()) as reader:
        fits = sum(reader.sizes) * _BYTES_A_ROW <= memory
        space = Workspace(None if fits else Path(tempfile.gettempdir()), memory, cores())
        vocabulary, unigrams = reader.unigrams(options, like)
        order, words = vocabulary.settings.order, vocabulary.words
        loader = _Loader(reader, space, order, file.size // _SHORTEST_LINE)
        loader.add_unigrams(unigrams, len(words))
        for n in range(2, len(reader.sizes) + 1):
            if n <= order:
                loader.add_order(n)
            else:
                for _ in reader.section(n, len):  # Its lines are still checked.
                    pass
    tables = closed(loader.tables(), loader.gaps, space)
    frozen = Frozen([FrozenPart.alone(tables, len(words))], words, vocabulary.settings, True)
    frozen.beyond_data = reader.digest
    return frozen


class _Located(NamedTuple):
    """Some n-grams, once they have been looked up in the orders below."""

    lines: Ints | range  # Of those that have a context.
    columns: Columns  # Of those too: their mixed `key`s, and their numbers.
    orphans: Ngrams | None  # The others.
    lacking: Ints | None  # The words of the suffixes that have no row.


@dataclass
class _Loader:
    reader: ArpaReader
    space: Workspace
    order: int
    # A header may promise anything, so room is made for no more rows than this until they come.
    trusted_rows: int
    gaps: Gaps = field(default_factory=Gaps)
    indexes: list[Index] = field(default_factory=list)
    log10: list[NDArray[Any]] = field(default_factory=list)
    backoff: list[NDArray[Any]] = field(default_factory=list)
    # For each row of the last order that was added: the row of all but its first word, or ABSENT.
    suffixes: Ints = field(init=False)

    def add_unigrams(self, unigrams: Ngrams, words: int) -> None:
        """A row for each id, and a last one for a word that the file never saw."""
        ids = unigrams.words[0]
        log10, backoff = np.full(words + 1, -math.inf, np.float32), np.zeros(words + 1, np.float32)
        self._listed_words = np.zeros(words + 1, bool)
        log10[START] = 0  # It is never predicted, and so does not count as listed.
        log10[ids], self._listed_words[ids] = unigrams.log10, ids != START
        backoff[ids] = _as_weights(unigrams.backoff)
        self.log10.append(log10)
        self.backoff.append(backoff)

    def add_order(self, n: int) -> None:
        """Read the `n`-grams, and lay out those whose contexts have rows."""
        columns, lines = self._read(n)
        keys = columns.pop("key")
        try:
            self.indexes.append(self._planned(len(keys)).filled(self.space, keys, columns))
        except RepeatedKeyError as error:
            first, again = np.concatenate([each for each in lines if len(each)])[
                np.flatnonzero(keys == error.key)[:2]
            ]
            raise self.reader.repeated(n, first, again) from None
        if repeated := self.gaps.repeated_lines(n):
            raise self.reader.repeated(n, *repeated)
        self.log10.append(columns["log10"])
        if n < self.order:
            self.backoff.append(columns["backoff"])
            self.suffixes = columns["suffix"]

    def tables(self) -> Tables:
        """The rows that were laid out. Some may still lack their suffixes."""
        listed = [self._listed_words, *[None] * len(self.indexes)]
        return Tables(self.indexes, self.log10, self.backoff[: self.order - 1], listed)

    def _planned(self, rows: int) -> Index:
        return Index.planned(len(self.log10[-1]), len(self.log10[0]), rows)

    def _read(self, n: int) -> tuple[Columns, list[Ints | range]]:
        """The columns of the n-grams that have contexts, in the file's order, and their lines."""
        kinds: dict[str, type] = {"key": np.int64, "log10": np.float32}
        if n < self.order:
            kinds |= {"backoff": np.float32, "suffix": np.int32}
        promised, done, lines = self.reader.sizes[n - 1], 0, []
        room = min(promised, self.trusted_rows)
        columns = {name: self.space.array(room, kind) for name, kind in kinds.items()}
        for located in self.reader.section(n, self._located):
            rows = slice(done, done + len(located.lines))
            if rows.stop > room:
                room = min(promised, 2 * rows.stop)
                for name, each in columns.items():
                    columns[name] = self.space.extended(each[:done], room)
            for name, each in columns.items():
                each[rows] = located.columns[name]
            done = rows.stop
            lines.append(located.lines)
            self.gaps.add(located.orphans, located.lacking)
            self.space.release()
        return {name: each[:done] for name, each in columns.items()}, lines

    def _located(self, ngrams: Ngrams) -> _Located:
        """This runs on several threads."""
        ngrams = ngrams._replace(backoff=_as_weights(ngrams.backoff))
        contexts, orphans, lacking = ngrams.words[0], None, None
        for index, words in zip(self.indexes, ngrams.words[1:-1], strict=True):
            contexts = index.find_or_absent(contexts, words)
        if (is_orphan := contexts == ABSENT).any():
            orphans = Ngrams(*(each[..., is_orphan] for each in ngrams))
            ngrams = Ngrams(*(each[..., ~is_orphan] for each in ngrams))
            contexts = contexts[~is_orphan]
        mark_contexts(self.backoff[-1], contexts)

        suffixes = words = ngrams.words[-1]
        if self.indexes:
            suffixes = self.indexes[-1].find_or_absent(self.suffixes.take(contexts), words)
            if (is_lacking := suffixes == ABSENT).any():
                lacking = ngrams.words[1:, is_lacking]
        columns = {
            "key": self._planned(0).mixed(contexts, words),
            "log10": ngrams.log10,
            "backoff": ngrams.backoff,
            "suffix": suffixes,
        }
        return _Located(_compact(ngrams.lines), columns, orphans, lacking)


def _as_weights(backoff: NDArray[Any]) -> NDArray[Any]:
    """Adding 0 makes -0 into +0, which a row has until it is found to be a context."""
    return np.asarray(backoff + np.float32(0))


def _compact(lines: Ints) -> Ints | range:
    """Lines' numbers are kept for a message alone, and are nearly always consecutive."""
    if len(lines) and lines[-1] - lines[0] == len(lines) - 1:
        return range(lines[0], lines[-1] + 1)
    return lines
