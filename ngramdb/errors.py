"""The errors that ngramdb raises. Each message names the cause and the way out.

Messages and notes write parameters and calls as Python, between backticks: `top_k`, `write=True`,
`recount('emma', order=5)`. Another front end spells them in its own way.
"""

import difflib
import re
from collections.abc import Iterable

_PASSWORD = re.compile(r"(?i)(\b(?:https?|ftp|s3|gs):[/\\]+)[^\s/]{1,2000}@")
_QUERY = re.compile(r"(?i)(\b(?:https?|s3|gs):[/\\][^\s'?]{1,2000})\?[^\s'=]{1,200}=[^\s']*")


class NgramdbError(Exception):
    """The base of every ngramdb error. The store is as it was before the call."""

    def __init__(self, message: str) -> None:
        # Many messages repeat what the user gave, and that may be a URL with a secret in it.
        super().__init__(_QUERY.sub(r"\1?…", _PASSWORD.sub(r"\1…@", message)))

    @property
    def parameter(self) -> str | None:
        """The first parameter that the message names."""
        found = re.search(r"`(\w+)[`=]", str(self))
        return found[1] if found else None


class StoreError(NgramdbError):
    """The store cannot be opened or written."""


class CorpusError(NgramdbError):
    """A corpus or document is missing, or cannot do what was asked."""


class InputError(NgramdbError):
    """A file or text cannot be read."""


class RemoteError(NgramdbError):
    """A bucket or a web server failed or refused.

    It is no `InputError`, since the file is not at fault and `skip_bad` must not pass over it.
    """


class OptionError(NgramdbError):
    """An option has a value that cannot be used."""


class UsageError(OptionError):
    """Arguments are missing, or exclude one another."""


class QueryError(NgramdbError):
    """DuckDB refused a query."""


class CancelledError(NgramdbError):
    """The call was cancelled, or ran past its deadline."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    by_folded = {other.casefold(): other for other in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def check_choice(option: str, value: str, choices: Iterable[str]) -> None:
    """Raise `OptionError` unless the `value` is among the `choices`. `option` names it."""
    known = list(choices)
    if value not in known:
        raise OptionError(
            f"{option} cannot be '{value}'.{did_you_mean(str(value), known)}\n"
            f"Choose from: {', '.join(known)}."
        )


def check_whole(option: str, value: int, least: int, most: int = 2**62) -> None:
    """Refuse anything but a whole number in range; such numbers are written into SQL."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        allowed = f"from {least} to {most:,}"
        if most == 2**62 and not (isinstance(value, int) and value > most):
            allowed = f"of {least} or more"
        raise OptionError(f"{option} must be a whole number {allowed}, not {value!r}.")
