"""A token for each code point, and one for each run of white space."""

from collections.abc import Sequence
from dataclasses import dataclass

from ngramdb.text.tokenizers.tokenizer import Tokenizer


@dataclass(frozen=True)
class Chars(Tokenizer):
    """Each character is a token, and one token stands for white space."""

    name = "chars"
    marks_spaces = True
    space = "▁"
    pattern: str = r"[^\s\x1c-\x1f]"

    def join(self, tokens: Sequence[str]) -> str:
        # A character that is spelled like a marker is stored behind a backslash.
        characters = (
            token[1] if len(token) == 2 and token[0] == "\\" else token for token in tokens
        )
        return "".join(characters).replace(self.space, " ")
