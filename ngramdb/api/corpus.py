"""The public Corpus: a named set of documents, and the questions that its counts answer."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, cast

import pyarrow as pa

from ngramdb.analysis import collocations, frequencies, keywords, overlap, phrases
from ngramdb.analysis.collocates import collocates
from ngramdb.analysis.concordance import Search, concordance
from ngramdb.analysis.dispersion import dispersion
from ngramdb.analysis.diversity import with_diversity
from ngramdb.analysis.matrix import matrix
from ngramdb.analysis.ranking import Listing, Spread
from ngramdb.analysis.top import top
from ngramdb.api.front import Rows, Shown
from ngramdb.api.methods import OnStore
from ngramdb.api.model import Model
from ngramdb.api.models import Models
from ngramdb.api.questions import Paths, TextOptions, given_text
from ngramdb.api.recipes import MixingOptions, ModelOptions, method_from, recipe_for, recipes_for
from ngramdb.api.undeclared import reads, rows
from ngramdb.display.notebook import html_table
from ngramdb.errors import OptionError, check_options
from ngramdb.exchange.counts_export import export_counts
from ngramdb.exchange.formats import format_of
from ngramdb.exchange.model_export import MODEL_FILES, export_model
from ngramdb.ingest.ingestion import IngestReport
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.live.mixture import resolve
from ngramdb.runtime.files.paths import StrPath
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import through
from ngramdb.store.metadata import selection
from ngramdb.store.sql import limit_clause
from ngramdb.store.stored_text import written_sentences
from ngramdb.text.queries import Query
from ngramdb.text.settings import Settings
from ngramdb.text.wordlists import WordList

log = logging.getLogger("ngramdb")

T = TypeVar("T")


class ListingOptions(TypedDict, total=False):
    limit: int | None
    where: str | None
    punctuation: bool
    stop_words: WordList | None
    documents: bool
    layer: str | None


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

    @reads
    def models(
        self,
        session: Session,
        order: int | None = None,
        *,
        smoothing: Sequence[str],
        **options: Unpack[MixingOptions],
    ) -> Models[Shown]:
        """A model for each of several methods, to be asked side by side."""
        methods = [smoothing] if isinstance(smoothing, str) else smoothing
        return Models(self, recipes_for(session, self.name, order, methods, options))

    @rows
    def info(self, session: Session) -> Rows:
        """A row for each order: `n`, `types`, `total`, `singletons`, markers included."""
        return frequencies.info(session, self._entry(session))

    @rows
    def documents(
        self,
        session: Session,
        *,
        where: str | None = None,
        limit: int | None = None,
        diversity: bool = False,
    ) -> Rows:
        """`document`, `sentences`, `tokens`, and a column for each metadata field."""
        entry = self._entry(session)
        entry.require_sentences("documents")
        if diversity:
            return with_diversity(session, entry, where, limit_clause(limit))
        return session.stream(selection.listing(session, entry, where, limit_clause(limit)))

    @rows
    def read(
        self, session: Session, document: str, *, first: int = 1, limit: int | None = None
    ) -> Rows:
        """A document from its `first` sentence on: `sentence`, `text`."""
        entry = self._entry(session)
        entry.require_sentences("read")
        return written_sentences(session, entry, document, first, limit)

    @rows
    def top(
        self,
        session: Session,
        n: int | None = None,
        *,
        match: Query | None = None,
        literal: bool = False,
        markers: bool = False,
        padded: bool = False,
        min_count: int = 1,
        max_count: int | None = None,
        min_documents: int = 0,
        dispersion: bool = False,
        plot: StrPath | None = None,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """The most frequent n-grams: `ngram`, `count`, `share`, `per_million`."""
        entry, options = self._listed(session, listing)
        entry.require_counts("top")
        pattern = None if match is None else Pattern.of(session, entry, match, literal=literal)
        counts, spread = (min_count, max_count), Spread(dispersion, min_documents)
        found = top(session, entry, n, pattern, markers, padded, counts, spread, options)
        first = replace(found, listing=replace(found.listing, limit=min(options.limit or 30, 30)))
        self._front.figure(plot, "top", lambda: pa.concat_tables(first.ranked()), found.spectrum)
        if pattern is None:
            return found.ranked()
        limits = options.limits | {
            "n": n,
            "min_count": min_count > 1,
            "max_count": max_count,
            "min_documents": min_documents > 1,
        }
        return explained_if_empty(found.ranked(), pattern, limits)

    @rows
    def count(
        self, session: Session, *phrase: Query, where: str | None = None, literal: bool = False
    ) -> Rows:
        """How often each pattern occurs: `ngram`, `count`. Give them singly, or as one list."""
        entry = self._entry(session)
        entry.require_counts("count")
        patterns = phrases.patterns_of(session, entry, _phrases(phrase), literal)
        return phrases.count(session, entry, patterns, where)

    @rows
    def spectrum(
        self,
        session: Session,
        n: int = 1,
        *,
        markers: bool = False,
        fit: bool = False,
        plot: StrPath | None = None,
    ) -> Rows:
        """Frequencies of frequencies: `count`, `types`, `turing`, `smoothed`."""
        table = frequencies.spectrum(session, self._entry(session), n, markers, fit)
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
        node = None if word is None else Pattern.of_word(session, entry, word)
        pairs = collocations.collocations(session, entry, node, by, min_count, window, options)
        if node is None:
            return pairs
        return explained_if_empty(pairs, node, {"min_count": True} | options.limits)

    @rows
    def collocates(
        self,
        session: Session,
        pattern: Query,
        *,
        left: int = 5,
        right: int = 5,
        min_count: int = 5,
        by: str = "log_likelihood",
        literal: bool = False,
        **listing: Unpack[ListingOptions],
    ) -> Rows:
        """The words near a pattern: `collocate`, `count`, `left`, `right`, and four measures."""
        entry, options = self._listed(session, listing)
        entry.require_sentences("collocates")
        node = Pattern.of(session, entry, pattern, literal=literal)
        near = collocates(node, left, right, by, min_count, options)
        return explained_if_empty(near, node, {"min_count": True} | options.limits)

    @rows
    def concordance(
        self,
        session: Session,
        phrase: Query,
        *,
        width: int = 60,
        regex: bool = False,
        literal: bool = False,
        case_sensitive: bool = False,
        sort: str | Sequence[str] = "position",
        sample: int | None = None,
        seed: int = 0,
        show: str | Sequence[str] = (),
        where: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        near: Query | None = None,
        left: int = 5,
        right: int = 5,
    ) -> Rows:
        """Each use of a pattern: `document`, `left`, `match`, `right`, `sentence`, `position`."""
        matching = regex, literal, case_sensitive, where, near, left, right
        search = Search(phrase, *matching, sort, sample, seed, limit, offset, width, show)
        return concordance(session, self._entry(session), search)

    @rows
    def dispersion(
        self,
        session: Session,
        pattern: Query,
        *,
        slices: int = 100,
        where: str | None = None,
        literal: bool = False,
        limit: int | None = 20,
    ) -> Rows:
        """For the documents with most `hits`: each `slice` with any, its `count` and `sentence`."""
        entry = self._entry(session)
        entry.require_sentences("dispersion")
        node = Pattern.of(session, entry, pattern, literal=literal)
        return explained_if_empty([dispersion(node, slices, where, limit)], node, {"where": where})

    @rows
    def trend(
        self,
        session: Session,
        *phrase: Query,
        by: str,
        smooth: int = 0,
        where: str | None = None,
        literal: bool = False,
        plot: StrPath | None = None,
    ) -> Rows:
        """For each value of a field or an expression: it, `ngram`, `count`, and two rates."""
        entry = self._entry(session)
        entry.require_sentences("trend")
        patterns = phrases.patterns_of(session, entry, _phrases(phrase), literal)
        table = phrases.trend(session, entry, patterns, by, where, smooth)
        self._front.figure(plot, "trend", lambda: table)
        return table

    @rows
    def overlap(
        self,
        session: Session,
        paths: Paths | None = None,
        n: int = 8,
        *,
        passages: bool = False,
        **text: Unpack[TextOptions],
    ) -> Rows:
        """What of each document is here: `ngrams`, `found`, `share`, `longest`."""
        return overlap.overlap(session, self._entry(session), given_text(paths, text), n, passages)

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
