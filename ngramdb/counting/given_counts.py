"""Store counts that were made elsewhere, deriving what text would have given."""

from ngramdb.counting.grouping import lower_order
from ngramdb.counting.tally import Tally, continuation
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import START, columns, key
from ngramdb.store.session import Session
from ngramdb.threads.calls import report


def store_given_counts(session: Session, entry: Entry, given: str, longest: int) -> None:
    """`given` is a table of `n`, `w0`, `w1`, … and `count`, in which repeated rows are summed.

    Every n-gram's lower orders end up stored, which the back-off weights rely on: a row that is
    missing is summed from the order above.
    """
    tally = Tally(session, entry)
    above = None
    for n in range(longest, 0, -1):
        report("Loading counts", 1 - n / longest)
        names = columns(key(n))
        own = f"""SELECT {names}, sum(count)::BIGINT AS count
            FROM {given}
            WHERE n = {n} AND count > 0
            GROUP BY ALL"""
        level = f"SELECT *, 0 AS continuation FROM ({own})"
        if above is not None:
            level = _with_order_above(entry, n, own, above)
        above = session.temporary(f"level_{n % 2}", level)
        if n <= entry.order:
            tally.insert(n, above)
    tally.finish()


def _with_order_above(entry: Entry, n: int, own: str, above: str) -> str:
    names = columns(key(n))
    count, predecessors = "coalesce(own.count, summed.count)", "coalesce(predecessors, 0)"
    if not entry.settings.marked:
        # What no longer n-gram accounts for stood at a document's start, which is one more
        # predecessor; unless the order above was cut off higher, and has merely lost its rows.
        uncut = f"(SELECT min(count) FROM {above}) <= (SELECT min(count) FROM own)"
        predecessors += f" + coalesce({count} > coalesce(summed.count, 0) AND {uncut}, false)::INT"
    return f"""WITH own AS (\n{own}\n),
        summed AS (
        {lower_order(n, above)}
        UNION ALL
        SELECT {columns(key(n + 1)[1:])}, sum(count), 0
        FROM {above}
        WHERE w{n} = {START}
        GROUP BY ALL
        )
        SELECT {names}, {count} AS count,
        {continuation(entry.order, n, count, predecessors)} AS continuation
        FROM own
        FULL JOIN summed USING ({names})"""
