"""The smoothing methods by name."""

from dataclasses import fields
from typing import Any

from ngramdb.errors import OptionError, check_choice
from ngramdb.models.live.methods.absolute import Absolute
from ngramdb.models.live.methods.add_k import AddK, Laplace
from ngramdb.models.live.methods.good_turing import GoodTuring
from ngramdb.models.live.methods.jelinek_mercer import JelinekMercer
from ngramdb.models.live.methods.katz import Katz
from ngramdb.models.live.methods.kneser_ney import KneserNey
from ngramdb.models.live.methods.method import Method
from ngramdb.models.live.methods.mle import MaximumLikelihood
from ngramdb.models.live.methods.simple_good_turing import SimpleGoodTuring
from ngramdb.models.live.methods.stupid_backoff import StupidBackoff
from ngramdb.models.live.methods.witten_bell import WittenBell

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        KneserNey,
        MaximumLikelihood,
        AddK,
        Laplace,
        GoodTuring,
        SimpleGoodTuring,
        Katz,
        WittenBell,
        Absolute,
        JelinekMercer,
        StupidBackoff,
    )
}


def make_method(name: str | None, **options: Any) -> Method:
    """The named method, or the default. An option that is None is not given."""
    name = KneserNey.name if name is None else name
    if not isinstance(name, str):
        raise OptionError("a model has one `smoothing`. For several, use the corpus's models().")
    check_choice("`smoothing`", name, METHODS)
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - options_of(METHODS[name]):
        owners = [other for other, method in METHODS.items() if option in options_of(method)]
        raise OptionError(
            f"{name} has no `{option}`. That is an option of `smoothing` {' or '.join(owners)}."
        )
    return METHODS[name](**given)


def options_of(method: Any) -> set[str]:
    """The names of a smoothing method's parameters."""
    return {each.name for each in fields(method) if each.init}
