"""The public Corpus: a named set of documents, and the questions that its counts answer."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, TypedDict, Unpack

import pyarrow as pa

from ngramdb.analysis import collocations, frequencies, keywords, overlap, phrases
from ngramdb.analysis.matrix import matrix
from ngramdb.analysis.ranking import Listing
from ngramdb.api.frames import Rows, command, framed, html_table
from ngramdb.api.model import Model, Paths, TextOptions, given_text
from ngramdb.errors import OptionError, check_choice
from ngramdb.exchange.counts_export import export_counts
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.files.paths import StrPath
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.inputs import Input
from ngramdb.models.methods.method import Method
from ngramdb.models.methods.registry import make_method
from ngramdb.models.mixture import check, resolve
from ngramdb.models.recipe import Component, Mix, ModelSpec, mixing_weights
from ngramdb.models.tuning import tune
from ngramdb.store import catalogue, selection
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.sql import limit_clause
from ngramdb.store.store import Store
from ngramdb.tokenizers.queries import Query
from ngramdb.tokenizers.settings import Settings
from ngramdb.tokenizers.wordlists import WordList

log = logging.getLogger("ngramdb")


class MethodOptions(TypedDict, total=False):
    smoothing: str | None
    k: float | None
    discount: float | None
    weights: Sequence[float] | None
    vocabulary_size: int | None


class ModelOptions(MethodOptions, total=False):
    mix: Mix | None
    tune_on: "Paths | Corpus | None"


class ListingOptions(TypedDict, total=False):
    limit: int | None
    where: str | None
    punctuation: bool
    stop_words: WordList | None
    documents: bool


def method_from(options: MethodOptions) -> Method:
    for name in options:
        check_choice("an option", name, ModelOptions.__annotations__)
    weights = options.get("weights")
    return make_method(
        options.get("smoothing"),
        k=options.get("k"),
        discount=options.get("discount"),
        weights=None if weights is None else tuple(weights),
    )


def draw(path: StrPath | None, name: str, *tables: Callable[[], Any]) -> None:
    """Save the figure of that name, if there is a path. matplotlib is loaded only then."""
    if path is not None:
        from ngramdb import plots

        plots.check_path(path)
        plots.save(getattr(plots, name)(*(table() for table in tables)), path)


class Corpus:
    """Returned by `db[name]`, and by the methods that make one, which also set its `report`."""

    def __init__(self, store: Store, name: str, report: IngestReport | None = None) -> None:
        self._store = store
        self.name = name
        self.report = report

    @property
    def settings(self) -> Settings:
        return self._entry().settings

    @property
    def order(self) -> int:
        return self._entry().order

    @property
    def sentences(self) -> int:
        return self._entry().sentences

    @property
    def tokens(self) -> int:
        return self._entry().tokens

    @property
    def types(self) -> int:
        return self._entry().types

    @property
    def vocabulary_size(self) -> int:
        """V: the words, `<unk>`, and the end marker if there are sentences."""
        return self._entry().vocabulary_size

    @command
    def model(self, order: int | None = None, **options: Unpack[ModelOptions]) -> Model:
        """A language model over the counts; by default Kneser-Ney, at the corpus's order."""
        return Model(self._store, self._spec(order, options))

    @framed
    def info(self) -> Rows:
        """A row for each order: `n`, `types`, `total`, `singletons`, markers included."""
        return frequencies.info(self._store, self._entry())

    @framed
    def documents(self, *, where: str | None = None, limit: int | None = None) -> Rows:
        """`document`, `sentences`, `tokens`, and a column for each metadata field."""
        entry = self._entry()
        entry.require_sentences("documents")
        return self._store.stream(selection.listing(self._store, entry, where, limit_clause(limit)))

    @framed
    def top(
        self,
        n: int | None = None,
        *,
        match: str | None = None,
        markers: bool = False,
        padded: bool = False,
        plot: StrPath | None = None,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """The most frequent n-grams: `ngram`, `count`, `share`. n is 1, or that of `match`."""
        entry, options = self._entry(), Listing(**listing)
        found = frequencies.top(self._store, entry, n, match, markers, padded, options)
        first = replace(found, listing=replace(found.listing, limit=min(options.limit or 30, 30)))
        draw(plot, "top", lambda: pa.concat_tables(first.ranked()), found.spectrum)
        return found.ranked()

    @framed
    def count(self, *phrase: Query, where: str | None = None) -> Rows:
        """How often each phrase occurs: `ngram`, `count`. Give them singly, or as one list."""
        return phrases.count(self._store, self._entry(), _phrases(phrase), where)

    @framed
    def spectrum(self, n: int = 1, *, markers: bool = False, plot: StrPath | None = None) -> Rows:
        """Frequencies of frequencies: `count`, `types`, `turing`, `smoothed`."""
        table = frequencies.spectrum(self._store, self._entry(), n, markers)
        draw(plot, "spectrum", lambda: table)
        log.info("Unseen mass N_1/N = %.7g", frequencies.unseen_mass(table))
        return table

    @command
    def unseen_mass(self, n: int = 1, *, markers: bool = False) -> float:
        """N_1 / N: Good-Turing's estimate of the chance that the next n-gram is a new one."""
        return frequencies.unseen_mass(frequencies.spectrum(self._store, self._entry(), n, markers))

    @framed
    def matrix(
        self,
        order: int | None = None,
        *,
        probabilities: bool = False,
        contexts: Sequence[Query] | None = None,
        words: Sequence[str] | None = None,
        top: int | None = None,
        plot: StrPath | None = None,
        **options: Unpack[ModelOptions],
    ) -> Rows:
        """Padded counts, or a model's probabilities, indexed by context. The order is 2."""
        if not probabilities and any(value is not None for value in options.values()):
            raise OptionError("counts have no smoothing options. Give --probabilities too.")
        if order is None:
            order = 1 if method_from(options).unigram_only else min(2, self.order)
        model = resolve(self._store, self._spec(order, options)) if probabilities else None
        found = matrix(self._store, self._entry(), order, model, contexts, words, top)
        draw(plot, "matrix", lambda: found)
        return found

    @framed
    def keywords(
        self,
        reference: "Corpus | str",
        n: int = 1,
        *,
        under_used: bool = False,
        reference_where: str | None = None,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """`ngram`, `count`, `reference_count`, `log_likelihood`, `log_ratio`; over-used first."""
        other = catalogue.get(self._store, name_of(reference))
        return keywords.keywords(
            self._store, self._entry(), other, n, reference_where, under_used, Listing(**listing)
        )

    @framed
    def collocations(
        self,
        word: str | None = None,
        *,
        by: str = "log_likelihood",
        min_count: int = 5,
        window: int = 1,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """`ngram`, `count`, `log_likelihood`, `pmi`, `t_score`, `log_dice`."""
        return collocations.collocations(
            self._store, self._entry(), word, by, min_count, window, Listing(**listing)
        )

    @framed
    def concordance(
        self,
        phrase: str,
        *,
        width: int = 60,
        regex: bool = False,
        case_sensitive: bool = False,
        sort: str = "position",
        where: str | None = None,
        limit: int | None = None,
    ) -> Rows:
        """Each use of a pattern as it was written: `document`, `left`, `match`, `right`."""
        from ngramdb.analysis.concordance import Search, concordance

        search = Search(phrase, regex, case_sensitive, where, sort, limit, width)
        return concordance(self._store, self._entry(), search)

    @framed
    def trend(
        self, *phrase: Query, by: str, where: str | None = None, plot: StrPath | None = None
    ) -> Rows:
        """For each value of a metadata field: the field, `ngram`, `count`, `per_million`."""
        table = phrases.trend(self._store, self._entry(), _phrases(phrase), by, where)
        draw(plot, "trend", lambda: table)
        return table

    @framed
    def overlap(self, paths: Paths | None = None, n: int = 8, **text: Unpack[TextOptions]) -> Rows:
        """How many of each document's n-grams occur here: `ngrams`, `found`, `share`."""
        return overlap.overlap(self._store, self._entry(), given_text(paths, text), n)

    @command
    def export(
        self,
        path: StrPath,
        *,
        order: int | None = None,
        prune: Sequence[int] | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        """Write a model (`.arpa`) or the counts (`.counts`, `.parquet`); `.gz` may follow text."""
        is_model = format_of(path) == ARPA_FILE
        if is_model or any(value is not None for value in options.values()):
            self.model(order, **options).export(path, prune=prune)
        else:
            export_counts(self._store, self._entry(), path, order, prune)

    def _entry(self) -> Entry:
        with self._store.turn():
            return catalogue.get(self._store, self.name)

    def _spec(self, order: int | None, options: ModelOptions) -> ModelSpec:
        method, weights = method_from(options), mixing_weights(self.name, options.get("mix"))
        entries = [catalogue.get(self._store, name) for name in weights]
        if all(entry.kind == ARPA for entry in entries):
            for name in MethodOptions.__annotations__:
                if options.get(name) is not None:
                    entries[0].require_counts(f"--{name.replace('_', '-')}")
        components = tuple(Component(name, method, weight) for name, weight in weights.items())
        spec = ModelSpec(components, order, options.get("vocabulary_size"))
        if len(components) > 1:
            spec.require_distribution("--mix")
        check(self._store, spec)
        held_out = options.get("tune_on")
        if held_out is None:
            return spec
        return tune(
            self._store, spec, held_out.name if isinstance(held_out, Corpus) else Input(held_out)
        )

    def _facts(self) -> dict[str, object]:
        entry = self._entry()
        totals = ("documents", "sentences", "tokens", "types")
        return {name: getattr(entry, name) for name in totals} | {"order": entry.order}

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value}" for name, value in self._facts().items())
        return f"Corpus({self.name!r}, {facts})"

    def _repr_html_(self) -> str:
        settings = asdict(self.settings)
        del settings["definition"]
        settings["sentence_mode"] = settings.pop("sentences")
        return html_table(f"Corpus {self.name}", self._facts() | settings)


def _phrases(given: Sequence[Query]) -> Sequence[Query]:
    """One list is a list of phrases, each of which is text or a list of tokens."""
    return given[0] if len(given) == 1 and not isinstance(given[0], str) else given


def name_of(corpus: Corpus | str) -> str:
    return corpus.name if isinstance(corpus, Corpus) else corpus
