"""Match capitals in a corpus that folds them, where only the written text has them.

The written forms become a column of the hits' page, and the pattern is bound to that column and
given to the matcher again. Placing tokens in their text is slow, so callers ask only about the
hits that they may show.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints, as_numpy, ranges, strings
from ngramdb.search.lexicon import fits
from ngramdb.search.matching import Hits, Near, passes, places_of
from ngramdb.search.pattern import ANY_TOKEN, Ids, Pattern, Test
from ngramdb.search.reading import Items, Slot
from ngramdb.search.tree import ANY, Mark

_WRITTEN = "written"


def are_in_case(
    hits: Hits, pattern: Pattern, near: Near | None, written: Callable[[Ints], list[str]]
) -> Flags:
    """Whether each hit, and a word near it, has the case in which it was typed.

    `written` gives the text of the tokens at some places of the hits' page.
    """
    if near and not isinstance(near.word.typed.query, str):
        near = None  # A list has the token as it is stored, which says nothing of its case.
    lengths = hits.stop - hits.start
    places = ranges(hits.start, lengths)
    if near:
        places = np.concatenate([places, places_of(near.word, hits.page)])
    coded = pc.dictionary_encode(strings(written(places)))
    rules = replace(pattern.entry.settings.rules, lowercase=False)
    forms = strings([rules.fold(form) for form in coded.dictionary.to_pylist()])
    column = np.full(hits.page.offsets[-1], len(forms), np.int32)  # No form has that number.
    column[places] = as_numpy(coded.indices)
    page = replace(hits.page, columns={_WRITTEN: column})

    in_case = np.zeros(len(lengths), bool)
    for items in pattern.reading.sequences:
        tests = _tests(items, forms)
        fitting = np.flatnonzero(lengths == len(tests))
        for place, test in enumerate(tests):
            fitting = fitting[passes(test, page, hits.start[fitting] + place)]
        in_case[fitting] = True
    if near:
        word = replace(
            near.word, sequences=[_tests(each, forms) for each in near.word.reading.sequences]
        )
        in_case &= near._replace(word=word).holds(hits._replace(page=page))
    return in_case


def _tests(items: Items, forms: pa.Array) -> tuple[Test, ...]:
    return tuple(_test(item, forms) for item in items if not isinstance(item, Mark))


def _test(slot: Slot, forms: pa.Array) -> Test:
    """Lemmas and tags are left out, since the hits have passed those already."""
    has_no_word = [term.word == ANY for term in slot]
    if all(has_no_word):
        return ANY_TOKEN
    if any(has_no_word):
        raise OptionError("with `case_sensitive`, give a word in every alternative, or in none.")
    ids = np.flatnonzero(np.logical_or.reduce([fits(term.word, forms) for term in slot]))
    return ((Ids(_WRITTEN, ids),),)
