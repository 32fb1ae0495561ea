"""Tell whether the text of one subword piece goes on with a word of another's."""

from ngramdb.text.tokenizers.tokenizer import compiled
from ngramdb.text.tokenizers.words import SPACED_LETTER

# An underscore joins two words into one, as in `max_size`, but is no part of `_this_`.
_ENDS_IN_WORD = rf"(?r) [{SPACED_LETTER}\p{{M}}] _*"
_STARTS_IN_WORD = rf"_* [{SPACED_LETTER}\p{{M}}]"


def ends_in_word(text: bytes) -> bool:
    """Whether a letter after the `text` would go on with a word of it."""
    return bool(compiled(_ENDS_IN_WORD).match(text.decode(errors="replace")))


def starts_in_word(text: bytes) -> bool:
    """Whether the `text` would go on with a word that came just before it."""
    return bool(compiled(_STARTS_IN_WORD).match(text.decode(errors="replace")))
