"""Match capitals in a corpus that folds them, where only the written text has them.

The written forms become a column of a page, and the pattern is bound to that column and given to
the matcher again. Placing tokens in their text is slow, so callers ask only about the hits that
they may show.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints, as_numpy, offsets_of, ranges, strings
from ngramdb.search.lexicon import fits
from ngramdb.search.matching import Hits, Near, in_page, places_of
from ngramdb.search.pattern import Pattern
from ngramdb.search.pieces import Slot
from ngramdb.search.steps import ANY_TOKEN, Group, Ids, Steps, Test, all_of, any_of, mapped
from ngramdb.search.tree import ANY, Among, Label, Mark, Term
from ngramdb.store.pages import WORD, Page
from ngramdb.text.tokenizers.subwords import Subwords

_WRITTEN = "written"


def are_in_case(
    hits: Hits, pattern: Pattern, near: Near | None, written: Callable[[Ints], list[str]]
) -> Flags:
    """Whether each hit, and a word near it, has the case in which it was typed.

    `written` gives the text of the tokens at some places of the hits' page.
    """
    if isinstance(pattern.entry.settings.rules, Subwords):
        raise OptionError(
            f"corpus '{pattern.entry.name}' folds case before it cuts words into pieces, so "
            "`case_sensitive` cannot apply. Ingest the text with `lowercase=False`."
        )
    if near and not isinstance(near.word.typed.query, str):
        near = None  # A list has the token as it is stored, which says nothing of its case.
    if near and WORD not in near.word.columns:
        near = None  # Lemmas and tags have no case to check.
    if near and near.word.columns != {WORD}:
        raise OptionError("with `case_sensitive`, give `near` words or tags, but not both.")
    lengths = hits.stop - hits.start
    places = ranges(hits.start, lengths)
    if near:
        places = np.concatenate([places, places_of(near.word, hits.page)])
    coded = pc.dictionary_encode(strings(written(places)))
    rules = replace(pattern.entry.settings.rules, lowercase=False)
    forms = strings([rules.fold(form) for form in coded.dictionary.to_pylist()])
    column = np.full(hits.page.offsets[-1], len(forms), np.int32)  # No form has that number.
    column[places] = as_numpy(coded.indices)

    # Each hit that has tokens becomes a document, which must match from its start to its end.
    filled = np.flatnonzero(lengths)
    own = {_WRITTEN: column.take(places[: lengths.sum()])}
    alone = Page(filled, np.ones(len(filled), int), offsets_of(lengths[filled]), own)
    found = in_page(_in_forms(pattern, forms), alone)
    in_case: Flags = lengths == 0
    in_case[found.document[found.stop - found.start == lengths[found.document]]] = True
    if near:
        page = replace(hits.page, columns={_WRITTEN: column})
        in_case &= near._replace(word=_in_forms(near.word, forms)).holds(hits._replace(page=page))
    return in_case


def _in_forms(pattern: Pattern, forms: pa.Array) -> Pattern:
    """The pattern's words as tests of the written `forms`, without its marks."""
    test = partial(_test, forms=forms)
    sequences = (_without_marks(mapped(items, test)) for items in pattern.reading.sequences)
    return replace(pattern, sequences=[steps for steps in sequences if steps])


def _without_marks(steps: Steps) -> Steps:
    return tuple(
        replace(step, options=tuple(map(_without_marks, step.options)))
        if isinstance(step, Group)
        else step
        for step in steps
        if not isinstance(step, Mark)
    )


def _test(slot: Slot, forms: pa.Array) -> Test:
    """Lemmas and tags are left out, since the hits have passed those already."""
    tests = [_of_term(term, forms) for term in slot]
    have_no_word = [test == ANY_TOKEN for test in tests]
    if any(have_no_word) and not all(have_no_word):
        raise OptionError("with `case_sensitive`, give a word in every alternative, or in none.")
    return ANY_TOKEN if all(have_no_word) else any_of(tests)


def _of_term(term: Term, forms: pa.Array) -> Test:
    conditions = term.conditions
    if term.word != ANY:
        conditions += (Label("word", term.word, ignore_case=False),)
    tests = []
    for condition in conditions:
        if isinstance(condition, Among):
            tests.append(_test(condition.terms, forms))
            if condition.is_negated and tests[-1] != ANY_TOKEN:
                raise OptionError(
                    "this corpus folds case, so with `case_sensitive` no word can be negated."
                )
        elif condition.layer == "word":
            fitting = fits(condition.wanted, forms, ignore_case=condition.ignore_case)
            tests.append(((Ids(_WRITTEN, np.flatnonzero(fitting)),),))
    return all_of(tests)
