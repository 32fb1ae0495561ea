"""Find where else a store has some documents' text, as `derive` and `split` copy it.

Names and metadata change after a copy is made, so it is known by its sentences alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from ngramdb.store import catalogue, layers
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.sql import union_all
from ngramdb.store.tables import DOCUMENTS, SENTENCES, WORDS

_TELLING_TOKENS = 5  # A shorter sentence, such as "Thank you.", may be in any corpus.
_MOST_SENTENCES = 50_000  # To look for. Each document gives its longest first.


class Copy(NamedTuple):
    """A corpus that has some of the text: in how many `documents`, and the name of one."""

    corpus: str
    documents: int
    example: str


def copies_of(session: Session, entry: Entry, documents: pa.Table) -> Iterator[Copy]:
    """Each other corpus that has a sentence of the documents with these `id`s."""
    others = [
        each
        for each in catalogue.entries(session).values()
        if each.kind == TEXT and each.id != entry.id
    ]
    if not others:
        return
    # A corpus that was derived from the lemmas tells as much as one of the words.
    views = [entry]
    if "lemma" in layers.layers_of(session, entry):
        views.append(layers.through(session, entry, "lemma"))
    sought = union_all(f"FROM ({_spelled_sentences(view)})" for view in views)
    session.temporary("sought", sought, chosen_ids=documents)
    for other in others:
        [(number, example)] = session.rows(
            f"""WITH in_its_ids AS (
            SELECT list(id ORDER BY place) AS ids
            FROM (
            SELECT rowid AS sentence, unnest(words) AS word, generate_subscripts(words, 1) AS place
            FROM sought
            )
            LEFT JOIN {WORDS.of(other)} USING (word)
            GROUP BY sentence
            HAVING count(id) = count(*)
            )
            SELECT count(*), min(name) FROM {DOCUMENTS.of(other)}
            WHERE id IN (
            SELECT document FROM {SENTENCES.of(other)}
            WHERE ids IN (FROM in_its_ids) OR text IN (SELECT text FROM sought)
            )"""
        )
        if number:
            yield Copy(other.name, number, example)


def _spelled_sentences(entry: Entry) -> str:
    """A query for the `text` and `words` of the telling sentences of the documents in `chosen_ids`.

    A corpus of tokenised text stores only ids, so each text also comes split at its spaces.
    """
    return f"""WITH ranked AS (
        SELECT document, position, len(ids) AS tokens,
        row_number() OVER (PARTITION BY document ORDER BY tokens DESC, position) AS rank
        FROM {SENTENCES.of(entry)}
        WHERE document IN (FROM chosen_ids)
        ),
        telling AS (
        FROM {SENTENCES.of(entry)}
        SEMI JOIN (
        FROM ranked WHERE tokens >= {_TELLING_TOKENS} OR rank = 1
        ORDER BY rank, document
        LIMIT {_MOST_SENTENCES}
        ) USING (document, position)
        ),
        spelled AS (
        SELECT document, position, list(word ORDER BY place) AS words
        FROM (
        SELECT document, position, unnest(ids) AS id, generate_subscripts(ids, 1) AS place
        FROM telling
        )
        JOIN {WORDS.of(entry)} USING (id)
        GROUP BY document, position
        )
        SELECT coalesce(text, array_to_string(spelled.words, ' ')) AS text,
        unnest(list_distinct([spelled.words, string_split(telling.text, ' ')])) AS words
        FROM spelled
        JOIN telling USING (document, position)"""
