"""Let runs that write to one place go side by side where that is safe, and else take turns.

Each run into a folder holds a lock file of its own there, a notice, which lists its recipe and the
shards that it may write or delete. Runs take turns only to read the notices and to post their own.
A bucket has no locks, so runs into one do not wait for each other.
"""

import errno
import json
import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ngramdb.errors import InputError, RemoteError
from ngramdb.pipelines.destination import FOLDER_LOCK, Destination
from ngramdb.pipelines.outputs import Output
from ngramdb.runtime.calls import check, report
from ngramdb.runtime.files.atomic import replacing
from ngramdb.runtime.files.locations import Location, name_within
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.remote.path import RemotePath
from ngramdb.runtime.files.turns import is_held, turn

log = logging.getLogger("ngramdb")


@contextmanager
def reserved(
    outputs: Sequence[Output], folder: Location | None, overwrite: bool
) -> Iterator[Destination]:
    """Wait for any run that is in the way, and refuse to go on if a file would be lost.

    `outputs` are the shards of `folder`, or one file if that is `None`. With `overwrite`, files
    that the job does not own may be replaced, and the shards of other recipes deleted.
    """
    first = outputs[0].path
    shown = printable_path(folder or first)
    has_waited = False

    def waiting() -> None:
        nonlocal has_waited
        if not has_waited:
            log.info("Waiting for another run that writes to '%s'.", shown)
        has_waited = True
        report("Waiting for another run's output")

    with ExitStack() as stack:
        try:
            if isinstance(first, RemotePath):
                destination = _in_bucket(outputs, folder, overwrite)
            elif isinstance(folder, Path):
                destination = _reserve_shards(stack, outputs, folder, overwrite, waiting)
            else:
                stack.enter_context(turn(first.with_name(f".{first.name}.lock"), waiting))
                destination = Destination(outputs, None, overwrite)
        except OSError as error:
            raise InputError(f"cannot write '{shown}': {error.strerror or error}.") from None
        destination.announce()
        yield destination


def _in_bucket(outputs: Sequence[Output], folder: Location | None, overwrite: bool) -> Destination:
    """A trial file shows a missing bucket or right now, and not after hours of work."""
    place = folder or outputs[0].path.parent
    assert isinstance(place, RemotePath)
    place.require_writable_scheme()
    destination = Destination(outputs, folder, overwrite)
    if not all(destination.finished):
        trial = place / f"{FOLDER_LOCK}-{uuid.uuid4().hex}"
        try:
            with replacing(trial):
                pass
        except RemoteError as error:
            raise RemoteError(str(error).replace(str(trial), str(place))) from None
        with suppress(RemoteError):  # The right to write may come without the right to delete.
            trial.unlink()
    return destination


def _reserve_shards(
    stack: ExitStack,
    outputs: Sequence[Output],
    folder: Path,
    overwrite: bool,
    waiting: Callable[[], None],
) -> Destination:
    """Post this run's notice, which stays until `stack` closes."""
    folder.mkdir(parents=True, exist_ok=True)
    recipe, shards = outputs[0].recipe, {str(output.shard).casefold() for output in outputs}
    while True:
        with ExitStack() as my_turn:
            try:
                my_turn.enter_context(turn(folder / FOLDER_LOCK, check))
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                    raise
                destination = Destination(outputs, folder, overwrite)
                if destination.holds_stale_shards or not all(destination.finished):
                    raise
                return destination  # The folder is read-only, and there is nothing to write.
            rival = _rival(folder, recipe, shards)
            if rival is None:
                destination = Destination(outputs, folder, overwrite)
                touched = shards | {
                    name_within(folder, path).casefold() for path in destination.left_over
                }
                rival = _rival(folder, recipe, touched)
                if rival is None:
                    notice = folder / f"{FOLDER_LOCK}-{uuid.uuid4().hex}"
                    stack.enter_context(turn(notice, check))
                    notice.write_text(json.dumps([recipe, sorted(touched)]))
                    return destination
        with turn(rival, waiting):
            pass


def _rival(folder: Path, recipe: str | None, shards: set[str]) -> Path | None:
    """The notice of a live run that has another recipe, or any of the same shards."""
    for notice in folder.glob(f"{FOLDER_LOCK}-*"):
        if not is_held(notice):
            continue
        try:
            its_recipe, its_shards = json.loads(notice.read_text())
        except (FileNotFoundError, ValueError):  # Its run has just ended.
            continue
        if its_recipe != recipe or not shards.isdisjoint(its_shards):
            return notice
    return None
