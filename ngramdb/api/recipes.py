"""A caller's model options become a recipe."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ngramdb.api import model_files
from ngramdb.api.front import Frames, Front
from ngramdb.api.methods import OnStore
from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import ModelOptions, SmoothingOptions, name_of
from ngramdb.errors import CorpusError, OptionError, UsageError
from ngramdb.models.cache.batches import fitted
from ngramdb.models.cache.formula import Cache
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.mixing import fitted_weights
from ngramdb.models.recipe import Recipe, mixing_weights
from ngramdb.models.source import Source
from ngramdb.models.texts import Text
from ngramdb.runtime.files.paths import printable_path
from ngramdb.text.input import Input
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.commands.modelling import MakeModels
    from ngramdb.models.live.methods.method import Method
    from ngramdb.store.connection.session import Session

log = logging.getLogger("ngramdb")


def method_from(options: SmoothingOptions) -> "Method":
    """The smoothing method that the options describe."""
    from ngramdb.models.live.methods.registry import make_method

    parameters = values_of(options, SmoothingOptions)
    del parameters["order"], parameters["vocabulary_size"]  # These are the same for any method.
    if options.weights is not None:
        parameters["weights"] = tuple(options.weights)
    return make_method(parameters.pop("smoothing"), **parameters)


def model_name(model: Any) -> str:
    """What a corpus, a frozen model or a path is called in results and messages."""
    if isinstance(model, os.PathLike):
        return printable_path(model)
    return str(name_of(model))


def listed(models: Any) -> list[Any]:
    """One model or several, as a list."""
    is_one = isinstance(models, str | os.PathLike) or hasattr(models, "_front")
    return [models] if is_one else list(models)


def recipe_of(
    session: "Session | None",
    models: Sequence[Any],
    options: SmoothingOptions,
    front: Front[Any] | None,
    like: Settings | None = None,
) -> Recipe:
    """A part for each of the `models`, with no weight yet.

    Each is a corpus, a frozen model, a path, or a name. A name is a corpus's if there is one, and
    else a file's, but only if the `front` is Python's: a terminal gives paths, and a request must
    never reach a file. ARPA files read text `like` that, or else as the first of the others does.
    """
    reads_files = isinstance(front, Frames)
    found = [_found(session, model, reads_files) for model in models]
    for index, each in enumerate(found):
        if isinstance(each, Path) and model_files.kind_of(each) == model_files.Kind.NGM:
            found[index] = model_files.ModelFile(each).open()
    like = like or next((each.settings for each in found if not isinstance(each, Path)), None)
    methods: list[Method | Frozen] = []
    for each in found:
        if isinstance(each, Path):
            methods.append(model_files.ModelFile(each, like=like).open_in_command())
        else:
            methods.append(each if isinstance(each, Frozen) else method_from(options))
    names = tuple(map(model_name, models))
    recipe = Recipe(
        names, tuple(methods), (0.0,) * len(names), options.order, options.vocabulary_size
    )
    if not recipe.live_parts:
        for option in _given(options):
            raise OptionError(
                f"'{names[0]}' is frozen, so it takes no `{option}`. Leave that out, or name the "
                "corpus that the file was made from."
            )
    return recipe


def recipe_for(
    session: "Session | None", model: Any, options: ModelOptions, front: Front[Any]
) -> Recipe:
    """The recipe of a `model`, as `recipe_of` takes one, with any that it is mixed with."""
    cache = Cache.of(options.cache, options.cache_weights)
    mix = options.mix or {}
    pairs = list(mix.items()) if isinstance(mix, Mapping) else [(m, None) for m in listed(mix)]
    weights = mixing_weights(
        model_name(model), [(model_name(other), weight) for other, weight in pairs]
    )
    models = [model, *(other for other, _ in pairs)]
    recipe = recipe_of(session, models, options, front)
    recipe = replace(recipe, weights=tuple(weights.values()))
    if session is not None and recipe.live_parts:
        _require_counts_for(options, session, recipe)
    if len(models) > 1:
        recipe.require_distribution("`mix`")
    if cache is not None:
        recipe.require_distribution("`cache`")
    Source(session, recipe).check()
    if options.tune_on is not None:
        recipe, cache = _tuned(session, recipe, cache, options)
    return replace(recipe, cache=cache)


def recipes_for(
    session: "Session", name: str, options: "MakeModels", front: Front[Any]
) -> list[Recipe]:
    """Each method gets the options that it has. One that none of them has is an error."""
    from ngramdb.models.live.methods.jelinek_mercer import JelinekMercer
    from ngramdb.models.live.methods.registry import METHODS, make_method, options_of

    methods = listed(options.smoothing)
    if not methods:
        raise UsageError("name a `smoothing` method, or several.")
    has = {method: options_of(METHODS[make_method(method).name]) for method in methods}
    if JelinekMercer.name in has and not options.mix and not _fits_cache(options):
        has[JelinekMercer.name].add("tune_on")
    some_have = set().union(*has.values())

    def own(method: str) -> ModelOptions:
        given = values_of(options, ModelOptions).items()
        kept = {k: v for k, v in given if k in has[method] or k not in some_have}
        kept["smoothing"] = method
        return ModelOptions(**kept)

    return [recipe_for(session, name, own(method), front) for method in has]


def _found(session: "Session | None", model: Any, reads_files: bool) -> Any:
    """A frozen model's tables, a file's path, or a corpus's entry."""
    if isinstance(frozen := getattr(model, "_frozen", None), Frozen):
        return frozen
    if isinstance(model, os.PathLike):
        return Path(os.path.expanduser(model))
    name = model_name(model)
    may_be_file = reads_files and isinstance(model, str)
    if session is None:
        if may_be_file and model_files.names_a_file(name):
            return Path(os.path.expanduser(name))
        raise CorpusError(
            f"'{name}' is no model's file, and a frozen model has no store to find a corpus in. "
            "Freeze that corpus's model first."
        )
    from ngramdb.store import catalogue

    if may_be_file and not catalogue.find(session, name) and model_files.names_a_file(name):
        return Path(os.path.expanduser(name))
    return catalogue.get(session, name)


def _given(options: SmoothingOptions) -> list[str]:
    values = values_of(options, SmoothingOptions)
    return [name for name in values if values[name] is not None]


def _require_counts_for(options: SmoothingOptions, session: "Session", recipe: Recipe) -> None:
    """Refuse a smoothing option if every corpus is an imported ARPA model."""
    from ngramdb.store import catalogue

    entries = [catalogue.get(session, name) for name, _ in recipe.live_parts]
    if all(entry.kind == catalogue.ARPA for entry in entries):
        for option in _given(options):
            if option != "order":
                entries[0].require_counts(f"`{option}`")


def _fits_cache(options: ModelOptions) -> bool:
    """Whether there is a cache whose weights `tune_on` would fit."""
    return options.cache is not None and options.cache_weights is None


def _tuned(
    session: "Session | None", recipe: Recipe, cache: Cache | None, options: ModelOptions
) -> tuple[Recipe, Cache | None]:
    """The `recipe` and the `cache`, with the weights that make the text of `tune_on` likeliest.

    Jelinek-Mercer's weights are fitted first, then the mixture's, and then the cache's.
    """
    fits_levels = any(
        method.name == "jelinek-mercer" and vars(method)["weights"] is None
        for _, method in recipe.live_parts
    )
    if not (fits_levels or len(recipe.corpora) > 1 or _fits_cache(options)):
        raise OptionError(
            "`tune_on` fits the weights of `mix`, of `cache` without `cache_weights`, or of "
            "`smoothing='jelinek-mercer'` without `weights`. This model has none to fit."
        )
    given = options.tune_on
    text: Text = model_name(given) if isinstance(given, OnStore) else Input(given)
    held_out = list(Source(session, recipe).batches(text))
    if fits_levels and session is not None:
        from ngramdb.models.live.tuning import with_fitted_levels

        recipe = with_fitted_levels(session, recipe, [batch.tokens for batch in held_out])
    if len(recipe.corpora) > 1:
        recipe = _with_fitted_mix(session, recipe, held_out)
    if cache is not None and _fits_cache(options):
        cache = fitted(cache, Source(session, recipe).model(), held_out)
        shown = ", ".join(f"{weight:.6g}" for weight in cache.weights)
        log.info("Fitted for the cache: `cache_weights=[%s]`", shown)
    return recipe, cache


def _with_fitted_mix(session: "Session | None", recipe: Recipe, held_out: list[Batch]) -> Recipe:
    """The recipe with the weights of its parts that make the `held_out` text likeliest."""
    model = Source(session, recipe).model()
    by_part = [
        np.concatenate([part.scores_of(batch.tokens).probability for batch in held_out])
        for part in map(model.only, range(len(model.parts)))
    ]
    recipe = replace(recipe, weights=fitted_weights(np.array(by_part)))
    pairs = zip(recipe.corpora, recipe.weights, strict=True)
    log.info("Fitted mixture weights: %s", ", ".join(f"{c}={w:.6g}" for c, w in pairs))
    return recipe
