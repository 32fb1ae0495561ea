"""Fill in the layers of a batch of sentences."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import CorpusError, OptionError
from ngramdb.formats.layers import NO_LABEL
from ngramdb.ingest.tagging.messages import Labels
from ngramdb.ingest.tagging.names import require_loadable
from ngramdb.ingest.tagging.parcels import parcels
from ngramdb.ingest.tagging.processes import Workers
from ngramdb.runtime.arrays import Flags, as_numpy, offsets_of, strings
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.text.places import chunk_places, token_places
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens, respelled

log = logging.getLogger("ngramdb")

_ANY_LANGUAGE = "xx"  # spaCy's code for a pipeline of several languages.


class Tagger:
    """Made by `open_tagger`. It gives the `layers`, and has labelled so many `sentences`."""

    def __init__(self, workers: Workers, layers: list[str], settings: Settings) -> None:
        self._workers, self._settings = workers, settings
        self.layers = layers
        self.sentences = 0
        self.kept: Counter[str] = Counter()  # For each layer, how many sentences had it already.

    def fill(self, batch: Batch, since: float = 0, until: float = 1) -> Batch:
        """The `batch` with the tagger's layers. Labels that a sentence has are kept.

        Progress is reported as going from the share `since` to the share `until`.
        """
        lacking = {layer: _lacks(batch, layer) for layer in self.layers}
        for layer, lacks in lacking.items():
            self.kept[layer] += int((~lacks).sum())
        wanted: Flags = np.any(list(lacking.values()), axis=0)
        if not wanted.any():
            return batch
        self.sentences += int(wanted.sum())
        layers = dict(batch.layers)
        for layer, made in self._labels(batch, wanted, since, until).items():
            layers[layer] = _merged(layers[layer], made) if layer in layers else made
        return replace(batch, layers=layers)

    def _labels(self, batch: Batch, wanted: Flags, since: float, until: float) -> dict[str, Tokens]:
        """Each layer, with no labels for the sentences that are not `wanted`."""
        report("Tagging", since)
        rules, tokens = self._settings.rules, batch.tokens
        places = token_places(chunk_places(batch.text, rules), tokens, rules, wanted)
        offsets = offsets_of(tokens.lengths * wanted)
        columns = {layer: _Column(offsets[-1]) for layer in self.layers}
        with closing(self._workers.label(parcels(places, tokens.offsets, wanted))) as answers:
            for answer in answers:
                for layer, labels in answer.items():
                    columns[layer].add(labels)
                done = columns[self.layers[0]].filled / int(offsets[-1])
                report("Tagging", since + (until - since) * done)
        return {
            layer: replace(column.spelled(self._settings.for_layer(layer)), offsets=offsets)
            for layer, column in columns.items()
        }


class _Column:
    """One layer's labels for so many `tokens`, gathered a parcel at a time."""

    def __init__(self, tokens: int) -> None:
        self._numbers: dict[str, int] = {}
        self._indices = np.empty(tokens, np.int32)
        self.filled = 0

    def add(self, labels: Labels) -> None:
        numbers = [self._numbers.setdefault(each, len(self._numbers)) for each in labels.distinct]
        end = self.filled + len(labels.indices)
        self._indices[self.filled : end] = np.take(numbers, labels.indices)
        self.filled = end

    def spelled(self, settings: Settings) -> Tokens:
        """The labels as a treebank's would be stored, as one sentence."""
        written = ["_".join(label.split()) or NO_LABEL for label in self._numbers]
        distinct = respelled(strings(written), settings)
        return Tokens(distinct.words, distinct.indices[self._indices], np.array([0, self.filled]))


def _lacks(batch: Batch, layer: str) -> Flags:
    if layer not in batch.layers:
        return np.ones(len(batch.text), bool)
    lacks: Flags = batch.layers[layer].lengths == 0
    return lacks


def _merged(own: Tokens, made: Tokens) -> Tokens:
    """Each sentence's `own` labels if it has any, and else those that were `made`."""
    words = pc.dictionary_encode(pa.concat_arrays([own.words, made.words]))
    has_own = own.lengths > 0
    lengths = np.where(has_own, own.lengths, made.lengths)
    is_own = np.repeat(has_own, lengths)
    indices = np.empty(len(is_own), np.int32)
    indices[is_own] = own.indices
    indices[~is_own] = len(own.words) + made.indices[np.repeat(~has_own, made.lengths)]
    return Tokens(words.dictionary, as_numpy(words.indices)[indices], offsets_of(lengths))


@contextmanager
def open_tagger(entry: Entry, threads: int) -> Iterator[Tagger]:
    """The tagger that the corpus's `entry` names, in up to `threads` processes until the end."""
    name = entry.tagger or ""
    _require_words(entry)
    require_loadable(name)
    report("Loading the tagger")
    with closing(Workers(name, threads)) as workers:
        loaded = workers.load()
        if not loaded.layers:
            raise OptionError(f"the `tagger` '{name}' gives no lemmas, tags or relations.")
        for warning in loaded.warnings:
            log.warning("spaCy says: %s", warning)
        if loaded.language not in (entry.settings.language, _ANY_LANGUAGE):
            log.warning(
                "The tagger is for the language '%s', but corpus '%s' has %s.",
                loaded.language,
                entry.name,
                entry.settings.spell("language"),
            )
        tagger = Tagger(workers, loaded.layers, entry.settings)
        yield tagger
    if kept := [f"{layer} in {number:,}" for layer, number in tagger.kept.items() if number]:
        log.warning(
            "Sentences keep the labels that they had: %s. For the tagger's instead, run: "
            "`tag(%r, replace=True)`",
            ", ".join(kept),
            entry.name,
        )


def _require_words(entry: Entry) -> None:
    rules = entry.settings.rules
    if rules.marks_spaces:
        raise CorpusError(
            f"a tagger labels words, but {entry.settings.spell('tokenizer')} makes characters or "
            "parts of words. Ingest the text into a corpus of words."
        )
    if rules.layer:
        raise CorpusError(
            f"corpus '{entry.name}' counts the layer '{rules.layer}', so it has no words to tag. "
            "Tag the corpus that it was derived from."
        )
