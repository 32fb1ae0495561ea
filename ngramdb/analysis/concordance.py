"""Keyword-in-context lines: which of a pattern's matches are shown, and in what order."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.analysis.collocates import check_span
from ngramdb.analysis.contexts import Contexts
from ngramdb.analysis.forms import ids_of_form, with_form
from ngramdb.commands import counting
from ngramdb.display.results import Concordance
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.runtime.arrays import Ints, as_lists, as_numpy, offsets_of, ranges
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.case import are_in_case
from ngramdb.search.counts import stored_uses
from ngramdb.search.matching import Hits, Near, matches
from ngramdb.search.misses import explain_doubts, explain_misses, has_hits
from ngramdb.search.pattern import Pattern
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import through
from ngramdb.store.metadata import selection
from ngramdb.store.metadata.fields import ID
from ngramdb.store.pages import WORD
from ngramdb.store.sql import identifier, limit_clause
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import spellings

log = logging.getLogger("ngramdb")

_SORTS = {"position": "", "left": "L1,L2,L3", "right": "R1,R2,R3"}
_COLUMNS = ("document", "left", "match", "right", "sentence", "position")
# The columns of the table `hits` that put it in the order of the text. A hit starts at a `place` in
# a `sentence`, and ends before `stop` in the sentence `last`.
_IN_TEXT = "document, sentence, place, last, stop"
_HITS_AT_ONCE = 50_000

SIFTED_AT_ONCE = 5_000  # The fewest hits whose case is checked in one step.


def concordance(session: Session, entry: Entry, options: counting.Concordance) -> Concordance:
    """The lines that are shown, and the number of all the hits if that is known."""
    entry.require_sentences("concordance")
    check_whole("`width`", options.width, 0, 100_000)
    check_whole("`seed`", options.seed, 0, 2**64)
    check_whole("`offset`", options.offset, 0)
    if options.sample is not None:
        check_whole("`sample`", options.sample, 1)
    if options.form is None and (options.slot is not None or options.layer is not None):
        raise UsageError("`slot` and `layer` say how to read `form`, so they need it.")
    keys, cut = _sort_keys(options.sort), limit_clause(options.limit)
    shown = [options.show] if isinstance(options.show, str) else options.show
    fields = selection.shown_fields(session, entry, shown)
    pattern = Pattern.of(
        session,
        through(session, entry, options.layer),
        options.phrase,
        literal=options.literal,
        regex=options.regex,
        cql=options.cql,
        slot=options.slot,
        ignore_case=not options.case_sensitive,
        is_sifted=options.case_sensitive,
    )
    near = _near_word(session, entry, options)

    order = "".join(f"key_{place}, " for place in range(len(keys))) + _IN_TEXT
    # Only the first `enough` hits by `first_order` can be shown. A sample goes by random lots.
    first_order, enough = order, options.limit + options.offset if options.limit else None
    if options.sample:
        first_order, enough = "lot", options.sample
    # Where the corpus folds case, only the written text has it.
    is_sifted = options.case_sensitive and entry.settings.lowercase
    hits: int | None = _collect(
        entry, pattern, near, options, keys, first_order, None if is_sifted else enough
    )
    if is_sifted:
        hits = _sift(entry, pattern, near, options, first_order, enough)
    sample = f"ORDER BY lot LIMIT {options.sample}" if options.sample else ""
    session.temporary(
        "hits",
        f"""SELECT row_number() OVER (ORDER BY {order}) - 1 AS hit, {_IN_TEXT}
        FROM (FROM (FROM hits {sample}) ORDER BY {order} {cut} OFFSET {options.offset})""",
    )
    size = session.value("SELECT count(*) FROM hits")
    if hits == 0:
        _explain(pattern, near, options, is_sifted)
    else:
        explain_doubts([pattern])
        log.info("%s.", _summary(size, hits))
    return Concordance(_lines(session, entry, size, options.width, *fields), hits)


def _summary(shown: int, hits: int | None) -> str:
    if hits is None:
        return f"{shown:,} of more"
    in_all = "1 hit" if hits == 1 else f"{hits:,} hits"
    return in_all if shown == hits else f"{shown:,} of {in_all}"


def _near_word(session: Session, entry: Entry, options: counting.Concordance) -> Near | None:
    """The word that hits must have nearby. Its case matters just when the pattern's does."""
    if options.near is None:
        return None
    check_span(options.left, options.right)
    ignore_case = not options.case_sensitive
    near = Pattern.of_token(
        session, entry, options.near, "`near`", ignore_case=ignore_case, in_pieces=True
    )
    return Near(near, options.left, options.right)


def _explain(
    pattern: Pattern, near: Near | None, options: counting.Concordance, is_sifted: bool
) -> None:
    """Say why there are no hits."""
    if near and not has_hits(near.word):
        explain_misses([near.word], {})
    else:
        limits = {
            "where": options.where,
            "near": near,
            "form": options.form is not None,
            "case_sensitive": is_sifted,
        }
        explain_misses([pattern], limits)


def _sort_keys(sort: str | Sequence[str]) -> list[int | None]:
    """How far to the right of the match each word is, or to the left; None for the match."""
    listed = _SORTS.get(sort, sort).replace(",", " ").split() if isinstance(sort, str) else sort
    keys: list[int | None] = []
    for key in listed:
        found = re.fullmatch(r"(?i)match|([LR])([1-9]\d?)", key)
        if found is None:
            raise OptionError(
                f"`sort` cannot be '{key}'. Give position, left or right, or a list such as "
                "R1,L2,match: the first word to the right, the second to the left, the match."
            )
        keys.append(int(found[2]) * (1 if found[1] in "Rr" else -1) if found[1] else None)
    return keys


def _collect(
    entry: Entry,
    pattern: Pattern,
    near: Near | None,
    options: counting.Concordance,
    keys: list[int | None],
    order: str,
    enough: int | None,
) -> int:
    """Fill the table `hits` with each page's first `enough`. Gives the number of all the hits."""
    session, total, lots = pattern.session, 0, np.random.default_rng(options.seed)
    keyed = "".join(f", {'[0]' if key is None else 0} AS key_{i}" for i, key in enumerate(keys))
    places = ", ".join(f"0 AS {name}" for name in _IN_TEXT.split(", "))
    session.temporary("hits", f"SELECT {places}, 0e0 AS lot{keyed} LIMIT 0")
    documents = selection.matching(session, entry, options.where)

    def is_full() -> bool:
        """In the order of the text, no later hit can take the place of one that is found."""
        return enough is not None and order == _IN_TEXT and total >= enough

    for hits in _hits(pattern, documents, near, options.form):
        is_only_counted = is_full()
        total += len(hits.start)
        if is_only_counted:
            continue
        page = hits.page
        found = {
            "document": hits.document,
            "sentence": page.position.take(hits.sentence),
            "place": hits.start - page.offsets.take(hits.sentence),
            "last": page.position.take(hits.last),
            "stop": hits.stop - page.offsets.take(hits.last),
            "lot": lots.random(len(hits.start)),
        } | {f"key_{i}": _ranks(session, entry, hits, key) for i, key in enumerate(keys)}
        best = f"ORDER BY {order} LIMIT {enough}" if enough else ""
        session.run(f"INSERT INTO hits FROM found {best}", found=pa.table(found))
        # The search stops here, if the counts can say how many hits there are in all.
        is_whole = options.where is None and options.near is None and options.form is None
        if is_full() and is_whole and (stored := stored_uses(pattern)):
            return stored
    return total


def _hits(
    pattern: Pattern, documents: str | None, near: Near | None, form: str | None
) -> Iterator[Hits]:
    """The pattern's hits, some at a time. With a `form`, only those that take it."""
    ids = None if form is None else ids_of_form(pattern.session, pattern.entry, form)
    for hits in matches(pattern, documents, near, also=[WORD]):
        if ids is not None:
            hits = with_form(hits, pattern, ids)
        if len(hits.start):
            yield from hits.in_parts()


def _ranks(session: Session, entry: Entry, hits: Hits, key: int | None) -> Ints | pa.Array:
    """For each hit, the alphabetical rank of a sort key's word, or 0 outside the sentence."""
    page, vocabulary = hits.page, WORDS.of(entry)

    def alphabetical() -> Ints:
        lowered = pc.utf8_lower(spellings(session, vocabulary))
        return as_numpy(pc.rank(lowered, tiebreaker="dense")).astype(np.int32)

    ranks = session.cached(("alphabetical", vocabulary), alphabetical)
    if key is None:
        lengths = hits.stop - hits.start
        return as_lists(
            ranks.take(page.columns[WORD].take(ranges(hits.start, lengths))), offsets_of(lengths)
        )
    if key > 0:
        places = hits.stop + key - 1
        is_inside = places < page.offsets.take(hits.last + 1)
    else:
        places = hits.start + key
        is_inside = places >= page.offsets.take(hits.sentence)
    return np.where(is_inside, ranks.take(page.columns[WORD].take(places, mode="clip")), 0)


def _sift(
    entry: Entry,
    pattern: Pattern,
    near: Near | None,
    options: counting.Concordance,
    order: str,
    enough: int | None,
) -> int | None:
    """Keep the hits that have the pattern's case. Gives their number, if all were looked at."""
    session, kept, done = pattern.session, [np.zeros(0, np.int64)], 0
    session.temporary(
        "hits", f"SELECT row_number() OVER (ORDER BY {order}) - 1 AS hit, * FROM hits"
    )
    size = session.value("SELECT count(*) FROM hits")
    while done < size and not (enough and sum(map(len, kept)) >= enough):
        step = max(SIFTED_AT_ONCE, min(done, _HITS_AT_ONCE))
        contexts = Contexts.fetch(session, entry, done, done + step, 0)()
        passes = are_in_case(contexts.hits, pattern, near, contexts.written)
        kept.append(done + np.flatnonzero(passes))
        done += step
    passed = pa.table({"hit": np.concatenate(kept)})
    session.temporary(
        "hits", "SELECT * EXCLUDE (hit) FROM hits SEMI JOIN passed USING (hit)", passed=passed
    )
    return len(passed) if done >= size else None


def _lines(
    session: Session, entry: Entry, size: int, width: int, fields: list[str], described: str
) -> Iterator[pa.Table]:
    """The `size` rows of `hits` as lines, with some `fields` of the query `described`."""
    named = "".join(
        f", d.{identifier(each)} AS {identifier(f'meta_{each}' if each in _COLUMNS else each)}"
        for each in fields
    )

    def fetched(first: int) -> tuple[pa.Table, Callable[[], Contexts]]:
        stop = first + _HITS_AT_ONCE
        rows = session.table(
            f"""SELECT d.document, h.sentence, h.place + 1 AS position{named}
            FROM hits h
            JOIN (\n{described}\n) d ON d.{ID} = h.document
            WHERE h.hit >= {first} AND h.hit < {stop}
            ORDER BY h.hit"""
        )
        return rows, Contexts.fetch(session, entry, first, stop, width)

    def lines(parts: tuple[pa.Table, Callable[[], Contexts]]) -> pa.Table:
        rows, contexts = parts
        for place, column in enumerate(contexts().cut(width), 1):
            rows = rows.add_column(place, _COLUMNS[place], column)
        return rows

    return in_parallel(lines, map(fetched, range(0, max(size, 1), _HITS_AT_ONCE)), session.threads)
