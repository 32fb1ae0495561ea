"""A SentencePiece `.model`."""

from dataclasses import dataclass

from ngramdb.tokenizers.subwords import Model, Subwords
from ngramdb.tokenizers.tokenizer import UNKNOWN_TOKEN


class _Processor(Model):
    def __init__(self, data: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor()
        self._processor.load_from_serialized_proto(data)
        self.pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        self.pieces[self._processor.unk_id()] = UNKNOWN_TOKEN

    def encode(self, texts: list[str]) -> list[list[int]]:
        # A list would start threads, which one short text does not repay.
        found: list[list[int]] = (
            [self._processor.encode(texts[0])] if len(texts) == 1 else self._processor.encode(texts)
        )
        return found

    def decode(self, ids: list[int]) -> str:
        return str(self._processor.decode(ids)) if ids else ""


@dataclass(frozen=True)
class SentencePiece(Subwords):
    name = "sentencepiece"
    kind = _Processor
    described = "a SentencePiece model"
