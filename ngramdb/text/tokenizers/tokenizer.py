"""What a tokenizer is. Ingest, queries, concordances and Spark all split text through one.

No token spans white space, so bulk text is split at white space first, and only its distinct
chunks meet the pattern.

A tokenizer's fields are its definition, which a corpus stores. So a change to how text is read
goes into what `current` gives, and a new field has a default that changes nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import numpy as np
import regex

from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.arrays import Ints, offsets_of
from ngramdb.text.tokenizers import languages

CHUNK_END = "\n"
UNKNOWN_TOKEN = "<unk>"
NO_NORMALIZER = "none"

Span = tuple[str, int, int]

_CLINGS_LEFT = r"[.,;:!?%…।،؟\p{Pe}\p{Pf}]+|n't|'(s|d|m|ll|re|ve)"
_CLINGS_RIGHT = r"[¿¡$£€\p{Ps}\p{Pi}]"
_CLITICS = {"s", "t", "d", "m", "ll", "re", "ve"}


@cache
def compiled(source: str) -> "regex.Pattern[str]":
    """A tokenizer's pattern, which may have white space and comments."""
    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


@dataclass(frozen=True)
class Tokenizer:
    """The rules by which text becomes tokens. Its fields are stored with each corpus."""

    name: ClassVar[str]
    reads_prose: ClassVar[bool] = False  # Whether it folds case and finds sentences by default.
    keeps_chunks: ClassVar[bool] = False  # Whether all that stands between spaces is a token.
    marks_spaces: ClassVar[bool] = False  # Whether the tokens tell where the spaces were.
    space: ClassVar[str] = ""  # The token that stands for white space, if one does.
    punctuation: ClassVar[str] = ""  # An RE2 pattern for the tokens that lists leave out.

    lowercase: bool = False
    pattern: str = ""  # One token.
    dotless_i: bool = False  # Whether I and İ are the capitals of ı and i.
    sentence_ends: str = ""  # Matches up to a sentence's start that the segmenter would miss.
    false_stops: str = ""  # Matches a full stop that it would wrongly take for an end.
    rejoins: bool = False  # Whether a word that a line's end breaks is put together.
    layer: str = ""  # The layer that stands for the words, in text that has layers.

    @classmethod
    def current(cls, language: str) -> Self:
        """The definition that a new corpus gets."""
        return cls(
            dotless_i=language in languages.DOTLESS_I,
            sentence_ends=languages.sentence_ends(language, within_chunks=cls.reads_prose),
            false_stops=languages.FALSE_STOPS.get(language, ""),
        )

    @property
    def identity(self) -> str:
        """Corpora whose tokenizers share it can be compared and mixed."""
        return self.name

    @property
    def normalizer(self) -> str:
        """The name of the rules that rewrite a text before it is split, or `none`."""
        return NO_NORMALIZER

    @property
    def reads_as_written(self) -> bool:
        """Whether it is given each document untouched, with all its white space."""
        return False

    @property
    def dropped_end(self) -> str:
        """What is taken off a document's end: its last line break, unless that is a token."""
        return "" if self.reads_as_written else "\n"

    @property
    def separators(self) -> str | None:
        """The characters that part chunks; None for all white space."""
        return None

    def clean(self, text: str, origin: str = "the text") -> str:
        """The text as every other method expects it."""
        return clean_text(text, origin)

    def fold(self, tokens: str) -> str:
        """Spell a word, or several with spaces between, as they are stored."""
        return self.lower_token(tokens)

    def lower_token(self, token: str) -> str:
        """The case that the corpus gives a token that is otherwise spelled as it is stored."""
        return self.lower(token) if self.lowercase else token

    def lower(self, text: str) -> str:
        """The text in lower case, as its language has it."""
        return (text.replace("I", "ı").replace("İ", "i") if self.dotless_i else text).lower()

    def chunks(self, text: str) -> list[str]:
        """The stretches of text between white space."""
        if self.separators is None:
            return text.split()
        return re.findall(f"[^{self.separators}]+", text)

    def split(self, text: str) -> list[str]:
        """The tokens of one short text."""
        if self.keeps_chunks:
            return self.chunks(self.fold(text))
        return [token for token, _, _ in self.spans(text)]

    def query(self, text: str, inside: bool) -> list[str]:
        """The tokens of typed text, which may be meant to stand `inside` a sentence."""
        return self.split(text)

    def forms(self, word: str) -> list[str]:
        """How a typed word, or the start of one, may be spelled as a token."""
        return [self.fold(word)]

    def spans(self, text: str) -> list[Span]:
        """Each token with the start and end of the characters that it was made from."""
        places = self._places(text)
        joined = " ".join(self.space if text[a].isspace() else text[a:b] for a, b in places)
        tokens = self.fold(joined).split()
        return [(token, *place) for token, place in zip(tokens, places, strict=True)]

    def spans_of_chunks(self, chunks: list[str]) -> tuple[list[str], Ints, Ints]:
        """Their tokens, the offsets that part those, and each one's start and end in its chunk."""
        origins = offsets_of(np.fromiter(map(len, chunks), np.int64) + 1)
        spans = self.spans(CHUNK_END.join(chunks))
        places = np.array([span[1:] for span in spans], np.int64).reshape(-1, 2)
        firsts = places[:, 0].searchsorted(origins)
        within = places - np.repeat(origins[:-1], np.diff(firsts))[:, None]
        return [span[0] for span in spans], firsts, within

    def split_chunks(self, chunks: str) -> list[str]:
        """Tokenise chunks that each end in CHUNK_END, which stays in the result to part them."""
        joined = self._written(chunks)
        return self.fold(joined).split(" ") if joined else []

    def _places(self, text: str) -> list[tuple[int, int]]:
        spaces = r"| [\s\x1c-\x1f]+" if self.space else ""
        return [match.span() for match in compiled(self.pattern + spaces).finditer(text)]

    def _written(self, chunks: str) -> str:
        """The chunks' tokens and ends as they were written, with a space between."""
        pattern = r"[^\n]+" if self.keeps_chunks else self.pattern
        return " ".join(compiled(r"\n |" + pattern).findall(chunks, concurrent=False))

    def unfinished(self, typed: str, tokens: list[str]) -> int:
        """How many of the last tokens are surely the start of one word."""
        return 0

    def stands_alone(self, token: str) -> bool:
        """Whether a `token` is a character that needs no space, and starts no longer token."""
        return False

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

    def continuation(self, before: Sequence[str], tokens: Sequence[str]) -> str:
        """As `join`, for what is offered to follow some tokens."""
        return self.join(tokens)

    def clings(self, token: str) -> tuple[bool, bool]:
        """Whether it is written with no space before it, and with none after."""
        if token in ("-", "--", "—"):
            return True, True
        left, right = (compiled(side).fullmatch(token) for side in (_CLINGS_LEFT, _CLINGS_RIGHT))
        return bool(left), bool(right)
