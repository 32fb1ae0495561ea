"""Look corpora up. This is plain SQL, so that a reader need not import SQLAlchemy."""

import shlex
from dataclasses import dataclass

from ngramdb.cleaning import clean_text
from ngramdb.errors import CorpusError, OptionError, check_whole, did_you_mean
from ngramdb.store.store import Store
from ngramdb.tokenizers.settings import SettingOptions, Settings

TEXT, COUNTS, ARPA = "text", "counts", "arpa"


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

    @property
    def order(self) -> int:
        return self.settings.order

    def require_sentences(self, purpose: str) -> None:
        if self.kind != TEXT:
            held = "imported counts" if self.kind == COUNTS else "an imported ARPA model"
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
            advice = f"\nRun: ngramdb recount {shlex.quote(self.name)} --order {order}"
            raise OptionError(
                f"corpus '{self.name}' is counted up to order {self.order}, but {option} is "
                f"{order}.{advice if self.kind == TEXT and order <= 10 else ''}"
            )

    def require_settings(self, options: SettingOptions) -> None:
        if name := self.settings.first_conflict(options):
            advice = "Leave the option out, or use another corpus."
            if name == "order":
                advice = f"Run: ngramdb recount {shlex.quote(self.name)} --order {options['order']}"
            raise OptionError(
                f"corpus '{self.name}' was created with {self.settings.spell(name)}, and its "
                f"settings are fixed.\n{advice}"
            )

    def require_like(self, other: "Entry", verb: str, *, markers: bool = True) -> None:
        """Refuse a corpus whose tokens, or (if they matter) markers, mean something else."""
        ours, theirs = self.settings, other.settings
        names = ["tokenizer", "lowercase"]
        if markers and ours.marked != theirs.marked:
            names.append("sentences")
        if markers:
            names += ["start_token", "end_token"]
        for name in names:
            if getattr(ours, name) != getattr(theirs, name):
                raise CorpusError(
                    f"corpora '{self.name}' and '{other.name}' cannot be {verb}: one has "
                    f"{ours.spell(name)} and the other {theirs.spell(name)}."
                )


def entries(store: Store) -> dict[str, Entry]:
    def load() -> dict[str, Entry]:
        rows = store.rows(
            """SELECT id, name, kind, max_order, tokenizer, lowercase, sentence_mode, language,
            start_token, end_token, definition, closed, documents, sentences, tokens, types,
            vocabulary_size, last_document
            FROM _corpora
            ORDER BY name"""
        )
        return {
            row[1]: Entry(row[0], row[1], row[2], Settings(*row[3:11]), *row[11:]) for row in rows
        }

    return store.cached("corpora", load)


def find(store: Store, name: str) -> Entry | None:
    return entries(store).get(clean_text(name, "a corpus's name"))


def get(store: Store, name: str) -> Entry:
    entry = find(store, name)
    if entry is None:
        advice = did_you_mean(name, entries(store)) or " List them with: ngramdb corpora"
        raise CorpusError(f"there is no corpus '{name}'.{advice}")
    return entry
