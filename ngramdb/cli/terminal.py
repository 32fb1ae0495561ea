"""Standard error: notes, errors and the progress bar. Users' text never controls the terminal."""

import logging
import math
import re
import sys
import threading
import time

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.7
_BAR_WIDTH = 24


def harmless(text: str) -> str:
    """The text with control characters, other than tabs and line feeds, spelled out."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class ProgressBar:
    """One line that appears when work takes a while, and is wiped before anything is printed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started = self._cleared = time.monotonic()
        self._visible = False

    def restart(self) -> None:
        self._started = self._cleared = time.monotonic()

    def stop(self) -> None:
        self.clear()
        self._started = math.inf

    def __call__(self, task: str, share: float | None) -> None:
        now = time.monotonic()
        if now - max(self._started, self._cleared) < _QUIET_SECONDS:
            return
        if share is None:
            place = int(now * 10) % _BAR_WIDTH
            bar, percent = ("-" * place + "###")[:_BAR_WIDTH], "    "
        else:
            bar, percent = "#" * round(min(share, 1) * _BAR_WIDTH), f"{min(share, 1):4.0%}"
        with self._lock:
            line = f"{task} [{bar:-<{_BAR_WIDTH}}] {percent} {now - self._started:.0f}s"
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
            self._visible = True

    def clear(self) -> None:
        with self._lock:
            self._cleared = time.monotonic()
            if self._visible:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
                self._visible = False


progress = ProgressBar()


def note(message: str, end: str = "\n") -> None:
    progress.clear()
    text = harmless(message).encode(errors="backslashreplace").decode()
    print(text, end=end, file=sys.stderr, flush=True)


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
