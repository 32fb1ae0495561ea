"""Fit Jelinek-Mercer's weights, and a mixture's, to held-out text by EM."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.errors import OptionError
from ngramdb.ingest.counting.windows import Windows
from ngramdb.models.live.methods.jelinek_mercer import DEFAULT_WEIGHT, JelinekMercer
from ngramdb.models.live.methods.method import Step
from ngramdb.models.live.mixture import Mixture, resolve
from ngramdb.models.live.part import Part
from ngramdb.models.live.recipe import Recipe
from ngramdb.models.texts import Text, text_batches
from ngramdb.runtime.calls import check
from ngramdb.store.catalogue import ARPA
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns
from ngramdb.store.sql import exact_sum, number, with_steps

log = logging.getLogger("ngramdb")

_MOST_ROUNDS = 500
_TOLERANCE = 1e-6
_HIGHEST_WEIGHT = 1 - 1e-6  # At 1, unseen words would have no probability.

Weights = tuple[float, ...]


def tune(session: Session, recipe: Recipe, text: Text) -> Recipe:
    """The model with the weights that make the text likeliest."""
    fits_levels = recipe.method == JelinekMercer()
    if not fits_levels and len(recipe.corpora) == 1:
        raise OptionError(
            "`tune_on` fits the weights of `mix`, or of `smoothing='jelinek-mercer'` without "
            "`weights`. This model has none to fit."
        )
    model = resolve(session, recipe)
    held_out = [
        windows
        for batch in text_batches(session, model.parts[0].entry, text)
        for ids in [model.ids(batch.tokens.words)[0].take(batch.tokens.indices)]
        for windows in model.windows(ids, batch.tokens.offsets, *[model.settings.marked] * 2)
    ]
    methods = list(recipe.methods)
    for index, part in enumerate(model.parts):
        if fits_levels and part.entry.kind != ARPA:
            methods[index] = JelinekMercer(weights := _fit_levels(session, part, held_out))
            shown = ", ".join(f"{weight:.6g}" for weight in weights)
            log.info("Fitted for '%s': `weights=[%s]`", part.entry.name, shown)
    recipe = replace(recipe, methods=tuple(methods))
    if len(model.parts) > 1:
        recipe = replace(recipe, weights=_fit_mixture(resolve(session, recipe), held_out))
        pairs = zip(recipe.corpora, recipe.weights, strict=True)
        log.info("Fitted mixture weights: %s", ", ".join(f"{c}={w:.6g}" for c, w in pairs))
    return recipe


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

    return _converge(expected, (DEFAULT_WEIGHT,) * len(levels))


def _fit_mixture(model: Mixture, held_out: list[Windows]) -> Weights:
    parts = np.hstack([model.by_part(windows)[0] for windows in held_out])

    def expected(weights: Weights) -> Weights:
        shares = parts * np.array(weights)[:, None]
        shares = shares[:, shares.any(axis=0)]
        return (
            tuple((shares / shares.sum(axis=0)).mean(axis=1).tolist()) if shares.size else weights
        )

    # EM never lowers the likelihood, so from equal weights it ends no worse than they are.
    return _converge(expected, (1 / len(parts),) * len(parts))


def _converge(step: Callable[[Weights], Weights], weights: Weights) -> Weights:
    for _ in range(_MOST_ROUNDS):
        check()
        weights, before = step(weights), weights
        if max(abs(new - old) for new, old in zip(weights, before, strict=True)) < _TOLERANCE:
            break
    return weights
