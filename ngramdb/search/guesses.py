"""What may have been meant by a pattern that has no hits. No guess is checked here."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import compress

from ngramdb.errors import OptionError
from ngramdb.search.lexicon import Lexicon
from ngramdb.search.tree import Regex
from ngramdb.store.pages import WORD

_MOST_ALTERNATIVES = 8
_MOST_UNKNOWN_WORDS = 2
_LIKE_A_REGEX = re.compile(r"[?\[\\+^$(]|\.\*|\w\.\w")
_REGEX_WILDCARD = r"(\.|\\w|\\S)[*+]"

# Habits from other tools, and how each is written here.
_REWRITINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r'(?<!\S)"([^"\s]+)"(?!\S)', r"\1"),  # Words in quotation marks, as in CQL
    (r"""^["“”„'‘«]\s*(.+?)\s*["“”'’»]$""", r"\1"),  # A phrase in quotation marks
    (f"{_REGEX_WILDCARD}|%", "*"),  # The wildcards of regular expressions, and of SQL
    (r"(?<=[a-z])/(?=[A-Z]{2})", "_"),  # A tag, as in is/AUX
    (r"\s+OR\s+|(?<=\w)/(?=\w)", "|"),
    (r"([^\s()*]+)(\+|\{\d+,?\d*\})", r"(\1)\2"),  # A quantifier with no brackets
    (r"(?<!\S)(_[A-Z]+)\?", r"(\1)?"),
    (r"\[(\w+(?:,\w+)+)\]", lambda listed: listed[1].replace(",", "|")),  # Lists, as in CQPweb
    (r"(?<!\S)@(?!\S)", "*{0,1}"),  # AntConc's wildcards for words
    (r"(?<!\S)#(?!\S)", "*"),
    (r"\A([^()|]+ [^()|]+(?:\|[^()|]+)+)\Z", r"(\1)"),  # Phrases with a bar between them
    (r"\{(\w+)\}", r"\1"),  # A word that is no lemma
)


def guesses(text: str, lexicon: Lexicon) -> Iterator[str]:
    """Other patterns for the typed text, the likeliest first. Some may repeat, or be the text."""
    text = text.strip()
    for habit, ours in _REWRITINGS:
        text = re.sub(habit, ours, text)
        yield text
    if "pos" in lexicon.layers:
        yield re.sub(r"(?<!\S)(?=[A-Z]{2,}(?!\S))", "_", text)  # A tag without its _
    words = text.split()
    if is_like_a_regex(text):
        yield from _as_expressions(words, lexicon)
    if "-" in text:
        yield text.replace("-", " ")
    elif len(words) == 2:
        yield "-".join(words)
    yield from _respelled(words, lexicon)


def regex_guesses(text: str, lexicon: Lexicon) -> Iterator[str]:
    """What the text would mean as a regular expression, in patterns, the likeliest first."""
    text = re.sub(_REGEX_WILDCARD, "*", text.strip())
    yield text
    for guess in _as_expressions(text.split(), lexicon):
        if "|" in guess or "?" not in text:  # `why?` is a question, though it matches `why`.
            yield guess


def _as_expressions(words: list[str], lexicon: Lexicon) -> Iterator[str]:
    """In other concordancers ? is any one character, at the ends of a word too."""
    for reading in (words, [word.replace("?", ".") for word in words]):
        yield " ".join(_spelled_out(word, lexicon) for word in reading)


def _spelled_out(word: str, lexicon: Lexicon) -> str:
    """A regular expression as the few words that it matches. Anything else stays as it is."""
    if not is_like_a_regex(word):
        return word
    with suppress(OptionError):
        ids = lexicon.ids(WORD, Regex(word))
        if 0 < len(ids) <= _MOST_ALTERNATIVES:
            fitting = sorted(lexicon.words(WORD).take(ids).to_pylist())
            return "|".join(re.sub(r"([*|{}])", r"\\\1", each) for each in fitting)
    return word


def _respelled(words: list[str], lexicon: Lexicon) -> Iterator[str]:
    """With each plain word that the corpus lacks replaced: by a near one, or else by two."""
    plain = [word for word in dict.fromkeys(words) if word.isalpha()]
    unknown = list(compress(plain, ~lexicon.has_each(plain))) if plain else []
    if 0 < len(unknown) <= _MOST_UNKNOWN_WORDS:
        for replace in (lexicon.nearest, lexicon.as_two_words):
            replaced = {word: replace(word) or word for word in unknown}
            yield " ".join(replaced.get(word, word) for word in words)


def is_like_a_regex(text: str) -> bool:
    """Whether the text has marks that a regular expression gives a meaning, and is no CQL."""
    return _LIKE_A_REGEX.search(text) is not None and "=" not in text
