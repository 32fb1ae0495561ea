"""The commonest n-grams, of all or of those that fit a pattern."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ngramdb.analysis.ranking import Listing, Ranks, Spread
from ngramdb.errors import OptionError, check_whole
from ngramdb.search.matching import Hits, matches
from ngramdb.search.misses import has_hits
from ngramdb.search.pattern import Pattern
from ngramdb.search.syntax import Mark
from ngramdb.store import ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, START, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.pages import WORD
from ngramdb.store.tables import SPECTRA, WORDS

log = logging.getLogger("ngramdb")

_POOLS = (20, 2000)  # Times the limit.


@dataclass(frozen=True)
class Top:
    """The n-grams that a call of `top` ranks."""

    session: Session
    entry: Entry
    listing: Listing
    ranks: Ranks
    spread: Spread
    is_stored: bool  # Whether the rows are the stored counts, whose spectrum is known.

    def ranked(self) -> Iterator[pa.Table]:
        """The first rows are looked for among the frequent n-grams alone."""
        session, names = self.session, columns(key(self.ranks.n))
        for least in self._thresholds():
            session.temporary("frequent", f"FROM (\n{self.ranks.rows}\n) WHERE count >= {least}")
            session.temporary(
                "frequent_words",
                f"FROM {WORDS.of(self.entry)} WHERE id IN (SELECT unnest([{names}]) FROM frequent)",
            )
            found = pa.concat_tables(self._ranked("FROM frequent", "frequent_words"))
            if len(found) == self.listing.limit:
                return iter([found])
        return self._ranked(self.ranks.rows, WORDS.of(self.entry))

    def _ranked(self, rows: str, words: str) -> Iterator[pa.Table]:
        ranks = self.ranks._replace(rows=self._allowed(rows, words))
        return self.listing.ranked(self.session, self.entry, words, ranks, self.spread)

    def _allowed(self, rows: str, words: str) -> str:
        allowed = self.listing.allowed(self.session, self.entry, words, key(self.ranks.n))
        return f"FROM (\n{rows}\n) WHERE {allowed}"

    def _thresholds(self) -> list[int]:
        """Counts that ever more n-grams reach, since markers and stop words may take most away."""
        if not (self.is_stored and self.listing.limit):
            return []
        counts, types = self.session.arrays(
            f"""SELECT count, types FROM {SPECTRA.of(self.entry)}
            WHERE n = {self.ranks.n} AND count > 1 AND types > 0
            ORDER BY count DESC"""
        )
        places = types.cumsum().searchsorted(np.array(_POOLS, float) * self.listing.limit)
        return list(dict.fromkeys(counts[places[places < len(counts)]].tolist()))

    def spectrum(self) -> pa.Table:
        rows = self._allowed(self.ranks.rows, WORDS.of(self.entry))
        return self.session.table(
            f"SELECT count, count(*) AS types FROM (\n{rows}\n) GROUP BY count"
        )


def top(
    session: Session,
    entry: Entry,
    n: int | None,
    pattern: Pattern | None,
    markers: bool,
    padded: bool,
    counts: tuple[int, int | None],
    spread: Spread,
    listing: Listing,
) -> Top:
    min_count, max_count = counts
    check_whole("`min_count`", min_count, 0)
    check_whole("`max_count`", min_count if max_count is None else max_count, min_count)
    check_whole("`min_documents`", spread.min_documents, 0)
    by_document = listing.documents or spread.dispersion or spread.min_documents > 1
    if by_document:
        entry.require_sentences("counting documents")
    any_marker = markers or padded  # Whether * may stand for one, which only n-grams can show.
    if pattern:
        if any_marker:  # Then `. *` ends in the marker, and does not go on past it.
            pattern = replace(
                pattern,
                sequences=[
                    tuple(item for item in each if item is not Mark.MAY_END)
                    for each in pattern.sequences
                ],
            )
        pattern, n = _of_length(pattern, n, padded)
        markers, listing = markers or pattern.has_markers, replace(listing, punctuation=True)
    n, markers = 1 if n is None else n, markers or padded
    entry.require_order("`n`", n)

    documents = selection.matching(session, entry, listing.where)
    chosen, margin = selection.in_selection(documents), (n - 1) * (padded and entry.settings.marked)
    counted = ngrams.counted(entry, n, markers=markers, documents=documents)
    places = ngrams.occurrences(entry, n, markers=markers, margin=margin, condition=chosen)
    if margin:
        counted = ngrams.padded(entry, n, documents)
        starts = columns(f"if({w} = {NONE}, {START}, {w}) AS {w}" for w in key(n))
        places = f"SELECT document, {starts} FROM (\n{places}\n)"
    total = f"(SELECT sum(count) FROM (\n{counted}\n))"
    if entry.kind == TEXT and not margin:
        total = ngrams.total(entry, n, markers, documents)
    if not documents:
        total = session.cached(("total", total), lambda: f"{session.value(f'SELECT {total}') or 0}")

    conditions = [f"count >= {max(min_count, spread.min_documents)}"]
    conditions += [] if max_count is None else [f"count <= {max_count}"]
    if pattern and (not pattern.is_in_ngrams or ((documents or by_document) and not any_marker)):
        places = f"FROM {_matched(pattern, n, documents)}"
        counted = f"SELECT {columns(key(n))}, count(*) AS count FROM ({places}) GROUP BY ALL"
    elif pattern:
        conditions.append(pattern.condition(n, any_marker=any_marker))
    tokens = ngrams.total(entry, 1, False, documents) if documents or entry.layer else entry.tokens
    rows = f"""WITH counted AS (\n{counted}\n)
        SELECT *, count / {total} AS share, count * 1e6 / {tokens} AS per_million
        FROM counted
        WHERE {" AND ".join(conditions)}"""
    ranks = Ranks(n, rows, "count", "count, share", places, documents, after=", per_million")
    is_stored = not (pattern or documents or entry.layer or margin or by_document)
    return Top(session, entry, listing, ranks, spread, is_stored)


def _of_length(pattern: Pattern, n: int | None, padded: bool) -> tuple[Pattern, int]:
    sequences = pattern.sequences
    if padded and n:  # Repeated start markers were read as one.
        sequences = [(Mark.OPENS,) * (n - len(s)) * (s[0] is Mark.OPENS) + s for s in sequences]
    lengths = replace(pattern, sequences=sequences).lengths
    if n is None and len(set(lengths)) > 1 and "|" in pattern.label:
        raise OptionError(
            f"`match` '{pattern.label}' has parts of different lengths. Choose one with `n`."
        )
    if n is not None and n not in lengths:
        raise OptionError(f"`n` is {n}, but `match` '{pattern.label}' has {lengths[0]} tokens.")
    if n is None and not pattern.entry.settings.rules.marks_spaces:
        # In a corpus of treebanks and plain text, `don't` is one token here and two there.
        for sequence, length in zip(sequences, lengths, strict=True):
            if length != lengths[0] and has_hits(replace(pattern, sequences=[sequence])):
                log.warning(
                    "The corpus also has '%s' in other tokens: `n=%d` lists those.",
                    pattern.label,
                    length,
                )
    n = n or lengths[0]
    fitting = [each for each, length in zip(sequences, lengths, strict=True) if length == n]
    return replace(pattern, sequences=fitting), n


def _matched(pattern: Pattern, n: int, documents: str | None) -> str:
    """A table of each match's `document` and key."""
    session, names = pattern.session, key(n)[::-1]
    session.temporary(
        "matched", f"SELECT 0 AS document, {columns(f'0 AS {w}' for w in names)} LIMIT 0"
    )

    def as_ngrams(hits: Hits, number: int) -> pa.Table:
        values, place, words = hits.page.columns[pattern.entry.layer or WORD], 0, []
        for item in pattern.sequences[number]:
            if not isinstance(item, Mark):
                words.append(values.take(hits.start + place))
                place += 1
            elif item is not Mark.MAY_END:
                words.append(np.full(len(hits.start), item.value))
        return pa.table([hits.document, *words], ["document", *names])

    for hits in matches(pattern, documents):
        for number in range(len(pattern.sequences)):
            found = as_ngrams(hits.only(hits.sequence == number), number)
            session.run("INSERT INTO matched FROM found", found=found)
    return "matched"
