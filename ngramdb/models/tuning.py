"""Fit Jelinek-Mercer's weights, and a mixture's, to held-out text by EM."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import pyarrow as pa

from ngramdb.errors import OptionError
from ngramdb.models.methods.jelinek_mercer import JelinekMercer
from ngramdb.models.mixture import LanguageModel, resolve
from ngramdb.models.recipe import ModelSpec
from ngramdb.models.recursion import ContextsOf
from ngramdb.models.scoring import events_of
from ngramdb.models.texts import Text, text_batches
from ngramdb.store.catalogue import ARPA
from ngramdb.store.layout import columns
from ngramdb.store.sql import exact_sum, number, with_steps
from ngramdb.store.store import Store
from ngramdb.tokenizers.sentences import Batch

log = logging.getLogger("ngramdb")

_MOST_ROUNDS = 500
_TOLERANCE = 1e-6
_HIGHEST_WEIGHT = 1 - 1e-6  # At 1, unseen words would have no probability.

Weights = tuple[float, ...]


def tune(store: Store, spec: ModelSpec, text: Text) -> ModelSpec:
    """The model with the weights that make the text likeliest."""
    fits_levels = isinstance(spec.method, JelinekMercer) and spec.method.weights is None
    if not fits_levels and len(spec.components) == 1:
        raise OptionError(
            "--tune-on fits the weights of --mix, or of --smoothing jelinek-mercer without "
            "--weights. This model has none to fit."
        )
    model = resolve(store, spec)
    batches = list(text_batches(store, model.members[0].part.entry, text))
    components = list(spec.components)
    for index, member in enumerate(model.members):
        if fits_levels and member.part.entry.kind != ARPA:
            weights = _fit_levels(model.only(index), batches)
            components[index] = replace(components[index], method=JelinekMercer(weights))
            shown = ",".join(f"{weight:.6g}" for weight in weights)
            log.info("Fitted for '%s': --weights %s", components[index].corpus, shown)
    if len(components) > 1:
        model = resolve(store, replace(spec, components=tuple(components)))
        weights = _fit_mixture(model, batches)
        components = [replace(c, weight=w) for c, w in zip(components, weights, strict=True)]
        shown = ", ".join(f"{each.corpus}={each.weight:.6g}" for each in components)
        log.info("Fitted mixture weights: %s", shown)
    return replace(spec, components=tuple(components))


def _fit_levels(model: LanguageModel, batches: list[Batch]) -> Weights:
    """`model` has equal weights, so a level's term over its weight is the relative frequency."""
    member = model.members[0]
    recursion, levels = member.part.recursion, member.part.recursion.levels
    steps, source = recursion.joined("events", member.part.unigrams, ContextsOf("events"))
    terms = ["term_1", *(recursion.method.term(level) for level in levels[1:])]
    seen = ["true", *(f"{level.total} > 0" for level in levels[1:])]
    frequencies = columns(
        f"if({is_seen}, coalesce({term}, 0) / {JelinekMercer().weight(n)}, NULL) AS f{n}"
        for n, (term, is_seen) in enumerate(zip(terms, seen, strict=True), 1)
    )
    query = with_steps(steps, f"SELECT {frequencies}\n{source}")
    _collect(
        model.store,
        (
            (query, pa.table({w: member.own(ids) for w, ids in events.windows.columns().items()}))
            for batch in batches
            for events in events_of(model, batch)
        ),
    )

    def expected(weights: Weights) -> Weights:
        folds, shares = [f"{recursion.method.floor(levels[0])} AS p0"], []
        for level, weight in zip(levels, weights, strict=True):
            n = level.n
            own, left = f"{number(weight)} * f{n}", f"{number(1 - weight)} + 0 * f{n}"
            folds.append(f"{recursion.method.combine(level, own, left, f'p{n - 1}', '')} AS p{n}")
            folds.append(f"coalesce({left}, 1) AS left{n}")
            # How much of a token's probability passes through level n, and how much stops there.
            reach = "".join(f" * left{m}" for m in range(n + 1, len(levels) + 1))
            reach = f"{reach} / p{len(levels)}"
            shares.append(f"{exact_sum(own + reach)} / {exact_sum(f'(p{n} + 0 * f{n}){reach}')}")
        select = f"SELECT {columns(shares)}\nFROM (SELECT *, {columns(folds)} FROM held_out)"
        fitted = model.store.rows(select)[0]
        return tuple(
            min(new, _HIGHEST_WEIGHT) if new is not None and new >= 0 else old
            for new, old in zip(fitted, weights, strict=True)
        )

    return _converge(expected, (0.5,) * len(levels))


def _fit_mixture(model: LanguageModel, batches: list[Batch]) -> Weights:
    _collect(
        model.store,
        (model.scored(events.windows) for batch in batches for events in events_of(model, batch)),
    )

    def expected(weights: Weights) -> Weights:
        parts = [f"{number(weight)} * part_{i}" for i, weight in enumerate(weights)]
        shares = columns(f"{exact_sum(f'{part} / mixed')} / count(*)" for part in parts)
        fitted = model.store.rows(
            f"""SELECT {shares}
            FROM (SELECT *, {" + ".join(parts)} AS mixed FROM held_out)
            WHERE mixed > 0"""
        )[0]
        return weights if None in fitted else fitted

    # EM never lowers the likelihood, so from equal weights it ends no worse than they are.
    return _converge(expected, (1 / len(model.members),) * len(model.members))


def _collect(store: Store, queries: Iterable[tuple[str, pa.Table]]) -> None:
    """Put the rows of queries over `events` into the table `held_out`."""
    for index, (query, events) in enumerate(queries):
        if index:
            store.run(f"INSERT INTO held_out\n{query}", events=events)
        else:
            store.temporary("held_out", query, events=events)


def _converge(step: Callable[[Weights], Weights], weights: Weights) -> Weights:
    for _ in range(_MOST_ROUNDS):
        weights, before = step(weights), weights
        if max(abs(new - old) for new, old in zip(weights, before, strict=True)) < _TOLERANCE:
            break
    return weights
