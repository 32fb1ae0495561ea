"""How many n-grams there are, which are commonest, and how many have each count."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from ngramdb.analysis.ranking import Listing
from ngramdb.errors import OptionError
from ngramdb.models.methods.simple_good_turing import smoothed_counts
from ngramdb.store import ngrams, selection
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.layout import END, NONE, START, columns, key
from ngramdb.store.session import Session
from ngramdb.store.sql import union_all
from ngramdb.store.tables import ARPA_LINES, WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.tokenizers.queries import pattern_slots


def info(session: Session, entry: Entry) -> pa.Table:
    if entry.kind == ARPA:
        return session.table(
            f"""SELECT n, count(*) AS types, NULL::BIGINT AS total, NULL::BIGINT AS singletons
            FROM {ARPA_LINES.of(entry)}
            GROUP BY n
            ORDER BY n"""
        )
    orders = union_all(
        f"""SELECT {n} AS n, count(*) AS types, coalesce(sum(count), 0)::BIGINT AS total,
        count(*) FILTER (count = 1) AS singletons
        FROM (\n{ngrams.counted(entry, n, markers=True)}\n)"""
        for n in range(1, entry.order + 1)
    )
    return session.table(f"FROM (\n{orders}\n) ORDER BY n")


def spectrum(session: Session, entry: Entry, n: int, markers: bool) -> pa.Table:
    entry.require_counts("spectrum")
    entry.require_order("`n`", n)
    counts = f"""SELECT count, count(*) AS types
        FROM (\n{ngrams.counted(entry, n, markers=markers)}\n)
        WHERE w0 <> {START}
        GROUP BY count"""
    return session.table(
        f"SELECT count, types, turing, smoothed FROM (\n{smoothed_counts(counts)}\n) ORDER BY count"
    )


def unseen_mass(spectrum: pa.Table) -> float:
    """N_1 / N"""
    pairs = dict(zip(spectrum["count"].to_pylist(), spectrum["types"].to_pylist(), strict=True))
    total = sum(count * types for count, types in pairs.items())
    return float(pairs.get(1, 0) / total) if total else 0.0


@dataclass(frozen=True)
class Top:
    """The n-grams that a call of `top` ranks."""

    session: Session
    entry: Entry
    listing: Listing
    n: int
    rows: str
    places: str
    prefixes: dict[str, Any]

    def ranked(self) -> Iterator[pa.Table]:
        vocabulary, shown = WORDS.of(self.entry), "count, share"
        return self.listing.ranked(
            self.session,
            vocabulary,
            self.n,
            self.rows,
            "count",
            shown,
            self.places,
            **self.prefixes,
        )

    def spectrum(self) -> pa.Table:
        return self.session.table(
            f"SELECT count, count(*) AS types FROM (\n{self.rows}\n) GROUP BY count",
            **self.prefixes,
        )


def top(
    session: Session,
    entry: Entry,
    n: int | None,
    match: str | None,
    markers: bool,
    padded: bool,
    listing: Listing,
) -> Top:
    entry.require_counts("top")
    if listing.documents:
        entry.require_sentences("`documents`")
    slots = pattern_slots(match, entry.settings) if match is not None else []
    if slots[:1] == [(entry.settings.start_token, False)] and padded and n:
        slots = slots[:1] * (n - len(slots)) + slots
    if n is not None and slots and n != len(slots):
        raise OptionError(f"`n` is {n}, but `match` '{match}' has {len(slots)} tokens.")
    n = (len(slots) or 1) if n is None else n
    entry.require_order("`n`", n)
    markers = (
        markers or padded or any((marker, False) in slots for marker in entry.settings.markers)
    )

    vocabulary = WORDS.of(entry)
    listing = replace(listing, punctuation=listing.punctuation or match is not None)
    conditions, prefixes = [listing.allowed(session, entry, vocabulary, key(n))], {}
    ids = look_up(session, vocabulary, [text for text, _ in slots]).tolist() if slots else []
    for name, (text, is_prefix), id in zip(reversed(key(n)), slots, ids, strict=False):
        if not is_prefix:
            conditions.append(f"{name} = {id}")
        elif text:
            prefixes[name] = text
            words = f"SELECT id FROM {vocabulary} WHERE id > {END} AND starts_with(word, ${name})"
            conditions.append(f"{name} IN ({words})")

    documents = selection.matching(session, entry, listing.where)
    counted = ngrams.counted(entry, n, markers=markers, documents=documents)
    margin = (n - 1) * (padded and entry.settings.marked)
    places = ngrams.occurrences(
        entry, n, markers=markers, margin=margin, condition=selection.in_selection(documents)
    )
    if margin:
        counted = ngrams.padded(entry, n, documents)
        starts = columns(f"if({w} = {NONE}, {START}, {w}) AS {w}" for w in key(n))
        places = f"SELECT document, {starts} FROM (\n{places}\n)"
    rows = f"""WITH counted AS (\n{counted}\n)
        SELECT *, count / (SELECT sum(count) FROM counted) AS share
        FROM counted
        WHERE {" AND ".join(conditions)}"""
    return Top(session, entry, listing, n, rows, places, prefixes)
