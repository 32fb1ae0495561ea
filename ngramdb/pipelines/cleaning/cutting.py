"""Take passages out of records' texts, and leave the rest as it was written."""

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints, strings
from ngramdb.text.places import chunk_places, token_places
from ngramdb.text.tokenizers.tokenizer import Tokenizer
from ngramdb.text.tokens import Tokens

# The two sides of a cut come together, and may make a new n-gram that must go too. A record that
# still has one after it has been cut so many times is removed whole.
MAX_CUTTINGS = 20


def without_ngrams(
    texts: pa.Array, tokens: Tokens, starts: Ints, n: int, rules: Tokenizer
) -> pa.Array:
    """The `texts` without their n-grams at the `starts`, which are sorted places in `tokens`.

    Each text must have one of those. The `rules` are those that made the tokens.
    """
    record = tokens.sentence_of(starts)
    opens = np.append(True, (np.diff(starts) > n) | (np.diff(record) > 0))
    first_tokens, last_tokens = starts[opens], starts[np.append(opens[1:], True)] + n - 1
    record = record[opens]

    places = token_places(chunk_places(texts, rules), tokens, rules)
    origins = places.origins[record]
    spans = np.stack([places.start[first_tokens] - origins, places.end[last_tokens] - origins], 1)
    spans_by_record = np.split(spans, record.searchsorted(np.arange(1, len(texts))))
    pairs = zip(texts.to_pylist(), spans_by_record, strict=True)
    return strings([_without(text, own.tolist()) for text, own in pairs])


def _without(text: str, spans: list[list[int]]) -> str:
    """The `text` less the characters of the `spans`, which are in order."""
    pieces: list[str] = []
    gap, done = "", 0  # The white space that is to follow the last piece, and where the next is.
    for start, end in [*spans, [len(text), len(text)]]:
        piece = text[done:start]
        if piece.strip():
            if done:
                piece = (
                    _joint(pieces[-1], gap, piece) + piece.lstrip() if pieces else piece.lstrip()
                )
            pieces.append(piece.rstrip())
            gap = piece[len(piece.rstrip()) :]
        else:
            gap = _wider(gap, piece)
        if start == end < len(text):  # Under subwords, a passage can be all white space.
            gap = "\n" if "\n" in gap else " "
        done = max(done, end)
    ends_in_a_passage = not text[spans[-1][1] :].strip()
    return "".join(pieces) + ("" if ends_in_a_passage else gap)


def _joint(before: str, gap: str, after: str) -> str:
    """What is to stand between two pieces, the first of which had the `gap` after it."""
    joint = _wider(gap, after[: len(after) - len(after.lstrip())])
    if not joint and before[-1].isalnum() and after[0].isalnum():
        return " "
    return joint


def _wider(first: str, second: str) -> str:
    """Of two stretches of white space, the one with more line breaks; or else the `second`."""
    if first.count("\n") > second.count("\n") or not second:
        return first
    return second
