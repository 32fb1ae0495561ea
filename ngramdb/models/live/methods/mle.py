"""Maximum likelihood: relative frequencies, and nothing for what was never seen."""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import Level, SingleLevel


@dataclass(frozen=True)
class MaximumLikelihood(SingleLevel):
    """Relative frequencies, with no smoothing."""

    name = "mle"

    def term(self, level: Level) -> str:
        return f"{level.count} / {level.total}"

    def leftover(self, level: Level) -> str:
        return f"{self.unlisted_count(level)} / {level.total}"
