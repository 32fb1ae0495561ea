"""The files that a job is to write: their names, and how each takes its place."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO

from ngramdb.errors import InputError
from ngramdb.files.atomic import replacing
from ngramdb.files.reading import File
from ngramdb.files.scratch import copy_access, scratch_folder
from ngramdb.pipelines.receipts import Finished, Origin, Receipt, checksum, receipt_path


@dataclass(frozen=True)
class Output:
    """A file to write. All but `path` goes into its `Receipt`, which explains it."""

    path: Path
    command: str
    origins: list[Origin]
    key: str = ""
    recipe: str | None = None
    shard: str | None = None

    def finished(self) -> Finished | None:
        """The outcome of an earlier run, if that wrote just what this one would."""
        receipt = Receipt.of(self.path)
        if not (receipt and self.key):
            return None
        if (receipt.key, receipt.size) != (self.key, self.path.stat().st_size):
            return None
        if receipt.command is None:  # The key shows whose it is, so the receipt can say so too.
            with scratch_folder(self.path.parent) as scratch:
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
            receipt = self._receipt(draft, outcome())
            present = [checksum(self.path)] if self.path.exists() else []
            if present in ([], receipt.checksums):
                receipt.save(self.path, draft.parent)
                if self._set_aside_path.exists():
                    copy_access(self._set_aside_path, draft)
                yield
            else:
                either = replace(receipt, key="", checksums=receipt.checksums + present)
                either.save(self.path, draft.parent)
                yield
                receipt.save(self.path, draft.parent)

        with replacing(self.path, around_move=with_receipt) as file:
            yield file
        self._set_aside_path.unlink(missing_ok=True)

    def set_aside(self) -> None:
        """Hide the outdated file. Its successor takes over its rights, and then deletes it."""
        os.replace(self.path, self._set_aside_path)
        receipt_path(self.path).unlink(missing_ok=True)

    @property
    def _set_aside_path(self) -> Path:
        return self.path.with_name(f".{self.path.name}.old")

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
        outputs.append(Output(path, command, [Origin.of(file)], key, _digest([recipe]), shard))
    return outputs


def _state(file: File) -> str:
    """Reading a crawl to see whether it has changed would cost much of what resuming saves."""
    facts = os.stat(file.outermost.path or "")
    return f"{file.name} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
