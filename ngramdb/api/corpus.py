"""The public Corpus: a named set of documents, and the questions that its counts answer.

Each method's arguments and docstring are declared in `ngramdb.commands`. A method imports the
module that does its work, so that a command loads only what it uses.
"""

import logging
import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import chain
from typing import TYPE_CHECKING, TypeVar, cast

from ngramdb.api.front import Rows, Shown
from ngramdb.api.methods import OnStore, gathering, reads, rows
from ngramdb.commands import counting, pipelines
from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import ModelOptions, StrPath, name_of
from ngramdb.commands.keeping import Documents, Read
from ngramdb.commands.modelling import ExportCorpus, MakeModel, MakeModels
from ngramdb.display.notebook import html_table
from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Ints
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import through
from ngramdb.store.sql import limit_clause
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.api.model import Model
    from ngramdb.api.models import Models
    from ngramdb.ingest.ingestion import IngestReport
    from ngramdb.pipelines.pipeline import PipelineReport

log = logging.getLogger("ngramdb")

T = TypeVar("T")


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

    def __init__(self, db: OnStore[Shown], name: str, report: "IngestReport | None" = None) -> None:
        super().__init__(db._store, db._front)
        self.name, self.report = name, report

    @reads(MakeModel)
    def model(self, session: Session, options: MakeModel) -> "Model[Shown]":
        from ngramdb.api.model import Model
        from ngramdb.api.recipes import recipe_for

        return Model(recipe_for(session, self.name, options, self._front), self._front, self._store)

    @reads(MakeModels)
    def models(self, session: Session, options: MakeModels) -> "Models[Shown]":
        from ngramdb.api.models import Models
        from ngramdb.api.recipes import recipes_for

        return Models(self, recipes_for(session, self.name, options, self._front))

    @rows(counting.Info)
    def info(self, session: Session, options: counting.Info) -> Rows:
        from ngramdb.analysis.frequencies import info

        return info(session, self._entry(session))

    @rows(Documents)
    def documents(self, session: Session, options: Documents) -> Rows:
        from ngramdb.store.metadata import selection

        entry = self._entry(session)
        entry.require_sentences("documents")
        limit = limit_clause(options.limit)
        if options.diversity:
            from ngramdb.analysis.diversity import with_diversity

            return with_diversity(session, entry, options.where, limit)
        return session.stream(selection.listing(session, entry, options.where, limit))

    @rows(Read)
    def read(self, session: Session, options: Read) -> Rows:
        from ngramdb.store.stored_text import written_sentences

        entry = self._entry(session)
        entry.require_sentences("read")
        return written_sentences(session, entry, options.document, options.first, options.limit)

    def token_ids(self, documents: StrPath | Iterable[StrPath] | None = None) -> dict[str, Ints]:
        """Stored documents as the ids of the corpus's subword tokenizer.

        Args:
            documents: One or more names of documents, or paths of their files. Default: all.

        Returns:
            An `int32` array for each document, by its name, in the order of the corpus.
        """
        from ngramdb.store.token_ids import token_ids

        if isinstance(documents, str | os.PathLike):
            documents = [documents]
        names = None if documents is None else [os.fspath(each) for each in documents]
        return self._store.call(lambda session: token_ids(session, self._entry(session), names))

    @rows(counting.Top)
    def top(self, session: Session, options: counting.Top) -> Rows:
        from ngramdb.analysis.top import top

        found = top(session, self._entry(session, options.layer), options)
        self._front.figure(options.plot, "top", found.first_rows, found.spectrum)
        return found.rows()

    @gathering
    @rows(counting.Count)
    def count(self, session: Session, options: counting.Count) -> Rows:
        from ngramdb.analysis.phrases import count

        return count(session, self._entry(session), options)

    @rows(counting.Spectrum)
    def spectrum(self, session: Session, options: counting.Spectrum) -> Rows:
        from ngramdb.analysis.frequencies import spectrum, unseen_mass

        table = spectrum(session, self._entry(session), options)
        self._front.figure(options.plot, "spectrum", lambda: table)
        log.info("Unseen mass N_1/N = %.7g", unseen_mass(table))
        return table

    @reads(counting.UnseenMass)
    def unseen_mass(self, session: Session, options: counting.UnseenMass) -> float:
        from ngramdb.analysis.frequencies import spectrum, unseen_mass

        wanted = counting.Spectrum(options.n, markers=options.markers)
        return unseen_mass(spectrum(session, self._entry(session), wanted))

    @rows(counting.Matrix)
    def matrix(self, session: Session, options: counting.Matrix) -> Rows:
        from ngramdb.analysis.matrix import matrix
        from ngramdb.api.recipes import method_from, recipe_for
        from ngramdb.models.live.mixture import resolve

        entry, order = self._entry(session), options.order
        if _asks_for_a_model(options) and not options.probabilities:
            raise OptionError("counts have no smoothing options. Give `probabilities=True` too.")
        if order is None:
            order = 1 if method_from(options).unigram_only else min(2, entry.order)
        model = None
        if options.probabilities:
            recipe = recipe_for(session, self.name, replace(options, order=order), self._front)
            recipe.require_counts("matrix")
            recipe.refuse_cache()
            model = resolve(session, recipe)
        found = matrix(session, entry, order, model, options)
        self._front.figure(options.plot, "matrix", lambda: found)
        return found

    @rows(counting.Keywords)
    def keywords(self, session: Session, options: counting.Keywords) -> Rows:
        from ngramdb.analysis.keywords import keywords

        entry = self._entry(session, options.layer)
        name = self.name if options.reference is None else name_of(options.reference)
        reference = catalogue.get(session, name)
        parts = keywords(session, entry, through(session, reference, options.layer), options)
        first = next(parts)
        self._front.figure(options.plot, "keywords", lambda: first)
        return chain([first], parts)

    @rows(counting.Collocations)
    def collocations(self, session: Session, options: counting.Collocations) -> Rows:
        from ngramdb.analysis.collocations import collocations

        return collocations(session, self._entry(session, options.layer), options)

    @rows(counting.Collocates)
    def collocates(self, session: Session, options: counting.Collocates) -> Rows:
        from ngramdb.analysis.collocates import collocates

        return collocates(session, self._entry(session, options.layer), options)

    @rows(counting.Concordance)
    def concordance(self, session: Session, options: counting.Concordance) -> Rows:
        from ngramdb.analysis.concordance import concordance

        return concordance(session, self._entry(session), options)

    @rows(counting.Dispersion)
    def dispersion(self, session: Session, options: counting.Dispersion) -> Rows:
        from ngramdb.analysis.dispersion import dispersion

        return dispersion(session, self._entry(session), options)

    @gathering
    @rows(counting.Trend)
    def trend(self, session: Session, options: counting.Trend) -> Rows:
        from ngramdb.analysis.trend import trend

        table = trend(session, self._entry(session), options)
        self._front.figure(options.plot, "trend", lambda: table)
        return table

    @rows(counting.Overlap)
    def overlap(self, session: Session, options: counting.Overlap) -> Rows:
        from ngramdb.analysis.overlap import overlap
        from ngramdb.api.questions import given_text

        text = given_text(options.paths, options)
        return overlap(session, self._entry(session), text, options)

    @reads(pipelines.Decontaminate)
    def decontaminate(self, session: Session, options: pipelines.Decontaminate) -> "PipelineReport":
        from ngramdb.pipelines.cleaning.decontaminating import DecontaminatingJob
        from ngramdb.pipelines.pipeline import run

        job = DecontaminatingJob(session, self._entry(session), options)
        return run(job, session, options, options.paths, options.output, options.removed)

    @reads(ExportCorpus)
    def export(self, session: Session, options: ExportCorpus) -> None:
        from ngramdb.analysis.counts_export import export_counts
        from ngramdb.api.recipes import recipe_for
        from ngramdb.models.exporting import MODEL_FILES, export_model
        from ngramdb.models.frozen.pruning import Pruning
        from ngramdb.models.source import Source
        from ngramdb.text.ngram_files.formats import format_of

        pruning = Pruning.of(options)
        if (
            format_of(options.path) in MODEL_FILES
            or _asks_for_a_model(options)
            or pruning.by_entropy
            or pruning.quantize
            or pruning.vocabulary is not None
            or options.spell is not None
        ):
            model = Source(session, recipe_for(session, self.name, options, self._front)).model()
            export_model(model, options.path, pruning, options.spell)
        else:
            export_counts(session, self._entry(session), options.path, options.order, options.prune)

    def _entry(self, session: Session, layer: str | None = None) -> Entry:
        """What the catalogue has of the corpus, perhaps with a layer in the place of its words."""
        return through(session, catalogue.get(session, self.name), layer)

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


def _asks_for_a_model(options: ModelOptions) -> bool:
    """Whether any model option is given, other than the order, which counts have too."""
    values = values_of(options, ModelOptions)
    return any(value is not None for name, value in values.items() if name != "order")
