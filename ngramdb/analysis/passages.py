"""The longest runs of tokens that a text shares with a corpus, from the n-grams that they share.

Consecutive shared n-grams make a stretch, on either side. The corpus's stretches are kept once,
however often they occur, and sorted suffixes then give each place its longest match among them.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.analysis.suffixes import longest_matches
from ngramdb.models.record_fields import FIELDS
from ngramdb.runtime.arrays import as_numpy, offsets_of, ranges, strings
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, columns, key
from ngramdb.store.tables import DOCUMENTS
from ngramdb.text.places import chunk_places, token_places
from ngramdb.text.tokens import Tokens

_TOKENS_AT_ONCE = 2_000_000

RUNS_AT_ONCE = 50_000  # How many passages are spelled in one step.


def find_runs(session: Session, n: int, is_itself: bool) -> None:
    """Fill `runs`, from `found_ngrams` and `held_ngrams`. Sources go by their numbers."""
    size = " + ".join(f"({w} <> {NONE})::BIGINT" for w in key(n))
    session.temporary(
        "runs",
        f"""SELECT number, source, {size} AS tokens, place - tokens + 1 AS start
        FROM found_ngrams
        WHERE w{n - 1} = {NONE}""",
    )
    shared = f"(FROM held_ngrams SEMI JOIN found_ngrams USING ({columns(key(n))}))"
    held = session.table(
        f"""SELECT ids,
        unnest(list_distinct([min(number), {"max" if is_itself else "min"}(number)])) AS number
        FROM (\n{_stretches(shared, n)}\n)
        GROUP BY ids
        ORDER BY number, ids"""
    )
    step = max(_TOKENS_AT_ONCE, pc.sum(pc.list_value_length(held["ids"])).as_py() or 0)
    session.temporary(
        "stretches",
        f"""SELECT *, (sum(len(ids)) OVER (ORDER BY start) // {step})::BIGINT AS part
        FROM (\n{_stretches("found_ngrams", n)}\n)""",
    )
    [parts] = session.arrays("SELECT DISTINCT part FROM stretches ORDER BY part")
    for done, part in enumerate(parts):
        report("Finding passages", done / len(parts))
        tested = session.table(f"FROM stretches WHERE part = {part} ORDER BY start")
        sizes = as_numpy(pc.list_value_length(tested["ids"]))
        lengths, sources = longest_matches(tested, held, is_itself)
        # A match that is only the rest of the one before it is not maximal.
        before = np.append(0, lengths[:-1])
        before[offsets_of(sizes)[:-1]] = 0
        runs = {
            "number": np.repeat(as_numpy(tested["number"]), sizes),
            "source": sources,
            "tokens": lengths,
            "start": ranges(as_numpy(tested["start"]), sizes),
        }
        found = pa.table(runs).filter((lengths >= n) & (before <= lengths))
        session.run("INSERT INTO runs FROM found", found=found)


def as_written(session: Session, entry: Entry) -> Iterator[pa.Table]:
    """`document`, `source`, `tokens` and `text`, in the order of the text."""
    session.temporary(
        "passages",
        f"""SELECT row_number() OVER (ORDER BY start) - 1 AS passage, start, document,
        s.name AS source, runs.tokens, fields
        FROM runs
        JOIN tested USING (number)
        JOIN (
        SELECT row_number() OVER (ORDER BY id) - 1 AS source, name FROM {DOCUMENTS.of(entry)}
        ) s USING (source)""",
    )
    [firsts] = session.arrays("SELECT place FROM tested_text ORDER BY place")
    for first in range(0, max(session.value("SELECT count(*) FROM passages"), 1), RUNS_AT_ONCE):
        rows = session.table(
            f"""SELECT start, document, source, tokens, fields AS "{FIELDS}" FROM passages
            WHERE passage >= {first} AND passage < {first + RUNS_AT_ONCE}
            ORDER BY passage"""
        )
        ends = as_numpy(rows["start"]), as_numpy(rows["start"]) + as_numpy(rows["tokens"]) - 1
        low, high = (firsts.searchsorted(each, "right") - 1 for each in ends)
        wanted = firsts.take(np.unique(ranges(low, high - low + 1)))
        sentences = session.table(
            "SELECT text, tokens FROM tested_text SEMI JOIN wanted USING (place) ORDER BY place",
            wanted=pa.table({"place": wanted}),
        )
        lists, rules = sentences["tokens"].combine_chunks(), entry.settings.rules
        coded = pc.dictionary_encode(lists.values)
        tokens = Tokens(coded.dictionary, as_numpy(coded.indices), as_numpy(lists.offsets))
        places = token_places(
            chunk_places(sentences["text"].combine_chunks(), rules), tokens, rules
        )
        numbers = ranges(wanted, tokens.lengths)
        start, end = (numbers.searchsorted(each) for each in ends)
        text = places._replace(start=places.start[start], end=places.end[end]).written()
        yield rows.drop_columns("start").add_column(3, "text", strings(text))


def _stretches(ngrams: str, n: int) -> str:
    """The `number`, `start` and `ids` of each run of consecutive n-grams."""
    lead = f"arg_min([{columns(key(n)[:0:-1])}], place) || " if n > 1 else ""
    return f"""SELECT number, min(place) - {n - 1} AS start, {lead}list(w0 ORDER BY place) AS ids
        FROM (
        SELECT *, place - row_number() OVER (ORDER BY place) AS stretch
        FROM {ngrams}
        WHERE w{n - 1} <> {NONE}
        )
        GROUP BY number, stretch"""
