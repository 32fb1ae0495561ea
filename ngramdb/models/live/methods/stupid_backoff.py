"""Stupid back-off (Brants and others 2007): scores that rank words but do not sum to one."""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import BackingOff, Level
from ngramdb.models.live.methods.mle import MaximumLikelihood

_FACTOR = "0.4e0"


@dataclass(frozen=True)
class StupidBackoff(BackingOff):
    """Relative frequencies, with a fixed factor for each step down. They are only scores."""

    name = "stupid-backoff"
    sums_to_one = gives_probabilities = has_arpa_form = False

    def term(self, level: Level) -> str:
        return MaximumLikelihood().term(level)

    def leftover(self, level: Level) -> str:
        return _FACTOR

    def after_unseen_context(self, level: Level) -> str:
        return _FACTOR

    def floor(self, level: Level) -> str:
        return f"(1 / {level.total})"
