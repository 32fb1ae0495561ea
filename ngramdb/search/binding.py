"""Turn what a pattern says of one token into a test of a corpus's ids."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ngramdb.errors import OptionError
from ngramdb.search.lexicon import TAG_LAYERS, Lexicon
from ngramdb.search.pieces import Slot
from ngramdb.search.steps import Ids, Test, all_of, any_of, none_of
from ngramdb.search.tree import ANY, Among, Glob, Label, Regex, Term, as_typed
from ngramdb.store.pages import WORD


@dataclass(frozen=True)
class Binder:
    """Binds to the corpus of its `lexicon`.

    `as_stored` says that words are already spelled as that corpus stores them, and `is_sifted` that
    the hits' capitals will be checked in the written text.
    """

    lexicon: Lexicon
    as_stored: bool
    is_sifted: bool

    def test(self, slot: Slot) -> Test:
        """The test for a token that fits any of the `slot`'s terms."""
        return any_of(map(self._of_term, slot))

    def _of_term(self, term: Term) -> Test:
        demands = [Ids(edge.value, np.ones(1, np.int32)) for edge in term.edges]
        if term.pieces is not None:
            demands.append(Ids(WORD, np.array(term.pieces, np.int32)))
        elif term.word != ANY:
            # Through a layer, a word that is none of its labels is still a word.
            counted = self._ids(self.lexicon.counted, term.word)
            is_label = len(counted.ids) > 0 or counted.column == WORD
            demands.append(counted if is_label else self._ids(WORD, term.word))
        if term.lemma is not None:
            demands.append(self._ids("lemma", term.lemma))
        if term.pos is not None:
            demands.append(self._ids(self.lexicon.layer_with_tag(term.pos) or "pos", term.pos))
        return all_of([(tuple(demands),), *map(self._of_condition, term.conditions)])

    def _of_condition(self, condition: Among | Label) -> Test:
        if isinstance(condition, Label):
            return ((self._of_label(condition),),)
        test = self.test(condition.terms)
        return none_of(test, self.lexicon.all_ids) if condition.is_negated else test

    def _of_label(self, label: Label) -> Ids:
        """CQL says for itself whether case matters, and takes a quotation mark as it stands."""
        lexicon = replace(self.lexicon, ignore_case=label.ignore_case, any_quotes=False)
        column = WORD if label.layer == "word" else label.layer
        if column == "tag":  # The finer of the two, unless only the other has such a label.
            held = [layer for layer in ("xpos", "pos") if layer in lexicon.layers] or ["pos"]
            column = lexicon.layer_with_tag(label.wanted, finest_first=True) or held[0]
        self._require_case(label, column)
        wanted = label.wanted
        if column in TAG_LAYERS and label.ignore_case and not isinstance(wanted, Regex):
            wanted = Regex.of(wanted)
        ids = lexicon.ids(column, wanted)
        if column in TAG_LAYERS and not len(ids):
            typed = as_typed(label.wanted, ".*")
            if other := lexicon.layer_with_tag(wanted):
                raise OptionError(
                    f"'{typed}' is no label of {column} in corpus '{lexicon.entry.name}', but it "
                    f'is one of {other}. Write {other}="{typed}".'
                )
            raise lexicon.no_such_label(typed, [column])
        return Ids(column, ids)

    def _require_case(self, label: Label, column: str) -> None:
        """Refuse to look for capitals that the corpus has folded, except in a plain lemma."""
        if label.ignore_case or not self.lexicon.settings(column).lowercase:
            return
        is_harmless = self.is_sifted if column == WORD else not isinstance(label.wanted, Regex)
        if not is_harmless and _asks_for_capitals(label.wanted):
            raise OptionError(
                f"corpus '{self.lexicon.entry.name}' folds case, so {label} cannot tell capitals "
                "from small letters. Add %c to find both.\nFor a word's capitals alone, give "
                "concordance `case_sensitive`, or ingest the text with `lowercase=False`."
            )

    def _ids(self, column: str, wanted: Glob | Regex) -> Ids:
        return Ids(column, self.lexicon.ids(column, wanted, as_stored=self.as_stored))


def _asks_for_capitals(wanted: Glob | Regex) -> bool:
    """`[Tt]he` asks for none, since it takes either case, and nor does `\\W`."""
    text = as_typed(wanted)
    if isinstance(wanted, Regex):
        if re.search(r"\\p\{(Lu|Upper)|:upper:", text):
            return True
        text = re.sub(r"\\[pP]\{\w*\}|\\.", "", text)
        text = re.sub(r"\[[^\]]*\]", _unless_in_both_cases, text)
    return text != text.lower()


def _unless_in_both_cases(letters: re.Match[str]) -> str:
    return "" if set(letters[0].swapcase()) == set(letters[0]) else letters[0]
