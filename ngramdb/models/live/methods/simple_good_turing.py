"""Simple Good-Turing (Gale and Sampson 1995): Turing's estimate, then a fitted line."""

from dataclasses import dataclass

from ngramdb.models.live.methods.good_turing import turing_counts
from ngramdb.models.live.methods.method import Level, SingleLevel
from ngramdb.store.layout import UNKNOWN

_STANDARD_DEVIATIONS = "1.65e0"


def unseen_mass(once: str, total: str) -> str:
    """N_1 / N, kept off 0 and 1 so that every word has some probability."""
    return f"least(greatest({once} / {total}, 1 / ({total} + 1)), {total} / ({total} + 1))"


def smoothed_counts(spectrum: str) -> str:
    """A spectrum with `turing` and `smoothed`, and the line fitted to its `averaged` types."""
    return f"""WITH turing AS (
        {turing_counts(spectrum)}
        ),
        averaged AS (
        SELECT *, lag(count, 1, 0) OVER rising AS below,
        2 * types / (coalesce(lead(count) OVER rising, 2 * count - below) - below) AS averaged
        FROM turing
        WINDOW rising AS (ORDER BY count)
        ),
        line AS (
        SELECT count(*) > 1 AS fitted, regr_slope(ln(averaged), ln(count)) AS slope,
        regr_intercept(ln(averaged), ln(count)) AS intercept
        FROM averaged
        ),
        estimates AS (
        SELECT *, if(fitted, (count + 1) * pow(1 + 1 / count, slope), count) AS from_line,
        (count + 1) / types * sqrt(above * (1 + above / types)) AS deviation,
        above IS NULL OR abs(turing - from_line) <= {_STANDARD_DEVIATIONS} * deviation AS agrees
        FROM averaged, line
        ),
        chosen AS (
        SELECT *, if(bool_or(agrees) OVER (ORDER BY count), from_line, turing) AS estimate
        FROM estimates
        ),
        totals AS (
        SELECT sum(count * types)::DOUBLE AS total, sum(estimate * types) AS estimated,
        sum(if(count = 1, types, 0)) AS once
        FROM chosen
        )
        SELECT count, types, turing,
        total * (1 - {unseen_mass("once", "total")}) * estimate / estimated AS smoothed,
        averaged, if(fitted, slope, NULL) AS slope,
        if(fitted, exp(intercept + slope * ln(count)), NULL) AS line
        FROM chosen, totals"""


@dataclass(frozen=True)
class SimpleGoodTuring(SingleLevel):
    """Turing's estimates for low counts, and those of a fitted line for the rest."""

    name = "simple-good-turing"
    unigram_only = True

    def extend(self, level: Level, rows: str) -> str:
        return f"""SELECT seen.*, smoothed AS {level["smoothed"]}
            FROM ({rows}) seen
            JOIN ({smoothed_counts(self.spectrum(level, level.n))}) ON count = {level.count}"""

    def sums(self, level: Level) -> dict[str, str]:
        return {"once": f"count_if({level.count} = 1)", "known": f"count_if(w0 <> {UNKNOWN})"}

    def term(self, level: Level) -> str:
        unseen = f"if(w0 = {UNKNOWN}, {self.leftover(level)}, 0)"
        return f"{level['smoothed']} / {level.total} + {unseen}"

    def leftover(self, level: Level) -> str:
        # <unk> shares the mass with any words of the vocabulary that the corpus never uses.
        receivers = f"greatest({level.size} - {level['known']}, 1)"
        return f"{unseen_mass(level['once'], level.total)} / {receivers}"
