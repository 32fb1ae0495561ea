"""One context at a time: the probability of a word, and the likeliest next words."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import Query
from ngramdb.errors import InputError, check_whole
from ngramdb.models.cache.formula import Cache
from ngramdb.models.cache.typed import adapted
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Floats, Ints, as_numpy, top_places
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.text.ids import FIRST_WORD, START
from ngramdb.text.queries import context_tokens, query_tokens
from ngramdb.text.settings import Settings

_MANY_TIES = 100  # Beyond so many, Arrow picks the first words sooner than Python sorts them.


@dataclass(frozen=True)
class Probability:
    """A word's probability, with the `context` and the `word` as they were read."""

    context: str
    word: str
    probability: float
    log10: float


class Likely(NamedTuple):
    """A word that may come next."""

    id: int
    word: str
    probability: float


def asked_ngram(settings: Settings, word: Query, context: Query) -> list[str]:
    """The context's tokens, and then the word."""
    tokens = context_tokens(context, settings)
    asked = query_tokens(word, settings, inside=tokens[-1:] not in ([], [settings.start_token]))
    if len(asked) != 1:
        raise InputError(
            f"prob takes one word, but '{word}' is {len(asked)} tokens under "
            f"{settings.spell('tokenizer')}.\nGive the words before the last as `context`, "
            "or use score for a phrase."
        )
    return tokens + asked


def prob(model: Scorer, word: Query, context: Query, cache: Cache | None) -> Probability:
    """The model's probability of a word after a context, which is the document of any `cache`."""
    tokens = asked_ngram(model.settings, word, context)
    model = adapted(model, cache, tokens[:-1])
    id, *before = model.ids(tokens[::-1][: model.order])[0].tolist()
    probability = 0.0 if id == START else model.probability(id, before)
    log10 = math.log10(probability) if probability else -math.inf
    return Probability(" ".join(tokens[:-1]), tokens[-1], probability, log10)


def next_words(
    model: Scorer, context: Query, prefix: str, limit: int | None, cache: Cache | None
) -> pa.Table:
    """The `limit` likeliest words after a context, of those that start with `prefix`."""
    tokens = context_tokens(context, model.settings)
    model = adapted(model, cache, tokens)
    prefix = model.settings.rules.clean(prefix, "`prefix`")
    check_whole("`limit`", limit or 0, 0)
    prefixes = model.settings.rules.forms(prefix) if prefix else [""]
    ids, probabilities = _best(model, history(model, tokens), limit, prefixes, words_only=False)
    rows = pa.table({"word": model.words_for(ids), "probability": probabilities})
    return rows.sort_by([("probability", "descending"), ("word", "ascending")])[: limit or None]


def likeliest(
    model: Scorer, context: list[int], limit: int | None, prefixes: Collection[str] = ("",)
) -> list[Likely]:
    """The likeliest words that have any of the `prefixes`, but for the end marker and <unk>."""
    ids, probabilities = _best(model, context, limit, prefixes, words_only=True)
    words = model.words_for(ids)
    if limit and len(ids) > _MANY_TIES + limit:
        rows = pa.table({"probability": -probabilities, "word": words})
        first = as_numpy(
            pc.select_k_unstable(rows, limit, [(name, "ascending") for name in rows.column_names])
        )
        ids, words, probabilities = ids[first], words.take(first), probabilities[first]
    found = map(Likely, ids.tolist(), words.to_pylist(), probabilities.tolist())
    return sorted(found, key=lambda each: (-each.probability, each.word))[: limit or None]


def _best(
    model: Scorer,
    context: list[int],
    limit: int | None,
    prefixes: Collection[str],
    *,
    words_only: bool,
) -> tuple[Ints, Floats]:
    """The ids and the probabilities of the likeliest, with all that tie for the last place."""
    # The end marker and <unk> may be among the best.
    ids = model.starting_with(context, prefixes, limit + 2 if limit else None)
    if words_only:
        ids = ids[ids >= FIRST_WORD]
    probabilities = model.distribution(context, ids)
    best = top_places(probabilities, limit)
    if words_only:
        best = best[probabilities[best] > 0]
    return ids[best], probabilities[best]


def history(model: Scorer, tokens: list[str]) -> list[int]:
    """The ids of the tokens that the model can see, nearest first."""
    ids: list[int] = model.ids(tokens[::-1][: model.order - 1])[0].tolist()
    return ids


def highest_order(length: int, opens: bool) -> int:
    """With no order given, a short context inside a sentence has the model of its own length."""
    return MAX_ORDER if opens else length + 1
