"""Find the places that share a hash, by `GROUP BY`."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.pipelines.cleaning.record_tokens import Hashes
from ngramdb.runtime.arrays import Ints, offsets_of
from ngramdb.runtime.calls import report
from ngramdb.store.connection.session import Session

ROWS_AT_ONCE = 2**21  # The hashes are dealt into partitions of about so many.
_MOST_PARTITION_BITS = 7  # Each has an open file. DuckDB spills a partition that is too large.
_ROW = np.dtype([("hash", np.uint64), ("place", np.int64)])


def group_by_hash(
    session: Session, hashed: Iterable[tuple[Hashes, Ints]], most_rows: int, folder: Path
) -> None:
    """Fill the table `repeats` from batches of hashes and their places, through a `folder`.

    It gets a row for each `place` whose `hash` is not alone, with the `first` place of that hash
    and the number of its `uses`. `most_rows` need only be roughly right.
    """
    bits = min((most_rows // ROWS_AT_ONCE).bit_length(), _MOST_PARTITION_BITS)
    paths = [folder / f"hashes-{number}" for number in range(2**bits)]
    _deal(hashed, paths)
    session.temporary(
        "repeats",
        """SELECT 0::UBIGINT AS hash, 0::BIGINT AS place, 0::BIGINT AS first, 0::BIGINT AS uses
        LIMIT 0""",
    )
    for number, path in enumerate(paths):
        report("Grouping", number / len(paths))
        _load(session, path)
        session.run(
            """INSERT INTO repeats
            SELECT hash, place, first, uses
            FROM hashed
            JOIN (
            SELECT hash, min(place) AS first, count(*) AS uses
            FROM hashed
            GROUP BY hash
            HAVING uses > 1
            ) USING (hash)"""
        )
    session.run("DROP TABLE hashed")


def _deal(hashed: Iterable[tuple[Hashes, Ints]], paths: list[Path]) -> None:
    """Write each row to the partition that its hash chooses."""
    with ExitStack() as stack:
        files = [stack.enter_context(open(path, "wb")) for path in paths]
        for hashes, places in hashed:
            partition = ((hashes >> np.uint64(56)) % np.uint64(len(files))).astype(np.uint8)
            order = np.argsort(partition, kind="stable")
            rows = np.empty(len(hashes), _ROW)
            rows["hash"], rows["place"] = hashes[order], places[order]
            edges = offsets_of(np.bincount(partition, minlength=len(files)))
            for file, own in zip(files, np.split(rows, edges[1:-1]), strict=True):
                file.write(own.data)


def _load(session: Session, path: Path) -> None:
    """Move a partition from its file to the table `hashed`."""
    session.temporary("hashed", "SELECT hash, place FROM repeats LIMIT 0")
    with open(path, "rb") as file:
        while len(rows := np.fromfile(file, _ROW, ROWS_AT_ONCE)):
            table = pa.table({name: rows[name] for name in ("hash", "place")})
            session.run("INSERT INTO hashed FROM dealt", dealt=table)
    path.unlink()
