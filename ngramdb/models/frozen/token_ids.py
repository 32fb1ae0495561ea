"""Spell a subword model's pieces by the tokenizer's ids, as speech decoders look them up."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import OptionError, check_choice
from ngramdb.models.frozen.form import Form
from ngramdb.runtime.arrays import strings
from ngramdb.text.ids import FIRST_WORD, NONE, UNKNOWN
from ngramdb.text.markers import escape
from ngramdb.text.settings import FILE_RESERVED, Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN

_NEMO_OFFSET = 100  # NeMo's DEFAULT_TOKEN_OFFSET, which puts every id past ASCII's white space.
_SURROGATES = range(0xD800, 0xE000)


def _nemo_character(id: int) -> str:
    if id + _NEMO_OFFSET in _SURROGATES:
        first, last = (_SURROGATES[end] - _NEMO_OFFSET for end in (0, -1))
        raise OptionError(
            f"NeMo has no spelling for the ids from {first:,} to {last:,}, since UTF-8 lacks their "
            f"characters, and this model has the piece {id:,}.\nUse `spell='ids'`."
        )
    return chr(id + _NEMO_OFFSET)


SPELLINGS: dict[str, Callable[[int], str]] = {"ids": str, "nemo": _nemo_character}


def check_spelling(spell: str, settings: Settings) -> None:
    """Refuse a `spell` that is not known, or a model whose tokens have no ids."""
    check_choice("`spell`", spell, SPELLINGS)
    if not isinstance(settings.rules, Subwords):
        raise OptionError(
            f"`spell` needs a subword model, but this one has {settings.spell('tokenizer')}.\n"
            "Give the SentencePiece or Hugging Face file as the `tokenizer` that reads its text."
        )


def spelled_by_id(form: Form, words: pa.Array, settings: Settings, spell: str) -> pa.Array:
    """The form's `words` as its ARPA file is to spell them. The form may gain a unigram."""
    assert isinstance(settings.rules, Subwords)
    pieces = escape(strings(settings.rules.model.tokens), settings.markers)
    ids = pc.index_in(words.cast(pa.string()), pieces).to_pylist()
    spelled = ["", *FILE_RESERVED[:2], UNKNOWN_TOKEN]
    for word, id in zip(words[FIRST_WORD:].to_pylist(), ids[FIRST_WORD:], strict=True):
        if word and id is None:
            raise OptionError(
                f"the model's word '{word}' is not one of its tokenizer's pieces, so it has no "
                "id.\nCheck the `tokenizer`, or list the pieces to keep as `vocabulary`."
            )
        spelled.append(SPELLINGS[spell](id) if word else "")
    if spell == "nemo" and ids[UNKNOWN] is not None and _has_seen_unknown(form):
        # NeMo's own reader refuses <unk> in a longer n-gram, and its training spells the unknown
        # piece like any other. Pieces that were never seen still need a <unk>, in a spare row.
        spelled[UNKNOWN], spelled[NONE] = SPELLINGS[spell](ids[UNKNOWN]), UNKNOWN_TOKEN
        first = form.layers[0]
        first.probability[NONE] = first.probability[UNKNOWN]
        first.backoff[NONE] = first.backoff[UNKNOWN]
    return strings(spelled)


def _has_seen_unknown(form: Form) -> bool:
    """Whether <unk> is in any n-gram above the first order. If so, it is in a bigram."""
    return len(form.layers) > 1 and any(
        UNKNOWN in contexts or UNKNOWN in words for _, contexts, words in form.rows(2)
    )
