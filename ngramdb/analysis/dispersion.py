"""Where in each document a pattern's matches fall."""

import pyarrow as pa

from ngramdb.errors import check_whole
from ngramdb.search.matching import matches
from ngramdb.search.pattern import Pattern
from ngramdb.store.metadata import selection
from ngramdb.store.sql import limit_clause
from ngramdb.store.tables import DOCUMENTS


def dispersion(pattern: Pattern, slices: int, where: str | None, limit: int | None) -> pa.Table:
    """A document is sliced by its sentences, and a sentence by its tokens."""
    check_whole("`slices`", slices, 1, 10_000)
    session, documents, cut = pattern.session, DOCUMENTS.of(pattern.entry), limit_clause(limit)
    session.temporary(
        "sliced", "SELECT 0 AS id, 0 AS slice, 0::BIGINT AS count, 0 AS first LIMIT 0"
    )
    for hits in matches(pattern, selection.matching(session, pattern.entry, where)):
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
    return session.table(
        f"""WITH most AS (
        SELECT id, sum(count) AS hits FROM sliced GROUP BY id ORDER BY hits DESC, id {cut}
        )
        SELECT d.name AS document, hits, slice, sum(count) AS count, min(first) AS sentence
        FROM sliced JOIN most USING (id) JOIN {documents} d USING (id)
        GROUP BY id, d.name, hits, slice
        ORDER BY hits DESC, id, slice"""
    )
