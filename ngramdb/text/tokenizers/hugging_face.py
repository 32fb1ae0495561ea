"""A Hugging Face `tokenizer.json`, from a file or from the Hub."""

import json
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ngramdb.errors import InputError
from ngramdb.text.tokenizers.subwords import Model, Subwords, needs_extra
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN

HUB = "hf:"


class _Compiled(Model):
    def __init__(self, data: bytes) -> None:
        from tokenizers import Tokenizer

        # What serves a network's training would cut texts short, or split them at random.
        described = json.loads(data) | {"truncation": None, "padding": None}
        model = described["model"]
        model.pop("dropout", None)
        tokenizer: Any = Tokenizer.from_str(json.dumps(described))
        # Version 1 compiles a tokenizer, but `transformers` does not allow that version.
        self._is_compiled = hasattr(tokenizer, "compile")
        if self._is_compiled:
            tokenizer = tokenizer.compile()
        self._tokenizer = tokenizer
        ids = tokenizer.get_vocab()
        by_id = {id: piece for piece, id in ids.items()}
        by_id[ids.get(model.get("unk_token"), model.get("unk_id"))] = UNKNOWN_TOKEN
        self.pieces = [by_id.get(id, "") for id in range(max(ids.values()) + 1)]

    def encode(self, texts: list[str], finds_special: bool) -> list[list[int]]:
        # `encode_special_tokens` has text that is spelled like a special token read as plain text.
        if self._is_compiled:
            found = self._tokenizer.encode_batch(
                texts, add_special_tokens=False, encode_special_tokens=not finds_special
            )
        else:
            tokenizer = self._tokenizer if finds_special else self._without_special
            found = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [each.ids for each in found]

    @cached_property
    def _without_special(self) -> Any:
        """Before version 1 this is a setting of the tokenizer, which threads share."""
        tokenizer = copy(self._tokenizer)
        tokenizer.encode_special_tokens = True
        return tokenizer

    def decode(self, ids: list[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))


@dataclass(frozen=True)
class HuggingFace(Subwords):
    """The pieces of a `tokenizer.json`, from a file or from the hub."""

    name = "huggingface"
    kind = _Compiled
    described = "a Hugging Face tokenizer"

    @classmethod
    def fetch(cls, source: str) -> bytes:
        if not source.startswith(HUB):
            return super().fetch(source)
        try:
            from huggingface_hub import hf_hub_download
        except ImportError:
            raise needs_extra() from None
        try:
            path = hf_hub_download(source.removeprefix(HUB), "tokenizer.json")
        except Exception as error:  # Its errors share no class.
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot download the tokenizer.json of '{source}': {reason}\n"
                "Check the model's name, or give the file itself."
            ) from None
        return super().fetch(str(path))
