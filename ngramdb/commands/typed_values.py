"""Values that Python gives as lists and dictionaries, from the text that a terminal gives."""

import re

from ngramdb.errors import OptionError, UsageError


def thresholds(text: str) -> list[int]:
    """`0,0,1` as the value of `prune`."""
    return _whole_numbers("`prune`", text)


def lengths(text: str) -> list[int]:
    """`4,8,13` as the value of `n`."""
    return _whole_numbers("`n`", text)


def _whole_numbers(option: str, text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise OptionError(
            f"{option} takes whole numbers with commas between, not '{text}'."
        ) from None


def weights(text: str) -> list[float]:
    """`0.2,0.5` as the value of `weights`."""
    return _numbers("`weights`", text)


def cache_weights(text: str) -> list[float]:
    """`0.07,0.05,0.03` as the value of `cache_weights`."""
    return _numbers("`cache_weights`", text)


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise OptionError(f"{option} takes numbers with commas between, not '{text}'.") from None


def items(lists: list[str]) -> list[str]:
    """The items of lists such as `a,b`. A comma that stands alone, or in a number, is text."""
    comma = r"(?<=[^\s,]),(?!(?<=\d,)\d{3}\b)\s*(?=\S)"
    return [item for each in lists for item in re.split(comma, each)]


def fields(pairs: list[str]) -> dict[str, object]:
    """Pairs such as `year=1816` as the value of `meta`."""
    from ngramdb.formats.metadata import field_name, typed

    found: dict[str, object] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise UsageError("`meta` takes KEY=VALUE, as in `meta='year=1816'`.")
        if field_name(key) in found:
            raise UsageError("`meta` gives one key twice. Give each key one value.")
        found[field_name(key)] = typed(value)
    return found


class TypedMix(list[str]):
    """Names such as `books=0.3`. Only a store can tell whether that is a name and its weight."""
