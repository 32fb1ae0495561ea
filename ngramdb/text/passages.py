"""Files and records as one stream of passages: runs of whole lines of a document."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import checked_text
from ngramdb.formats.metadata import Columns, Metadata, each_to_json, to_json, year_first
from ngramdb.formats.reader import Document, Reader
from ngramdb.formats.records.records import Records, Runs, text_column_of
from ngramdb.formats.registry import reader_for
from ngramdb.formats.skipping import Skipped
from ngramdb.formats.tagged import annotated
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import (
    BATCH_CHARACTERS,
    MAX_LINE_BYTES,
    MAX_RECORD_BYTES,
    MAX_TOKEN_CHARACTERS,
)
from ngramdb.text.tokenizers.tokenizer import Tokenizer

# Gives the weight of each record in a run of a file, or none if each counts once.
Weigh = Callable[[File, Records], Sequence[int]]


class Passages(NamedTuple):
    """Texts that each begin a document or, unless `begin`, one that continues the last."""

    texts: list[str]  # Lines joined by \n, less the tokenizer's `dropped_end`.
    names: Sequence[str | None]  # Text from no file has none, and is numbered.
    metadata: Sequence[str]
    source: int | None = None
    begin: bool = True
    are_records: bool = False
    are_annotated: bool = False  # Whether each line is an `annotated_line`.
    given: Sequence[
        str
    ] = ()  # The texts before they were cleaned, if the reader was asked for them.
    weights: Sequence[int] = ()  # The copies that each text stands for, if records are weighted.

    @property
    def size(self) -> int:
        """The characters of the texts and their metadata."""
        return sum(map(len, self.texts)) + sum(map(len, self.metadata))

    def within(self, size: int) -> Iterator["Passages"]:
        """The same, in parts that have at most so many characters or only one text."""
        half = len(self.texts) // 2
        if not half or self.size <= size:
            yield self
            return
        for part in (slice(half), slice(half, None)):
            own = self._replace(
                texts=self.texts[part],
                names=self.names[part],
                metadata=self.metadata[part],
                given=self.given[part],
                weights=self.weights[part],
            )
            yield from own.within(size)


@dataclass(frozen=True)
class Reading:
    """Makes the passages of one file, or of text in memory, for which a nameless file stands."""

    file: File
    rules: Tokenizer
    skipped: Skipped
    metadata: Metadata = field(default_factory=dict)
    source: int | None = None
    exact: bool = False  # Whether fields are only passed on, and so stay as they were written.
    limits_tokens: bool = True  # Whether a token that is too long to be stored spoils its record.
    keeps_given_text: bool = False  # Whether passages have `given`.
    weigh: Weigh | None = None  # Only counts are kept of such records, so they get no fields.

    def of_file(self, whole: bool) -> Iterator[Passages]:
        """The passages of the file. If `whole`, a document is always one passage."""
        passages = self._of_file(whole)
        if self.file.options.skip_bad:
            # Hold the file's start back, so that a bad file leaves no documents behind.
            held, size = [], 0
            try:
                while size < MAX_RECORD_BYTES and (each := next(passages, None)):
                    held.append(each)
                    size += each.size
            except InputError as error:
                self.skipped.add(error, is_file=True)
                return
            yield from held
            del held
        yield from passages
        self.file.bytes_read = self.file.size
        self.skipped.note_elements(self.file.options.names_to_skip, self.file.elements)
        self.skipped.words_outside_units += self.file.words_outside_units

    def of_text(self, text: str) -> Passages:
        """One `text` from memory as a document of its own."""
        if len(text) > MAX_LINE_BYTES:
            raise InputError(
                f"a text is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Give it in parts."
            )
        fields, is_tagged = self._fields({}, "`meta`"), self.file.options.tagged
        return Passages([self._clean(text, "the text")], [None], [fields], are_annotated=is_tagged)

    def of_records(self, runs: Runs) -> Iterator[Passages]:
        """A document for each record of the `runs`."""
        done = 0
        for run in runs:
            yield from self._of_run(run, done)
            done += len(run.origins) if isinstance(run, Records) else 1

    @property
    def column(self) -> str:
        """The name of the field that holds a record's text."""
        return text_column_of(self.file)

    def _of_file(self, whole: bool) -> Iterator[Passages]:
        file, reader, origin = self.file, reader_for(self.file), str(self.file)
        if reader.records:
            yield from self.of_records(reader.records(file, self.column))
            return
        for number, document in enumerate(self._documents(reader), 1):
            names = self._names([number]) if document.is_unit else [self._name]
            fields = [self._fields(document.fields, origin)]
            clean = self.rules.clean if document.is_annotated else self._clean
            blocks, end = document.blocks, "\n" if document.is_annotated else self.rules.dropped_end
            texts = _whole(blocks, end, origin) if whole else _paragraph_blocks(blocks, end)
            for place, text in enumerate(texts):
                yield Passages(
                    [clean(text, origin)],
                    names,
                    fields,
                    self.source,
                    begin=place == 0,
                    are_records=document.is_unit,
                    are_annotated=document.is_annotated or file.options.tagged,
                    given=[text] if self.keeps_given_text else (),
                )

    def _documents(self, reader: Reader) -> Iterator[Document]:
        """The file's documents, from any `reader` but one of records."""
        if reader.documents:
            yield from reader.documents(self.file)
        elif reader.annotated:
            for fields, lines, is_marked in reader.annotated(self.file):
                yield Document(fields, self._sound(lines), is_marked, is_annotated=True)
        elif reader.written and self.rules.reads_as_written:
            yield Document({}, reader.written(self.file), is_unit=False)
        elif reader.text:
            yield Document({}, reader.text(self.file), is_unit=False)

    def _of_run(self, run: Records | InputError, done: int) -> Iterator[Passages]:
        """`done` records came before. A run is halved until a bad record can be skipped alone."""
        try:
            if isinstance(run, InputError):
                raise run
            passages = self._of_sound_run(run, done)
        except InputError as error:
            if not self.file.options.skip_bad:
                raise
            if isinstance(run, InputError) or not (half := len(run.origins) // 2):
                self.skipped.add(error)
                return
            yield from self._of_run(run.part(slice(half)), done)
            yield from self._of_run(run.part(slice(half, None)), done + half)
        else:
            yield passages

    def _of_sound_run(self, run: Records, done: int) -> Passages:
        file, origins = self.file, run.origins
        weights = self.weigh(file, run) if self.weigh else ()
        fields: Columns = {}
        if self.weigh:
            texts = run.texts(self.column)
        else:
            texts, fields = run.texts_and_fields(self.column, exact=self.exact)
        if 0 in weights:  # Such a record's words must not even enter the vocabulary.
            texts = [text if weight else "" for text, weight in zip(texts, weights, strict=True)]
        fields |= {key: [value] * len(texts) for key, value in self.metadata.items()}
        if order := file.options.dates:
            for key, values in fields.items():
                fields[key] = list(map(year_first, values, repeat(order), origins))
        clean = self._clean if file.options.tagged else self.rules.clean
        given = texts if self.keeps_given_text else ()
        end = self.rules.dropped_end
        texts = [text.removesuffix(end) for text in map(clean, texts, origins)]
        if file.options.skip_bad and self.limits_tokens:  # Later, it would fail its whole batch.
            self._check_token_lengths(texts, origins)
        names = self._names(range(done + 1, done + 1 + len(texts)))
        metadata = each_to_json(fields, origins)
        return Passages(
            texts,
            names,
            metadata,
            self.source,
            are_records=True,
            are_annotated=file.options.tagged,
            given=given,
            weights=weights,
        )

    def _check_token_lengths(self, texts: list[str], origins: list[str]) -> None:
        for text, origin in zip(texts, origins, strict=True):
            is_long = len(text) > MAX_TOKEN_CHARACTERS
            if is_long and max(map(len, self.rules.split(text)), default=0) > MAX_TOKEN_CHARACTERS:
                raise token_too_long(origin)

    @cached_property
    def _name(self) -> str | None:
        return self.file.name if self.file.is_regular else None

    def _names(self, numbers: Iterable[int]) -> list[str | None]:
        name = self._name
        return [name and f"{name}:{number}" for number in numbers]

    def _clean(self, text: str, origin: str) -> str:
        text = self.rules.clean(text, origin)
        if self.file.options.tagged:
            return "\n".join(self._sound(annotated(checked_text(text), origin)))
        return text

    def _sound(self, lines: Iterable[str | InputError]) -> Iterator[str]:
        for line in lines:
            if isinstance(line, str):
                yield line
            elif self.file.options.skip_bad:
                self.skipped.add(line)
            else:
                raise line

    def _fields(self, own: Metadata, origin: str) -> str:
        fields = own | self.metadata
        return to_json(
            {k: year_first(v, self.file.options.dates, origin) for k, v in fields.items()}, "`meta`"
        )


def token_too_long(origin: str) -> InputError:
    """The error for a token at `origin` that is past the limit."""
    return InputError(
        f"{origin}: a token is longer than the limit of {MAX_TOKEN_CHARACTERS:,} characters. "
        "Is it really text?"
    )


def _paragraph_blocks(blocks: Iterable[str], dropped_end: str) -> Iterator[str]:
    """A file in blocks that end, where they can, at the end of a paragraph or a sentence."""
    text, is_first = "", True
    for block in blocks:
        if len(text) >= BATCH_CHARACTERS // 3:
            floor = len(text) // 2
            cut = _last(r"\n[^\S\n]*\n", text, floor) or _last(r"\w{4}[.!?]\W?\n", text, floor)
            cut = cut or len(text)
            yield text[: cut - len(dropped_end)]
            text, is_first = text[cut:], False
        text += block
        del block
    if text or is_first:
        text = text.removesuffix(dropped_end)
        yield text


def _last(pattern: str, text: str, floor: int) -> int:
    """Where a match near the end of the text ends, or 0."""
    matches = list(re.compile(pattern).finditer(text, max(floor, len(text) - 2**15)))
    return matches[-1].end() if matches else 0


def _whole(read: Iterable[str], dropped_end: str, origin: str) -> Iterator[str]:
    blocks, size = [], 0
    for block in read:
        blocks.append(block)
        size += len(block) if block.isascii() else len(block.encode())
        if size > MAX_LINE_BYTES:
            raise InputError(
                f"{origin} is longer than {MAX_LINE_BYTES >> 20} MiB, the limit for a document "
                "under `sentences='none'` or `sentences='documents'`. Split it into several files."
            )
    text = "".join(blocks).removesuffix(dropped_end)
    del blocks
    yield text
