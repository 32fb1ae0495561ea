"""Where in each document a pattern's matches fall."""

from collections.abc import Iterator

import pyarrow as pa

from ngramdb.commands import counting
from ngramdb.errors import check_whole
from ngramdb.search.matching import matches
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection
from ngramdb.store.sql import limit_clause
from ngramdb.store.tables import DOCUMENTS


def dispersion(session: Session, entry: Entry, options: counting.Dispersion) -> Iterator[pa.Table]:
    """The hits in each slice. A document is sliced by sentences, and a sentence by tokens."""
    entry.require_sentences("dispersion")
    pattern = Pattern.of(session, entry, options.pattern, literal=options.literal, cql=options.cql)
    slices, documents, cut = options.slices, DOCUMENTS.of(entry), limit_clause(options.limit)
    check_whole("`slices`", slices, 1, 10_000)
    session.temporary(
        "sliced", "SELECT 0 AS id, 0 AS slice, 0::BIGINT AS count, 0 AS first LIMIT 0"
    )
    for hits in matches(pattern, selection.matching(session, entry, options.where)):
        begins, ends = (hits.page.offsets.take(hits.sentence + step) for step in (0, 1))
        found = {
            "id": hits.document,
            "sentence": hits.page.position.take(hits.sentence),
            "within": (hits.start - begins) / (ends - begins),
        }
        session.run(
            f"""INSERT INTO sliced
            SELECT id, least(1 + floor((sentence - 1 + within) * {slices} / d.sentences), {slices})
            AS slice,
            count(*), min(sentence)
            FROM found JOIN {documents} d USING (id)
            GROUP BY id, slice""",
            found=pa.table(found),
        )
    table = session.table(
        f"""WITH most AS (
        SELECT id, sum(count) AS hits FROM sliced GROUP BY id ORDER BY hits DESC, id {cut}
        )
        SELECT d.name AS document, hits, slice, sum(count) AS count, min(first) AS sentence
        FROM sliced JOIN most USING (id) JOIN {documents} d USING (id)
        GROUP BY id, d.name, hits, slice
        ORDER BY hits DESC, id, slice"""
    )
    return explained_if_empty([table], pattern, {"where": options.where})
