"""Read the contexts that `log10_next` is given: text, tokens or a tokenizer's ids."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from numpy.typing import NDArray

from ngramdb.errors import InputError
from ngramdb.models.frozen.columns import WordColumns
from ngramdb.models.frozen.model import Frozen
from ngramdb.text.queries import context_tokens

Contexts = Iterable[str | Sequence[str] | Sequence[int] | NDArray[Any]]


def read_contexts(contexts: Contexts, model: Frozen, columns: WordColumns) -> list[list[int]]:
    """For each context, the model's ids of the words that it can see, the nearest first."""
    if isinstance(contexts, str | bytes) or not isinstance(contexts, Iterable):
        raise InputError("log10_next takes a list of contexts. For one, give [context].")
    if hasattr(contexts, "columns") or isinstance(contexts, Mapping):
        raise InputError(
            "log10_next takes a list or an array of contexts, not a table or a mapping. Pick one "
            "column, as in batch['input_ids']."
        )
    if hasattr(contexts, "to_pylist"):  # A column of Arrow.
        contexts = contexts.to_pylist()
    read = []
    for row, context in enumerate(contexts):
        try:
            read.append(_read_context(context, model, columns))
        except InputError as error:
            raise InputError(f"row {row}, counting from 0: {error}") from None
    return read


def _read_context(context: Any, model: Frozen, columns: WordColumns) -> list[int]:
    if isinstance(context, str):
        return columns.context_of_tokens(context_tokens(context, model.settings))
    if isinstance(context, list | tuple):
        last = list(context[-model.order :])
    elif getattr(context, "ndim", None) == 1:  # An array or a tensor.
        last = context[-model.order :].tolist()
    else:
        raise InputError(
            f"a context is a string, or a list of tokens or of ids, not {context!r:.40}. "
            "For one context of ids, give [ids]."
        )
    if all(isinstance(each, str) for each in last):
        return columns.context_of_tokens(context_tokens(last, model.settings))
    if all(isinstance(each, int | Integral) and not isinstance(each, bool) for each in last):
        return columns.context_of_ids(last)
    raise InputError(
        f"a context has only strings or only whole numbers, but this ends {last!r:.60}."
    )
