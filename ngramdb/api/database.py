"""The public Database: one store, and the commands that span or change its corpora.

A method imports the code that does its work, so that a command loads only what it uses.
"""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from ngramdb.api.corpus import Corpus
from ngramdb.api.front import Frames, Rows, Shown
from ngramdb.api.methods import OnStore, function, reads, rows, takes, writes
from ngramdb.commands import keeping, modelling, pipelines
from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import (
    StoreOptions,
    StrPath,
    name_of,
)
from ngramdb.display.notebook import html_table
from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.runtime.files.options import NONE, SourceOptions
from ngramdb.store import catalogue
from ngramdb.store.connection.session import Session
from ngramdb.store.connection.store import Store, resolved

if TYPE_CHECKING:
    import duckdb

    from ngramdb.ingest.ingestion import IngestReport
    from ngramdb.ingest.tagging.stored import TagReport
    from ngramdb.pipelines.pipeline import PipelineReport


@dataclass(frozen=True)
class Sizes:
    """A store's size in bytes."""

    before: int
    after: int


@function(keeping.Connect)
def connect(options: keeping.Connect) -> "Database":
    opening = values_of(options, StoreOptions)
    store = Store(resolved(options.path), options.read_only, progress=options.progress, **opening)
    return Database(store, Frames())


@function(pipelines.DedupAlone)
def dedup(options: pipelines.DedupAlone) -> "PipelineReport":
    with connect(**values_of(options, StoreOptions)) as memory:
        return memory.dedup(**values_of(options, pipelines.Dedup))


class Database(OnStore[Shown]):
    """Made by `connect`. `db[name]` is a corpus. Threads and processes may share it."""

    @writes(keeping.Ingest)
    def ingest(self, session: Session, options: keeping.Ingest) -> Corpus[Shown]:
        from ngramdb.ingest.replacing import replacing

        check_choice("`engine`", options.engine, ("duckdb", "spark"))
        if options.meta_table is None and options.key is not None:
            raise UsageError("`key` names a column of `meta_table`. Give that too.")
        if options.engine == "spark":
            from ngramdb.ingest.spark.ingestion import ingest_on_spark as ingest
        elif (options.master, options.prune, options.staging) != (None, None, None):
            raise UsageError("`master`, `prune` and `staging` need `engine='spark'`.")
        elif _makes_counts(session, options):
            from ngramdb.ingest.weighted.ingestion import ingest_counts as ingest
        else:
            from ngramdb.ingest.ingestion import ingest
        with replacing(session, options.name, replace=options.replace):
            self._check_tagger(session, options.name, options.tagger)
            report = ingest(session, options)
        return self._made(report)

    @writes(keeping.Tag)
    def tag(self, session: Session, options: keeping.Tag) -> "TagReport":
        from ngramdb.ingest.tagging.stored import tag

        self._check_tagger(session, name_of(options.corpus), options.tagger)
        return tag(session, options)

    @rows(keeping.Preview)
    def preview(self, session: Session, options: keeping.Preview) -> Rows:
        from ngramdb.ingest.preview import preview

        return preview(session, options)

    @takes(keeping.Metadata)
    def metadata(self, options: keeping.Metadata) -> Any:
        from ngramdb.ingest.describing import Sheet, apply_sheet, sheet_changes
        from ngramdb.text.input import check_file_options

        def work(session: Session) -> Any:
            entry = catalogue.get(session, name_of(options.corpus))
            entry.require_sentences("metadata")
            check_file_options(SourceOptions.of(options))
            sheet = Sheet.read(options.table, options.key, SourceOptions.of(options))
            if options.dry_run:
                return self._front.show(sheet_changes(session, entry, sheet, options.dates))
            with session.transaction():
                return apply_sheet(session, entry, sheet, options.dates)

        return self._store.call(work, writes=not options.dry_run)

    @writes(keeping.Import)
    def import_(self, session: Session, options: keeping.Import) -> Corpus[Shown]:
        from ngramdb.api.binary_import import import_binary, is_binary
        from ngramdb.ingest.importing.arpa import import_arpa
        from ngramdb.ingest.importing.counts import import_counts
        from ngramdb.ingest.ingestion import IngestReport
        from ngramdb.ingest.replacing import replacing
        from ngramdb.runtime.files.finding import find_files
        from ngramdb.text.ngram_files.formats import ARPA_FILE, NGM_FILE, format_of

        files = find_files(options.paths, SourceOptions.of(options), session.path)
        formats = {ARPA_FILE if is_binary(file) else format_of(file.name) for file in files}
        if not files:
            raise InputError("there are no files to import in the given paths.")
        if NGM_FILE in formats:
            raise OptionError("an .ngm file needs no store. Give its path in place of a corpus.")
        if ARPA_FILE in formats and len(files) > 1:
            raise OptionError("an ARPA model is imported alone. To combine models, use `mix`.")
        with replacing(session, options.name, replace=options.replace):
            if is_binary(files[0]):
                entry = import_binary(session, options.name, files[0], options)
            elif ARPA_FILE in formats:
                entry = import_arpa(session, options.name, files[0], options)
            else:
                entry = import_counts(session, options.name, files, options)
        return self._made(IngestReport.of(entry, 0))

    @writes(keeping.Derive)
    def derive(self, session: Session, options: keeping.Derive) -> Corpus[Shown]:
        from ngramdb.ingest.derivation import derive

        return self._made(derive(session, options))

    @writes(keeping.Split)
    def split(
        self, session: Session, options: keeping.Split
    ) -> tuple[Corpus[Shown], Corpus[Shown]]:
        from ngramdb.ingest.derivation import split

        train, test = split(session, options)
        return self._made(train), self._made(test)

    @takes(keeping.Remove)
    def remove(self, options: keeping.Remove) -> int:
        from ngramdb.ingest import removal

        # Two calls, so that the store is free while the user is asked.
        chosen = self._store.call(lambda session: removal.choose(session, options))
        if options.confirm and not options.confirm(len(chosen)):
            return 0
        if not options.dry_run:
            wipe = options.wipe
            self._store.call(lambda session: removal.remove(session, chosen, wipe), writes=True)
        return len(chosen)

    @writes(keeping.Rename)
    def rename(self, session: Session, options: keeping.Rename) -> Corpus[Shown]:
        entry = catalogue.get(session, name_of(options.old))
        name = catalogue.free_name(session, options.new, "remove it")
        with session.transaction():
            catalogue.save(session, dataclasses.replace(entry, name=name))
        return Corpus(self, name)

    @writes(keeping.Recount)
    def recount(self, session: Session, options: keeping.Recount) -> Corpus[Shown]:
        from ngramdb.ingest import recounting
        from ngramdb.text.settings import given_settings

        entry = catalogue.get(session, name_of(options.corpus))
        if options.retokenize:
            recounting.retokenize(session, entry, options)
        elif options.tagger is not None:
            raise UsageError("`tagger` needs `retokenize=True`. To tag a corpus, use `tag()`.")
        elif options.order is not None and set(given_settings(options)) == {"order"}:
            recounting.recount(session, entry, options.order)
        else:
            raise UsageError("give `order`, or `retokenize=True` with any settings to change.")
        return Corpus(self, entry.name)

    @writes(keeping.Compact)
    def compact(self, session: Session, options: keeping.Compact) -> Sizes:
        from ngramdb.store.compaction import compact

        return Sizes(*compact(session))

    @rows(keeping.Corpora)
    def corpora(self, session: Session, options: keeping.Corpora) -> Rows:
        return session.table("SELECT * FROM corpora ORDER BY corpus")

    @rows(modelling.Compare)
    def compare(self, session: Session, options: modelling.Compare) -> Rows:
        from ngramdb.api.comparing import compare

        return compare(session, options, self._front)

    @rows(modelling.Classify)
    def classify(self, session: Session, options: modelling.Classify) -> Rows:
        from ngramdb.api.comparing import classify

        return classify(session, options, self._front)

    @takes(keeping.Sql)
    def sql(self, options: keeping.Sql) -> Shown:
        from ngramdb.api import sql_functions
        from ngramdb.store.connection.statements import run_sql

        def work(session: Session) -> Shown:
            sql_functions.register_in_store(session.file)
            query, bounds = options.query, self._front.bounds
            return self._front.show(
                run_sql(session, query, options.parameters, options.write, bounds)
            )

        return self._store.call(work, writes=options.write)

    @reads(pipelines.Dedup)
    def dedup(self, session: Session, options: pipelines.Dedup) -> "PipelineReport":
        from ngramdb.pipelines.dedup.job import DedupJob
        from ngramdb.pipelines.pipeline import run

        job = DedupJob(session, options)
        return run(job, session, options, options.paths, options.output, options.removed)

    def register(self, connection: "duckdb.DuckDBPyConnection") -> None:
        """Give any DuckDB `connection` the functions tokenize, perplexity and log10_probability."""
        from ngramdb.api import sql_functions

        sql_functions.register(connection, self._store.call)

    def close(self) -> None:
        """Let the store's file go. The connection cannot be used afterwards."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> Corpus[Shown]:
        return Corpus(self, self._store.call(lambda session: catalogue.get(session, name)).name)

    def __contains__(self, name: str) -> bool:
        return self._store.call(lambda session: catalogue.find(session, name)) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._store.call(catalogue.entries)))

    def __repr__(self) -> str:
        return f"Database({str(self._store.path or ':memory:')!r})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), {name: f"{self[name].tokens:,} tokens" for name in self})

    def _check_tagger(self, session: Session, corpus: str, given: StrPath | None) -> None:
        """Refuse the `given` tagger, or else the corpus's, if the front end may not load it."""
        if self._front.loads_tagger_folders:
            return
        from ngramdb.ingest.tagging.names import refuse_folder

        if given is None and (entry := catalogue.find(session, corpus)):
            given = entry.tagger
        if given is not None:
            refuse_folder(given)

    def _made(self, report: "IngestReport") -> Corpus[Shown]:
        return Corpus(self, report.corpus, report)


def _makes_counts(session: Session, options: keeping.Ingest) -> bool:
    """Whether an ingest goes into a corpus that keeps counts and no text."""
    from ngramdb.formats.metadata import field_name

    entry = None if options.replace else catalogue.find(session, options.name)
    is_weighted = options.weight_column is not None and field_name(options.weight_column) != NONE
    return is_weighted or (entry is not None and entry.kind == catalogue.COUNTED)
