"""The GROUP BYs that define the counts. DuckDB and Spark both run them."""

from ngramdb.store.layout import columns, key


def highest_order(n: int, windows: str, weight: str = "count(*)") -> str:
    """Only the highest order is counted from text."""
    return f"""SELECT {columns(key(n))}, CAST({weight} AS BIGINT) AS count, 0 AS predecessors
        FROM {windows}
        GROUP BY {columns(key(n))}"""


def lower_order(n: int, above: str, count: str = "count", distinct: str = "count(*)") -> str:
    """Each lower order drops the farthest word of the one above; each row was one predecessor."""
    return f"""SELECT {columns(key(n))}, CAST(sum({count}) AS BIGINT) AS count,
        CAST({distinct} AS BIGINT) AS predecessors
        FROM {above}
        GROUP BY {columns(key(n))}"""
