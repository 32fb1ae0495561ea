"""Passages become batches of tokenised sentences."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.formats.cleaning import checked_text
from ngramdb.runtime.arrays import Flags, Ints, are_filled, as_lists, as_numpy, strings
from ngramdb.runtime.calls import check
from ngramdb.runtime.limits import BATCH_CHARACTERS, MAX_TOKEN_CHARACTERS
from ngramdb.runtime.pool import in_parallel
from ngramdb.runtime.prefetch import prefetch
from ngramdb.text.annotations import annotated_sentences, given_tokens
from ngramdb.text.hyphens import rejoined
from ngramdb.text.layout import hard_wrapped
from ngramdb.text.markers import strip_markers
from ngramdb.text.passages import Passages, token_too_long
from ngramdb.text.segmenter import segment
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens, tokenize, trimmed

log = logging.getLogger("ngramdb")

PASSAGES_AT_ONCE = 200_000  # A batch ends once it has so many, however short they are.

_LAST_OF_LINE_END = re.compile(r"\n|\r(?!\n)")


@dataclass(frozen=True)
class Batch:
    """Consecutive sentences. Documents are numbered from 0 through the whole input."""

    documents: pa.Table  # Those that start here: number, name, source, metadata; perhaps weight.
    # Every line, blank ones too: document, line, text; and perhaps `given`, from before cleaning.
    lines: pa.Table
    document: Ints
    line: Ints
    paragraph: Ints  # With the document, it tells paragraphs apart. A record is all one.
    text: pa.Array
    tokens: Tokens
    layers: dict[str, Tokens] = field(default_factory=dict)  # A sentence may have none in one.
    among_records: bool = False  # Whether this batch or another of its text may have fields.

    def document_names(self) -> pa.Array:
        """The names of the documents that start here; text from no file is numbered."""
        numbers = pc.add(self.documents["number"], 1).cast(pa.string())
        numbered = pc.utf8_replace_slice(numbers, 0, 0, "text-")
        return pc.coalesce(self.documents["name"], numbered).combine_chunks()


class _Split(NamedTuple):
    """A batch before it is tokenised."""

    documents: pa.Table  # A row for each passage.
    begins: Flags
    lines: pa.Table
    text: pa.Array
    origin: Ints  # Each sentence's first line.
    paragraph: Ints  # Each line's.
    given: pa.Table | None  # Each sentence's words and layers, if the file has them.

    def within(self, size: int) -> Iterator["_Split"]:
        """The same, in parts of about so many bytes if it is one document's very long passage."""
        ends = np.cumsum(as_numpy(pc.binary_length(self.text)))
        if len(self.begins) > 1 or self.given or not len(ends) or ends[-1] <= 2 * size:
            yield self
            return
        firsts = np.flatnonzero(np.diff(ends // size, prepend=-1)).tolist()
        for first, last in pairwise([*firsts, len(ends)]):
            rows = np.arange(first, last)
            begins = self.begins & (first == 0)
            yield self._replace(begins=begins, text=self.text.take(rows), origin=self.origin[rows])


class SentenceReader:
    """Reads one input. With `by_line`, every line break ends a sentence.

    `limits_tokens` refuses a token that is too long to be stored.
    """

    def __init__(
        self, settings: Settings, *, by_line: bool = False, limits_tokens: bool = True
    ) -> None:
        self._limits_tokens = limits_tokens
        self._settings = settings
        self._by_line = by_line
        self._documents = 0
        self._layouts: Counter[bool] = Counter()
        # Of the document that the last batch ended in, which the next may continue.
        self._last_line = 0
        self._last_wrapped = False

    def read(
        self,
        passages: Iterable[Passages],
        size: int = BATCH_CHARACTERS,
        *,
        whole: bool = False,
        threads: int = 1,
    ) -> Iterator[Batch]:
        """One thread finds a batch's sentences while this one tokenises the batch before.

        With `whole` or `by_line`, a passage lies in one batch however long it is.
        """
        with closing(prefetch(map(self._split, _groups(passages, size)))) as splits:
            parts = (
                part
                for each in splits
                for part in ([each] if whole or self._by_line else each.within(size))
            )
            yield from in_parallel(self._tokenised, parts, threads)

    def of_texts(self, texts: pa.Array) -> tuple[Ints, Tokens]:
        """The sentences of texts that are each a document, and which text each is from."""
        document, _, tokens = self.of_texts_as_read(texts)
        return document, tokens

    def of_texts_as_read(self, texts: pa.Array) -> tuple[Ints, pa.Array, Tokens]:
        """As `of_texts`, with each sentence's text as the tokenizer was given it."""
        texts, rules = texts.fill_null(""), self._settings.rules
        needs_cleaning = pc.invert(pc.string_is_ascii(texts))
        if b"\r" in bytes(texts.buffers()[2] or b""):
            needs_cleaning = pc.or_(needs_cleaning, pc.match_substring(texts, "\r"))
        if unclean := texts.filter(needs_cleaning).to_pylist():
            texts = pc.replace_with_mask(
                texts, needs_cleaning, strings(list(map(rules.clean, unclean)))
            )
        lines = pc.split_pattern(texts, "\n")
        document = np.repeat(np.arange(len(texts)), np.diff(as_numpy(lines.offsets)))
        text, origin, _ = self._sentences(lines.values, document, document, continued=False)
        filled = are_filled(text)
        text = _keep(text, filled)
        tokens, has_tokens = tokenize(text, self._settings).filled()
        return document[origin[filled][has_tokens]], _keep(text, has_tokens), tokens

    def report_layouts(self) -> None:
        """Say how `auto` read the documents."""
        ways = {
            True: "as hard-wrapped prose",
            False: "with sentences ending at stops and line breaks",
        }
        read = [
            f"{count:,} {'document' if count == 1 else 'documents'} {ways[wrapped]}"
            for wrapped, count in self._layouts.items()
            if count
        ]
        if read:
            log.info("`sentences='auto'` read %s.", " and ".join(read))

    def _split(self, group: list[Passages]) -> _Split:
        """Find the passages' sentences, emptying the list to free their text."""
        passage = np.repeat(np.arange(len(group)), [len(each.texts) for each in group])
        begins = np.array([each.begin for each in group])[passage]
        # The number of the batch's first document, and each passage's counted from that.
        first = self._documents if begins[0] else self._documents - 1
        numbers = np.cumsum(begins) - begins[0]
        documents = pa.table(
            {
                "number": first + numbers,
                "name": strings([name for each in group for name in each.names]),
                "source": pa.array([each.source for each in group], pa.int32()).take(passage),
                "metadata": strings([fields for each in group for fields in each.metadata]),
            }
        )
        if group[0].weights:
            weights = [weight for each in group for weight in each.weights]
            documents = documents.append_column("weight", pa.array(weights, pa.int64()))
        split = self._lines([text for each in group for text in each.texts])
        sizes = np.diff(as_numpy(split.offsets))
        is_record = np.repeat(np.array([each.are_records for each in group])[passage], sizes)
        are_annotated = group[0].are_annotated
        given_lines = None
        if group[0].given and not (are_annotated or self._settings.rules.reads_as_written):
            given_lines = _given_lines(group)
        group.clear()

        document = np.repeat(numbers, sizes)
        line = np.arange(1, len(document) + 1) - np.searchsorted(document, document)
        if not begins[0]:
            line[document == 0] += self._last_line
        self._documents += int(begins.sum())
        self._last_line = int(line[-1])

        written, given = split.values, None
        if are_annotated:
            as_streams = self._settings.reads_whole_documents and not self._by_line
            written, text, origin, given = annotated_sentences(written, document, as_streams)
            continues = np.zeros(len(line), bool)
        else:
            place = np.repeat(np.arange(len(sizes)), sizes)
            text, origin, continues = self._sentences(written, document, place, not begins[0])
        continues |= is_record & (line > 1)
        # A paragraph is known by its first line.
        paragraph = line[np.maximum.accumulate(np.where(continues, 0, np.arange(len(line))))]
        filled = are_filled(text)
        lines = pa.table({"document": first + document, "line": line, "text": written})
        if given_lines is not None:
            lines = lines.append_column("given", given_lines)
        return _Split(
            documents, begins, lines, _keep(text, filled), origin[filled], paragraph, given
        )

    def _lines(self, texts: list[str]) -> pa.Array:
        """A list of each text's lines."""
        if self._by_line and self._settings.rules.reads_as_written:
            # These texts still have all their line ends, and none is part of a line.
            texts = [checked_text(text).removesuffix("\n") for text in texts]
        return pc.split_pattern(strings(texts), "\n")

    def _tokenised(self, split: _Split) -> Batch:
        documents, begins, lines, text, origin, paragraph, given = split
        document, line = as_numpy(lines["document"])[origin], as_numpy(lines["line"])[origin]
        if given and not self._settings.rules.marks_spaces:
            tokens, layers = given_tokens(given, self._settings)
        else:
            tokens, layers = tokenize(text, self._settings), {}
        too_long = as_numpy(pc.utf8_length(tokens.words)) > MAX_TOKEN_CHARACTERS
        if self._limits_tokens and too_long.any():
            at = tokens.holding(too_long).argmax()
            name = documents["name"][as_numpy(documents["number"]).searchsorted(document[at])]
            raise token_too_long(f"'{name.as_py() or 'the text'}', line {line[at]}")
        tokens, filled = tokens.filled()
        started = documents.filter(begins)
        places = document[filled], line[filled], paragraph[origin[filled]]
        return Batch(started, lines, *places, _keep(text, filled), tokens, layers)

    def _sentences(
        self, lines: pa.Array, document: Ints, passage: Ints, continued: bool
    ) -> tuple[pa.Array, Ints, Flags]:
        """Trimmed sentences (some empty), each one's first line, and which lines run on."""
        settings = self._settings
        opens = closes = continues = np.zeros(len(lines), bool)
        as_documents = settings.reads_whole_documents and not self._by_line
        # CCNet's rules delete line breaks, so the spaces beside them decide where words end.
        if as_documents and (settings.follows_ccnet or settings.rules.reads_as_written):
            text, firsts = _joined(lines, document, "\n")
            return trimmed(text, settings.rules), firsts, continues
        if settings.marked and not settings.rules.space:
            lines, opens, closes = strip_markers(lines, settings)
        lines = trimmed(lines, settings.rules)
        if settings.sentences == "lines" or (self._by_line and settings.reads_whole_documents):
            return lines, np.arange(len(lines)), continues

        filled = are_filled(lines)
        kept = np.flatnonzero(filled)
        if not len(kept):
            return lines, np.arange(len(lines)), continues
        if as_documents:
            text, firsts = _joined(_keep(lines, filled), document[kept], " ")
            return text, kept[firsts], continues

        follows = np.append(False, (document[1:] == document[:-1]) & filled[:-1] & ~closes[:-1])
        continues = follows & ~opens & self._wrapped(lines, document, continued)[document]
        # What stands before each line: 0 for a paragraph's break, 1 for a space, 2 for nothing.
        lines, gaps = _keep(lines, filled), continues[kept].astype(np.int8)
        if settings.rules.rejoins and gaps.any():
            lines, is_glued = rejoined(lines, continues[kept], passage[kept])
            gaps += is_glued
        text, origin = segment(lines, strings(["\n\n", " ", ""]).take(gaps), settings)
        return text, kept[origin], continues

    def _wrapped(self, lines: pa.Array, document: Ints, continued: bool) -> Flags:
        """Which documents are hard-wrapped. If `continued`, the first began in the last batch."""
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


def _groups(passages: Iterable[Passages], size: int) -> Iterator[list[Passages]]:
    """The passages of each batch: up to `size` characters, and all annotated or none."""
    group: list[Passages] = []
    characters = texts = 0
    for whole in passages:
        check()
        for part in whole.within(size):
            own = part.size
            is_full = characters + own > size or texts >= PASSAGES_AT_ONCE
            if group and (is_full or part.are_annotated != group[0].are_annotated):
                yield group
                group, characters, texts = [], 0, 0
            group.append(part)
            characters, texts = characters + own, texts + len(part.texts)
        del whole, part
    if group:
        yield group


def _given_lines(group: list[Passages]) -> pa.Array:
    """The passages' lines as they were before cleaning. One that ended in CR LF keeps its CR."""
    lines: list[str] = []
    for each in group:
        for text, given in zip(each.texts, each.given, strict=True):
            lines += _LAST_OF_LINE_END.split(given)[: text.count("\n") + 1]
    return strings(lines)


def _joined(lines: pa.Array, document: Ints, gap: str) -> tuple[pa.Array, Ints]:
    """Each document's lines as one text with `gap` between them, and the index of its first."""
    firsts = np.flatnonzero(np.diff(document, prepend=-1))
    return pc.binary_join(as_lists(lines, np.append(firsts, len(lines))), gap), firsts


def _keep(values: pa.Array, flags: Flags) -> pa.Array:
    return values if flags.all() else values.filter(flags)
