"""Parse the pattern language into a tree. It needs a corpus's settings, but none of its data."""

import re
from collections.abc import Iterator

from ngramdb.commands.groups import Query
from ngramdb.search.tree import (
    Choice,
    Lemmas,
    Mark,
    Node,
    Regex,
    Row,
    Tagged,
    Term,
    Text,
    Tokens,
    Word,
)
from ngramdb.text.queries import query_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.languages import TITLES
from ngramdb.text.tokenizers.tokenizer import Tokenizer, compiled

_AFTER_STOP = rf"""(?<= (?<! \b (?i: {TITLES} ) ) [.!?…؟।] (?: \s? ["'’”»)\]] )* ) (?= \s )
    | (?<= [。！？] [”」』]* )"""
_BAR_OUTSIDE_BRACES = r"(?<!\\)\|(?![^{}]*\})"
_LEMMAS = re.compile(r"\{(.+)(?<!\\)\}")
_TAGGED = re.compile(r"(.*)(?<!\\)_([^_]+)")
_MORE_THAN_A_WORD = re.compile(r"(?<!\\)[*|{_]|\w['’-]\w")
# Opening punctuation, what it encloses, and closing punctuation.
_PUNCTUATED = re.compile(r"""([("“‘\[]*)([\w*{].*?(?<=[\w*}])|\*)([.,;:!?)"”\]]*)""")


def parse(query: Query, settings: Settings, *, literal: bool = False, regex: bool = False) -> Row:
    """The tree of a pattern, or of a list of tokens.

    With `literal`, the pattern is all plain text. With `regex`, each part between spaces is a
    regular expression.
    """
    if not isinstance(query, str):
        return Row((Tokens(tuple(query_tokens(query, settings))),))
    text = settings.rules.clean(query, "the pattern")
    if regex:
        return Row(tuple(_expression(source, settings) for source in text.split()))
    if literal:
        return Row((Text(text),))
    return Row(tuple(_parts(text, settings.rules)))


def _expression(source: str, settings: Settings) -> Node:
    return Tokens((source,)) if source in settings.markers else Term(Regex(source))


def _parts(text: str, rules: Tokenizer) -> Iterator[Node]:
    sentences = [text] if rules.space else compiled(_AFTER_STOP).split(text)
    for sentence in sentences:
        for chunk in re.split(r"(\s+)", sentence):
            punctuated = _PUNCTUATED.fullmatch(chunk)
            if not chunk.strip():
                yield Text(chunk)
            elif punctuated and _MORE_THAN_A_WORD.search(chunk) and not rules.keeps_chunks:
                # The punctuation around `(free*|just),` belongs to no alternative.
                before, inner, after = punctuated.groups()
                yield from (Text(before), _alternatives(inner), Text(after))
            else:
                yield _alternatives(chunk)
        yield Mark.MAY_END


def _alternatives(chunk: str) -> Node:
    options = tuple(map(_perhaps_tagged, re.split(_BAR_OUTSIDE_BRACES, chunk)))
    return options[0] if len(options) == 1 else Choice(chunk, options)


def _perhaps_tagged(source: str) -> Word | Lemmas | Tagged:
    if tagged := _TAGGED.fullmatch(source):
        return Tagged(_word(tagged[1]), Word(tagged[2]), whole=_word(source))
    return _word(source)


def _word(source: str) -> Word | Lemmas:
    if lemmas := _LEMMAS.fullmatch(source):
        return Lemmas(source, tuple(map(Word, lemmas[1].split("|"))))
    return Word(source)
