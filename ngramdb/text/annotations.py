"""Sentences whose tokens, lemmas and tags a file gives."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.layers import LAYERS, NO_LABEL
from ngramdb.runtime.arrays import Ints, are_filled, as_lists, offsets_of
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens, respelled


def annotated_sentences(
    lines: pa.Array, document: Ints, as_streams: bool
) -> tuple[pa.Array, pa.Array, Ints, pa.Table]:
    """Each line's text; and each sentence's text, first line, and `words` and layers."""
    written = pc.list_element(pc.split_pattern(lines, "\t", max_splits=1), 0)
    origin = np.flatnonzero(are_filled(written))
    parts = pc.split_pattern(lines.take(origin), "\t")
    text, words, *layers = (pc.list_element(parts, place) for place in range(2 + len(LAYERS)))
    if as_streams:
        firsts = np.flatnonzero(np.diff(document[origin], prepend=-1))
        offsets, origin = np.append(firsts, len(origin)), origin[firsts]
        layers = [_joined_layer(labels, words, offsets) for labels in layers]
        text, words = (pc.binary_join(as_lists(each, offsets), " ") for each in (text, words))
    return written, text, origin, pa.table([words, *layers], names=["words", *LAYERS])


def _joined_layer(labels: pa.Array, words: pa.Array, offsets: Ints) -> pa.Array:
    """Each document's labels. If only some of its sentences have any, the others get NO_LABEL."""
    is_filled = are_filled(labels)
    if is_filled.any() and not is_filled.all():
        blanks = pc.replace_substring_regex(words, "[^ ]+", NO_LABEL)
        labels = pc.if_else(pa.array(is_filled), labels, blanks)
    has_any = np.diff(offsets_of(is_filled.astype(np.int64))[offsets]) > 0
    return pc.if_else(pa.array(has_any), pc.binary_join(as_lists(labels, offsets), " "), "")


def given_tokens(given: pa.Table, settings: Settings) -> tuple[Tokens, dict[str, Tokens]]:
    """The words and layers, spelled as the corpus spells them."""
    layers = {}
    for name in LAYERS:
        cells = given[name].combine_chunks()
        if (is_filled := are_filled(cells)).any():
            labels = respelled(cells.filter(is_filled), settings.for_layer(name))
            lengths = np.zeros(len(cells), labels.lengths.dtype)
            lengths[is_filled] = labels.lengths
            layers[name] = Tokens(labels.words, labels.indices, offsets_of(lengths))
    if name := settings.rules.layer:
        if name not in layers or not layers[name].lengths.all():
            raise InputError(f"the corpus counts the layer '{name}', which some of the text lacks.")
        return respelled(given[name].combine_chunks(), settings), {}
    return respelled(given["words"].combine_chunks(), settings), layers
