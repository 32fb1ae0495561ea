"""Decide which files are new to a corpus, which have changed, and which it already holds."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.metadata import Metadata
from ngramdb.ingest.sources import UPLOADED, FileSettings, Source
from ngramdb.runtime.files.locations import bucket_of
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.text.input import Input

log = logging.getLogger("ngramdb")

_REPORTED_DUPLICATES = 20


class ToRead(NamedTuple):
    """A file whose text is to be stored."""

    file: File
    metadata: Metadata  # For each of its documents.
    source: int | None  # A pipe has none.


@dataclass
class Plan:
    """What an ingest is to do. Sources go by their ids."""

    to_read: list[ToRead] = field(default_factory=list)
    new: dict[int, Source] = field(default_factory=dict)  # One for each file that is read.
    replaced: dict[int, list[Source]] = field(default_factory=dict)  # By their successor's id.
    amended: dict[int, Source] = field(default_factory=dict)  # Their documents stay as they are.
    unchanged: int = 0  # Documents.


class Found(NamedTuple):
    """A file that was given. One that cannot be known again, as a pipe, has no path or digest."""

    file: File
    path: str = ""
    digest: str = ""


def plan_files(
    known: list[Source],
    given: Input,
    files: list[File],
    allow_duplicates: bool,
    has_tokens: Callable[[File], bool],
) -> Plan:
    """Compare the `files` with the `known` sources, by their paths and their content.

    Each file that is to be read is given its name in the corpus, and its remembered options.
    """
    found = [identified(file, given) for file in files]
    planner = _Planner(known, found, given, allow_duplicates)
    if not allow_duplicates:
        planner.follow_emptied_files(has_tokens)
    return planner.decide()


class _Planner:
    def __init__(
        self, known: list[Source], found: list[Found], given: Input, allow_duplicates: bool
    ) -> None:
        self._found, self._given, self._allow_duplicates = found, given, allow_duplicates
        self._plan, self._duplicates = Plan(), 0
        self._buckets = {bucket_of(each.path) for each in found}
        self._names = {source.name for source in known}
        self._ids = itertools.count(max((source.id for source in known), default=0) + 1)
        self._emptied: set[str] = set()  # Paths whose text is now in another file.
        self._taken: set[int] = set()  # Sources that some file was found to have moved from.
        self._by_path: dict[str, list[Source]] = defaultdict(list)
        self._by_digest: dict[str, list[Source]] = defaultdict(list)
        digests_now = {} if given.upload else {each.path: each.digest for each in found}
        for source in known:
            if not source.is_uploaded:
                self._by_path[source.path].append(source)
            # A source that this ingest replaces cannot stand for a copy of its old text.
            if digests_now.get(source.path, source.digest) == source.digest:
                self._by_digest[source.digest].append(source)

    def follow_emptied_files(self, has_tokens: Callable[[File], bool]) -> None:
        """An emptied file keeps its stored text. If another file has that now, it has moved."""
        changed = [each for each in self._found if not self._is_stored_as_it_is(each)]
        arriving = {each.digest for each in changed}
        for found in changed:
            earlier = self._by_path.get(found.path)
            if not earlier or earlier[0].digest not in arriving:
                continue
            trial = replace(found.file)
            earlier[0].settings.renewed(self._given, trial, is_edited=True).set_on(trial)
            if not has_tokens(trial):
                self._emptied.add(found.path)
                self._by_digest[earlier[0].digest] += earlier

    def decide(self) -> Plan:
        unpacked = {each.digest: each.file for each in self._found if not each.file.member}
        for found in self._found:
            file = found.file
            if not found.digest:
                self._plan.to_read.append(ToRead(file, self._given.file_metadata(file), None))
            elif found.path in self._emptied:
                log.warning("Passed over %s: it has no tokens now.", file)
            elif file.member and found.digest in unpacked and not self._allow_duplicates:
                self._skip(file, f"it is also here unpacked, as {unpacked[found.digest]}")
            elif found.path in self._by_path:
                self._at_known_path(found, self._by_path[found.path])
            elif self._by_digest.get(found.digest) and not self._allow_duplicates:
                self._with_known_content(found)
            else:
                self._read(found, FileSettings().renewed(self._given, file), replaces=[])
        if self._duplicates:
            total = f"{self._duplicates:,}"
            log.warning("%s skipped in all. `allow_duplicates=True` adds such files.", total)
        return self._plan

    def _at_known_path(self, found: Found, earlier: list[Source]) -> None:
        """There are several `earlier` sources if the corpus is a union of others."""
        first = earlier[0]
        before, is_edited = first.settings, first.digest != found.digest
        settings = before.renewed(self._given, found.file, is_edited=is_edited)
        if is_edited:  # It may be another file, renamed to this one's name.
            self._read(found, settings, earlier + self._take_moved(found), first.name)
        elif not _are_current(earlier, settings):
            self._read(found, settings, earlier, first.name)
        else:
            self._plan.unchanged += sum(source.documents for source in earlier)
            if settings != before:
                self._plan.amended[first.id] = replace(first, reading=settings.to_json())

    def _with_known_content(self, found: Found) -> None:
        """A copy is skipped. A file that was moved is known by its new path from now on."""
        moved = [] if self._given.upload else self._take_moved(found)
        if moved:
            settings = moved[0].settings.renewed(self._given, found.file, is_moved=True)
            if not _are_current(moved, settings):
                self._read(found, settings, moved)
                return
            for source in moved:
                self._plan.amended[source.id] = replace(source, path=found.path)
        original = (moved or self._by_digest[found.digest])[0]
        self._plan.unchanged += original.documents
        reason = f"the corpus has its text, as '{original.name}'"
        if not original.complete:
            reason += ", but for a part that was removed. To have it all again, remove the rest"
        if moved and original.name != found.file.name:
            reason += (
                ". It keeps that first name. To give it the new one, remove it, and then add the "
                "file and any sheet again"
            )
        self._skip(found.file, reason)

    def _take_moved(self, found: Found) -> list[Source]:
        """The sources of one file that had this content and has left its place, if there is one.

        Each is given only once. An upload counts as such a file if it had the same name.
        """
        name = PurePosixPath(found.file.name).name
        copies = self._by_digest.get(found.digest, [])
        for copy in copies:
            is_its_upload = copy.is_uploaded and PurePosixPath(copy.path).name == name
            has_left = is_its_upload or copy.path in self._emptied or copy.is_gone(self._buckets)
            if has_left and copy.id not in self._taken:
                moved = [each for each in copies if each.path == copy.path]
                self._taken.update(each.id for each in moved)
                return moved
        return []

    def _read(
        self, found: Found, settings: FileSettings, replaces: list[Source], name: str | None = None
    ) -> None:
        file, id = found.file, next(self._ids)
        if name:
            file.name = name
        elif all(source.name != file.name for source in replaces):
            file.name = self._free_name(found)
        self._names.add(file.name)
        settings.set_on(file)
        reading = replace(settings, by_record=False).to_json()
        self._plan.new[id] = Source(id, file.name, found.path, found.digest, reading)
        self._plan.to_read.append(ToRead(file, settings.meta | settings.sheet, id))
        if replaces:
            self._plan.replaced[id] = replaces
        if not all(source.complete for source in replaces):
            log.warning("%s is read whole, with the part that the corpus had left out.", file)

    def _free_name(self, found: Found) -> str:
        """The file's own name if that is free. Otherwise its path, or a number for an upload."""
        file = found.file
        if file.name not in self._names:
            return file.name
        if not self._given.upload:
            return found.path
        candidates = (_numbered(file, number) for number in itertools.count(2))
        return next(each for each in candidates if each not in self._names)

    def _skip(self, file: File, reason: str) -> None:
        self._duplicates += 1
        if self._duplicates <= _REPORTED_DUPLICATES:
            log.warning("Skipped %s: %s.", file, reason)

    def _is_stored_as_it_is(self, found: Found) -> bool:
        return any(source.digest == found.digest for source in self._by_path.get(found.path, []))


def identified(file: File, given: Input) -> Found:
    """One of the `given` text's files, with the path and digest by which a corpus knows it."""
    if not (file.path and file.is_regular):
        return Found(file)
    path = UPLOADED + file.name if given.upload else printable_path(file.path.resolve())
    try:
        return Found(file, path, file.digest())
    except InputError:
        if not file.options.skip_bad:
            raise
        return Found(file)  # Reading it will report it, and skip it.


def _are_current(sources: list[Source], settings: FileSettings) -> bool:
    """Whether reading their unchanged file again, with these settings, would change nothing."""
    return all(each.complete for each in sources) and settings.reads_like(sources[0].settings)


def _numbered(file: File, number: int) -> str:
    """As in `notes (2).txt.gz`. The extensions stay last, since they tell the format."""
    path = PurePosixPath(file.name)
    extensions = "".join(path.suffixes[-2:]) if file.is_compressed else path.suffix
    return f"{file.name.removesuffix(extensions)} ({number}){extensions}"
