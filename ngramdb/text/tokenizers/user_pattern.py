"""Tokens as a user's regular expression defines them."""

import re
from dataclasses import dataclass
from functools import cached_property

from ngramdb.runtime.expressions import Expression
from ngramdb.text.tokenizers.tokenizer import CHUNK_END, UNKNOWN_TOKEN, Tokenizer
from ngramdb.text.tokenizers.words import Words

_ADVICE = "`token_pattern` matches one token, within a stretch between spaces."


@dataclass(frozen=True)
class UserPattern(Tokenizer):
    """A token is each match of the user's own regular expression."""

    name = "pattern"
    reads_prose = True
    punctuation = Words.punctuation

    @property
    def identity(self) -> str:
        return self.pattern

    @cached_property
    def expression(self) -> Expression:
        return Expression(self.pattern, _ADVICE)

    def _places(self, text: str) -> list[tuple[int, int]]:
        return [
            (chunk.start() + start, chunk.start() + end)
            for chunk in re.finditer(r"\S+", text)
            for start, end in self._within(chunk[0])
        ]

    def _written(self, chunks: str) -> str:
        found: list[str] = []
        for chunk in chunks.split(CHUNK_END)[:-1]:
            found += [*(chunk[start:end] for start, end in self._within(chunk)), CHUNK_END]
        return " ".join(found)

    def _within(self, chunk: str) -> list[tuple[int, int]]:
        spans, start = [], 0
        for part in re.split(f"({UNKNOWN_TOKEN})", chunk) if UNKNOWN_TOKEN in chunk else [chunk]:
            found = [(0, len(part))] if part == UNKNOWN_TOKEN else self.expression.spans(part)
            spans += [(start + a, start + b) for a, b in found]
            start += len(part)
        return spans
