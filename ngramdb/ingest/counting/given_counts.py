"""Store counts that were made elsewhere, deriving what text would have given."""

from ngramdb.ingest.counting.grouping import lower_order
from ngramdb.ingest.counting.tally import Tally, continuation
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key


def store_given_counts(session: Session, entry: Entry, given: str, longest: int) -> None:
    """`given` is a table of `n`, `w0`, `w1`, … and `count`, in which repeated rows are summed.

    Every n-gram's lower orders end up stored, which the back-off weights rely on: a row that is
    missing is summed from the longer n-grams that begin with it, or that end with it.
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
    first_words = columns(f"w{i + 1} AS w{i}" for i in range(n))
    # Either sum can miss some uses, so the greater is the nearer to the truth.
    count = "coalesce(own.count, greatest(as_suffix.count, as_prefix.count))"
    predecessors = "coalesce(predecessors, 0)"
    if not entry.settings.marked:
        # What no longer n-gram accounts for stood at a document's start, which is one more
        # predecessor; unless the order above was cut off higher, and has merely lost its rows.
        uncut = f"coalesce((SELECT min(count) FROM {above}) <= (SELECT min(count) FROM own), true)"
        predecessors += f" + ({count} > coalesce(as_suffix.count, 0) AND {uncut})::INT"
    return f"""WITH own AS (\n{own}\n),
        as_suffix AS (\n{lower_order(n, above)}\n),
        as_prefix AS (
        SELECT {names}, sum(count)::BIGINT AS count
        FROM (SELECT {first_words}, count FROM {above})
        ANTI JOIN own USING ({names})
        GROUP BY ALL
        )
        SELECT {names}, {count} AS count,
        {continuation(entry.order, n, count, predecessors)} AS continuation
        FROM own
        FULL JOIN as_suffix USING ({names})
        FULL JOIN as_prefix USING ({names})"""
