"""The tree of a pattern: what a parser makes of its text, before any corpus is asked.

`Row` and `Choice` hold other nodes. The leaves `Term`, `Tokens` and `Mark` have one meaning in
every corpus. The other leaves keep what was typed, since only a corpus can say how `Text` is split,
or whether `MAX_SIZE` is a word or has a tag. `reading.py` settles that.
"""

import re
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from ngramdb.store.layout import END, START

Glob: TypeAlias = tuple[str, ...]  # The text before, between and after its wildcards.

ANY: Glob = ("", "")


@dataclass(frozen=True)
class Regex:
    """A regular expression for a whole token."""

    source: str


@dataclass(frozen=True)
class Term:
    """A token that has all of these."""

    word: Glob | Regex = ANY
    lemma: Glob | None = None
    pos: Glob | None = None

    def __str__(self) -> str:
        """As it would be typed."""
        if isinstance(self.word, Regex):
            return self.word.source
        lemma = "" if self.lemma is None else "{" + "*".join(self.lemma) + "}"
        tag = "" if self.pos is None else "_" + "*".join(self.pos)
        if self.word == ANY and (lemma or tag):
            return lemma + tag
        return "*".join(self.word) + lemma + tag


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
        """It has one part, unless the word has a wildcard."""
        return tuple(map(unescaped, re.split(r"(?<!\\)\*+", self.source)))

    @property
    def characters(self) -> list[Glob]:
        """Each character by itself, where each wildcard stands for just one."""
        found: list[Glob] = []
        for piece in re.split(r"(?<!\\)\*", self.source):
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


Node: TypeAlias = Row | Choice | Term | Tokens | Mark | Text | Word | Lemmas | Tagged


def unescaped(text: str) -> str:
    """The text without the backslashes that make the language's marks plain."""
    return re.sub(r"\\([*|{}_])", r"\1", text)
