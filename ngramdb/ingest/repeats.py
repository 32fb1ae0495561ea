"""Say when an ingest has stored text that the corpus seems to have had already."""

import logging
from bisect import bisect_left
from itertools import islice

import pyarrow as pa

from ngramdb.ingest.known_files import Plan
from ngramdb.ingest.sources import Source
from ngramdb.runtime.files.locations import bucket_of
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS, SENTENCES

log = logging.getLogger("ngramdb")

_REPORTED = 20
_SPARE_SUSPECTS = 50  # Beyond one for each added file.
_OPENING = 100  # Files are compared by so many sentences, each cut to so many tokens.
_BOILERPLATE = 5  # A trigram that more suspects than this have tells nothing of any one.


def report_repeated_texts(session: Session, entry: Entry, earlier: int) -> None:
    """Warn if most of the new text from no file is in documents with ids up to `earlier` too.

    A few short texts, such as "Thanks.", recur in any corpus, and are not worth a warning.
    """
    [(added, repeated, is_most, example)] = session.rows(
        f"""WITH added AS (
        FROM {DOCUMENTS.of(entry)} WHERE id > {earlier} AND source IS NULL
        ),
        originals AS (
        SELECT fingerprint, min(id) AS original FROM {DOCUMENTS.of(entry)}
        WHERE id <= {earlier} AND fingerprint IN (SELECT fingerprint FROM added)
        GROUP BY fingerprint
        )
        SELECT count(*), count(original),
        2 * sum(tokens) FILTER (original IS NOT NULL) >= sum(tokens), min(original)
        FROM added
        LEFT JOIN originals USING (fingerprint)"""
    )
    if not is_most:
        return
    name = session.value(f"SELECT name FROM {DOCUMENTS.of(entry)} WHERE id = {example}")
    what = f"{repeated:,} of these {added:,} texts, such as '{name}', and now counts them"
    if added == 1:
        what = f"this text, as '{name}', and now counts it"
    log.warning(
        "Corpus '%s' already had %s again. To make the corpus anew instead of adding to it, "
        "give `replace=True`.",
        entry.name,
        what,
    )


def report_renamed_files(session: Session, entry: Entry, known: list[Source], plan: Plan) -> None:
    """Warn of each file that the `plan` added, if it begins much as a `known` one that is gone."""
    added = [source for id, source in plan.new.items() if id not in plan.replaced]
    found = {*plan.amended, *(source.id for each in plan.replaced.values() for source in each)}
    suspects = _suspects(session, entry, added, [each for each in known if each.id not in found])
    alike = _alike(session, entry, added, suspects)
    for new, old in alike[:_REPORTED]:
        advice = "If so, run"
        if _has_sheet_values(session, entry, old):
            advice = (
                "Only the old one has a sheet's values, so apply the sheet again, with the new "
                "name in it. To remove the old one, run"
            )
        log.warning(
            "'%s' looks like '%s', renamed and edited, and the corpus now has both. "
            "%s: `remove(%r, document=%r)`",
            new.name,
            old.name,
            advice,
            entry.name,
            old.path,
        )
    if len(alike) > _REPORTED:
        log.warning("%s files in all look renamed and edited.", f"{len(alike):,}")


def report_edited_uploads(
    session: Session, entry: Entry, added: list[Source], namesakes: list[Source]
) -> None:
    """Warn of each `added` upload that begins much as one of the stored `namesakes`."""
    alike = _alike(session, entry, added, namesakes)
    for new, old in alike[:_REPORTED]:
        log.warning(
            "'%s' is largely the same as '%s', and the corpus now counts both, since an upload "
            "replaces nothing. Remove the one that you do not want.",
            new.name,
            old.name,
        )
    if len(alike) > _REPORTED:
        log.warning("%s files in all are largely the same as stored ones.", f"{len(alike):,}")


def _has_sheet_values(session: Session, entry: Entry, source: Source) -> bool:
    if source.settings.sheet or source.settings.by_record:
        return True
    described = f"FROM {DOCUMENTS.of(entry)} WHERE source = {source.id} AND sheet IS NOT NULL"
    return bool(session.value(f"SELECT count(*) {described}"))


def _alike(
    session: Session, entry: Entry, added: list[Source], suspects: list[Source]
) -> list[tuple[Source, Source]]:
    """Each added file that begins much as one of the suspects, with the likeliest of those."""
    if not suspects:
        return []
    by_id = {source.id: source for source in (*added, *suspects)}
    alike = session.rows(
        f"""WITH chosen AS (
        SELECT id AS document, source FROM {DOCUMENTS.of(entry)}
        WHERE source IN (FROM compared)
        QUALIFY row_number() OVER (PARTITION BY source ORDER BY id) <= {_OPENING}
        ),
        openings AS (
        SELECT source, ids[:{_OPENING}] AS ids FROM {SENTENCES.of(entry)}
        JOIN chosen USING (document)
        WHERE position <= {_OPENING}
        QUALIFY row_number() OVER (PARTITION BY source ORDER BY document, position) <= {_OPENING}
        ),
        trigrams AS (
        SELECT DISTINCT source, source >= {added[0].id} AS is_new,
        unnest([hash(ids[i:i + 2]) FOR i IN range(1, greatest(len(ids) - 1, 2))]) AS trigram
        FROM openings
        ),
        telling AS (
        SELECT *, count(*) OVER (PARTITION BY source) AS size
        FROM (
        FROM trigrams
        QUALIFY count(*) FILTER (NOT is_new) OVER (PARTITION BY trigram) <= {_BOILERPLATE}
        )
        ),
        pairs AS (
        SELECT n.source AS new, o.source AS old, 2 * count(*) / (n.size + o.size) AS likeness
        FROM telling n
        JOIN telling o USING (trigram)
        WHERE n.is_new AND NOT o.is_new
        GROUP BY n.source, o.source, n.size, o.size
        )
        SELECT new, arg_max(old, likeness) FROM pairs WHERE likeness >= 0.5
        GROUP BY new
        ORDER BY new""",
        compared=pa.table({"id": list(by_id)}),
    )
    return [(by_id[new], by_id[old]) for new, old in alike]


def _suspects(
    session: Session, entry: Entry, added: list[Source], others: list[Source]
) -> list[Source]:
    """The gone files that are nearest in size to an added one. Their number bounds the cost."""
    if not added:
        return []
    [sizes] = session.arrays(
        f"""SELECT sum(tokens)::BIGINT AS size FROM {DOCUMENTS.of(entry)}
        WHERE source >= {added[0].id}
        GROUP BY source
        ORDER BY size"""
    )
    sizes = sizes.tolist() or [0]

    def distance(source: Source) -> int:
        place = bisect_left(sizes, source.tokens)
        nearest: list[int] = sizes[max(place - 1, 0) : place + 1]
        return min(abs(size - source.tokens) for size in nearest)

    buckets = {bucket_of(source.path) for source in added}
    # An upload has no place that it could have left, so any file may be its successor.
    gone = (
        each for each in sorted(others, key=distance) if each.is_uploaded or each.is_gone(buckets)
    )
    return list(islice(gone, len(added) + _SPARE_SUSPECTS))
