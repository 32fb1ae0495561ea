"""Read a corpus's sentences back, in order, a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import CorpusError, check_whole
from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata.selection import in_selection, named
from ngramdb.store.pages import stretches
from ngramdb.store.tables import DOCUMENTS, LABELS, SENTENCES, WORDS
from ngramdb.store.vocabulary import spellings, words_for
from ngramdb.text.sentences import Batch
from ngramdb.text.tokens import Tokens


def stored_batches(
    session: Session,
    entry: Entry,
    documents: str | None = None,
    condition: str = "true",
    metadata: str = "metadata",
    layers: Sequence[str] = (),
) -> Iterator[Batch]:
    """The sentences that meet a condition, in a selection of documents, as files are read.

    A sentence's position stands in for its line. Paragraphs are not stored, so a document is one,
    unless its lines stand alone.
    """
    described = session.table(
        f"""SELECT row_number() OVER (ORDER BY id) - 1 AS number, name, source,
        {metadata} AS metadata
        FROM {DOCUMENTS.of(entry)}
        WHERE {in_selection(documents, "id")}
        ORDER BY id"""
    )
    # Read once here, since a session that writes caches nothing.
    words = spellings(session, WORDS.of(entry))
    labels = {layer: spellings(session, LABELS[layer].of(entry)) for layer in layers}
    columns = ", ".join(["ids", "position", "text", *layers])
    is_record = as_numpy(pc.match_substring_regex(described["name"], r":\d+(#\d+)?$"))
    stands_alone = ~is_record & (entry.settings.sentences == "lines")
    has_fields = pc.any(pc.not_equal(described["metadata"], "{}")).as_py()
    announced = 0  # How many documents earlier batches have described.
    for page, document, reached in _pages(session, entry, columns, documents, condition):
        line, tokens = as_numpy(page["position"]), _tokens(page["ids"], words.take)
        held = (layer for layer in layers if page[layer].null_count < len(page))
        own = {layer: _tokens(page[layer], labels[layer].take) for layer in held}
        text = as_written(page, tokens)
        lines = pa.table({"document": document, "line": line, "text": text})
        paragraph = np.where(stands_alone[document], line, 0)
        places = document, line, paragraph
        yield Batch(described[announced:reached], lines, *places, text, tokens, own, has_fields)
        announced = reached


def written_sentences(
    session: Session, entry: Entry, document: str, first: int, limit: int | None
) -> pa.Table:
    """Up to `limit` of a document's sentences as they were written, from number `first`."""
    check_whole("`first`", first, 1)
    check_whole("`limit`", limit or 0, 0)
    ids = named(session, entry, [document])["id"].to_pylist()
    if len(ids) > 1:
        raise CorpusError(f"'{document}' holds {len(ids):,} documents. Name one of them.")
    page = session.table(
        f"""SELECT position, ids, text FROM {SENTENCES.of(entry)}
        WHERE document = {ids[0]} AND position >= {first}
        {f"AND position < {first + limit}" if limit else ""}
        ORDER BY position"""
    )
    tokens = tokens_of(session, entry, page["ids"])
    return pa.table({"sentence": page["position"], "text": as_written(page, tokens)})


def as_written(page: pa.Table, tokens: Tokens) -> pa.Array:
    """A sentence's `text` is stored only where it differs from its joined tokens."""
    return pc.coalesce(page["text"].combine_chunks(), tokens.joined())


def _pages(
    session: Session, entry: Entry, columns: str, documents: str | None, condition: str
) -> Iterator[tuple[pa.Table, Ints, int]]:
    """Rows, the numbers of their documents, and how many documents have begun by their end."""
    ids, parts = stretches(session, entry, documents)
    for stretch in parts:
        page = session.table(
            f"""SELECT document, {columns} FROM {SENTENCES.of(entry)}
            WHERE {stretch.condition} AND {condition}
            ORDER BY document, position"""
        )
        begun = len(ids) if stretch is parts[-1] else stretch.high + 1
        yield page, np.searchsorted(ids, as_numpy(page["document"])), begun


def tokens_of(session: Session, entry: Entry, lists: pa.ChunkedArray) -> Tokens:
    """The tokens that stored `lists` of ids stand for."""
    return _tokens(lists, partial(words_for, session, WORDS.of(entry)))


def _tokens(lists: pa.ChunkedArray, spell: Callable[[Ints], pa.Array]) -> Tokens:
    ids, offsets = _flat(lists)
    used = pc.dictionary_encode(ids)
    return Tokens(spell(as_numpy(used.dictionary)), as_numpy(used.indices), offsets)


def _flat(lists: pa.ChunkedArray) -> tuple[Ints, Ints]:
    lengths = as_numpy(pc.list_value_length(lists).fill_null(0))
    return as_numpy(pc.list_flatten(lists)), offsets_of(lengths)
