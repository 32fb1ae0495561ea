"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with KenLM's conventions.

Below the model's own order, a word counts once for each distinct word that came before it.
"""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import Interpolated, Level, check_discount, types_with_count
from ngramdb.store.sql import number


@dataclass(frozen=True)
class KneserNey(Interpolated):
    """Three discounts an order, or one `discount`. Lower levels use continuation counts."""

    name = "kneser-ney"
    fixed_discounts = "0.5, 1 and 1.5"
    discount: float | None = None

    def __post_init__(self) -> None:
        if self.discount is not None:
            check_discount(self.discount)

    def counted(self, n: int | str, order: int | str) -> tuple[str, str]:
        lower, own = ("continuation", "continuation_types"), ("count", "types")
        if isinstance(n, int) and isinstance(order, int):
            return lower if n < order else own
        choice = f"CASE WHEN {n} < {order} THEN {{}} ELSE {{}} END".format
        return choice(lower[0], own[0]), choice(lower[1], own[1])

    def constants(self) -> str | None:
        if self.discount is not None:
            return None
        return f"""SELECT n, usable, CASE WHEN usable THEN e1 ELSE 0.5e0 END AS d1,
            CASE WHEN usable THEN e2 ELSE 1e0 END AS d2,
            CASE WHEN usable THEN e3 ELSE 1.5e0 END AS d3
            FROM (
            SELECT n, n1 / (n1 + 2 * n2) AS y,
            1 - 2 * y * n2 / n1 AS e1, 2 - 3 * y * n3 / n2 AS e2, 3 - 4 * y * n4 / n3 AS e3,
            least(n1, n2, n3) > 0 AND least(e1, e2, e3) > 1e-12 AS usable
            FROM (
            SELECT n, {types_with_count(1, 2, 3, 4)}
            FROM spectrum
            GROUP BY n
            )
            )"""

    def _discounts(self, level: Level) -> list[str]:
        if self.discount is not None:
            return [number(self.discount)] * 3
        return [level["d1"], level["d2"], level["d3"]]

    def sums(self, level: Level) -> dict[str, str]:
        # Counts that were cut off can leave an n-gram with no predecessor, and so a count of 0.
        return {
            "once": f"sum(({level.count} = 1)::DOUBLE)",
            "twice": f"sum(({level.count} = 2)::DOUBLE)",
            "more": f"sum(({level.count} > 2)::DOUBLE)",
        }

    def term(self, level: Level) -> str:
        d1, d2, d3 = self._discounts(level)
        discount = (
            f"CASE {level.count} WHEN 0 THEN 0 WHEN 1 THEN {d1} WHEN 2 THEN {d2} ELSE {d3} END"
        )
        return f"({level.count} - {discount}) / {level.total}"

    def leftover(self, level: Level) -> str:
        d1, d2, d3 = self._discounts(level)
        freed = f"{d1} * {level['once']} + {d2} * {level['twice']} + {d3} * {level['more']}"
        return f"({freed} + {level.dropped}) / {level.total}"
