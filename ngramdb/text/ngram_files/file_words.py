"""What another toolkit's file decides about its model: spellings, ids and reading settings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError, OptionError
from ngramdb.runtime.arrays import Ints, as_numpy, strings
from ngramdb.text.cutting import Words
from ngramdb.text.ids import END, FIRST_WORD, START
from ngramdb.text.ngram_files.spelling import Capitals, from_file
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.sentence_piece import SentencePiece
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN
from ngramdb.text.tokenizers.whitespace import Whitespace

_NOT_PLAIN = "[^!-~]"  # No tokenizer respells a word of visible ASCII characters.


class FileWords(NamedTuple):
    """A file's vocabulary, as a model holds it."""

    settings: Settings  # How the model reads text.
    words: pa.Array  # By id. An unused id has the empty string, and <unk> is always there.
    ids: Ints  # Of each word that the file lists. Two are equal only if their words are.


def words_of_file(
    listed: pa.Array, order: int, origin: str, options: SettingOptions, like: Settings | None = None
) -> FileWords:
    """The vocabulary and the settings of a model whose file does not say how to read text.

    The markers and <unk> get their usual ids, and other words follow in the order of the file.
    A word is spelled as queries will spell it, unless that would make two words one.

    Args:
        listed: The file's words, as it spells them. None is empty.
        order: The length of its longest n-grams. The settings have any lower `options.order`.
        origin: What messages call the file.
        options: The reading options that the user gave.
        like: The settings of a model beside it, which take the place of the `options`.
    """
    distinct, places = Words.of(listed).distinct()
    words, settings = _spelled(distinct, initial_settings(options, like), origin)
    special = strings(["", *settings.markers, UNKNOWN_TOKEN])
    ids = as_numpy(pc.index_in(words, special).fill_null(FIRST_WORD)).astype(np.int32)
    is_ordinary = ids == FIRST_WORD
    ids[is_ordinary] += np.arange(np.count_nonzero(is_ordinary), dtype=np.int32)
    has_markers = END in ids
    if START in ids and not has_markers:
        raise InputError(f"{origin} has <s> but no </s> among its 1-grams.")
    if not has_markers:
        special = strings(["", "", "", UNKNOWN_TOKEN])
    by_id = pa.concat_arrays([special, words.filter(is_ordinary)])
    return FileWords(settled(settings, options, order, has_markers), by_id, ids.take(places))


def initial_settings(options: SettingOptions, like: Settings | None = None) -> Settings:
    """The settings before a file is read: `like` those, or by the `options`, and with markers."""
    settings = like or Settings.choose(options, Whitespace.name)
    return settings if settings.marked else replace(settings, sentences="lines")


def fitted(settings: Settings, words: list[str]) -> Settings:
    """The `settings`, changed so that tokenised text can hold each of a file's `words`."""
    rules = settings.rules
    if isinstance(rules, Whitespace):
        return settings.with_rules(rules.fitted_to(words))
    if isinstance(rules, SentencePiece):
        return settings.with_rules(replace(rules, spells_unknown=True), settings.tokenizer)
    return settings


def settled(
    settings: Settings, options: SettingOptions, longest: int, has_markers: bool
) -> Settings:
    """The `settings` for a file with those `longest` n-grams, unless the `options` gainsay it."""
    order, mode = options.order or longest, options.sentences
    if order > longest:
        raise OptionError(
            f"`order` is {order}, but the longest n-grams given have {longest} words."
        )
    if mode is not None and (mode != "none") != has_markers:
        has = "has" if has_markers else "lacks"
        raise OptionError(f"the input {has} <s> and </s>, so it cannot be `sentences={mode!r}`.")
    return replace(settings, order=order, sentences=settings.sentences if has_markers else "none")


def _spelled(listed: pa.Array, settings: Settings, origin: str) -> tuple[pa.Array, Settings]:
    """Distinct words as the model spells them, and the settings under which text matches them."""
    words = Capitals(origin).lowered(listed)
    is_unusual = pc.match_substring_regex(words, _NOT_PLAIN)
    unusual, plain = words.filter(is_unusual).to_pylist(), words.filter(pc.invert(is_unusual))
    # A few characters have a plain normal form, so an unusual word can clash with a plain one.
    normal = [Whitespace().clean(word) for word in unusual]
    rivals = plain.filter(pc.is_in(plain, strings(normal))).to_pylist()
    settings = fitted(settings, unusual + rivals)

    taken, originals, clean = {*unusual, *rivals}, [], settings.rules.clean
    for index, word in enumerate(unusual):
        if (typed := clean(word)) and typed not in taken:
            taken.add(typed)
            originals.append(word)
            unusual[index] = typed
    if originals:
        words = pc.replace_with_mask(words, is_unusual, strings(unusual))
    if isinstance(settings.rules, Whitespace):
        settings = settings.with_rules(replace(settings.rules, file_spellings=" ".join(originals)))

    if settings.lowercase:
        with_capitals = sum(word != word.lower() for word in unusual)
        with_capitals += len(plain.filter(pc.not_equal(plain, pc.ascii_lower(plain))))
        if 2 * with_capitals > len(words):
            raise OptionError(
                f"most words of {origin} have capitals, so lower-cased text would never "
                "match them. Give `lowercase=False`."
            )
    return from_file(words, settings), settings
