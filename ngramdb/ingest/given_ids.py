"""Documents that come as a subword tokenizer's ids become batches, with no tokenising."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.errors import InputError, OptionError
from ngramdb.runtime.arrays import Ints, offsets_of, strings
from ngramdb.runtime.calls import check
from ngramdb.runtime.limits import MAX_DOCUMENT_IDS
from ngramdb.text.markers import escape
from ngramdb.text.sentences import PASSAGES_AT_ONCE, Batch
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokens import Tokens

IDS_AT_ONCE = 1_500_000

_SHAPE = "`ids` takes an array of whole numbers for each document, or one such array."


def require_whole_documents_of_subwords(settings: Settings) -> None:
    """Refuse `ids` for a corpus with these `settings`, unless it can take them."""
    if not isinstance(settings.rules, Subwords):
        raise OptionError(
            f"`ids` are a subword tokenizer's, but the corpus has {settings.spell('tokenizer')}. "
            "Make it with the tokenizer that gave them, as in `tokenizer='hf:NAME'`."
        )
    if not settings.reads_whole_documents:
        raise OptionError(
            f"`ids` are whole documents, but the corpus has {settings.spell('sentences')}. "
            "Make it with `sentences='none'` or `sentences='documents'`."
        )


def batches_of_ids(given: Any, settings: Settings, metadata: str) -> Iterator[Batch]:
    """The `given` documents, each with the fields in the JSON `metadata`."""
    rules = settings.rules
    assert isinstance(rules, Subwords)
    is_piece = np.array([bool(token) for token in rules.model.tokens])
    held: list[Ints] = []
    done = size = 0
    for number, document in enumerate(_each_document(given), 1):
        held.append(_checked(document, is_piece, f"document {number:,} of `ids`"))
        size += len(held[-1])
        if size >= IDS_AT_ONCE or len(held) >= PASSAGES_AT_ONCE:
            check()
            yield _batch(held, done, rules, settings, metadata)
            held, done, size = [], number, 0
    if held:
        yield _batch(held, done, rules, settings, metadata)


def _each_document(given: Any) -> Iterator[Any]:
    """Each document, as something that NumPy can make an array of."""
    if isinstance(given, str | bytes | dict) or not isinstance(given, Iterable):
        raise InputError(f"{_SHAPE} It was given {type(given).__name__}.")
    if isinstance(given, pa.Array | pa.ChunkedArray):
        if hasattr(given.type, "value_type"):  # One of Arrow's kinds of list.
            yield from ([] if each.values is None else each.values for each in given)
        else:
            yield given
        return
    items = iter(given)
    for first in items:
        if isinstance(first, list | tuple) or first is None or np.ndim(first) > 0:
            yield from ([] if each is None else each for each in chain([first], items))
        else:
            yield given if hasattr(given, "__len__") else [first, *items]
        return


def _checked(document: Any, is_piece: np.ndarray, origin: str) -> Ints:
    """The `document` as an array. `is_piece` has a flag for each of the tokenizer's ids."""
    try:
        ids = np.asarray(document)
    except ValueError:  # It has lists of different lengths within it.
        raise InputError(f"{origin} is not an array of numbers. {_SHAPE}") from None
    if ids.ndim != 1 or (len(ids) and ids.dtype.kind not in "iu"):
        raise InputError(f"{origin} is not a flat array of whole numbers, with no nulls. {_SHAPE}")
    if len(ids) > MAX_DOCUMENT_IDS:
        raise InputError(
            f"{origin} is longer than the limit of {MAX_DOCUMENT_IDS:,} ids. Split it into "
            "several, as at the tokenizer's end-of-text id."
        )
    is_bad = (ids < 0) | (ids >= len(is_piece))
    if not is_bad.any():
        ids = ids.astype(np.int32)
        is_bad = ~is_piece.take(ids)
    if is_bad.any():
        place = is_bad.argmax()
        raise InputError(
            f"{origin} has {ids[place]} at index {place:,}, which is no id of the tokenizer. "
            f"Its ids are from 0 to {len(is_piece) - 1}."
        )
    return ids


def _batch(
    documents: list[Ints], first: int, rules: Subwords, settings: Settings, metadata: str
) -> Batch:
    """The batch of some `documents`, numbered from `first`. Their text is what they decode to."""
    size = len(documents)
    described = pa.table(
        {
            "number": first + np.arange(size),
            "name": pa.nulls(size, pa.string()),
            "source": pa.nulls(size, pa.int32()),
            "metadata": strings([metadata] * size),
        }
    )
    words, indices = rules.tokens_of(np.concatenate(documents))
    offsets = offsets_of(np.fromiter(map(len, documents), np.int64))
    tokens, is_filled = Tokens(escape(words, settings.markers), indices, offsets).filled()
    text = strings([rules.model.decode(ids.tolist()) for ids in documents if len(ids)])
    document = first + np.flatnonzero(is_filled)
    line = np.ones(len(document), np.int64)
    lines = pa.table({"document": document, "line": line, "text": text})
    return Batch(described, lines, document, line, line, text, tokens)
