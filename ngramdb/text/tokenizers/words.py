"""Words, numbers and punctuation marks, as a reader would count them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Self

from ngramdb.text.tokenizers import languages
from ngramdb.text.tokenizers.tokenizer import Tokenizer, compiled

# Scripts that are written without spaces. The first are read a character at a time, unless the
# language says whose dictionary to use.
_HAN = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ"
_SOUTH_EAST_ASIAN = r"\p{Line_Break=SA}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_HAN}{_SOUTH_EAST_ASIAN}]]"
SPACED_LETTER = _LETTER  # A letter or a digit, in a script that puts spaces between words.
_INVISIBLE = r"[\p{Cf}&&\p{Default_Ignorable_Code_Point}]"
_RUN = rf"{_LETTER} [{_LETTER}\p{{M}}{_INVISIBLE}]*+"
_IN_TAG = rf"[\p{{L}}\p{{N}}\p{{M}}_{_INVISIBLE}]"

_IN_ADDRESS = rf"[{_LETTER}\p{{M}}\-_~/\#@$&+=%]"
_ADDRESS = rf"""(?: (?i: (?: https? | ftp ) :// | www \. )
    | (?: [a-z0-9\-]{{1,30}}+ \. ){{1,4}}+ [a-z]{{2,4}}+ (?= / \w ) )
    (?: [.,:;!?'*|]*+ (?: {_IN_ADDRESS}++ | \( [{_IN_ADDRESS}.,]*+ \) ) )++
  | {_LETTER} [{_LETTER}._+\-]{{0,63}}+ @ [{_LETTER}\-]++
    (?: \. (?! \p{{Lu}} \p{{Ll}} ) [{_LETTER}\-]++ )++
  | \# (?: (?<! [\p{{L}}\p{{N}}&] \# ) | (?<= \# [A-Za-z0-9_]{{1,60}} \# ) )
    (?= [\p{{N}}_]*+ \p{{L}} ) {_IN_TAG}++
  | @ (?<! {_LETTER} @ ) (?= [\p{{N}}_]*+ \p{{L}} ) {_IN_TAG}++"""
_INITIALISM = r"""(?: (?: [\p{Lu}\p{Ll}] \. ){2,}+ | \p{Lu} \p{Ll} \. (?: \p{Lu} \. )++ )
    (?! [\p{L}\p{N}] (?<! \p{Lu} (?= \p{Ll} ) ) )"""
# What UAX #29 keeps inside a word, and hyphens. A full stop before a capital ends a sentence.
_INNER = r"""['’‘\-‐‑] | _++
  | [\p{Word_Break=MidLetter}--[:﹕：︓]] (?<= [\p{L}\p{M}] . ) (?= \p{L} )
  | " (?<= \p{Hebrew} " ) (?= \p{Hebrew} )
  | [.,:٫٬] (?<= \d . ) (?= \d )
  | \. (?<= [\p{L}\p{M}] \. ) (?! (?<= \p{Ll} \. ) \p{Lu} | \p{Lu} \p{Ll} ) (?= \p{L} )"""

_JOINING = r"[\p{Joining_Type=D}\p{Joining_Type=R}\p{Indic_Syllabic_Category=Consonant}]"
_SPELLINGS = (
    (rf"\. (?<= (?<! [^\ ] ) (?i: {languages.TITLES} ) \. ) (?! [^\ ] )", ""),
    # Joiners stay where they shape a script's letters or make an emoji, and tags in a flag.
    (
        rf"""{_INVISIBLE} (?<! {_JOINING} \p{{M}}* [\u200c\u200d] (?= [\p{{L}}\p{{M}}] ) )
        (?<! \p{{ccc=Virama}} [\u200c\u200d] )
        (?<! [^\p{{L}}\p{{N}}] \u200d (?= \p{{Extended_Pictographic}} ) )
        (?<! 🏴 [\U000e0020-\U000e007f]{{1,32}} )""",
        "",
    ),
    (r"[’‘] (?: (?<= [^\ ] . ) | (?= \p{L} ) )", "'"),
    (r"[‐‑] (?<= [^\ ] . )", "-"),
    (r"""["] (?<= \p{Hebrew} . ) (?= \p{Hebrew} )""", "״"),
)
_LIGATURES = r"[Ĳĳ\ufb00-\ufdef\ufe70-\ufefc]"


def _pattern(language: str, dictionary: str) -> str:
    colon = r"| : (?<= \p{L} : ) (?= \p{Ll} )" if language in languages.INNER_COLON else ""
    elision = f"| {languages.ELISIONS[language]}" if language in languages.ELISIONS else ""
    # The first line only finds the commonest tokens sooner than the others would.
    return rf"""
        [A-Za-z]++ (?= [\s,;)!?] | \. \s ) (?! \. (?<= \b (?i: {languages.TITLES} ) \. ) )
      | [,.;)] (?= \s )
      | (?i: <unk> )
      | {_ADDRESS}
      | (?i: {languages.TITLES} ) \. (?! \.\. | \p{{Ll}} )
      | {_INITIALISM}
      {elision}
      | {dictionary} [{dictionary}\p{{M}}{_INVISIBLE}--\u200b]*+
      | {_RUN} (?: (?: {_INNER} {colon} ) {_INVISIBLE}*+ {_RUN} )*+
      | -{{2,}} | \.{{3,}}
      | (?<! [^\s\x1c-\x1f] ) _++ (?! [^\s\x1c-\x1f] )
      | (?= [[\p{{L}}\p{{N}}\p{{P}}\p{{S}}\p{{Extended_Pictographic}}\p{{Co}}]--[_]] ) \X
    """


@dataclass(frozen=True)
class Words(Tokenizer):
    """Words, numbers and punctuation, each a token. It is the default."""

    name = "words"
    reads_prose = True
    punctuation = r"[\p{P}[:punct:]]+"

    spellings: Sequence[Sequence[str]] = ()  # Patterns, and what replaces each in a token.
    ligatures: str = ""  # Matches a character that is replaced by its compatibility form.
    dictionary: str = ""  # Matches the first character of a token that ICU splits into words.

    @classmethod
    def current(cls, language: str) -> Self:
        scripts = _SOUTH_EAST_ASIAN + _HAN * (language in languages.DICTIONARY_HAN)
        dictionary = rf"[[{scripts}]&&[\p{{L}}\p{{N}}]]"
        return replace(
            super().current(language),
            pattern=" ".join(_pattern(language, dictionary).split()),
            rejoins=True,
            spellings=_SPELLINGS,
            ligatures=_LIGATURES,
            dictionary=dictionary,
        )

    def fold(self, tokens: str) -> str:
        for pattern, replacement in self.spellings:
            tokens = compiled(pattern).sub(replacement, tokens)
        if self.ligatures and not tokens.isascii():
            tokens = compiled(self.ligatures).sub(lambda found: _spelled_out(found[0]), tokens)
            tokens = unicodedata.normalize("NFC", tokens)
        return super().fold(tokens)

    def unfinished(self, typed: str, tokens: list[str]) -> int:
        is_split = len(tokens[-1]) == 1
        return 2 if is_split and re.search(r"\w['’-]$", typed) else 0  # `don'` is on its way.

    def stands_alone(self, token: str) -> bool:
        if len(token) != 1 or token.isascii() or self.clings(token) != (True, True):
            return False
        return not (self.dictionary and compiled(self.dictionary).match(token))

    def clings(self, token: str) -> tuple[bool, bool]:
        if compiled(rf"[{_HAN}{_SOUTH_EAST_ASIAN}\u3000-\u303f\uff01-\uff60]").match(token):
            return True, True
        return (False, True) if re.search(r"\w'$", token) else super().clings(token)

    def _places(self, text: str) -> list[tuple[int, int]]:
        places = super()._places(text)
        if not self.dictionary or text.isascii():
            return places
        return [
            place
            for start, end in places
            for place in pairwise(accumulate(map(len, self._words(text[start:end])), initial=start))
        ]

    def _written(self, chunks: str) -> str:
        joined = super()._written(chunks)
        if not self.dictionary or joined.isascii():
            return joined
        runs = compiled(rf"{self.dictionary} (?<! [^\ ] . ) [^\ ]*+")
        return runs.sub(lambda found: " ".join(self._words(found[0])), joined)

    def _words(self, token: str) -> list[str]:
        if not compiled(self.dictionary).match(token):
            return [token]
        from icu4py.breakers import WordBreaker

        return list(WordBreaker(token, ""))


def _spelled_out(ligature: str) -> str:
    return unicodedata.normalize("NFKC", ligature).replace(" ", "")
