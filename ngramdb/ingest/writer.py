"""Add and remove a corpus's documents, inside one transaction."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import as_lists
from ngramdb.counting.counter import count_afresh, count_difference, difference_is_cheaper
from ngramdb.store import registry
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import ABSENT, FIRST_WORD, UNKNOWN, live_counts
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import add_words, look_up, words_of
from ngramdb.tokenizers.sentences import Batch

_ROWS_AT_ONCE = 60_000


class CorpusWriter:
    def __init__(self, store: Store, entry: Entry) -> None:
        self._store = store
        self._entry = entry
        self.documents = 0
        self.tokens = 0
        self._first = entry.last_document + 1
        self._last = (-1, 0)  # The document and position of the last sentence.
        store.temporary(
            "added_documents", "SELECT id, name, source, metadata FROM _documents LIMIT 0"
        )
        store.temporary("removed", "SELECT id FROM _documents LIMIT 0")

    def begin_input(self) -> None:
        """The batches that follow number their documents from 0 again."""
        self._first = self._entry.last_document + 1 + self.documents

    def add(self, batch: Batch) -> None:
        store, entry, tokens = self._store, self._entry, batch.tokens
        if batch.documents.num_rows:
            store.run(
                f"""INSERT INTO added_documents
                SELECT {self._first} + number, name, source, metadata FROM started""",
                started=batch.documents,
            )
        self.documents += batch.documents.num_rows
        if not len(batch.text):
            return
        self.tokens += len(tokens.indices)

        if entry.closed:
            ids = look_up(store, words_of(entry), tokens.words)
        else:
            uses = np.bincount(tokens.indices, minlength=len(tokens.words))
            ids = add_words(store, entry, tokens.words, uses)
        plain = tokens.spell_out(batch.text) & ~tokens.holding(ids == ABSENT)
        ids[ids == ABSENT] = UNKNOWN

        document = batch.document + self._first
        position = np.arange(1, len(document) + 1) - np.searchsorted(document, document)
        position[document == self._last[0]] += self._last[1]
        self._last = (int(document[-1]), int(position[-1]))
        sentences = {
            "document": document,
            "position": position,
            "ids": as_lists(ids[tokens.indices], tokens.offsets),
            "text": pc.if_else(pa.array(plain), None, batch.text),
        }
        # A larger insert would leave half-full row groups, for the commit to write again.
        for part in pa.table(sentences).to_batches(_ROWS_AT_ONCE):
            store.run(
                f"INSERT INTO _sentences SELECT {entry.id}, * FROM new_sentences",
                new_sentences=pa.Table.from_batches([part]),
            )

    def remove(self, ids: str, **values: object) -> None:
        """Remove the documents whose `id`s a query gives."""
        self._store.run(f"INSERT INTO removed\n{ids}", **values)

    def drop_empty_sources(self, sources: list[int]) -> tuple[set[int], int]:
        """Take back the sources that gave no sentence. Gives them, and how many documents went."""
        if not sources:
            return set(), 0
        filled = self._store.rows(
            f"""SELECT DISTINCT source FROM added_documents
            WHERE id IN (
            SELECT document FROM _sentences
            WHERE corpus = {self._entry.id} AND document > {self._entry.last_document}
            )"""
        )
        empty = set(sources) - {source for (source,) in filled}
        return empty, self._store.value(
            "DELETE FROM added_documents WHERE source IN (SELECT unnest($empty::INTEGER[]))",
            empty=list(empty),
        )

    def finish(self) -> Entry:
        """Bring the counts, the vocabulary and the totals into line with the documents."""
        store, entry = self._store, self._entry
        ours, is_removed = f"corpus = {entry.id}", "IN (SELECT id FROM removed)"
        removed_tokens = store.value(
            f"SELECT coalesce(sum(tokens), 0) FROM _documents WHERE {ours} AND id {is_removed}"
        )
        by_difference = difference_is_cheaper(store, entry, self.tokens + removed_tokens)
        if by_difference:
            count_difference(
                store,
                entry,
                f"""SELECT ids, 1 AS sign FROM _sentences
                WHERE {ours} AND document > {entry.last_document}
                UNION ALL
                SELECT ids, -1 FROM _sentences WHERE {ours} AND document {is_removed}""",
            )
        store.run(f"DELETE FROM _sentences WHERE {ours} AND document {is_removed}")
        store.run(f"DELETE FROM _documents WHERE {ours} AND id {is_removed}")
        self._record_documents()
        if not by_difference:
            count_afresh(store, entry)
        if removed_tokens and not entry.closed:
            store.run(
                f"""DELETE FROM _words
                WHERE {ours} AND id >= {FIRST_WORD}
                AND id NOT IN (SELECT w0 FROM {live_counts(1)} WHERE {ours})"""
            )
        store.run(
            f"""DELETE FROM _sources
            WHERE {ours}
            AND id NOT IN (SELECT source FROM _documents WHERE {ours} AND source IS NOT NULL)"""
        )
        registry.change(store, entry, last_document=entry.last_document + self.documents)
        return registry.refresh_totals(store, entry)

    def _record_documents(self) -> None:
        corpus = self._entry.id
        self._store.run(
            f"""INSERT INTO _documents
            WITH named AS (
            SELECT * REPLACE (coalesce(name, 'text-' || id) AS name) FROM added_documents
            ),
            shared_names AS (
            SELECT name, min(id) AS first
            FROM (
            SELECT id, name FROM named
            UNION ALL
            SELECT id, name FROM _documents WHERE corpus = {corpus}
            )
            GROUP BY name
            HAVING count(*) > 1
            ),
            sizes AS (
            SELECT document AS id, count(*) AS sentences, sum(len(ids)) AS tokens
            FROM _sentences
            WHERE corpus = {corpus} AND document > {self._entry.last_document}
            GROUP BY document
            )
            SELECT {corpus}, id, CASE WHEN id > first THEN name || '#' || id ELSE name END, source,
            coalesce(sentences, 0), coalesce(tokens, 0), metadata
            FROM named
            LEFT JOIN shared_names USING (name)
            LEFT JOIN sizes USING (id)
            ORDER BY id"""
        )
