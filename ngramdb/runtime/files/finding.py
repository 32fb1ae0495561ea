"""Find the files that paths name, in folders, archives and buckets too."""

import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError, did_you_mean
from ngramdb.runtime.files.archives import ARCHIVES, Shelf, members
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.files.locations import Location, location_of
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import (
    BINARY_SUFFIXES,
    format_suffix,
    log_paths,
    printable_path,
)
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.remote.path import RemotePath
from ngramdb.runtime.files.unread_formats import UNREAD_FORMATS

log = logging.getLogger("ngramdb")

_NOT_PLAIN_TEXT = {*BINARY_SUFFIXES, *UNREAD_FORMATS}
# How hidden files' names begin. With `~$`, Office marks a document as open.
_HIDDEN_STARTS = (".", "~$", "__MACOSX")
# What Windows, macOS and file servers put in folders and do not show, in lower case.
_HIDDEN_NAMES = {
    "$recycle.bin",
    "@eadir",
    "desktop.ini",
    "ehthumbs.db",
    "ehthumbs_vista.db",
    "icon\r",
    "lost+found",
    "system volume information",
    "thumbs.db",
}
# Windows' notes about a file, which become files of their own when it is copied to Linux.
_HIDDEN_ENDS = ("Zone.Identifier", ":encryptable")


def find_files(
    paths: StrPath | Iterable[StrPath],
    options: SourceOptions | None = None,
    store: Path | None = None,
    *,
    readable: Container[str] = (),
    outside: Sequence[Location] = (),
) -> list[File]:
    """The files in the order given, each once, with a folder's files in order of name.

    Each is to be read under the `options`. `readable` has the extensions of the binary formats
    that are wanted from a folder. The `store` and the folders `outside` are passed over.
    """
    options = options or SourceOptions()
    found: dict[object, File] = {}
    shelf, avoided = Shelf(), {folder.resolve() for folder in outside}

    def add(file: File, identity: object, is_named: bool) -> None:
        if file.suffix in ARCHIVES and (is_named or readable):
            for name, member in _unpacked(file, shelf):
                member.name = member.name if is_named else f"{file.name}/{member.name}"
                add(member, (identity, name), False)
        elif is_named or file.suffix in readable or file.suffix not in _NOT_PLAIN_TEXT:
            file.is_named = is_named
            found.setdefault(identity, file)
        else:
            log.warning("Passed over %s: ngramdb does not read %s files.", file, file.suffix)

    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"a path is text, not {type(given).__name__}. Give a table as frame=, and lists "
                "of tokens as tokens=."
            )
        path = location_of(given)
        if isinstance(path, RemotePath):
            for remote, name in _remote_files(path, outside):
                claim(remote)
                add(File(remote, name, options), remote, remote == path)
        elif os.fspath(given) == "-":
            found["-"] = File(None, "-", options)
            with suppress(io.UnsupportedOperation):
                claim(sys.stdin.fileno())
        elif packed := _in_archive(path, options, shelf):
            add(packed, packed.path, True)
        elif not os.fspath(given) or not os.path.exists(path):
            folder = path.parent
            near = os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []
            raise InputError(
                f"there is no file '{printable_path(given)}'.{did_you_mean(path.name, near)}"
            )
        elif store and path.samefile(store):
            log.warning("Passed over '%s': it is the store.", printable_path(path))
        else:
            for each in _walk(path, store, set(avoided)) if path.is_dir() else [path]:
                name = path.name if each is path else each.relative_to(path).as_posix()
                claim(each)
                file = File(each, printable_path(name), options)
                add(file, each.resolve(), each is path)
    names = Counter(file.name for file in found.values())
    for file in found.values():
        if file.path and names[file.name] > 1:
            file.name = printable_path(file.path)
    return list(found.values())


def _remote_files(path: RemotePath, outside: Sequence[Location]) -> list[tuple[RemotePath, str]]:
    """The file at a URL, or those within its folder or that fit its wildcards, with their names."""
    if file := path.found():
        return [(file, path.name)]
    folder, files = path, path.files_within()
    if not files:
        folder, files = path.before_wildcards, path.files_matching()
    if not files and not path.is_dir():
        has_root = path.is_on_web or path.url.startswith("hf:") or RemotePath(path.root).is_dir()
        raise InputError(
            f"there is no file '{path}'." if has_root else f"there is no bucket '{path.root}'."
        )
    # As on a disk, a folder `outside` is passed over only where it lies within the given one.
    avoided = {each for each in outside if folder in each.parents}
    return [
        (file, file.relative_to(folder).as_posix())
        for file in files
        if not any(map(_is_hidden, file.relative_to(folder).parts))
        and avoided.isdisjoint(file.parents)
    ]


def _in_archive(path: Path, options: SourceOptions, shelf: Shelf) -> File | None:
    """The member that a path such as `texts.zip/a.txt` names."""
    for folder in path.parents:
        if format_suffix(folder.name) in ARCHIVES and os.path.isfile(folder):
            claim(folder)
            listed = members(File(folder, folder.name, options), shelf)
            return listed.get(path.relative_to(folder).as_posix())
    return None


def _unpacked(archive: File, shelf: Shelf) -> list[tuple[str, File]]:
    try:
        listed = members(archive, shelf)
    except InputError as error:
        if not archive.options.skip_bad:
            raise
        log.warning("Skipped an archive: %s", error)
        return []
    in_order = sorted((PurePosixPath(name).parts, name) for name in listed)
    return [(name, listed[name]) for parts, name in in_order if not any(map(_is_hidden, parts))]


def _walk(folder: Path, store: Path | None, visited: set[Location]) -> Iterator[Path]:
    visited.add(folder.resolve())
    try:
        members = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read '{printable_path(folder)}': {error.strerror}.") from None
    for path in members:
        if _is_hidden(path.name) or (store and _belongs_to(store, path)):
            continue
        if path.is_dir():
            page = path.name.removesuffix("_files")
            if page != path.name and any(
                (folder / f"{page}.{e}").is_file() for e in ("html", "htm")
            ):
                log.warning(
                    "Passed over '%s': it holds a saved page's parts.", printable_path(path)
                )
            elif path.resolve() not in visited:
                yield from _walk(path, store, visited)
        elif not path.is_file():
            log.warning("Passed over '%s': it is not a regular file.", printable_path(path))
        else:
            yield path


def _is_hidden(name: str) -> bool:
    return (
        name.startswith(_HIDDEN_STARTS)
        or name.endswith(_HIDDEN_ENDS)
        or name.lower() in _HIDDEN_NAMES
    )


def _belongs_to(store: Path, path: Path) -> bool:
    return path.is_file() and (path.samefile(store) or path.resolve() in log_paths(store))
