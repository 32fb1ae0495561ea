"""Parse CQL, the query language of CQP and Sketch Engine, into a pattern's tree."""

import re

from ngramdb.errors import OptionError, did_you_mean
from ngramdb.formats.layers import LAYERS
from ngramdb.search.quantifiers import QUANTIFIER, repeated
from ngramdb.search.syntax_errors import MAX_PATTERN_DEPTH, too_deep, unparsed
from ngramdb.search.tree import (
    Among,
    Choice,
    Glob,
    Label,
    Mark,
    Node,
    Regex,
    Repeated,
    Row,
    Term,
    Token,
)

# What other tools call the layers. `tag` is a corpus's finest tag, which binding settles.
_OTHER_NAMES = {"upos": "pos", "lc": "word", "lemma_lc": "lemma"}
_ATTRIBUTES = ("word", *LAYERS, "tag")

_IS_CQL = re.compile(r"(?<!\\)\[[\s(!]*\w+\s*!?=|(?<![\\\w])\[\s*\]")
_STRING = re.compile(
    r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|[“„]((?:[^“”\\]|\\.)*)[”“]""", re.S
)
_NAME = re.compile(r"\w+")
_FLAGS = re.compile(r"%(\w*)")
_MARKER = re.compile(r"<(/?)s>")
_ENDING = re.compile(r"(within\s+(s|<s\s*/>)\s*)?;?\s*\Z")  # A match is within a sentence anyway.
# An alternative of an expression that is only plain characters and `.*`.
_PLAIN = re.compile(r"(?:[^\\.^$*+?{}\[\]|()]|\\[^\w]|\.\*)+")


def is_cql(text: str) -> bool:
    """Whether a pattern has `[name=` or `[]`, which the other syntax has no use for."""
    return _IS_CQL.search(text) is not None


def parse_cql(text: str) -> Row:
    """The tree of a query."""
    parser = _Parser(text)
    tree = parser.choice(depth=0)
    if not parser.take(_ENDING):
        raise parser.unexpected()
    return tree if isinstance(tree, Row) else Row((tree,))


class _Parser:
    """Has a method for each rule of the grammar. Each takes its part of the text from `_at` on."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def take(self, wanted: str | re.Pattern[str]) -> re.Match[str] | None:
        """Pass over white space, and then over what is `wanted` if it is next."""
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def error(self, problem: str) -> OptionError:
        return unparsed(self._text, self._at, problem)

    def unexpected(self) -> OptionError:
        """The error for what stands where a token or the end should."""
        rest = self._text[self._at :]
        if rest.startswith(("within", "containing", "::")):
            return self.error("a match lies within a sentence. Choose documents with `where`.")
        if rest.startswith(('"', "'")):
            return self.error("this quotation mark is never closed.")
        if rest.startswith("@") or re.match(r"\w+:", rest):
            return self.error("tokens take no labels. To list one part, give top a `slot`.")
        if re.match(r"\w", rest):
            return self.error('in CQL, a word stands in quotation marks, as in "up".')
        return self.error('expected a token here, such as [lemma="be"], "up" or [].')

    def choice(self, depth: int) -> Node:
        first, options = self._at, [self._row(depth)]
        while self.take("|"):
            options.append(self._row(depth))
        if len(options) == 1:
            return options[0]
        return Choice(self._text[first : self._at].strip(), tuple(options))

    def _row(self, depth: int) -> Row:
        parts = []
        while part := self._part(depth):
            quantifier = self.take(QUANTIFIER)
            parts.append(repeated(part, quantifier) if quantifier else part)
        if not parts:
            raise self.unexpected()
        return Row(tuple(parts))

    def _part(self, depth: int) -> Node | None:
        if marker := self.take(_MARKER):
            return Mark.CLOSES if marker[1] else Mark.OPENS
        if bracket := self.take("("):
            if depth == MAX_PATTERN_DEPTH:
                raise too_deep(self._text, bracket.start())
            inner = self.choice(depth + 1)
            self._close(")")
            return Repeated(inner, 1, 1, "", is_bracketed=True)
        first = self._at
        if self.take("["):
            terms: tuple[Term, ...] = (Term(),)
            if not self.take("]"):
                terms = self._any_of(depth)
                self._close("]")
        elif _STRING.match(self._text, self._at):
            terms = self._value("word")
        else:
            return None
        return Token(self._text[first : self._at].strip(), terms)

    def _close(self, bracket: str) -> None:
        if not self.take(bracket):
            raise self.error(f"expected {bracket} here.")

    def _any_of(self, depth: int) -> tuple[Term, ...]:
        terms = [self._all_of(depth)]
        while self.take("|"):
            terms.append(self._all_of(depth))
        return tuple(terms)

    def _all_of(self, depth: int) -> Term:
        conditions = [self._condition(depth)]
        while self.take("&"):
            conditions.append(self._condition(depth))
        return Term(conditions=tuple(conditions))

    def _condition(self, depth: int) -> Among:
        is_negated = False
        while self.take("!"):
            is_negated = not is_negated
        if bracket := self.take("("):
            if depth == MAX_PATTERN_DEPTH:
                raise too_deep(self._text, bracket.start())
            terms = self._any_of(depth + 1)
            self._close(")")
            return Among(terms, is_negated)
        if not (name := self.take(_NAME)):
            raise self.error('expected a condition here, such as lemma="be".')
        layer = _OTHER_NAMES.get(name[0], name[0])
        if layer not in _ATTRIBUTES:
            known = f"{did_you_mean(layer, _ATTRIBUTES)} A token has: {', '.join(_ATTRIBUTES)}."
            raise unparsed(self._text, name.start(), f"there is no layer '{layer}'.{known}")
        if not (sign := self.take(re.compile("!?==?"))):
            raise self.error("expected = or != here.")
        terms = self._value(layer, is_plain="==" in sign[0], ignore_case=name[0].endswith("lc"))
        return Among(terms, is_negated != sign[0].startswith("!"))

    def _value(
        self, layer: str, is_plain: bool = False, ignore_case: bool = False
    ) -> tuple[Term, ...]:
        if not (string := self.take(_STRING)):
            if self._text.startswith(('"', "'"), self._at):
                raise self.unexpected()
            raise self.error('expected a value in quotation marks here, such as "be".')
        source = next(each for each in string.groups() if each is not None)
        if flags := self.take(_FLAGS):
            if not flags[1] or flags[1].strip("cl"):
                problem = "the flags are %c, to ignore case, and %l, for plain text."
                raise unparsed(self._text, flags.start(), problem)
            ignore_case, is_plain = ignore_case or "c" in flags[1], is_plain or "l" in flags[1]
        if not source:
            raise unparsed(self._text, string.start(), "no token is empty. For any, write [].")
        wanted = [(re.sub(r"\\([\\\"'])", r"\1", source),)] if is_plain else _simplest(source)
        return tuple(Term(conditions=(Label(layer, each, ignore_case),)) for each in wanted)


def _simplest(source: str) -> list[Glob | Regex]:
    """A regular expression as plain words and wildcards if it can be, since those are quicker."""
    alternatives = source.split("|")
    if not all(map(_PLAIN.fullmatch, alternatives)):
        return [Regex(source)]
    return [_glob(each) for each in alternatives]


def _glob(plain: str) -> Glob:
    parts = [""]
    for piece in re.findall(r"\\.|\.\*|.", plain, re.S):
        if piece == ".*":
            parts.append("")
        else:
            parts[-1] += piece[-1]
    return tuple(parts)
