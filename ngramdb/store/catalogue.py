"""The corpora: look them up, create, change and remove them."""

from dataclasses import astuple, dataclass, replace

from ngramdb.errors import CorpusError, OptionError, check_whole, did_you_mean
from ngramdb.formats.cleaning import clean_text
from ngramdb.store import tables
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, START, UNKNOWN
from ngramdb.store.tables import CORPORA, COUNTS, DOCUMENTS, WORDS
from ngramdb.text.settings import SettingOptions, Settings
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN

TEXT, COUNTED, ARPA = "text", "counts", "arpa"
_COLUMNS = """id, name, kind, max_order, tokenizer, lowercase, sentence_mode, language, start_token,
    end_token, definition, closed, documents, sentences, tokens, types, vocabulary_size,
    last_document"""


@dataclass(frozen=True)
class Entry:
    """A corpus's row in the catalogue."""

    id: int
    name: str
    kind: str
    settings: Settings
    closed: bool = False
    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    types: int = 0
    vocabulary_size: int = 0
    last_document: int = 0
    layer: str | None = None  # Not stored: see `through`.

    @property
    def order(self) -> int:
        return self.settings.order

    def require_sentences(self, purpose: str) -> None:
        if self.kind != TEXT:
            held = "imported counts" if self.kind == COUNTED else "an imported ARPA model"
            raise CorpusError(
                f"{purpose} needs documents and sentences, but corpus '{self.name}' holds only "
                f"{held}. Ingest the text itself into another corpus."
            )

    def require_counts(self, purpose: str) -> None:
        if self.kind == ARPA:
            raise CorpusError(
                f"{purpose} needs counts, but corpus '{self.name}' holds an imported ARPA model, "
                "which has only probabilities."
            )

    def require_order(self, option: str, order: int) -> None:
        check_whole(option, order, 1)
        if order > self.order:
            advice = f"\nRun: `recount({self.name!r}, order={order})`"
            raise OptionError(
                f"corpus '{self.name}' is counted up to order {self.order}, but {option} is "
                f"{order}.{advice if self.kind == TEXT and order <= 10 else ''}"
            )

    def require_settings(self, options: SettingOptions) -> None:
        if name := self.settings.first_conflict(options):
            advice = "Leave the option out, or use another corpus."
            if name == "order":
                advice = f"Run: `recount({self.name!r}, order={options['order']})`"
            raise OptionError(
                f"corpus '{self.name}' was created with {self.settings.spell(name)}, and its "
                f"settings are fixed.\n{advice}"
            )

    def require_like(self, other: "Entry", verb: str, *, markers: bool = True) -> None:
        """Refuse a corpus whose tokens, or (if they matter) markers, mean something else."""
        ours, theirs = self.settings, other.settings
        if ours.rules.identity != theirs.rules.identity:
            self._unlike(other, verb, "tokenizer")
        names = ["lowercase"]
        if markers and ours.marked != theirs.marked:
            names.append("sentences")
        if markers:
            names += ["start_token", "end_token"]
        for name in names:
            if getattr(ours, name) != getattr(theirs, name):
                self._unlike(other, verb, name)

    def _unlike(self, other: "Entry", verb: str, name: str) -> None:
        ours, theirs = self.settings.spell(name), other.settings.spell(name)
        raise CorpusError(
            f"corpora '{self.name}' and '{other.name}' cannot be {verb}: one has {ours} and the "
            f"other {'another file of that name' if ours == theirs else theirs}."
        )


def entries(session: Session) -> dict[str, Entry]:
    def load() -> dict[str, Entry]:
        rows = session.rows(f"SELECT {_COLUMNS} FROM {CORPORA} ORDER BY name")
        return {
            row[1]: Entry(row[0], row[1], row[2], Settings(*row[3:11]), *row[11:]) for row in rows
        }

    return session.cached("corpora", load)


def find(session: Session, name: str) -> Entry | None:
    return entries(session).get(clean_text(name, "a corpus's name"))


def get(session: Session, name: str) -> Entry:
    entry = find(session, name)
    if entry is None:
        advice = did_you_mean(name, entries(session)) or " List them with: `corpora()`"
        if name.lower().endswith(".ngm"):
            advice = " An .ngm file serves only prob, next, score, perplexity, annotate and filter."
        elif ".arpa" in name.lower():
            advice = " Import an ARPA file first, under a name."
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
    id = session.value(f"SELECT coalesce(max(id), 0) + 1 FROM {CORPORA}")
    entry = save(session, Entry(id, free_name(session, name), kind, settings, closed))
    add_special_words(session, entry, WORDS)
    return entry


def add_special_words(session: Session, entry: Entry, table: tables.Table) -> None:
    words = [*entry.settings.markers] * entry.settings.marked + [UNKNOWN_TOKEN]
    ids = [START, END, UNKNOWN][-len(words) :]
    table.insert(session, entry, f"SELECT unnest({ids}) AS id, unnest($words) AS word", words=words)


def save(session: Session, entry: Entry) -> Entry:
    id, name, kind, settings, *totals, _ = astuple(entry)
    row = {f"v{index}": value for index, value in enumerate([id, name, kind, *settings, *totals])}
    session.run(f"DELETE FROM {CORPORA} WHERE id = {id}")
    session.run(f"INSERT INTO {CORPORA} ({_COLUMNS})\nVALUES (${', $'.join(row)})", **row)
    return entry


def remove(session: Session, entry: Entry) -> None:
    for table in tables.ALL:
        table.clear(session, entry)
    session.run(f"DELETE FROM {CORPORA} WHERE id = {entry.id}")


def save_with_totals(session: Session, entry: Entry) -> Entry:
    """Bring the corpus's totals into line with its rows."""
    [(documents, streams, sentences, tokens, types, size)] = session.rows(
        f"""FROM (SELECT count(*), coalesce(sum(sentences), 0) FROM {DOCUMENTS.of(entry)}), (
        SELECT coalesce(sum(count) FILTER (w0 = {END}), 0),
        coalesce(sum(count) FILTER (w0 > {END}), 0), count(*) FILTER (w0 > {END})
        FROM {COUNTS[1].of(entry)}
        ), (SELECT count(*) FROM {WORDS.of(entry)} WHERE id <> {START})"""
    )
    marked = entry.settings.marked
    entry = replace(entry, documents=documents, sentences=sentences if marked else streams)
    types = size - 1 - marked if entry.kind == ARPA else types
    return save(session, replace(entry, tokens=tokens, types=types, vocabulary_size=size))
