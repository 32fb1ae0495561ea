"""The GROUP BYs that define the counts. Both engines run them."""

from ngramdb.store.layout import columns, context, key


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


def shared_order(n: int, shares: str) -> str:
    """An order whose rows were grouped in several partitions."""
    return lower_order(n, shares, distinct="sum(predecessors)")


def dropped_by_context(n: int, kept: str, dropped: str) -> str:
    """The sums of the dropped rows, for each context that still has a kept one."""
    names = columns(context(n))
    sums = """count(*) AS types, CAST(sum(count) AS BIGINT) AS count,
        CAST(sum(continuation) AS BIGINT) AS continuation"""
    if n == 1:
        return f"SELECT {sums} FROM ({dropped}) HAVING count(*) > 0"
    return f"""SELECT {names}, {sums}
        FROM ({dropped}) dropped
        SEMI JOIN ({kept}) kept USING ({names})
        GROUP BY {names}"""
