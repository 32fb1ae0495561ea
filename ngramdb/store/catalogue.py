"""The corpora: look them up, create, change and remove them."""

from dataclasses import dataclass, replace
from typing import Any

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import CorpusError, OptionError, check_whole, did_you_mean
from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store import tables
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, START, UNKNOWN
from ngramdb.store.tables import CORPORA, COUNTS, DOCUMENTS, WORDS
from ngramdb.text.likeness import require_like
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN

# The kinds of corpus: ingested text, counts without their text, and an imported ARPA model.
TEXT, COUNTED, ARPA = "text", "counts", "arpa"

# The columns that hold the `Entry` field of the same name.
_ENTRY_COLUMNS = (
    "id",
    "name",
    "kind",
    "closed",
    "documents",
    "sentences",
    "tokens",
    "types",
    "vocabulary_size",
    "last_document",
    "tagger",
)
# The column that holds each field of its `Settings`.
_SETTING_COLUMNS = {
    "order": "max_order",
    "tokenizer": "tokenizer",
    "lowercase": "lowercase",
    "sentences": "sentence_mode",
    "language": "language",
    "start_token": "start_token",
    "end_token": "end_token",
    "definition": "definition",
}


@dataclass(frozen=True)
class Entry:
    """A corpus's row in the catalogue."""

    id: int
    name: str
    kind: str
    settings: Settings
    closed: bool = False  # Whether its vocabulary is fixed, so that other words are unknown.
    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    types: int = 0
    vocabulary_size: int = 0
    last_document: int = 0  # The highest id that a document has had.
    tagger: str | None = None  # The pipeline that tagged it, and so tags the text that is added.
    layer: str | None = None  # Not stored: the layer whose labels are read in place of the words.

    @property
    def order(self) -> int:
        return self.settings.order

    @property
    def has_whole_counts(self) -> bool:
        """Whether it has every n-gram of the documents that it was given, and so can take more.

        Counts that were imported or made on Spark may be cut off. They have had no document.
        """
        return self.kind == TEXT or self.last_document > 0

    def require_sentences(self, purpose: str) -> None:
        """Refuse a corpus that has no text. The message names the `purpose`."""
        if self.kind != TEXT:
            held = "imported counts" if self.kind == COUNTED else "an imported ARPA model"
            if self.has_whole_counts:
                held = "the counts of weighted records"
            raise CorpusError(
                f"{purpose} needs documents and sentences, but corpus '{self.name}' holds only "
                f"{held}. Ingest the text itself into another corpus."
            )

    def require_counts(self, purpose: str) -> None:
        """Refuse an imported ARPA model. The message names the `purpose`."""
        if self.kind == ARPA:
            raise CorpusError(
                f"{purpose} needs counts, but corpus '{self.name}' holds an imported ARPA model, "
                "which has only probabilities."
            )

    def require_order(self, option: str, order: int) -> None:
        """Refuse an `order` that was not counted. The message names the `option`."""
        check_whole(option, order, 1)
        if order > self.order:
            advice = f"\nRun: `recount({self.name!r}, order={order})`"
            raise OptionError(
                f"corpus '{self.name}' is counted up to order {self.order}, but {option} is "
                f"{order}.{advice if self.kind == TEXT and order <= MAX_ORDER else ''}"
            )

    def require_settings(self, options: SettingOptions) -> None:
        """Refuse options that differ from those that the corpus was made with."""
        if name := self.settings.first_conflict(options):
            advice = "Leave the option out, or use another corpus."
            if name == "order" and self.kind == TEXT:
                advice = f"Run: `recount({self.name!r}, order={options.order})`"
            raise OptionError(
                f"corpus '{self.name}' was created with {self.settings.spell(name)}, and its "
                f"settings are fixed.\n{advice}"
            )

    def require_like(self, other: "Entry", verb: str, *, markers: bool = True) -> None:
        """Refuse a corpus whose tokens, or (if they matter) markers, mean something else."""
        both = f"corpora '{self.name}' and '{other.name}'"
        require_like(both, self.settings, other.settings, verb, markers=markers)


def entries(session: Session) -> dict[str, Entry]:
    """Every corpus, by name and in the order of the names."""

    def load() -> dict[str, Entry]:
        names = [*_ENTRY_COLUMNS, *_SETTING_COLUMNS.values()]
        rows = session.rows(f"SELECT {', '.join(names)} FROM {CORPORA} ORDER BY name")
        found = [_from_row(dict(zip(names, row, strict=True))) for row in rows]
        return {entry.name: entry for entry in found}

    return session.cached("corpora", load)


def _from_row(row: dict[str, Any]) -> Entry:
    settings = Settings(**{field: row[column] for field, column in _SETTING_COLUMNS.items()})
    return Entry(settings=settings, **{column: row[column] for column in _ENTRY_COLUMNS})


def _as_row(entry: Entry) -> dict[str, Any]:
    row = {column: getattr(entry, column) for column in _ENTRY_COLUMNS}
    for field, column in _SETTING_COLUMNS.items():
        row[column] = getattr(entry.settings, field)
    return row


def find(session: Session, name: str) -> Entry | None:
    """The corpus of that name, or None."""
    return entries(session).get(clean_text(name, "a corpus's name"))


def get(session: Session, name: str) -> Entry:
    """The corpus of that name. If there is none, the error suggests what was meant."""
    entry = find(session, name)
    if entry is None:
        advice = did_you_mean(name, entries(session)) or " List them with: `corpora()`"
        if name.lower().endswith(".ngm") or ".arpa" in name.lower():
            advice = " A model's file has no counts or text. It serves only as a model."
        raise CorpusError(f"there is no corpus '{name}'.{advice}")
    return entry


def free_name(session: Session, name: str, remedy: str = "give `replace=True`") -> str:
    """The name as it is stored, if a new corpus can take it. If not, the error offers `remedy`."""
    name = clean_text(name, "a corpus's name")
    if not name.strip():
        raise CorpusError("a corpus's name cannot be empty.")
    if find(session, name):
        raise CorpusError(f"there is already a corpus '{name}'. Choose another name, or {remedy}.")
    return name


def create(
    session: Session, name: str, settings: Settings, *, kind: str = TEXT, closed: bool = False
) -> Entry:
    """Add an empty corpus, whose name must be free."""
    id = session.value(f"SELECT coalesce(max(id), 0) + 1 FROM {CORPORA}")
    entry = save(session, Entry(id, free_name(session, name), kind, settings, closed))
    add_special_words(session, entry, WORDS)
    return entry


def add_special_words(session: Session, entry: Entry, table: tables.Table) -> None:
    """Put the unknown token, and the markers if the corpus has them, in a table of words."""
    ids, words = [UNKNOWN], [UNKNOWN_TOKEN]
    if entry.settings.marked:
        ids, words = [START, END, *ids], [*entry.settings.markers, *words]
    table.insert(session, entry, f"SELECT unnest({ids}) AS id, unnest($words) AS word", words=words)


def save(session: Session, entry: Entry) -> Entry:
    """Write the entry as its corpus's row, and give it back."""
    row = _as_row(entry)
    parameters = ", ".join(f"${column}" for column in row)
    session.run(f"DELETE FROM {CORPORA} WHERE id = {entry.id}")
    session.run(f"INSERT INTO {CORPORA} ({', '.join(row)})\nVALUES ({parameters})", **row)
    return entry


def remove(session: Session, entry: Entry) -> None:
    """Delete the corpus and its rows in every table."""
    for table in tables.ALL:
        table.clear(session, entry)
    session.run(f"DELETE FROM {CORPORA} WHERE id = {entry.id}")


def save_with_totals(session: Session, entry: Entry) -> Entry:
    """Bring the corpus's totals into line with its rows."""
    [(documents, stored_sentences, end_markers, tokens, types, size)] = session.rows(
        f"""FROM (SELECT count(*), coalesce(sum(sentences), 0) FROM {DOCUMENTS.of(entry)}), (
        SELECT coalesce(sum(count) FILTER (w0 = {END}), 0),
        coalesce(sum(count) FILTER (w0 > {END}), 0), count(*) FILTER (w0 > {END})
        FROM {COUNTS[1].of(entry)}
        ), (SELECT count(*) FROM {WORDS.of(entry)} WHERE id <> {START})"""
    )
    marked = entry.settings.marked
    if entry.kind == ARPA:  # It has no counts, so its types are its words but the special ones.
        types = size - (2 if marked else 1)
    totalled = replace(
        entry,
        documents=documents,
        sentences=end_markers if marked else stored_sentences,
        tokens=tokens,
        types=types,
        vocabulary_size=size,
    )
    return save(session, totalled)
