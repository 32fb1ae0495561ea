"""Witten-Bell: the more kinds of word have followed a context, the more it expects new ones."""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import Interpolated, Level


@dataclass(frozen=True)
class WittenBell(Interpolated):
    """A context leaves more to the level below, the more different words have followed it."""

    name = "witten-bell"

    def _share(self, events: str, level: Level) -> str:
        return f"{events} / ({level.total} + {level.all_followers})"

    def term(self, level: Level) -> str:
        return self._share(level.count, level)

    def leftover(self, level: Level) -> str:
        return self._share(f"({level.all_followers} + {level.dropped})", level)
