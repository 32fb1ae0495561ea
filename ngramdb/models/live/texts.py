"""The text that a live model scores: a stored corpus's, or any other."""

from collections.abc import Iterator

from ngramdb.errors import CorpusError
from ngramdb.models import texts
from ngramdb.models.texts import Text, read_batches
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import through
from ngramdb.store.pages import TOKENS_AT_ONCE
from ngramdb.store.stored_text import stored_batches
from ngramdb.text.sentences import Batch


def text_batches(
    session: Session, entry: Entry, text: Text, by_line: bool = False
) -> Iterator[Batch]:
    """The text as the corpus would read it. Reading files begins at once, on other threads."""
    if isinstance(text, str):
        stored = catalogue.get(session, text)
        stored.require_sentences("`on`")
        if entry.settings.rules.layer and not stored.settings.rules.layer:
            stored = through(session, stored, entry.settings.rules.layer)
        entry.require_like(stored, "compared")
        if not stored.tokens:
            raise CorpusError(f"corpus '{stored.name}' has no tokens to score.")
        return _announced(session, stored_batches(session, stored), stored.tokens / TOKENS_AT_ONCE)
    files = text.files(session.path)
    batches = read_batches(text, files, entry.settings, by_line, texts.SCORING_CHARACTERS)
    return _announced(session, batches, sum(file.size for file in files) / texts.SCORING_CHARACTERS)


def _announced(session: Session, batches: Iterator[Batch], expected: float) -> Iterator[Batch]:
    for done, batch in enumerate(batches, 1):
        session.batches_ahead = max(expected - done, 0)
        yield batch
