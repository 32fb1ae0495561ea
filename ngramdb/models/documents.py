"""Score many texts at once, each as one document."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.models.scorer import Scorer, Scores
from ngramdb.models.scoring import blank_log10, by_unit, exp, nats, score_blanks
from ngramdb.runtime.arrays import Floats, Ints, as_numpy
from ngramdb.text.cutting import bytes_of
from ngramdb.text.sentences import SentenceReader


class Totals(NamedTuple):
    """For each text. One that has no tokens has NaN for `nats`."""

    log10: Floats
    tokens: Ints
    oov: Ints

    @property
    def nats(self) -> Floats:
        mean: Floats = nats(self.log10, self.tokens)
        return mean

    def columns(self) -> dict[str, pa.Array]:
        is_empty = self.tokens == 0
        return {
            "perplexity": pa.array(exp(self.nats), mask=is_empty),
            "log10": pa.array(self.log10, mask=is_empty),
            "tokens": pa.array(self.tokens),
            "oov": pa.array(self.oov),
        }


def totals_of(models: Sequence[Scorer], texts: pa.Array) -> Totals:
    """A second model's log probability is taken from the first's."""
    document, scored = _scores(models, texts)
    is_given = as_numpy(texts.is_valid())

    def sums_under(model: Scorer, scores: Scores) -> dict[str, Any]:
        sums = by_unit(scores.sums(), document, len(texts))
        score_blanks(sums, is_given & (sums["tokens"] == 0), blank_log10(model))
        return sums

    own, *others = map(sums_under, models, scored)
    log10 = own["log10"]
    for other in others:  # A text that the model rules out is last, whatever the other says.
        log10 = log10 - np.where(np.isinf(log10), 0, other["log10"])
    return Totals(log10, own["tokens"], own["oov"])


def _scores(models: Sequence[Scorer], texts: pa.Array) -> tuple[Ints, list[Scores]]:
    """Which text each sentence is from, and each model's scores."""
    readers = [model.direct_reader for model in models]
    text, bounds = bytes_of(texts.fill_null(""))
    found = [each for reader in readers if reader and (each := reader.lines(text, bounds))]
    if len(found) == len(models):
        scores = [model.scores_found(each) for model, each in zip(models, found, strict=True)]
        return found[0].text, scores
    document, tokens = SentenceReader(models[0].settings).of_texts(texts)
    return document, [model.scores_of(tokens) for model in models]
