"""MinHash (Broder 1997), in bands (Leskovec et al., Mining of Massive Datasets, section 3.4).

The least hash of two records' n-grams is the same with a chance that equals their Jaccard
similarity. A band is several such least hashes, so records that share a band are likely alike.
"""

from dataclasses import dataclass

import numpy as np

from ngramdb.pipelines.cleaning.record_tokens import Hashes, paired
from ngramdb.runtime.arrays import Ints

_LEAST_HASHES = 128  # How many a record may have.
_MOST_MISSED = 0.001  # The chance that two records just at the threshold share no band.


@dataclass(frozen=True)
class Bands:
    """Each record has a `count` of bands, and each band is made of `width` least hashes."""

    count: int
    width: int

    @classmethod
    def for_threshold(cls, threshold: float) -> "Bands":
        """The widest bands, and so the fewest false pairs, that miss hardly any similar pair."""
        choices = (cls(_LEAST_HASHES // width, width) for width in range(_LEAST_HASHES, 0, -1))
        return next(each for each in choices if each.chance_of_miss(threshold) <= _MOST_MISSED)

    def chance_of_miss(self, similarity: float) -> float:
        """The chance that two records of that `similarity` share no band."""
        return (1 - similarity**self.width) ** self.count

    def hashes(self, ngrams: Hashes, offsets: Ints) -> Hashes:
        """A row of hashes for each band, with a column for each record.

        `ngrams` are the hashes of the records' n-grams, parted by the `offsets`. Each has one.
        """
        numbers = np.arange(1, self.count * self.width + 1, dtype=np.uint64)
        # Multiplying by an odd number shuffles all the 32-bit numbers.
        shufflers = (paired(paired(numbers, numbers), numbers) >> np.uint64(32)).astype(
            np.uint32
        ) | 1
        values = (ngrams >> np.uint64(32)).astype(np.uint32)
        shuffled = np.empty_like(values)
        bands = np.empty((self.count, len(offsets) - 1), np.uint64)
        for band, own in enumerate(shufflers.reshape(self.count, self.width)):
            bands[band] = band
            for shuffler in own:
                least = np.minimum.reduceat(np.multiply(values, shuffler, shuffled), offsets[:-1])
                bands[band] = paired(bands[band], least.astype(np.uint64))
        return bands
