"""Add and remove a corpus's documents, inside one transaction."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.ingest.counting.counter import count_afresh, count_difference, difference_is_cheaper
from ngramdb.runtime.arrays import Ints, as_lists
from ngramdb.store import blocks, catalogue, layers
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, FIRST_WORD, UNKNOWN
from ngramdb.store.metadata.fields import settled
from ngramdb.store.metadata.selection import in_selection
from ngramdb.store.tables import COUNTS, DOCUMENTS, LENGTHS, SENTENCES, SOURCES, WORDS
from ngramdb.store.vocabulary import add_words, look_up
from ngramdb.text.sentences import Batch

_ROWS_AT_ONCE = 60_000
# An aggregate of a document's sentences. The outer hash keeps their parts from cancelling out.
FINGERPRINT = "bit_xor(hash(hash(position, ids)))"


def ids_of_words(session: Session, entry: Entry, words: pa.Array, uses: Ints) -> Ints:
    """The ids of distinct `words` with so many `uses`. A new one is added, or else is ABSENT."""
    if entry.closed:
        return look_up(session, WORDS.of(entry), words)
    return add_words(session, entry, words, uses)


class CorpusWriter:
    """Stores batches of sentences in a corpus. Their counts are complete after `finish`."""

    ADDED_DOCUMENTS = "added_documents"  # The table in which they wait for `finish`.

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self.documents = self.tokens = 0
        self._first = entry.last_document + 1
        self._last = (-1, 0)  # The document and position of the last sentence.
        self._thinned: str | None = None  # A table of the blocks that copies were taken out of.
        self._indexer = blocks.Indexer(session, entry)
        self._added = f"(FROM {SENTENCES.of(entry)} WHERE document > {entry.last_document})"
        columns = "id, name, source, metadata, sheet"
        session.temporary(self.ADDED_DOCUMENTS, f"FROM {DOCUMENTS.of(entry, columns)} LIMIT 0")

    def begin_input(self) -> None:
        """The batches that follow number their documents from 0 again."""
        self._first = self._entry.last_document + 1 + self.documents

    def add(self, batch: Batch) -> None:
        """Store a batch's documents and sentences."""
        session, entry, tokens = self._session, self._entry, batch.tokens
        session.run(
            f"""INSERT INTO added_documents
            SELECT {self._first} + number, name, source, metadata, NULL FROM started""",
            started=batch.documents,
        )
        self.documents += batch.documents.num_rows
        if not len(batch.text):
            return
        self.tokens += len(tokens.indices)

        uses = np.bincount(tokens.indices, minlength=len(tokens.words))
        ids = ids_of_words(session, entry, tokens.words, uses)
        plain = tokens.spell_out(batch.text) & ~tokens.holding(ids == ABSENT)
        ids[ids == ABSENT] = UNKNOWN

        document = batch.document + self._first
        position = np.arange(1, len(document) + 1) - np.searchsorted(document, document)
        position[document == self._last[0]] += self._last[1]
        self._last = (int(document[-1]), int(position[-1]))
        used = ids.take(tokens.indices)
        sentences = {
            "document": document,
            "position": position,
            "ids": as_lists(used, tokens.offsets),
            "text": pc.if_else(pa.array(plain), None, batch.text),
            "block": self._indexer.add(used, tokens.offsets),
        }
        for layer, labels in batch.layers.items():
            sentences[layer] = layers.as_column(session, entry, layer, labels)
        # A larger insert would leave half-full row groups, for the commit to write again.
        for part in pa.table(sentences).to_batches(_ROWS_AT_ONCE):
            SENTENCES.insert(session, entry, "FROM added", added=pa.Table.from_batches([part]))

    def copy_sheet_values(self, parent: Entry, selection: str | None = None) -> None:
        """Keep what sheets said of the `parent`'s documents, of which the input was a selection."""
        self._session.run(
            f"""UPDATE added_documents SET sheet = copied.sheet
            FROM (
            SELECT {self._first - 1} + row_number() OVER (ORDER BY id) AS id, sheet
            FROM {DOCUMENTS.of(parent)}
            WHERE {in_selection(selection, "id")}
            ) copied
            WHERE added_documents.id = copied.id AND copied.sheet IS NOT NULL"""
        )

    def documents_by_source(self) -> dict[int, int]:
        """How many were added, of each source that gave a sentence."""
        return dict(
            self._session.rows(
                f"""SELECT source, count(*) FROM added_documents GROUP BY source
                HAVING bool_or(id IN (SELECT document FROM {self._added}))"""
            )
        )

    def take_back(self, source: int) -> int:
        """Forget a source that gave no sentence, and say how many documents it had."""
        return int(self._session.value(f"DELETE FROM added_documents WHERE source = {source}"))

    def take_back_copies(self, documents: list[int]) -> None:
        """Forget some added `documents`. Stored ones must have their text, and so their words."""
        session, entry = self._session, self._entry
        copies = session.temporary("copies", "FROM listed", listed=pa.table({"id": documents}))
        is_copy = f"document IN (FROM {copies})"
        sentences = f"FROM {SENTENCES.of(entry)} WHERE {is_copy}"
        self.tokens -= session.value(f"SELECT coalesce(sum(len(ids)), 0) {sentences}")
        self._thinned = session.temporary("thinned", f"SELECT DISTINCT block {sentences}")
        SENTENCES.delete(session, entry, is_copy)
        session.run(f"DELETE FROM added_documents WHERE id IN (FROM {copies})")

    def finish(self, removed: str = "SELECT 0 LIMIT 0", **values: object) -> Entry:
        """Remove the documents whose ids a query gives, and bring all else into line."""
        session, entry = self._session, self._entry
        is_removed = f"IN (FROM {session.temporary('removed', removed, **values)})"
        removed_tokens = session.value(
            f"SELECT sum(tokens) FROM {DOCUMENTS.of(entry)} WHERE id {is_removed}"
        )
        if removed_tokens is not None and "json" in (metadata := settled(session, entry)):
            DOCUMENTS.update(session, entry, f"metadata = {metadata}", "true")
        changes = f"""SELECT ids, 1 AS copies FROM {self._added}
            UNION ALL
            SELECT ids, -1 FROM {SENTENCES.of(entry)} WHERE document {is_removed}"""
        changed = self.tokens + (removed_tokens or 0)
        if by_difference := difference_is_cheaper(entry, changed):
            count_difference(session, entry, changes, changed)
        self._record_lengths(changes)
        self._indexer.finish()
        if self._thinned:
            blocks.forget_emptied(session, entry, self._thinned)
        if removed_tokens:
            touched = (
                f"SELECT DISTINCT block FROM {SENTENCES.of(entry)} WHERE document {is_removed}"
            )
            session.temporary("touched", touched)
            SENTENCES.delete(session, entry, f"document {is_removed}")
            blocks.forget_emptied(session, entry, "touched")
        DOCUMENTS.delete(session, entry, f"id {is_removed}")
        self._record_documents()
        if not by_difference:
            count_afresh(session, entry)
        if removed_tokens and not entry.closed:
            unused = f"id >= {FIRST_WORD} AND id NOT IN (FROM {COUNTS[1].of(entry, 'w0')})"
            WORDS.delete(session, entry, unused)
        if removed_tokens:
            layers.forget_unused(session, entry)
        if self.tokens:
            layers.report_gaps(session, entry)
        in_use = f"FROM {DOCUMENTS.of(entry, 'source')} WHERE source IS NOT NULL"
        SOURCES.delete(session, entry, f"id NOT IN ({in_use})")
        last = entry.last_document + self.documents
        return catalogue.save_with_totals(session, replace(entry, last_document=last))

    def _record_lengths(self, changes: str) -> None:
        lengths = self._session.table(
            f"""SELECT tokens, sum(sentences)::BIGINT AS sentences
            FROM (
            SELECT len(ids) AS tokens, copies AS sentences FROM ({changes})
            UNION ALL
            FROM {LENGTHS.of(self._entry, "tokens, sentences")}
            )
            GROUP BY tokens
            HAVING sum(sentences) > 0"""
        )
        LENGTHS.delete(self._session, self._entry)
        LENGTHS.insert(self._session, self._entry, "FROM lengths", lengths=lengths)

    def _record_documents(self) -> None:
        select = f"""WITH named AS (
            SELECT * REPLACE (coalesce(name, 'text-' || id) AS name) FROM added_documents
            ),
            shared_names AS (
            SELECT name, min(id) AS first
            FROM (SELECT id, name FROM named UNION ALL FROM {DOCUMENTS.of(self._entry, "id, name")})
            WHERE name IN (SELECT name FROM named)
            GROUP BY name
            HAVING count(*) > 1
            ),
            sizes AS (
            SELECT document AS id, count(*) AS sentences, sum(len(ids)) AS tokens,
            {FINGERPRINT} AS fingerprint
            FROM {self._added}
            GROUP BY document
            )
            SELECT id, CASE WHEN id > first THEN name || '#' || id ELSE name END AS name, source,
            coalesce(sentences, 0) AS sentences, coalesce(tokens, 0) AS tokens, metadata,
            fingerprint, sheet
            FROM named
            LEFT JOIN shared_names USING (name)
            LEFT JOIN sizes USING (id)
            ORDER BY id"""
        DOCUMENTS.insert(self._session, self._entry, select)
