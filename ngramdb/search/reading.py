"""The first half of binding: settle what a pattern's tree means in one corpus.

The result is a sequence of items or, where alternatives differ in length, several. A pattern that
repeats, or has very many alternatives, is one sequence that holds groups. Plain text is split as
the corpus splits it, but keeps its case until `binding.py` looks it up.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, product
from typing import NamedTuple, cast

from ngramdb.commands.groups import Query
from ngramdb.errors import CorpusError, InputError, OptionError
from ngramdb.search.lexicon import TAG_LAYERS, Lexicon
from ngramdb.search.pieces import Items, Slot, Speller
from ngramdb.search.quantifiers import COUNTED
from ngramdb.search.steps import Group, leaves
from ngramdb.search.tree import (
    ANY,
    ONE,
    Among,
    Choice,
    Edge,
    Filler,
    Glob,
    Lemmas,
    Mark,
    Node,
    Not,
    Repeated,
    Row,
    Tagged,
    Term,
    Text,
    Token,
    Tokens,
    Word,
    as_typed,
    has_wildcard,
    unescaped,
)
from ngramdb.store.pages import WORD
from ngramdb.text.queries import query_tokens
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN

_MOST_SEQUENCES = 64
_LIKE_A_TAG = re.compile(r"[A-Z][A-Z0-9$*+?-]*")
_BEFORE_CLITIC = r"(?i)(?<=\w)(?=n['’]t\b|['’](?:s|d|m|ll|re|ve)\b)"  # do n't, it 's
_AFTER_ELISION = r"(?<=\w['’])(?=\w)"  # l' homme
_AROUND_HYPHEN = r"(?<=\w)(-)(?=\w)"  # well - known
_STAND_IN = "ǂ"  # A letter with no case, which keeps a wildcard's place while text is split.
_STAND_IN_FOR_ONE = "ǁ"  # Another, for the wildcard of one character.
_ESCAPE = "To find the text itself, put a backslash before the mark, or give `literal=True`."


class Reading(NamedTuple):
    """What a pattern, or a part of one, means in a corpus."""

    label: str  # As results show it.
    sequences: list[Items]  # A match fits any one of them. The likeliest is first.


def read(tree: Row, lexicon: Lexicon, query: Query) -> Reading:
    """What the tree means in the lexicon's corpus. Errors quote the `query` that it came from."""
    label, sequences = _Reader(lexicon, query).row(tree)
    tidied = list(dict.fromkeys(map(_without_idle_marks, sequences)))
    if not all(tidied):
        tokenizer = lexicon.settings(WORD).spell("tokenizer")
        raise InputError(f"'{query}' has no tokens under {tokenizer}.")
    return Reading(label, tidied)


def _without_idle_marks(items: Items) -> Items:
    """MAY_END says something only between two tokens, and a second OPENS says nothing."""
    kept: list[Slot | Mark | Group[Slot]] = []
    for item in items:
        if isinstance(item, Mark) and kept and kept[-1] is Mark.MAY_END:
            kept.pop()
        previous = kept[-1] if kept else None
        if item is Mark.MAY_END and (previous is None or isinstance(previous, Mark)):
            continue
        if item is Mark.OPENS and previous is Mark.OPENS:
            continue
        kept.append(item)
    if kept and kept[-1] is Mark.MAY_END:
        kept.pop()
    return tuple(kept)


def _has_group(items: Items) -> bool:
    return any(isinstance(item, Group) for item in items)


def _as_one(sequences: list[Items]) -> Items:
    """One sequence that fits what any of them does."""
    return sequences[0] if len(sequences) == 1 else (Group(tuple(sequences)),)


def _in_a_row(options: list[list[Items]]) -> list[Items]:
    """The sequences that are one of each part's `options`, one after another."""
    if math.prod(map(len, options)) > _MOST_SEQUENCES or any(map(_has_group, chain(*options))):
        return [tuple(chain(*map(_as_one, options)))]
    return [tuple(chain(*way)) for way in product(*options)]


def _is_one_token(items: Items) -> bool:
    return len(items) == 1 and isinstance(items[0], tuple)


def _one_token(label: str, terms: Iterable[Term]) -> Reading:
    slot = tuple(terms)
    return Reading(label, [(slot,)])


class _Reader:
    """Has a method for each kind of node. One that gives None has found only plain text."""

    def __init__(self, lexicon: Lexicon, query: Query) -> None:
        self._lexicon, self._query = lexicon, query
        self._settings = settings = lexicon.settings(WORD)
        self._rules = rules = settings.rules
        self._speller = Speller(lexicon, rules) if isinstance(rules, Subwords) else None
        # Subwords depend on the case, so that must be folded before they are made.
        self._as_typed = settings if self._speller else replace(settings, lowercase=False)

    def row(self, row: Row) -> Reading:
        parts = list(self._parts(row))
        label = " ".join(part.label for part in parts if part.label)
        return Reading(label, _in_a_row([part.sequences for part in parts]))

    def _parts(self, row: Row) -> Iterator[Reading]:
        """Plain text is gathered and split at once, as a tokenizer looks at a word's neighbours."""
        plain, opens, previous = "", True, None
        for node in row.parts:
            part = self._node(node)
            if part is None:
                plain += _plain_text(node)
                continue
            if plain:
                yield from self._between(previous, plain, node, opens=opens)
            yield part
            plain, opens, previous = "", node is Mark.MAY_END, node
        if plain:
            yield from self._between(previous, plain, None, opens=opens)

    def _between(
        self, before: Node | None, text: str, after: Node | None, *, opens: bool
    ) -> Iterator[Reading]:
        """Plain text, with any pieces of white space that may part it from the nodes around it."""
        gap = self._speller.gap if self._speller and (before or after) else ()
        if gap and before and re.match(r" \S", text):
            yield Reading("", [gap])
        yield self._text(text, opens=opens)
        # A wildcard is left to stand for the very next piece, even if that is white space.
        ends_with_space = text.endswith(" ") and bool(before or text.strip())
        if gap and ends_with_space and isinstance(after, Choice | Repeated):
            yield Reading("", [gap])

    def _node(self, node: Node) -> Reading | None:
        match node:
            case Row():
                return self.row(node)
            case Choice():
                return self._choice(node)
            case Repeated():
                return self._repeated(node)
            case Not():
                return self._negated(node)
            case Filler():
                label, sequences = self._whole(node.node)
                return Reading(label, [(Group(tuple(sequences), is_slot=True),)])
            case Token():
                return _one_token(node.source, node.terms)
            case Term():
                return _one_token(str(node), [node])
            case Tokens():
                return Reading(" ".join(node.tokens), [self._items(node.tokens)])
            case Mark():
                markers = dict(zip((Mark.OPENS, Mark.CLOSES), self._settings.markers, strict=True))
                return Reading(markers.get(node, ""), [(node,)])
            case Text():
                return None
            case Word() | Lemmas():
                return self._word(node, None, node.source)
            case Tagged():
                if self._means_tag(node):
                    return self._word(node.word, node.tag, node.source)
                return self._word(node.whole, None, node.source)

    def _whole(self, node: Node) -> Reading:
        """What a node means by itself. It must have a token."""
        reading = self._node(node) or self._text(_plain_text(node), opens=True)
        if not all(reading.sequences):
            tokenizer = self._settings.spell("tokenizer")
            raise InputError(f"a part of '{self._query}' has no tokens under {tokenizer}.")
        return reading

    def _repeated(self, node: Repeated) -> Reading:
        label, sequences = self._whole(node.node)
        label = f"({label})" if node.is_bracketed else label + node.sign
        if (node.least, node.most) == (1, 1):
            return Reading(label, sequences)
        has_marker = any(isinstance(item, Mark) for item in leaves(chain(*sequences)))
        if has_marker and node.most != 1:
            raise OptionError(f"'{label}' repeats a marker, but a match stays within a sentence.")
        return Reading(label, [(Group(tuple(sequences), node.least, node.most),)])

    def _negated(self, node: Not) -> Reading:
        label, sequences = self._whole(node.node)
        if not _is_one_token(sequences[0]) or ("|" in label and len(sequences) > 1):
            raise OptionError(f"! takes one token, and '{label}' is not just that.\n{_ESCAPE}")
        terms = [
            replace(term, edges=())
            for items in filter(_is_one_token, sequences)
            for term in cast(Slot, items[0])
        ]
        return _one_token(f"!{label}", [Term(conditions=(Among(tuple(terms), is_negated=True),))])

    def _text(self, text: str, *, opens: bool) -> Reading:
        """Text that `opens` a sentence may be split in another way there."""
        tokens = query_tokens(text, self._as_typed, inside=True)
        if self._speller and self._is_words(text, tokens):
            return Reading(self._label(tokens), self._in_any_pieces(tokens, self._speller))
        inside = self._items(tokens)
        if opens and self._rules.marks_spaces:
            first = self._items(query_tokens(text, self._as_typed))
            if first[len(first) - len(inside) :] != inside:  # Or else each would be found twice.
                return Reading(self._label(tokens), [inside, first])
        return Reading(self._label(tokens), [inside])

    def _is_words(self, text: str, tokens: list[str]) -> bool:
        """Under subwords: whether the text was not typed as pieces, and has only known ones."""
        chunks = [chunk for chunk in text.split() if chunk not in self._settings.markers]
        return UNKNOWN_TOKEN not in tokens and not cast(Subwords, self._rules).are_pieces(chunks)

    def _in_any_pieces(self, tokens: list[str], speller: Speller) -> list[Items]:
        options: list[list[Items]] = []
        for are_markers, run in groupby(tokens, lambda token: token in self._settings.markers):
            own = list(run)
            options += [[self._items(own)]] if are_markers else speller.words(own)
        return _in_a_row(options)

    def _items(self, tokens: Sequence[str]) -> Items:
        start, end = self._settings.markers
        marks = {start: Mark.OPENS, end: Mark.CLOSES}
        return tuple(marks.get(token) or (Term((token,)),) for token in tokens)

    def _choice(self, choice: Choice) -> Reading | None:
        if Word("") in choice.options:
            is_only_bars = not choice.source.strip("|")
            if is_only_bars and self._lexicon.has("|"):
                return None
            raise OptionError(
                f"'{choice.source}' has a | with no word on one side. Write happy|glad, with no "
                f"spaces.\n{_ESCAPE}"
            )
        parts = [self._whole(option) for option in self._with_shared_words(choice.options)]
        terms: list[Term] = []  # The options of one token share a slot.
        others: list[Items] = []
        for items in chain.from_iterable(part.sequences for part in parts):
            if _is_one_token(items):
                terms += cast(Slot, items[0])
            else:
                others.append(items)
        label = "|".join(part.label for part in parts)
        return Reading(label, [(tuple(terms),), *others] if terms else others)

    def _with_shared_words(self, options: Sequence[Node]) -> Iterator[Node]:
        """In `that_SCONJ|DET`, the second tag is the same word's."""
        previous: Node | None = None
        for option in options:
            if (
                isinstance(previous, Tagged)
                and isinstance(option, Word)
                and option.source != "*"
                and self._is_tag(previous.tag)
                and self._is_tag(option)
            ):
                whole = Word(f"{previous.word.source}_{option.source}")
                previous = Tagged(previous.word, option, whole)
            else:
                previous = option
            yield previous

    def _word(self, node: Word | Lemmas, tag: Word | None, source: str) -> Reading | None:
        """`source` is all that was typed for the token, its tag included."""
        lexicon, label, pos = self._lexicon, self._rules.fold(node.source), None
        if tag is not None:
            label, pos = f"{label}_{tag.source}", tag.glob
        if isinstance(node, Lemmas) and ("lemma" in lexicon.layers or not lexicon.has(source)):
            self._require("lemma", source)
            return _one_token(label, (Term(ANY, self._spelled(name), pos) for name in node.names))
        word = Word(node.source)
        if re.match(r"\{\w", word.source) and not lexicon.has(source):
            raise OptionError(
                f"'{source}' is no lemma. Write one as {{be}}, alone or with a tag.\n{_ESCAPE}"
            )
        if tag is not None:
            return _one_token(label, [Term(self._spelled(word) if word.source else ANY, None, pos)])
        if has_wildcard(word.glob):
            return self._with_wildcards(word)
        return None if self._rules.marks_spaces else self._as_files_split(word.text)

    def _as_files_split(self, text: str) -> Reading | None:
        """A word whose tokens came from a file, which did not split it as the tokenizer does."""
        label, [split] = self._text(text, opens=False)
        cuts = self._treebank_cuts(text)
        if len(split) == 1 and not cuts:
            return None
        if self._lexicon.has(text):
            whole = [self._as_typed.rules.fold(text)]
            cuts, label = [whole, *cuts], self._label(whole)
        if not cuts:
            return None
        sequences = [self._items(pieces) for pieces in cuts]
        if len(split) > 1:
            sequences.append(split)
        return Reading(label, list(dict.fromkeys(sequences)))

    def _treebank_cuts(self, text: str) -> list[list[str]]:
        """The ways to cut a word as treebanks do, `do n't`, into pieces that the corpus has."""
        if not re.fullmatch(r"\w+(['’-]\w+)+", text):
            return []
        places = [_BEFORE_CLITIC, _AFTER_ELISION]
        if self._lexicon.layers:  # In plain text, a hyphen that stands alone is a dash.
            places.append(_AROUND_HYPHEN)
        cuts = (re.split(place, self._as_typed.rules.fold(text)) for place in places)
        return [
            pieces for pieces in cuts if len(pieces) > 1 and all(map(self._lexicon.has, pieces))
        ]

    def _with_wildcards(self, word: Word) -> Reading:
        glob = self._spelled(word)
        globs = [glob]
        if self._rules.space:  # The tokens are characters.
            globs = word.characters
        elif self._rules.marks_spaces:  # A word's first piece has a mark for the space before it.
            starts = dict.fromkeys(self._rules.forms(glob[0]))
            edges = (Edge.STARTS_WORD,) if self._starts_a_word(glob[0]) else ()
            terms = (Term((start, *glob[1:]), edges=edges) for start in starts)
            return _one_token(word.source, terms)
        elif glob != ANY and not self._fits_any(glob):  # Perhaps it is several tokens.
            tokens = self._as_typed.rules.split(_with_stand_ins(word.glob))
            if len(tokens) > 1 and "".join(tokens).count(_STAND_IN) == len(glob) - 1:
                globs = list(map(_without_stand_ins, tokens))
        label = " ".join(as_typed(tuple(map(self._shown, each))) for each in globs)
        return Reading(label, [tuple((Term(each),) for each in globs)])

    def _starts_a_word(self, start: str) -> bool:
        """Whether what stands before a wildcard is the start of a word, and not of a piece."""
        return start[:1].isalnum() and not cast(Subwords, self._rules).are_pieces([start])

    def _means_tag(self, node: Tagged) -> bool:
        """`snake_case` is a word, and so is `MAX_SIZE` if the corpus has it.

        Anything else that looks like a tag, but is none of the corpus's, is an error.
        """
        tag, has_word = node.tag.source, bool(node.word.source)
        if tag == "*":  # It is any tag, unless the corpus has words such as `snake_*` matches.
            is_wildcard = has_word and self._fits_any(self._spelled(Word(node.source)))
            return self._is_tag(node.tag) and not is_wildcard
        if self._is_tag(node.tag):
            return True
        looks_like_one = (
            _LIKE_A_TAG.fullmatch(tag) or not has_word or self._is_tag(Word(tag.upper()))
        )
        if not looks_like_one or self._rules.marks_spaces:
            return False
        if self._fits_any(self._spelled(Word(node.source))):
            return False
        layers: list[str] = [layer for layer in ("pos", "xpos") if layer in self._lexicon.layers]
        if not layers:
            self._require("pos", node.source)
        repeated = re.fullmatch(rf"(.+?)([?+]|{COUNTED})", tag)
        if repeated and self._is_tag(Word(repeated[1])):
            token = node.source.removesuffix(repeated[2])
            raise OptionError(f"a quantifier follows brackets: ({token}){repeated[2]}")
        raise self._lexicon.no_such_label(tag, layers)

    def _is_tag(self, word: Word) -> bool:
        return self._lexicon.layer_with_tag(word.glob) is not None

    def _fits_any(self, glob: Glob) -> bool:
        return any(len(self._lexicon.ids(column, glob)) for column in {WORD, self._lexicon.counted})

    def _require(self, layer: str, text: str) -> None:
        try:
            self._lexicon.require(layer)
        except CorpusError as error:
            raise CorpusError(f"cannot search for '{text}': {error}\n{_ESCAPE}") from None

    def _spelled(self, word: Word) -> Glob:
        """As the corpus would store it, but for its case."""
        return _without_stand_ins(self._as_typed.rules.fold(_with_stand_ins(word.glob)))

    def _label(self, tokens: Sequence[str]) -> str:
        markers = self._settings.markers
        return " ".join(token if token in markers else self._shown(token) for token in tokens)

    def _shown(self, token: str) -> str:
        counted = self._lexicon.counted
        is_label = counted in TAG_LAYERS and len(self._lexicon.ids(counted, Word(token).glob)) > 0
        return token if is_label else self._rules.lower_token(token)


def _with_stand_ins(glob: Glob) -> str:
    return _STAND_IN.join(glob).replace(ONE, _STAND_IN_FOR_ONE)


def _without_stand_ins(text: str) -> Glob:
    return tuple(text.replace(_STAND_IN_FOR_ONE, ONE).split(_STAND_IN))


def _plain_text(node: Node) -> str:
    """The text of a node that has proved to have no special meaning."""
    if isinstance(node, Text):
        return node.text
    assert isinstance(node, Word | Lemmas | Tagged | Choice)
    return unescaped(node.source)
