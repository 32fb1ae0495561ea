"""Compute a part's back-off form in SQL, from its method's own formulas.

An order at a time, runs of whole contexts are read from the store. The rows laid out so far give
each n-gram its context's number and its probability at the order below. One query does the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.ingest.counting.grouping import dropped_by_context
from ngramdb.ingest.counting.singletons import are_alone
from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.workspace import BYTES_A_ROW, Workspace
from ngramdb.models.live.methods.method import Level, Step
from ngramdb.models.live.part import Part
from ngramdb.runtime.arrays import Flags, Ints, as_numpy
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.store.catalogue import ARPA
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, START, ZONE, ZONED_FROM, columns, key, unpadded
from ngramdb.store.sql import with_steps
from ngramdb.store.tables import ARPA_LINES, COUNTS, DROPPED, SPECTRA

Chunk = dict[str, Any]


def size_of(session: Session, part: Part) -> int:
    """How many n-grams it has."""
    rows = f"SELECT sum(types) FROM {SPECTRA.of(part.entry)}"
    if part.entry.kind == ARPA:
        rows = f"SELECT count(*) FROM {ARPA_LINES.of(part.entry)}"
    query = f"{rows} WHERE n <= {part.order}"
    return int(session.cached(query, lambda: session.value(query) or 0))


def fits_in_memory(session: Session, rows: int) -> bool:
    """Whether a form of so many `rows` can be made in the session's memory."""
    return rows * BYTES_A_ROW < 0.4 * session.memory


def workspace_for(session: Session, rows: int) -> Workspace:
    """Room for forms of so many `rows`: in memory if they fit, and else in scratch files."""
    folder = None if fits_in_memory(session, rows) else session.file.spill_folder
    return Workspace(folder, session.memory, session.threads)


def stored(part: Part, n: int, where: str = "true") -> str:
    """Order n's key and `count`, with its `continuation` or else its given numbers."""
    if part.entry.kind == ARPA:
        return f"""SELECT {columns(key(n))}, 1 AS count, probability,
            nullif(pow(10, backoff), 1) AS weight
            FROM {ARPA_LINES.of(part.entry)}
            WHERE n = {n}"""
    zone = ", zone" if n >= ZONED_FROM and part.entry.has_whole_counts else ""
    return f"""SELECT {columns(key(n))}, count, continuation{zone}
        FROM {COUNTS[n].of(part.entry)}
        WHERE {unpadded(n)} AND {where}"""


def _closed(session: Session, rows: Callable[[int], str], order: int) -> dict[int, str]:
    """For each order above 1, a table of the rows, and of NULLs for the parts that they lack."""
    tables: dict[int, str] = {}
    for n in range(order, 1, -1):
        names, select = columns(key(n)), rows(n)
        if n < order:
            parts = (
                f"SELECT {columns(key(n + 1)[i : i + n])} FROM {tables[n + 1]}" for i in (0, 1)
            )
            select = f"FROM ({select}) FULL JOIN ({' UNION '.join(parts)}) USING ({names})"
        zone = f", {ZONE} AS zone" if n >= ZONED_FROM else ""
        session.temporary("unsorted", select)  # Joining and sorting at once takes more memory.
        tables[n] = session.temporary(
            f"closed_{n}", f"SELECT *{zone} FROM unsorted ORDER BY {_run(n)}"
        )
    return tables


def _add_order(
    session: Session,
    form: Form,
    rows: str,
    select: Callable[[str], str],
    compute: Callable[[pa.Table, Ints, Ints], Chunk],
) -> None:
    """`compute` gets what `select` gives for a run of the rows, and their contexts and suffixes."""
    n = len(form.layers) + 1
    runs, sizes = session.arrays(f"SELECT {_run(n)}, count(*) FROM {rows} GROUP BY ALL ORDER BY 1")
    index = form.planned(int(sizes.sum()))
    lasts = np.flatnonzero(np.diff(np.cumsum(sizes) // form.space.rows_at_once, append=-1))

    def read() -> Iterator[pa.Table]:
        for done, (first, last) in enumerate(zip([0, *lasts + 1], lasts, strict=False)):
            report(f"Computing order {n}", done / len(lasts))
            yield session.table(select(f"{_run(n)} BETWEEN {runs[first]} AND {runs[last]}"))

    def work(found: pa.Table) -> Chunk:
        words = [as_numpy(found[w]) for w in reversed(key(n))]
        contexts, suffixes = form.located(words)
        own = {"key": index.mixed(contexts, words[-1]), "suffix": suffixes.astype(np.int32)}
        return own | compute(found, contexts, suffixes)

    form.add(int(sizes.sum()), in_parallel(work, read(), session.threads))


def form_of(
    session: Session,
    part: Part,
    space: Workspace,
    cuts: Sequence[int] = (),
    shares: bool = False,
    total: float | None = None,
) -> Form:
    """The part's back-off form.

    Args:
        session, part: The model, and where its counts are.
        space: Room for the form.
        cuts: An n-gram whose count is at most its order's has no row, unless a longer one needs it.
        shares: Whether each row is to have its `share`, which is its count over the `total`.
        total: By default, the sum of the unigrams' counts.
    """
    cuts, is_whole = cuts or [0] * part.order, part.entry.has_whole_counts
    ids = as_numpy(part.unigram_table(session).rows["w0"])
    probability, seen = part.first_level(session, np.append(np.arange(ids.max() + 1), -1))
    form = Form(space, [Layer(probability, seen > 0, np.full(len(seen), np.nan))])
    form.reads_lower_levels = part.method.reads_lower_levels
    if (unseen := part.method.after_unseen_context(part.levels[-1])) not in (None, "1"):
        form.unseen = session.value(f"SELECT {unseen}::DOUBLE")
    words = session.table(stored(part, 1))
    if is_given := part.entry.kind == ARPA:
        form.layers[0].backoff[as_numpy(words["w0"])] = as_numpy(words["weight"])
        start = f"SELECT probability FROM ({stored(part, 1)}) WHERE w0 = {START}"
        probability[-1] = 0  # The file does not say what a word that it never saw would have.
        form.start_log10 = session.value(start) or 0.0
    counts = np.bincount(as_numpy(words["w0"]), as_numpy(words["count"]), len(seen))
    total = total or counts.sum()
    if shares:
        form.layers[0].share = counts / total
    if cuts[0]:
        cut_words(form.layers[0], ids[ids >= 0], counts > cuts[0])

    levels = {
        level.n: replace(level, is_pruned=level.is_pruned or cut > 0)
        for level, cut in zip(part.levels, cuts, strict=True)
    }

    def kept(n: int, within: str = "true") -> str:
        return _kept(part, levels[n], cuts[n - 1], within)

    def select(n: int, within: str) -> str:
        level = levels[n]
        value = "probability" if is_given else part.method.counted(n, part.order)[0]
        wanted = f"{columns(key(n))}, {value} AS {level.count}"
        if level.is_pruned:
            wanted += f", {level['rest']}, {level['lost']}"
        if not is_whole:
            wanted += ", count IS NOT NULL AS listed"
        if shares:
            wanted += f", coalesce(count, 0) / {total} AS share"
        if is_given:
            wanted += ", weight AS backoff"
        rows = kept(n, within) if is_whole else f"FROM {tables[n]} WHERE {within}"
        return f"SELECT {wanted} FROM (\n{rows}\n)"

    tables = {} if is_whole else _closed(session, kept, part.order)
    for n in range(2, part.order + 1):
        rows = tables.get(n, f"({stored(part, n, f'count > {cuts[n - 1]}')})")
        compute = partial(_computed, session, part, levels[n], form.layers[-1])
        _add_order(session, form, rows, partial(select, n), compute)
    return form


def _kept(part: Part, level: Level, cut: int, within: str) -> str:
    """The rows above the cut. As in lmplz, the others go to their context's leftover."""
    n = level.n
    kept = stored(part, n, f"{within} AND count > {cut}")
    if not level.is_pruned:
        return kept
    dropped = dropped_by_context(n, kept, stored(part, n, f"{within} AND count <= {cut}"))
    earlier = f"FROM {DROPPED.of(part.entry)} WHERE n = {n}"
    return part.method.with_rest(level, kept, f"{dropped}\nUNION ALL BY NAME\n{earlier}")


def cut_words(layer: Layer, ids: Ints, are_kept: Any) -> None:
    """The words that stay share equally what the others had. Theirs is then no probability."""
    stays = (ids < FIRST_WORD) | are_kept[ids]
    layer.probability[ids[stays]] += layer.probability[ids[~stays]].sum() / stays.sum()
    layer.probability[ids[~stays]] = 0
    layer.listed[ids[~stays]] = False


def _run(n: int) -> str:
    """A column that rows are stored in the order of, and that never parts a context."""
    return "zone" if n >= ZONED_FROM else "w1"


def _computed(
    session: Session,
    part: Part,
    level: Level,
    below: Layer,
    found: pa.Table,
    contexts: Ints,
    suffixes: Ints,
) -> Chunk:
    """The rows' probabilities. Their contexts' weights go straight to the layer below."""
    # Contexts that were seen just once all have the same sums. They go by the number -1, and the
    # first stands for the rest, which keeps most rows of a high order out of the GROUP BY.
    groups = contexts.astype(np.int32)
    is_alike = _are_seen_once(part, level, found, groups)
    groups = np.where(is_alike, -1, groups)
    is_summed = ~is_alike
    is_summed[is_alike.argmax()] = True
    events = {
        "place": np.arange(len(contexts), dtype=np.int32),
        "context": groups,
        "is_summed": is_summed,
        level["lower"]: below.probability.take(suffixes),
        **{
            name: found[name]
            for name in (level.count, level["rest"], level["lost"])
            if name in found.column_names
        },
    }
    if part.entry.kind == ARPA:
        events["weight"] = pa.array(weights := below.backoff.take(contexts), mask=np.isnan(weights))
    with session.aside() as aside:
        place, probability, weights = aside.arrays(_query(part, level), events=pa.table(events))
    chunk = {
        name: as_numpy(found[name])
        for name in ("listed", "share", "backoff")
        if name in found.column_names
    }
    chunk["probability"] = np.empty(len(place))
    chunk["probability"][place] = probability
    below.backoff[contexts.take(place)] = weights
    return chunk


def _are_seen_once(part: Part, level: Level, found: pa.Table, contexts: Ints) -> Flags:
    """Most of the rows that are their context's only one and have a count of 1.

    None is flagged if a context's sums depend on more than its rows' counts.
    """
    reads_lower = any(level["lower"] in sql for sql in part.method.sums(level).values())
    if part.entry.kind == ARPA or level.is_pruned or reads_lower:
        return np.zeros(len(contexts), bool)
    is_one: Flags = as_numpy(found[level.count]) == 1
    return is_one & are_alone(contexts)


def _query(part: Part, level: Level) -> str:
    n, method = level.n, part.method
    term, leftover = method.term(level), level["leftover"]
    source = f"LEFT JOIN contexts_{n} USING (context)"
    steps = {f"seen_{n}": f"FROM events WHERE is_summed AND {level.count} IS NOT NULL"}
    if part.entry.kind == ARPA:
        leftover, source = "weight", ""
    else:
        steps[f"contexts_{n}"] = method.contexts(level, ["context"], str)
    weight = f"coalesce({leftover}, {method.after_unseen_context(level) or 1})::DOUBLE"
    folded = method.fold(level["lower"], [Step(level, term, leftover)])
    return with_steps(steps, f"SELECT place, {folded}::DOUBLE, {weight}\nFROM events\n{source}")
