"""The public Corpus: a named set of documents, and the questions that its counts answer."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, cast

import pyarrow as pa

from ngramdb.analysis import collocations, frequencies, keywords, overlap, phrases
from ngramdb.analysis.concordance import Search, concordance
from ngramdb.analysis.matrix import matrix
from ngramdb.analysis.ranking import Listing
from ngramdb.api.front import OnStore, Rows, Shown, reads, rows
from ngramdb.api.model import Model
from ngramdb.api.questions import Paths, TextOptions, given_text
from ngramdb.errors import OptionError, check_options
from ngramdb.exchange.counts_export import export_counts
from ngramdb.exchange.formats import format_of
from ngramdb.exchange.model_export import MODEL_FILES, export_model
from ngramdb.files.paths import StrPath
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.inputs import Input
from ngramdb.models.methods.method import Method
from ngramdb.models.methods.registry import make_method
from ngramdb.models.mixture import check, resolve
from ngramdb.models.pruning import Pruning
from ngramdb.models.recipe import Mix, Recipe, mixing_weights
from ngramdb.models.tuning import tune
from ngramdb.notebook import html_table
from ngramdb.store import catalogue, selection
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.layers import through
from ngramdb.store.session import Session
from ngramdb.store.sql import limit_clause
from ngramdb.tokenizers.queries import Query
from ngramdb.tokenizers.settings import Settings
from ngramdb.tokenizers.wordlists import WordList

log = logging.getLogger("ngramdb")

T = TypeVar("T")


class MethodOptions(TypedDict, total=False):
    smoothing: str | None
    k: float | None
    discount: float | None
    weights: Sequence[float] | None
    vocabulary_size: int | None


class ModelOptions(MethodOptions, total=False):
    mix: Mix | None
    tune_on: "Paths | Corpus[Any] | None"


class ListingOptions(TypedDict, total=False):
    limit: int | None
    where: str | None
    punctuation: bool
    stop_words: WordList | None
    documents: bool
    layer: str | None


def method_from(options: MethodOptions) -> Method:
    check_options(options, ModelOptions)
    weights = options.get("weights")
    return make_method(
        options.get("smoothing"),
        k=options.get("k"),
        discount=options.get("discount"),
        weights=None if weights is None else tuple(weights),
    )


def recipe_for(session: Session, name: str, order: int | None, options: ModelOptions) -> Recipe:
    method, weights = method_from(options), mixing_weights(name, options.get("mix"))
    entries = [catalogue.get(session, corpus) for corpus in weights]
    if all(entry.kind == ARPA for entry in entries):
        for option in MethodOptions.__annotations__:
            if options.get(option) is not None:
                entries[0].require_counts(f"`{option}`")
    parts = tuple(weights), (method,) * len(weights), tuple(weights.values())
    recipe = Recipe(*parts, order, options.get("vocabulary_size"))
    if len(weights) > 1:
        recipe.require_distribution("`mix`")
    check(session, recipe)
    if (held_out := options.get("tune_on")) is None:
        return recipe
    return tune(session, recipe, held_out.name if isinstance(held_out, Corpus) else Input(held_out))


def _fact(name: str, kind: type[T], meaning: str) -> T:
    """A property that is read from the catalogue."""
    return cast(T, property(lambda self: getattr(self._current(), name), doc=meaning))


class Corpus(OnStore[Shown]):
    """Returned by `db[name]`, and by the methods that make one, which also set its `report`."""

    settings = _fact("settings", Settings, "How it reads text.")
    order = _fact("order", int, "The highest n that is counted.")
    sentences = _fact("sentences", int, "How many sentences it has.")
    tokens = _fact("tokens", int, "How many tokens it has, without markers.")
    types = _fact("types", int, "How many distinct words it uses.")
    vocabulary_size = _fact("vocabulary_size", int, "V: the words, `<unk>` and any end marker.")

    def __init__(self, db: OnStore[Shown], name: str, report: IngestReport | None = None) -> None:
        super().__init__(db._store, db._front)
        self.name, self.report = name, report

    @reads
    def model(
        self, session: Session, order: int | None = None, **options: Unpack[ModelOptions]
    ) -> Model[Shown]:
        """A language model over the counts; by default Kneser-Ney, at the corpus's order."""
        return Model(self, recipe_for(session, self.name, order, options))

    @rows
    def info(self, session: Session) -> Rows:
        """A row for each order: `n`, `types`, `total`, `singletons`, markers included."""
        return frequencies.info(session, self._entry(session))

    @rows
    def documents(
        self, session: Session, *, where: str | None = None, limit: int | None = None
    ) -> Rows:
        """`document`, `sentences`, `tokens`, and a column for each metadata field."""
        entry = self._entry(session)
        entry.require_sentences("documents")
        return session.stream(selection.listing(session, entry, where, limit_clause(limit)))

    @rows
    def top(
        self,
        session: Session,
        n: int | None = None,
        *,
        match: str | None = None,
        markers: bool = False,
        padded: bool = False,
        plot: StrPath | None = None,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """The most frequent n-grams: `ngram`, `count`, `share`. n is 1, or that of `match`."""
        entry, options = self._listed(session, listing)
        found = frequencies.top(session, entry, n, match, markers, padded, options)
        first = replace(found, listing=replace(found.listing, limit=min(options.limit or 30, 30)))
        self._front.figure(plot, "top", lambda: pa.concat_tables(first.ranked()), found.spectrum)
        return found.ranked()

    @rows
    def count(self, session: Session, *phrase: Query, where: str | None = None) -> Rows:
        """How often each phrase occurs: `ngram`, `count`. Give them singly, or as one list."""
        return phrases.count(session, self._entry(session), _phrases(phrase), where)

    @rows
    def spectrum(
        self, session: Session, n: int = 1, *, markers: bool = False, plot: StrPath | None = None
    ) -> Rows:
        """Frequencies of frequencies: `count`, `types`, `turing`, `smoothed`."""
        table = frequencies.spectrum(session, self._entry(session), n, markers)
        self._front.figure(plot, "spectrum", lambda: table)
        log.info("Unseen mass N_1/N = %.7g", frequencies.unseen_mass(table))
        return table

    @reads
    def unseen_mass(self, session: Session, n: int = 1, *, markers: bool = False) -> float:
        """N_1 / N: Good-Turing's estimate of the chance that the next n-gram is a new one."""
        return frequencies.unseen_mass(
            frequencies.spectrum(session, self._entry(session), n, markers)
        )

    @rows
    def matrix(
        self,
        session: Session,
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
            raise OptionError("counts have no smoothing options. Give `probabilities=True` too.")
        if order is None:
            order = 1 if method_from(options).unigram_only else min(2, self._entry(session).order)
        model = (
            resolve(session, recipe_for(session, self.name, order, options))
            if probabilities
            else None
        )
        found = matrix(session, self._entry(session), order, model, contexts, words, top)
        self._front.figure(plot, "matrix", lambda: found)
        return found

    @rows
    def keywords(
        self,
        session: Session,
        reference: "Named",
        n: int = 1,
        *,
        under_used: bool = False,
        reference_where: str | None = None,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """`ngram`, `count`, `reference_count`, `log_likelihood`, `log_ratio`; over-used first."""
        entry, options = self._listed(session, listing)
        other = through(session, catalogue.get(session, name_of(reference)), entry.layer)
        return keywords.keywords(session, entry, other, n, reference_where, under_used, options)

    @rows
    def collocations(
        self,
        session: Session,
        word: str | None = None,
        *,
        by: str = "log_likelihood",
        min_count: int = 5,
        window: int = 1,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """`ngram`, `count`, `log_likelihood`, `pmi`, `t_score`, `log_dice`."""
        entry, options = self._listed(session, listing)
        return collocations.collocations(session, entry, word, by, min_count, window, options)

    @rows
    def concordance(
        self,
        session: Session,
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
        search = Search(phrase, regex, case_sensitive, where, sort, limit, width)
        return concordance(session, self._entry(session), search)

    @rows
    def trend(
        self,
        session: Session,
        *phrase: Query,
        by: str,
        where: str | None = None,
        plot: StrPath | None = None,
    ) -> Rows:
        """For each value of a metadata field: the field, `ngram`, `count`, `per_million`."""
        table = phrases.trend(session, self._entry(session), _phrases(phrase), by, where)
        self._front.figure(plot, "trend", lambda: table)
        return table

    @rows
    def overlap(
        self, session: Session, paths: Paths | None = None, n: int = 8, **text: Unpack[TextOptions]
    ) -> Rows:
        """How many of each document's n-grams occur here: `ngrams`, `found`, `share`."""
        return overlap.overlap(session, self._entry(session), given_text(paths, text), n)

    @reads
    def export(
        self,
        session: Session,
        path: StrPath,
        *,
        order: int | None = None,
        prune: Sequence[int] | None = None,
        max_ngrams: int | None = None,
        prune_entropy: float | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        """Write a model (`.arpa`, `.ngm`) or the counts (`.counts`, `.parquet`)."""
        pruning, is_modelled = (
            Pruning(prune, max_ngrams, prune_entropy),
            any(v is not None for v in options.values()),
        )
        if format_of(path) in MODEL_FILES or is_modelled or pruning.by_entropy:
            export_model(
                resolve(session, recipe_for(session, self.name, order, options)), path, pruning
            )
        else:
            export_counts(session, self._entry(session), path, order, prune)

    def _entry(self, session: Session) -> Entry:
        return catalogue.get(session, self.name)

    def _listed(self, session: Session, listing: ListingOptions) -> tuple[Entry, Listing]:
        check_options(listing, ListingOptions)
        options = Listing(**listing)
        return through(session, self._entry(session), options.layer), options

    def _current(self) -> Entry:
        return self._store.call(self._entry)

    def _facts(self) -> dict[str, object]:
        entry = self._current()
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


Named: TypeAlias = Corpus[Any] | str


def _phrases(given: Sequence[Query]) -> Sequence[Query]:
    """One list is a list of phrases, each of which is text or a list of tokens."""
    return given[0] if len(given) == 1 and not isinstance(given[0], str) else given


def name_of(corpus: Named) -> str:
    return corpus.name if isinstance(corpus, Corpus) else corpus
