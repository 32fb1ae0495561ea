"""Texts that are each one sentence, as a rescorer gives them, become what scoring would read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import Query
from ngramdb.errors import InputError
from ngramdb.runtime.arrays import are_filled, as_numpy, offsets_of, strings
from ngramdb.text.markers import escaped, strip_markers
from ngramdb.text.queries import checked_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens, tokenize, trimmed


def as_given(tokens: Sequence[str], settings: Settings) -> list[str]:
    """A caller's tokens. For a model of characters, white space is its own token."""
    space = settings.rules.space
    if space:
        tokens = [space if isinstance(t, str) and t.isspace() else t for t in tokens]
    return checked_tokens(tokens, settings.rules)


def sentence_tokens(text: Query, settings: Settings) -> Sequence[str]:
    """The tokens of one sentence, which is given as text or as tokens."""
    rules, start, end = settings.rules, settings.start_token, settings.end_token
    if not isinstance(text, str):
        if not isinstance(text, list | tuple | np.ndarray):
            raise InputError(f"a sentence is a string or a list of tokens, not {text!r:.40}.")
        text, rules = " ".join(as_given(list(text), settings)), settings.for_tokens.rules
    line = rules.clean(text)
    if (start in line or end in line) and settings.marked and not rules.space:
        line = strip_markers(strings([line]), settings.with_rules(rules))[0][0].as_py()
    tokens = rules.split(line if rules.reads_as_written else line.strip(rules.separators))
    if start in tokens or end in tokens or "\\" in line:
        return [escaped(token, settings.markers) for token in tokens]
    return tokens


def many_sentence_tokens(texts: list[Query], settings: Settings) -> Tokens:
    """The same for each, at once."""
    if not all(isinstance(text, str) for text in texts):
        lists = pa.array([sentence_tokens(text, settings) for text in texts], pa.list_(pa.string()))
        found = pc.dictionary_encode(lists.values)
        return Tokens(found.dictionary, as_numpy(found.indices), as_numpy(lists.offsets))
    rules = settings.rules
    # Cleaning would change nothing in most texts, and calling it for each is slow.
    lines = strings(
        [
            text if text.isascii() and "\r" not in text else rules.clean(text)
            for text in map(str, texts)
        ]
    )
    if settings.marked and not rules.space:
        lines = strip_markers(lines, settings)[0]
    lines = trimmed(lines, rules)
    is_filled = are_filled(lines)
    tokens, lengths = tokenize(lines.filter(is_filled), settings), np.zeros(len(texts), np.int64)
    lengths[is_filled] = tokens.lengths
    return replace(tokens, offsets=offsets_of(lengths))
