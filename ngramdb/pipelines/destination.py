"""Keep a job from harming, or mixing with, what is already where it writes.

A job is a command on some input files. It owns an output if the receipt names that command, all
the files that the output came from are in its input, and the output has not been changed since.
It may replace or delete what it owns, since it makes that again.
"""

import logging
import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ngramdb.errors import InputError, OptionError
from ngramdb.files.claims import claim
from ngramdb.files.paths import printable_path
from ngramdb.files.turns import turn
from ngramdb.pipelines.outputs import Output
from ngramdb.pipelines.receipts import Origin, Receipt, receipt_path, receipts_under
from ngramdb.threads.calls import report

log = logging.getLogger("ngramdb")

_FOLDER_LOCK = ".ngramdb-writing"


@contextmanager
def reserved(
    outputs: Sequence[Output], folder: Path | None, overwrite: bool
) -> Iterator["Destination"]:
    """Wait for any other run that writes there, and refuse to go on if a file would be lost.

    `outputs` are the shards of `folder`, or one file if that is `None`. With `overwrite`, files
    that the job does not own may be replaced, and other jobs' shards deleted.
    """
    first = outputs[0].path
    lock = folder / _FOLDER_LOCK if folder else first.with_name(f".{first.name}.lock")
    shown = printable_path(folder or first)
    with ExitStack() as stack:
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(turn(lock, lambda: report("Waiting for another run's output")))
            destination = Destination(outputs, folder, overwrite)
        except OSError as error:
            raise InputError(f"cannot write '{shown}': {error.strerror or error}.") from None
        yield destination


class Destination:
    """What a job found where it writes.

    For each output, `finished` has the outcome of the earlier run that wrote it, or else `None`.
    """

    def __init__(self, outputs: Sequence[Output], folder: Path | None, overwrite: bool) -> None:
        self._command, self._recipe = outputs[0].command, outputs[0].recipe
        self._overwrite = overwrite
        origins = [origin for output in outputs for origin in output.origins]
        self._input_paths = {origin.path for origin in origins}
        self._input_stamps = {origin.stamp for origin in origins}
        self._ignores_case = folder is not None and (folder / _FOLDER_LOCK.upper()).exists()
        self._outdated: list[Output] = []  # To be written again, by another recipe.
        self._left_over: list[Path] = []  # Shards that no input stands for.

        places = self._places(outputs)
        self.finished = [output.finished() for output in outputs]
        for output, done in zip(outputs, self.finished, strict=True):
            if not done and output.path.is_file():
                self._check_replacement(output)
        if folder:
            self._check_other_shards(folder, places)

    @property
    def holds_stale_shards(self) -> bool:
        """Whether there are shards that must not stay beside the new ones."""
        return bool(self._outdated or self._left_over)

    def clear_stale_shards(self) -> None:
        """Take them away, but for those that have been written again by now."""
        for output in self._outdated:
            if not output.finished():
                output.set_aside()
        for path in self._left_over:
            path.unlink(missing_ok=True)
            receipt_path(path).unlink(missing_ok=True)
            log.warning("Deleted '%s': no file of the input has its name.", _shown(path))
        self._outdated, self._left_over = [], []

    def _places(self, outputs: Sequence[Output]) -> set[str]:
        found: dict[str, Output] = {}
        for output in outputs:
            claim(output.path, writes=True)
            other = found.setdefault(self._place(output.path), output)
            if other is not output:
                first, second = (_shown(each.origins[0].path) for each in (other, output))
                raise InputError(
                    f"'{first}' and '{second}' would both become '{_shown(output.path)}'."
                )
        return set(found)

    def _place(self, path: Path) -> str:
        """The same text for all the names of one file, whether or not it is there yet."""
        real = os.path.realpath(path)
        return unicodedata.normalize("NFC", real).casefold() if self._ignores_case else real

    def _check_replacement(self, output: Output) -> None:
        receipt = Receipt.of(output.path)
        holds_data = output.path.stat().st_size > 0
        if holds_data and not self._overwrite and (reason := self._not_owned(output.path, receipt)):
            raise OptionError(
                f"'{_shown(output.path)}' is in the way: {reason}.\n"
                "Name another `output`, or give `overwrite=True` to replace it."
            )
        if output.shard and receipt and receipt.recipe != self._recipe:
            self._outdated.append(output)

    def _check_other_shards(self, folder: Path, places: set[str]) -> None:
        """Shards may stay only if one run over their input and this job's would write them too."""
        own_folders = {os.path.dirname(place) for place in places}
        staying = 0
        for path, receipt in receipts_under(folder).items():
            if receipt.command is None:
                is_shard = self._place(path.parent) in own_folders
            else:  # A single file, or a shard of a folder within this one, is no concern here.
                is_shard = receipt.shard == path.relative_to(folder).as_posix()
            if not is_shard or self._place(path) in places:
                continue
            is_alike = receipt.recipe == self._recipe
            has_input = all(origin.exists for origin in receipt.origins)
            if is_alike and has_input and not self._reads_all_of(receipt) and not self._overwrite:
                staying += 1
                continue
            if not self._overwrite and (reason := self._not_owned(path, receipt)):
                raise OptionError(
                    f"'{_shown(path)}' would be left among this job's shards: {reason}.\n"
                    "Name another `output`, or give `overwrite=True` to delete it."
                )
            claim(path, writes=True)
            self._left_over.append(path)
        if staying:
            log.info(
                "'%s' also holds shards of other input, by the same model and options: %s.",
                printable_path(folder),
                f"{staying:,}",
            )

    def _not_owned(self, path: Path, receipt: Receipt | None) -> str | None:
        """Why the job does not own a file, or nothing if it does."""
        if receipt is None:
            return "nothing shows that this job wrote it"
        if receipt.command is None:
            return "it was made from other input, or by another model, release or options"
        if receipt.command != self._command:
            return f"{receipt.command} wrote it"
        if not receipt.origins:
            return "it was made from a pipe"
        if not self._reads_all_of(receipt):
            other = next(origin for origin in receipt.origins if not self._reads(origin))
            state = "is not in this input" if other.exists else "is gone"
            return f"it was made from '{_shown(other.path)}', which {state}"
        if not receipt.describes(path):
            return "it has been changed since it was written"
        return None

    def _reads_all_of(self, receipt: Receipt) -> bool:
        return all(self._reads(origin) for origin in receipt.origins)

    def _reads(self, origin: Origin) -> bool:
        return origin.path in self._input_paths or origin.stamp in self._input_stamps


def _shown(path: Path | str) -> str:
    """A path as the user would type it."""
    whole = Path(path).absolute()
    is_below = whole.is_relative_to(Path.cwd())
    return printable_path(whole.relative_to(Path.cwd()) if is_below else whole)
