"""One context at a time: the probability of a word, and the likeliest next words."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ngramdb.arrays import strings
from ngramdb.errors import InputError
from ngramdb.models.mixture import LanguageModel, resolve
from ngramdb.models.recipe import ModelSpec
from ngramdb.models.recursion import OneContext
from ngramdb.store import catalogue
from ngramdb.store.layout import FIRST_WORD, START
from ngramdb.store.sql import limit_clause
from ngramdb.store.store import Store
from ngramdb.tokenizers.queries import Query, query_tokens


@dataclass(frozen=True)
class Probability:
    context: str
    word: str
    probability: float
    log10: float


def prob(store: Store, spec: ModelSpec, word: Query, context: Query) -> Probability:
    model, tokens = _model_for(store, spec, context)
    asked = query_tokens(word, model.settings)
    if len(asked) != 1:
        raise InputError(
            f"prob takes one word, but '{word}' is {len(asked)} tokens under "
            f"{model.settings.spell('tokenizer')}.\nGive the words before the last as --context, "
            "or use score for a phrase."
        )
    ids = model.ids([*tokens, *asked][::-1][: model.order])
    probability = 0.0
    if ids[0] != START:
        parts = []
        for member in model.members:
            w0, *before = member.own(ids).tolist()
            select = member.part.probability(store, w0, OneContext(before))
            parts.append(f"(\n{select}\n)")
        probability = store.value(f"SELECT {model.mixed(parts)}" if parts[1:] else select)
    log10 = math.log10(probability) if probability else -math.inf
    return Probability(" ".join(tokens), asked[0], probability, log10)


def next_words(
    store: Store, spec: ModelSpec, context: Query, prefix: str, limit: int | None
) -> pa.Table:
    model, tokens = _model_for(store, spec, context)
    prefix = model.settings.rules.fold(model.settings.rules.clean(prefix, "--prefix"))
    rows = likeliest(model, history(model, tokens), limit, prefix)
    probabilities = pa.array([row[2] for row in rows], pa.float64())
    return pa.table({"word": strings([row[1] for row in rows]), "probability": probabilities})


def likeliest(
    model: LanguageModel,
    context: list[int],
    limit: int | None,
    prefix: str = "",
    words_only: bool = False,
) -> list[tuple[int, str, float]]:
    """Each word's id, text and probability; `words_only` leaves out the end marker and <unk>."""
    cut = limit_clause(limit)
    conditions = ["starts_with(word, $prefix)"] * bool(prefix)
    conditions += [f"id >= {FIRST_WORD} AND probability > 0"] * words_only
    best = limit + 2 if limit and not prefix else None
    return model.store.rows(
        f"""SELECT id, word, probability
        FROM (\n{model.distribution(context, best)}\n)
        WHERE {" AND ".join(conditions) or "true"}
        ORDER BY probability DESC, word {cut}""",
        prefix=prefix,
    )


def history(model: LanguageModel, tokens: list[str]) -> list[int]:
    """The ids of the tokens that the model can see, nearest first."""
    visible = tokens[::-1][: model.order - 1]
    ids: list[int] = np.asarray(model.ids(visible) if visible else []).tolist()
    return ids


def _model_for(store: Store, spec: ModelSpec, context: Query) -> tuple[LanguageModel, list[str]]:
    """With no order given, a short context inside a sentence has the model of its own length."""
    entries = [catalogue.get(store, component.corpus) for component in spec.components]
    settings = entries[0].settings
    tokens = query_tokens(context, settings)
    opens = tokens[:1] == [settings.start_token]
    if opens and not settings.marked:
        tokens, opens = tokens[1:], False
    is_short = len(tokens) + 1 < max(entry.order for entry in entries)
    highest = len(tokens) + 1 if spec.order is None and is_short and not opens else None
    return resolve(store, spec, highest), tokens
