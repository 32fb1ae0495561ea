"""Add sentences, each with its number of copies, to a corpus that keeps only their counts."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.ingest.counting.counter import count_difference, count_weighted
from ngramdb.ingest.writer import ids_of_words
from ngramdb.runtime.arrays import as_lists, as_numpy
from ngramdb.runtime.limits import MAX_WEIGHTED_TOKENS
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, UNKNOWN
from ngramdb.text.sentences import Batch


class CountsWriter:
    """Gathers batches of sentences, inside one transaction. They are counted in `finish`.

    Attributes:
        documents: How many each source has given, by the source's number.
        has_labels: Whether any sentence came with lemmas or tags, which are not kept.
    """

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self.documents: dict[int, int] = {}
        self.has_labels = False
        # The source and weight of the last document, which the next batch may continue.
        self._last_source, self._last_weight, self._begun = 0, 1, 0
        self._waiting = session.temporary(
            "waiting", "SELECT 0 AS source, []::INTEGER[] AS ids, 0::BIGINT AS copies LIMIT 0"
        )

    def add(self, batch: Batch) -> None:
        """Gather a batch's sentences. Text from no file has the source 0."""
        started, tokens = batch.documents, batch.tokens
        sources = as_numpy(started["source"].fill_null(0))
        weights = np.ones(len(sources), np.int64)
        if "weight" in started.column_names:
            weights = as_numpy(started["weight"])
        for source, documents in zip(*np.unique(sources, return_counts=True), strict=True):
            self.documents[int(source)] = self.documents.get(source, 0) + int(documents)

        sources = np.append(self._last_source, sources)
        weights = np.append(self._last_weight, weights)
        place = batch.document - self._begun + 1
        self._last_source, self._last_weight = int(sources[-1]), int(weights[-1])
        self._begun += started.num_rows
        if not len(batch.text):
            return
        self.has_labels |= bool(batch.layers)
        copies = weights[place]
        of_tokens = np.repeat(copies, np.diff(tokens.offsets))
        uses = np.bincount(tokens.indices, of_tokens, minlength=len(tokens.words))
        ids = ids_of_words(self._session, self._entry, tokens.words, uses)
        ids[ids == ABSENT] = UNKNOWN
        sentences = {
            "source": sources[place],
            "ids": as_lists(ids.take(tokens.indices), tokens.offsets),
            "copies": copies,
        }
        self._session.run(f"INSERT INTO {self._waiting} FROM added", added=pa.table(sentences))

    def fingerprints(self) -> dict[int, int]:
        """For each source that gave a sentence, a hash of them all and their weights."""
        return dict(
            self._session.rows(
                f"""SELECT source, sum(hash(hash(ids, copies))) FROM {self._waiting}
                GROUP BY source
                ORDER BY source"""
            )
        )

    def finish(self, sources: list[int]) -> Entry:
        """Count the sentences of these `sources`, and give the corpus's new entry."""
        session, entry = self._session, self._entry
        chosen = session.temporary("chosen", "FROM listed", listed=pa.table({"id": sources}))
        sentences = f"SELECT ids, copies FROM {self._waiting} WHERE source IN (FROM {chosen})"
        markers = 1 if entry.settings.marked else 0
        [(tokens, added)] = session.rows(
            f"""SELECT sum(len(ids)), sum((len(ids) + {markers})::HUGEINT * copies)
            FROM ({sentences})"""
        )
        total = entry.tokens + entry.sentences + added
        if total > MAX_WEIGHTED_TOKENS:
            raise InputError(
                f"with these weights the corpus would have {total:,} tokens and sentence ends, "
                f"past the limit of {MAX_WEIGHTED_TOKENS:,}. Scale the weights down."
            )
        if entry.tokens:
            count_difference(session, entry, sentences, tokens)
        else:
            count_weighted(session, entry, sentences)
        last = entry.last_document + sum(self.documents[source] for source in sources)
        return catalogue.save_with_totals(session, replace(entry, last_document=last))
