"""The tokens that XML marks as `<w>` and `<pc>`, with their lemmas and tags.

While the text is collected, marks that hold a token's labels are put around it. They move with
the text, and `annotated_lines` reads them back.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ngramdb.formats.documents.markup import Walker
from ngramdb.formats.layers import NO_LABEL
from ngramdb.formats.reader import annotated_line

ELEMENTS = ("w", "pc", "c", "s", "link")  # Those that a `Marker` is to be told of.

# XML forbids these characters, so no document has them.
_START = "\x0e"  # A token's `_Labels` follow, and then `_TEXT`.
_TEXT = "\x0f"
_END = "\x10"
_BETWEEN = "\x11"  # Between two labels.
_LINK = "\x12"  # A token's id and its relation follow, and then `_TEXT`.
_SENTENCE = "\x13"  # The paragraph is an `<s>`.
_MARK = re.compile(f"([{_START}{_LINK}][^{_TEXT}]*{_TEXT}|{_END}|{_SENTENCE})")
_TOKEN_TEXT = re.compile(f"{_START}[^{_TEXT}]*{_TEXT}([^{_START}{_END}]*)")

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LABELLING = frozenset(("lemma", "hw", "pos", "xpos", "c5", "msd", "ana"))
_UNIVERSAL_TAG = "UPosTag="  # How `msd` holds it, before the features.
_POINTER_START = re.compile("^(?:[^#]*#|[a-z]+:)")
_RELATION = "ud-syn:"  # How a `<link>` names a relation of Universal Dependencies.
# A token of text that stands in no `<w>`, such as a heading's, after any space.
_LOOSE_TOKEN = regex.compile(r"( ?)(\w+(?:['’-]\w+|(?<=\d)[.,]\d+)*|\S)")
_STOPS = frozenset(".!?…。！？")
_CLOSERS = frozenset(")]”’»")


class _Labels(NamedTuple):
    """What a token's attributes say. One that is not given is empty, and none has white space."""

    lemma: str = ""
    pos: str = ""
    xpos: str = ""
    feats: str = ""
    id: str = ""
    join: str = ""  # The side on which no space stands: left, right or both.
    norm: str = ""  # The word, for one that is written as part of another.


class Marker:
    """Has the `walker` put marks around tokens."""

    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self.have_marks = False
        self.are_labelled = False  # Whether any token so far has had a lemma or a tag.

    def note(self, name: str, attributes: Mapping[str, str]) -> None:
        """Take the element `name`, one of `ELEMENTS`, whose role is being asked for."""
        if name == "s":
            self._enclose(_SENTENCE, "")
        elif name == "link":
            relation, targets = attributes.get("ana", ""), attributes.get("target", "").split()
            if relation.startswith(_RELATION) and targets:
                label = _one(relation.removeprefix(_RELATION).replace("_", ":"))
                self._enclose(f"{_LINK}{targets[-1].lstrip('#')}{_BETWEEN}{label}{_TEXT}", "")
        else:
            is_labelled = not _LABELLING.isdisjoint(attributes)
            self.are_labelled |= is_labelled and name == "w"
            if is_labelled or name != "c":  # A bare `<c>` is only a character.
                self._enclose(f"{_START}{_BETWEEN.join(_labels(attributes))}{_TEXT}", _END)

    def _enclose(self, opening: str, closing: str) -> None:
        self.have_marks = True
        self._walker.enclose(opening, closing)


def _labels(attributes: Mapping[str, str]) -> _Labels:
    get = attributes.get
    pos, xpos, feats = get("pos", ""), get("xpos") or get("c5", ""), get("msd", "")
    if feats.startswith(_UNIVERSAL_TAG):
        xpos = xpos or pos
        pos, _, feats = feats.removeprefix(_UNIVERSAL_TAG).partition("|")
        feats = feats or NO_LABEL
    if not xpos:  # It points to a tag, as in `#n1` or `mte:Ncmsn`.
        xpos = "|".join(_POINTER_START.sub("", each) for each in get("ana", "").split())
    lemma = get("lemma") or get("hw", "")
    given = lemma, pos, xpos, feats, get(_XML_ID, ""), get("join", ""), get("norm", "")
    return _Labels(*map(_one, given))


def _one(text: str) -> str:
    """A word or a label such as `10 000` is one token."""
    return "_".join(text.split())


def without_marks(paragraph: str) -> str:
    """The `paragraph` as it would be if its tokens had not been marked."""
    lines = _MARK.sub("", paragraph).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def are_mostly_tokens(paragraphs: list[str]) -> bool:
    """Whether tokens hold at least half of the characters of `paragraphs`."""
    text = " ".join(paragraphs)
    in_tokens = sum(map(len, _TOKEN_TEXT.findall(text)))
    return 2 * in_tokens >= len("".join(_MARK.sub("", text).split()))


@dataclass
class _Token:
    """A token as it is written. It is one word, unless it has `parts` that are."""

    labels: _Labels
    space: str  # What stands between it and the token before: nothing, a space or a line break.
    text: str = ""
    parts: list["_Token"] = field(default_factory=list)

    @property
    def word(self) -> str:
        return _one(self.text) or self.labels.norm

    def words(self) -> list["_Token"]:
        parts = [word for part in self.parts for word in part.words()]
        if any(part.labels.lemma or part.labels.pos or part.labels.xpos for part in parts):
            return parts
        return [self] if self.word else []


def annotated_lines(paragraphs: Iterable[str]) -> Iterator[str]:
    """Yield an `annotated_line` for each sentence of the marked `paragraphs`, with its line end."""
    for paragraph in paragraphs:
        tokens, relations = _parsed(paragraph)
        for sentence in [tokens] if _SENTENCE in paragraph else _cut_into_sentences(tokens):
            if words := [word for token in sentence for word in token.words()]:
                yield _line(_written(sentence), words, relations) + "\n"


def _parsed(paragraph: str) -> tuple[list[_Token], dict[str, str]]:
    """A paragraph's tokens, and each one's relation to its head, by its id."""
    tokens: list[_Token] = []
    open_tokens: list[_Token] = []
    relations = {}
    space = ""
    for piece in filter(None, _MARK.split(paragraph)):
        if piece[0] == _START:
            token = _Token(_Labels(*piece[1:-1].split(_BETWEEN)), space)
            (open_tokens[-1].parts if open_tokens else tokens).append(token)
            open_tokens.append(token)
            space = ""
        elif piece == _END:
            del open_tokens[-1:]
        elif piece[0] == _LINK:
            id, relation = piece[1:-1].split(_BETWEEN)
            relations[id] = relation
        elif piece == _SENTENCE:
            continue
        elif open_tokens:
            for token in open_tokens:
                token.text += piece
        elif piece.isspace():
            space = "\n" if "\n" in space + piece else " "
        else:
            for line_number, line in enumerate(piece.split("\n")):
                space = "\n" if line_number else space
                for found in _LOOSE_TOKEN.finditer(line):
                    tokens.append(_Token(_Labels(), space or found[1], found[2]))
                    space = ""
                space = space or (" " if line.endswith(" ") else "")
    return tokens, relations


def _cut_into_sentences(tokens: list[_Token]) -> Iterator[list[_Token]]:
    """Where no `<s>` says, a line break ends a sentence, as does a stop that is a token.

    Closing marks stay with the stop, and a word in lower case carries the sentence on.
    """
    sentence: list[_Token] = []
    has_stopped, is_in_quotation = False, False
    for token in tokens:
        word = token.word
        is_stop = bool(word) and _STOPS.issuperset(word)
        closes = word in _CLOSERS or (word == '"' and is_in_quotation)
        is_in_quotation ^= word == '"'
        carries_on = is_stop or closes or word[:1].islower() or word in (",", ";", ":")
        if token.space == "\n" or (has_stopped and not carries_on):
            yield sentence
            sentence = []
        sentence.append(token)
        has_stopped = is_stop or (has_stopped and closes)
    yield sentence


def _written(sentence: list[_Token]) -> str:
    pieces: list[str] = []
    joins_next = False
    for token in sentence:
        is_joined = joins_next or token.labels.join in ("left", "both")
        if is_joined and pieces:
            pieces[-1] = pieces[-1].rstrip()
        pieces.append(("" if is_joined else token.space) + (token.text or token.word))
        joins_next = token.labels.join in ("right", "both")
    return "".join(pieces)


def _line(text: str, words: list[_Token], relations: dict[str, str]) -> str:
    forms = [each.word for each in words]
    labels = [each.labels for each in words]
    given = {
        "pos": [each.pos for each in labels],
        "xpos": [each.xpos for each in labels],
        "feats": [each.feats for each in labels],
        "deprel": [relations.get(each.id, "") for each in labels],
    }
    layers = {name: [each or NO_LABEL for each in row] for name, row in given.items() if any(row)}
    if any(each.lemma for each in labels):  # Beside others, a missing lemma is its word.
        layers["lemma"] = [each.lemma or form for each, form in zip(labels, forms, strict=True)]
    return annotated_line(text if text.strip() else " ".join(forms), forms, **layers)
