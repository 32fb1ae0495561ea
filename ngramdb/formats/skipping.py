"""What was passed over because it could not be read."""

import logging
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

    def add(self, error: InputError, *, is_file: bool = False) -> None:
        """Count the record, or the whole file, that `error` is about."""
        if is_file:
            self.files += 1
        else:
            self.records += 1
        if len(self.reasons) < _REPORTED:
            self.reasons.append(str(error).partition("\n")[0])

    def __add__(self, other: "Skipped") -> "Skipped":
        reasons = [*self.reasons, *other.reasons][:_REPORTED]
        return Skipped(self.records + other.records, self.files + other.files, reasons)

    def report(self) -> None:
        """Warn of the first reasons, and of the totals."""
        for reason in self.reasons:
            log.warning("Skipped: %s", reason)
        found = [
            f"{count:,} bad {kind}" if count == 1 else f"{count:,} bad {kind}s"
            for kind, count in (("record", self.records), ("file", self.files))
            if count
        ]
        if found:
            log.warning("Skipped %s in all.", " and ".join(found))
