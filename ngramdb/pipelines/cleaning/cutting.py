"""Take passages out of records' texts, and leave the rest as it was written."""

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints, strings
from ngramdb.text.given_places import Blocks, given_places
from ngramdb.text.places import chunk_places, token_places
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokens import Tokens

# The two sides of a cut come together, and may make a new n-gram that must go too. A record that
# still has one after it has been cut so many times is removed whole.
MAX_CUTTINGS = 20


def without_ngrams(
    texts: pa.Array, tokens: Tokens, starts: Ints, n: int, settings: Settings
) -> pa.Array:
    """The `texts` without their n-grams at the `starts`, which are sorted places in `tokens`.

    Each text must have one of those. The `settings` are those that made the tokens.
    """
    record = tokens.sentence_of(starts)
    opens = np.append(True, (np.diff(starts) > n) | (np.diff(record) > 0))
    first_tokens, last_tokens = starts[opens], starts[np.append(opens[1:], True)] + n - 1
    record = record[opens]

    rules = settings.rules
    chunks = chunk_places(texts, rules)
    if isinstance(rules, Subwords) and not rules.reads_as_written:
        # Pieces can be placed only in the very sentences that they were made from.
        given = Blocks(chunks.text, chunks.origins)
        start, end = _by_way_of_sentences(texts, given, first_tokens, last_tokens, settings)
    else:
        places = token_places(chunks, tokens, rules)
        start, end = places.start[first_tokens], places.end[last_tokens]
    spans = np.stack([start, end], axis=1) - chunks.origins[record, None]
    spans_by_record = np.split(spans, record.searchsorted(np.arange(1, len(texts))))
    pairs = zip(texts.to_pylist(), spans_by_record, strict=True)
    return strings([_without(text, own.tolist()) for text, own in pairs])


def _by_way_of_sentences(
    texts: pa.Array, given: Blocks, first_tokens: Ints, last_tokens: Ints, settings: Settings
) -> tuple[Ints, Ints]:
    """Where runs of the `texts`' tokens start and end in `given`, which has those end to end."""
    text_of_sentence, sentences, tokens = SentenceReader(settings).of_texts_as_read(texts)
    places = token_places(chunk_places(sentences, settings.rules), tokens, settings.rules)
    first_sentences = text_of_sentence.searchsorted(np.arange(len(texts) + 1))
    read = Blocks(places.text, places.origins[first_sentences])
    starts, ends = places.start[first_tokens], places.end[last_tokens]
    return given_places(read, given, starts, ends, settings.markers)


def _without(text: str, spans: list[list[int]]) -> str:
    """The `text` less the characters of the `spans`, which are in order."""
    pieces: list[str] = []
    gap = ""  # The white space since the last piece. It waits to be weighed against the next's.
    done = 0  # Where the last passage ended.
    for start, end in [*spans, [len(text), len(text)]]:
        piece = text[done:start]
        if piece.strip():
            if pieces:
                piece = _joint(pieces[-1], gap, piece) + piece.lstrip()
            elif done:  # The text began with a passage.
                piece = piece.lstrip()
            pieces.append(piece.rstrip())
            gap = piece[len(piece.rstrip()) :]
        else:
            gap = _wider(gap, piece)
        # A passage of subwords that are all white space may have been given no characters.
        if start == end < len(text):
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
