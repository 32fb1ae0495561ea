"""The files that a job is to write: their names, and how each takes its place."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO

from ngramdb.errors import InputError
from ngramdb.pipelines.receipts import Finished, Origin, Receipt, checksum, receipt_path
from ngramdb.pipelines.samples import sample_of
from ngramdb.runtime.files.atomic import replacing
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import copy_access, scratch_folder


@dataclass(frozen=True)
class Output:
    """A file to write. All but `path` and `source` goes into its `Receipt`, which explains it."""

    path: Path
    command: str
    origins: list[Origin]
    key: str = ""
    recipe: str | None = None
    shard: str | None = None
    source: File | None = None  # The input of a shard.

    def finished(self) -> Finished | None:
        """The outcome of an earlier run, if that wrote just what this one would."""
        receipt = Receipt.of(self.path)
        if not (receipt and self.key):
            return None
        if receipt.key != self.key or not receipt.describes(self.path):
            return None
        if receipt.command is None:  # The key shows whose it is, so the receipt can say so too.
            with suppress(OSError), scratch_folder(self.path.parent) as scratch:
                self._receipt(self.path, receipt.done).save(self.path, scratch)
        return receipt.done

    @contextmanager
    def writing(self, outcome: Callable[[], Finished]) -> Iterator[IO[bytes]]:
        """An open file that takes its place, with a receipt, when the block ends.

        `outcome` is called then. Whenever a process is killed, and however many write the same
        bytes at once, the file that is in place is whole and has a receipt that describes it.
        """

        @contextmanager
        def with_receipt(draft: Path) -> Iterator[None]:
            if not self.path.exists() and receipt_path(self.path).exists():
                copy_access(receipt_path(self.path), draft)  # See `discard`.
            receipt = self._receipt(draft, outcome())
            present = [checksum(self.path)] if self.path.exists() else []
            if present in ([], receipt.checksums):
                receipt.save(self.path, draft.parent)
                yield
            else:
                either = replace(receipt, key="", checksums=receipt.checksums + present)
                either.save(self.path, draft.parent)
                yield
                receipt.save(self.path, draft.parent)

        with replacing(self.path, around_move=with_receipt) as file:
            yield file

    def discard(self) -> None:
        """Delete the outdated file. Its receipt keeps its rights for the file that follows it."""
        copy_access(self.path, receipt_path(self.path))
        self.path.unlink()

    def _receipt(self, written: Path, done: Finished) -> Receipt:
        return Receipt(
            key=self.key,
            size=written.stat().st_size,
            done=done,
            command=self.command,
            recipe=self.recipe,
            shard=self.shard,
            origins=self.origins,
            checksums=[checksum(written)],
            modified=written.stat().st_mtime_ns,
        )


def one_output(path: Path, files: Sequence[File], command: str) -> Output:
    """The single file that `command` makes of all the `files`. Every run writes it anew."""
    is_known = all(file.is_regular for file in files)
    origins = list(dict.fromkeys(map(Origin.of, files))) if is_known else []
    return Output(path.absolute(), command, origins)


def mirrored_outputs(
    folder: Path, files: Sequence[File], command: str, recipe: str, is_ranked: bool
) -> list[Output]:
    """A shard in `folder` for each of the `files`, under the same name.

    `recipe` is any text that changes with the model and the options. If `is_ranked`, every shard
    depends on all the input.
    """
    for file in files:
        if not file.is_regular:
            raise InputError(f"{file} has no name for a shard. Give a file as `output`.")
    states = list(map(_state, files))
    if is_ranked:
        recipe += _digest(states)
    outputs = []
    for file, state in zip(files, states, strict=True):
        name = PurePath(file.name)
        shard = "/".join(part for part in name.parts if part not in (name.anchor, ".."))
        path, key = folder.absolute() / shard, _digest([recipe, state])
        origin = Origin.of(file)._replace(sample=sample_of(file))
        outputs.append(Output(path, command, [origin], key, _digest([recipe]), shard, file))
    return outputs


def _state(file: File) -> str:
    """Reading a crawl to see whether it has changed would cost much of what resuming saves."""
    facts = os.stat(file.outermost.path or "")
    return f"{file.name} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
