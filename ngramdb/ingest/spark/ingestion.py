"""Count on Spark, and load the result as a corpus of counts alone."""

from collections.abc import Sequence
from pathlib import Path

from ngramdb.errors import OptionError
from ngramdb.ingest.counting.thresholds import thresholds
from ngramdb.ingest.ingestion import IngestReport, no_tokens
from ngramdb.ingest.spark import counting as spark
from ngramdb.ingest.spark.results import store_results
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.paths import StrPath
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.store import catalogue
from ngramdb.store.catalogue import COUNTED
from ngramdb.store.connection.session import Session
from ngramdb.text.input import Input
from ngramdb.text.settings import SettingOptions, Settings
from ngramdb.text.wordlists import WordList, read_words

NO_METADATA = "`engine='spark'` stores counts and no documents, so it takes no metadata."


def ingest_on_spark(
    session: Session,
    name: str,
    given: Input,
    options: SettingOptions,
    vocabulary: WordList | None,
    master: str | None,
    prune: Sequence[int] | None,
    staging: StrPath | None,
) -> IngestReport:
    catalogue.free_name(session, name)
    settings, files = Settings.choose(options), given.files(session.path)
    if given.paths is None or not all(file.is_regular for file in files):
        raise OptionError("`engine='spark'` reads files, not `text`, a pipe or data in memory.")
    if given.meta or given.meta_from_name:
        raise OptionError(NO_METADATA)
    if not files:
        raise no_tokens(given, settings, [])
    listed = None if vocabulary is None else read_words(vocabulary, settings, session.path)
    cuts = thresholds(prune, settings.order)

    with scratch_folder(Path(staging or session.file.spill_folder)) as folder:
        report("Counting on Spark")
        job = spark.Job(settings, files, listed, cuts, folder.resolve())
        documents = spark.count(job, master)
        with session.transaction():
            entry = catalogue.create(session, name, settings, kind=COUNTED)
            store_results(session, entry, job)
            entry = catalogue.save_with_totals(session, entry)
            if not entry.tokens:
                raise no_tokens(given, settings, [str(file) for file in files])
            return IngestReport.of(entry, documents)
