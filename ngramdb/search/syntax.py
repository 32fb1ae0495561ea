"""Read a pattern. It gives one sequence of items or, where alternatives differ in length, several.

Plain text is split as the corpus splits it, but keeps its case until it is looked up.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import chain, product
from typing import NamedTuple

from ngramdb.errors import CorpusError, InputError, OptionError, did_you_mean
from ngramdb.search.lexicon import ANY, Glob, Lexicon, Regex
from ngramdb.store.layout import END, START
from ngramdb.store.pages import WORD
from ngramdb.text.queries import Query, query_tokens
from ngramdb.text.tokenizers.languages import TITLES
from ngramdb.text.tokenizers.tokenizer import compiled

_MOST_SEQUENCES = 64
_AFTER_STOP = rf"""(?<= (?<! \b (?i: {TITLES} ) ) [.!?…؟।] (?: \s? ["'’”»)\]] )* ) (?= \s )
    | (?<= [。！？] [”」』]* )"""
_WILDCARD = r"(?<!\\)\*+"
_OR = r"(?<!\\)\|(?![^{}]*\})"
_LEMMA = re.compile(r"\{(.+)(?<!\\)\}")
_TAGGED = re.compile(r"(.*)(?<!\\)_([^_]+)")
_LIKE_A_TAG = re.compile(r"[A-Z][A-Z0-9$*+-]*")
_PUNCTUATED = re.compile(r"""([("“‘\[]*)([\w*{].*?(?<=[\w*}])|\*)([.,;:!?)"”\]]*)""")
_BEFORE_CLITIC = r"(?i)(?<=\w)(?=n['’]t\b|['’](?:s|d|m|ll|re|ve)\b)"  # do n't, it 's
_AFTER_ELISION = r"(?<=\w['’])(?=\w)"  # l' homme
_AROUND_HYPHEN = r"(?<=\w)(-)(?=\w)"  # well - known
_STAND_IN = "ǂ"  # A letter with no case, which keeps a wildcard's place while text is split.
_ESCAPE = "To find the text itself, put a backslash before the mark, or give `literal=True`."


class Term(NamedTuple):
    """A token that has all of these."""

    word: Glob | Regex = ANY
    lemma: Glob | None = None
    pos: Glob | None = None


class Mark(Enum):
    OPENS = START
    CLOSES = END
    MAY_END = 0  # A sentence may end here.


Slot = tuple[Term, ...]  # A token that fits any of them.
Items = tuple[Slot | Mark, ...]


class Written(NamedTuple):
    label: str  # As results show it.
    sequences: list[Items]


class _Part(NamedTuple):
    label: str
    options: list[Items]


def parse(query: Query, lexicon: Lexicon, *, literal: bool = False, regex: bool = False) -> Written:
    parser = _Parser(lexicon)
    if not isinstance(query, str):
        parts = [parser.tokens(query_tokens(query, lexicon.entry.settings), folds=False)]
    else:
        text = parser.settings.rules.clean(query, "the pattern")
        if regex:
            parts = list(map(parser.expression, text.split()))
        else:
            parts = [parser.text(text, opens=True)] if literal else list(parser.parts(text))
    if math.prod(len(part.options) for part in parts) > _MOST_SEQUENCES:
        raise OptionError(
            f"'{query}' has more than {_MOST_SEQUENCES} ways to be split into tokens."
        )
    sequences = [_tidied(chain(*each)) for each in product(*(part.options for part in parts))]
    if not all(sequences):
        raise InputError(f"'{query}' has no tokens under {parser.settings.spell('tokenizer')}.")
    label = " ".join(filter(None, (part.label for part in parts)))
    return Written(label, list(dict.fromkeys(sequences)))


def _tidied(items: Iterator[Slot | Mark]) -> Items:
    """Without the marks that say nothing."""
    kept: list[Slot | Mark] = []
    for item in items:
        if kept and kept[-1] is Mark.MAY_END and isinstance(item, Mark):
            kept.pop()
        is_idle = item is Mark.MAY_END and (not kept or isinstance(kept[-1], Mark))
        if not is_idle and not (item is Mark.OPENS and kept[-1:] == [item]):
            kept.append(item)
    return tuple(kept[:-1] if kept[-1:] == [Mark.MAY_END] else kept)


class _Parser:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self.settings = lexicon, lexicon.settings(WORD)
        self._rules = rules = self.settings.rules
        is_subwords = rules.marks_spaces and not rules.space  # Their pieces depend on the case.
        self._as_typed = self.settings if is_subwords else replace(self.settings, lowercase=False)

    def parts(self, text: str) -> Iterator[_Part]:
        sentences = [text] if self._rules.space else compiled(_AFTER_STOP).split(text)
        for sentence in sentences:
            plain, opens = "", True
            for chunk in re.split(r"(\s+)", sentence):
                before, core, after = self._peeled(chunk)
                if special := core.strip() and self._special(core):
                    yield from (self.text(plain + before, opens), special)
                    plain, opens = after, False
                else:
                    plain += _unescaped(chunk)
            yield self.text(plain, opens)
            yield _Part("", [(Mark.MAY_END,)])

    def text(self, text: str, opens: bool) -> _Part:
        """What `opens` a sentence may be split in another way there."""
        part = self.tokens(query_tokens(text, self._as_typed, inside=True))
        if opens and self._rules.marks_spaces:
            [inside], [first] = (
                part.options,
                self.tokens(query_tokens(text, self._as_typed)).options,
            )
            if first[len(first) - len(inside) :] != inside:  # Or else each would be found twice.
                return _Part(part.label, [inside, first])
        return part

    def tokens(self, tokens: Sequence[str], *, folds: bool = True) -> _Part:
        marks = dict(zip(self.settings.markers, (Mark.OPENS, Mark.CLOSES), strict=True))
        items = tuple(marks.get(token) or (Term((token,)),) for token in tokens)
        shown = (self._shown(t) if folds and t not in marks else t for t in tokens)
        return _Part(" ".join(shown), [items])

    def expression(self, source: str) -> _Part:
        if source in self.settings.markers:
            return self.tokens([source])
        return _Part(source, [((Term(Regex(source)),),)])

    def _peeled(self, chunk: str) -> Sequence[str]:
        """The punctuation around a pattern such as `(free*|just),` belongs to no alternative."""
        found = _PUNCTUATED.fullmatch(chunk)
        is_marked = re.search(r"(?<!\\)[*|{_]|\w['’-]\w", chunk) and not self._rules.keeps_chunks
        return found.groups() if found and is_marked else ("", chunk, "")

    def _special(self, chunk: str) -> _Part | None:
        """Nothing for a chunk that is plain text."""
        alternatives = re.split(_OR, chunk)
        if not all(alternatives):
            if chunk.strip("|") or not self._lexicon.has("|"):
                raise OptionError(
                    f"'{chunk}' has a | with no word on one side. Write happy|glad, with no "
                    f"spaces.\n{_ESCAPE}"
                )
            return None
        parts: list[_Part] = []
        last = ""
        for each in alternatives:
            # In `that_SCONJ|DET`, the second tag is the same word's.
            tagged = _TAGGED.fullmatch(last)
            is_second = tagged and self._is_tag(tagged[2]) and each != "*" and self._is_tag(each)
            part = self._alternative(
                last := f"{tagged[1]}_{each}" if tagged and is_second else each
            )
            if part is None and len(alternatives) == 1:
                return None
            parts.append(part or self.text(_unescaped(each), opens=True))
        options = [option for part in parts for option in part.options]
        if not all(options):
            raise InputError(
                f"a part of '{chunk}' has no tokens under {self.settings.spell('tokenizer')}."
            )
        slots = [each[0] for each in options if len(each) == 1 and not isinstance(each[0], Mark)]
        longer = [each for each in options if len(each) > 1 or isinstance(each[0], Mark)]
        merged: list[Items] = [(tuple(chain(*slots)),)] if slots else []
        return _Part("|".join(part.label for part in parts), merged + longer)

    def _alternative(self, text: str) -> _Part | None:
        tagged, word, tag = _TAGGED.fullmatch(text), text, None
        if tagged and self._means_tag(text, *tagged.groups()):
            word, tag = tagged.groups()
        label, pos = "" if tag is None else f"_{tag}", None if tag is None else _glob(tag)
        lemmas = _LEMMA.fullmatch(word)
        if lemmas and ("lemma" in self._lexicon.layers or not self._lexicon.has(text)):
            self._require("lemma", text)
            terms = tuple(Term(ANY, self._spelled(each), pos) for each in lemmas[1].split("|"))
            return _Part(self._rules.fold(word) + label, [(terms,)])
        if re.match(r"\{\w", word) and not self._lexicon.has(text):
            raise OptionError(
                f"'{text}' is no lemma. Write one as {{be}}, alone or with a tag.\n{_ESCAPE}"
            )
        if tag is not None:
            term = Term(self._spelled(word) if word else ANY, None, pos)
            return _Part(self._rules.fold(word) + label, [((term,),)])
        if re.search(_WILDCARD, text):
            return self._with_wildcards(text)
        return None if self._rules.marks_spaces else self._as_files_split(_unescaped(text))

    def _as_files_split(self, text: str) -> _Part | None:
        """A word whose tokens came from a file, which did not split it as the tokenizer does."""
        tokenised = self.text(text, opens=False)
        [split] = tokenised.options
        cuts = self._treebank_cuts(text)
        if len(split) == 1 and not cuts:
            return None
        whole = self.tokens([self._as_typed.rules.fold(text)])
        options = [self.tokens(pieces).options[0] for pieces in cuts]
        label = tokenised.label
        if self._lexicon.has(text):
            options, label = whole.options + options, whole.label
        if not options:
            return None
        if len(split) > 1:
            options.append(split)
        return _Part(label, list(dict.fromkeys(options)))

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

    def _with_wildcards(self, text: str) -> _Part:
        globs = [self._spelled(text)]
        if self._rules.space:
            pieces = re.split(r"((?<!\\)\*)", text)
            globs = [
                glob
                for place, piece in enumerate(pieces)
                for glob in ([ANY] if place % 2 else [(c,) for c in _unescaped(piece)])
            ]
        elif self._rules.marks_spaces:  # A word's first piece has a mark for the space before it.
            start, *rest = globs[0]
            starts = dict.fromkeys(self._rules.forms(start))
            return _Part(text, [(tuple(Term((each, *rest)) for each in starts),)])
        elif globs != [ANY] and not self._fits_any(globs[0]):  # Perhaps it is several tokens.
            tokens = self._as_typed.rules.split(_STAND_IN.join(_glob(text)))
            if len(tokens) > 1 and "".join(tokens).count(_STAND_IN) == len(globs[0]) - 1:
                globs = [tuple(token.split(_STAND_IN)) for token in tokens]
        label = " ".join("*".join(map(self._shown, glob)) for glob in globs)
        return _Part(label, [tuple((Term(glob),) for glob in globs)])

    def _means_tag(self, text: str, word: str, tag: str) -> bool:
        """`snake_case` is a word, and so is `MAX_SIZE` if the corpus has it."""
        if self._is_tag(tag) and (tag != "*" or not word):
            return True
        looks_so = (
            _LIKE_A_TAG.fullmatch(tag) or not word or (tag != "*" and self._is_tag(tag.upper()))
        )
        if (
            not looks_so
            or text == "_*"
            or self._rules.marks_spaces
            or self._fits_any(self._spelled(text))
        ):
            return False
        self._require("pos", text)
        known = [each for each in self._lexicon.words("pos").to_pylist()[END + 2 :] if each]
        raise OptionError(
            f"corpus '{self._lexicon.entry.name}' has no tag '{tag}'.{did_you_mean(tag, known)}\n"
            f"Its tags are: {', '.join(sorted(known)[:60])}."
        )

    def _is_tag(self, text: str) -> bool:
        return "pos" in self._lexicon.layers and len(self._lexicon.ids("pos", _glob(text))) > 0

    def _fits_any(self, glob: Glob) -> bool:
        return any(len(self._lexicon.ids(c, glob)) for c in {WORD, self._lexicon.counted})

    def _require(self, layer: str, text: str) -> None:
        try:
            self._lexicon.require(layer)
        except CorpusError as error:
            raise CorpusError(f"cannot search for '{text}': {error}\n{_ESCAPE}") from None

    def _spelled(self, text: str) -> Glob:
        return tuple(self._as_typed.rules.fold(_STAND_IN.join(_glob(text))).split(_STAND_IN))

    def _shown(self, token: str) -> str:
        is_label = self._lexicon.counted == "pos" and self._is_tag(token)
        return token if is_label else self._rules.lower_token(token)


def _glob(text: str) -> Glob:
    return tuple(map(_unescaped, re.split(_WILDCARD, text)))


def _unescaped(text: str) -> str:
    return re.sub(r"\\([*|{}_])", r"\1", text)
