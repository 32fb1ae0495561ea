"""Text as a caller gives it: files, strings, tokens or a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.formats.metadata import DATE_ORDERS, Metadata, given_metadata, metadata_from_name
from ngramdb.formats.records.frames import Frame, frame_records
from ngramdb.formats.records.quoting import QUOTINGS
from ngramdb.formats.records.sheets import without_sheets
from ngramdb.formats.registry import FORMATS, reader_for
from ngramdb.formats.skipping import Skipped
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.locations import Location
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.person_lists import attach_person_lists
from ngramdb.runtime.files.reading import File
from ngramdb.text.passages import Passages, Reading, Weigh
from ngramdb.text.queries import checked_tokens
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

TokenInput = Sequence[str] | Iterable[Sequence[str]]


def check_file_options(options: SourceOptions) -> None:
    """Refuse `options` with a value that is none of the choices."""
    check_choice("`quoting`", options.quoting or "csv", QUOTINGS)
    check_choice("`dates`", options.dates or "dmy", DATE_ORDERS)


@dataclass(frozen=True)
class Upload:
    """As `paths`: a passing folder of copies, whose own path means nothing to their owner."""

    folder: Path

    def __fspath__(self) -> str:
        return str(self.folder)

    def name_of(self, path: Path) -> str:
        """A file's name within the upload."""
        return printable_path(path.relative_to(self.folder).as_posix())


@dataclass(eq=False)
class Input(SourceOptions):
    """A text, given in exactly one of four ways, with the options under which it is read."""

    paths: StrPath | Iterable[StrPath] | None = None
    texts: str | Iterable[str] | None = None
    tokens: TokenInput | None = None
    frame: "pd.DataFrame | Frame | None" = None
    _: KW_ONLY
    meta: Mapping[str, Any] | None = None
    meta_from_name: str | None = None
    skipped: Skipped = field(default_factory=Skipped)
    keeps_given_text: bool = False  # Whether batches are to have their lines as they were given.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_file_options(self)
        kinds = (self.paths, self.texts, self.tokens, self.frame)
        if sum(kind is not None for kind in kinds) != 1:
            raise UsageError("give the text in one way: as paths, or as `text`.")
        if self.meta_from_name is not None and self.paths is None:
            raise UsageError("`meta_from_name` needs files.")
        if self.paths is None:
            self._check_structure_options([])
        if self.tokens is not None:
            if isinstance(self.tokens, str):
                raise InputError("tokens= takes a list. Give a string as text.")
            self.tokens = cast(TokenInput, list(self.tokens))

    @classmethod
    def given_to(cls, command: object, **changes: Any) -> "Input":
        """The text and the reading options among a `command`'s arguments, with any `changes`."""
        names = [each.name for each in fields(cls) if hasattr(command, each.name)]
        return cls(**{name: getattr(command, name) for name in names} | changes)

    @property
    def is_token_stream(self) -> bool:
        """Whether `tokens` is one flat list."""
        return isinstance(next(iter(self.tokens or ()), None), str)

    @property
    def upload(self) -> Upload | None:
        """The `paths`, if they are an upload."""
        return self.paths if isinstance(self.paths, Upload) else None

    def settings_for(self, settings: Settings) -> Settings:
        """The settings under which this text is read into a corpus that has `settings`."""
        return settings if self.tokens is None else settings.for_tokens

    def files(
        self, store: Path | None, sheet: StrPath | None = None, outside: Sequence[Location] = ()
    ) -> list[File]:
        """The files that `paths` lead to, less the `store`, a metadata `sheet` and `outside`."""
        if self.paths is None:
            return []
        options = SourceOptions.of(self)
        found = find_files(self.paths, options, store, readable=FORMATS, outside=outside)
        for file in found:
            if self.upload and isinstance(file.path, Path):
                file.name = self.upload.name_of(file.path)
        files = without_sheets(found, sheet)
        attach_person_lists(files, may_look_on_disk=not self.upload)
        if self.text_column is not None and files and not any(reader_for(f).records for f in files):
            tables = ", ".join(suffix for suffix, each in FORMATS.items() if each.reader.records)
            raise OptionError(
                f"`text_column` applies to {tables} files, but {files[0]} is read as "
                "running text. Give it one of those extensions."
            )
        if files:
            self._check_structure_options(files)
        return files

    def _check_structure_options(self, files: list[File]) -> None:
        """Refuse `unit`, `skip` and `columns` if they apply to none of the `files`."""
        what = str(files[0]) if files else "text that comes from no file"
        if self.unit_name and not any(reader_for(file).has_units for file in files):
            raise OptionError(f"`unit` applies to XML, vertical and CoNLL-U files, not to {what}.")
        if self.names_to_skip and not any(reader_for(file).has_elements for file in files):
            raise OptionError(f"`skip` applies to XML and vertical files, not to {what}.")
        if self.columns and not any(reader_for(file).has_columns for file in files):
            raise OptionError(f"`columns` applies to .vrt and .vert files, not to {what}.")

    def file_metadata(self, file: File) -> Metadata:
        """The fields that `meta` and `meta_from_name` give to all of a `file`'s documents."""
        metadata = given_metadata(self.meta)
        if self.meta_from_name is not None:
            name = file.name
            if file.path and not self.upload:
                name = file.path.absolute().as_posix()
            metadata |= metadata_from_name(self.meta_from_name, name)
        return metadata

    def passages(
        self, files: Iterable[File], settings: Settings, whole: bool, limits_tokens: bool = True
    ) -> Iterator[Passages]:
        """Those of the text in memory and of `files`. If `whole`, a document is one passage.

        `limits_tokens` says that a record is bad if it has a token too long to be stored.
        """
        yield from self.memory_passages(settings, limits_tokens)
        for file in files:
            reading = Reading(
                file,
                settings.rules,
                self.skipped,
                exact=True,
                limits_tokens=limits_tokens,
                keeps_given_text=self.keeps_given_text,
            )
            yield from reading.of_file(whole)

    def memory_passages(
        self, settings: Settings, limits_tokens: bool = True, weigh: Weigh | None = None
    ) -> Iterator[Passages]:
        """The passages of the text that comes from no file. `weigh` is as in `Reading`."""
        nameless = File(None, "", SourceOptions.of(self))
        reading = Reading(
            nameless,
            settings.rules,
            self.skipped,
            given_metadata(self.meta),
            limits_tokens=limits_tokens,
            keeps_given_text=self.keeps_given_text,
            weigh=weigh,
        )
        if self.frame is not None:
            yield from reading.of_records(frame_records(self.frame, reading.column))
        if self.texts is not None:
            texts = self.texts
            if isinstance(texts, pa.Array | pa.ChunkedArray):
                texts = (each.as_py() for each in texts)
            for text in [texts] if isinstance(texts, str) else texts:
                cleaned = settings.rules.clean(text).removesuffix(settings.rules.dropped_end)
                read = reading.of_text(cleaned)
                yield read._replace(given=[text]) if self.keeps_given_text else read
        if self.tokens is not None:
            sentences: Any = [self.tokens] if self.is_token_stream else self.tokens
            if any(isinstance(sentence, str) for sentence in sentences):
                raise InputError("tokens= takes a list of tokens, or a list of such lists.")
            lines = (" ".join(checked_tokens(sentence, settings.rules)) for sentence in sentences)
            if settings.marked:
                yield reading.of_text("\n".join(lines))
            else:  # With no markers between them, sentences are kept apart as documents.
                yield from map(reading.of_text, lines)
