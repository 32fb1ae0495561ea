"""Queries for a corpus's n-grams, from its counts or from its sentences."""

from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import (
    END,
    NONE,
    START,
    columns,
    key,
    unpadded,
    without_markers,
)
from ngramdb.store.metadata.selection import in_selection
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS, LENGTHS, SENTENCES


def counted(entry: Entry, n: int, *, markers: bool = False, documents: str | None = None) -> str:
    """Each n-gram's key and `count`, in the whole corpus or in a selection of its documents."""
    if documents is None and n <= entry.order and not entry.layer:
        return f"""SELECT {columns(key(n))}, count
            FROM {COUNTS[n].of(entry)}
            WHERE {unpadded(n) if markers else without_markers(n)}"""
    return f"""SELECT {columns(key(n))}, count(*) AS count
        FROM (\n{occurrences(entry, n, markers=markers, condition=in_selection(documents))}\n)
        GROUP BY ALL"""


def total(entry: Entry, n: int, markers: bool, documents: str | None) -> str:
    """How many n-grams the sentences have, from their lengths alone."""
    lengths = LENGTHS.of(entry)
    if documents or entry.layer:
        lengths = f"""(SELECT len(ids) AS tokens, 1 AS sentences
            FROM {SENTENCES.of(entry)} WHERE {in_selection(documents)})"""
    added = 2 if markers and entry.settings.marked else 0
    each = f"greatest(tokens + {added - n + 1}, 0)"
    return f"(SELECT sum({each} * sentences) FROM {lengths})"


def padded(entry: Entry, n: int, documents: str | None = None) -> str:
    """As `counted`, as if each sentence began with n start markers."""
    return union_all(
        f"""SELECT {columns([*key(m), *(f"{START} AS w{i}" for i in range(m, n))])}, count
        FROM (\n{counted(entry, m, markers=True, documents=documents)}\n)
        WHERE {f"w{m - 1} = {START}" if m < n else "true"}"""
        for m in range(n, 0, -1)
    )


def occurrences(
    entry: Entry, n: int, *, markers: bool = False, margin: int = 0, condition: str = "true"
) -> str:
    """A row for each n-gram in the sentences: `document`, `position`, `place` and its key.

    `place` is that of its first word, from 0; the start marker stands at -1. A `margin` of that
    many NONE ids is laid on both sides of each sentence.
    """
    lead, trail = [NONE] * margin, [NONE] * margin
    if markers and entry.settings.marked:
        lead, trail = [*lead, START], [END, *trail]
    ids = f"list_concat({lead}, ids, {trail})" if lead else "ids"
    words = ",\n".join(f"unnest(ids[{n - i}:{-1 - i}]) AS w{i}" for i in range(n))
    return f"""SELECT document, position,
        unnest(range({-len(lead)}, len(ids) - {n - 1 + len(lead)})) AS place,
        {words}
        FROM (
        SELECT document, position, {ids} AS ids
        FROM {SENTENCES.of(entry)}
        WHERE {condition}
        )
        WHERE len(ids) >= {n}"""


def spelled(vocabulary: str, rows: str, names: list[str], label: str = "ngram") -> str:
    """The rows, with the words of the named id columns (last word first) as one more column."""
    joins = "".join(f"\nJOIN {vocabulary} {name}_word ON {name}_word.id = {name}" for name in names)
    text = " || ' ' || ".join(f"{name}_word.word" for name in reversed(names))
    return f"SELECT {text} AS {label}, coded.*\nFROM (\n{rows}\n) coded{joins}"
