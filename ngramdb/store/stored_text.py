"""Read a corpus's sentences back, in order, a page at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import Ints, as_numpy, offsets_of
from ngramdb.store.catalogue import Entry
from ngramdb.store.selection import in_selection
from ngramdb.store.session import Session
from ngramdb.store.tables import DOCUMENTS, LABELS, SENTENCES, WORDS
from ngramdb.store.vocabulary import spellings
from ngramdb.tokenizers.sentences import Batch
from ngramdb.tokenizers.tokens import Tokens

_TOKENS_AT_ONCE = 2_000_000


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
    words = spellings(session, WORDS.of(entry))
    labels = {layer: spellings(session, LABELS[layer].of(entry)) for layer in layers}
    columns = ", ".join(["ids", "position", "text", *layers])
    is_record = as_numpy(pc.match_substring_regex(described["name"], r":\d+(#\d+)?$"))
    stands_alone = ~is_record & (entry.settings.sentences == "lines")
    announced = 0
    for page, document, reached in _pages(session, entry, columns, documents, condition):
        line, tokens = as_numpy(page["position"]), _tokens(page["ids"], words)
        held = (layer for layer in layers if page[layer].null_count < len(page))
        own = {layer: _tokens(page[layer], labels[layer]) for layer in held}
        text = pc.coalesce(page["text"].combine_chunks(), tokens.joined())
        lines = pa.table({"document": document, "line": line, "text": text})
        places = document, line, line * stands_alone[document]
        yield Batch(described[announced:reached], lines, *places, text, tokens, own)
        announced = reached


def stored_ids(session: Session, entry: Entry) -> Iterator[tuple[Ints, Ints, Ints]]:
    """The sentences' ids end to end, the offsets that part them, and their documents' numbers."""
    for page, document, _ in _pages(session, entry, "ids", None, "true"):
        yield *_flat(page["ids"]), document


def _pages(
    session: Session, entry: Entry, columns: str, documents: str | None, condition: str
) -> Iterator[tuple[pa.Table, Ints, int]]:
    """Rows, the numbers of their documents, and how many documents have begun by their end."""
    ids, sizes = session.arrays(
        f"""SELECT id, sentences FROM {DOCUMENTS.of(entry)}
        WHERE {in_selection(documents, "id")}
        ORDER BY id"""
    )
    starts = offsets_of(sizes)
    step = max(1, _TOKENS_AT_ONCE * max(entry.sentences, 1) // max(entry.tokens, 1))
    for first in range(0, max(starts[-1], 1), step) if len(ids) else ():
        ends = np.array([first, first + step - 1])
        low, high = np.minimum(np.searchsorted(starts, ends, "right"), len(ids)) - 1
        since, until = ends - starts[[low, high]] + 1
        page = session.table(
            f"""SELECT document, {columns} FROM {SENTENCES.of(entry)}
            WHERE document BETWEEN {ids[low]} AND {ids[high]} AND {in_selection(documents)}
            AND (document > {ids[low]} OR position >= {since})
            AND (document < {ids[high]} OR position <= {until}) AND {condition}
            ORDER BY document, position"""
        )
        is_last = first + step >= starts[-1]
        yield (
            page,
            np.searchsorted(ids, as_numpy(page["document"])),
            len(ids) if is_last else high + 1,
        )


def _tokens(lists: pa.ChunkedArray, words: pa.Array) -> Tokens:
    ids, offsets = _flat(lists)
    used = pc.dictionary_encode(ids)
    return Tokens(words.take(used.dictionary), as_numpy(used.indices), offsets)


def _flat(lists: pa.ChunkedArray) -> tuple[Ints, Ints]:
    lengths = as_numpy(pc.list_value_length(lists).fill_null(0))
    return as_numpy(pc.list_flatten(lists)), offsets_of(lengths)
