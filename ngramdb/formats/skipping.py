"""What was passed over because it could not be read."""

import logging
from dataclasses import dataclass, field

from ngramdb.errors import InputError

log = logging.getLogger("ngramdb")

_REPORTED = 20


@dataclass
class Skipped:
    records: int = 0
    files: int = 0
    reasons: list[str] = field(default_factory=list)  # The first few.

    def add(self, error: InputError, *, is_file: bool = False) -> None:
        self.records, self.files = self.records + (not is_file), self.files + is_file
        if len(self.reasons) < _REPORTED:
            self.reasons.append(str(error).partition("\n")[0])

    def __add__(self, other: "Skipped") -> "Skipped":
        reasons = [*self.reasons, *other.reasons][:_REPORTED]
        return Skipped(self.records + other.records, self.files + other.files, reasons)

    def report(self) -> None:
        for reason in self.reasons:
            log.warning("Skipped: %s", reason)
        counts = {"record": self.records, "file": self.files}
        if found := [f"{n:,} bad {kind}{'s' * (n != 1)}" for kind, n in counts.items() if n]:
            log.warning("Skipped %s in all.", " and ".join(found))
