"""Give a model's lower-case word the capitals that its user wrote."""

from ngramdb.text.tokenizers.tokenizer import Tokenizer


def in_capitals(written: str) -> bool:
    """Whether a word is `written` in capitals, and does not merely start with one."""
    return written.isupper() and sum(map(str.isalpha, written)) > 1


def with_capitals_of(written: str, word: str, rules: Tokenizer) -> str:
    """The `word` with a first capital or in capitals, as the `written` one is, by these `rules`."""
    if not written[:1].isupper():
        return word
    capitals = len(word) if in_capitals(written) else 1
    start = word[:capitals].replace("i", "İ") if rules.dotless_i else word[:capitals]
    return start.upper() + word[capitals:]
