"""The tree of a pattern: what a parser makes of its text, before any corpus is asked.

`Row`, `Choice`, `Repeated` and `Not` hold other nodes. The leaves `Term`, `Token`, `Tokens` and
`Mark` have one meaning in every corpus. The other leaves keep what was typed, since only a corpus
can say how `Text` is split, or whether `MAX_SIZE` is a word or has a tag. `reading.py` does that.
"""

import re
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from ngramdb.store.layout import END, START

Glob: TypeAlias = tuple[str, ...]  # The text before, between and after its wildcards.

ANY: Glob = ("", "")
ONE = "\0"  # Within a glob's text, any one character. No token holds it.

_INNER_QUESTION_MARKS = re.compile(r"(?<=[\w*])\?+(?=[\w*])")


@dataclass(frozen=True)
class Regex:
    """A regular expression for a whole token."""

    source: str

    @classmethod
    def of(cls, glob: Glob) -> "Regex":
        """The expression that matches what a `glob` does."""
        return cls(".*".join(".".join(map(re.escape, part.split(ONE))) for part in glob))


def has_wildcard(glob: Glob) -> bool:
    """Whether it may stand for more than one spelling."""
    return len(glob) > 1 or ONE in glob[0]


def as_typed(wanted: Glob | Regex, wildcard: str = "*") -> str:
    """A glob or an expression as it would be typed, where `wildcard` is any characters."""
    if isinstance(wanted, Regex):
        return wanted.source
    return wildcard.join(wanted).replace(ONE, "?")


@dataclass(frozen=True)
class Label:
    """CQL's `lemma="be"`: a condition on a token's label in one layer, or on its `word`."""

    layer: str
    wanted: Glob | Regex
    ignore_case: bool

    def __str__(self) -> str:
        return f'{self.layer}="{as_typed(self.wanted, ".*")}"'


@dataclass(frozen=True)
class Among:
    """The condition that a token fits one of the `terms` or, if it `is_negated`, none."""

    terms: tuple["Term", ...]
    is_negated: bool = False

    def __str__(self) -> str:
        inner = "|".join(map(str, self.terms))
        inner = f"({inner})" if len(self.terms) > 1 else inner
        return f"!{inner}" if self.is_negated else inner


class Edge(Enum):
    """A condition on where a subword piece stands. Its value names a column of a page."""

    STARTS_WORD = "starts a word"  # No word runs on into it.
    ENDS_WORD = "ends a word"  # No word runs on out of it.
    FOLLOWS_SPACE = "follows a space"  # It has white space at its start, or just before that.


@dataclass(frozen=True)
class Term:
    """A token that has all of these."""

    word: Glob | Regex = ANY
    lemma: Glob | None = None
    pos: Glob | None = None  # A label of `pos` if there is one, and otherwise of `xpos`.
    conditions: tuple[Label | Among, ...] = ()
    # Under subwords, the ids that it may have, if they are known. `word` is then only for show.
    pieces: tuple[int, ...] | None = None
    edges: tuple[Edge, ...] = ()

    def __str__(self) -> str:
        """As it would be typed."""
        if self.conditions:
            return " & ".join(map(str, self.conditions))
        lemma = "" if self.lemma is None else "{" + as_typed(self.lemma) + "}"
        tag = "" if self.pos is None else "_" + as_typed(self.pos)
        if self.word == ANY and (lemma or tag):
            return lemma + tag
        return as_typed(self.word) + lemma + tag


@dataclass(frozen=True)
class Token:
    """CQL's `[…]`: a token that fits any of the `terms`."""

    source: str
    terms: tuple[Term, ...]


class Mark(Enum):
    """A condition on the gap between two tokens. A marker's value is its id."""

    OPENS = START  # A sentence starts here.
    CLOSES = END  # A sentence ends here.
    MAY_END = 0  # A sentence may end here. At a gap with no mark, it may not.


@dataclass(frozen=True)
class Tokens:
    """Tokens in a row, spelled as the corpus stores them. Markers may be among them."""

    tokens: tuple[str, ...]


@dataclass(frozen=True)
class Text:
    """Plain text, which is split as the corpus splits its own."""

    text: str


@dataclass(frozen=True)
class Word:
    """What stands between spaces or bars: `happy`, `free*`. It may prove to be several tokens."""

    source: str  # As it was typed, with its backslashes.

    @property
    def text(self) -> str:
        """Without the backslashes that escape a mark."""
        return unescaped(self.source)

    @property
    def glob(self) -> Glob:
        """A `*` parts it, and a `?` inside the word is ONE."""
        source = _INNER_QUESTION_MARKS.sub(lambda marks: ONE * len(marks[0]), self.source)
        return tuple(map(unescaped, re.split(r"(?<!\\)\*+", source)))

    @property
    def characters(self) -> list[Glob]:
        """Each character by itself, where each wildcard stands for just one."""
        found: list[Glob] = []
        source = _INNER_QUESTION_MARKS.sub(lambda marks: "*" * len(marks[0]), self.source)
        for piece in re.split(r"(?<!\\)\*", source):
            found += [ANY, *((character,) for character in unescaped(piece))]
        return found[1:]


@dataclass(frozen=True)
class Lemmas:
    """`{be|have}`: a token with any of the lemmas, unless the corpus has just that word."""

    source: str
    names: tuple[Word, ...]


@dataclass(frozen=True)
class Tagged:
    """`that_SCONJ`: a word with a tag or, as the corpus decides, a word like `snake_case`."""

    word: Word | Lemmas
    tag: Word
    whole: Word | Lemmas  # The other reading, with no tag.

    @property
    def source(self) -> str:
        return self.whole.source


@dataclass(frozen=True)
class Choice:
    """Any one of its options."""

    source: str
    options: tuple["Node", ...]


@dataclass(frozen=True)
class Row:
    """Its parts, one after another."""

    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Repeated:
    """A `node` from `least` to `most` times over. None is no limit."""

    node: "Node"
    least: int
    most: int | None
    sign: str  # The quantifier, as results show it.
    is_bracketed: bool = False


@dataclass(frozen=True)
class Not:
    """`!_NOUN`: any one token that the `node` does not match."""

    node: "Node"


@dataclass(frozen=True)
class Filler:
    """The part of a pattern whose matches are to be listed."""

    node: "Node"


Leaf: TypeAlias = Term | Token | Tokens | Mark | Text | Word | Lemmas | Tagged
Node: TypeAlias = Row | Choice | Repeated | Not | Filler | Leaf


def unescaped(text: str) -> str:
    """The text without the backslashes that make the language's marks plain."""
    return re.sub(r"\\([*|{}_?!()\[+])", r"\1", text)
