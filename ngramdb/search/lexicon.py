"""Which of a corpus's words, lemmas and tags a part of a pattern stands for."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints, are_filled, as_numpy, regex_quoted
from ngramdb.runtime.expressions import Expression
from ngramdb.search.tree import ONE, Glob, Regex, has_wildcard
from ngramdb.search.word_edges import Surfaces
from ngramdb.store import catalogue
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import layers_of, through
from ngramdb.store.layout import END, FIRST_WORD, UNKNOWN, columns
from ngramdb.store.ngrams import occurrences
from ngramdb.store.pages import WORD
from ngramdb.store.tables import COUNTS, WORDS
from ngramdb.store.vocabulary import look_up, spellings
from ngramdb.text.markers import escaped
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords

# The layers whose labels are a small, fixed set, and are spelled just as they are written.
TAG_LAYERS = ("pos", "xpos", "feats", "deprel")

_MOST_LABELS_SHOWN = 60
_SUGGESTED_IDS = 100_000  # Frequent words have low ids, and only those are suggested.


def fits(wanted: Glob | Regex, words: pa.Array, *, ignore_case: bool = False) -> Flags:
    """Whether each of the words, as a whole, is what is wanted."""
    if isinstance(wanted, Regex):
        advice = "An expression matches one whole token."
        matches = Expression(wanted.source, advice, ignore_case=ignore_case).matches
        return np.fromiter(map(matches, words.to_pylist()), bool, len(words))
    parts = (".".join(map(regex_quoted, part.split(ONE))) for part in wanted)
    source = f"^{'.*'.join(parts)}$"
    return as_numpy(pc.match_substring_regex(words, source, ignore_case=ignore_case))


def _with_other_quotes(wanted: Glob) -> Iterator[Glob]:
    """The same, with its apostrophes or its quotation marks in each of their other shapes."""
    for shapes in ("'’‘", '"“”„'):
        for shape in shapes:
            other = tuple(re.sub(f"[{shapes}]", shape, part) for part in wanted)
            if other != wanted:
                yield other


@dataclass(frozen=True)
class Lexicon:
    """What a corpus has in each of its columns. A column is WORD, or the name of a layer."""

    session: Session
    entry: Entry  # It may be seen through a layer, which is then the column that is counted.
    ignore_case: bool = False
    any_quotes: bool = False  # Whether a straight quotation mark stands for curly ones, and back.

    @cached_property
    def plain(self) -> Entry:
        """The corpus, not seen through any layer."""
        return catalogue.get(self.session, self.entry.name)

    @property
    def counted(self) -> str:
        """The column whose n-grams are listed."""
        return self.entry.layer or WORD

    @property
    def layers(self) -> list[str]:
        return layers_of(self.session, self.plain)

    def require(self, layer: str) -> None:
        """Raise a CorpusError if the corpus lacks the layer."""
        self._entry(layer)

    def settings(self, column: str) -> Settings:
        return self._entry(column).settings

    def words(self, column: str) -> pa.Array:
        """The spelling of each of the column's ids."""
        return spellings(self.session, WORDS.of(self._entry(column)))

    @cached_property
    def surfaces(self) -> Surfaces:
        """What each word stands for, in a corpus of subwords."""
        rules = self.settings(WORD).rules
        assert isinstance(rules, Subwords)
        return self.session.cached(
            ("surfaces", WORDS.of(self.plain)),
            lambda: Surfaces.of(self.words(WORD).fill_null("").to_pylist(), rules),
        )

    def ids_of(self, tokens: Sequence[str]) -> list[int]:
        """The id of each of some tokens that are spelled as they are stored, or else ABSENT."""
        ids: list[int] = look_up(self.session, WORDS.of(self.plain), list(tokens)).tolist()
        return ids

    def pairs(self, firsts: Ints, seconds: Ints) -> set[tuple[int, int]]:
        """The pairs of one of the `firsts` and one of the `seconds` that occur side by side."""
        if self.plain.order > 1:
            bigrams = COUNTS[2].of(self.plain)
        elif self.plain.kind == TEXT:
            bigrams = f"({occurrences(self.plain, 2)})"
        else:
            return set()
        listed = [columns(map(str, ids.tolist())) or "NULL" for ids in (firsts, seconds)]
        return set(
            self.session.rows(
                f"SELECT DISTINCT w1, w0 FROM {bigrams} "
                f"WHERE w1 IN ({listed[0]}) AND w0 IN ({listed[1]})"
            )
        )

    def has(self, text: str) -> bool:
        """Whether the text, as it stands, is one of the words."""
        spelled = self.settings(WORD).rules.fold(text)
        is_whole = len(spelled) >= len(text)  # Folding may drop a full stop.
        vocabulary, ignore_case = WORDS.of(self.plain), self._ignores_case(WORD)
        return is_whole and bool((self._spelled_so(vocabulary, spelled, ignore_case) > END).any())

    def has_each(self, words: list[str]) -> Flags:
        """Whether each is one of the words, in the case in which the corpus would store it."""
        spelled = [self.settings(WORD).rules.fold(word) for word in words]
        found: Flags = look_up(self.session, WORDS.of(self.plain), spelled) > END
        return found

    def nearest(self, word: str) -> str | None:
        """The corpus's word that differs least, if only by its case or by a slip of typing."""
        slips = 0 if len(word) < 4 else 1 if len(word) < 8 else 2
        nearest: str | None = self.session.value(
            f"""SELECT word FROM (
            SELECT id, word, damerau_levenshtein(lower(word), lower($word)) AS slips
            FROM {WORDS.of(self.plain)}
            WHERE id > {UNKNOWN} AND id < {_SUGGESTED_IDS} AND lower(word[1]) = lower($word[1])
            AND abs(length(word) - {len(word)}) <= {slips}
            )
            WHERE slips <= {slips}
            ORDER BY slips, id
            LIMIT 1""",
            word=word,
        )
        return nearest

    def as_two_words(self, word: str) -> str | None:
        """The word with a space in it, if that makes two of the corpus's words: `can not`."""
        cuts = range(2, len(word) - 1)
        if not cuts:
            return None
        halves = [half for cut in cuts for half in (word[:cut], word[cut:])]
        is_word = self.has_each(halves)
        are_words = is_word[::2] & is_word[1::2]
        return next((f"{word[:cut]} {word[cut:]}" for cut in compress(cuts, are_words)), None)

    def ids(self, column: str, wanted: Glob | Regex, *, as_stored: bool = False) -> Ints:
        """The column's ids that fit. `wanted` has its typed case, unless it is `as_stored`."""
        found = self._ids(column, wanted, as_stored)
        if as_stored or not self.any_quotes or isinstance(wanted, Regex) or column in TAG_LAYERS:
            return found
        if len(found) and not self.settings(column).rules.reads_prose:
            return found  # In tokenised text, two spellings are two words.
        others = [self._ids(column, each, as_stored) for each in _with_other_quotes(wanted)]
        return np.unique(np.concatenate([found, *others])) if others else found

    def all_ids(self, column: str) -> Ints:
        """Every id that a token can have in the column."""
        ids = np.flatnonzero(are_filled(self.words(column)))
        return ids[ids > END].astype(np.int32)

    def layer_with_tag(self, tag: Glob | Regex, *, finest_first: bool = False) -> str | None:
        """Which of `pos` and `xpos` is the first to have such a label, if either has."""
        layers = ("xpos", "pos") if finest_first else ("pos", "xpos")
        held = (layer for layer in layers if layer in self.layers)
        return next((layer for layer in held if len(self.ids(layer, tag))), None)

    def no_such_label(self, label: str, layers: list[str]) -> OptionError:
        """The error for a `label` that is in none of the `layers`. It lists those that are."""
        lists = (self.words(layer).to_pylist()[FIRST_WORD:] for layer in layers)
        labels = [each for listed in lists for each in listed if each]
        if layers == ["feats"]:  # A token's features are one label, with bars between them.
            labels = [f".*{each}.*" for features in labels for each in features.split("|")]
        known = sorted(set(labels))
        by_folded = {each.casefold(): each for each in known}
        near = [by_folded[each] for each in difflib.get_close_matches(label.casefold(), by_folded)]
        advice = f" Did you mean {' or '.join(f'{each!r}' for each in near)}?" if near else ""
        what = "tag" if set(layers) <= {"pos", "xpos"} else f"{layers[0]} label"
        more = ", …" if len(known) > _MOST_LABELS_SHOWN else "."
        return OptionError(
            f"corpus '{self.entry.name}' has no {what} '{label}'.{advice}\n"
            f"Its {what}s are: {', '.join(known[:_MOST_LABELS_SHOWN])}{more}"
        )

    def _ids(self, column: str, wanted: Glob | Regex, as_stored: bool) -> Ints:
        settings = self.settings(column)
        ignore_case = self._ignores_case(column)
        if isinstance(wanted, Regex):
            ignore_case = self.ignore_case or settings.lowercase
        elif settings.lowercase and not as_stored:
            typed, wanted = wanted, tuple(map(settings.rules.lower_token, wanted))
            if not has_wildcard(wanted) and wanted != typed:  # `<S>` is text, and `<s>` a marker.
                wanted = (escaped(wanted[0], settings.markers),)
        if not isinstance(wanted, Regex) and not has_wildcard(wanted):
            found = self._spelled_so(WORDS.of(self._entry(column)), wanted[0], ignore_case)
            return found[found > END]
        words = self.words(column)
        ids = np.flatnonzero(fits(wanted, words, ignore_case=ignore_case) & are_filled(words))
        return ids[ids > (END if isinstance(wanted, Regex) else UNKNOWN)].astype(np.int32)

    def _ignores_case(self, column: str) -> bool:
        """Whether a word stands for several stored ones, which differ in case."""
        return self.ignore_case and not (column in TAG_LAYERS or self.settings(column).lowercase)

    def _spelled_so(self, vocabulary: str, word: str, ignore_case: bool) -> Ints:
        if not ignore_case:
            return look_up(self.session, vocabulary, [word])
        # A word has the same length in every case, so only words of that length are fetched.
        rows = self.session.kept(
            "alike", f"FROM {vocabulary} WHERE length(word) = {len(word)}"
        ).rows
        ids: Ints = np.sort(as_numpy(rows["id"])[fits((word,), rows["word"], ignore_case=True)])
        return ids

    def _entry(self, column: str) -> Entry:
        return self.plain if column == WORD else through(self.session, self.plain, column)
