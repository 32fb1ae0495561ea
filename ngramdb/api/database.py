"""The public Database: one store, and the commands that span or change its corpora."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, Unpack

from ngramdb.analysis.comparison import compare
from ngramdb.api.corpus import Corpus, MethodOptions, draw, method_from, name_of
from ngramdb.api.frames import Rows, command, framed, html_table
from ngramdb.api.model import Paths
from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.exchange.arpa_import import import_arpa
from ngramdb.exchange.counts_import import import_counts
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.files.paths import StrPath
from ngramdb.files.reading import find_files
from ngramdb.ingest import derivation, ingestion, removal
from ngramdb.ingest import recounting as maintenance
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.inputs import Input, TokenInput
from ngramdb.store import catalogue, compaction, registry
from ngramdb.store.session import Progress
from ngramdb.store.statements import Parameters, run_sql
from ngramdb.store.store import Store
from ngramdb.tokenizers.settings import SettingOptions
from ngramdb.tokenizers.wordlists import WordList

if TYPE_CHECKING:
    import pandas as pd

ENGINES = ("duckdb", "spark")


@dataclass(frozen=True)
class Sizes:
    """A store's size in bytes."""

    before: int
    after: int


def connect(
    path: StrPath | None = None,
    *,
    read_only: bool = False,
    memory: str | int | None = None,
    threads: int | None = None,
    show_sql: bool = False,
    progress: Progress | None = None,
) -> "Database":
    """Open a store, creating it if need be. With no path it is in memory.

    Several processes can share a file if all are `read_only`. `memory` is a size such as "2GB".
    `progress` is called during long work with its name and the share that is done, or None.
    """
    options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
    return Database(Store(path, read_only=read_only, show_sql=show_sql, **options))


class Database:
    """Made by `connect`. `db[name]` is a corpus. Threads may share it; they take turns."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @command
    def ingest(
        self,
        name: str,
        paths: Paths | None = None,
        *,
        texts: str | Iterable[str] | None = None,
        tokens: TokenInput | None = None,
        frame: "pd.DataFrame | None" = None,
        text_column: str | None = None,
        encoding: str | None = None,
        meta: Mapping[str, Any] | None = None,
        meta_from_name: str | None = None,
        vocabulary: WordList | None = None,
        quoting: str | None = None,
        dates: str | None = None,
        allow_duplicates: bool = False,
        engine: str = "duckdb",
        master: str | None = None,
        prune: Sequence[int] | None = None,
        staging: StrPath | None = None,
        **settings: Unpack[SettingOptions],
    ) -> Corpus:
        """Add files, folders, `texts`, `tokens` or a `frame`'s rows to a corpus, or create it."""
        check_choice("--engine", engine, ENGINES)
        given = Input(
            paths, texts, tokens, frame, text_column, encoding, meta, meta_from_name, quoting, dates
        )
        if engine == "spark":
            from ngramdb.exchange.spark_ingest import ingest_on_spark

            where = (master, prune, staging)
            return self._made(
                ingest_on_spark(self._store, name, given, settings, vocabulary, *where)
            )
        if (master, prune, staging) != (None, None, None):
            raise UsageError("--master, --prune and --staging need --engine spark.")
        return self._made(
            ingestion.ingest(self._store, name, given, settings, vocabulary, allow_duplicates)
        )

    @command
    def import_(
        self,
        name: str,
        paths: Paths,
        *,
        encoding: str | None = None,
        **settings: Unpack[SettingOptions],
    ) -> Corpus:
        """Make a corpus of one `.arpa` model, or of the sum of `.counts` and `.parquet` files."""
        files = find_files(paths, encoding, self._store.path)
        if not files:
            raise InputError("there are no files to import in the given paths.")
        if ARPA_FILE not in [format_of(file.name) for file in files]:
            entry = import_counts(self._store, name, files, settings)
        elif len(files) == 1:
            entry = import_arpa(self._store, name, files[0], settings)
        else:
            raise OptionError("an ARPA model is imported alone. To combine models, use --mix.")
        return self._made(IngestReport.of(entry, 0))

    @command
    def derive(
        self,
        name: str,
        corpora: Corpus | str | Sequence[Corpus | str],
        *,
        where: str | None = None,
        min_count: int | None = None,
        vocabulary_from: Corpus | str | None = None,
        order: int | None = None,
    ) -> Corpus:
        """A new corpus from stored ones: some of their documents, or a closed vocabulary."""
        lender = None if vocabulary_from is None else name_of(vocabulary_from)
        return self._made(
            derivation.derive(self._store, name, _names(corpora), where, min_count, lender, order)
        )

    @command
    def split(
        self,
        corpus: Corpus | str,
        train: str,
        test: str,
        *,
        fraction: float = 0.1,
        by: str = "sentence",
        seed: int = 0,
    ) -> tuple[Corpus, Corpus]:
        """Two new corpora; `test` has the `fraction` of the sentences or documents."""
        made = derivation.split(self._store, name_of(corpus), train, test, fraction, by, seed)
        return self._made(made[0]), self._made(made[1])

    @command
    def remove(
        self,
        corpus: Corpus | str,
        *,
        document: str | Sequence[str] | None = None,
        where: str | None = None,
        dry_run: bool = False,
    ) -> int:
        """Remove documents by name, path or condition; with neither, the whole corpus.

        Gives the number of documents. With `dry_run` they are only counted.
        """
        chosen = self._choose(corpus, document, where)
        if not dry_run:
            self._remove(chosen)
        return len(chosen)

    @command
    def _choose(
        self, corpus: Corpus | str, document: str | Sequence[str] | None, where: str | None
    ) -> removal.Choice:
        names = [document] if isinstance(document, str | os.PathLike) else document
        return removal.choose(self._store, self._entry(corpus), names, where)

    @command
    def _remove(self, chosen: removal.Choice) -> None:
        removal.remove(self._store, chosen)

    @command
    def rename(self, old: Corpus | str, new: str) -> Corpus:
        """Give a corpus another name. Objects that hold the old name no longer find it."""
        entry, new = self._entry(old), registry.free_name(self._store, new)
        with self._store.transaction():
            registry.change(self._store, entry, name=new)
        return self[new]

    @command
    def recount(self, corpus: Corpus | str, order: int) -> Corpus:
        """Count the stored sentences again, up to another order."""
        maintenance.recount(self._store, self._entry(corpus), order)
        return self[name_of(corpus)]

    @command
    def compact(self) -> Sizes:
        """Give back the space of what was removed. It needs room for a second copy."""
        return Sizes(*compaction.compact(self._store))

    @framed
    def corpora(self) -> Rows:
        """A row for each corpus: its totals and its settings."""
        return self._store.table("SELECT * FROM corpora ORDER BY corpus")

    @framed
    def compare(
        self,
        corpora: Sequence[Corpus | str],
        *,
        order: int | None = None,
        plot: StrPath | None = None,
        **options: Unpack[MethodOptions],
    ) -> Rows:
        """Each corpus under each one's model: `model`, `text`, `perplexity`, `oov`, `training`."""
        size = options.get("vocabulary_size")
        table = compare(self._store, _names(corpora), method_from(options), order, size)
        draw(plot, "compare", lambda: table)
        return table

    @framed
    def sql(self, query: str, parameters: Parameters = None, *, write: bool = False) -> Rows:
        """Run SQL on the public views and macros. It changes nothing unless `write`."""
        return run_sql(self._store, query, parameters, write)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> Corpus:
        return Corpus(self._store, self._entry(name).name)

    def __contains__(self, name: str) -> bool:
        with self._store.turn():
            return catalogue.find(self._store, name) is not None

    def __iter__(self) -> Iterator[str]:
        with self._store.turn():
            return iter(list(catalogue.entries(self._store)))

    def __repr__(self) -> str:
        return f"Database({str(self._store.path or ':memory:')!r})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), {name: f"{self[name].tokens:,} tokens" for name in self})

    def _entry(self, corpus: Corpus | str) -> catalogue.Entry:
        with self._store.turn():
            return catalogue.get(self._store, name_of(corpus))

    def _made(self, report: IngestReport) -> Corpus:
        return Corpus(self._store, report.corpus, report)


def _names(corpora: Corpus | str | Sequence[Corpus | str]) -> list[str]:
    return [name_of(each) for each in ([corpora] if isinstance(corpora, Corpus | str) else corpora)]
