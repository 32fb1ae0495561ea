"""Make a recipe's model, and read text for it, for the length of one call.

This is the one place that tells live models from files. It loads the store only for the former.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ngramdb.commands.groups import Query
from ngramdb.errors import OptionError
from ngramdb.models.blend import Blend, Member
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.kept_blends import blend_of_files
from ngramdb.models.mixing import Mixer
from ngramdb.models.prediction import highest_order
from ngramdb.models.recipe import Recipe
from ngramdb.models.scoring import Perplexity, direct_perplexity, perplexities
from ngramdb.models.texts import Text, read_batches
from ngramdb.models.vocabulary import Vocabulary, joined
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.files.reading import File
from ngramdb.text.input import Input
from ngramdb.text.likeness import require_like
from ngramdb.text.queries import context_tokens
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.models.live.mixture import Mixture
    from ngramdb.store.catalogue import Entry
    from ngramdb.store.connection.session import Session

_FROZEN_BATCH_CHARACTERS = 2_200_000


@dataclass(frozen=True)
class Source:
    """A recipe that has only files needs no `session`."""

    session: "Session | None"
    recipe: Recipe

    @property
    def settings(self) -> Settings:
        """How the model reads text: as its first part does."""
        return self.check()

    def check(self) -> Settings:
        """Refuse parts that make no model together. Give the first one's settings."""
        entries = iter(self._entries())
        first, *others = (
            part.settings if isinstance(part, Frozen) else next(entries).settings
            for part in self.recipe.methods
        )
        for name, other in zip(self.recipe.corpora[1:], others, strict=True):
            both = f"'{self.recipe.corpora[0]}' and '{name}'"
            require_like(both, first, other, "mixed or compared")
        return first

    @property
    def without_cache(self) -> "Source":
        """The same, for a caller that mixes in the recipe's cache itself."""
        if self.recipe.cache is None:
            return self
        return Source(self.session, replace(self.recipe, cache=None))

    def model(self, highest: int | None = None) -> Mixer[Any]:
        """The model. `highest` lowers the order of its parts that have counts.

        A recipe with a cache is refused, so that no command can ignore one: see `without_cache`.
        """
        recipe = self.recipe
        recipe.refuse_cache()
        if not recipe.files:
            return self._live(recipe, highest)
        if len(recipe.corpora) == 1:
            return recipe.files[recipe.corpora[0]]
        if not recipe.live_parts:
            return blend_of_files(recipe, lambda: self._blend(*self._joint_vocabulary(), highest))
        assert self.session is not None
        return self._blend(*self.session.cached(("blend", recipe), self._joint_vocabulary), highest)

    def model_after(self, context: Query) -> Mixer[Any]:
        """The model that `prob` and `next` ask about a context. A short one lowers its order."""
        orders = [entry.order for entry in self._entries()]
        if self.recipe.order is not None or not orders:
            return self.model()
        settings = self.settings
        tokens = context_tokens(context, settings)
        highest = highest_order(len(tokens), tokens[:1] == [settings.start_token])
        return self.model(highest if highest < max(orders) else None)

    def batches(self, text: Text, by_line: bool = False) -> Iterator[Batch]:
        """The text as the model reads it. Reading files begins at once, on other threads."""
        entries = self._entries()
        if not entries and not isinstance(text, str):
            return self._batches_for_files(text, text.files(None), by_line)
        if self.session is None:
            raise OptionError("a frozen model has no store, so `on` needs a Corpus, not a name.")
        from ngramdb.models.live.texts import text_batches
        from ngramdb.store import catalogue

        entry = entries[0] if entries else catalogue.get(self.session, str(text))
        reader = replace(entry, name=self.recipe.corpora[0], settings=self.settings)
        return text_batches(self.session, reader, text, by_line)

    def perplexity(self, text: Text) -> Perplexity:
        """How well the model predicts the text."""
        cache = self.recipe.cache
        if self.recipe.live_parts or isinstance(text, str) or cache is not None:
            batches = self.batches(text)  # The text is read while the model is built.
            return perplexities([self.without_cache.model()], batches, [cache])[0]
        model, files = self.model(), text.files(None)
        if (found := direct_perplexity(model, text, files)) is not None:
            return found
        return perplexities([model], self._batches_for_files(text, files, by_line=False), [None])[0]

    def _batches_for_files(self, text: Input, files: list[File], by_line: bool) -> Iterator[Batch]:
        """As `batches`, for a model that has no live part."""
        threads = min(model.threads for model in self.recipe.files.values())
        return read_batches(text, files, self.settings, by_line, _FROZEN_BATCH_CHARACTERS, threads)

    def _entries(self) -> "list[Entry]":
        """The corpora of the live parts."""
        if not self.recipe.live_parts:
            return []
        from ngramdb.models.live.mixture import check

        assert self.session is not None
        return [entry for entry, _, _ in check(self.session, self.recipe)]

    def _live(self, recipe: Recipe, highest: int | None = None) -> "Mixture":
        from ngramdb.models.live.mixture import resolve

        assert self.session is not None
        return resolve(self.session, recipe, highest)

    def _blend(self, vocabulary: Vocabulary, own_ids: list[Ints], highest: int | None) -> Blend:
        """The mixture over the joint `vocabulary`, whose words have `own_ids` in each part."""
        recipe = self.recipe
        size = recipe.vocabulary_size or len(vocabulary.predictable)
        members = []
        for index, (part, ids) in enumerate(zip(recipe.methods, own_ids, strict=True)):
            model: Mixer[Any]
            if isinstance(part, Frozen):
                model = part.within(vocabulary, ids)
            else:
                alone = replace(recipe.only(index), vocabulary_size=size)
                model = self._live(alone, highest).within(ids)
            members.append(Member(model, name=recipe.corpora[index], weight=recipe.weights[index]))
        return Blend(members, vocabulary)

    def _joint_vocabulary(self) -> tuple[Vocabulary, list[Ints]]:
        self.check()
        parts = range(len(self.recipe.corpora))
        return joined([Source(self.session, self.recipe.only(i)).model().words for i in parts])
