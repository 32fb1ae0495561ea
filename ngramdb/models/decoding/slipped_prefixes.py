"""What a half-typed word may have been meant to be, if it holds one slip."""

from collections import defaultdict
from collections.abc import Iterator

from ngramdb.models.sorted_words import SortedWords
from ngramdb.models.spelling.slips import slip_cost

LEAST_LETTERS = 2  # With a slip, a single letter could be the start of any word.


def slipped_prefixes(typed: str, words: SortedWords) -> list[tuple[float, list[str]]]:
    """The starts of `words` that are `typed` but for one lost, added, changed or swapped letter.

    They come in groups, each after the chance of its kind of slip, from the likeliest.
    """
    by_cost = defaultdict(list)
    if len(typed) >= LEAST_LETTERS:
        for prefix in filter(words.has_prefix, set(_edits(typed, words)) - {typed}):
            by_cost[slip_cost(typed, prefix)].append(prefix)
    return [(10**-cost, by_cost[cost]) for cost in sorted(by_cost)]


def _edits(typed: str, words: SortedWords) -> Iterator[str]:
    for place in range(len(typed)):
        before, letter, after = typed[:place], typed[place], typed[place + 1 :]
        yield before + after
        yield before + after[:1] + letter + after[1:]
        meant = list(words.characters_after(before))
        if not meant:
            return
        for other in meant:
            yield before + other + after
            yield before + other + letter + after
