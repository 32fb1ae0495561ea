"""Passages become batches of tokenised sentences."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.text.arrays import Flags, Ints, as_lists, as_numpy, strings
from ngramdb.text.layout import hard_wrapped
from ngramdb.text.limits import BATCH_CHARACTERS, MAX_TOKEN_CHARACTERS
from ngramdb.text.markers import strip_markers
from ngramdb.text.segmenter import segment
from ngramdb.text.settings import Settings
from ngramdb.text.sources import Document, Passage
from ngramdb.text.tokens import Tokens, tokenize

log = logging.getLogger("ngramdb")

_PASSAGES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Batch:
    """Consecutive sentences. Documents are numbered from 0 through the whole input."""

    documents: pa.Table  # Those that start here: number, name, source, metadata.
    lines: pa.Table  # Every line, blank ones too: document, line, text.
    document: Ints
    line: Ints
    text: pa.Array
    tokens: Tokens

    def document_names(self) -> pa.Array:
        """The names of the documents that start here; text from no file is numbered."""
        numbers = pc.add(self.documents["number"], 1).cast(pa.string())
        numbered = pc.utf8_replace_slice(numbers, 0, 0, "text-")
        return pc.coalesce(self.documents["name"], numbered).combine_chunks()


class SentenceReader:
    """Reads one input. With `by_line`, every line break ends a sentence."""

    def __init__(self, settings: Settings, *, by_line: bool = False) -> None:
        self._settings = settings
        self._by_line = by_line
        self._documents = 0
        self._layouts: Counter[bool] = Counter()
        # The document that the last batch ended in, which the next may continue.
        self._last = Document(None)
        self._last_line = 0
        self._last_wrapped = False

    def read(self, passages: Iterable[Passage], size: int = BATCH_CHARACTERS) -> Iterator[Batch]:
        group: list[Passage] = []
        characters = 0
        for passage in passages:
            characters += len(passage.text)
            if group and (characters > size or len(group) == _PASSAGES_AT_ONCE):
                yield self._batch(group)
                characters = len(passage.text)
            group.append(passage)
            del passage
        if group:
            yield self._batch(group)

    def report_layouts(self) -> None:
        """Say how `auto` read the documents."""
        ways = {True: "as hard-wrapped prose", False: "with each line break ending a sentence"}
        read = [
            f"{count:,} document{'s' * (count != 1)} {ways[wrapped]}"
            for wrapped, count in self._layouts.items()
            if count
        ]
        if read:
            log.info("--sentences auto read %s.", " and ".join(read))

    def _batch(self, passages: list[Passage]) -> Batch:
        """Turn the passages into a batch, emptying the list to free their text."""
        begins = np.array([passage.document is not None for passage in passages])
        started = [passage.document for passage in passages if passage.document is not None]
        split = pc.split_pattern(strings([passage.text for passage in passages]), "\n")
        passages.clear()

        known = started if begins[0] else [self._last, *started]
        first = self._documents - (not begins[0])
        document = np.repeat(np.cumsum(begins) - begins[0], np.diff(as_numpy(split.offsets)))
        line = np.arange(1, len(document) + 1) - np.searchsorted(document, document)
        if not begins[0]:
            line[document == 0] += self._last_line

        text, origin = self._sentences(split.values, document, continued=not begins[0])
        filled = as_numpy(pc.binary_length(text)) > 0
        text, origin = _keep(text, filled), origin[filled]
        tokens = tokenize(text, self._settings)
        too_long = as_numpy(pc.utf8_length(tokens.words)) > MAX_TOKEN_CHARACTERS
        if too_long.any():
            at = origin[tokens.holding(too_long)][0]
            raise InputError(
                f"'{known[document[at]].name or 'the text'}', line {line[at]}: a token is longer "
                f"than the limit of {MAX_TOKEN_CHARACTERS:,} characters. Is it really text?"
            )
        filled = tokens.lengths > 0
        tokens = replace(tokens, offsets=tokens.offsets[np.append(True, filled)])
        text, origin = _keep(text, filled), origin[filled]

        documents = pa.table(
            {
                "number": np.arange(self._documents, self._documents + len(started)),
                "name": strings([each.name for each in started]),
                "source": pa.array([each.source for each in started], pa.int32()),
                "metadata": strings([each.metadata for each in started]),
            }
        )
        self._documents += len(started)
        self._last, self._last_line = known[-1], int(line[-1])
        document += first
        lines = pa.table({"document": document, "line": line, "text": split.values})
        return Batch(documents, lines, document[origin], line[origin], text, tokens)

    def _sentences(self, lines: pa.Array, document: Ints, continued: bool) -> tuple[pa.Array, Ints]:
        """Trimmed sentences, some of them empty, and the index of each one's first line."""
        settings = self._settings
        opens = closes = np.zeros(len(lines), bool)
        if settings.marked and settings.tokenizer != "chars":
            lines, opens, closes = strip_markers(lines, settings)
        lines = pc.utf8_trim_whitespace(lines)
        if settings.sentences == "lines" or (self._by_line and not settings.marked):
            return lines, np.arange(len(lines))

        filled = as_numpy(pc.binary_length(lines)) > 0
        kept = np.flatnonzero(filled)
        if not len(kept):
            return lines, np.arange(len(lines))
        if not settings.marked:
            firsts = np.flatnonzero(np.diff(document[kept], prepend=-1))
            streams = as_lists(_keep(lines, filled), np.append(firsts, len(kept)))
            return pc.binary_join(streams, " "), kept[firsts]

        follows = np.append(False, (document[1:] == document[:-1]) & filled[:-1] & ~closes[:-1])
        continues = follows & ~opens & self._wrapped(lines, document, continued)[document]
        text, origin = segment(_keep(lines, filled), continues[kept], settings.language)
        return text, kept[origin]

    def _wrapped(self, lines: pa.Array, document: Ints, continued: bool) -> Flags:
        if self._by_line or self._settings.sentences == "prose":
            return np.full(document[-1] + 1, not self._by_line)
        if continued and document[-1] == 0:
            return np.array([self._last_wrapped])
        wrapped = hard_wrapped(lines, document)
        if continued:
            wrapped[0] = self._last_wrapped
        new = wrapped[int(continued) :]
        self._layouts.update({True: int(new.sum()), False: int((~new).sum())})
        self._last_wrapped = bool(wrapped[-1])
        return wrapped


def _keep(values: pa.Array, flags: Flags) -> pa.Array:
    return values if flags.all() else values.filter(flags)
