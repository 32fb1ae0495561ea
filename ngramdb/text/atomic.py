"""Write a file so that it appears whole or not at all."""

import gzip
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from ngramdb.errors import InputError
from ngramdb.text.files import printable_path
from ngramdb.text.settings import StrPath

# The files of the stores that this process has open.
open_stores: set[Path] = set()


@contextmanager
def replacing(target: StrPath) -> Iterator[IO[bytes]]:
    """A file that takes the target's place once it is written. A name in `.gz` is compressed."""
    path = Path(os.path.expanduser(target))
    if _is_duckdb_file(path):
        raise InputError(f"'{printable_path(target)}' is a store. Name another file.")
    # A pipe or a device is written to, not replaced.
    in_place = path.exists() and not path.is_file()
    final = path if in_place else path.resolve()
    draft = final if in_place else final.with_name(f".ngramdb-{uuid.uuid4().hex[:12]}.partial")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(open(draft, "wb"))
            if not in_place:
                if final.exists():
                    os.chmod(draft, final.stat().st_mode)
                stack.callback(lambda: os.fsync(file.fileno()))
                stack.callback(file.flush)
            if path.suffix.lower() == ".gz":
                zipped = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
                yield cast(IO[bytes], stack.enter_context(zipped))
            else:
                yield file
        if not in_place:
            os.replace(draft, final)
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"cannot write '{printable_path(target)}': {reason}.") from None
    finally:
        if not in_place:
            with suppress(OSError):
                draft.unlink()


def _is_duckdb_file(path: Path) -> bool:
    if path.resolve() in open_stores:  # Opening one again would drop this process's lock on it.
        return True
    with suppress(OSError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(12)[8:] == b"DUCK"
    return False
