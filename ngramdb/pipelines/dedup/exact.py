"""Remove the records whose tokens are just those of an earlier one."""

import pyarrow.compute as pc

from ngramdb.pipelines.cleaning.record_tokens import Hashes
from ngramdb.pipelines.dedup.grouping import group_by_hash
from ngramdb.pipelines.dedup.ledger import Ledger, batches_by_size
from ngramdb.pipelines.dedup.spelled import hashes_of
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.runtime.calls import report
from ngramdb.store.connection.session import Session


def remove_exact_copies(session: Session, ledger: Ledger, least_tokens: int = 1) -> None:
    """Remove the copies among the `ledger`'s records that have at least so many tokens."""

    def hashed(records: Ints) -> tuple[Hashes, Ints]:
        return hashes_of(ledger.spelled(records)), records

    batches = map(hashed, ledger.kept("Hashing records", least_tokens))
    group_by_hash(session, batches, len(ledger), ledger.folder)
    for rows in session.stream("SELECT place, first FROM repeats WHERE place > first ORDER BY 1"):
        records, sources = as_numpy(rows["place"]), as_numpy(rows["first"])
        for some in batches_by_size(ledger.sizes[records] + ledger.sizes[sources]):
            report("Comparing copies", records[some.start] / len(ledger))
            copies, originals = ledger.spelled(records[some]), ledger.spelled(sources[some])
            is_same = as_numpy(pc.equal(copies, originals))
            ledger.remove(records[some][is_same], "exact", sources[some][is_same])
