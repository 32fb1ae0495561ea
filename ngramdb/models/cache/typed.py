"""A model with the cache of one typed document, for `prob`, `next` and `complete`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.cache.formula import ORDERS, Cache, Counts
from ngramdb.models.cache.new_words import NewWords
from ngramdb.models.mixing import log10_of
from ngramdb.models.scorer import Scorer
from ngramdb.models.sorted_words import SortedWords, have_prefix
from ngramdb.runtime.arrays import Flags, Floats, Ints, as_numpy, strings
from ngramdb.text.ids import NONE, START
from ngramdb.text.settings import Settings

T = TypeVar("T")


def adapted(model: Scorer, cache: Cache | None, document: Sequence[str]) -> Scorer:
    """The `model` once the tokens of a `document` are typed. With no `cache`, it is unchanged."""
    return model if cache is None else Adapted(model, cache, document)


class Adapted(Scorer):
    """Its words are the `model`'s and then the `document`'s new ones.

    It can be asked about any context, but its cache stays that of the document.
    """

    def __init__(self, model: Scorer, cache: Cache, document: Sequence[str]) -> None:
        self._model, self._cache = model, cache
        start = model.settings.start_token
        backwards = (token for token in reversed(document) if token != start)
        recent = list(islice(backwards, cache.reach))[::-1]
        encoded = pc.dictionary_encode(strings(recent))
        self._new = NewWords(model, encoded.dictionary)
        self._recent = self._new.ids.take(as_numpy(encoded.indices))

        held = encoded.indices[-cache.size :].unique()
        self._held_words = encoded.dictionary.take(held)
        self._held_ids = self._new.ids.take(as_numpy(held))
        self._kept: dict[str, Any] = {}

    @property
    def settings(self) -> Settings:
        return self._model.settings

    @property
    def order(self) -> int:
        """A context must reach the cache's two tokens, and a start marker may follow each."""
        return max(self._model.order, 2 * (ORDERS - 1) + 1)

    @property
    def gives_probabilities(self) -> bool:
        return True

    @cached_property
    def words(self) -> pa.Array:
        return pa.concat_arrays([self._model.words.cast(pa.string()), self._new.words])

    @property
    def sorted_words(self) -> SortedWords:
        return _WithNewSpellings(self._model.sorted_words, self._new.words)

    def words_for(self, ids: Ints) -> pa.Array:
        return self._new.words_for(ids)

    def ids(self, words: pa.Array | Sequence[str]) -> tuple[Ints, Flags]:
        """A word that the document lacks too gets the id after the last, which is in no n-gram."""
        ids, is_unknown = self._model.ids(words)
        asked = words if isinstance(words, pa.Array) else strings(words)
        places = pc.index_in(asked, self._new.words).fill_null(len(self._new.words))
        return np.where(is_unknown, self._new.first_id + as_numpy(places), ids), is_unknown

    def kept(self, name: str, make: Callable[[], T]) -> T:
        if not len(self._new.words):
            return self._model.kept(name, make)
        if name not in self._kept:
            self._kept[name] = make()
        found: T = self._kept[name]
        return found

    def probability(self, word: int, context: Sequence[int]) -> float:
        """A new word that the cache does not predict is scored as <unk>, as it is in a text."""
        words = np.array([word])
        own = self._model.probability(int(self._new.as_the_models(words)[0]), self._own(context))
        return float(self._mixed(context, words, np.array([own]))[0])

    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        """A new word has only what the cache gives it, so that all the words sum to one."""
        own = self._model.distribution(self._own(context), self._new.as_the_models(words))
        return self._mixed(context, words, np.where(self._new.are_new(words), 0, own))

    def steps(self, contexts: Ints, words: Ints) -> Floats:
        rows = zip(words.tolist(), contexts.tolist(), strict=True)
        return log10_of(np.array([self.probability(word, context) for word, context in rows]))

    # The cache scales all the words that it does not hold alike. So the best words are among the
    # model's best and those that it holds.

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        return np.union1d(self._model.candidates(self._own(context), best), self._held_ids)

    def starting_with(
        self, context: Sequence[int], prefixes: Collection[str], best: int | None
    ) -> Ints:
        held = self._held_ids[have_prefix(self._held_words, prefixes)]
        others = self._model.starting_with(self._own(context), prefixes, best)
        return np.concatenate([held, others[~np.isin(others, held)]])

    def _is_not_a_whole_model(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("the cache of one typed document cannot score a text or be written out.")

    sentences = fingerprint = workspace = frozen_parts = one_form = _is_not_a_whole_model

    def _own(self, context: Sequence[int]) -> list[int]:
        """The `context` as the model sees it: no further back than the sentence's start."""
        seen = [id for id in context[: self._model.order - 1] if id != NONE]
        if START in seen:
            del seen[seen.index(START) + 1 :]
        own: list[int] = self._new.as_the_models(np.array(seen, np.int64)).tolist()
        return own

    def _mixed(self, context: Sequence[int], words: Ints, own: Floats) -> Floats:
        """The probabilities of `words` after a `context`, where the model gives them `own`."""
        counts = Counts(*np.zeros((2, ORDERS, len(words)), np.int32))
        for row, followers in enumerate(self._followers(context)):
            counts.contexts[row] = len(followers)
            counts.ngrams[row] = followers.searchsorted(words, "right")
            counts.ngrams[row] -= followers.searchsorted(words, "left")
        return self._cache.probability(own, self._new.are_new(words), counts)

    def _followers(self, context: Sequence[int]) -> Iterator[Ints]:
        """The sorted tokens in the cache; then those after the context's last word; and so on."""
        recent = self._recent
        places = np.arange(max(len(recent) - self._cache.size, 0), len(recent))
        yield np.sort(recent[places])
        before = [id for id in context if id not in (START, NONE)][: ORDERS - 1]
        for distance, id in enumerate(before, 1):
            places = places[places >= distance]
            places = places[recent[places - distance] == id]
            yield np.sort(recent[places])


class _WithNewSpellings(SortedWords):
    """The `known` words, which are not sorted again. Searches by spelling find the `new` too."""

    def __init__(self, known: SortedWords, new: pa.Array) -> None:
        vars(self).update(vars(known))
        self._new = SortedWords(new, np.arange(len(new)))

    def has_prefix(self, prefix: str) -> bool:
        return super().has_prefix(prefix) or self._new.has_prefix(prefix)

    def characters_after(self, prefix: str) -> Iterator[str]:
        found = {*super().characters_after(prefix), *self._new.characters_after(prefix)}
        return iter(sorted(found))
