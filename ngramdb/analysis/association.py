"""How strongly two things go together, from the 2×2 table of their counts."""

from ngramdb.errors import check_choice

MEASURES = ("log_likelihood", "pmi", "t_score", "log_dice")
RANKINGS = (*MEASURES, "count")


def ranking(by: str) -> str:
    """The column that the option `by` names, with hyphens or underscores."""
    by = by.replace("-", "_")
    check_choice("`by`", by, RANKINGS)
    return by


def measures(together: str, row: str, column: str, total: str, dice: str) -> str:
    """SQL for the MEASURES of a cell, given its row's and column's sums and the table's total.

    `dice` is the sum of the two things' own frequencies.
    """
    expected = f"({row} * {column} / {total})"
    return f"""{log_likelihood(together, row, column, total)} AS log_likelihood,
        log2({together} / {expected}) AS pmi,
        ({together} - {expected}) / sqrt({together}) AS t_score,
        14 + log2(2 * {together} / ({dice})) AS log_dice"""


def log_likelihood(together: str, row: str, column: str, total: str) -> str:
    """G² (Dunning 1993) of the 2×2 table with one cell, its row's and column's sums, and all."""
    rows, cols = (row, f"({total} - {row})"), (column, f"({total} - {column})")
    cells = (
        (together, rows[0], cols[0]),
        (f"({row} - {together})", rows[0], cols[1]),
        (f"({column} - {together})", rows[1], cols[0]),
        (f"({total} - {row} - {column} + {together})", rows[1], cols[1]),
    )
    terms = "\n+ ".join(
        f"if({seen} > 0, {seen} * ln({seen}::DOUBLE * {total} / {r} / {c}), 0)"
        for seen, r, c in cells
    )
    return f"greatest(2 * ({terms}), 0)"
