"""Parse the pattern language into a tree. It needs a corpus's settings, but none of its data."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ngramdb.commands.groups import Query
from ngramdb.errors import OptionError
from ngramdb.search.cql import is_cql, parse_cql
from ngramdb.search.quantifiers import COUNTED, QUANTIFIER, repeated
from ngramdb.search.syntax_errors import (
    MAX_PATTERN_CHARACTERS,
    MAX_PATTERN_DEPTH,
    too_deep,
    unparsed,
)
from ngramdb.search.tree import (
    Choice,
    Lemmas,
    Mark,
    Node,
    Not,
    Regex,
    Repeated,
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
_MORE_THAN_A_WORD = re.compile(r"(?<!\\)[*|{_]|\w['’?-]\w")
# Opening punctuation, what it encloses, and closing punctuation.
_PUNCTUATED = re.compile(r"""([("“‘\[]*)([\w*{].*?(?<=[\w*}])|\*)([.,;:!?)"”\]]*)""")

# An escaped character, lemmas in braces, or a mark that gives a pattern its structure.
_STRUCTURE = re.compile(r"\\.|\{[^{}\s]*\}|[()|]", re.S)
# What may begin a group, a negation or a gap. None of them begins in the middle of a word.
_OPERATOR = re.compile(rf"(?<![\w\\*}}])(?:!?\(|!(?=[\w{{*])|\*(?={COUNTED}))")
_IN_A_WORD = re.compile(r"[\w*{]")
_NEGATED_WORD = re.compile(r"\S+")
_ESCAPE = "For the mark itself, put a backslash before it."


def parse(
    query: Query,
    settings: Settings,
    *,
    literal: bool = False,
    regex: bool = False,
    cql: bool = False,
) -> Row:
    """The tree of a pattern in either syntax, or of a list of tokens.

    With `literal`, the pattern is all plain text. With `regex`, each part between spaces is a
    regular expression. With `cql`, it is CQL even if it does not look it.
    """
    if not isinstance(query, str):
        return Row((Tokens(tuple(query_tokens(query, settings))),))
    if len(query) > MAX_PATTERN_CHARACTERS:
        raise OptionError(f"a pattern has at most {MAX_PATTERN_CHARACTERS:,} characters.")
    text = settings.rules.clean(query, "the pattern")
    if regex:
        return Row(tuple(_expression(source, settings) for source in text.split()))
    if literal:
        return Row((Text(text),))
    if cql or is_cql(text):
        return parse_cql(text)
    return _Parser(text, settings.rules).row(0, len(text), depth=0)


def _expression(source: str, settings: Settings) -> Node:
    return Tokens((source,)) if source in settings.markers else Term(Regex(source))


class _Parser:
    """Finds the groups and negations. What lies between them is words and plain text."""

    def __init__(self, text: str, rules: Tokenizer) -> None:
        self._text, self._rules = text, rules
        self._closing: dict[int, int] = {}  # Where each opening bracket is closed, if it is.
        self._bars: dict[int, list[int]] = {}  # The bars that are directly within each.
        opened: list[int] = []
        for mark in _STRUCTURE.finditer(text):
            if mark[0] == "(":
                opened.append(mark.start())
            elif mark[0] == ")" and opened:
                self._closing[opened.pop()] = mark.start()
            elif mark[0] == "|" and opened:
                self._bars.setdefault(opened[-1], []).append(mark.start())

    def row(self, first: int, stop: int, depth: int) -> Row:
        """The tree of a stretch of the text, which lies within `depth` groups."""
        parts: list[Node] = []
        done = at = first
        while operator := _OPERATOR.search(self._text, at, stop):
            at = operator.end()
            if found := self._operation(operator, stop, depth):
                parts += self._words(done, operator.start(), depth)
                node, at = found
                parts.append(node)
                done = at
        return Row((*parts, *self._words(done, stop, depth)))

    def _operation(self, operator: re.Match[str], stop: int, depth: int) -> tuple[Node, int] | None:
        """What begins with the `operator`, and where it ends. None if it is only text."""
        text, after = self._text, operator.end()
        if operator[0] == "*":
            count = QUANTIFIER.match(text, after, stop)
            return count and (repeated(Word("*"), count), count.end())
        if operator[0] == "!":
            word = _NEGATED_WORD.match(text, after, stop)
            assert word is not None
            punctuated = _PUNCTUATED.fullmatch(word[0])
            source = punctuated[2] if punctuated and not self._rules.keeps_chunks else word[0]
            return Not(_alternatives(source)), after + len(source)
        return self._group(after - 1, operator[0] == "!(", stop, depth)

    def _group(
        self, opening: int, is_negated: bool, stop: int, depth: int
    ) -> tuple[Node, int] | None:
        text, closing, bars = self._text, self._closing.get(opening), self._bars.get(opening, [])
        if closing is None:
            if bars and _IN_A_WORD.match(text, opening + 1):
                raise unparsed(text, opening, f"this bracket is never closed. {_ESCAPE}")
            return None
        quantifier = QUANTIFIER.match(text, closing + 1, stop)
        end = quantifier.end() if quantifier else closing + 1
        is_empty = not text[opening + 1 : closing].strip()
        if is_empty or not (bars or quantifier or is_negated) or _IN_A_WORD.match(text, end, stop):
            return None
        if depth == MAX_PATTERN_DEPTH:
            raise too_deep(text, opening)
        node: Node = Repeated(self._options([opening, *bars, closing], depth + 1), 1, 1, "", True)
        if is_negated:
            node = Not(node)
        return (repeated(node, quantifier) if quantifier else node), end

    def _options(self, edges: list[int], depth: int) -> Node:
        """What stands between a group's brackets and bars, which are at the `edges`."""
        options = []
        for before, after in pairwise(edges):
            source = self._text[before + 1 : after]
            if not source.strip():
                problem = "an alternative is empty. For a part that may be absent, write (very)?."
                raise unparsed(self._text, after, problem)
            first = after - len(source.lstrip())
            row = self.row(first, first + len(source.strip()), depth)
            options.append(row.parts[0] if len(row.parts) == 1 else row)
        if len(options) == 1:
            return options[0]
        return Choice(self._text[edges[0] + 1 : edges[-1]], tuple(options))

    def _words(self, first: int, stop: int, depth: int) -> Iterator[Node]:
        """A stretch with no operator. Outside groups, a sentence may end after a typed stop."""
        text, rules = self._text[first:stop], self._rules
        touches = text[:1] if first else "", text[-1:] if stop < len(self._text) else ""
        if "|" in touches and not text.endswith("\\|") and len(text.strip()) > 0:
            place = first if touches[0] == "|" else stop - 1
            raise unparsed(self._text, place, "put brackets around all that a | parts: (a|!b).")
        sentences = [text] if rules.space or depth else compiled(_AFTER_STOP).split(text)
        for number, sentence in enumerate(sentences):
            if number:
                yield Mark.MAY_END
            for chunk in filter(None, re.split(r"(\s+)", sentence)):
                yield from _chunk(chunk, rules)


def _chunk(chunk: str, rules: Tokenizer) -> Iterator[Node]:
    punctuated = _PUNCTUATED.fullmatch(chunk)
    if not chunk.strip():
        yield Text(chunk)
    elif punctuated and _MORE_THAN_A_WORD.search(chunk) and not rules.keeps_chunks:
        # The punctuation around `"free*|just",` belongs to no alternative.
        before, inner, after = punctuated.groups()
        yield from filter(
            None, (before and Text(before), _alternatives(inner), after and Text(after))
        )
    else:
        yield _alternatives(chunk)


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
