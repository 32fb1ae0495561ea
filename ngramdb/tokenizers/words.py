"""Words, numbers and punctuation marks, as a reader would count them."""

import re
from dataclasses import dataclass

from ngramdb.tokenizers.tokenizer import Tokenizer, compiled

# Scripts that are written without spaces and read a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
# Joiners and soft hyphens sit inside words; variation selectors make a digit an emoji.
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*+"
_TITLES = "mr|mrs|ms|messrs|mme|mlle|dr|prof|rev|hon|st|capt|col|gen|lt|sgt|jr|sr"


@dataclass(frozen=True)
class Words(Tokenizer):
    name = "words"
    reads_prose = True
    punctuation = r"[\p{P}[:punct:]]+"
    # The first line only finds the commonest tokens sooner than the others would.
    pattern = rf"""
        [A-Za-z]++ (?= [\s,;)] ) | [,.;)] (?= \s )
      | (?i: <unk> )
      | (?i: {_TITLES} ) (?= \. (?! \.\. ) ) \.
      | (?: \d++ (?: [.,:] \d++ )++ (?: {_RUN} )? | {_RUN} ) (?: (?: ['’\-‐‑] | _++ ) {_RUN} )*+
      | -{{2,}} | \.{{3,}}
      | (?<! [^\s\x1c-\x1f] ) _++ (?! [^\s\x1c-\x1f] )
      | (?= [[\p{{P}}\p{{S}}\p{{Extended_Pictographic}}\p{{Co}}{_UNSPACED}]--[_]] ) \X
    """

    def fold(self, tokens: str) -> str:
        # Only a title has a letter before its final full stop.
        tokens = compiled(r"\. (?<= [A-Za-z] \. ) (?! [^\ ] )").sub("", tokens)
        if not tokens.isascii():
            tokens = compiled(r"’ (?<= [^\ ] ’ )").sub("'", tokens)
            tokens = compiled(r"[‐‑] (?<= [^\ ] . )").sub("-", tokens).replace("\u00ad", "")
        return super().fold(tokens)

    def unfinished(self, typed: str, tokens: list[str]) -> int:
        return 2 if re.search(r"\w['’-]$", typed) else 0  # `don'` is on its way.

    def clings(self, token: str) -> tuple[bool, bool]:
        if compiled(rf"[{_UNSPACED}\u3000-\u303f\uff01-\uff60]").fullmatch(token):
            return True, True
        return super().clings(token)
