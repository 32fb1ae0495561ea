"""Ingest: read text into a new corpus, or into one that exists."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import repeat

from ngramdb.commands.groups import SettingOptions, WordList
from ngramdb.commands.keeping import Ingest
from ngramdb.errors import OptionError, UsageError
from ngramdb.formats.metadata import given_metadata, to_json, year_first
from ngramdb.formats.skipping import Skipped
from ngramdb.ingest import known_files, repeats
from ngramdb.ingest.describing import Sheet, apply_sheet
from ngramdb.ingest.given_ids import batches_of_ids, require_whole_documents_of_subwords
from ngramdb.ingest.sheet_values import Carrier
from ngramdb.ingest.sources import load_sources, save_sources
from ngramdb.ingest.tagging.choosing import tagger_for_ingest
from ngramdb.ingest.uploaded_again import UploadedAgain
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import add_words
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.input import Input
from ngramdb.text.passages import Passages, Reading
from ngramdb.text.sentences import Batch, SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN
from ngramdb.text.wordlists import read_words

log = logging.getLogger("ngramdb")


@dataclass(frozen=True)
class IngestReport:
    """The documents that a call added, replaced and skipped, and the corpus's new totals."""

    corpus: str
    added: int
    replaced: int
    unchanged: int
    sentences: int
    tokens: int
    types: int

    @classmethod
    def of(cls, entry: Entry, added: int, replaced: int = 0, unchanged: int = 0) -> "IngestReport":
        """A report of the numbers of documents, with the totals of the corpus's `entry`."""
        totals = (entry.sentences, entry.tokens, entry.types)
        return cls(entry.name, added, replaced, unchanged, *totals)


def ingest(session: Session, options: Ingest) -> IngestReport:
    """Add the text to the corpus, and then any sheet's fields, in one write."""
    name, given, sheet = options.name, input_of(options), None
    if options.meta_table is not None:
        sheet = Sheet.read(options.meta_table, options.key, SourceOptions.of(options))
    files = given.files(session.path, sheet.path if sheet else None)
    entry = catalogue.find(session, name)
    if options.ids is not None and entry is None:
        options = replace(options, sentences=options.sentences or "none")
    settings = settings_for(entry, given, options)
    if options.ids is not None:
        require_whole_documents_of_subwords(settings)
    tagger = tagger_for_ingest(entry, options.tagger)
    listed = listed_words(session, entry, settings, options.vocabulary)
    reading = given.settings_for(settings)
    known = load_sources(session, entry) if entry else []
    plan = known_files.plan_files(
        known, given, files, options.allow_duplicates, lambda file: _has_tokens(file, reading)
    )

    def passages() -> Iterator[Passages]:
        yield from given.memory_passages(reading)
        for file, metadata, source in plan.to_read:
            own = Reading(file, reading.rules, given.skipped, metadata, source)
            yield from own.of_file(whole=reading.reads_whole_documents)

    def describe(entry: Entry, earlier: int, added: int) -> None:
        if sheet and given.upload and not added:
            log.warning("No file was added, so %s was not used. Add it alone.", sheet.origin)
        elif sheet:
            paths = [printable_path(file.path.resolve()) for file in files if file.path]
            apply_sheet(session, entry, sheet, given.dates, earlier, paths)

    reader = SentenceReader(reading)
    size = sum(file.size for file, _, _ in plan.to_read)

    def read() -> Iterator[tuple[Batch, float | None]]:
        """Each batch, and the share of the files that has been read with it, if that is known."""
        if options.ids is not None:
            fields = given_metadata(options.meta).items()
            metadata = to_json(
                {k: year_first(v, given.dates, "`meta`") for k, v in fields}, "`meta`"
            )
            yield from zip(batches_of_ids(options.ids, settings, metadata), repeat(None))
        for batch in reader.read(passages()):
            yield batch, sum(file.bytes_read for file in files) / size if size else None
            del batch

    with closing(prefetch(read(), 3)) as batches, session.transaction():
        if entry is None:
            entry = catalogue.create(session, name, settings, closed=listed is not None)
            entry = replace(entry, tagger=tagger)
            add_words(session, entry, strings(listed or []))
        save_sources(session, entry, [*plan.amended.values(), *plan.new.values()])
        earlier = entry.last_document
        if plan.unchanged and not plan.to_read:
            describe(entry, earlier, 0)
            return IngestReport.of(entry, 0, 0, plan.unchanged)

        writer = CorpusWriter(session, entry)
        report("Reading", 0 if size else None)
        if entry.tagger:
            _add_tagged(writer, batches, entry, session.threads)
        else:
            for batch, share in batches:
                writer.add(batch)
                report("Reading", share)
                del batch
        given.skipped.report()
        if not writer.tokens and not plan.unchanged:
            raise no_tokens(given, entry.settings, [str(file) for file in files])
        reader.report_layouts()

        replaced, emptied = _replacements(writer, plan)
        again = UploadedAgain(session, entry, known, plan) if given.upload else None
        doubled = (
            again.leave_out_stored_records(writer) if again and not options.allow_duplicates else 0
        )
        carrier = Carrier(session, entry)
        carrier.take(plan.new, plan.replaced)
        entry = writer.finish(
            f"SELECT id FROM {DOCUMENTS.of(entry)} WHERE source IN (SELECT unnest($gone::INT[]))",
            gone=[source.id for earlier in plan.replaced.values() for source in earlier],
        )
        carrier.store()
        if again:
            again.report()
        added = writer.documents - emptied - replaced - doubled
        describe(entry, earlier, added)
        if earlier and not options.allow_duplicates:
            if not plan.to_read or any(each.source is None for each in plan.to_read):
                repeats.report_repeated_texts(session, entry, earlier)
            if known and not given.upload:
                repeats.report_renamed_files(session, entry, known, plan)
        return IngestReport.of(entry, added, replaced, plan.unchanged + doubled)


def input_of(options: Ingest) -> Input:
    """The text that an ingest is given. With `ids`, there is none."""
    if options.ids is None:
        return Input.given_to(options)
    if any(
        each is not None for each in (options.paths, options.texts, options.tokens, options.frame)
    ):
        raise UsageError("give the documents in one way: as `ids`, or as text.")
    return Input.given_to(options, texts=[])


def _add_tagged(
    writer: CorpusWriter, batches: Iterator[tuple[Batch, float | None]], entry: Entry, threads: int
) -> None:
    """Add the batches with the labels of the corpus's tagger, whose work the progress shows."""
    from ngramdb.ingest.tagging.tagger import open_tagger

    with open_tagger(entry, threads) as tagger:
        done = 0.0
        for batch, share in batches:
            writer.add(tagger.fill(batch, done, min(share or 1, 1)))
            done = min(share or 0, 1)
            del batch


def _has_tokens(file: File, settings: Settings) -> bool:
    passages = Reading(file, settings.rules, Skipped()).of_file(
        whole=settings.reads_whole_documents
    )
    with closing(prefetch(SentenceReader(settings).read(passages))) as batches:
        return any(len(batch.text) for batch in batches)


def _replacements(writer: CorpusWriter, plan: known_files.Plan) -> tuple[int, int]:
    """How many new documents replace others, and how many came from files that were emptied.

    Such a file keeps its stored documents, as a deleted one does.
    """
    filled, emptied = writer.documents_by_source() if plan.replaced else {}, 0
    for file, _, id in plan.to_read:
        if id in plan.replaced and id not in filled:
            emptied += writer.take_back(id)
            earlier = plan.replaced.pop(id)
            plan.unchanged += sum(source.documents for source in earlier)
            if any(source.tokens for source in earlier):
                log.warning("%s has no tokens now, so its stored text is kept.", file)
    return sum(filled[id] for id in plan.replaced), emptied


def settings_for(entry: Entry | None, given: Input, options: SettingOptions) -> Settings:
    """The settings with which to read the input into the `entry`, or into a new corpus."""
    if given.is_token_stream:
        if options.sentences not in (None, "none"):
            raise OptionError("a flat list of tokens has no sentences. Give a list of lists.")
        options = replace(options, sentences="none")
    if entry is None:
        return Settings.choose(options, "words" if given.tokens is None else "whitespace")
    if not entry.has_whole_counts:
        entry.require_sentences("ingest")
    entry.require_settings(options)
    return entry.settings


def listed_words(
    session: Session, entry: Entry | None, settings: Settings, vocabulary: WordList | None
) -> list[str] | None:
    """The closed vocabulary, if one is given, which must be the corpus's own if that exists."""
    if vocabulary is None:
        return None
    special = {UNKNOWN_TOKEN, *settings.markers}
    listed = [w for w in read_words(vocabulary, settings, session.path) if w not in special]
    if entry is not None:
        held = session.rows(f"SELECT word FROM {WORDS.of(entry)} WHERE id >= {FIRST_WORD}")
        if not entry.closed or {word for (word,) in held} != set(listed):
            raise OptionError(
                f"corpus '{entry.name}' was created with another `vocabulary`, or none, and its "
                "settings are fixed.\nLeave the option out, or use another corpus."
            )
    return listed
