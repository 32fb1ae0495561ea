"""Longest matches between lists of ids, by sorting their suffixes (Manber and Myers 1993)."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, sort_pairs
from ngramdb.runtime.calls import check


def longest_matches(tested: pa.Table, held: pa.Table, is_itself: bool) -> tuple[Ints, Ints]:
    """For each tested id, how many from it on stand together in a held list, and that one's number.

    Both tables have `ids` and `number`. If `is_itself`, a list matches none with its own number.
    """
    both = pa.concat_tables([each.select(["ids", "number"]) for each in (tested, held)])
    sizes, ids = as_numpy(pc.list_value_length(both["ids"])), as_numpy(pc.list_flatten(both["ids"]))
    # Each list ends in an id of its own, so that no match goes past it.
    ids = np.insert(ids, np.cumsum(sizes), ids.max() + 1 + np.arange(len(sizes)))
    number = np.repeat(as_numpy(both["number"]), sizes + 1)
    ends = np.cumsum(sizes + 1)[: len(tested)] - 1
    places, ranks = np.delete(np.arange(ends[-1] + 1), ends), _ranks(ids)

    # The held lists' suffixes in sorted order, and where each tested one would go among them.
    others = ends[-1] + 1 + np.argsort(ranks[-1][ends[-1] + 1 :])
    after = ranks[-1].take(others).searchsorted(ranks[-1].take(places))
    # The best match is a neighbour in sorted order, past any that have the list's own number.
    changes = np.concatenate([[0], np.flatnonzero(np.diff(number.take(others))) + 1, [len(others)]])
    lengths, sources = np.zeros((2, len(places)), np.int64)
    for near, step in ((after - 1, -1), (after, 1)):
        if is_itself:
            run = changes.searchsorted(near, "right").clip(1, len(changes) - 1)
            past = changes.take(run) if step > 0 else changes.take(run - 1) - 1
            is_own = number.take(others.take(near, mode="clip")) == number.take(places)
            near = np.where(is_own, past, near)
        partners = others.take(near, mode="clip")
        has_partner = (near >= 0) & (near < len(others))
        common = np.where(has_partner, _common(ranks, places, partners), 0)
        sources = np.where(common > lengths, number.take(partners), sources)
        lengths = np.maximum(lengths, common)
    return lengths, sources


def _ranks(ids: Ints) -> list[Ints]:
    """Item k ranks the runs of 2^k ids that start at each place. In the last, no two are equal."""
    ranks = [ids.astype(np.int32)]
    while len(ranks) == 1 or ranks[-1].max() < len(ids) - 1:
        check()
        step = min(2 ** (len(ranks) - 1), len(ids))
        order, is_new = sort_pairs(ranks[-1], np.append(ranks[-1][step:], np.full(step, -1)))
        ranks.append(np.empty(len(ids), np.int32))
        ranks[-1][order] = np.cumsum(is_new, dtype=np.int32) - 1
    return ranks


def _common(ranks: list[Ints], first: Ints, second: Ints) -> Ints:
    """How many ids are the same from two places on."""
    common = np.zeros(len(first), np.int64)
    for level in reversed(range(len(ranks) - 1)):
        are_same = ranks[level].take(first + common) == ranks[level].take(second + common)
        common += np.where(are_same, 2**level, 0)
    return common
