"""Score many texts at once, each as one document."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.models.scorer import Scorer
from ngramdb.models.scoring import blank_log10, by_unit, exp, nats, score_blanks
from ngramdb.runtime.arrays import Floats, Ints, as_numpy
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
    document, tokens = SentenceReader(models[0].settings).of_texts(texts)
    is_given = as_numpy(texts.is_valid())

    def sums_under(model: Scorer) -> dict[str, Any]:
        sums = by_unit(model.scores_of(tokens).sums(), document, len(texts))
        score_blanks(sums, is_given & (sums["tokens"] == 0), blank_log10(model))
        return sums

    own, *others = map(sums_under, models)
    log10 = own["log10"]
    for other in others:  # A text that the model rules out is last, whatever the other says.
        log10 = log10 - np.where(np.isinf(log10), 0, other["log10"])
    return Totals(log10, own["tokens"], own["oov"])
