"""The commonest n-grams, of all or of those that fit a pattern."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ngramdb.analysis import frames
from ngramdb.analysis.forms import forms_of
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.search.counts import is_in_ngrams, ngram_condition
from ngramdb.search.matching import Hits, matches
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.search.steps import Steps
from ngramdb.search.tree import Mark
from ngramdb.store import ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, START, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.pages import WORD
from ngramdb.store.tables import SPECTRA, WORDS

# The first rows are looked for among the most frequent n-grams: so many times the limit, in turn.
POOLS = (20, 2000)

_ROWS_IN_FIGURE = 30


@dataclass(frozen=True)
class TopNgrams:
    """The n-grams that a call of `top` ranks."""

    listing: Listing
    options: counting.Top
    pattern: Pattern | None
    ranks: Ranks
    is_stored: bool  # Whether the rows are the stored counts, whose spectrum is known.
    forms: str | None = None  # If the keys are the ids of whole forms, the table that spells them.

    def rows(self) -> Iterator[pa.Table]:
        """The result. If a pattern leaves it empty, a warning says why."""
        if self.pattern is None:
            return self._best(self.options.limit)
        limits = self.listing.limits | {
            "n": self.options.n,
            "min_count": self.options.min_count > 1,
            "max_count": self.options.max_count,
            "min_documents": self.options.min_documents > 1,
        }
        return explained_if_empty(self._best(self.options.limit), self.pattern, limits)

    def first_rows(self) -> pa.Table:
        """As much of the result as a figure has room for."""
        limit = min(self.options.limit or _ROWS_IN_FIGURE, _ROWS_IN_FIGURE)
        return pa.concat_tables(self._best(limit))

    def spectrum(self) -> pa.Table:
        """How many of the n-grams (`types`) have each `count`."""
        rows = self._allowed(self.ranks.rows, self.forms or WORDS.of(self.listing.entry))
        return self.listing.session.table(
            f"SELECT count, count(*) AS types FROM (\n{rows}\n) GROUP BY count"
        )

    def _best(self, limit: int | None) -> Iterator[pa.Table]:
        session, vocabulary = self.listing.session, self.forms or WORDS.of(self.listing.entry)
        names = columns(key(self.ranks.n))
        for least in self._thresholds(limit):
            session.temporary("frequent", f"FROM (\n{self.ranks.rows}\n) WHERE count >= {least}")
            session.temporary(
                "frequent_words",
                f"FROM {vocabulary} WHERE id IN (SELECT unnest([{names}]) FROM frequent)",
            )
            found = pa.concat_tables(self._ranked("FROM frequent", "frequent_words", limit))
            if len(found) == limit:
                return iter([found])
        return self._ranked(self.ranks.rows, vocabulary, limit)

    def _ranked(self, rows: str, vocabulary: str, limit: int | None) -> Iterator[pa.Table]:
        return self.listing.ranked(
            vocabulary,
            self.ranks._replace(rows=self._allowed(rows, vocabulary)),
            limit,
            dispersion=self.options.dispersion,
            min_documents=self.options.min_documents,
            groups=self._groups,
        )

    @cached_property
    def _groups(self) -> str | None:
        """A table of each document's value of the field `dispersion_by`, if that is given."""
        field, listing = self.options.dispersion_by, self.listing
        if field is None:
            return None
        return selection.grouped_by(
            listing.session, listing.entry, field, option="`dispersion_by`"
        )[1]

    def _allowed(self, rows: str, vocabulary: str) -> str:
        if self.forms:
            return f"FROM (\n{rows}\n) WHERE {self.listing.allowed_forms(self.forms)}"
        return f"FROM (\n{rows}\n) WHERE {self.listing.allowed(vocabulary, key(self.ranks.n))}"

    def _thresholds(self, limit: int | None) -> list[int]:
        """Counts that ever more n-grams reach, since markers and stop words may take most away."""
        if not (self.is_stored and limit):
            return []
        counts, types = self.listing.session.arrays(
            f"""SELECT count, types FROM {SPECTRA.of(self.listing.entry)}
            WHERE n = {self.ranks.n} AND count > 1 AND types > 0
            ORDER BY count DESC"""
        )
        places = types.cumsum().searchsorted(np.array(POOLS, float) * limit)
        return list(dict.fromkeys(counts[places[places < len(counts)]].tolist()))


def top(session: Session, entry: Entry, options: counting.Top) -> TopNgrams:
    """Check the options, and prepare the queries for a corpus's commonest n-grams."""
    entry.require_counts("top")
    check_whole("`min_count`", options.min_count, 0)
    if options.max_count is not None:
        check_whole("`max_count`", options.max_count, options.min_count)
    check_whole("`min_documents`", options.min_documents, 0)
    if options.dispersion_by is not None:
        options = replace(options, dispersion=True)
    by_document = options.documents or options.dispersion or options.min_documents > 1
    if by_document:
        entry.require_sentences("counting documents")

    any_marker = options.markers or options.padded  # Then a * may stand for a marker.
    n = 1 if options.n is None else options.n
    asked = pattern = None  # As it was typed, and as n-grams of one length.
    if options.slot is not None and options.match is None:
        raise UsageError("`slot` is a part of a pattern, so it needs `match`.")
    if options.frames:
        return _top_frames(session, entry, options)
    if options.match is not None:
        asked = Pattern.of(
            session,
            entry,
            options.match,
            literal=options.literal,
            cql=options.cql,
            slot=options.slot,
        )
        if entry.kind == TEXT and not any_marker and not _has_one_stored_length(asked):
            return _top_forms(asked, options)
        if not asked.is_fixed:
            raise OptionError("`markers` and `padded` take no `slot`, and no quantifier.")
        pattern = _within_sentences(asked) if any_marker else asked
        pattern, n = _of_length(pattern, options.n, options.padded)
        options = replace(options, punctuation=True)  # The pattern says which tokens are wanted.
    entry.require_order("`n`", n)

    documents = selection.matching(session, entry, options.where)
    markers = any_marker or (pattern is not None and pattern.has_markers)
    is_padded = options.padded and entry.settings.marked and n > 1
    counted, places, total = _all_ngrams(entry, n, documents, markers=markers, is_padded=is_padded)
    if not documents:
        total = session.cached(("total", total), lambda: str(session.value(f"SELECT {total}") or 0))

    conditions = _count_conditions(options)
    if pattern:
        # The matcher is quicker than counting a selection, but only n-grams hold the markers.
        prefers_matcher = (documents or by_document) and not any_marker
        if is_in_ngrams(pattern) and not prefers_matcher:
            conditions.append(ngram_condition(pattern, n, any_marker=any_marker))
        else:
            places = f"FROM {_matched(pattern, n, documents)}"
            counted = f"SELECT {columns(key(n))}, count(*) AS count FROM ({places}) GROUP BY ALL"
    rows = _with_rates(entry, counted, total, documents, conditions)
    ranks = Ranks(
        n, rows, "count", ["count", "share"], places, documents, shown_last=("per_million",)
    )
    is_stored = not (pattern or documents or entry.layer or is_padded or by_document)
    return TopNgrams(Listing(session, entry, options), options, asked, ranks, is_stored)


def _has_one_stored_length(pattern: Pattern) -> bool:
    """Whether all its matches are n-grams of one order that the corpus counts."""
    lengths = set(pattern.lengths)
    return pattern.is_fixed and len(lengths) == 1 and min(lengths) <= pattern.entry.order


def _top_forms(pattern: Pattern, options: counting.Top) -> TopNgrams:
    """A form's share is of the n-grams of its length if all have one, and else of the hits."""
    session, entry = pattern.session, pattern.entry
    if options.n is not None:
        check_whole("`n`", options.n, 1)
        if pattern.is_fixed and options.n not in pattern.lengths:
            raise _other_length(pattern, options.n)
    documents = selection.matching(session, entry, options.where)
    forms = forms_of(pattern, documents, options.n)
    total = str(forms.hits)
    if pattern.is_fixed and (options.n or len(set(pattern.lengths)) == 1):
        total = ngrams.total(entry, options.n or pattern.lengths[0], pattern.has_markers, documents)
    rows = _with_rates(entry, forms.counted, total, documents, _count_conditions(options))
    ranks = Ranks(
        1, rows, "count", ["count", "share"], forms.places, documents, shown_last=("per_million",)
    )
    listing = Listing(session, entry, options)
    return TopNgrams(listing, options, pattern, ranks, is_stored=False, forms=forms.vocabulary)


def _top_frames(session: Session, entry: Entry, options: counting.Top) -> TopNgrams:
    """A frame's share is of all the n-grams. Any token may fill its slot, a stop word too."""
    if options.match is not None or options.padded:
        raise UsageError(
            "`frames` takes neither `match` nor `padded`. For one frame's fillers, give it as "
            "`match`, with `slot`."
        )
    n = frames.SHORTEST if options.n is None else options.n
    entry.require_order("`n`", n)
    if n < frames.SHORTEST:
        raise OptionError(f"a frame has a word on each side of its slot, so `n` cannot be {n}.")
    documents = selection.matching(session, entry, options.where)
    whole, uses, total = _all_ngrams(entry, n, documents, markers=options.markers, is_padded=False)
    counted = frames.counted_frames(session, whole, n, options.min_count)
    ranks = Ranks(
        n,
        _with_rates(entry, counted, total, documents, _count_conditions(options)),
        "count",
        ["count", "share"],
        frames.places_of_frames(uses, n),
        documents,
        shown_last=("per_million", "fillers"),
        spelling=frames.spelling_of_frames(entry),
    )
    return TopNgrams(Listing(session, entry, options), options, None, ranks, is_stored=False)


def _count_conditions(options: counting.Top) -> list[str]:
    """Each of these options is also named in `TopNgrams.rows`, to explain an empty list."""
    conditions = [f"count >= {max(options.min_count, options.min_documents)}"]
    if options.max_count is not None:
        conditions.append(f"count <= {options.max_count}")
    return conditions


def _with_rates(
    entry: Entry, counted: str, total: str, documents: str | None, conditions: list[str]
) -> str:
    """The `counted` rows that meet the `conditions`, with their shares of a `total`."""
    tokens = ngrams.total(entry, 1, False, documents) if documents or entry.layer else entry.tokens
    return f"""WITH counted AS (\n{counted}\n)
        SELECT *, count / {total} AS share, count * 1e6 / {tokens} AS per_million
        FROM counted
        WHERE {" AND ".join(conditions)}"""


def _other_length(pattern: Pattern, n: int) -> OptionError:
    return OptionError(
        f"`n` is {n}, but `match` '{pattern.label}' has {pattern.lengths[0]} tokens."
    )


def _all_ngrams(
    entry: Entry, n: int, documents: str | None, *, markers: bool, is_padded: bool
) -> tuple[str, str, str]:
    """SQL for each n-gram's `count`, for the `document` of each use, and for the counts' sum."""
    chosen = selection.in_selection(documents)
    if is_padded:
        counted = ngrams.padded(entry, n, documents)
        uses = ngrams.occurrences(entry, n, markers=markers, margin=n - 1, condition=chosen)
        starts = columns(f"if({w} = {NONE}, {START}, {w}) AS {w}" for w in key(n))
        places = f"SELECT document, {starts} FROM (\n{uses}\n)"
    else:
        counted = ngrams.counted(entry, n, markers=markers, documents=documents)
        places = ngrams.occurrences(entry, n, markers=markers, condition=chosen)
    if entry.kind == TEXT and not is_padded:
        return counted, places, ngrams.total(entry, n, markers, documents)
    return counted, places, f"(SELECT sum(count) FROM (\n{counted}\n))"


def _within_sentences(pattern: Pattern) -> Pattern:
    """So that `. *` ends in the end marker, and does not go on to the next sentence."""
    sequences: list[Steps] = [
        tuple(step for step in steps if step is not Mark.MAY_END) for steps in pattern.sequences
    ]
    return replace(pattern, sequences=sequences)


def _of_length(pattern: Pattern, n: int | None, padded: bool) -> tuple[Pattern, int]:
    """The pattern with only its sequences of `n` tokens, and `n`, by default the first's."""
    sequences = pattern.sequences
    if padded and n:  # Repeated start markers were read as one.
        sequences = [
            (Mark.OPENS,) * (n - len(steps)) + steps if steps[0] is Mark.OPENS else steps
            for steps in sequences
        ]
    lengths = replace(pattern, sequences=sequences).lengths
    if n is None and len(set(lengths)) > 1 and "|" in pattern.label:
        raise OptionError(
            f"`match` '{pattern.label}' has parts of different lengths. Choose one with `n`."
        )
    if n is not None and n not in lengths:
        raise _other_length(pattern, n)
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
