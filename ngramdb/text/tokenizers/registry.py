"""The tokenizers by name."""

from ngramdb.errors import OptionError, did_you_mean
from ngramdb.runtime.files.paths import format_suffix
from ngramdb.text.tokenizers.alpha import Alpha
from ngramdb.text.tokenizers.chars import Chars
from ngramdb.text.tokenizers.hugging_face import HUB, HuggingFace
from ngramdb.text.tokenizers.sentence_piece import SentencePiece
from ngramdb.text.tokenizers.tokenizer import Tokenizer
from ngramdb.text.tokenizers.user_pattern import UserPattern
from ngramdb.text.tokenizers.whitespace import Whitespace
from ngramdb.text.tokenizers.words import Words

TOKENIZERS: dict[str, type[Tokenizer]] = {
    tokenizer.name: tokenizer for tokenizer in (Words, Alpha, Whitespace, Chars)
}
_BY_SUFFIX = {".json": HuggingFace, ".model": SentencePiece, ".spm": SentencePiece}


def kind_of(name: str) -> type[Tokenizer]:
    """A trained tokenizer is named by its file, or by its model on the Hub."""
    name = str(name)
    found = TOKENIZERS.get(name) or (UserPattern if name == UserPattern.name else None)
    found = found or (HuggingFace if name.startswith(HUB) else _BY_SUFFIX.get(format_suffix(name)))
    if found is None:
        raise OptionError(
            f"`tokenizer` cannot be '{name}'.{did_you_mean(name, TOKENIZERS)}\n"
            f"Choose from: {', '.join(TOKENIZERS)}. Or give a tokenizer.json, a SentencePiece "
            f".model file, or {HUB}NAME for a model on Hugging Face."
        )
    return found
