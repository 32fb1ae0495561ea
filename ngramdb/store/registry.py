"""Change the catalogue: create, rename and remove corpora, and keep their totals.

SQLAlchemy is imported inside the functions, since it would double a reader's start-up.
"""

from typing import Any

from ngramdb.cleaning import clean_text
from ngramdb.errors import CorpusError
from ngramdb.store import catalogue
from ngramdb.store.catalogue import COUNTS, TEXT, Entry
from ngramdb.store.layout import END, START, UNKNOWN, live_counts
from ngramdb.store.store import Store
from ngramdb.tokenizers.settings import UNKNOWN_TOKEN, Settings


def create(
    store: Store, name: str, settings: Settings, *, kind: str = TEXT, closed: bool = False
) -> Entry:
    from sqlalchemy import func, insert, select

    from ngramdb.store import schema

    name = free_name(store, name)
    last = store.catalogue.scalar(select(func.max(schema.corpora.c.id)))
    entry = Entry((last or 0) + 1, name, kind, settings, closed)
    store.catalogue.execute(
        insert(schema.corpora).values(
            id=entry.id,
            name=name,
            kind=kind,
            max_order=int(settings.order),
            tokenizer=settings.tokenizer,
            lowercase=settings.lowercase,
            sentence_mode=settings.sentences,
            language=settings.language,
            start_token=settings.start_token,
            end_token=settings.end_token,
            definition=settings.definition,
            closed=closed,
            documents=0,
            sentences=0,
            tokens=0,
            types=0,
            vocabulary_size=0,
            last_document=0,
        )
    )
    reserved = {UNKNOWN: UNKNOWN_TOKEN}
    if settings.marked:
        reserved |= {START: settings.start_token, END: settings.end_token}
    rows = [{"corpus": entry.id, "id": id, "word": word} for id, word in sorted(reserved.items())]
    store.catalogue.execute(insert(schema.words).values(rows))
    return entry


def free_name(store: Store, name: str) -> str:
    """The name as it is stored, if a new corpus can take it."""
    name = clean_text(name, "a corpus's name")
    if not name.strip():
        raise CorpusError("a corpus's name cannot be empty.")
    if catalogue.find(store, name):
        raise CorpusError(f"there is already a corpus '{name}'. Choose another name, or remove it.")
    return name


def change(store: Store, entry: Entry, **values: Any) -> None:
    from ngramdb.store import schema

    store.catalogue.execute(schema.corpora.update().filter_by(id=entry.id).values(values))


def remove(store: Store, entry: Entry) -> None:
    from ngramdb.store import schema

    for table in schema.metadata.sorted_tables:
        if "corpus" in table.c:
            store.run(f"DELETE FROM {table.name} WHERE corpus = {entry.id}")
    store.catalogue.execute(schema.corpora.delete().filter_by(id=entry.id))


def refresh_totals(store: Store, entry: Entry) -> Entry:
    """Bring the corpus's totals into line with its rows."""
    [(documents, sentences, tokens, types, size)] = store.rows(
        f"""SELECT (SELECT count(*) FROM _documents WHERE corpus = {entry.id}),
        coalesce(sum(count) FILTER (w0 = {END}), 0),
        coalesce(sum(count) FILTER (w0 > {END}), 0),
        count(*) FILTER (w0 > {END}),
        (SELECT count(*) FROM _words WHERE corpus = {entry.id} AND id <> {START})
        FROM {live_counts(1)}
        WHERE corpus = {entry.id}"""
    )
    if entry.kind not in (TEXT, COUNTS):
        types = size - 1 - entry.settings.marked
    elif not entry.settings.marked:
        sentences = store.value(
            f"SELECT coalesce(sum(sentences), 0) FROM _documents WHERE corpus = {entry.id}"
        )
    totals = {"documents": documents, "sentences": sentences, "tokens": tokens, "types": types}
    change(store, entry, vocabulary_size=size, **totals)
    return catalogue.get(store, entry.name)
