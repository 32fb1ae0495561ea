"""Time whole processes, and print medians of paired runs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str


def run(*command, stdin=os.devnull, stdout=None):
    """Run a process to its end. Its output is kept unless it goes to a file."""
    os.sync()  # The last run's writes must not be flushed on this one's time.
    with (
        open(stdin, "rb") as source,
        open(stdout, "wb") if stdout else tempfile.TemporaryFile() as sink,
        tempfile.TemporaryFile() as errors,
    ):
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdin=source, stdout=sink, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()[-2000:]}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        if stdout:
            return Run(seconds, peak, "")
        sink.seek(0)
        return Run(seconds, peak, sink.read().decode())


def ngramdb(*arguments, **options):
    return run(sys.executable, "-m", "ngramdb", *arguments, **options)


class Table:
    """Rows of measurements. A ratio is the median of each round's own ratio."""

    def __init__(self):
        self._rows = defaultdict(list)

    def add(self, name, ours, other=None, unit="s"):
        self._rows[name, unit].append((ours, other))
        beside = "" if other is None else f" beside {other:.4g}"
        print(f"  {name}: {ours:.4g}{beside} {unit}", file=sys.stderr, flush=True)

    def print(self):
        print("| Work | ngramdb | Beside | Ratio (range) |\n|---|--:|--:|--:|")
        for (name, unit), pairs in self._rows.items():
            cells = [
                name.replace("|", r"\|"),
                f"{_figure(statistics.median(ours for ours, _ in pairs))} {unit}",
                "",
                "",
            ]
            if pairs[0][1] is not None:
                ratios = [ours / other for ours, other in pairs]
                cells[2] = f"{_figure(statistics.median(other for _, other in pairs))} {unit}"
                cells[3] = f"{statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
            print(f"| {' | '.join(cells)} |")


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
