"""Read a shard a second time, and be sure that it holds what it held the first time."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ngramdb.errors import InputError
from ngramdb.formats.rewriting import Block, Rewriter
from ngramdb.runtime.files.reading import File

# A local file's size, and when it was last written. A remote file needs none, since it is only
# ever read as it was when it was found.
Version = tuple[int, int] | None


def make_rereadable(shard: Rewriter, scratch: Path) -> Version:
    """Copy a `shard` that is a pipe into the folder `scratch`. Gives the version to expect."""
    file = shard.file
    if not file.is_regular:
        with file.binary() as piped, tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
            shutil.copyfileobj(piped, copy)
        shard.file = replace(file, path=Path(copy.name), shown=str(file))
    return _version_of(shard.file)


def blocks_again(shard: Rewriter, version: Version) -> Iterator[Block]:
    """The blocks of a `shard`, which is refused unless it still has that `version`.

    Otherwise, what was found of one record would decide what becomes of another.
    """
    for block in shard.blocks():
        if _version_of(shard.file) != version:
            raise InputError(
                f"{shard.file} has changed since this run first read it. Run the command again "
                "when nothing is writing to it."
            )
        yield block


def _version_of(file: File) -> Version:
    path = file.outermost.path
    if not isinstance(path, Path):
        return None
    try:
        facts = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    return facts.st_size, facts.st_mtime_ns
