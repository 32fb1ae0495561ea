"""Take stored n-grams out: mark them now, and clear them away a stretch at a time.

Scattered deletes would be slower than marks, and DuckDB cannot spill them to disk.
"""

import random
from collections import Counter, defaultdict
from typing import Any

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, storage_order
from ngramdb.store.tables import COUNTS, COUNTS_AND_RETIRED

# A stretch is a whole number of DuckDB's row groups, since it frees rows only a group at a time.
ROW_GROUP_ROWS = 122_880
# A stretch is rewritten once more than this share of its rows is retired.
MOST_RETIRED_SHARE = 1 / 3

# At that share, a sweep clears away twice as many retired rows as the change has made.
_SWEPT_FOR_EACH_MARK = 6
_BYTES_A_SWEPT_ROW = 64


class Retirement:
    """The rows that one change to a corpus replaces."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self._marks: Counter[int] = Counter()  # By order.
        self._samples: dict[int, list[int]] = defaultdict(list)  # One marked row of each call.

    def mark(self, n: int, rows: str, narrowed: str, **tables: Any) -> None:
        """Retire the n-grams whose `row_id` is in `rows`.

        `narrowed` is a condition that they all meet, which spares reading the whole table.
        """
        shuffled = f"hash(row_id, {self._entry.last_document})"
        [(marks, sample)] = self._session.rows(
            f"SELECT count(*), arg_min(row_id, {shuffled}) FROM {rows}", **tables
        )
        if marks:
            self._marks[n] += marks
            self._samples[n].append(sample)
            chosen = f"{narrowed} AND rowid IN (SELECT row_id FROM {rows})"
            COUNTS[n].update(self._session, self._entry, "retired = true", chosen, **tables)

    def sweep(self) -> None:
        """In each order, rewrite the stretch around a random marked row, if it is due.

        Its size follows the change's. This moves rows, so it comes after all the marking.
        """
        session, entry = self._session, self._entry
        most = session.memory // _BYTES_A_SWEPT_ROW
        for n, samples in self._samples.items():
            groups = min(_SWEPT_FOR_EACH_MARK * self._marks[n], most) // ROW_GROUP_ROWS + 1
            table, size = COUNTS_AND_RETIRED[n], groups * ROW_GROUP_ROWS
            first = random.Random(entry.last_document).choice(samples) // size * size
            stretch = f"rowid >= {first} AND rowid < {first + size}"
            rows = f"FROM {table.of(entry, 'rowid, * EXCLUDE (corpus)')} WHERE {stretch}"
            if session.value(f"SELECT avg(retired::INTEGER) {rows}") > MOST_RETIRED_SHARE:
                live = f"SELECT * EXCLUDE (rowid) {rows} AND NOT retired"
                table.insert(session, entry, f"{live}\nORDER BY {columns(storage_order(n))}")
                table.delete(session, entry, stretch)
