"""Read a sentence that is typed with alternatives and blanks: `over their|there by the *`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.text.tokenizers.tokenizer import Tokenizer

MAX_PLACES, MAX_ALTERNATIVES, MAX_BLANKS = 1000, 100, 10

# Phrases in brackets with a bar among them, or else all that stands between spaces.
_CHUNK = re.compile(r"(\s*)(?:\(((?:[^()|\\]|\\.)*\|(?:[^()\\]|\\.)*)\)|(\S+))")
_BAR = re.compile(r"(?<!\\)\|")
_STAR = re.compile(r"(?<!\\)\*")
_ESCAPE = re.compile(r"\\([|*])")
_IN_MARKS = re.compile(r"""(["“‘(\[¿¡]*)(.*?[\w*|])(["”’')\].,;:!?…]*)""")


class Place(NamedTuple):
    """One stretch of the sentence, and the white space that was typed before it."""

    gap: str
    alternatives: list[str]  # A blank has one: the letters that its word must start with.
    is_blank: bool = False


def places_of(sentence: str, rules: Tokenizer) -> list[Place]:
    """The places of a typed `sentence`, for a model that reads text by these `rules`."""
    places: list[Place] = []
    for gap, phrases, chunk in _CHUNK.findall(sentence.strip()):
        if phrases:
            places.append(_alternatives(gap, phrases))
        elif rules.keeps_chunks:
            places.append(_place(gap, chunk))
        else:
            places += _apart_from_marks(gap, chunk)
        if len(places) > MAX_PLACES:
            raise InputError(f"the sentence has over {MAX_PLACES:,} words, which is the limit.")
    if not places:
        raise InputError("give a sentence to choose in, such as 'over their|there by the *'.")
    if sum(place.is_blank for place in places) > MAX_BLANKS:
        raise InputError(f"the sentence has over {MAX_BLANKS} blanks, which is the limit.")
    return places


def _apart_from_marks(gap: str, chunk: str) -> Iterator[Place]:
    """In `to|too.`, the full stop follows either word. In `yes.|no.`, each has its own."""
    parts = _IN_MARKS.fullmatch(chunk) if _BAR.search(chunk) or _STAR.search(chunk) else None
    if parts is None or re.search(r"[^\w'’*|-]\||\|[^\w|]", parts[2]):
        yield _place(gap, chunk)
        return
    opening, inner, closing = parts.groups()
    if opening:
        yield Place(gap, [opening])
    yield _place("" if opening else gap, inner)
    if closing:
        yield Place("", [closing])


def _place(gap: str, chunk: str) -> Place:
    if chunk == "|":
        raise InputError(r"write alternatives with no space around |, as in their|there; or \|.")
    prefix, *after_star = _STAR.split(chunk)
    if after_star == [""] and not _BAR.search(prefix):
        return Place(gap, [_unescaped(prefix)], is_blank=True)
    return _alternatives(gap, chunk)


def _alternatives(gap: str, typed: str) -> Place:
    if _STAR.search(typed):
        raise InputError(
            rf"cannot read '{typed}'. A * stands alone or ends a word, as in free*. For the "
            r"character itself, write \*."
        )
    alternatives = list(dict.fromkeys(_unescaped(each.strip()) for each in _BAR.split(typed)))
    if len(alternatives) > MAX_ALTERNATIVES:
        raise InputError(f"a place has over {MAX_ALTERNATIVES} alternatives, which is the limit.")
    return Place(gap, alternatives)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text)
