"""The longest runs of tokens that a text shares with a corpus, from the n-grams that they share.

`shared_ngrams.py` says what tested, held and place mean. Here each shared n-gram gets one number,
its `gram`. Consecutive grams make a *stretch*, on either side, and every shared run lies within a
stretch of each side.

The corpus's stretches are kept once, however often they occur. A stretch of the text that equals
one of them is a run as it stands. In any other, sorted suffixes give each place its longest match.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.analysis.suffixes import longest_matches
from ngramdb.runtime.arrays import Flags, Ints, as_lists, as_numpy, offsets_of, ranges
from ngramdb.runtime.calls import report
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key

GRAMS_AT_ONCE = 1_000_000  # About how many of either side's are in memory at a time.

# Sorting suffixes takes about 100 bytes a gram. This lets it have a quarter of the memory.
MEMORY_FOR_A_GRAM = 400
_HASH_BASE = 0x1E3779B97F4A7C15


class _Grams(NamedTuple):
    """Some shared n-grams of one side, in the order of their places."""

    number: Ints
    place: Ints
    gram: Ints

    @classmethod
    def read(cls, session: Session, table: str, first: int, count: int) -> "_Grams":
        """At most `count` of a `table`'s rows, from the one whose `rank` is `first`."""
        return cls(
            *session.arrays(
                f"""SELECT number, place, gram FROM {table}
                WHERE rank >= {first} AND rank < {first + count}
                ORDER BY rank"""
            )
        )

    def stretches(self) -> tuple[Ints, Ints]:
        """The index at which each stretch starts, and its size."""
        starts = np.flatnonzero(np.diff(self.place, prepend=-2) != 1)
        return starts, np.diff(starts, append=len(self.place))

    def lists(self, starts: Ints, sizes: Ints) -> pa.Table:
        """A row for each of these ranges: its `number`, its first `place`, and its `grams`."""
        grams = as_lists(self.gram.take(ranges(starts, sizes)), offsets_of(sizes))
        return pa.table(
            {"number": self.number.take(starts), "place": self.place.take(starts), "grams": grams}
        )


def find_runs(session: Session, n: int, *, is_itself: bool, thins_copies: bool) -> None:
    """Fill `runs`, from `tested_ngrams` and `held_ngrams`, whose n-grams have `n` tokens.

    A run has its document's `number`, its `start` place, its size in `tokens`, and the number of a
    `source` document that has it. It lies within no other run.

    If the text `is_itself` the corpus, no document is its own source. `thins_copies` leaves out
    the runs that `_are_needless` describes.
    """
    names = columns(key(n))
    session.temporary(
        "shared_ngrams",
        f"""SELECT {names}, min(place) AS gram, min(number) AS first, max(number) AS last
        FROM held_ngrams
        SEMI JOIN tested_ngrams USING ({names})
        GROUP BY ALL
        HAVING {"first <> last" if is_itself else "true"}""",
    )
    source = "if(first = number, last, first)" if is_itself else "first"
    # A unit that was looked for whole is a run already.
    session.temporary(
        "runs",
        f"""SELECT number, place - tokens + 1 AS start, tokens::BIGINT AS tokens, {source} AS source
        FROM tested_ngrams
        JOIN shared_ngrams USING ({names})
        WHERE tokens < {n}""",
    )
    _list_grams(session, "tested", n)
    longest, total = session.rows(
        """SELECT max(size), sum(size)
        FROM (SELECT count(*) AS size FROM tested_grams GROUP BY place - rank)"""
    )[0]
    if not total:
        return
    _list_grams(session, "held", n)
    _keep_held_stretches(session, longest)

    for stretches in _tested_stretches(session, longest, total):
        session.temporary(
            "stretches",
            f"""SELECT some_stretches.*, {source} AS source
            FROM some_stretches
            LEFT JOIN held_stretches
            ON some_stretches.grams = held_stretches.grams
            AND {"first <> last" if is_itself else "true"}""",
            some_stretches=stretches,
        )
        session.run(
            f"""INSERT INTO runs
            SELECT number, place - {n - 1}, len(grams) + {n - 1}, source
            FROM stretches
            WHERE source IS NOT NULL"""
        )
        others = session.table(
            "SELECT number, place, grams FROM stretches WHERE source IS NULL ORDER BY place"
        )
        if len(others):
            found = _runs_within(session, others, n, is_itself, thins_copies)
            session.run("INSERT INTO runs FROM found", found=found)


def _list_grams(session: Session, side: str, n: int) -> None:
    """Fill `tested_grams` or `held_grams`: that `side`'s shared n-grams, ranked by place."""
    session.temporary(
        f"{side}_grams",
        f"""SELECT row_number() OVER (ORDER BY place) - 1 AS rank, number, place, gram
        FROM {side}_ngrams
        JOIN shared_ngrams USING ({columns(key(n))})
        WHERE tokens = {n}""",
    )


def _keep_held_stretches(session: Session, longest: int) -> None:
    """Fill `held_stretches`: each distinct one, and the `first` and `last` documents that have it.

    No match has more grams than the text's `longest` stretch. So a much longer stretch is cut into
    overlapping pieces of twice that size, one of which has any match whole. If a document repeats
    a page, most of its pieces are then equal.
    """
    session.temporary(
        "held_pieces",
        "SELECT []::BIGINT[] AS grams, 0::BIGINT AS place, 0 AS first, 0 AS last LIMIT 0",
    )
    step = max(GRAMS_AT_ONCE, longest)
    for first in range(0, session.value("SELECT count(*) FROM held_grams"), step):
        grams = _Grams.read(session, "held_grams", first, step + 2 * longest)
        starts, sizes = grams.stretches()
        pieces = np.maximum((sizes - 1) // longest, 1)
        skipped = ranges(np.zeros_like(pieces), pieces) * longest
        starts = np.repeat(starts, pieces) + skipped
        sizes = np.minimum(np.repeat(sizes, pieces) - skipped, 2 * longest)
        is_own = starts < step  # The others are read again in the next step.
        session.run(
            """INSERT INTO held_pieces
            SELECT grams, min(place), min(number), max(number) FROM some_pieces GROUP BY grams""",
            some_pieces=grams.lists(starts[is_own], sizes[is_own]),
        )
    session.temporary(
        "held_stretches",
        """SELECT grams, min(place) AS place, min(first) AS first, max(last) AS last
        FROM held_pieces
        GROUP BY grams""",
    )


def _tested_stretches(session: Session, longest: int, total: int) -> Iterator[pa.Table]:
    """The text's stretches, some at a time. They have `total` grams, and one has the `longest`."""
    done, step = 0, max(GRAMS_AT_ONCE, longest)
    while done < total:
        report("Finding passages", done / total)
        grams = _Grams.read(session, "tested_grams", done, step + longest)
        starts, sizes = grams.stretches()
        is_whole = starts < step
        yield grams.lists(starts[is_whole], sizes[is_whole])
        done += int(sizes[is_whole].sum())


def _runs_within(
    session: Session, stretches: pa.Table, n: int, is_itself: bool, thins_copies: bool
) -> pa.Table:
    """Rows for `runs`, from `stretches` of the text that the corpus has only in parts."""
    sizes = as_numpy(pc.list_value_length(stretches["grams"]))
    grams = as_numpy(pc.list_flatten(stretches["grams"]))
    matched, sources = np.zeros((2, len(grams)), np.int64)
    for held in _held_with_any(session, grams, is_itself):
        lengths, numbers = longest_matches(stretches, held, is_itself)
        is_longer = lengths > matched
        matched[is_longer], sources[is_longer] = lengths[is_longer], numbers[is_longer]

    # A match that is shorter than the one before it is only the rest of that one.
    before = np.append(0, matched[:-1])
    before[offsets_of(sizes)[:-1]] = 0
    firsts = np.flatnonzero(matched >= before)
    starts = ranges(as_numpy(stretches["place"]), sizes).take(firsts) - (n - 1)
    tokens = matched.take(firsts) + (n - 1)
    number = np.repeat(as_numpy(stretches["number"]), sizes).take(firsts)
    runs = pa.table(
        {"number": number, "start": starts, "tokens": tokens, "source": sources.take(firsts)}
    )
    if thins_copies:
        hashes = _hashes(grams, firsts, matched.take(firsts))
        return runs.filter(~_are_needless(starts, tokens, hashes))
    return runs


def _held_with_any(session: Session, grams: Ints, is_itself: bool) -> Iterator[pa.Table]:
    """The corpus's stretches that have any of the `grams`, in parts that fit in memory.

    Each comes with the `number` of a document that has it. If the text `is_itself` the corpus, it
    comes again with a second one's, in case the first is the very document that is looked for.
    """
    part_size = max(GRAMS_AT_ONCE, session.memory // MEMORY_FOR_A_GRAM)
    session.temporary(
        "candidates",
        f"""SELECT *, (sum(len(grams)) OVER (ORDER BY place) // {part_size})::BIGINT AS part
        FROM held_stretches
        WHERE place IN (
        SELECT place
        FROM (SELECT place, unnest(grams) AS gram FROM held_stretches)
        SEMI JOIN wanted_grams USING (gram)
        )""",
        wanted_grams=pa.table({"gram": pc.unique(grams)}),
    )
    number = "unnest(list_distinct([first, last]))" if is_itself else "first"
    for (part,) in session.rows("SELECT DISTINCT part FROM candidates ORDER BY part"):
        yield session.table(
            f"""SELECT grams, {number} AS number FROM candidates
            WHERE part = {part}
            ORDER BY place, number"""
        )


def _hashes(grams: Ints, starts: Ints, sizes: Ints) -> Ints:
    """A hash of each of these ranges of the `grams`, at a cost that does not grow with its size.

    It is a polynomial in the grams, modulo 2^64, scaled as if the range stood at the very end.
    """
    powers = np.cumprod(np.full(len(grams), _HASH_BASE, np.int64))
    sums = offsets_of(grams * powers)
    hashes: Ints = (sums.take(starts + sizes) - sums.take(starts)) * powers[::-1][starts]
    return hashes


def _are_needless(starts: Ints, tokens: Ints, hashes: Ints) -> Flags:
    """Which runs to leave out, because two copies of themselves wholly cover them.

    If the corpus has a page a thousand times in a row and the text has it more often, a run of a
    thousand pages starts at nearly every page. To list them all would take the square of the space.
    Copies are told by their `hashes`. Even if two collide, what is left out is covered.
    """
    order = np.lexsort((starts, hashes, tokens))
    starts, tokens, hashes = starts[order], tokens[order], hashes[order]
    stops = starts + tokens
    # Item i of these is about the runs on either side of run i + 1.
    are_alike = (tokens[:-2] == tokens[2:]) & (hashes[:-2] == hashes[2:])
    do_meet = starts[2:] <= stops[:-2]

    is_needless = np.zeros(len(order), bool)
    covered_until = 0
    for run in 1 + np.flatnonzero(are_alike & do_meet):
        if not is_needless[run - 1]:
            covered_until = stops[run - 1]
        is_needless[run] = starts[run + 1] <= covered_until
    return is_needless[np.argsort(order)]
