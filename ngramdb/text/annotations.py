"""Sentences whose tokens, lemmas and tags a file gives."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.reader import NO_LABEL
from ngramdb.runtime.arrays import Ints, are_filled, as_lists, as_numpy, offsets_of
from ngramdb.text.settings import LAYERS, Settings
from ngramdb.text.tokens import Tokens, respelled


def annotated_sentences(
    lines: pa.Array, document: Ints, as_streams: bool
) -> tuple[pa.Array, pa.Array, Ints, pa.Table]:
    """Each line's text; and each sentence's text, first line, and `words` and layers."""
    written = pc.list_element(pc.split_pattern(lines, "\t", max_splits=1), 0)
    origin = np.flatnonzero(are_filled(written))
    parts = pc.split_pattern(lines.take(origin), "\t")
    columns = [pc.list_element(parts, place) for place in range(2 + len(LAYERS))]
    if as_streams:
        firsts = np.flatnonzero(np.diff(document[origin], prepend=-1))
        offsets, origin = np.append(firsts, len(origin)), origin[firsts]
        columns = [pc.binary_join(as_lists(each, offsets), " ") for each in columns]
    return written, columns[0], origin, pa.table(columns[1:], names=["words", *LAYERS])


def given_tokens(given: pa.Table, settings: Settings) -> tuple[Tokens, dict[str, Tokens]]:
    """The words and layers, spelled as the corpus spells them."""
    layers = {}
    for name in LAYERS:
        labels = respelled(given[name].combine_chunks(), settings.for_layer(name))
        has_any = labels.holding(as_numpy(pc.not_equal(labels.words, NO_LABEL)))
        if has_any.any():
            indices = labels.indices[np.repeat(has_any, labels.lengths)]
            layers[name] = Tokens(labels.words, indices, offsets_of(labels.lengths * has_any))
    if name := settings.rules.layer:
        if name not in layers or not layers[name].lengths.all():
            raise InputError(f"the corpus counts the layer '{name}', which some of the text lacks.")
        return respelled(given[name].combine_chunks(), settings), {}
    return respelled(given["words"].combine_chunks(), settings), layers
