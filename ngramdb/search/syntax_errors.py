"""The limits on a pattern's text, and the error for one that does not parse."""

from ngramdb.errors import OptionError

MAX_PATTERN_CHARACTERS = 100_000
MAX_PATTERN_DEPTH = 20  # Of brackets within brackets.
MAX_REPEATED_TOKENS = 500  # In a pattern with a quantifier, once each repeat is written out.

_SHOWN_EACH_SIDE = 35


def unparsed(text: str, place: int, problem: str) -> OptionError:
    """The error that names the `problem`, and shows a mark under that `place` of the `text`."""
    from rich.cells import cell_len

    first = max(place - _SHOWN_EACH_SIDE, 0)
    # Between its quotation marks, a terminal and the page leave a user's text as it is.
    shown = "".join(" " if each.isspace() else each for each in text[first : place + 40])
    mark = " " * (cell_len(shown[: place - first]) + 1) + "^"
    return OptionError(f"cannot read the pattern: {problem}\n  '{shown}'\n  {mark}")


def too_deep(text: str, place: int) -> OptionError:
    """The error for the bracket at that `place`, which is inside too many others."""
    return unparsed(text, place, f"brackets go at most {MAX_PATTERN_DEPTH} deep.")
