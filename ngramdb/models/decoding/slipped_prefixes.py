"""What a half-typed word may have been meant to be, if it holds one slip."""

from collections.abc import Iterator

from ngramdb.models.sorted_words import SortedWords

LEAST_LETTERS = 2  # With a slip, a single letter could be the start of any word.


def slipped_prefixes(typed: str, words: SortedWords) -> set[str]:
    """The starts of words that are `typed` but for one lost, added, changed or swapped letter."""
    return set(_edits(typed, words)) - {typed} if len(typed) >= LEAST_LETTERS else set()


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
