"""Say why a search found nothing: how its pattern was read, and what was probably meant.

The notes are warnings, which Python shows by default. They cost nothing unless a result is empty,
or its pattern looks like a regular expression.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from ngramdb.errors import CorpusError, InputError, OptionError
from ngramdb.search.counts import stored_uses
from ngramdb.search.cql import is_cql
from ngramdb.search.guesses import guesses, is_like_a_regex, regex_guesses
from ngramdb.search.lexicon import Lexicon
from ngramdb.search.matching import matches
from ngramdb.search.pattern import Pattern, Typed
from ngramdb.search.pieces import Slot
from ngramdb.search.steps import Group, can_pass, tests_of
from ngramdb.search.tree import Mark
from ngramdb.store.catalogue import TEXT

log = logging.getLogger("ngramdb")

_MOST_EXPLAINED = 3  # Of one call's patterns. The others are only counted.
_MOST_TOKENS_SHOWN = 8
_LONGEST_GUESSED = 200  # Characters


def explain_misses(patterns: Sequence[Pattern], limits: Mapping[str, object]) -> None:
    """Warn of patterns that gave nothing.

    `limits` has the options that may have left hits out, by name. Those not in use are false.
    """
    if not log.isEnabledFor(logging.WARNING):
        return
    in_use = [f"`{name}`" for name, value in limits.items() if value]
    for pattern in patterns[:_MOST_EXPLAINED]:
        typed = _quoted(pattern.typed.text)
        if in_use and has_hits(pattern):
            log.warning(
                "The corpus has %s, but nothing is left by %s.", typed, " and ".join(in_use)
            )
        else:
            log.warning("No hits for %s%s.%s", typed, _how_read(pattern), _advice(pattern))
    if others := len(patterns[_MOST_EXPLAINED:]):
        log.warning("No hits for %s more of the patterns.", f"{others:,}")


def explain_doubts(patterns: Iterable[Pattern]) -> None:
    """Warn of patterns that have hits, but would have more as the regular expressions they seem."""
    if not log.isEnabledFor(logging.WARNING):
        return
    patterns = list(patterns)
    for pattern in patterns[:_MOST_EXPLAINED]:
        _explain_idle_wildcard(pattern)
    for pattern in islice(filter(_is_in_doubt, patterns), _MOST_EXPLAINED):
        typed = pattern.typed
        lexicon = Lexicon(pattern.session, pattern.entry, typed.ignore_case)
        for guess in dict.fromkeys(regex_guesses(typed.text, lexicon)):
            if guess != typed.text and _has_more_hits(guess, pattern):
                log.warning(
                    "%s is not taken as a regular expression, but%s. Did you mean '%s'?",
                    _quoted(typed.text),
                    _how_read(pattern).removeprefix(","),
                    guess,
                )
                break


def _explain_idle_wildcard(pattern: Pattern) -> None:
    """Where `_ADJ*` stands for just the tag ADJ, its star was probably meant as a quantifier."""
    typed, lexicon = pattern.typed, Lexicon(pattern.session, pattern.entry)
    if not isinstance(typed.query, str) or typed.literal or typed.regex:
        return
    for tag in dict.fromkeys(re.findall(r"(?<!\S)_([A-Z]+)\*(?!\S)", typed.query)):
        layer = lexicon.layer_with_tag((tag,))
        if layer and len(lexicon.ids(layer, (tag, ""))) == 1:
            log.warning(
                "'_%s*' is one token whose tag begins so. For any number of them, write '(_%s)*'.",
                tag,
                tag,
            )


def _is_in_doubt(pattern: Pattern) -> bool:
    """Whether a word with a regular expression's marks was cut into tokens. This asks no query."""
    typed = pattern.typed
    if not isinstance(typed.query, str) or typed.literal or typed.regex:
        return False
    if typed.cql or is_cql(typed.query) or not pattern.is_fixed:
        return False
    words = typed.query.split()
    is_marked = any(is_like_a_regex(word) and re.search(r"\w", word) for word in words)
    return is_marked and max(pattern.lengths) > len(words) and len(typed.query) <= _LONGEST_GUESSED


def _has_more_hits(guess: str, pattern: Pattern) -> bool:
    other = _bound(pattern.typed._replace(query=guess), pattern)
    uses = _count_uses(other) if other else 0
    return uses > 0 and uses > _count_uses(pattern)


def _bound(guess: Typed, like: Pattern) -> Pattern | None:
    """A guess in another pattern's corpus, or None if the guess is no pattern there."""
    with suppress(CorpusError, InputError, OptionError):
        return Pattern.of(like.session, like.entry, **guess._asdict())
    return None


def _count_uses(pattern: Pattern) -> int:
    """The number of matches in the whole corpus, or 0 if it has no text to tell that from."""
    if (stored := stored_uses(pattern)) is not None:
        return stored
    if pattern.entry.kind != TEXT:
        return 0
    return sum(len(hits.start) for hits in matches(pattern, None))


def explained_if_empty(
    parts: Iterable[pa.Table], pattern: Pattern, limits: Mapping[str, object]
) -> Iterator[pa.Table]:
    """A result's parts. If they have no row, `explain_misses` follows, or else `explain_doubts`."""
    rows = 0
    for part in parts:
        rows += len(part)
        yield part
    if rows:
        explain_doubts([pattern])
    else:
        explain_misses([pattern], limits)


def has_hits(pattern: Pattern) -> bool:
    """Whether it matches anywhere. The text is read only if the words and counts cannot tell."""
    possible = [each for each in pattern.sequences if all(map(can_pass, tests_of(each)))]
    if not possible:
        return False
    pattern = replace(pattern, sequences=possible)
    if not pattern.entry.layer and (stored := stored_uses(pattern)) is not None:
        return stored > 0
    return pattern.entry.kind == TEXT and next(matches(pattern, None), None) is not None


def _how_read(pattern: Pattern) -> str:
    """How the pattern was read, as the rest of a sentence."""
    typed = pattern.typed
    if typed.cql or (is_cql(typed.text) and not (typed.literal or typed.regex)):
        return ", read as CQL, where a value is a regular expression for a whole token"
    if not pattern.is_fixed:
        return f", read as {_quoted(pattern.label)}"
    items = [item for item in pattern.reading.sequences[0] if item is not Mark.MAY_END]
    shown = [_quoted(_spelled(item, pattern)) for item in items[:_MOST_TOKENS_SHOWN]]
    listed = " ".join(shown) + (" …" if len(items) > len(shown) else "")
    reading = f", read as {len(items):,} tokens in a row: {listed}"
    if len(items) == 1:
        reading = f", read as the one token {listed}"
    if pattern.typed.regex:
        return f"{reading}, where a token is a regular expression for a whole word"
    if "*" in pattern.typed.text and not pattern.typed.literal:
        return f"{reading}, where * is any characters"
    return reading


def _spelled(item: Slot | Mark | Group[Slot], pattern: Pattern) -> str:
    assert not isinstance(item, Group)
    if isinstance(item, Mark):
        start, end = pattern.entry.settings.markers
        return start if item is Mark.OPENS else end
    return "|".join(map(str, item))


def _advice(pattern: Pattern) -> str:
    """A sentence that offers another search, which does have hits; or nothing."""
    typed = pattern.typed
    if not isinstance(typed.query, str) or len(typed.query) > _LONGEST_GUESSED:
        return ""
    if typed.cql:
        return ""
    if pattern.edges and Lexicon(pattern.session, pattern.entry).has(typed.query):
        return f" It is a piece of longer words, which '[word=\"{typed.query}\"]' finds."
    plain = typed._replace(literal=False, regex=False)
    if plain != typed:
        option = "`regex`" if typed.regex else "`literal`"
        return f" It has hits without {option}." if _would_hit(pattern, plain) else ""
    if re.search(r'"\s*[%;?*+{]', typed.query) and _would_hit(pattern, typed._replace(cql=True)):
        return " It has hits with `cql`."
    tried = {typed.query}
    for guess in guesses(typed.query, Lexicon(pattern.session, pattern.entry, typed.ignore_case)):
        if guess not in tried and _would_hit(pattern, typed._replace(query=guess)):
            return f" Did you mean '{guess}'?"
        tried.add(guess)
    if is_like_a_regex(typed.query) and _would_hit(pattern, typed._replace(regex=True)):
        return " As a regular expression it has hits, which concordance shows with `regex=True`."
    return ""


def _would_hit(pattern: Pattern, other: Typed) -> bool:
    """Whether another search of the pattern's corpus has hits."""
    guess = _bound(other, pattern)
    return guess is not None and has_hits(guess)


def _quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:59]}…'"
