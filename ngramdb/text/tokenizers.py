"""The four tokenizers. Ingest, queries, concordances and Spark all split text here.

No token spans white space, so bulk text is split at white space first, and only its distinct
chunks come here. Every function expects NFC text.
"""

from functools import cache
from typing import TYPE_CHECKING

from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    import regex

SPACE = "▁"
CHUNK_END = "\n"

# Scripts that are written without spaces and read a character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
# Joiners and soft hyphens sit inside words; variation selectors make a digit an emoji.
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*+"
_TITLES = "mr|mrs|ms|messrs|mme|mlle|dr|prof|rev|hon|st|capt|col|gen|lt|sgt|jr|sr"

_PATTERNS = {
    # The first line only finds the commonest tokens sooner than the others would.
    "words": rf"""
        [A-Za-z]++ (?= [\s,;)] ) | [,.;)] (?= \s )
      | (?i: <unk> )
      | (?i: {_TITLES} ) (?= \. (?! \.\. ) ) \.
      | (?: \d++ (?: [.,:] \d++ )++ (?: {_RUN} )? | {_RUN} ) (?: (?: ['’\-‐‑] | _++ ) {_RUN} )*+
      | -{{2,}} | \.{{3,}}
      | (?<! [^\s\x1c-\x1f] ) _++ (?! [^\s\x1c-\x1f] )
      | (?= [[\p{{P}}\p{{S}}\p{{Extended_Pictographic}}\p{{Co}}{UNSPACED}]--[_]] ) \X
    """,
    "alpha": r"""
        (?i: <unk> )
      | (?<! [\p{L}\p{N}_] \p{M}* ) \p{L} [\p{L}\p{M}]*+ (?! [\p{N}_] )
    """,
    "whitespace": r"[^\s\x1c-\x1f]+",
    "chars": r"[^\s\x1c-\x1f]",
}


@cache
def compiled(source: str) -> "regex.Pattern[str]":
    """A verbose pattern. Most commands need none, and are spared the import."""
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def split_chunks(chunks: str, settings: Settings) -> list[str]:
    """Tokenise chunks that each end in CHUNK_END, which stays in the result to part them."""
    found = compiled(r"\n |" + _PATTERNS[settings.tokenizer]).findall(chunks, concurrent=False)
    return fold_word(" ".join(found), settings).split(" ") if found else []


def split_text(text: str, settings: Settings) -> list[str]:
    """The tokens of one short text."""
    if settings.tokenizer == "whitespace":
        return fold_word(text, settings).split()
    return [token for token, _, _ in token_spans(text, settings)]


def token_spans(text: str, settings: Settings) -> list[tuple[str, int, int]]:
    """Each token with the start and end of the characters that it was made from."""
    source = _PATTERNS[settings.tokenizer]
    if settings.tokenizer == "chars":
        source += r"| [\s\x1c-\x1f]+"
    matches = list(compiled(source).finditer(text))
    joined = " ".join(SPACE if match[0].isspace() else match[0] for match in matches)
    tokens = fold_word(joined, settings).split()
    return [(token, *match.span()) for token, match in zip(tokens, matches, strict=True)]


def fold_word(tokens: str, settings: Settings) -> str:
    """Spell a word, or several with spaces between, as the tokenizer stores them."""
    if settings.tokenizer == "words":
        # Only a title has a letter before its final full stop.
        tokens = compiled(r"\. (?<= [A-Za-z] \. ) (?! [^\ ] )").sub("", tokens)
        if not tokens.isascii():
            tokens = compiled(r"’ (?<= [^\ ] ’ )").sub("'", tokens)
            tokens = compiled(r"[‐‑] (?<= [^\ ] . )").sub("-", tokens).replace("\u00ad", "")
    return tokens.lower() if settings.lowercase else tokens
