"""Notice raw text that is given to a model of subword pieces, which has no tokenizer for it."""

import logging
import threading

import numpy as np
import pyarrow.compute as pc

from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.text.ids import UNKNOWN

log = logging.getLogger("ngramdb")

# A piece that begins a word has one of these first: SentencePiece's, or a byte-level tokenizer's.
_WORD_STARTS = ("▁", "Ġ")
_LEAST_SHARE_OF_STARTS = 0.2  # Among a model's words, for those to be taken for pieces.
_LEAST_SHARE_UNKNOWN = 0.1  # Among a text's tokens, for it to be in doubt.
_FEWEST_TOKENS = 4  # Fewer are no evidence.
_DECIDING = threading.Lock()


class PieceCheck:
    """Judges the first text that is long enough, so it gives at most one warning."""

    def __init__(self) -> None:
        self._is_done = False

    def see(self, ids: Ints, vocabulary: Vocabulary, origin: str) -> None:
        """Warn if the `ids` of a text show that it is not in the pieces of the model `origin`."""
        if self._is_done or len(ids) < _FEWEST_TOKENS:
            return
        with _DECIDING:
            if not self._is_done and _is_raw_text_for_pieces(ids, vocabulary):
                log.warning(
                    "The words of %s are subword pieces, but the text is not in pieces, so its "
                    "scores mean little. Split it first, or give the ARPA file or binary its "
                    "`tokenizer` and, for a CCNet model, `normalize='ccnet'`.",
                    origin,
                )
            self._is_done = True


def _is_raw_text_for_pieces(ids: Ints, vocabulary: Vocabulary) -> bool:
    """Such text has many unknown words, and not one piece that begins a word."""
    unknown = np.count_nonzero(ids == UNKNOWN)
    if not vocabulary.has_words or unknown < _LEAST_SHARE_UNKNOWN * len(ids):
        return False
    begins_word = as_numpy(pc.or_(*(pc.starts_with(vocabulary.words, s) for s in _WORD_STARTS)))
    are_pieces = begins_word.sum() >= _LEAST_SHARE_OF_STARTS * len(vocabulary.predictable)
    return bool(are_pieces and not begins_word.take(ids).any())
