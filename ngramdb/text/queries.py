"""Typed contexts, phrases and patterns become the tokens that ingest stored."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ngramdb.commands.groups import Query
from ngramdb.errors import InputError
from ngramdb.text.markers import escaped
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN, Tokenizer


def checked_tokens(tokens: Sequence[str], rules: Tokenizer) -> list[str]:
    """Tokens that a caller made, which must each be one token."""
    cleaned = [rules.clean(token, "a token") for token in tokens]
    for token in cleaned:
        if rules.chunks(token) != [token]:
            raise InputError(f"{token!r} cannot be a token: it is empty or holds white space.")
    return cleaned


def query_tokens(query: Query, settings: Settings, *, inside: bool = False) -> list[str]:
    """Tokenise a query, in which markers, escaped markers and `<unk>` stand for themselves.

    `inside` says that other words come before it, which some tokenizers spell differently.
    """
    if isinstance(query, str):
        tokens = _split_around_markers(settings.rules.clean(query, "the query"), settings, inside)
    else:
        tokens = checked_tokens(query, settings.rules)
    while tokens[:2] == [settings.start_token] * 2:
        del tokens[0]
    return tokens


def context_tokens(query: Query, settings: Settings, *, opens: bool = False) -> list[str]:
    """As `query_tokens`. In a corpus with no markers, a leading start marker means nothing.

    Unless it `opens` a sentence, a context that starts in lower case is inside one.
    """
    is_inside = not opens and isinstance(query, str) and query.lstrip()[:1].islower()
    tokens = query_tokens(query, settings, inside=is_inside)
    if not settings.marked and tokens[:1] == [settings.start_token]:
        return tokens[1:]
    return tokens


@lru_cache(maxsize=64)
def _special_tokens(
    markers: tuple[str, str], has_space: bool, keeps_chunks: bool
) -> re.Pattern[str]:
    """Finds markers, escaped markers and `<unk>`. The flags describe the tokenizer."""
    spellings = []
    for marker in sorted(markers, key=len, reverse=True):
        spellings.append(rf"\\*{re.escape(marker)}")
    spellings.append(UNKNOWN_TOKEN)
    # A marker in angle brackets is plain to see inside a chunk; any other stands alone.
    special = "|".join(
        spelling
        if has_space or (spelling.endswith(">") and not keeps_chunks)
        else rf"(?<!\S){spelling}(?!\S)"
        for spelling in spellings
    )
    return re.compile(f"({special})")


def _split_around_markers(text: str, settings: Settings, inside: bool) -> list[str]:
    rules = settings.rules
    special = _special_tokens(settings.markers, bool(rules.space), rules.keeps_chunks)
    tokens: list[str] = []
    for index, part in enumerate(special.split(text)):
        if index % 2:
            if part == settings.end_token and tokens[-1:] == [rules.space]:
                tokens.pop()
            tokens.append(part)
            continue
        if tokens[-1:] and tokens[-1] in settings.markers:
            part = part.lstrip(rules.separators)
        is_inside = tokens[-1] != settings.start_token if tokens else inside
        tokens += [escaped(token, settings.markers) for token in rules.query(part, is_inside)]
    return tokens
