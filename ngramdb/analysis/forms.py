"""The forms that a pattern's hits take, or that fill one of its slots, whatever their lengths.

Each distinct form gets an id, as if it were a word, so that it can be listed as words are.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints, as_lists, offsets_of, ranges
from ngramdb.search.matching import Hits, matches
from ngramdb.search.pattern import Pattern
from ngramdb.search.tree import Mark
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.pages import WORD
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import look_up


class Forms(NamedTuple):
    """Queries and tables for a pattern's forms. A form's id is its key, `w0`."""

    vocabulary: str  # Each form's `id` and `word`, which is its tokens with a space between.
    counted: str  # Each form's key and `count`.
    places: str  # The key and the `document` of each hit.
    hits: int


def forms_of(pattern: Pattern, documents: str | None, n: int | None) -> Forms:
    """The forms in the selected `documents`; only those of `n` tokens, if that is given.

    A marker that every match of the whole pattern begins or ends with is part of the form.
    """
    session, entry = pattern.session, pattern.entry
    opening = [Mark.OPENS.value] if _always_has(pattern, Mark.OPENS, 0) else []
    closing = [Mark.CLOSES.value] if _always_has(pattern, Mark.CLOSES, -1) else []
    session.temporary("matched", "SELECT 0 AS document, [0] AS ids, 0::BIGINT AS uses LIMIT 0")
    for hits in (part for page in matches(pattern, documents) for part in page.in_parts()):
        start, stop = _extent(hits, pattern)
        ids = hits.page.columns[entry.layer or WORD].take(ranges(start, stop - start))
        lists = as_lists(ids.astype(np.int32), offsets_of(stop - start))
        session.run(
            f"""INSERT INTO matched
            SELECT document, list_concat({opening}, ids, {closing}) AS form, count(*)
            FROM found
            WHERE {"true" if n is None else f"len(form) = {n}"}
            GROUP BY ALL""",
            found=pa.table({"document": hits.document, "ids": lists}),
        )
    session.temporary(
        "numbered",
        f"""SELECT (row_number() OVER () + {FIRST_WORD})::INTEGER AS w0, ids, sum(uses) AS count
        FROM matched
        GROUP BY ids""",
    )
    vocabulary = session.temporary(
        "forms",
        f"""WITH tokens AS (
        SELECT w0, unnest(ids) AS id, generate_subscripts(ids, 1) AS place FROM numbered
        )
        SELECT w0 AS id, coalesce(string_agg(word, ' ' ORDER BY place), '') AS word
        FROM numbered
        LEFT JOIN (FROM tokens JOIN {WORDS.of(entry)} USING (id)) USING (w0)
        GROUP BY w0""",
    )
    return Forms(
        vocabulary,
        "SELECT w0, count::BIGINT AS count FROM numbered",
        "SELECT w0, document, unnest(range(uses)) AS use FROM matched JOIN numbered USING (ids)",
        int(session.value("SELECT coalesce(sum(count), 0) FROM numbered")),
    )


def ids_of_form(session: Session, entry: Entry, form: str) -> Ints:
    """The ids of a `form`'s tokens, which have spaces between them. Markers are left out."""
    settings = entry.settings
    tokens = [token for token in form.split(" ") if token and token not in settings.markers]
    if settings.lowercase:
        tokens = [settings.rules.lower_token(token) for token in tokens]
    ids: Ints = look_up(session, WORDS.of(entry), tokens)
    return ids


def with_form(hits: Hits, pattern: Pattern, ids: Ints) -> Hits:
    """Those of the pattern's `hits` that `forms_of` counts as the form with these `ids`."""
    start, stop = _extent(hits, pattern)
    column = hits.page.columns[pattern.entry.layer or WORD]
    chosen = np.flatnonzero(stop - start == len(ids))
    for place, wanted in enumerate(ids):
        chosen = chosen[column.take(start[chosen] + place) == wanted]
    return hits.only(chosen)


def _extent(hits: Hits, pattern: Pattern) -> tuple[Ints, Ints]:
    """Where each hit's form starts and stops: around its slot if it has one, or else all of it."""
    return (hits.slot_start, hits.slot_stop) if pattern.slot else (hits.start, hits.stop)


def _always_has(pattern: Pattern, mark: Mark, place: int) -> bool:
    return not pattern.slot and all(steps[place] is mark for steps in pattern.sequences)
