"""A folder of output shards. A hidden note beside each says what it was made from."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.files.claims import claim
from ngramdb.files.paths import printable_path
from ngramdb.files.reading import File
from ngramdb.pipelines.job import Rank, Tally
from ngramdb.readers.skipping import Skipped


class Finished(NamedTuple):
    tally: Tally
    skipped: Skipped
    cuts: list[Rank]


@dataclass(frozen=True)
class Output:
    """`key` changes with the shard's input, the model and the options."""

    path: Path
    key: str

    @property
    def _note(self) -> Path:
        return self.path.with_name(f".{self.path.name}.done")

    def finished(self) -> Finished | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            note = json.loads(self._note.read_bytes())
            if (note["key"], note["bytes"]) == (self.key, self.path.stat().st_size):
                return Finished(Tally(**note["tally"]), Skipped(**note["skipped"]), note["cuts"])
        return None

    def begin(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._note.unlink(missing_ok=True)

    def finish(self, done: Finished) -> None:
        """A note that a crash cuts short is no JSON, and so no note."""
        note = {"key": self.key, "bytes": self.path.stat().st_size, "cuts": done.cuts}
        self._note.write_text(
            json.dumps(note | {"tally": asdict(done.tally), "skipped": asdict(done.skipped)})
        )


def outputs(folder: Path, files: Sequence[File], recipe: str, is_ranked: bool) -> list[Output]:
    """Where records are ranked, every shard depends on all the input."""
    found: dict[Path, File] = {}
    for file in files:
        if not file.is_regular:
            raise InputError(f"{file} has no name for a shard. Give a file as `output`.")
        name = PurePath(file.name)
        path = folder.joinpath(*(part for part in name.parts if part not in (name.anchor, "..")))
        claim(path, writes=True)
        if found.setdefault(path, file) is not file:
            raise InputError(
                f"{file} and {found[path]} would both become '{printable_path(path)}'."
            )
    states = list(map(_state, files))
    recipe += _digest(states) if is_ranked else ""
    return [
        Output(path.absolute(), _digest([recipe, state]))
        for path, state in zip(found, states, strict=True)
    ]


def _state(file: File) -> str:
    """Reading a crawl to see whether it has changed would cost much of what resuming saves."""
    facts = os.stat(file.outermost.path or "")
    return f"{file.name} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
