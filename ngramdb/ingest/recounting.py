"""Count a corpus's stored text again: to another order, or by today's rules of reading."""

import uuid
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ngramdb.commands.keeping import Recount
from ngramdb.errors import CorpusError
from ngramdb.formats.wording import HYPHENS, SOFT_HYPHEN, Wording
from ngramdb.ingest.counting.counter import count_afresh
from ngramdb.ingest.tagging.choosing import tagger_for_ingest
from ngramdb.ingest.tagging.stored import report_dropped, tag_sentences
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.runtime.arrays import as_lists, strings
from ngramdb.runtime.calls import report
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layers import layers_of
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.stored_text import stored_batches
from ngramdb.store.tables import SOURCES, WORDS
from ngramdb.store.vocabulary import add_words
from ngramdb.text.passages import Passages
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import compiled

# What a line's end left of a word, in a corpus that did not rejoin it.
_BROKEN = rf"\b ( \w++ ) ( [{HYPHENS}] ) [ ] (?= ( \w++ ) )"


def recount(session: Session, entry: Entry, order: int) -> None:
    """Count a corpus's stored sentences again, up to a new `order`."""
    entry.require_sentences("recount")
    entry = replace(entry, settings=replace(entry.settings, order=order))
    with session.transaction():
        count_afresh(session, catalogue.save(session, entry))


def retokenize(session: Session, old: Entry, options: Recount) -> None:
    """A new corpus is made of the old one's text, and takes its place."""
    old.require_sentences("`retokenize`")
    if old.tagger and options.tagger is None:
        raise CorpusError(
            f"corpus '{old.name}' has lemmas or tags, which belong to its present tokens. To drop "
            f"them all and tag the new tokens, give `tagger={old.tagger!r}` too."
        )
    if old.settings.rules.layer or (layers_of(session, old) and options.tagger is None):
        raise CorpusError(
            f"corpus '{old.name}' has lemmas or tags, which belong to the tokens that its files "
            "gave. Ingest those files into another corpus."
        )
    settings = old.settings.renewed(options)
    tagger, dropped = tagger_for_ingest(None, options.tagger), layers_of(session, old)
    with session.transaction():
        new = catalogue.create(session, uuid.uuid4().hex, settings, closed=old.closed)
        if old.closed:
            listed = f"SELECT word FROM {WORDS.of(old)} WHERE id >= {FIRST_WORD} ORDER BY id"
            words = settings.rules.fold(" ".join(word for (word,) in session.rows(listed)))
            add_words(session, new, strings(list(dict.fromkeys(words.split()))))
        SOURCES.insert(session, new, f"SELECT * EXCLUDE (corpus) FROM {SOURCES.of(old)}")
        writer, reader = CorpusWriter(session, new), SentenceReader(settings)
        for passages in _pages(session, old, settings):
            for batch in reader.read(passages):
                writer.add(batch)
        if not writer.tokens:
            raise CorpusError(
                f"corpus '{old.name}' would have no tokens under {settings.spell('tokenizer')}."
            )
        writer.copy_sheet_values(old)
        new = writer.finish()
        catalogue.remove(session, old)
        new = catalogue.save(session, replace(new, name=old.name, tagger=tagger))
        if tagger:
            tag_sentences(session, new)
    report_dropped(dropped)


def _pages(session: Session, old: Entry, settings: Settings) -> Iterator[list[Passages]]:
    """A document that goes on in the next page is held back, if it must be one passage."""
    was_prose = old.settings.sentences in ("auto", "prose")
    gap, done = "\n\n" if was_prose else "\n", 0
    held: list[Passages] = []
    for batch in stored_batches(session, old):
        report("Reading", done / max(old.tokens, 1))
        done += len(batch.tokens.indices)
        firsts = np.flatnonzero(np.diff(batch.document, prepend=-1))
        joined = pc.binary_join(as_lists(batch.text, np.append(firsts, len(batch.text))), gap)
        texts = dict(zip(batch.document[firsts].tolist(), joined.to_pylist(), strict=True))
        if old.settings.rules.reads_as_written:  # Its text was stored without being cleaned.
            texts = {number: settings.rules.clean(text) for number, text in texts.items()}
        if was_prose:
            texts = {
                number: _mended(text, old.settings, settings) for number, text in texts.items()
            }
        begun = [
            Passages(
                [texts.pop(row["number"], "")], [row["name"]], [row["metadata"]], row["source"]
            )
            for row in batch.documents.to_pylist()
        ]
        for text in texts.values():  # What is left goes on from the page before.
            if held:
                held[-1].texts[0] += gap + text
            else:
                held = [Passages([text], [None], ["{}"], begin=False)]
        held += begun
        ready = len(held) - settings.reads_whole_documents
        yield held[:ready]
        held = held[ready:]
    yield held


def _mended(text: str, old: Settings, new: Settings) -> str:
    """Undo the cuts in words and sentences that today's rules would not have made."""
    if new.rules.false_stops:
        text = compiled(rf"(?: {new.rules.false_stops} ) \K \n\n").sub(" ", text)
    if old.rules.rejoins or not new.rules.rejoins:
        return text
    wording = Wording(text)
    # The line's end is not stored, so `pre- and` must be told from `govern- ment` by the word.
    return compiled(_BROKEN).sub(
        lambda m: m[1] if m[2] == SOFT_HYPHEN or m[1] + m[3] in wording else m[0], text
    )
