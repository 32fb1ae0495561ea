"""The hidden `.done` file beside each output, which says what wrote it and from what."""

import json
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from ngramdb.formats.skipping import Skipped
from ngramdb.pipelines.jobs import Rank, Tally
from ngramdb.runtime.files.locations import Location, for_each, is_url, real_name
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import inherit_access

_ENDING = ".done"
_READ_BYTES = 2**20


class Finished(NamedTuple):
    """What became of a shard's records, and where the ranking of all the input was cut."""

    tally: Tally
    skipped: Skipped
    cuts: list[Rank]


class Origin(NamedTuple):
    """An input file. It is known again by its path if edited, and by its stamp if renamed."""

    path: str
    stamp: str  # Its inode, size and time of change.
    sample: tuple[int, ...] = ()  # See `sample_of`. Only a shard's origin has one.

    @classmethod
    def of(cls, file: File) -> Self:
        """The origin of a regular file, or of an archive's member."""
        stored = file.outermost.path
        assert stored is not None
        facts = stored.stat()
        path, stamp = real_name(stored), f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"
        if file.member:
            within = str(file.path).removeprefix(str(stored))
            return cls(_absolute(path + within, ""), stamp + within)
        return cls(path, stamp)

    @property
    def content(self) -> tuple[str, tuple[int, ...]]:
        """Its size and sample, which a copy on another disk has too."""
        return self.stamp.split()[1], self.sample


@dataclass(frozen=True)
class Receipt:
    """What is known of an output. Only `key`, `size` and `done` are sure to be given."""

    key: str  # It changes with the input, the model and the options. Empty if not finished.
    size: int
    done: Finished
    command: str | None = None
    recipe: str | None = None  # It is the same for shards that belong together.
    shard: str | None = None  # Its name within the output folder, if it is a folder's shard.
    origins: Sequence[Origin] = ()  # Empty for what came from a pipe.
    checksums: list[int] = field(default_factory=list)  # The output has one of these.
    modified: int | None = None  # The output's time of change, in nanoseconds.

    @classmethod
    def of(cls, output: Location) -> Self | None:
        """The receipt of a file, if both are there and the receipt can be read."""
        try:
            if not output.is_file():
                return None
            saved = json.loads(receipt_path(output).read_bytes())
            folder = os.path.dirname(real_name(output))
            receipt = cls(
                saved["key"],
                saved["bytes"],
                Finished(Tally(**saved["tally"]), Skipped(**saved["skipped"]), saved["cuts"]),
                saved.get("command"),
                saved.get("recipe"),
                saved.get("shard"),
                [
                    Origin(_absolute(path, folder), stamp, tuple(sample))
                    for path, stamp, sample in saved.get("origins", [])
                ],
                saved.get("checksums", []),
                saved.get("modified"),
            )
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return receipt

    def save(self, output: Location, scratch: Path) -> None:
        """Put it beside `output` in one step, from a scratch folder on the same drive."""
        folder = os.path.dirname(real_name(output))
        saved = {
            "key": self.key,
            "bytes": self.size,
            "tally": asdict(self.done.tally),
            "skipped": asdict(self.done.skipped),
            "cuts": self.done.cuts,
            "command": self.command,
            "recipe": self.recipe,
            "shard": self.shard,
            "origins": [each._replace(path=_relative(each.path, folder)) for each in self.origins],
            "checksums": self.checksums,
            "modified": self.modified,
        }
        draft = scratch / "receipt"
        draft.write_text(json.dumps(saved))
        target = receipt_path(output)
        if isinstance(target, Path):
            inherit_access(Path(folder), draft)
            os.replace(draft, target)
        else:
            target.upload(draft)

    def describes(self, output: Location) -> bool:
        """Whether the file is as it was written. It is read only if its time of change is not."""
        facts = output.stat()
        if (facts.st_size, facts.st_mtime_ns) == (self.size, self.modified):
            return True
        if not self.checksums:
            return facts.st_size == self.size
        return checksum(output) in self.checksums


def receipt_path(output: Location) -> Location:
    """Where the receipt of an output lies. That of a link lies beside the file that it leads to."""
    if isinstance(output, Path) and output.is_symlink():
        output = Path(os.path.realpath(output))
    return output.with_name(f".{output.name}{_ENDING}")


def receipts_under(folder: Location) -> dict[Location, Receipt]:
    """Each output at any depth of a folder, with its receipt."""
    outputs = list(_with_receipts(folder))
    receipts = zip(outputs, for_each(Receipt.of, outputs, folder), strict=True)
    return {output: receipt for output, receipt in receipts if receipt}


def _with_receipts(folder: Location) -> Iterator[Location]:
    """The files that may have a receipt beside them, but for those in hidden folders."""
    if not isinstance(folder, Path):
        listed = dict.fromkeys(folder.files_within())
        for file in listed:
            folders = file.relative_to(folder).parent.parts
            if receipt_path(file) in listed and not any(name.startswith(".") for name in folders):
                yield file
        return
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for name in sorted(set(names) & {name[1 : -len(_ENDING)] for name in names}):
            yield Path(parent, name)


def checksum(path: Location) -> int:
    """The CRC-32 of a file's bytes."""
    total = 0
    with path.open("rb") as file:
        while data := file.read(_READ_BYTES):
            total = zlib.crc32(data, total)
    return total


def _absolute(path: str, folder: str) -> str:
    """The reverse of `_relative`."""
    return path if is_url(path) else os.path.normpath(os.path.join(folder, path))


def _relative(path: str, folder: str) -> str:
    """A relative path stays true when the input and the output are moved or copied together."""
    if is_url(path) or is_url(folder):
        return path
    try:
        return os.path.relpath(path, folder)
    except ValueError:  # They are on different drives of Windows.
        return path
