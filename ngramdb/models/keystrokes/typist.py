"""A typist who takes each word, with one key, as soon as it is among `complete`'s suggestions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ngramdb.commands.modelling import Complete
from ngramdb.display.notebook import html_table
from ngramdb.errors import OptionError, check_whole
from ngramdb.models import when_to_freeze
from ngramdb.models.cache.batches import Stretch, stretches
from ngramdb.models.cache.formula import Cache
from ngramdb.models.completion import suggestions
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.keystrokes.offers import NEVER, Offers
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import check
from ngramdb.text.places import chunk_places, token_places
from ngramdb.text.sentences import Batch
from ngramdb.text.tokenizers.subwords import Subwords

MAX_LIMIT = 100

_WORD_OR_MARK = re.compile(r"\w+(?:['’]\w+)*|\S")


@dataclass(frozen=True)
class Keystrokes:
    """The keys that a text takes without suggestions and with them, and the share that is saved."""

    characters: int
    keystrokes: int
    saved: float

    def _repr_html_(self) -> str:
        return html_table("Keystrokes", asdict(self))


class _Typed(NamedTuple):
    """Some words of a text."""

    keys: Ints  # What each takes unaided, with the space or the sentence's end if one follows.
    offered_after: Ints  # How many of its characters are typed when it is offered, or NEVER.

    def keys_saved(self) -> int:
        """How many fewer keys they take if each is chosen, with one, when it is offered."""
        saved = np.maximum(self.keys - self.offered_after - 1, 0)
        return int(saved[self.offered_after != NEVER].sum())


def keystrokes(
    model: Scorer, cache: Cache | None, batches: Iterable[Batch], limit: int
) -> Keystrokes:
    """What it takes to type the `batches`, if the `model` and any `cache` offer `limit` words."""
    check_whole("`limit`", limit, 1, MAX_LIMIT)
    settings = model.settings
    in_pieces = isinstance(settings.rules, Subwords)
    if settings.rules.marks_spaces and not in_pieces:
        raise OptionError(
            f"keystrokes needs a model that offers words, and under {settings.spell('tokenizer')} "
            "it offers single characters."
        )
    characters = saved = tokens = 0
    for stretch in stretches(batches, settings, cache):
        text = stretch.batch.text
        if not len(text):
            continue
        tokens += len(stretch.batch.tokens.indices)
        model = _frozen_if_due(model, tokens)
        typed = (_typed_in_pieces if in_pieces else _typed)(model, cache, stretch, limit)
        characters += pc.sum(pc.utf8_length(text)).as_py() + len(text)
        saved += typed.keys_saved()
    return Keystrokes(characters, characters - saved, saved / characters)


def _frozen_if_due(model: Scorer, tokens: int) -> Scorer:
    """A frozen copy of a live `model`, if so many `tokens` repay that."""
    ngrams, cost = model.ngrams_to_freeze(), tokens * when_to_freeze.cost_of_few(1)
    if not (ngrams and when_to_freeze.is_due(cost, ngrams, model.order)):
        return model
    parts = model.frozen_parts(model.workspace(), np.float64)
    return Frozen(parts, model.words, model.settings, model.gives_probabilities, model.sums_to_one)


def _typed(model: Scorer, cache: Cache | None, stretch: Stretch, limit: int) -> _Typed:
    """The tokens of a model of whole words."""
    batch, rules = stretch.batch, model.settings.rules
    chunks = chunk_places(batch.text, rules)
    places = token_places(chunks, batch.tokens, rules)
    keys = places.end - places.start + np.isin(places.end, chunks.end)
    return _Typed(keys, Offers(model, cache, stretch, limit).characters_typed())


def _typed_in_pieces(model: Scorer, cache: Cache | None, stretch: Stretch, limit: int) -> _Typed:
    """The words and marks under a subword model, which has to search anew at each key."""

    def offered_after(before: str, word: str, earlier: list[str]) -> int:
        for size in range(len(word)):
            check()
            options = Complete(before + word[:size], limit=limit, partial=size > 0)
            offers = suggestions(model, options, cache, earlier)
            if model.settings.rules.fold(word) in (each.completion.strip() for each in offers):
                return size
        return NEVER

    keys, sizes = [], []
    sentences = stretch.batch.text.to_pylist()
    for text, earlier in zip(sentences, _earlier_tokens(model, cache, stretch), strict=True):
        for found in _WORD_OR_MARK.finditer(text):
            has_space = not text[found.end() : found.end() + 1].strip()
            keys.append(len(found[0]) + has_space)
            sizes.append(offered_after(text[: found.start()], found[0], earlier))
    return _Typed(np.array(keys, int), np.array(sizes, int))


def _earlier_tokens(model: Scorer, cache: Cache | None, stretch: Stretch) -> Iterator[list[str]]:
    """For each sentence, the tokens of its document that the `cache` needs from before it."""
    tokens = stretch.batch.tokens
    if cache is None:
        yield from ([] for _ in tokens.lengths)
        return
    for first in stretch.places(model.settings).take(tokens.offsets[:-1]):
        since = max(stretch.documents.searchsorted(stretch.documents[first]), first - cache.reach)
        yield stretch.spellings.take(stretch.words[since:first]).to_pylist()
