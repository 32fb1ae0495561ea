"""Ingest: read text into a new corpus, or into one that exists."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from ngramdb.arrays import strings
from ngramdb.errors import InputError, OptionError
from ngramdb.ingest import known_files
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.inputs import Input, Passages
from ngramdb.store import catalogue, registry
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import add_words
from ngramdb.threads.prefetch import prefetch
from ngramdb.tokenizers.sentences import SentenceReader
from ngramdb.tokenizers.settings import UNKNOWN_TOKEN, SettingOptions, Settings
from ngramdb.tokenizers.wordlists import WordList, read_words

log = logging.getLogger("ngramdb")


@dataclass(frozen=True)
class IngestReport:
    """The documents that a call added, replaced and skipped, and the corpus's new totals."""

    corpus: str
    added: int
    replaced: int
    unchanged: int
    sentences: int
    tokens: int
    types: int

    @classmethod
    def of(cls, entry: Entry, added: int, replaced: int = 0, unchanged: int = 0) -> "IngestReport":
        totals = (entry.sentences, entry.tokens, entry.types)
        return cls(entry.name, added, replaced, unchanged, *totals)


def ingest(
    store: Store,
    name: str,
    given: Input,
    options: SettingOptions,
    vocabulary: WordList | None = None,
    allow_duplicates: bool = False,
) -> IngestReport:
    store.check_writable()
    files, entry = given.files(store.path), catalogue.find(store, name)
    settings = _settings_for(entry, given, options)
    listed = _listed_words(store, entry, settings, vocabulary)
    plan = known_files.plan_files(store, entry, given, files, allow_duplicates)
    reading = given.settings_for(settings)

    def passages() -> Iterator[Passages]:
        yield from given.memory_passages(reading)
        for file, metadata, source in plan.to_read:
            yield from given.file_passages(
                file, reading.rules, not reading.marked, metadata, source
            )

    # Reading goes on while the transaction loads SQLAlchemy.
    reader = SentenceReader(reading)
    batches = prefetch(reader.read(passages()), 3)
    with closing(batches), store.transaction():
        if entry is None:
            entry = registry.create(store, name, settings, closed=listed is not None)
            if listed:
                add_words(store, entry, strings(listed))
        known_files.record(store, entry, plan)
        if plan.unchanged and not plan.to_read:
            return IngestReport.of(entry, 0, 0, plan.unchanged)

        size = sum(file.size for file, _, _ in plan.to_read)
        writer = CorpusWriter(store, entry)
        store.report("Reading", 0 if size else None)
        for batch in batches:
            writer.add(batch)
            if size:
                store.report("Reading", sum(file.bytes_read for file in files) / size)
            del batch
        if not writer.tokens and not plan.unchanged:
            raise no_tokens(given, entry.settings, [str(file) for file in files])
        reader.report_layouts()

        emptied = _spare_emptied(writer, plan)
        writer.remove(
            f"""SELECT id FROM _documents
            WHERE corpus = {entry.id} AND source IN (SELECT unnest($outdated::INTEGER[]))""",
            outdated=[source.id for earlier in plan.replaced.values() for source in earlier],
        )
        entry = writer.finish()
        replaced = store.value(
            f"""SELECT count(*) FROM _documents
            WHERE corpus = {entry.id} AND source IN (SELECT unnest($replacing::INTEGER[]))""",
            replacing=list(plan.replaced),
        )
        added = writer.documents - emptied - replaced
        return IngestReport.of(entry, added, replaced, plan.unchanged)


def _spare_emptied(writer: CorpusWriter, plan: known_files.Plan) -> int:
    """A file that has lost all its text keeps its stored documents, as a deleted one does.

    Gives the number of empty documents that were read from such files.
    """
    had_text = [id for id, earlier in plan.replaced.items() if any(e.tokens for e in earlier)]
    emptied, documents = writer.drop_empty_sources(had_text)
    for file, _, id in plan.to_read:
        if id in emptied:
            plan.unchanged += sum(source.documents for source in plan.replaced.pop(id))
            log.warning(
                "%s has no tokens now, so its stored text is kept. To drop it, use remove.", file
            )
    return documents


def no_tokens(given: Input, settings: Settings, files: list[str]) -> InputError:
    if given.paths is not None and not files:
        return InputError("there are no text files in the given paths, so there are no tokens.")
    where = files[0] if len(files) == 1 else "the input"
    return InputError(f"there are no tokens in {where} under {settings.spell('tokenizer')}.")


def _settings_for(entry: Entry | None, given: Input, options: SettingOptions) -> Settings:
    if given.is_token_stream:
        if options.get("sentences") not in (None, "none"):
            raise OptionError("a flat list of tokens has no sentences. Give a list of lists.")
        options = options | {"sentences": "none"}
    if entry is None:
        return Settings.choose(options, "words" if given.tokens is None else "whitespace")
    entry.require_sentences("ingest")
    entry.require_settings(options)
    return entry.settings


def _listed_words(
    store: Store, entry: Entry | None, settings: Settings, vocabulary: WordList | None
) -> list[str] | None:
    """The closed vocabulary, if one is given, which must be the corpus's own if that exists."""
    if vocabulary is None:
        return None
    special = {UNKNOWN_TOKEN, *settings.markers}
    listed = [w for w in read_words(vocabulary, settings, store.path) if w not in special]
    if entry is not None:
        held = store.rows(
            f"SELECT word FROM _words WHERE corpus = {entry.id} AND id >= {FIRST_WORD}"
        )
        if not entry.closed or {word for (word,) in held} != set(listed):
            raise OptionError(
                f"corpus '{entry.name}' was created with another --vocabulary, or none, and its "
                "settings are fixed.\nLeave the option out, or use another corpus."
            )
    return listed
