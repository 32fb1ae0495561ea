"""The files that a job is to write: their names, and how each takes its place."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO

from ngramdb.errors import InputError
from ngramdb.pipelines.receipts import Finished, Origin, Receipt, checksum, receipt_path
from ngramdb.pipelines.samples import sample_of
from ngramdb.runtime.files.atomic import replacing
from ngramdb.runtime.files.locations import Location, for_each, is_url
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import copy_access, scratch_folder


@dataclass(frozen=True)
class Output:
    """A file to write. All but `path` and `source` goes into its `Receipt`, which explains it."""

    path: Location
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
        if receipt.command is None and isinstance(self.path, Path):
            # The key shows whose it is, so the receipt can say so too.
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
            rights = receipt_path(self.path)  # See `discard`.
            if isinstance(rights, Path) and not self.path.exists() and rights.exists():
                copy_access(rights, draft)
            receipt = self._receipt(draft, outcome())
            present = [checksum(self.path)] if self.path.is_file() else []
            meanwhile = receipt
            if present not in ([], receipt.checksums):
                meanwhile = replace(receipt, key="", checksums=receipt.checksums + present)
            meanwhile.save(self.path, draft.parent)
            yield
            if not isinstance(self.path, Path):  # An upload does not keep the draft's time.
                receipt = replace(receipt, modified=self.path.stat().st_mtime_ns)
            if receipt != meanwhile:
                receipt.save(self.path, draft.parent)

        with replacing(self.path, around_move=with_receipt) as file:
            yield file

    def discard(self) -> None:
        """Delete the outdated file. Its receipt keeps its rights for the file that follows it."""
        rights = receipt_path(self.path)
        if isinstance(self.path, Path) and isinstance(rights, Path):
            copy_access(self.path, rights)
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


def one_output(path: Location, files: Sequence[File], command: str) -> Output:
    """The single file that `command` makes of all the `files`. Every run writes it anew."""
    is_known = all(file.is_regular for file in files)
    origins = list(dict.fromkeys(map(Origin.of, files))) if is_known else []
    return Output(path.absolute(), command, origins)


def mirrored_outputs(
    folder: Location, files: Sequence[File], command: str, recipe: str, is_ranked: bool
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
    samples = for_each(sample_of, files, files[0].path)
    outputs = []
    for file, state, sample in zip(files, states, samples, strict=True):
        name = PurePath(file.name.partition("://")[2] if is_url(file.name) else file.name)
        shard = "/".join(part for part in name.parts if part not in (name.anchor, ".."))
        path, key = folder.absolute() / shard, _digest([recipe, state])
        origin = Origin.of(file)._replace(sample=sample)
        outputs.append(Output(path, command, [origin], key, _digest([recipe]), shard, file))
    return outputs


def _state(file: File) -> str:
    """Reading a crawl to see whether it has changed would cost much of what resuming saves."""
    assert file.outermost.path is not None
    facts = file.outermost.path.stat()
    return f"{file.name} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
