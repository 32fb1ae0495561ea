"""Count on Spark, and load the result as a corpus of imported counts."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import cast

from ngramdb.counting import spark
from ngramdb.counting.ingestion import IngestReport, no_tokens
from ngramdb.counting.pruning import thresholds
from ngramdb.errors import OptionError
from ngramdb.exchange.counts_import import import_counts
from ngramdb.store import registry
from ngramdb.store.opening import scratch_prefix
from ngramdb.store.store import Store
from ngramdb.text.files import File
from ngramdb.text.settings import SettingOptions, Settings, StrPath
from ngramdb.text.sources import Input
from ngramdb.text.wordlists import WordList, read_words


def ingest_on_spark(
    store: Store,
    name: str,
    given: Input,
    options: SettingOptions,
    vocabulary: WordList | None,
    master: str | None,
    prune: Sequence[int] | None,
    staging: StrPath | None,
) -> IngestReport:
    store.check_writable()
    registry.free_name(store, name)
    settings, files = Settings.choose(options), given.files(store.path)
    if given.paths is None or not all(file.is_regular for file in files):
        raise OptionError("--engine spark reads files, not --text, a pipe or data in memory.")
    if given.meta or given.meta_from_name:
        raise OptionError("--engine spark stores counts and no documents, so it takes no metadata.")
    if not files:
        raise no_tokens(given, settings, [])
    listed = None if vocabulary is None else read_words(vocabulary, settings, store.path)
    job = spark.Job(settings, files, listed, thresholds(prune, settings.order))

    prefix = scratch_prefix(store.path or Path("memory"))
    with tempfile.TemporaryDirectory(
        prefix=prefix, dir=staging or store.instance.spill_folder
    ) as work:
        store.report("Counting on Spark")
        documents, longest = spark.count(job, master, Path(work).resolve())
        if not longest:
            raise no_tokens(given, settings, [str(file) for file in files])
        parts = [File(path, path.name) for path in sorted(Path(work).glob("counts/*/*.parquet"))]
        chosen = cast(SettingOptions, asdict(settings) | {"order": longest})
        return IngestReport.of(import_counts(store, name, parts, chosen), documents)
