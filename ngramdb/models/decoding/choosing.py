"""`choose`: the likeliest sentences among typed alternatives and blanks."""

import logging
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.commands.modelling import Choose
from ngramdb.errors import InputError, OptionError, check_whole
from ngramdb.models.capitals import with_capitals_of
from ngramdb.models.decoding.choices import Place, places_of
from ngramdb.models.decoding.lattice import Lattice, best_paths
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Ints, offsets_of
from ngramdb.text.ids import FIRST_WORD
from ngramdb.text.queries import query_tokens
from ngramdb.text.tokenizers.subwords import Subwords

log = logging.getLogger("ngramdb")

MOST_ROWS = 1000
_WIDTH = 2000  # How many hypotheses are held, other than just after a blank.
_MOST_SCORED = 1_000_000  # How many are scored at one place.


class _Alternatives(NamedTuple):
    """Those of one place: how many words each has, and all their ids."""

    lengths: Ints
    ids: Ints


def choose(model: Scorer, options: Choose) -> pa.Table:
    """The `text`, `log10` and `share` of each of the likeliest sentences."""
    check_whole("`limit`", options.limit or 0, 0, MOST_ROWS)
    places = places_of(model.settings.rules.clean(options.sentence), model.settings.rules)
    unknown: list[str] = []
    found = [
        _any_word(model, place, number > 0) if place.is_blank else _typed(model, place, unknown)
        for number, place in enumerate(places)
    ]
    if unknown:
        log.warning("The model lacks %s.", ", ".join(f"'{w}'" for w in dict.fromkeys(unknown)))
    lattice = _lattice(places, found)
    paths = best_paths(model, lattice, options.limit or MOST_ROWS)

    def written(place: Place, choice: int, first: int) -> str:
        if not place.is_blank:
            return place.alternatives[choice - first]
        word = model.words_for(lattice.ids[lattice.words[choice : choice + 1]]).to_pylist()
        rules, [prefix] = model.settings.rules, place.alternatives
        text = rules.join(word).strip()
        return text if text.startswith(prefix) else with_capitals_of(prefix, text, rules)

    texts = []
    for choices in paths.choices.reshape(-1, len(places)).tolist():
        chosen = map(written, places, choices, lattice.alternatives.tolist())
        pairs = zip(places, chosen, strict=True)
        texts.append("".join(place.gap + text for place, text in pairs if text).strip())
    rows = pa.table({"text": texts, "log10": paths.log10, "share": paths.share})
    is_possible = paths.log10 > -np.inf
    return rows.filter(is_possible) if is_possible.any() else rows


def _typed(model: Scorer, place: Place, unknown: list[str]) -> _Alternatives:
    """The ids of a place's alternatives. Words that the model lacks are added to `unknown`."""
    settings, rules = model.settings, model.settings.rules
    runs = [query_tokens(text, settings, inside=bool(place.gap)) for text in place.alternatives]
    if rules.space and place.gap:
        runs = [[rules.space, *run] if run else run for run in runs]
    tokens = list(chain.from_iterable(runs))
    ids, is_unknown = model.ids(tokens) if tokens else (np.zeros(0, np.int32), np.zeros(0, bool))
    unknown += [token for token, lacks in zip(tokens, is_unknown, strict=True) if lacks]
    return _Alternatives(np.array([len(run) for run in runs]), ids)


def _any_word(model: Scorer, place: Place, is_inside: bool) -> _Alternatives:
    """The words that can fill a blank. Under subwords, those that are one piece."""
    rules, [prefix] = model.settings.rules, place.alternatives
    if rules.space:
        raise OptionError("a model of characters has no words to fill a blank with.")
    if isinstance(rules, Subwords):
        from ngramdb.models.decoding.whole_words import Pieces

        start = b"".join(map(rules.model.surface, rules.query(f"{prefix}a", is_inside)))[:-1]
        texts = Pieces.of(model, rules).texts.items()
        fitting = [id for id, text in texts if text.startswith(start) and text.strip().isalnum()]
        ids: Ints = np.array(fitting, np.int32)
    else:
        ids = model.starting_with([], rules.forms(prefix), None)
        ids = ids[ids >= FIRST_WORD]
    if not len(ids):
        raise InputError(f"the model has no word for '{prefix}*'.")
    return _Alternatives(np.ones(len(ids), np.int64), ids)


def _lattice(places: list[Place], found: list[_Alternatives]) -> Lattice:
    counts = np.array([len(each.lengths) for each in found])
    # A blank's words are judged only once the word after them has been seen.
    widths = np.where([place.is_blank for place in places], _MOST_SCORED, _WIDTH)
    affordable = np.maximum(_MOST_SCORED // np.append(counts[1:], 1), 1)
    return Lattice(
        places=np.array([0, len(places)]),
        alternatives=offsets_of(counts),
        words=offsets_of(np.concatenate([each.lengths for each in found])),
        ids=np.concatenate([each.ids for each in found]).astype(np.int32),
        costs=np.zeros(counts.sum()),
        widths=np.minimum(widths, affordable),
    )
