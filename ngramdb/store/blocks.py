"""An index of the blocks of sentences that use each word, so that a search reads only those.

A corpus's blocks are numbered in the order of its text, and those of one document have no gaps.
The index may name a block too many, after a removal, but never one too few.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns
from ngramdb.store.tables import SENTENCES, USES

BLOCK_TOKENS = 2**16

Demands = Sequence[Sequence[int]]  # A sentence must have a word of each list.


class Indexer:
    """Gives new sentences their blocks, and indexes those."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry, self._filled = session, entry, 0
        self._first = session.value(
            f"SELECT coalesce(max(block) + 1, 0) FROM {SENTENCES.of(entry)}"
        )
        session.temporary("added_uses", f"FROM {USES.of(entry, 'word, block')} LIMIT 0")

    def add(self, ids: Ints, offsets: Ints) -> Ints:
        """Index sentences, given as their ids end to end and their offsets. Gives their blocks."""
        sizes = np.minimum(np.diff(offsets), BLOCK_TOKENS)
        blocks: Ints = self._first + (self._filled + sizes.cumsum() - sizes) // BLOCK_TOKENS
        self._filled += int(sizes.sum())
        numbers, firsts = np.unique(blocks, return_index=True)
        words = [pc.unique(each) for each in np.split(ids, offsets[firsts[1:]])]
        used = {"word": pa.concat_arrays(words), "block": np.repeat(numbers, [*map(len, words)])}
        self._session.run("INSERT INTO added_uses FROM used", used=pa.table(used))
        return blocks

    def finish(self) -> None:
        """Store the index, sorted by word so that DuckDB can skip most of it in a search."""
        USES.insert(self._session, self._entry, "FROM added_uses ORDER BY ALL")


def forget_emptied(session: Session, entry: Entry, blocks: str) -> None:
    """Take out of the index those of the table `blocks` that have no sentence left."""
    left = f"SELECT block FROM {SENTENCES.of(entry)} WHERE block IN (FROM {blocks})"
    USES.delete(session, entry, f"block IN (FROM {blocks} EXCEPT {left})")


def blocks_with(session: Session, entry: Entry, choices: Sequence[Demands]) -> Ints:
    """The blocks that may have a sentence which meets any one of the choices, in order."""
    listed = columns(str(id) for demands in choices for ids in demands for id in ids) or "NULL"
    words, blocks = session.arrays(
        f"SELECT word, block FROM {USES.of(entry)} WHERE word IN ({listed})"
    )
    met = [
        reduce(np.intersect1d, (blocks[np.isin(words, ids)] for ids in demands))
        for demands in choices
    ]
    return np.unique(np.concatenate(met))
