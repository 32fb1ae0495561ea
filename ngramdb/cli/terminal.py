"""Standard error: notes, errors and the progress bar. Users' text never controls the terminal."""

import ast
import logging
import re
import shlex
import sys
import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.7
_SPELLINGS = {"n": "-n", "lowercase=False": "--keep-case", "wipe=False": "--no-wipe"}


def harmless(text: str) -> str:
    """The text with control characters, other than tabs and line feeds, spelled out."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def respelled(message: str) -> str:
    """The message with the parameters and calls that it names as they are typed in a shell."""

    def option(name: str, value: object = True) -> str:
        flag = _SPELLINGS.get(name, f"--{name.replace('_', '-')}")
        typed = ",".join(map(str, value)) if isinstance(value, list) else value
        typed = shlex.quote(str(typed))
        return _SPELLINGS.get(f"{name}={value}", flag if value is True else f"{flag} {typed}")

    def typed(found: re.Match[str]) -> str:
        try:
            call = ast.parse(found[1] if found[2] == "(" else f"_({found[1]})", mode="eval").body
            assert isinstance(call, ast.Call)
            words = [shlex.quote(ast.literal_eval(each)) for each in call.args if found[2]]
            words += [
                option(each.arg or "", ast.literal_eval(each.value)) for each in call.keywords
            ]
        except (SyntaxError, ValueError, TypeError, AssertionError):
            return found[0]
        start = ["ngramdb", found[1].partition("(")[0]] if found[2] == "(" else []
        return " ".join(start + words) or option(found[1])

    # Users' text stands between quotation marks, and stays as it is.
    pattern = r"(?<!\w)'[^'\n]*'(?!\w)|`([a-z_]+(?:([(=])[^`\n]*)?)`"
    return re.sub(pattern, lambda found: typed(found) if found[1] else found[0], message)


class ProgressBar:
    """Rich's bar, shown when work takes a while and wiped before anything is printed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bar: Progress | None = None
        self.quiet_until = time.monotonic() + _QUIET_SECONDS

    def __call__(self, task: str, share: float | None) -> None:
        if time.monotonic() < self.quiet_until:
            return
        from rich.console import Console
        from rich.progress import Progress

        with self._lock:
            if self._bar is None:
                self._bar = Progress(
                    console=Console(stderr=True), transient=True, redirect_stdout=False
                )
                self._bar.start()
            if [(each.description, each.total is None) for each in self._bar.tasks] != [
                (task, share is None)
            ]:
                for each in self._bar.task_ids:
                    self._bar.remove_task(each)
                self._bar.add_task(task, total=None if share is None else 1)
            self._bar.update(self._bar.task_ids[0], completed=share or 0)

    def clear(self) -> None:
        with self._lock:
            self.quiet_until = max(self.quiet_until, time.monotonic() + _QUIET_SECONDS)
            if self._bar is not None:
                self._bar.stop()
                self._bar = None


progress = ProgressBar()


def note(message: str, end: str = "\n") -> None:
    progress.clear()
    text = harmless(message).encode(errors="backslashreplace").decode()
    print(text, end=end, file=sys.stderr, flush=True)


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(respelled(record.getMessage()))
