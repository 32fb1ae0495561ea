"""Count on Spark, and load the result as a corpus of counts alone."""

from pathlib import Path

from ngramdb.commands.keeping import Ingest
from ngramdb.errors import OptionError
from ngramdb.ingest.counting.thresholds import thresholds
from ngramdb.ingest.ingestion import IngestReport, input_of
from ngramdb.ingest.spark import counting as spark
from ngramdb.ingest.spark.results import store_results
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.store import catalogue
from ngramdb.store.catalogue import COUNTED
from ngramdb.store.connection.session import Session
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.wordlists import read_words


def ingest_on_spark(session: Session, options: Ingest) -> IngestReport:
    """Make a new corpus of the files' counts."""
    name, given = options.name, input_of(options)
    if options.meta or options.meta_from_name or options.meta_table is not None:
        raise OptionError(
            "`engine='spark'` stores counts and no documents, so it takes no metadata."
        )
    if options.tagger is not None:
        raise OptionError(
            "`engine='spark'` stores counts and no sentences, so a `tagger` has nothing to label."
        )
    if options.weight_column is not None:
        raise OptionError(
            "`engine='spark'` takes no `weight_column`. Leave the engine out: the time that "
            "weighted records take follows their number, and not their weights."
        )
    catalogue.free_name(session, name)
    settings, files = Settings.choose(options), given.files(session.path)
    if given.paths is None or not all(file.is_regular for file in files):
        raise OptionError("`engine='spark'` reads files, not `text`, a pipe or data in memory.")
    if not files:
        raise no_tokens(given, settings, [])
    listed = None
    if options.vocabulary is not None:
        listed = read_words(options.vocabulary, settings, session.path)
    cuts = thresholds(options.prune, settings.order)

    with scratch_folder(Path(options.staging or session.file.spill_folder)) as folder:
        report("Counting on Spark")
        job = spark.Job(settings, files, listed, cuts, folder.resolve())
        documents = spark.count(job, options.master)
        with session.transaction():
            entry = catalogue.create(session, name, settings, kind=COUNTED)
            store_results(session, entry, job)
            entry = catalogue.save_with_totals(session, entry)
            if not entry.tokens:
                raise no_tokens(given, settings, [str(file) for file in files])
            return IngestReport.of(entry, documents)
