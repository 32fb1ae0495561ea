"""Score many texts at once, each as one document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.models.scorer import Scorer
from ngramdb.models.scoring import by_unit, exp, nats
from ngramdb.runtime.arrays import Floats, Ints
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
    own, *others = (by_unit(each.scores_of(tokens).sums(), document, len(texts)) for each in models)
    log10 = own["log10"]
    for other in others:  # A text that the model rules out is last, whatever the other says.
        log10 = log10 - np.where(np.isinf(log10), 0, other["log10"])
    return Totals(log10, own["tokens"], own["oov"])
