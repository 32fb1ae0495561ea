"""What any model can be asked: live, frozen, or a mixture of both."""

import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ngramdb.api.front import Front, Rows, Shown
from ngramdb.api.methods import takes
from ngramdb.api.recipes import model_name, recipe_of
from ngramdb.commands import modelling, pipelines
from ngramdb.commands.groups import Paths, SmoothingOptions, TextOptions
from ngramdb.errors import UsageError, check_choice
from ngramdb.models import prediction, scoring
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.mapping import mapped
from ngramdb.models.recipe import Recipe
from ngramdb.models.source import Source
from ngramdb.models.texts import Text
from ngramdb.runtime import calls
from ngramdb.runtime.files.claims import claim, one_command
from ngramdb.runtime.files.paths import format_suffix
from ngramdb.text.input import Input
from ngramdb.text.ngram_files.formats import NGM_FILE
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.api.frozen_model import FrozenModel
    from ngramdb.models.keystrokes.typist import Keystrokes
    from ngramdb.pipelines.pipeline import PipelineReport
    from ngramdb.pipelines.scoring.criteria import Criterion
    from ngramdb.pipelines.targets import Target
    from ngramdb.store.connection.session import Session
    from ngramdb.store.connection.store import Store

T = TypeVar("T")


def given_text(paths: Paths | None, options: TextOptions) -> Text:
    """The text that a caller gave in one of several ways."""
    ways = paths, options.text, options.texts, options.tokens, options.frame, options.on
    if sum(way is not None for way in ways) != 1:
        raise UsageError("give the text in one way: as paths, as `text`, or as a corpus `on`.")
    if options.on is not None:
        return model_name(options.on)
    texts = options.texts if options.text is None else options.text
    return Input.given_to(options, paths=paths, texts=texts)


def without_store(work: Callable[[], T], progress: calls.Progress | None) -> T:
    """Do the work as one call, which can be cancelled and reports its `progress`."""

    def command() -> T:
        with one_command():
            return work()

    return calls.run(command, progress)


class Questions(Generic[Shown]):
    """A model whose recipe has only files needs no `store`."""

    _frozen_mix: dict[str, float] | None = None  # The `mix` that was frozen into this model.

    def __init__(
        self,
        recipe: Recipe,
        front: Front[Shown],
        store: "Store | None" = None,
        progress: calls.Progress | None = None,
    ) -> None:
        self._recipe, self._front, self._store = recipe, front, store
        self._progress = progress  # For calls without a store.

    @property
    def mix(self) -> dict[str, float]:
        """The weight of each corpus or file in the model, whether it was given or fitted.

        A mixture that was loaded from a file, or frozen and then pickled, counts as one part.
        """
        if self._frozen_mix is not None:
            return dict(self._frozen_mix)
        return dict(zip(self._recipe.corpora, self._recipe.weights, strict=True))

    @property
    def cache(self) -> int | None:
        """How many of a document's last tokens its cache holds, if it has one."""
        return None if self._recipe.cache is None else self._recipe.cache.size

    @property
    def cache_weights(self) -> tuple[float, ...] | None:
        """Its cache's weights for unigrams, bigrams and trigrams, given or fitted."""
        return None if self._recipe.cache is None else self._recipe.cache.weights

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._call(lambda source: source.settings)

    @takes(modelling.Prob)
    def prob(self, options: modelling.Prob) -> float:
        return self._explained(options).probability

    @takes(modelling.Prob)
    def explain(self, options: modelling.Prob) -> prediction.Probability:
        return self._explained(options)

    @takes(modelling.Next)
    def next(self, options: modelling.Next) -> Shown:
        if options.longest:
            from ngramdb.analysis.longest_context import next_after_longest

            return self._show(lambda source: next_after_longest(source, options))
        context, prefix, limit = options.context, options.prefix, options.limit
        return self._show(
            lambda source: prediction.next_words(
                source.without_cache.model_after(context),
                context,
                prefix,
                limit,
                source.recipe.cache,
            )
        )

    @takes(modelling.Complete)
    def complete(self, options: modelling.Complete) -> Shown:
        from ngramdb.models.completion import complete

        def work(source: Source) -> Shown:
            return self._front.show(
                complete(source.without_cache.model(), options, source.recipe.cache)
            )

        # One word from a frozen model takes less time than a call's own thread would to start.
        is_brief = self._store is None and self._progress is None and options.words == 1
        return self._call(work, is_brief=is_brief)

    @takes(modelling.Choose)
    def choose(self, options: modelling.Choose) -> Shown:
        from ngramdb.models.decoding.choosing import choose

        return self._show(lambda source: choose(source.model(), options))

    @takes(modelling.Correct)
    def correct(self, options: modelling.Correct) -> Shown:
        from ngramdb.models.spelling.correction import correct

        return self._show(lambda source: correct(source, options))

    @takes(modelling.HalfTyped)
    def half_typed(self, options: modelling.HalfTyped) -> str:
        from ngramdb.models.typed_text import half_typed

        typed, partial = options.typed, options.partial
        return self._call(lambda source: half_typed(source.without_cache.model(), typed, partial))

    @takes(modelling.Completed)
    def completed(self, options: modelling.Completed) -> str:
        from ngramdb.models.typed_text import completed

        typed, completion, partial = options.typed, options.completion, options.partial
        return self._call(
            lambda source: completed(source.without_cache.model(), typed, completion, partial)
        )

    @takes(modelling.Generate)
    def generate(self, options: modelling.Generate) -> Shown:
        from ngramdb.models.generation import generate

        return self._show(lambda source: generate(source.model(), options))

    @takes(modelling.Score)
    def score(self, options: modelling.Score) -> Shown:
        check_choice("`per`", options.per, scoring.UNITS)

        def work(source: Source) -> Rows:
            if options.group_by:
                from ngramdb.models.grouped_records import score_groups

                return score_groups(source, given_text(options.paths, options), options)
            batches = source.batches(given_text(options.paths, options), options.per == "line")
            return scoring.score(
                source.without_cache.model(), batches, options, source.recipe.cache
            )

        return self._show(work, options.on)

    @takes(modelling.Perplexity)
    def perplexity(self, options: modelling.Perplexity) -> scoring.Perplexity:
        text = given_text(options.paths, options)
        return self._call(lambda source: source.perplexity(text), options.on)

    @takes(modelling.Keystrokes)
    def keystrokes(self, options: modelling.Keystrokes) -> "Keystrokes":
        from ngramdb.models.keystrokes.typist import keystrokes

        text = given_text(options.paths, options)

        def work(source: Source) -> "Keystrokes":
            model, cache = source.without_cache.model(), source.recipe.cache
            return keystrokes(model, cache, source.batches(text), options.limit)

        return self._call(work, options.on)

    @takes(modelling.Export)
    def export(self, options: modelling.Export) -> None:
        from ngramdb.models.exporting import export_model
        from ngramdb.models.frozen.pruning import Pruning

        path, pruning = options.path, Pruning.of(options)
        # A whole copy loses nothing, so a model may write its own .ngm file anew.
        is_whole = pruning.loses_nothing and len(self._recipe.corpora) == 1
        is_copy = is_whole and format_suffix(path) == NGM_FILE
        self._call(
            lambda source: export_model(source.model(), path, pruning, options.spell),
            may_replace_file=is_copy,
        )

    @takes(modelling.Freeze)
    def freeze(self, options: modelling.Freeze) -> "FrozenModel[Shown]":
        from ngramdb.api.frozen_model import FrozenModel, from_bytes
        from ngramdb.models.exporting import write_frozen
        from ngramdb.models.frozen.pruning import Pruning
        from ngramdb.models.parcel import binaries_of, frozen_around_binaries

        def work(source: Source) -> "FrozenModel[Shown]":
            folder = source.session.file.spill_folder if source.session else None
            model, pruning = source.model(), Pruning.of(options)
            if binaries_of(model) and pruning == Pruning():
                frozen = FrozenModel(frozen_around_binaries(model, folder), self._front)
            else:
                with tempfile.TemporaryFile(dir=folder) as file:
                    write_frozen(model, file, pruning)
                    frozen = from_bytes(mapped(file), self._front)
            if len(self.mix) > 1:
                frozen._frozen_mix = self.mix
            return frozen

        return self._call(work)

    @takes(pipelines.Annotate)
    def annotate(self, options: pipelines.Annotate) -> "PipelineReport":
        from ngramdb.pipelines.scoring.criteria import Annotating

        criterion = Annotating(options.buckets, options.prefix)
        return self._piped(criterion, options, options.paths, options.output)

    @takes(pipelines.Filter)
    def filter(self, options: pipelines.Filter) -> list[str] | None:
        from ngramdb.pipelines.scoring.criteria import Filtering

        bounds = options.min_perplexity, options.max_perplexity
        criterion = Filtering(*bounds, options.keep, options.prefix)
        if options.output is not None:
            self._piped(criterion, options, options.path, options.output, options.removed)
            return None
        lines: list[str] = []
        self._piped(criterion, options, options.path, lines, options.removed)
        return lines

    def _explained(self, options: modelling.Prob) -> prediction.Probability:
        word, context = options.word, options.context
        return self._call(
            lambda source: prediction.prob(
                source.without_cache.model_after(context), word, context, source.recipe.cache
            )
        )

    def _piped(
        self,
        criterion: "Criterion",
        options: pipelines.ScoringOptions,
        paths: Paths,
        output: "Target",
        removed: "Target | None" = None,
    ) -> "PipelineReport":
        from ngramdb.pipelines.pipeline import run
        from ngramdb.pipelines.scoring.job import ScoringJob
        from ngramdb.pipelines.scoring.judges import Judges

        def work(source: Source) -> "PipelineReport":
            source.recipe.refuse_cache()
            if options.against is not None:
                source = Source(source.session, self._beside(source, options.against))
            source.recipe.require_distribution(criterion.command)
            job = ScoringJob(criterion, Judges(source, has_rival=options.against is not None))
            return run(job, source.session, options, paths, output, removed)

        return self._call(work, options.against)

    def _beside(self, source: Source, rival: Any) -> Recipe:
        """The recipe with one more part. A corpus is smoothed as the model's own are."""
        recipe = source.recipe
        other = recipe_of(
            source.session, [rival], SmoothingOptions(), self._front, like=source.settings
        )
        method = recipe.method if recipe.live_parts and other.live_parts else other.methods[0]
        return recipe.beside(method, *other.corpora)

    def _show(self, work: Callable[[Source], Rows], other: Any = None) -> Shown:
        return self._call(lambda source: self._front.show(work(source)), other)

    def _call(
        self,
        work: Callable[[Source], T],
        other: Any = None,
        *,
        may_replace_file: bool = False,
        is_brief: bool = False,
    ) -> T:
        """Do the work as one call. A model with no store borrows that of an `other` corpus.

        Work that needs no store and `is_brief` is done on the caller's thread.
        """

        def in_call(session: "Session | None") -> T:
            for model in self._recipe.files.values():
                if model.path is not None and not may_replace_file:
                    claim(model.path)
            return work(Source(session, self._recipe))

        if (store := self._store or getattr(other, "_store", None)) is not None:
            return store.call(in_call)
        try:
            if is_brief:
                calls.check()
                return in_call(None)
            return without_store(lambda: in_call(None), self._progress)
        except IndexError:  # Listing a file's n-grams met a row that leads nowhere.
            origins = (model.origin for model in self._recipe.files.values())
            raise ngm.damaged(" or ".join(origins)) from None
