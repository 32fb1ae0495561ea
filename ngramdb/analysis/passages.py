"""The runs that a text shares with a corpus, as they are written and where they stand.

The text is kept twice while it is read: as sentences with their tokens, and as the lines that were
given. A *block* is some sentences and the whole lines that they were made from: a paragraph, a
record, or one stored sentence. Only the blocks that have a run are read back.

A line's `key` holds its document's number and its own. A block is known by its first line's key.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.record_fields import FIELDS
from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of, ranges, strings
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS
from ngramdb.text.given_places import Blocks, given_places
from ngramdb.text.places import Places, chunk_places, token_places
from ngramdb.text.sentences import Batch
from ngramdb.text.tokens import Tokens

TOKENS_AT_ONCE = 500_000  # About how much of the text has its passages spelled in one step.
RUNS_AT_ONCE = 50_000  # How many passages are held as Python strings at a time.

_LINE_BITS = 32


class WrittenText:
    """Keeps a text that is compared with the corpus `entry`. It `is_stored` if it is a corpus's."""

    def __init__(self, session: Session, entry: Entry, is_stored: bool) -> None:
        self._session, self._entry, self._is_stored = session, entry, is_stored
        self._last_key = -1
        self._last_line_end = 0  # In the characters of its document, with its line break.
        session.temporary(
            "tested_text",
            "SELECT 0::BIGINT AS place, 0::BIGINT AS block, '' AS text, [''] AS tokens LIMIT 0",
        )
        session.temporary(
            "tested_lines", "SELECT 0::BIGINT AS key, 0::BIGINT AS start, '' AS text LIMIT 0"
        )

    def add(self, batch: Batch, places: Ints) -> None:
        """Keep the text's next `batch`, whose sentences start at these `places`."""
        block = _keys(batch.document, batch.line if self._is_stored else batch.paragraph)
        sentences = pa.table(
            {"place": places, "block": block, "text": batch.text, "tokens": batch.tokens.lists()}
        )
        self._session.run("INSERT INTO tested_text FROM written", written=sentences)

        keys = _keys(as_numpy(batch.lines["document"]), as_numpy(batch.lines["line"]))
        text = batch.lines["given" if "given" in batch.lines.column_names else "text"]
        seen = int(keys.searchsorted(self._last_key, "right"))  # A long text's batches share lines.
        keys, text = keys[seen:], text[seen:]
        if not len(keys):
            return
        document = keys >> _LINE_BITS
        offsets = offsets_of(as_numpy(pc.utf8_length(text)) + 1)
        starts = offsets[:-1] - offsets.take(document.searchsorted(document))
        starts[document == self._last_key >> _LINE_BITS] += self._last_line_end
        self._last_key = int(keys[-1])
        self._last_line_end = int(starts[-1] + offsets[-1] - offsets[-2])
        lines = pa.table({"key": keys, "start": starts, "text": text})
        self._session.run("INSERT INTO tested_lines FROM written", written=lines)

    def passages(self) -> Iterator[pa.Table]:
        """The rows of `overlap --passages`, from the table `runs`, in the order of the text."""
        session = self._session
        session.temporary(
            "passages",
            f"""SELECT start, document, sources.name AS source, tokens, fields AS "{FIELDS}"
            FROM runs
            JOIN tested USING (number)
            JOIN (
            SELECT row_number() OVER (ORDER BY id) - 1 AS source, name
            FROM {DOCUMENTS.of(self._entry)}
            ) sources USING (source)
            ORDER BY start""",
        )
        keys, places = session.arrays(
            "SELECT block, min(place) FROM tested_text GROUP BY block ORDER BY block"
        )
        # Each block has all its runs in one step, so that a long one is not read again and again.
        steps = places[np.diff(places // TOKENS_AT_ONCE, prepend=-1) > 0]
        keys, places = (np.append(each, np.iinfo(np.int64).max) for each in (keys, places))
        has_rows = False
        for low, high in zip(steps, np.append(steps, places[-1])[1:], strict=True):
            runs = session.table(
                f"FROM passages WHERE start >= {low} AND start < {high} ORDER BY start"
            )
            if len(runs):
                has_rows = True
                yield from self._spelled(runs, keys, places)
        if not has_rows:
            nothing = np.zeros(0, np.int64)
            yield _rows(session.table("FROM passages"), [], nothing, nothing)

    def _spelled(self, runs: pa.Table, keys: Ints, places: Ints) -> Iterator[pa.Table]:
        """The rows for some `runs`. Block i goes up to the next one's `keys` and `places`."""
        firsts = as_numpy(runs["start"])
        lasts = firsts + as_numpy(runs["tokens"]) - 1
        first_block, last_block = (
            places.searchsorted(ends, "right") - 1 for ends in (firsts, lasts)
        )
        # Later runs end later, so each adds only the blocks past those of the run before.
        first_new = np.maximum(first_block, np.append(0, last_block[:-1] + 1))
        blocks = ranges(first_new, last_block + 1 - first_new)

        sentences = self._session.table(
            f"""FROM tested_text
            SEMI JOIN wanted USING (block)
            WHERE place >= {places[blocks[0]]} AND place < {places[blocks[-1] + 1]}
            ORDER BY place""",
            wanted=pa.table({"block": keys[blocks]}),
        )
        written = self._in_sentences(sentences, firsts, lasts)
        first_sentences = as_numpy(sentences["block"]).searchsorted(keys[blocks])
        read = Blocks(written.text, written.origins[np.append(first_sentences, len(sentences))])
        given, block_starts = self._given(keys[blocks], keys[blocks + 1])
        start, end = given_places(
            read, given, written.start, written.end, self._entry.settings.markers
        )
        # From places among these blocks to places in each one's document.
        shifts = block_starts - given.bounds[:-1]
        start += shifts[blocks.searchsorted(first_block)]
        end += shifts[blocks.searchsorted(last_block)]
        for first in range(0, len(runs), RUNS_AT_ONCE):
            some = slice(first, first + RUNS_AT_ONCE)
            text = written._replace(start=written.start[some], end=written.end[some]).written()
            yield _rows(runs[some], text, start[some], end[some])

    def _in_sentences(self, sentences: pa.Table, firsts: Ints, lasts: Ints) -> Places:
        """Where runs stand in the `sentences`' text, given their first and last tokens' places."""
        lists, rules = sentences["tokens"].combine_chunks(), self._entry.settings.rules
        coded = pc.dictionary_encode(lists.values)
        tokens = Tokens(coded.dictionary, as_numpy(coded.indices), as_numpy(lists.offsets))
        places = as_numpy(sentences["place"])
        opening, closing = (places.searchsorted(ends, "right") - 1 for ends in (firsts, lasts))
        has_an_end = np.zeros(len(places), bool)
        has_an_end[opening] = has_an_end[closing] = True
        chunks = chunk_places(sentences["text"].combine_chunks(), rules)
        found = token_places(chunks, tokens, rules, has_an_end)
        return found._replace(
            start=found.start[tokens.offsets[opening] + firsts - places[opening]],
            end=found.end[tokens.offsets[closing] + lasts - places[closing]],
        )

    def _given(self, first_keys: Ints, stop_keys: Ints) -> tuple[Blocks, Ints]:
        """The lines between each pair of keys, and where each block starts in its document."""
        lines = self._session.table(
            f"FROM tested_lines WHERE key >= {first_keys[0]} AND key < {stop_keys[-1]} ORDER BY key"
        )
        keys = as_numpy(lines["key"])
        next_documents = _keys((first_keys >> _LINE_BITS) + 1, np.zeros_like(first_keys))
        firsts = keys.searchsorted(first_keys)
        sizes = keys.searchsorted(np.minimum(stop_keys, next_documents)) - firsts
        text = lines["text"].take(ranges(firsts, sizes))
        bounds = offsets_of(as_numpy(pc.utf8_length(text)) + 1)[offsets_of(sizes)]
        return Blocks("\n".join([*text.to_pylist(), ""]), bounds), as_numpy(lines["start"])[firsts]


def _keys(document: Ints, line: Ints) -> Ints:
    return document.astype(np.int64) << _LINE_BITS | line


def _rows(runs: pa.Table, text: list[str], start: Ints, end: Ints) -> pa.Table:
    """Rows of the table `passages`, in the command's columns."""
    named = {name: runs[name] for name in ("document", "source", "tokens")}
    return pa.table(
        named | {"text": strings(text), "start": start, "end": end, FIELDS: runs[FIELDS]}
    )
