"""The textbook Good-Turing estimate (Good 1953), with no smoothing of the spectrum."""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import Level, SingleLevel


def turing_counts(spectrum: str) -> str:
    """A spectrum with N_{c+1} as `above`, and c* as `turing`; both are NULL where N_{c+1} = 0."""
    return f"""SELECT count, types,
        CASE WHEN lead(count) OVER rising = count + 1 THEN lead(types) OVER rising END AS above,
        (count + 1e0) * above / types AS turing
        FROM ({spectrum})
        WINDOW rising AS (ORDER BY count)"""


@dataclass(frozen=True)
class GoodTuring(SingleLevel):
    """Each count is replaced by Turing's estimate, with no fitted line."""

    name = "good-turing"
    unigram_only = True
    sums_to_one = False

    def extend(self, level: Level, rows: str) -> str:
        return f"""SELECT seen.*, coalesce(turing, count) AS {level["adjusted"]}
            FROM ({rows}) seen
            JOIN ({turing_counts(self.spectrum(level, level.n))}) ON count = {level.count}"""

    def sums(self, level: Level) -> dict[str, str]:
        return {"once": f"count_if({level.count} = 1)"}

    def term(self, level: Level) -> str:
        return f"{level['adjusted']} / {level.total}"

    def leftover(self, level: Level) -> str:
        return f"{level['once']} / {level.total}"
