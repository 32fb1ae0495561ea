"""The public Database: one store, and the commands that span or change its corpora."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast, overload

from ngramdb.analysis.classification import classify
from ngramdb.analysis.comparison import compare
from ngramdb.api import sql_functions as functions
from ngramdb.api.corpus import Corpus, Named, name_of
from ngramdb.api.front import Frames, Rows, Shown
from ngramdb.api.frozen_model import FrozenModel, is_frozen, opened
from ngramdb.api.methods import OnStore
from ngramdb.api.questions import Paths, TextOptions, given_text
from ngramdb.api.recipes import MethodOptions, method_from
from ngramdb.api.undeclared import reads, rows, writes
from ngramdb.display.notebook import html_table
from ngramdb.errors import (
    CorpusError,
    InputError,
    OptionError,
    UsageError,
    check_choice,
    check_options,
)
from ngramdb.exchange.arpa_import import import_arpa
from ngramdb.exchange.counts_import import import_counts
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.formats.records.frames import Frame
from ngramdb.ingest import derivation, ingestion, recounting, removal
from ngramdb.ingest.describing import Sheet, SheetReport, apply_sheet, sheet_changes
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.ingest.preview import preview
from ngramdb.ingest.replacing import replacing
from ngramdb.ingest.spark.ingestion import NO_METADATA, ingest_on_spark
from ngramdb.models.frozen.file import NGM_FILE
from ngramdb.models.live.mixture import resolve
from ngramdb.models.live.recipe import Recipe
from ngramdb.models.texts import text_batches
from ngramdb.pipelines.running import ENGINES
from ngramdb.runtime.calls import Progress
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.paths import StrPath
from ngramdb.store import catalogue, compaction
from ngramdb.store.connection.session import Session
from ngramdb.store.connection.statements import Parameters, run_sql
from ngramdb.store.connection.store import WAIT_SECONDS, Store, resolved
from ngramdb.text.input import Input, TokenInput, check_file_options
from ngramdb.text.settings import ReadingOptions, SettingOptions
from ngramdb.text.wordlists import WordList

if TYPE_CHECKING:
    import duckdb
    import pandas as pd


@dataclass(frozen=True)
class Sizes:
    """A store's size in bytes."""

    before: int
    after: int


class ClassifyOptions(TextOptions, MethodOptions, total=False):
    order: int | None


def connect(
    path: StrPath | None = None,
    *,
    read_only: bool = False,
    memory: str | int | None = None,
    threads: int | None = None,
    wait: float = WAIT_SECONDS,
    show_sql: bool = False,
    progress: Progress | None = None,
) -> "Database":
    """Open a store, creating it if need be. With no path it is in memory.

    `memory` is a size such as "2GB", and `wait` the seconds to wait for another process.
    `progress` is called during long work with its name and the share that is done, or None.
    """
    store = Store(resolved(path), read_only, memory, threads, wait, show_sql, progress)
    return Database(store, Frames())


def load(
    path: StrPath, *, encoding: str | None = None, **settings: Unpack[SettingOptions]
) -> "FrozenModel":
    """Map an `.ngm` file, or read an ARPA file as `import_` does, with its reading settings."""
    path = Path(os.path.expanduser(path))
    if not is_frozen(path):
        with connect() as db:
            [arpa] = find_files(path, encoding)
            db._store.call(lambda session: import_arpa(session, "m", arpa, settings), writes=True)
            return db["m"].model().freeze()
    if any(value is not None for value in settings.values()):
        raise OptionError("an .ngm file has its own reading settings. Leave them out.")
    return opened(path, Frames())


class Database(OnStore[Shown]):
    """Made by `connect`. `db[name]` is a corpus. Threads and processes may share it."""

    @writes
    def ingest(
        self,
        session: Session,
        name: str,
        paths: Paths | None = None,
        *,
        texts: str | Iterable[str] | None = None,
        tokens: TokenInput | None = None,
        frame: "pd.DataFrame | Frame | None" = None,
        text_column: str | None = None,
        encoding: str | None = None,
        meta: Mapping[str, Any] | None = None,
        meta_from_name: str | None = None,
        meta_table: "StrPath | pd.DataFrame | Frame | None" = None,
        key: str | None = None,
        vocabulary: WordList | None = None,
        quoting: str | None = None,
        dates: str | None = None,
        tagged: bool = False,
        skip_bad: bool = False,
        allow_duplicates: bool = False,
        replace: bool = False,
        engine: str = "duckdb",
        master: str | None = None,
        prune: Sequence[int] | None = None,
        staging: StrPath | None = None,
        **settings: Unpack[SettingOptions],
    ) -> Corpus[Shown]:
        """Add files, folders, `texts`, `tokens` or a `frame`'s rows to a corpus, or create it.

        With `replace` the corpus is made anew, of this text and these settings alone.
        """
        check_choice("`engine`", engine, ENGINES)
        reading = text_column, encoding, meta, meta_from_name, quoting, dates, tagged, skip_bad
        given = Input(paths, texts, tokens, frame, *reading)
        if meta_table is None and key is not None:
            raise UsageError("`key` names a column of `meta_table`. Give that too.")
        if meta_table is not None and engine == "spark":
            raise OptionError(NO_METADATA)
        if engine != "spark" and (master, prune, staging) != (None, None, None):
            raise UsageError("`master`, `prune` and `staging` need `engine='spark'`.")
        sheet = None if meta_table is None else Sheet.read(meta_table, key, encoding, quoting)
        with replacing(session, name, replace=replace):
            if engine == "spark":
                report = ingest_on_spark(
                    session, name, given, settings, vocabulary, master, prune, staging
                )
            else:
                report = ingestion.ingest(
                    session, name, given, settings, vocabulary, allow_duplicates, sheet
                )
        return self._made(report)

    @rows
    def preview(
        self,
        session: Session,
        name: str,
        paths: Paths | None = None,
        *,
        texts: str | Iterable[str] | None = None,
        text_column: str | None = None,
        encoding: str | None = None,
        meta_table: StrPath | None = None,
        quoting: str | None = None,
        tagged: bool = False,
        skip_bad: bool = False,
        limit: int = 20,
        **settings: Unpack[SettingOptions],
    ) -> Rows:
        """The first sentences as `ingest` would read them: `document`, `text`, `tokens`."""
        reading = Input(paths, texts, text_column=text_column, encoding=encoding, quoting=quoting)
        given = dataclasses.replace(reading, tagged=tagged, skip_bad=skip_bad)
        return preview(session, name, given, settings, meta_table, limit)

    @overload
    def metadata(
        self,
        corpus: Named,
        table: "StrPath | pd.DataFrame | Frame",
        *,
        key: str | None = None,
        encoding: str | None = None,
        quoting: str | None = None,
        dates: str | None = None,
        dry_run: Literal[False] = False,
    ) -> SheetReport: ...

    @overload
    def metadata(
        self,
        corpus: Named,
        table: "StrPath | pd.DataFrame | Frame",
        *,
        key: str | None = None,
        encoding: str | None = None,
        quoting: str | None = None,
        dates: str | None = None,
        dry_run: Literal[True],
    ) -> Shown: ...

    def metadata(
        self,
        corpus: Named,
        table: "StrPath | pd.DataFrame | Frame",
        *,
        key: str | None = None,
        encoding: str | None = None,
        quoting: str | None = None,
        dates: str | None = None,
        dry_run: bool = False,
    ) -> SheetReport | Shown:
        """Give documents the fields of a sheet, whose column `key` names them.

        With `dry_run` nothing changes. It gives a row for each `field`: how many values would be
        `added`, `changed` and `removed`, and one `document` with its `old` and `new` value.
        """

        def work(session: Session) -> SheetReport | Shown:
            entry = catalogue.get(session, name_of(corpus))
            entry.require_sentences("metadata")
            check_file_options(quoting, dates)
            sheet = Sheet.read(table, key, encoding, quoting)
            if dry_run:
                return self._front.show(sheet_changes(session, entry, sheet, dates))
            with session.transaction():
                return apply_sheet(session, entry, sheet, dates)

        return self._store.call(work, writes=not dry_run)

    @writes
    def import_(
        self,
        session: Session,
        name: str,
        paths: Paths,
        *,
        encoding: str | None = None,
        replace: bool = False,
        **settings: Unpack[SettingOptions],
    ) -> Corpus[Shown]:
        """Make a corpus of one `.arpa` model, or of the sum of `.counts` and `.parquet` files.

        With `replace` it takes the place of any corpus of that name.
        """
        files = find_files(paths, encoding, session.path)
        if not files:
            raise InputError("there are no files to import in the given paths.")
        if NGM_FILE in [format_of(file.name) for file in files]:
            raise OptionError("an .ngm file needs no store. Give its path in place of a corpus.")
        with replacing(session, name, replace=replace):
            if ARPA_FILE not in [format_of(file.name) for file in files]:
                entry = import_counts(session, name, files, settings)
            elif len(files) == 1:
                entry = import_arpa(session, name, files[0], settings)
            else:
                raise OptionError("an ARPA model is imported alone. To combine models, use `mix`.")
        return self._made(IngestReport.of(entry, 0))

    @writes
    def derive(
        self,
        session: Session,
        name: str,
        corpora: Named | Sequence[Named],
        *,
        where: str | None = None,
        min_count: int | None = None,
        vocabulary_from: Named | None = None,
        order: int | None = None,
        layer: str | None = None,
        replace: bool = False,
    ) -> Corpus[Shown]:
        """A new corpus from stored ones: some documents, a closed vocabulary, or a `layer`.

        With `replace` it takes the place of any corpus of that name, even one of `corpora`.
        """
        lender = None if vocabulary_from is None else name_of(vocabulary_from)
        return self._made(
            derivation.derive(
                session, name, _names(corpora), where, min_count, lender, order, layer, replace
            )
        )

    @writes
    def split(
        self,
        session: Session,
        corpus: Named,
        train: str,
        test: str,
        *,
        fraction: float = 0.1,
        by: str = "sentence",
        seed: int = 0,
        replace: bool = False,
    ) -> tuple[Corpus[Shown], Corpus[Shown]]:
        """Two new corpora; `test` has the `fraction` of the sentences or documents.

        With `replace` they take the place of any corpora of those names.
        """
        made = derivation.split(session, name_of(corpus), train, test, fraction, by, seed, replace)
        return self._made(made[0]), self._made(made[1])

    def remove(
        self,
        corpus: Named,
        *,
        document: str | Sequence[str] | None = None,
        where: str | None = None,
        wipe: bool = True,
        dry_run: bool = False,
        confirm: Callable[[int], bool] | None = None,
    ) -> int:
        """Remove documents by name, path or condition; with neither, the whole corpus.

        Gives the number of documents. With `dry_run` they are only counted. `confirm` is told their
        number first, and exactly those are removed if it agrees. With `wipe`, the store is written
        anew, so that none of their text stays in its file; otherwise it stays until `compact`.
        """
        names = [document] if isinstance(document, str | os.PathLike) else document
        chosen = self._store.call(
            lambda session: removal.choose(
                session, catalogue.get(session, name_of(corpus)), names, where
            )
        )
        if confirm and not confirm(len(chosen)):
            return 0
        if not dry_run:
            self._store.call(lambda session: removal.remove(session, chosen, wipe), writes=True)
        return len(chosen)

    @writes
    def rename(self, session: Session, old: Named, new: str) -> Corpus[Shown]:
        """Give a corpus another name. Objects that hold the old name no longer find it."""
        entry = catalogue.get(session, name_of(old))
        new = catalogue.free_name(session, new, "remove it")
        with session.transaction():
            catalogue.save(session, dataclasses.replace(entry, name=new))
        return Corpus(self, new)

    @writes
    def recount(
        self,
        session: Session,
        corpus: Named,
        order: int | None = None,
        *,
        retokenize: bool = False,
        **settings: Unpack[ReadingOptions],
    ) -> Corpus[Shown]:
        """Count the stored text again, up to another order or with today's tokenizer."""
        entry = catalogue.get(session, name_of(corpus))
        check_options(settings, ReadingOptions)
        if retokenize:
            recounting.retokenize(session, entry, {"order": order, **settings})
        elif order is None or any(value is not None for value in settings.values()):
            raise UsageError("give `order`, or `retokenize=True` with any settings to change.")
        else:
            recounting.recount(session, entry, order)
        return Corpus(self, entry.name)

    @writes
    def compact(self, session: Session) -> Sizes:
        """Give back the space of what was removed. It needs room for a second copy."""
        return Sizes(*compaction.compact(session))

    @rows
    def corpora(self, session: Session) -> Rows:
        """A row for each corpus: its totals and its settings."""
        return session.table("SELECT * FROM corpora ORDER BY corpus")

    @rows
    def compare(
        self,
        session: Session,
        corpora: Sequence[Named],
        *,
        order: int | None = None,
        plot: StrPath | None = None,
        **options: Unpack[MethodOptions],
    ) -> Rows:
        """Each corpus under each one's model: `model`, `text`, `perplexity`, `oov`, `training`."""
        table = compare(session, _each_alone(session, _names(corpora), "compare", order, options))
        self._front.figure(plot, "compare", lambda: table)
        return table

    @rows
    def classify(
        self,
        session: Session,
        paths: Paths | None = None,
        *,
        among: Named | Sequence[Named] | None = None,
        **options: Unpack[ClassifyOptions],
    ) -> Rows:
        """For each document: `document`, the likeliest `corpus`, its `probability`, and fields."""
        listed = catalogue.entries(session) if among is None else _names(among)
        check_options(options, ClassifyOptions)
        text: dict[str, Any] = dict(options)
        method = {name: text.pop(name, None) for name in MethodOptions.__annotations__}
        order = text.pop("order", None)
        recipe = _each_alone(session, listed, "classify", order, cast(MethodOptions, method))
        try:
            joint = resolve(session, recipe)
        except CorpusError as error:
            raise CorpusError(f"{error}\nChoose the corpora with `among`.") from None
        given = given_text(paths, cast(TextOptions, text))
        return classify(joint, text_batches(session, joint.parts[0].entry, given))

    def sql(self, query: str, parameters: Parameters = None, *, write: bool = False) -> Shown:
        """Run SQL on the public views, macros and functions. It changes nothing unless `write`."""

        def work(session: Session) -> Shown:
            functions.register_in_store(session.file)
            return self._front.show(run_sql(session, query, parameters, write, self._front.bounds))

        return self._store.call(work, writes=write)

    def register(self, connection: "duckdb.DuckDBPyConnection") -> None:
        """Give any DuckDB connection `tokenize`, `perplexity` and `log10_probability`."""
        functions.register(connection, self._store.call)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @reads
    def __getitem__(self, session: Session, name: str) -> Corpus[Shown]:
        return Corpus(self, catalogue.get(session, name).name)

    @reads
    def __contains__(self, session: Session, name: str) -> bool:
        return catalogue.find(session, name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._store.call(catalogue.entries)))

    def __repr__(self) -> str:
        return f"Database({str(self._store.path or ':memory:')!r})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), {name: f"{self[name].tokens:,} tokens" for name in self})

    def _made(self, report: IngestReport) -> Corpus[Shown]:
        return Corpus(self, report.corpus, report)


def _each_alone(
    session: Session, names: Iterable[str], purpose: str, order: int | None, options: MethodOptions
) -> Recipe:
    """A part for each corpus, over their joint vocabulary."""
    corpora = dict.fromkeys(catalogue.get(session, name).name for name in names)
    if len(corpora) < 2:
        raise UsageError(f"{purpose} needs at least two corpora.")
    recipe = Recipe((), (), (), order, options.get("vocabulary_size")).beside(
        method_from(options), *corpora
    )
    recipe.require_distribution(purpose)
    return recipe


def _names(corpora: Named | Sequence[Named]) -> list[str]:
    return [name_of(each) for each in ([corpora] if isinstance(corpora, Corpus | str) else corpora)]
