"""Every kind of input as one stream of passages: runs of whole lines of a document."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.files.paths import StrPath
from ngramdb.files.reading import File, find_files
from ngramdb.limits import BATCH_CHARACTERS, MAX_LINE_BYTES
from ngramdb.readers.frames import frame_records
from ngramdb.readers.metadata import (
    DATE_ORDERS,
    Metadata,
    each_to_json,
    field_name,
    given_metadata,
    metadata_from_name,
    to_json,
    year_first,
)
from ngramdb.readers.quoting import QUOTINGS
from ngramdb.readers.reader import Records
from ngramdb.readers.registry import reader_for
from ngramdb.tokenizers.queries import checked_tokens
from ngramdb.tokenizers.settings import Settings
from ngramdb.tokenizers.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

TokenInput = Sequence[str] | Iterable[Sequence[str]]


class Passages(NamedTuple):
    """Each begins a document, or else there is one, which continues the document before."""

    texts: list[str]  # Lines joined by \n, with no final line end.
    names: Sequence[str | None]  # Text from no file has none, and is numbered.
    metadata: Sequence[str]
    source: int | None = None
    begin: bool = True
    are_records: bool = False

    @property
    def size(self) -> int:
        return sum(map(len, self.texts)) + sum(map(len, self.metadata))

    def within(self, size: int) -> Iterator["Passages"]:
        """The same, in parts that have at most so many characters or only one text."""
        half = len(self.texts) // 2
        if not half or self.size <= size:
            yield self
            return
        for part in (slice(half), slice(half, None)):
            own = self._replace(
                texts=self.texts[part], names=self.names[part], metadata=self.metadata[part]
            )
            yield from own.within(size)


@dataclass(frozen=True)
class Input:
    """Text as a caller gives it."""

    paths: StrPath | Iterable[StrPath] | None = None
    texts: str | Iterable[str] | None = None
    tokens: TokenInput | None = None
    frame: "pd.DataFrame | None" = None
    text_column: str | None = None
    encoding: str | None = None
    meta: Mapping[str, Any] | None = None
    meta_from_name: str | None = None
    quoting: str | None = None
    dates: str | None = None

    def __post_init__(self) -> None:
        check_choice("`quoting`", self.quoting or "csv", QUOTINGS)
        check_choice("`dates`", self.dates or "dmy", DATE_ORDERS)
        kinds = (self.paths, self.texts, self.tokens, self.frame)
        if sum(kind is not None for kind in kinds) != 1:
            raise UsageError("give the text in one way: as paths, or as `text`.")
        if self.meta_from_name is not None and self.paths is None:
            raise UsageError("`meta_from_name` needs files.")
        if self.tokens is not None:
            if isinstance(self.tokens, str):
                raise InputError("tokens= takes a list. Give a string as text.")
            object.__setattr__(self, "tokens", list(self.tokens))

    @property
    def is_token_stream(self) -> bool:
        """Whether `tokens` is one flat list."""
        return isinstance(next(iter(self.tokens or ()), None), str)

    def settings_for(self, settings: Settings) -> Settings:
        return settings if self.tokens is None else settings.for_tokens

    def files(self, store: Path | None) -> list[File]:
        if self.paths is None:
            return []
        files = find_files(self.paths, self.encoding, store)
        for file in files:
            file.text_column, file.quoting, file.dates = self.text_column, self.quoting, self.dates
        if self.text_column is not None and files and not any(reader_for(f).records for f in files):
            raise OptionError(
                "`text_column` applies to .csv, .tsv, .jsonl and .parquet files, "
                f"but {files[0]} is read as plain text. Give it one of those extensions."
            )
        return files

    def file_metadata(self, file: File) -> Metadata:
        metadata = given_metadata(self.meta)
        if self.meta_from_name is not None:
            name = file.path.absolute().as_posix() if file.path else file.name
            metadata |= metadata_from_name(self.meta_from_name, name)
        return metadata

    def file_passages(
        self,
        file: File,
        rules: Tokenizer,
        whole: bool,
        metadata: Metadata,
        source: int | None = None,
    ) -> Iterator[Passages]:
        """A file's passages. If `whole`, a document is always one passage."""
        name, reader = file.name if file.is_regular else None, reader_for(file)
        if reader.records:
            records = reader.records(file, field_name(file.text_column or "text"))
            yield from _record_passages(records, rules, name, source, metadata, file.dates)
        if not reader.text:
            return
        fields, begins, blocks = (
            _shared_json(metadata, file.dates, str(file)),
            True,
            reader.text(file),
        )
        for text in _whole(blocks, str(file)) if whole else _paragraph_blocks(blocks):
            yield Passages([rules.clean(text, str(file))], [name], [fields], source, begins)
            begins = False

    def memory_passages(self, settings: Settings) -> Iterator[Passages]:
        """The passages of the text that comes from no file."""
        metadata = given_metadata(self.meta)
        if self.frame is not None:
            records = frame_records(self.frame, self.text_column)
            yield from _record_passages(records, settings.rules, None, None, metadata, self.dates)
        fields = _shared_json(metadata, self.dates, "`meta`")

        def document(text: str) -> Passages:
            return Passages([_within_limit(text)], [None], [fields])

        if self.texts is not None:
            for text in [self.texts] if isinstance(self.texts, str) else self.texts:
                yield document(settings.rules.clean(text).removesuffix("\n"))
        if self.tokens is not None:
            sentences: Any = [self.tokens] if self.is_token_stream else self.tokens
            if any(isinstance(sentence, str) for sentence in sentences):
                raise InputError("tokens= takes a list of tokens, or a list of such lists.")
            lines = (" ".join(checked_tokens(sentence, settings.rules)) for sentence in sentences)
            if settings.marked:
                yield document("\n".join(lines))
            else:  # With no markers between them, sentences are kept apart as documents.
                yield from map(document, lines)


def _shared_json(metadata: Metadata, dates: str | None, origin: str) -> str:
    return to_json({key: year_first(v, dates, origin) for key, v in metadata.items()}, "`meta`")


def _record_passages(
    runs: Iterable[Records],
    rules: Tokenizer,
    name: str | None,
    source: int | None,
    shared: Metadata,
    dates: str | None,
) -> Iterator[Passages]:
    done = 0
    for origins, texts, fields in runs:
        fields |= {key: [value] * len(texts) for key, value in shared.items()}
        for key, values in fields.items() if dates else ():
            fields[key] = list(map(year_first, values, repeat(dates), origins))
        yield Passages(
            [text.removesuffix("\n") for text in map(rules.clean, texts, origins)],
            [name and f"{name}:{number}" for number in range(done + 1, done + 1 + len(texts))],
            each_to_json(fields, origins),
            source,
            are_records=True,
        )
        done += len(texts)


def _paragraph_blocks(blocks: Iterable[str]) -> Iterator[str]:
    """A file in blocks that end, where they can, at the end of a paragraph or a sentence."""
    text, is_first = "", True
    for block in blocks:
        if len(text) >= BATCH_CHARACTERS // 3:
            floor = len(text) // 2
            cut = _last(r"\n[^\S\n]*\n", text, floor) or _last(r"\w{4}[.!?]\W?\n", text, floor)
            cut = cut or len(text)
            yield text[: cut - 1]
            text, is_first = text[cut:], False
        text += block
        del block
    if text or is_first:
        text = text.removesuffix("\n")
        yield text


def _last(pattern: str, text: str, floor: int) -> int:
    """Where a match near the end of the text ends, or 0."""
    matches = list(re.compile(pattern).finditer(text, max(floor, len(text) - 2**15)))
    return matches[-1].end() if matches else 0


def _whole(read: Iterable[str], origin: str) -> Iterator[str]:
    blocks, size = [], 0
    for block in read:
        blocks.append(block)
        size += len(block) if block.isascii() else len(block.encode())
        if size > MAX_LINE_BYTES:
            raise InputError(
                f"{origin} is longer than {MAX_LINE_BYTES >> 20} MiB, the limit for a document "
                "under `sentences='none'`. Split it into several files."
            )
    text = "".join(blocks).removesuffix("\n")
    del blocks
    yield text


def _within_limit(text: str) -> str:
    if len(text) > MAX_LINE_BYTES:
        raise InputError(
            f"a text is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Give it in parts."
        )
    return text
