"""Where a side's records go: a folder of shards, one file, an open stream or a list."""

import os
from typing import IO, Any, NamedTuple

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError, OptionError
from ngramdb.formats.plain_text import PlainTextRewriter
from ngramdb.formats.registry import DELIMITED, FORMATS, PARQUET, PLAIN_TEXT, format_of
from ngramdb.formats.rewriting import Rewriter
from ngramdb.pipelines.blocks import Side
from ngramdb.runtime.files.atomic import check_replaceable
from ngramdb.runtime.files.locations import Location, location_of
from ngramdb.runtime.files.paths import BINARY_SUFFIXES, format_suffix, printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.remote.path import RemotePath

Target = StrPath | IO[bytes] | list[str]


class Outlet(NamedTuple):
    """A side, and the `target` that the user gave for it."""

    side: Side
    target: Target
    path: Location | None
    is_folder: bool

    @classmethod
    def of(cls, side: Side, target: Target, shards: list[Rewriter]) -> "Outlet":
        """The outlet for the records of these `shards`. One that cannot take them is refused."""
        path = path_of(target)
        if path and _is_folder(target, path, [shard.file for shard in shards]):
            return cls(side, target, path, is_folder=True)
        converted_to = _conversion(shards, side, path)
        return cls(side._replace(converted_to=converted_to), target, path, is_folder=False)


def path_of(target: Target) -> Location | None:
    """The path of a `target` that is a file or a folder. A URL that is only to read is refused."""
    path = location_of(target) if isinstance(target, str | os.PathLike) else None
    if isinstance(path, RemotePath):
        path.require_writable_scheme()
    return path


def _is_folder(target: Any, path: Location, files: list[File]) -> bool:
    """Whether the `target` of these `files` is a folder, or is to become one."""
    name = os.path.expanduser(target)
    if isinstance(path, RemotePath):
        if name.endswith("/") or path.url == path.root or path.is_dir():
            return True
        if path.is_file():
            return False
    elif os.path.exists(name) or name.endswith(("/", os.sep)):
        return os.path.isdir(name) or not os.path.exists(name)
    is_one_file = len(files) == 1 and files[0].is_named
    names_a_file = format_suffix(name) in {*FORMATS, *PLAIN_TEXT.suffixes, *BINARY_SUFFIXES}
    return not (is_one_file or names_a_file)


def _conversion(shards: list[Rewriter], side: Side, path: Location | None) -> str:
    """The extension of the format that the `shards` become in one file, or "" if they keep theirs.

    Records pass through unchanged, so the file's name must not promise another format. Only
    lines of plain text that gain fields can become the records of one.
    """
    first, option = shards[0], "`removed`" if side.is_removed else "`output`"
    if other := next((each for each in shards if type(each) is not type(first)), None):
        raise InputError(
            f"{first.file} and {other.file} differ in format. Give a folder as {option}."
        )
    if path is None:
        return ""
    check_replaceable(path)
    named = File(None, printable_path(path))
    source, promised = format_of(first.file), format_of(named)
    own = first.file.suffix if first.file.suffix in source.suffixes else source.suffixes[0]
    if promised is PLAIN_TEXT:  # Any extension that says nothing else suits a format of lines.
        if source is not PARQUET and named.suffix not in BINARY_SUFFIXES:
            return ""
    elif promised is source and (source is not DELIMITED or named.suffix == own):
        return ""
    takes_records = promised is not PLAIN_TEXT and promised.reader.rewriter is not None
    if isinstance(first, PlainTextRewriter) and side.added and takes_records:
        return named.suffix
    raise OptionError(
        f"the records of {first.file} stay {first.name}, which is not the format of "
        f"'{named.name}'. End the name in {own}."
    )
