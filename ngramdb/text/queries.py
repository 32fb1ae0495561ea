"""Typed contexts, phrases and patterns become the tokens that ingest stored."""

import re
import unicodedata
from collections.abc import Sequence

from ngramdb.errors import InputError
from ngramdb.text.settings import UNKNOWN_TOKEN, Settings
from ngramdb.text.tokenizers import SPACE, fold_word, split_text

Query = str | Sequence[str]


def clean_text(text: str, origin: str = "the text") -> str:
    """NFC text with `\\n` line ends and no byte-order mark."""
    if not isinstance(text, str):
        raise InputError(f"{origin} must be a string, not {type(text).__name__}.")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{origin} holds bytes that are not Unicode text.") from None
        text = unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def checked_tokens(tokens: Sequence[str]) -> list[str]:
    """Tokens that a caller made, which must each be one token."""
    cleaned = [clean_text(token, "a token") for token in tokens]
    for token in cleaned:
        if token.split() != [token]:
            raise InputError(f"{token!r} cannot be a token: it is empty or holds white space.")
    return cleaned


def query_tokens(query: Query, settings: Settings) -> list[str]:
    """Tokenise a query, in which markers, escaped markers and `<unk>` stand for themselves."""
    if isinstance(query, str):
        tokens = _split_around_markers(clean_text(query, "the query"), settings)
    else:
        tokens = checked_tokens(query)
    while tokens[:2] == [settings.start_token] * 2:
        del tokens[0]
    return tokens


def pattern_slots(pattern: str, settings: Settings) -> list[tuple[str, bool]]:
    """A pattern as (text, is a prefix) for each token. `*` is the empty prefix."""
    slots: list[tuple[str, bool]] = []
    wildcards = r"(?<!\S)(\S*)\*(?!\S)" if settings.tokenizer != "chars" else r"()\*"
    for index, part in enumerate(re.split(wildcards, clean_text(pattern, "the pattern"))):
        if index % 2 == 0:
            slots += [(token, False) for token in query_tokens(part, settings)]
        elif part == "\\":
            slots.append(("*", False))
        else:
            slots.append((fold_word(part, settings), True))
    if not slots:
        raise InputError(f"'{pattern}' has no tokens under {settings.spell('tokenizer')}.")
    return slots


def _split_around_markers(text: str, settings: Settings) -> list[str]:
    by_character = settings.tokenizer == "chars"
    spellings = []
    for marker in sorted(settings.markers, key=len, reverse=True):
        spellings.append(rf"\\*{re.escape(marker)}")
    spellings.append(UNKNOWN_TOKEN)
    # A marker in angle brackets is plain to see inside a chunk; any other stands alone.
    special = "|".join(
        spelling
        if by_character or (spelling.endswith(">") and settings.tokenizer != "whitespace")
        else rf"(?<!\S){spelling}(?!\S)"
        for spelling in spellings
    )
    tokens: list[str] = []
    for index, part in enumerate(re.split(f"({special})", text)):
        if index % 2:
            if by_character and part == settings.end_token and tokens[-1:] == [SPACE]:
                tokens.pop()
            tokens.append(part)
            continue
        if tokens[-1:] and tokens[-1] in settings.markers:
            part = part.lstrip()
        tokens += [
            "\\" + token if token.lstrip("\\") in settings.markers else token
            for token in split_text(part, settings)
        ]
    return tokens
