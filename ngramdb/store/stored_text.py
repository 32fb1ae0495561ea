"""Read a corpus's sentences back, in the batches that files are read in."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import Ints, as_numpy, offsets_of
from ngramdb.store.catalogue import Entry
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import spellings, words_of
from ngramdb.tokenizers.sentences import Batch
from ngramdb.tokenizers.tokens import Tokens


def stored_batches(
    store: Store, entry: Entry, documents: pa.Table | None = None, condition: str = "true"
) -> Iterator[Batch]:
    """The committed sentences that meet a condition, of the documents with the given `id`s.

    A sentence's position stands in for its line. Paragraphs are not stored, so a document is one,
    unless its lines stand alone.
    """
    chosen = "IN (SELECT id FROM chosen_ids)" if documents is not None else "IS NOT NULL"
    tables = {"chosen_ids": documents} if documents is not None else {}
    described = pa.concat_tables(
        store.stream(
            f"""SELECT id, name, source, metadata FROM _documents
            WHERE corpus = {entry.id} AND id {chosen}
            ORDER BY id""",
            aside=True,
            **tables,
        )
    )
    ids = as_numpy(described["id"])
    described = described.set_column(0, "number", pa.array(np.arange(len(ids))))
    words = spellings(store, words_of(entry), aside=True)
    is_record = as_numpy(pc.match_substring_regex(described["name"], r":\d+(#\d+)?$"))
    stands_alone = ~is_record & (entry.settings.sentences == "lines")
    announced = 0
    parts = store.stream(
        f"""SELECT document, position, ids, text FROM _sentences
        WHERE corpus = {entry.id} AND document {chosen} AND {condition}
        ORDER BY document, position""",
        rows=rows_at_once(entry),
        aside=True,
        **tables,
    )
    for part in parts:
        document = np.searchsorted(ids, as_numpy(part["document"]))
        line = as_numpy(part["position"])
        used = pc.dictionary_encode(pc.list_flatten(part["ids"]).combine_chunks())
        offsets = offsets_of(as_numpy(pc.list_value_length(part["ids"])))
        tokens = Tokens(words.take(used.dictionary), as_numpy(used.indices), offsets)
        text = pc.coalesce(part["text"].combine_chunks(), tokens.joined())
        # Documents with no sentences are announced with the next that has some.
        reached = int(document[-1]) + 1 if len(document) else announced
        lines = pa.table({"document": document, "line": line, "text": text})
        paragraph = line * stands_alone[document]
        yield Batch(described[announced:reached], lines, document, line, paragraph, text, tokens)
        announced = reached
    if announced < len(ids):
        empty = Tokens(words[:0], line[:0], offsets[:1])
        none = line[:0]
        yield Batch(described[announced:], lines[:0], none, none, none, text[:0], empty)


def stored_ids(store: Store, entry: Entry) -> Iterator[tuple[Ints, Ints, Ints]]:
    """The sentences in order: their ids, and each one's length and its document's number."""
    [documents] = store.arrays(f"SELECT id FROM _documents WHERE corpus = {entry.id} ORDER BY id")
    for part in store.stream(
        f"""SELECT document, ids FROM _sentences WHERE corpus = {entry.id}
        ORDER BY document, position""",
        rows=rows_at_once(entry) // 4 + 1,
        aside=True,
    ):
        ids, lengths = pc.list_flatten(part["ids"]), pc.list_value_length(part["ids"])
        yield (
            as_numpy(ids),
            as_numpy(lengths),
            np.searchsorted(documents, as_numpy(part["document"])),
        )


def rows_at_once(entry: Entry) -> int:
    """How many sentences hold about two million tokens."""
    return max(1, 2_000_000 * max(entry.sentences, 1) // max(entry.tokens, entry.sentences, 10))
