"""Make new corpora from stored ones: sub-corpora, unions, closed vocabularies and splits."""

import dataclasses
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import name_of, names_of
from ngramdb.commands.keeping import Derive, Split
from ngramdb.errors import CorpusError, OptionError, UsageError, check_choice, check_whole
from ngramdb.formats.cleaning import clean_text
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.ingest.replacing import replacing
from ngramdb.ingest.tagging.choosing import inherited_tagger
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.runtime.calls import report
from ngramdb.store import catalogue, layers
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.metadata import selection
from ngramdb.store.metadata.fields import settled
from ngramdb.store.ngrams import counted
from ngramdb.store.sql import union_all
from ngramdb.store.stored_text import stored_batches
from ngramdb.store.tables import DOCUMENTS, SENTENCES, SOURCES, WORDS
from ngramdb.store.vocabulary import add_words


@dataclass(frozen=True)
class _Share:
    """The sentences of a corpus that meet a condition, in the documents of a table of `id`s."""

    entry: Entry
    documents: str | None
    condition: str = "true"


def derive(session: Session, options: Derive) -> IngestReport:
    """Make a corpus of the chosen documents of its parents."""
    name, parents, where = options.name, names_of(options.corpora), options.where
    if not parents:
        raise UsageError("name at least one corpus to derive from.")
    entries = [
        layers.through(session, catalogue.get(session, parent), options.layer)
        for parent in dict.fromkeys(parents)
    ]
    shares = []
    for index, entry in enumerate(entries):
        entry.require_sentences("derive")
        entries[0].require_like(entry, "joined")
        chosen = selection.matching(session, entry, where, f"chosen_{index}", required=False)
        shares.append(_Share(entry, chosen))
    if where and not any(session.value(f"SELECT count(*) FROM {s.documents}") for s in shares):
        raise CorpusError(f'no document matches `where` "{where}".')

    with session.transaction():
        lists = []
        if options.min_count is not None:
            check_whole("`min_count`", options.min_count, 1)
            lists.append(_frequent_words(shares, options.min_count))
        if options.vocabulary_from is not None:
            lender = catalogue.get(session, name_of(options.vocabulary_from))
            entries[0].require_like(lender, "given one vocabulary", markers=False)
            lists.append(_listed_words([lender]))
        vocabulary = "\nINTERSECT\n".join(f"({each})" for each in lists) or None
        order = max(entry.order for entry in entries) if options.order is None else options.order
        with replacing(session, name, replace=options.replace):
            return _build(session, name, shares, order, vocabulary)


def split(session: Session, options: Split) -> list[IngestReport]:
    """Make the training corpus and the held-out one, and give their reports in that order."""
    train, test = options.train, options.test
    fraction, by, seed = options.fraction, options.by, options.seed
    check_choice("`by`", by, ("sentence", "document"))
    check_whole("`seed`", seed, 0)
    if not 0 < fraction < 1:
        raise OptionError(f"`fraction` must be above 0 and below 1, not {fraction}.")
    if clean_text(train) == clean_text(test):
        raise CorpusError(f"the two parts need different names, but both are '{train}'.")
    entry = catalogue.get(session, name_of(options.corpus))
    entry.require_sentences("split")
    with replacing(session, train, test, replace=options.replace), session.transaction():
        catalogue.free_name(session, test)
        # MD5, unlike DuckDB's own hash, is the same in every version.
        unit = "document || ':' || position" if by == "sentence" else "document"
        lot = f"md5_number_lower('{seed}:' || {unit})"
        lots = f"SELECT DISTINCT {lot} AS lot FROM {SENTENCES.of(entry)}"
        units = session.value(f"SELECT count(*) FROM ({lots})")
        if units < 2:
            raise CorpusError(f"corpus '{entry.name}' needs two {by}s or more to be split by {by}.")
        held_out = min(max(round(fraction * units), 1), units - 1)
        cut = session.value(f"{lots} ORDER BY lot LIMIT 1 OFFSET {held_out}")
        reports = []
        for new, condition in ((train, f"{lot} >= {cut}"), (test, f"{lot} < {cut}")):
            documents = session.temporary(
                "chosen",
                f"""SELECT DISTINCT document AS id FROM {SENTENCES.of(entry)}
                WHERE {condition}""",
            )
            share = _Share(entry, documents, condition if by == "sentence" else "true")
            reports.append(_build(session, new, [share], entry.order, None))
        return reports


def _build(
    session: Session, name: str, shares: list[_Share], order: int, vocabulary: str | None
) -> IngestReport:
    parents = [share.entry for share in shares]
    if vocabulary is None and all(parent.closed and not parent.layer for parent in parents):
        vocabulary = _listed_words(parents)
    settings = dataclasses.replace(parents[0].settings, order=order)
    entry = catalogue.create(session, name, settings, closed=vocabulary is not None)
    entry = dataclasses.replace(entry, tagger=inherited_tagger(parents))
    if vocabulary is not None:
        listed = session.table(f"FROM {vocabulary} ORDER BY word")["word"]
        add_words(session, entry, listed.combine_chunks())
    writer = CorpusWriter(session, entry)
    for share in shares:
        shift = _copy_sources(session, entry, share)
        writer.begin_input()
        kept = settled(session, share.entry), layers.layers_of(session, share.entry)
        for batch in stored_batches(session, share.entry, share.documents, share.condition, *kept):
            report("Copying", writer.tokens / max(1, sum(p.tokens for p in parents)))
            source = pc.add(batch.documents["source"], pa.scalar(shift, pa.int32()))
            documents = batch.documents.set_column(2, "source", source)
            writer.add(dataclasses.replace(batch, documents=documents))
        writer.copy_sheet_values(share.entry, share.documents)
    if not writer.tokens:
        raise CorpusError(f"corpus '{entry.name}' would have no tokens.")
    return IngestReport.of(writer.finish(), writer.documents)


def _copy_sources(session: Session, entry: Entry, share: _Share) -> int:
    """Let the new corpus know its files, under ids that are higher by the returned number."""
    shift: int = session.value(f"SELECT coalesce(max(id), 0) FROM {SOURCES.of(entry)}")
    left_out = f"""SELECT source FROM {DOCUMENTS.of(share.entry)}
        WHERE source IS NOT NULL AND NOT {selection.in_selection(share.documents, "id")}"""
    select = f"""SELECT id + {shift} AS id, name, path, digest, reading,
        complete AND {share.condition == "true"} AND id NOT IN (\n{left_out}\n) AS complete
        FROM {SOURCES.of(share.entry)}"""
    SOURCES.insert(session, entry, select)
    return shift


def _listed_words(entries: list[Entry]) -> str:
    words = union_all(f"FROM {WORDS.of(entry)}" for entry in entries)
    return f"SELECT DISTINCT word FROM (\n{words}\n) WHERE id >= {FIRST_WORD}"


def _frequent_words(shares: list[_Share], min_count: int) -> str:
    counts = union_all(
        f"""SELECT word, count
        FROM (\n{counted(share.entry, 1, documents=share.documents)}\n)
        JOIN {WORDS.of(share.entry)} ON id = w0
        WHERE id >= {FIRST_WORD}"""
        for share in shares
    )
    return f"SELECT word FROM (\n{counts}\n) GROUP BY word HAVING sum(count) >= {min_count}"
