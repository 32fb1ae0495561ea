"""Keep only the n-grams of some words. Those that stay keep their numbers, as in KenLM's filter."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import WordList
from ngramdb.errors import InputError
from ngramdb.formats.cleaning import BYTE_ORDER_MARK
from ngramdb.models.frozen.form import Form
from ngramdb.models.frozen.thawing import thawed
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Flags, as_numpy, strings
from ngramdb.text.ids import ABSENT, FIRST_WORD
from ngramdb.text.markers import escaped
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN
from ngramdb.text.tokenizers.whitespace import Whitespace
from ngramdb.text.wordlists import read_words

log = logging.getLogger("ngramdb")

_NAMED_IN_WARNING = 5


def words_to_keep(vocabulary: WordList, words: pa.Array, settings: Settings) -> Flags:
    """Which of a model's `words`, by id, are needed to score text made of the `vocabulary`.

    The markers, the unknown word and any other word in angle brackets always are. A warning says
    how many of the listed words the model lacks.
    """
    special = {UNKNOWN_TOKEN, *settings.markers}
    listed = [word for word in read_words(vocabulary, settings, None) if word not in special]
    words = words.cast(pa.string())
    if isinstance(settings.rules, Whitespace) and not settings.rules.normalises:
        words = pc.utf8_normalize(words, "NFC")  # As the list is.
    if isinstance(settings.rules, Whitespace) and settings.rules.keeps_bom:
        words = pc.replace_substring(words, BYTE_ORDER_MARK, "")  # The list has none.
    tokens = _tokens_of(listed, words, settings)
    wanted = strings(list({token for each in tokens for token in each}))
    known = set(wanted.filter(pc.is_in(wanted, words[FIRST_WORD:])).to_pylist())
    if not known:
        raise InputError("the model has none of the words that `vocabulary` lists.")
    lacking = [
        word
        for word, each in zip(listed, tokens, strict=True)
        if not each or not known.issuperset(each)
    ]
    if lacking:
        named = ", ".join(f"'{word[:40]}'" for word in lacking[:_NAMED_IN_WARNING])
        log.warning(
            "The model lacks %s of the %s listed words, and scores them as unknown: %s%s",
            f"{len(lacking):,}",
            f"{len(listed):,}",
            named,
            ", …" if len(lacking) > _NAMED_IN_WARNING else ".",
        )
    is_tag = pc.and_(pc.starts_with(words, "<"), pc.ends_with(words, ">"))
    is_kept: Flags = as_numpy(pc.or_(pc.is_in(words, wanted), is_tag))
    is_kept[:FIRST_WORD] = True
    return is_kept


def _tokens_of(listed: list[str], words: pa.Array, settings: Settings) -> list[list[str]]:
    """For each listed word, the tokens that stand for it in a model that has these `words`."""
    rules = settings.rules
    if isinstance(rules, Subwords):
        # Many a word is spelled like a piece, so only the whole list can tell which is meant.
        lists_pieces = rules.are_pieces([word for word in listed if word in rules.model.ids])
        are_tokens = [lists_pieces and word in rules.model.ids for word in listed]
    elif rules.marks_spaces:
        are_tokens = [False] * len(listed)
    else:
        are_tokens = pc.is_in(strings(listed), words).to_pylist()

    def split(word: str) -> list[str]:
        """It is split twice over, since its tokens may differ after a space."""
        return [escaped(token, settings.markers) for token in rules.split(f"{word} {word}")]

    return [
        [word] if is_token else split(word)
        for word, is_token in zip(listed, are_tokens, strict=True)
    ]


def restricted(form: Form, is_kept: Flags) -> Form:
    """The form with only the n-grams whose words are all kept. It is used up.

    `is_kept` is indexed by id. A last unigram that stands for any unseen word always stays.
    """
    first = form.layers[0]
    kept_words = np.ones(len(first), bool)
    kept_words[: len(is_kept)] = is_kept[: len(first)]
    kept = [kept_words]
    for n in range(2, len(form.layers) + 1):
        kept.append(form.space.array(len(form.layers[n - 1]), bool))
        for rows, contexts, words in form.rows(n):
            kept[-1][rows] = kept[-2].take(contexts) & kept_words.take(words)
    first.listed[~kept_words] = False
    first.probability[~kept_words] = 0
    first.backoff[~kept_words] = np.nan
    return form.with_only(kept)


def restricted_part(part: FrozenPart, is_kept: Flags, space: Workspace) -> FrozenPart:
    """The same for one part of a model, which stays a part. `is_kept` goes by the model's ids."""
    form = thawed(part.tables.plain(), space)
    if part.own_ids is not None:
        own = np.zeros(len(form.layers[0]), bool)
        own[part.own_ids[is_kept]] = True
        if part.absent_row != ABSENT:
            own[part.absent_row] = True
        is_kept = own
    return replace(part, tables=restricted(form, is_kept).tables(np.float32))
