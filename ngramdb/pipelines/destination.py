"""Keep a job from harming, or mixing with, what is already where it writes.

A job is a command on some input files. It owns an output if the receipt names that command, all
the files that the output came from are in its input, and the output has not been changed since.
It may replace or delete what it owns, since it makes that again. A shard of other input by
the same recipe (the command, the model and the options) always stays.
"""

import logging
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ngramdb.errors import InputError, OptionError
from ngramdb.pipelines.outputs import Output
from ngramdb.pipelines.receipts import Origin, Receipt, receipt_path, receipts_under
from ngramdb.pipelines.samples import is_wholly_other
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.files.locations import (
    Location,
    bucket_of,
    for_each,
    is_still_there,
    is_url,
    name_within,
    real_name,
)
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.remote.path import RemotePath

log = logging.getLogger("ngramdb")

FOLDER_LOCK = ".ngramdb-writing"


class Destination:
    """What a job found where it writes.

    For each output, `finished` has the outcome of the earlier run that wrote it, or else `None`.
    `left_over` are the shards that no input stands for, which are to be deleted.
    """

    def __init__(self, outputs: Sequence[Output], folder: Location | None, overwrite: bool) -> None:
        self._command, self._recipe = outputs[0].command, outputs[0].recipe
        origins = [origin for output in outputs for origin in output.origins]
        self._input_paths = {origin.path for origin in origins}
        self._input_stamps = {origin.stamp for origin in origins}
        self._input_contents = {origin.content for origin in origins if origin.sample}
        self._input_buckets = {bucket_of(origin.path) for origin in origins}
        self._ignores_case = isinstance(folder, Path) and (folder / FOLDER_LOCK.upper()).exists()
        self._outdated: list[Output] = []  # To be written again, by another recipe.
        self._changed_inputs = 0
        self._staying: dict[Location, Receipt] = {}  # Shards of other input, by the same recipe.
        self._not_own_replaced: list[str] = []  # For each such file, why it is in the way.
        self._not_own_deleted: list[str] = []
        self.left_over: list[Location] = []

        places = self._places(outputs)
        self.finished = for_each(Output.finished, outputs, folder)
        to_do = [output for output, done in zip(outputs, self.finished, strict=True) if not done]
        are_there = for_each(lambda output: output.path.is_file(), to_do, folder)
        for output, is_there in zip(to_do, are_there, strict=True):
            if is_there:
                self._check_replacement(output)
        if folder:
            self._check_other_shards(folder, places)
        if not overwrite:
            self._refuse_any_loss()

    @property
    def holds_stale_shards(self) -> bool:
        """Whether there are shards that must not stay beside the new ones."""
        return bool(self._outdated or self.left_over)

    def announce(self) -> None:
        """Tell the user of the shards that stay, and of those whose input has changed."""
        if self._staying:
            log.info(
                "The folder also holds %s of other input, by the same model and options.",
                _counted(len(self._staying), "shard"),
            )
        for path, receipt in self._staying.items():
            for origin in receipt.origins:
                if not self._exists(origin):
                    log.warning(
                        "Kept '%s', whose input '%s' is gone.", _shown(path), _shown(origin.path)
                    )
        if self._changed_inputs:
            log.info(
                "Replacing %s whose input has changed.", _counted(self._changed_inputs, "shard")
            )

    def clear_stale_shards(self) -> None:
        """Delete them, but for those that have been written again by now."""
        outdated = [output for output in self._outdated if not output.finished()]
        for output in outdated:
            output.discard()
        if outdated:
            log.info(
                "Deleted %s of an earlier model, options or ranking, to be written again.",
                _counted(len(outdated), "shard"),
            )
        for path in self.left_over:
            path.unlink(missing_ok=True)
            receipt_path(path).unlink(missing_ok=True)
            log.warning("Deleted '%s': no file of the input has its name.", _shown(path))
        self._outdated, self.left_over = [], []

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

    def _place(self, path: Location) -> str:
        """The same text for all the names of one file, whether or not it is there yet."""
        real = real_name(path)
        return unicodedata.normalize("NFC", real).casefold() if self._ignores_case else real

    def _check_replacement(self, output: Output) -> None:
        _require_writable(output.path)
        receipt = Receipt.of(output.path)
        reason = self._not_owned(output.path, receipt)
        if receipt and receipt.origins and output.source:
            before, now = receipt.origins[0], output.origins[0]
            if before.path == now.path and before != now:
                self._changed_inputs += 1
                is_mine = reason is None and before.stamp not in self._input_stamps
                if is_mine and is_wholly_other(output.source, before.sample):
                    reason = f"it was made when '{_shown(now.path)}' held other records"
        if reason and output.path.stat().st_size > 0:
            self._not_own_replaced.append(f"'{_shown(output.path)}' is in the way: {reason}.")
        if output.shard and receipt and receipt.recipe != self._recipe:
            self._outdated.append(output)

    def _check_other_shards(self, folder: Location, places: set[str]) -> None:
        """Shards may stay only if one run over their input and this job's would write them too."""
        own_folders = {os.path.dirname(place) for place in places}
        for path, receipt in receipts_under(folder).items():
            if receipt.command is None:
                is_shard = self._place(path.parent) in own_folders
            else:  # A single file, or a shard of a folder within this one, is no concern here.
                is_shard = receipt.shard == name_within(folder, path)
            if not is_shard or self._place(path) in places:
                continue
            if receipt.recipe == self._recipe and not self._reads_all_of(receipt):
                self._staying[path] = receipt
                continue
            if reason := self._not_owned(path, receipt):
                self._not_own_deleted.append(
                    f"'{_shown(path)}' would be left among this job's shards: {reason}."
                )
            claim(path, writes=True)
            _require_writable(path)
            self.left_over.append(path)

    def _refuse_any_loss(self) -> None:
        replaced, deleted = self._not_own_replaced, self._not_own_deleted
        if replaced or deleted:
            raise OptionError(
                f"{(replaced + deleted)[0]}\n"
                "Name another `output`, or give `overwrite=True`, which would replace "
                f"{_counted(len(replaced), 'such file')} and delete {len(self.left_over):,}."
            )

    def _not_owned(self, path: Location, receipt: Receipt | None) -> str | None:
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
            state = "is not in this input" if self._exists(other) else "is gone"
            return f"it was made from '{_shown(other.path)}', which {state}"
        if not receipt.describes(path):
            return "it has been changed since it was written"
        return None

    def _reads_all_of(self, receipt: Receipt) -> bool:
        return all(self._reads(origin) for origin in receipt.origins)

    def _reads(self, origin: Origin) -> bool:
        """Whether the file is in this input, under its name or a new one."""
        if origin.path in self._input_paths:
            return True
        has_same_content = origin.content in self._input_contents
        if origin.stamp in self._input_stamps:  # A new file may get the inode of a deleted one.
            return has_same_content or not origin.sample
        return has_same_content and not self._exists(origin)

    def _exists(self, origin: Origin) -> bool:
        return is_still_there(origin.path, self._input_buckets)


def _require_writable(path: Location) -> None:
    if isinstance(path, Path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write '{_shown(path)}': it is write-protected.")


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _shown(path: Location | str) -> str:
    """A path as the user would type it."""
    if isinstance(path, RemotePath) or is_url(path):
        return str(path)
    whole = Path(path).absolute()
    is_below = whole.is_relative_to(Path.cwd())
    return printable_path(whole.relative_to(Path.cwd()) if is_below else whole)
