"""Count on Spark, and load the result as a corpus of imported counts."""

from collections.abc import Sequence
from pathlib import Path

from ngramdb.counting import spark
from ngramdb.counting.thresholds import thresholds
from ngramdb.errors import OptionError
from ngramdb.exchange.counts_import import import_counts
from ngramdb.files.paths import StrPath
from ngramdb.files.reading import File
from ngramdb.files.scratch import scratch_folder
from ngramdb.ingest.ingestion import IngestReport, no_tokens
from ngramdb.inputs import Input
from ngramdb.store import catalogue
from ngramdb.store.session import Session
from ngramdb.threads.calls import report
from ngramdb.tokenizers.settings import SettingOptions, Settings
from ngramdb.tokenizers.wordlists import WordList, read_words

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
    job = spark.Job(settings, files, listed, thresholds(prune, settings.order))

    with scratch_folder(Path(staging or session.file.spill_folder)) as work:
        report("Counting on Spark")
        documents, longest = spark.count(job, master, work.resolve())
        if not longest:
            raise no_tokens(given, settings, [str(file) for file in files])
        parts = [File(path, path.name) for path in sorted(work.glob("counts/*/*.parquet"))]
        chosen = options | {
            "order": longest,
            "tokenizer": options.get("tokenizer") or settings.tokenizer,
        }
        return IngestReport.of(import_counts(session, name, parts, chosen), documents)
