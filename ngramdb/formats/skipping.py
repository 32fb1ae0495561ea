"""What was passed over because it could not be read."""

import logging
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from ngramdb.errors import InputError

log = logging.getLogger("ngramdb")

_REPORTED = 20


@dataclass
class Skipped:
    """How many bad records and files were passed over, and why."""

    records: int = 0
    files: int = 0
    reasons: list[str] = field(default_factory=list)  # The first few.
    # Each element that `skip` names, and whether any file that was read has it.
    elements: dict[str, bool] = field(default_factory=dict)
    words_outside_units: int = 0

    def add(self, error: InputError, *, is_file: bool = False) -> None:
        """Count the record, or the whole file, that `error` is about."""
        if is_file:
            self.files += 1
        else:
            self.records += 1
        if len(self.reasons) < _REPORTED:
            self.reasons.append(str(error).partition("\n")[0])

    def note_elements(self, to_skip: Iterable[str], found: Container[str]) -> None:
        """Note which of the elements `to_skip` are among those `found` in a file."""
        for name in to_skip:
            self.elements[name] = self.elements.get(name, False) or name in found

    def __add__(self, other: "Skipped") -> "Skipped":
        reasons = [*self.reasons, *other.reasons][:_REPORTED]
        elements = self.elements | {
            name: is_found or self.elements.get(name, False)
            for name, is_found in other.elements.items()
        }
        outside = self.words_outside_units + other.words_outside_units
        records, files = self.records + other.records, self.files + other.files
        return Skipped(records, files, reasons, elements, outside)

    def report(self) -> None:
        """Warn of all that was left out, and of elements to skip that no file has."""
        if count := self.words_outside_units:
            words = "1 word that is" if count == 1 else f"{count:,} words that are"
            log.warning("Left out %s in no `unit`.", words)
        for name in sorted(name for name, is_found in self.elements.items() if not is_found):
            log.warning("No file that was read has an element <%s> to skip.", name)
        for reason in self.reasons:
            log.warning("Skipped: %s", reason)
        found = [
            f"{count:,} bad {kind}" if count == 1 else f"{count:,} bad {kind}s"
            for kind, count in (("record", self.records), ("file", self.files))
            if count
        ]
        if found:
            log.warning("Skipped %s in all.", " and ".join(found))
