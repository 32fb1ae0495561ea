"""One context at a time: the probability of a word, and the likeliest next words."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import Query
from ngramdb.errors import InputError, check_whole
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags, as_numpy, top_places
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.text.ids import FIRST_WORD, START
from ngramdb.text.queries import context_tokens, query_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import Tokenizer


@dataclass(frozen=True)
class Probability:
    """A word's probability, with the `context` and the `word` as they were read."""

    context: str
    word: str
    probability: float
    log10: float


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


def prob(model: Scorer, word: Query, context: Query) -> Probability:
    """The model's probability of a word after a context."""
    tokens = asked_ngram(model.settings, word, context)
    id, *before = model.ids(tokens[::-1][: model.order])[0].tolist()
    probability = 0.0 if id == START else model.probability(id, before)
    log10 = math.log10(probability) if probability else -math.inf
    return Probability(" ".join(tokens[:-1]), tokens[-1], probability, log10)


def next_words(model: Scorer, context: Query, prefix: str, limit: int | None) -> pa.Table:
    """The `limit` likeliest words after a context, of those that start with `prefix`."""
    tokens = context_tokens(context, model.settings)
    prefix = model.settings.rules.clean(prefix, "`prefix`")
    return likeliest(model, history(model, tokens), limit, prefix).drop_columns("id")


def likeliest(
    model: Scorer,
    context: list[int],
    limit: int | None,
    prefix: str = "",
    words_only: bool = False,
) -> pa.Table:
    """`id`, `word` and `probability`; `words_only` leaves out the end marker and <unk>."""
    check_whole("`limit`", limit or 0, 0)
    ids = model.candidates(context, limit + 2 if limit and not prefix else None)
    if prefix:
        ids = ids[have_prefix(model.words, prefix, model.settings.rules).take(ids)]
    if words_only:
        ids = ids[ids >= FIRST_WORD]
    probability = model.distribution(context, ids)
    best = top_places(probability, limit)
    best = best[probability[best] > 0] if words_only else best
    rows = pa.table(
        {"id": ids[best], "word": model.words_for(ids[best]), "probability": probability[best]}
    )
    return rows.sort_by([("probability", "descending"), ("word", "ascending")])[: limit or None]


def have_prefix(words: pa.Array, prefix: str, rules: Tokenizer) -> Flags:
    """Which of the `words` start with a typed `prefix`, in any way that the `rules` spell it."""
    found: Flags = np.any([as_numpy(pc.starts_with(words, f)) for f in rules.forms(prefix)], 0)
    return found


def history(model: Scorer, tokens: list[str]) -> list[int]:
    """The ids of the tokens that the model can see, nearest first."""
    ids: list[int] = model.ids(tokens[::-1][: model.order - 1])[0].tolist()
    return ids


def highest_order(length: int, opens: bool) -> int:
    """With no order given, a short context inside a sentence has the model of its own length."""
    return MAX_ORDER if opens else length + 1
