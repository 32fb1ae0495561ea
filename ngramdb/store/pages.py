"""A corpus's ids end to end, a page of sentences at a time, for searches to run over.

The pages of a corpus that fits in memory are kept until the store changes.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE
from ngramdb.store.metadata.selection import in_selection
from ngramdb.store.tables import DOCUMENTS, SENTENCES

WORD = "ids"  # The column of the words. The others are named for their layers.
WITHIN, BETWEEN_SENTENCES, BETWEEN_DOCUMENTS = range(3)

TOKENS_AT_ONCE = 2_000_000  # About how many a page holds.
# A search for rare words reads ever larger pages, which end after so many blocks.
PAGE_ENDS = 4 ** np.arange(3, 12)
_BYTES_A_KEPT_TOKEN = 30  # Four times what it takes, to leave memory for the queries.


@dataclass(frozen=True)
class Page:
    """Sentence i has the tokens from `offsets[i]` to `offsets[i + 1]`."""

    document: Ints
    position: Ints
    offsets: Ints
    columns: dict[str, Ints]  # NONE where a sentence lacks a layer.

    @classmethod
    def of(cls, rows: pa.Table) -> "Page":
        """From rows of `document`, `position`, WORD and perhaps layers."""
        lengths, columns = as_numpy(pc.list_value_length(rows[WORD])), {}
        for name in rows.column_names[2:]:
            columns[name] = values = as_numpy(pc.list_flatten(rows[name]))
            if rows[name].null_count:
                columns[name] = np.full(lengths.sum(), NONE, np.int32)
                columns[name][np.repeat(as_numpy(rows[name].is_valid()), lengths)] = values
        document, position = as_numpy(rows["document"]), as_numpy(rows["position"])
        return cls(document, position, offsets_of(lengths), columns)

    @cached_property
    def gaps(self) -> NDArray[np.int8]:
        """What lies before each token, and after the last."""
        gaps = np.full(self.offsets[-1] + 1, WITHIN, np.int8)
        goes_on = (np.diff(self.position) == 1) & (np.diff(self.document) == 0)
        goes_on = np.concatenate([self.position[:1] > 1, goes_on, [False]])
        gaps[self.offsets] = np.where(goes_on, BETWEEN_SENTENCES, BETWEEN_DOCUMENTS)
        return gaps

    def sentence_of(self, places: Ints) -> Ints:
        """The sentence of the token at each place."""
        return self.offsets.searchsorted(places, "right") - 1

    def since(self, sentence: int) -> "Page":
        """The page from that sentence on."""
        start = self.offsets[sentence]
        columns = {name: each[start:] for name, each in self.columns.items()}
        kept = self.document[sentence:], self.position[sentence:], self.offsets[sentence:] - start
        return Page(*kept, columns)

    def then(self, other: "Page") -> "Page":
        """This page and the next, as one."""
        return Page(
            np.append(self.document, other.document),
            np.append(self.position, other.position),
            np.append(self.offsets[:-1], other.offsets + self.offsets[-1]),
            {name: np.append(each, other.columns[name]) for name, each in self.columns.items()},
        )


@dataclass(frozen=True)
class Stretch:
    """Consecutive sentences, up to one in the document that is numbered `high` among some."""

    high: int
    condition: str


def stretches(session: Session, entry: Entry, documents: str | None) -> tuple[Ints, list[Stretch]]:
    """The ids of the selected documents, and their sentences in stretches of a bounded size."""
    ids, sizes = session.arrays(
        f"""SELECT id, sentences FROM {DOCUMENTS.of(entry)}
        WHERE {in_selection(documents, "id")}
        ORDER BY id"""
    )
    starts, found = offsets_of(sizes), []
    step = max(1, TOKENS_AT_ONCE * max(entry.sentences, 1) // max(entry.tokens, 1))
    for first in range(0, max(starts[-1], 1), step) if len(ids) else ():
        ends = np.array([first, first + step - 1])
        low, high = np.minimum(np.searchsorted(starts, ends, "right"), len(ids)) - 1
        since, until = ends - starts[[low, high]] + 1
        condition = f"""document BETWEEN {ids[low]} AND {ids[high]} AND {in_selection(documents)}
            AND (document > {ids[low]} OR position >= {since})
            AND (document < {ids[high]} OR position <= {until})"""
        if low == high:  # Zone maps cannot use the two conditions above.
            condition += f" AND position BETWEEN {since} AND {until}"
        found.append(Stretch(high, condition))
    return ids, found


def pages(
    session: Session, entry: Entry, columns: Collection[str], documents: str | None = None
) -> Iterator[Page]:
    """Pages with those columns, of all the selected documents' sentences and perhaps others."""
    names = sorted({WORD, *columns})
    kept: dict[Any, Page] | None = None
    if entry.tokens * len(names) * _BYTES_A_KEPT_TOKEN < session.memory:
        kept = session.cached(("pages", entry.id, *names), dict)
        _, parts = session.cached(("stretches", entry.id), lambda: stretches(session, entry, None))
    else:
        _, parts = stretches(session, entry, documents)
    for done, stretch in enumerate(parts):
        report("Searching", done / len(parts))
        page = (kept or {}).get(done) or Page.of(_read(session, entry, names, stretch.condition))
        if kept is not None:
            kept[done] = page
        yield page


def pages_with(
    session: Session,
    entry: Entry,
    columns: Collection[str],
    words: list[int],
    blocks: Ints,
    reach: int,
) -> Iterator[Page]:
    """The blocks' sentences that have one of a few rare words, with so many on each side.

    The first pages are of few blocks, so that a search can stop early.
    """
    names = sorted({WORD, *columns})
    has_word = " OR ".join(f"list_contains(ids, {w})" for w in words)
    # A sentence's neighbours may lie in another block, so those go whole.
    for some in np.split(blocks, [] if reach else PAGE_ENDS.compress(len(blocks) > PAGE_ENDS)):
        condition = f"{_among(some)} AND ({has_word})"
        if reach:
            around = np.unique(np.add.outer(some, np.arange(-reach, reach + 1)))
            condition = f"""{_among(around)} AND (document, position) IN (
                SELECT (document, position + unnest(range({-reach}, {reach + 1}))::INTEGER)
                FROM {SENTENCES.of(entry)}
                WHERE {condition}
                )"""
        if len(some) and len(rows := _read(session, entry, names, condition)):
            yield Page.of(rows)


def _among(blocks: Ints) -> str:
    return f"block IN (SELECT unnest({blocks.tolist()}::INTEGER[]))"


def _read(session: Session, entry: Entry, names: list[str], condition: str) -> pa.Table:
    """The rows nearly always come in order, which is much quicker to check than to ask for."""
    rows = session.table(
        f"""SELECT document, position, {", ".join(names)}
        FROM {SENTENCES.of(entry)}
        WHERE {condition}"""
    )
    places = as_numpy(rows["document"]).astype(np.int64) << 32 | as_numpy(rows["position"])
    return rows if (np.diff(places) > 0).all() else rows.take(np.argsort(places, kind="stable"))
