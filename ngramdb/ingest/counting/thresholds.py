"""`prune`: for each order, the count at or below which an n-gram is dropped."""

from collections.abc import Sequence

from ngramdb.errors import OptionError, check_whole


def thresholds(prune: Sequence[int] | None, order: int) -> list[int]:
    """One for each order, from unigrams up. The last one given holds for the rest."""
    given = list(prune or [0])
    for threshold in given:
        check_whole("each of `prune`", threshold, 0)
    if len(given) > order:
        raise OptionError(f"`prune` has {len(given)} values, but the order is {order}.")
    if given != sorted(given):
        raise OptionError(
            "`prune` cannot fall from one order to the next, since an n-gram that is kept needs "
            "its shorter forms. Give it as in 0,0,1."
        )
    return given + [given[-1]] * (order - len(given))
