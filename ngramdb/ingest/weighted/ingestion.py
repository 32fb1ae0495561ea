"""Ingest into a corpus of counts: weighted records, and any text that follows them."""

import logging
from collections.abc import Iterator
from contextlib import closing

from ngramdb.commands.keeping import Ingest
from ngramdb.errors import CorpusError, InputError, OptionError
from ngramdb.ingest.given_ids import batches_of_ids, require_whole_documents_of_subwords
from ngramdb.ingest.ingestion import IngestReport, input_of, listed_words, settings_for
from ngramdb.ingest.weighted.history import Counted, History
from ngramdb.ingest.weighted.weighing import Weighing
from ngramdb.ingest.weighted.writer import CountsWriter
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.catalogue import COUNTED, TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import SPECTRA
from ngramdb.store.vocabulary import add_words
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.passages import Passages, Reading
from ngramdb.text.sentences import Batch, SentenceReader

log = logging.getLogger("ngramdb")


def ingest_counts(session: Session, options: Ingest) -> IngestReport:
    """Add the text's counts to a corpus of counts, making it if need be, in one write."""
    given, entry = input_of(options), catalogue.find(session, options.name)
    _refuse_what_needs_documents(entry, options)
    settings = settings_for(entry, given, options)
    if options.ids is not None:
        require_whole_documents_of_subwords(settings)
    listed = listed_words(session, entry, settings, options.vocabulary)
    history = History(session, entry, options.allow_duplicates)
    weighing = Weighing.choose(options.weight_column, history.weight_columns)
    files = given.files(session.path)
    weighing.check(given, files)

    # Each input goes by a number, which its documents have as their source.
    in_memory = "the frame" if given.frame is not None else "the text"
    inputs = {0: Counted(in_memory, "", "", given.text_column, weighing.column)}
    to_read: dict[int, File] = {}
    for number, file in enumerate(files, 1):
        if counted := history.to_read(file, given, weighing.column):
            inputs[number], to_read[number] = counted, file
    reading = given.settings_for(settings)
    reader, size = SentenceReader(reading), sum(file.size for file in to_read.values())

    def passages() -> Iterator[Passages]:
        yield from given.memory_passages(reading, weigh=weighing.weights)
        for number, file in to_read.items():
            own = Reading(file, reading.rules, given.skipped, source=number, weigh=weighing.weights)
            yield from own.of_file(whole=reading.reads_whole_documents)

    def read() -> Iterator[Batch]:
        if options.ids is not None:
            yield from batches_of_ids(options.ids, settings, "{}")
        yield from reader.read(passages())

    with closing(prefetch(read(), 3)) as batches, session.transaction():
        if entry is None:
            closed = listed is not None
            entry = catalogue.create(session, options.name, settings, kind=COUNTED, closed=closed)
            add_words(session, entry, strings(listed or []))
        writer = CountsWriter(session, entry)
        for batch in batches:
            writer.add(batch)
            report("Reading", sum(f.bytes_read for f in to_read.values()) / size if size else None)
            del batch
        given.skipped.report()
        admitted = _admitted(writer, history, inputs)
        history.save(entry)
        history.report()
        if not admitted:
            if history.unchanged:
                return IngestReport.of(entry, 0, 0, history.unchanged)
            if writer.documents and weighing.column:
                raise InputError("there is nothing to count: no record has tokens and a weight.")
            raise no_tokens(given, settings, [str(file) for file in files])
        reader.report_layouts()
        if writer.has_labels:
            log.warning("A corpus of counts keeps words alone, so lemmas and tags were left out.")
        added = sum(writer.documents[number] for number in admitted)
        entry = writer.finish(admitted)
        if weighing.column:
            _report_lack_of_rare_ngrams(session, entry)
        return IngestReport.of(entry, added, 0, history.unchanged)


def _refuse_what_needs_documents(entry: Entry | None, options: Ingest) -> None:
    if entry and entry.kind == TEXT:
        raise CorpusError(
            f"corpus '{entry.name}' keeps its text, but weighted records make a corpus of counts."
            "\nIngest them into a new corpus, to which you can add this one's files too."
        )
    if options.meta or options.meta_from_name or options.meta_table is not None:
        raise OptionError("a corpus of counts has no documents, so it takes no metadata.")
    if options.tagger is not None:
        raise OptionError("a corpus of counts has no sentences for a `tagger` to label.")


def _admitted(writer: CountsWriter, history: History, inputs: dict[int, Counted]) -> list[int]:
    """The numbers of the `inputs` that gave sentences, and are no copies of others."""
    admitted = []
    for number, fingerprint in writer.fingerprints().items():
        counted = inputs[number]
        counted.documents, counted.fingerprint = writer.documents[number], fingerprint
        if history.admit(counted):
            admitted.append(number)
    return admitted


def _report_lack_of_rare_ngrams(session: Session, entry: Entry) -> None:
    """Smoothing learns from the n-grams that occur once, which a cut or scaled log lacks."""
    least = session.value(f"SELECT min(count) FROM {SPECTRA.of(entry)} WHERE n = {entry.order}")
    if least is not None and least > 1:
        log.info(
            "Every %d-gram occurs at least %s times, so kneser-ney takes fixed discounts there, "
            "and leaves little probability for what the records lack.",
            entry.order,
            f"{least:,}",
        )
