"""What may stand in the place of each token as it is written, and what changing it costs."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import OSA

from ngramdb.models.capitals import with_capitals_of
from ngramdb.models.scorer import Scorer
from ngramdb.models.spelling.lexicon import MOST_LETTERS, Alternatives, Lexicon
from ngramdb.runtime.arrays import Floats, Ints, offsets_of, strings
from ngramdb.text.ids import UNKNOWN
from ngramdb.text.tokenizers.tokenizer import Tokenizer
from ngramdb.text.tokenizers.words import SPACED_LETTER

# What is added to the cost of changing a word with capitals, in log10.
_NAME = 6.5  # It starts with one inside a sentence, or has nothing else.
_OPENING = 1.5  # It starts a sentence, so it may or may not be a name.
_LONGEST_ACRONYM = 4  # A word of capitals that is no longer than this is never changed.

_LETTERS = rf"(?: [{SPACED_LETTER}&&\p{{L}}] \p{{M}}*+ )++"
_WORD = rf"{_LETTERS} (?: ['’\-] {_LETTERS} )*+"
_OPENERS, _CLOSERS = r"""["'(\[*¿¡„‚—–…\p{Pi}\p{Pf}]""", r"""["')\]*.,;:!?—–…\-\p{Pi}\p{Pf}]"""
_FLAGS = regex.VERSION1 | regex.VERBOSE
_IN_MARKS = regex.compile(rf"( {_OPENERS}*+ ) ( {_WORD} ) ( {_CLOSERS}*+ )", _FLAGS)
# Words with only the punctuation of prose. An address, a path, a number or code has more.
_PROSE = regex.compile(
    rf"""{_OPENERS}*+ {_WORD}
    (?: [.,;:!?"'’”]*+ (?: --++ | [—–…,;] | \.\.\. ) {_OPENERS}*+ {_WORD} )*+ {_CLOSERS}*+""",
    _FLAGS,
)
_LONGEST_PROSE = 200


class Role(IntEnum):
    """Where a token stands."""

    FIXED = 0  # In something that is not prose.
    INSIDE = 1
    OPENING = 2  # At the start of a sentence.


class Token(NamedTuple):
    """A token as it is `written`, with the model's `id` for it."""

    written: str
    role: int
    id: int


class Candidates(NamedTuple):
    """Token i has those from `offsets[i]` to `offsets[i + 1]`. The first is itself."""

    offsets: Ints
    texts: list[str]
    costs: Floats
    words: Ints  # The offsets that part the `ids` by candidate.
    ids: Ints


class _Word(NamedTuple):
    """A word, and the marks that are in one token with it."""

    before: str
    letters: str
    after: str


def is_prose(chunk: str) -> bool:
    """Whether all that stands between two spaces is words and their punctuation."""
    return len(chunk) <= _LONGEST_PROSE and _PROSE.fullmatch(chunk) is not None


def candidates_for(tokens: Sequence[Token], model: Scorer, lexicon: Lexicon) -> Candidates:
    """The candidates for some distinct `tokens`."""
    rules = model.settings.rules
    words = [_word_in(token, rules) for token in tokens]
    keys = [_key(word.letters, rules) if word else "" for word in words]
    known = {
        key
        for token, key in zip(tokens, keys, strict=True)
        if key and (token.id != UNKNOWN or lexicon.id_of(key) != UNKNOWN)
    }
    alternatives = lexicon.for_known([*known]) | lexicon.for_unknown([*{*keys} - known - {""}])

    texts: list[str] = []
    costs, counts = [], []
    runs: list[list[int]] = []
    # Those whose ids depend on their capitals or marks: a place in `runs`, the word, and its key.
    unsure: list[tuple[int, _Word, str]] = []
    for token, word, key in zip(tokens, words, keys, strict=True):
        first = len(texts)
        texts.append(token.written)
        costs.append(0.0)
        runs.append([token.id])
        if word:
            if token.id == UNKNOWN:
                unsure.append((first, word, key))
            for meant, cost in _allowing_for_capitals(alternatives[key], word, key, token.role):
                mended = word._replace(letters=_styled(meant, word.letters, rules))
                unsure.append((len(texts), mended, meant))
                texts.append("".join(mended))
                costs.append(cost)
                runs.append([])
        counts.append(len(texts) - first)
    _find_runs(runs, unsure, model, lexicon)
    lengths, ids = np.fromiter(map(len, runs), np.int64), np.fromiter(chain(*runs), np.int32)
    return Candidates(
        offsets_of(np.array(counts, np.int64)), texts, np.array(costs), offsets_of(lengths), ids
    )


def _word_in(token: Token, rules: Tokenizer) -> _Word | None:
    """The word that a `token` is, or None if it is to be left as it is."""
    found = None if token.role == Role.FIXED else _IN_MARKS.fullmatch(token.written)
    if found is None or not 1 < len(found[2]) <= MOST_LETTERS:
        return None
    word = _Word(*found.groups())
    # A tokenizer that parts words from marks leaves them together only as in "Mr.".
    return word if rules.keeps_chunks or word.letters == token.written else None


def _key(letters: str, rules: Tokenizer) -> str:
    """A word as the lexicon spells it."""
    return rules.lower(letters if letters.isascii() else rules.fold(letters).replace("’", "'"))


def _allowing_for_capitals(found: Alternatives, word: _Word, key: str, role: int) -> Alternatives:
    """A word with capitals may be a name, so it has fewer alternatives, which cost more."""
    letters = word.letters
    if letters == letters.lower():
        return found
    if letters.isupper():
        if len(letters) <= _LONGEST_ACRONYM:
            return []
        surcharge = _NAME
    elif letters[1:] != letters[1:].lower():  # As in "iPhone".
        return []
    else:
        surcharge = _OPENING if role == Role.OPENING else _NAME
    return [(meant, cost + surcharge) for meant, cost in found if OSA.distance(key, meant) == 1]


def _styled(meant: str, written: str, rules: Tokenizer) -> str:
    """A lower-case word with the capitals and the kind of apostrophe of the `written` one."""
    if "’" in written:
        meant = meant.replace("'", "’")
    return with_capitals_of(written, meant, rules)


def _find_runs(
    runs: list[list[int]], unsure: list[tuple[int, _Word, str]], model: Scorer, lexicon: Lexicon
) -> None:
    """Fill in the ids of the `unsure` words.

    A model of tokenised text may lack `Dog,` and yet have `dog` and `,`. It is given those.
    """
    if not unsure:
        return
    spelled = model.settings.rules.fold(" ".join("".join(word) for _, word, _ in unsure)).split(" ")
    marks = {mark for _, word, _ in unsure for mark in word.before + word.after}
    wanted = [*{*spelled, *marks}]
    ids = dict(zip(wanted, model.ids(strings(wanted))[0].tolist(), strict=True))
    for (place, word, key), token in zip(unsure, spelled, strict=True):
        if ids[token] != UNKNOWN:
            runs[place] = [ids[token]]
        else:
            before = [ids[mark] for mark in word.before if ids[mark] != UNKNOWN]
            after = [ids[mark] for mark in word.after if ids[mark] != UNKNOWN]
            runs[place] = [*before, lexicon.id_of(key), *after]
