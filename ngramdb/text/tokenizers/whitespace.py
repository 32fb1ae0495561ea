"""Text that is already tokenised."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ngramdb.formats.cleaning import BYTE_ORDER_MARK, clean_text
from ngramdb.text.tokenizers.tokenizer import Tokenizer


@dataclass(frozen=True)
class Whitespace(Tokenizer):
    """All that stands between spaces is a token."""

    name = "whitespace"
    keeps_chunks = True

    pattern: str = r"[^\s\x1c-\x1f]+"
    only_spaces: str | None = None
    normalises: bool = True
    keeps_bom: bool = False  # Whether a byte-order mark within a text is part of a word.
    # An imported model's words that are stored normalised, as its file spelled them, with a space
    # between. Reading text ignores them. They serve programs that compare words as bytes.
    file_spellings: str = ""

    @property
    def separators(self) -> str | None:
        return self.only_spaces

    def clean(self, text: str, origin: str = "the text") -> str:
        return clean_text(text, origin, normalise=self.normalises, keep_bom=self.keeps_bom)

    def fitted_to(self, words: Sequence[str]) -> "Whitespace":
        """One that can find each of another toolkit's words, reading text as KenLM would."""
        joined, fitted = "".join(words), self
        if re.search(r"\s", joined):
            fitted = replace(fitted, only_spaces="".join(c for c in " \t\n\v\f" if c not in joined))
        if len({unicodedata.normalize("NFC", word) for word in words}) < len(set(words)):
            fitted = replace(fitted, normalises=False)
        if BYTE_ORDER_MARK in joined:
            fitted = replace(fitted, keeps_bom=True)
        return fitted
