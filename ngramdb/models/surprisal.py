"""Scores for each token, or for each word as it was written, with their places in the text."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.record_fields import Documents
from ngramdb.models.scorer import Scores
from ngramdb.runtime.arrays import Floats, Ints, as_lists, offsets_of, ranges, strings, sum_runs
from ngramdb.text.places import Places, chunk_places, token_places
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings


class Units(NamedTuple):
    """Tokens or words. NaN is no value."""

    lengths: Ints  # How many each sentence has.
    places: Places
    token: pa.Array
    probability: Floats
    log10: Floats
    matched: Any
    oov: Any
    entropy: Floats | None

    def table(self, numbers: Ints, batch: Batch, documents: Documents) -> pa.Table:
        lengths, places = self.lengths, self.places
        document, origins = (
            np.repeat(each, lengths) for each in (batch.document, places.origins[:-1])
        )
        rows = {
            "sentence_id": np.repeat(numbers, lengths),
            "position": ranges(np.ones_like(lengths), lengths),
            "token": self.token,
            "probability": _nullable(self.probability),
            "log10": _nullable(self.log10),
            "matched": self.matched,
            "oov": self.oov,
            "document": documents.names(document),
            "bits": _nullable((0 - self.log10) * math.log2(10)),
            "written": strings(places.written()),
            "start": places.start - origins,
            "end": places.end - origins,
        }
        entropy = {} if self.entropy is None else {"entropy": _nullable(self.entropy)}
        return pa.table(rows | entropy | documents.fields(document))


def token_rows(settings: Settings, batch: Batch, scores: Scores, entropy: Floats | None) -> Units:
    tokens, used = batch.tokens, batch.tokens.indices
    places = token_places(chunk_places(batch.text, settings.rules), tokens, settings.rules)
    if len(scores.oov) > len(used):  # An end marker is nothing, written at its sentence's end.
        ends, edges = tokens.offsets[1:], places.origins[1:] - 1
        used = np.insert(used, ends, len(tokens.words))
        start, end = (np.insert(each, ends, edges) for each in (places.start, places.end))
        places = places._replace(start=start, end=end)
        entropy = None if entropy is None else np.insert(entropy, ends, np.nan)
    token = pa.concat_arrays([tokens.words, strings([settings.end_token])]).take(used)
    measures = scores.probability, scores.log10, scores.matched, scores.oov
    return Units(np.diff(scores.offsets), places, token, *measures, entropy)


def word_rows(settings: Settings, batch: Batch, scores: Scores, entropy: Floats | None) -> Units:
    """A token that is only white space goes with the word after it, or else with the last word.

    Some words have no token.
    """
    tokens, words = batch.tokens, chunk_places(batch.text, settings.rules).with_blank_texts()
    starts, firsts = (
        token_places(words, tokens, settings.rules).start,
        words.start.searchsorted(words.origins),
    )
    word = np.minimum(
        words.end.searchsorted(starts, "right"), np.repeat(firsts[1:] - 1, tokens.lengths)
    )
    sizes = np.bincount(word, minlength=len(words.start))
    offsets, is_bare = offsets_of(sizes), sizes == 0

    log10 = np.where(is_bare, np.nan, np.bincount(word, scores.log10, len(sizes)))
    token = pc.binary_join(as_lists(tokens.words.take(tokens.indices), offsets), " ")
    oov = pa.array(sum_runs(scores.oov, offsets) > 0, mask=is_bare)
    if entropy is not None:
        entropy = np.where(is_bare, np.nan, entropy.take(offsets[1:] - 1, mode="clip"))
    matched = pa.array(scores.matched.take(offsets[:-1], mode="clip"), mask=is_bare)
    return Units(np.diff(firsts), words, token, 10**log10, log10, matched, oov, entropy)


def _nullable(values: Floats) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))
