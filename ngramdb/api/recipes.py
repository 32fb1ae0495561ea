"""A caller's model options become a recipe."""

from collections.abc import Sequence
from typing import Any, TypedDict, cast

from ngramdb.api.methods import OnStore
from ngramdb.errors import UsageError, check_options
from ngramdb.models.live.methods.jelinek_mercer import JelinekMercer
from ngramdb.models.live.methods.method import Method
from ngramdb.models.live.methods.registry import METHODS, make_method, options_of
from ngramdb.models.live.mixture import check
from ngramdb.models.live.recipe import Mix, Recipe, mixing_weights
from ngramdb.models.live.tuning import tune
from ngramdb.store import catalogue
from ngramdb.store.catalogue import ARPA
from ngramdb.store.connection.session import Session
from ngramdb.text.input import Input


class SharedOptions(TypedDict, total=False):
    k: float | None
    discount: float | None
    weights: Sequence[float] | None
    vocabulary_size: int | None


class MethodOptions(SharedOptions, total=False):
    smoothing: str | None


class MixingOptions(SharedOptions, total=False):
    mix: Mix | None
    tune_on: Any  # Paths, or a corpus.


class ModelOptions(MethodOptions, MixingOptions, total=False):
    pass


def method_from(options: MethodOptions) -> Method:
    check_options(options, ModelOptions)
    weights = options.get("weights")
    return make_method(
        options.get("smoothing"),
        k=options.get("k"),
        discount=options.get("discount"),
        weights=None if weights is None else tuple(weights),
    )


def recipe_for(session: Session, name: str, order: int | None, options: ModelOptions) -> Recipe:
    method, weights = method_from(options), mixing_weights(name, options.get("mix"))
    entries = [catalogue.get(session, corpus) for corpus in weights]
    if all(entry.kind == ARPA for entry in entries):
        for option in MethodOptions.__annotations__:
            if options.get(option) is not None:
                entries[0].require_counts(f"`{option}`")
    parts = tuple(weights), (method,) * len(weights), tuple(weights.values())
    recipe = Recipe(*parts, order, options.get("vocabulary_size"))
    if len(weights) > 1:
        recipe.require_distribution("`mix`")
    check(session, recipe)
    if (held_out := options.get("tune_on")) is None:
        return recipe
    is_stored = isinstance(held_out, OnStore) and hasattr(held_out, "name")
    return tune(session, recipe, held_out.name if is_stored else Input(held_out))


def recipes_for(
    session: Session, name: str, order: int | None, methods: Sequence[str], options: MixingOptions
) -> list[Recipe]:
    """Each method gets the options that it has. One that none of them has is an error."""
    if not methods:
        raise UsageError("name a `smoothing` method, or several.")
    has = {method: options_of(METHODS[make_method(method).name]) for method in methods}
    if JelinekMercer.name in has and not options.get("mix"):
        has[JelinekMercer.name].add("tune_on")
    some_have = set().union(*has.values())

    def own(method: str) -> ModelOptions:
        kept = {k: v for k, v in options.items() if k in has[method] or k not in some_have}
        return cast(ModelOptions, kept | {"smoothing": method})

    return [recipe_for(session, name, order, own(method)) for method in has]
