"""What a tokenizer is. Ingest, queries, concordances and Spark all split text through one.

No token spans white space, so bulk text is split at white space first, and only its distinct
chunks meet the pattern.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import regex

from ngramdb.cleaning import clean_text

CHUNK_END = "\n"

_CLINGS_LEFT = r"[.,;:!?%…।،؟\p{Pe}\p{Pf}]+|n't|'(s|d|m|ll|re|ve)"
_CLINGS_RIGHT = r"[¿¡$£€\p{Ps}\p{Pi}]"
_CLITICS = {"s", "t", "d", "m", "ll", "re", "ve"}


@cache
def compiled(source: str) -> "regex.Pattern[str]":
    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


@dataclass(frozen=True)
class Tokenizer:
    """A subclass's own fields are its definition, which a corpus stores."""

    name: ClassVar[str]
    pattern: ClassVar[str]  # One token.
    reads_prose: ClassVar[bool] = False  # Whether it folds case and finds sentences by default.
    keeps_chunks: ClassVar[bool] = False  # Whether all that stands between spaces is a token.
    space: ClassVar[str] = ""  # The token that stands for white space, if one does.
    punctuation: ClassVar[str] = ""  # An RE2 pattern for the tokens that lists leave out.

    lowercase: bool = False

    @property
    def separators(self) -> str | None:
        """The characters that part chunks; None for all white space."""
        return None

    def clean(self, text: str, origin: str = "the text") -> str:
        """The text as every other method expects it."""
        return clean_text(text, origin)

    def fold(self, tokens: str) -> str:
        """Spell a word, or several with spaces between, as they are stored."""
        return tokens.lower() if self.lowercase else tokens

    def chunks(self, text: str) -> list[str]:
        if self.separators is None:
            return text.split()
        return re.findall(f"[^{self.separators}]+", text)

    def split(self, text: str) -> list[str]:
        """The tokens of one short text."""
        if self.keeps_chunks:
            return self.chunks(self.fold(text))
        return [token for token, _, _ in self.spans(text)]

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token with the start and end of the characters that it was made from."""
        spaces = r"| [\s\x1c-\x1f]+" if self.space else ""
        found = list(compiled(self.pattern + spaces).finditer(text))
        joined = " ".join(self.space if match[0].isspace() else match[0] for match in found)
        tokens = self.fold(joined).split()
        return [(token, *match.span()) for token, match in zip(tokens, found, strict=True)]

    def split_chunks(self, chunks: str) -> list[str]:
        """Tokenise chunks that each end in CHUNK_END, which stays in the result to part them."""
        pattern = r"[^\n]+" if self.keeps_chunks else self.pattern
        found = compiled(r"\n |" + pattern).findall(chunks, concurrent=False)
        return self.fold(" ".join(found)).split(" ") if found else []

    def unfinished(self, typed: str, tokens: list[str]) -> int:
        """How many of the last tokens are surely the start of one word."""
        return 0

    def join(self, tokens: Sequence[str]) -> str:
        """Text that reads naturally."""
        text: list[str] = []
        open_quotes: set[str] = set()
        after_opener = True
        for word, following in zip(tokens, [*tokens[1:], ""], strict=False):
            left, right = self.clings(word)
            if word in ("'", "’") and following in _CLITICS:
                left = right = True
            elif word in ('"', "'"):
                left = word in open_quotes or not following
                right = not left
                open_quotes ^= {word}
            text.append(word if left or after_opener else f" {word}")
            after_opener = right
        return "".join(text)

    def clings(self, token: str) -> tuple[bool, bool]:
        """Whether it is written with no space before it, and with none after."""
        if token in ("-", "--", "—"):
            return True, True
        left, right = (compiled(side).fullmatch(token) for side in (_CLINGS_LEFT, _CLINGS_RIGHT))
        return bool(left), bool(right)
