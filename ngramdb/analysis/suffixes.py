"""Longest matches between lists of numbers, by sorting their suffixes (Manber and Myers 1993).

The lists are put end to end, and each place is ranked by the 1, 2, 4, … items that start there.
Each round sorts pairs of the ranks before. In the final order, the suffix that has most in common
with another is always its neighbour.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, sort_pairs
from ngramdb.runtime.calls import check

# To save memory, ranks are kept only for the widths that are powers of this.
_KEPT_WIDTHS_RATIO = 8


def longest_matches(tested: pa.Table, held: pa.Table, is_itself: bool) -> tuple[Ints, Ints]:
    """Find the longest match in any `held` list for each place in the `tested` lists.

    Both tables have a list in `grams`, and its document's `number`. If the tested text `is_itself`
    the held one, a list matches none that has its own number.

    Gives two arrays, with an item for each tested gram: how many grams match from that one on,
    and the number of a held list that has them.
    """
    both = pa.chunked_array(tested["grams"].chunks + held["grams"].chunks)
    sizes = as_numpy(pc.list_value_length(both))
    items = as_numpy(pc.dictionary_encode(pc.list_flatten(both).combine_chunks()).indices)
    # Each list ends in an item of its own, so that no match goes past it.
    items = np.insert(items, np.cumsum(sizes), items.max() + 1 + np.arange(len(sizes)))
    number = np.repeat(np.append(as_numpy(tested["number"]), as_numpy(held["number"])), sizes + 1)

    tested_ends = np.cumsum(sizes[: len(tested)] + 1) - 1
    first_held = tested_ends[-1] + 1
    places = np.delete(np.arange(first_held, dtype=np.int32), tested_ends)
    longest_possible = min(sizes[: len(tested)].max(), sizes[len(tested) :].max())
    final_ranks, ranks_by_width = _ranks(items, longest_possible)

    # The held suffixes in sorted order, and where each tested one would go among them.
    suffixes = (first_held + np.argsort(final_ranks[first_held:], kind="stable")).astype(np.int32)
    following = final_ranks.take(suffixes).searchsorted(final_ranks.take(places))
    lengths, sources = np.zeros((2, len(places)), np.int32)
    for step in (-1, 1):
        neighbours = following if step > 0 else following - 1
        if is_itself:
            neighbours = _past_own(neighbours, step, number.take(suffixes), number.take(places))
        partners = suffixes.take(neighbours, mode="clip")
        common = _common_lengths(ranks_by_width, places, partners)
        is_longer = (common > lengths) & (neighbours >= 0) & (neighbours < len(suffixes))
        lengths[is_longer], sources[is_longer] = common[is_longer], number[partners[is_longer]]
    return lengths, sources


def _ranks(items: Ints, enough: int) -> tuple[Ints, dict[int, Ints]]:
    """Rank the places by ever more `items`, until no two tie or `enough` items have been compared.

    Gives the last ranks, and some of the earlier ones by their width: two places have the same
    rank under a width if so many items are the same from both on.
    """
    ranks, width = items, 1
    kept, kept_width = {width: ranks}, width
    while width < enough and ranks.max() < len(items) - 1:
        check()
        ranks_after = np.append(ranks[width:], np.full(width, -1, np.int32))
        order, is_new = sort_pairs(ranks, ranks_after)
        ranks, width = np.empty(len(items), np.int32), 2 * width
        ranks[order] = np.cumsum(is_new, dtype=np.int32) - 1
        if width == kept_width * _KEPT_WIDTHS_RATIO:
            kept[width], kept_width = ranks, width
    return ranks, kept


def _past_own(neighbours: Ints, step: int, numbers: Ints, own_numbers: Ints) -> Ints:
    """Move each index into `numbers` in the `step`'s direction, until it is off its own number."""
    # Equal numbers that stand together make a group.
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(numbers)) + 1, [len(numbers)]])
    next_group = bounds.searchsorted(neighbours, "right").clip(1, len(bounds) - 1)
    past = bounds.take(next_group) if step > 0 else bounds.take(next_group - 1) - 1
    return np.where(numbers.take(neighbours, mode="clip") == own_numbers, past, neighbours)


def _common_lengths(ranks_by_width: dict[int, Ints], first: Ints, second: Ints) -> Ints:
    """How many items are the same from each place in `first` and its partner in `second` on."""
    common = np.zeros(len(first), np.int32)
    for width, ranks in reversed(ranks_by_width.items()):
        check()
        going = np.flatnonzero(ranks.take(first + common) == ranks.take(second + common))
        while len(going):
            common[going] += width
            ahead = common.take(going)
            are_same = ranks.take(first[going] + ahead) == ranks.take(second[going] + ahead)
            going = going[are_same]
    return common
