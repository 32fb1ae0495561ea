"""Write a model as an ARPA file."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa

from ngramdb.arrays import sorted_by
from ngramdb.counting.thresholds import thresholds
from ngramdb.errors import CorpusError, OptionError
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.exchange.spelling import for_file
from ngramdb.exchange.writing import Speller, last_field, write_lines
from ngramdb.files.atomic import replacing
from ngramdb.files.paths import StrPath
from ngramdb.models.backoff_form import context_ranges, tabulate
from ngramdb.models.methods.registry import METHODS
from ngramdb.models.mixture import resolve
from ngramdb.models.recipe import Recipe
from ngramdb.models.scopes import ContextRange
from ngramdb.store.catalogue import COUNTED, Entry
from ngramdb.store.layout import START, columns, context, key
from ngramdb.store.session import Session
from ngramdb.store.tables import COUNTS
from ngramdb.threads.calls import report

_LOG10_OF_ZERO = -99
_BYTES_A_ROW = 600  # Of the memory limit, for a range to be sorted outside DuckDB.


def export_arpa(
    session: Session, recipe: Recipe, path: StrPath, prune: Sequence[int] | None
) -> None:
    if format_of(path) != ARPA_FILE:
        raise OptionError("a model is exported as .arpa. Counts have no smoothing options.")
    if not recipe.method.has_arpa_form:
        able = [name for name, method in METHODS.items() if method.has_arpa_form]
        raise OptionError(
            f"{recipe.method.name} has no ARPA form. These methods have one: {', '.join(able)}."
        )
    model = resolve(session, recipe)
    for part in model.parts:
        _check_exportable(session, part.entry, part.order)
    cuts = thresholds(prune, model.order)
    with replacing(path) as file:
        ranges = context_ranges(model)
        tabulate(model, cuts, ranges)
        sizes = [
            session.value(f"SELECT count(*) FROM listed_{n} WHERE kept") + (n == 1)
            for n in range(1, model.order + 1)
        ]
        while len(sizes) > 2 and not sizes[-1]:
            sizes.pop()
        header = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
        file.write(f"\\data\\\n{header}".encode())
        words = for_file(model.words, model.settings)
        for n in range(1, len(sizes) + 1):
            report("Writing", sum(sizes[: n - 1]) / sum(sizes))
            file.write(f"\n\\{n}-grams:\n".encode())
            is_highest, scopes = n == len(sizes), ranges if n > 1 else ranges[:1]
            rows = chain.from_iterable(_section(session, n, is_highest, each) for each in scopes)
            spell = Speller(words, n, "\t", "\n" * is_highest)
            write_lines(session, file, rows, partial(_pieces, spell))
        file.write(b"\n\\end\\\n")


def _check_exportable(session: Session, entry: Entry, order: int) -> None:
    entry.require_counts("an ARPA export")
    if not entry.settings.marked:
        raise CorpusError(
            f"an ARPA model needs sentences, but corpus '{entry.name}' has `sentences='none'`.\n"
            "Ingest the text with another `sentences`, or export its counts."
        )
    for n in range(2, order + 1) if entry.kind == COUNTED else ():
        listed = " AND ".join(f"lower.w{i} = g.w{i + 1}" for i in range(n - 1))
        if session.value(
            f"""SELECT 1 FROM {COUNTS[n].of(entry)} g
            ANTI JOIN {COUNTS[n - 1].of(entry)} lower ON {listed}
            LIMIT 1"""
        ):
            raise CorpusError(
                f"corpus '{entry.name}' has no sentences, and its imported counts have {n}-grams "
                "whose first words are not counted, so they make no ARPA model."
            )


def _section(session: Session, n: int, is_highest: bool, scope: ContextRange) -> Iterable[pa.Table]:
    listed = f"SELECT {columns(key(n))}, probability FROM listed_{n} WHERE kept"
    if n == 1:  # The start marker is never predicted; this is the line that lmplz gives it.
        listed += f" UNION ALL SELECT {START}, 1"
    numbers, weights = _log10("least(probability, 1)", "probability"), ""
    if not is_highest:
        numbers += ", " + _log10("coalesce(backoff, 1)", "backoff")
        shifted = columns(f"{w} AS w{i}" for i, w in enumerate(context(n + 1)))
        contexts = scope.restrict(n, f"SELECT {shifted}, backoff FROM weights_{n + 1}")
        weights = f"LEFT JOIN ({contexts}) USING ({columns(key(n))})"
    listed, order = scope.restrict(n, listed), [*context(n), "w0"]
    query = f"SELECT {columns(key(n))}, {numbers}\nFROM ({listed})\n{weights}"
    if n > 1 and session.value(f"SELECT count(*) FROM ({listed})") * _BYTES_A_ROW < session.memory:
        return [sorted_by(session.table(query), order)]
    return session.stream(f"{query}\nORDER BY {columns(order)}")


def _log10(value: str, name: str) -> str:
    return f"greatest(log10({value}), {_LOG10_OF_ZERO})::FLOAT AS {name}"


def _pieces(spell: Speller, rows: pa.Table) -> list[pa.Array]:
    backoff = [last_field(rows["backoff"])] if "backoff" in rows.column_names else []
    return [rows["probability"].combine_chunks().cast(pa.string()), spell(rows), *backoff]
