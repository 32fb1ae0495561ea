"""The tokenizers by name."""

from ngramdb.tokenizers.alpha import Alpha
from ngramdb.tokenizers.chars import Chars
from ngramdb.tokenizers.tokenizer import Tokenizer
from ngramdb.tokenizers.whitespace import Whitespace
from ngramdb.tokenizers.words import Words

TOKENIZERS: dict[str, type[Tokenizer]] = {
    tokenizer.name: tokenizer for tokenizer in (Words, Alpha, Whitespace, Chars)
}
