"""Create the corpus that a file is imported into, before its order and markers are known."""

from dataclasses import replace

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import OptionError
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, START
from ngramdb.store.tables import WORDS
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.sentence_piece import SentencePiece
from ngramdb.text.tokenizers.whitespace import Whitespace


def begin(
    session: Session, name: str, kind: str, options: SettingOptions, like: Settings | None = None
) -> Entry:
    """Create an empty corpus of that `kind`. It reads text `like` that, or by the `options`."""
    settings = like or Settings.choose(options, "whitespace")
    if not settings.marked:
        settings = replace(settings, sentences="lines")
    return catalogue.create(session, name, settings, kind=kind)


def fitted(settings: Settings, words: list[str]) -> Settings:
    """Settings under which tokenised text can hold each of a file's words."""
    rules = settings.rules
    if isinstance(rules, Whitespace):
        return settings.with_rules(rules.fitted_to(words))
    if isinstance(rules, SentencePiece):
        return settings.with_rules(replace(rules, spells_unknown=True), settings.tokenizer)
    return settings


def settle(
    session: Session, entry: Entry, options: SettingOptions, longest: int, has_markers: bool
) -> Entry:
    """Fix the settings that the file decides."""
    order, mode = options.order or longest, options.sentences
    if order > longest:
        raise OptionError(
            f"`order` is {order}, but the longest n-grams given have {longest} words."
        )
    if mode is not None and (mode != "none") != has_markers:
        has = "has" if has_markers else "lacks"
        raise OptionError(f"the input {has} <s> and </s>, so it cannot be `sentences={mode!r}`.")
    settings = replace(entry.settings, order=order)
    if not has_markers:
        settings = replace(settings, sentences="none")
        WORDS.delete(session, entry, f"id IN ({START}, {END})")
    return replace(entry, settings=settings)
