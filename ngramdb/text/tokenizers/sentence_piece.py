"""A SentencePiece `.model`."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, strings, sum_runs
from ngramdb.text.tokenizers.subwords import Model, Subwords
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN, Span


class _Processor(Model):
    def __init__(self, data: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor()
        self._processor.load_from_serialized_proto(data)
        self.pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        self.pieces[self._processor.unk_id()] = UNKNOWN_TOKEN
        # A unigram model sums scores from the text's start, and their rounding settles close calls.
        self.can_read_parts = not self._is_unigram()

    def _is_unigram(self) -> bool:
        """Only that kind of model can list several ways to split a text."""
        try:
            return bool(self._processor.nbest_encode("a", nbest_size=2))
        except RuntimeError:
            return False

    def encode(self, texts: list[str], finds_special: bool) -> list[list[int]]:
        # This library never finds a special token in text.
        # A list would start threads, which one short text does not repay.
        found: list[list[int]] = (
            [self._processor.encode(texts[0])] if len(texts) == 1 else self._processor.encode(texts)
        )
        return found

    def decode(self, ids: list[int]) -> str:
        return str(self._processor.decode(ids)) if ids else ""

    def spelled_pieces(self, text: str) -> list[str]:
        """The text's pieces, with each unknown one as the characters that it stands for."""
        pieces: list[str] = self._processor.encode(text, out_type=str)
        return pieces


@dataclass(frozen=True)
class SentencePiece(Subwords):
    """The pieces of a SentencePiece `.model` file."""

    name = "sentencepiece"
    kind = _Processor
    described = "a SentencePiece model"

    # Whether an unknown piece is its own characters, and not <unk>. That is how `spm_encode` writes
    # it, so another toolkit's model may have it as a word.
    spells_unknown: bool = False

    def split(self, text: str) -> list[str]:
        tokens = super().split(text)
        if not self.spells_unknown or UNKNOWN_TOKEN not in tokens:
            return tokens
        places = [place for place, token in enumerate(tokens) if token == UNKNOWN_TOKEN]
        spelled = iter(self._unknown_pieces(text, places))
        return [next(spelled) if token == UNKNOWN_TOKEN else token for token in tokens]

    def split_texts(self, texts: pa.Array) -> tuple[pa.Array, Ints, Ints]:
        words, indices, offsets = super().split_texts(texts)
        if not self.spells_unknown:
            return words, indices, offsets
        is_unknown = as_numpy(pc.equal(words, UNKNOWN_TOKEN)).take(indices)
        spelled: list[str] = []
        for row in np.flatnonzero(sum_runs(is_unknown, offsets)).tolist():
            places = np.flatnonzero(is_unknown[offsets[row] : offsets[row + 1]])
            spelled += self._unknown_pieces(texts[row].as_py(), places.tolist())
        indices[is_unknown] = len(words) + np.arange(len(spelled))
        merged = pc.dictionary_encode(pa.concat_arrays([words, strings(spelled)]))
        return merged.dictionary, as_numpy(merged.indices).take(indices), offsets

    def spans(self, text: str) -> list[Span]:
        spans = super().spans(text)
        if not self.spells_unknown:
            return spans
        return [(token, *span[1:]) for token, span in zip(self.split(text), spans, strict=True)]

    def _unknown_pieces(self, text: str, places: list[int]) -> list[str]:
        """The characters of the unknown pieces, which are at those `places` among the text's."""
        [prepared] = self._prepared([text])
        pieces = cast(_Processor, self.model).spelled_pieces(prepared)
        unknown = [pieces[place] for place in places]
        # No token holds white space.
        return [piece if piece.split() == [piece] else UNKNOWN_TOKEN for piece in unknown]
