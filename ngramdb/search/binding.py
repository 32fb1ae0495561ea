"""Turn what a pattern says of one token into a test of a corpus's ids."""

from dataclasses import dataclass, replace

from ngramdb.errors import OptionError
from ngramdb.search.lexicon import TAG_LAYERS, Lexicon
from ngramdb.search.reading import Slot
from ngramdb.search.steps import Ids, Test, all_of, any_of, none_of
from ngramdb.search.tree import ANY, Among, Glob, Label, Regex, Term, as_typed
from ngramdb.store.pages import WORD


@dataclass(frozen=True)
class Binder:
    """`as_stored` says that words are already spelled as the lexicon's corpus stores them."""

    lexicon: Lexicon
    as_stored: bool

    def test(self, slot: Slot) -> Test:
        """The test for a token that fits any of the `slot`'s terms."""
        return any_of(map(self._of_term, slot))

    def _of_term(self, term: Term) -> Test:
        demands = []
        if term.word != ANY:  # Through a layer, a word that is none of its labels is still a word.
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
            column = lexicon.layer_with_tag(label.wanted, finest_first=True) or "pos"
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

    def _ids(self, column: str, wanted: Glob | Regex) -> Ids:
        return Ids(column, self.lexicon.ids(column, wanted, as_stored=self.as_stored))
