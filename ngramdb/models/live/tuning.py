"""Fit Jelinek-Mercer's weights to held-out text by EM."""

import logging
from dataclasses import replace

import pyarrow as pa

from ngramdb.models.live.methods.jelinek_mercer import DEFAULT_WEIGHT, JelinekMercer
from ngramdb.models.live.methods.method import Step
from ngramdb.models.live.mixture import resolve
from ngramdb.models.live.part import Part
from ngramdb.models.mixing import Weights, converge
from ngramdb.models.recipe import Recipe
from ngramdb.store.catalogue import ARPA
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns
from ngramdb.store.sql import exact_sum, number, with_steps
from ngramdb.text.tokens import Tokens
from ngramdb.text.windows import Windows

log = logging.getLogger("ngramdb")

_HIGHEST_WEIGHT = 1 - 1e-6  # At 1, unseen words would have no probability.


def with_fitted_levels(session: Session, recipe: Recipe, text: list[Tokens]) -> Recipe:
    """The recipe, with the weights for each corpus that make the text likeliest."""
    corpora, methods = zip(*recipe.live_parts, strict=True)
    live = replace(recipe, corpora=corpora, methods=methods, weights=(1.0,) * len(corpora))
    model = resolve(session, live)
    held_out: list[Windows] = []
    for tokens in text:
        ids, marked = model.ids(tokens.words)[0].take(tokens.indices), model.settings.marked
        held_out += model.windows(ids, tokens.offsets, start=marked, end=marked)
    fitted = dict(zip(recipe.corpora, recipe.methods, strict=True))
    for name, part in zip(corpora, model.parts, strict=True):
        if part.entry.kind != ARPA:
            fitted[name] = JelinekMercer(weights := _fit_levels(session, part, held_out))
            shown = ", ".join(f"{weight:.6g}" for weight in weights)
            log.info("Fitted for '%s': `weights=[%s]`", part.entry.name, shown)
    return replace(recipe, methods=tuple(fitted.values()))


def _fit_levels(session: Session, part: Part, held_out: list[Windows]) -> Weights:
    """`part` has equal weights, so a level's term over its weight is the relative frequency."""
    method, levels = part.method, part.levels
    steps, source, _ = part.joined(part.unigram_table(session), "events")
    terms = ["term_1", *(method.term(level) for level in levels[1:])]
    seen = ["true", *(f"{level.total} > 0" for level in levels[1:])]
    frequencies = columns(
        f"if({is_seen}, coalesce({term}, 0) / {DEFAULT_WEIGHT}, NULL) AS f{n}, "
        f"{f'{level.dropped} / {level.total}' if n > 1 else 0} AS dropped{n}"
        for n, (level, term, is_seen) in enumerate(zip(levels, terms, seen, strict=True), 1)
    )
    events = ({w: part.own(ids) for w, ids in each.columns().items()} for each in held_out)
    query = with_steps(steps, f"SELECT {frequencies}\n{source}")
    session.temporary("held_out", query, events=pa.concat_tables(map(pa.table, events)))

    def expected(weights: Weights) -> Weights:
        folds, shares = [f"{method.floor(levels[0])} AS p0"], []
        for level, weight in zip(levels, weights, strict=True):
            n = level.n
            own, passed = (f"{number(weight)} * {name}{n}" for name in ("f", "dropped"))
            left = f"{number(1 - weight)} + {passed} + 0 * f{n}"
            folds.append(f"{method.fold(f'p{n - 1}', [Step(level, own, left)])} AS p{n}")
            folds.append(f"coalesce({left}, 1) AS left{n}")
            # How much of a token's probability passes through level n, and how much stops there.
            reach = "".join(f" * left{m}" for m in range(n + 1, len(levels) + 1))
            reach = f"{reach} / p{len(levels)}"
            stops, passes = f"({own} + {passed} * p{n - 1})", f"(p{n} + 0 * f{n})"
            shares.append(f"{exact_sum(stops + reach)} / {exact_sum(passes + reach)}")
        select = f"SELECT {columns(shares)}\nFROM (SELECT *, {columns(folds)} FROM held_out)"
        return tuple(
            min(new, _HIGHEST_WEIGHT) if new is not None and new >= 0 else old
            for new, old in zip(session.rows(select)[0], weights, strict=True)
        )

    return converge(expected, (DEFAULT_WEIGHT,) * len(levels))
