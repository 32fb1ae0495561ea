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
# Users' text stands between quotation marks, and stays as it is. Our names stand between backticks.
_QUOTED_OR_NAMED = re.compile(r"(?<!\w)'[^'\n]*'(?!\w)|`(?P<name>[a-z_]+)(?P<rest>[(=][^`\n]*)?`")
_SPELLINGS = {"n": "-n", "lowercase=False": "--keep-case", "wipe=False": "--no-wipe"}


def harmless(text: str) -> str:
    """The text with control characters, other than tabs and line feeds, spelled out."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def respelled(message: str) -> str:
    """The message with the parameters and calls that it names as they are typed in a shell."""
    return _QUOTED_OR_NAMED.sub(_as_typed, message)


def _as_typed(found: re.Match[str]) -> str:
    """`name` becomes --name, `name='x'` becomes --name x, and `top('c')` becomes ngramdb top c."""
    name, rest = found["name"], found["rest"]
    if name is None:
        return found[0]
    if rest is None:
        return _option(name, True)
    is_call = rest.startswith("(")
    try:
        call = ast.parse(name + rest if is_call else f"call({name}{rest})", mode="eval").body
        assert isinstance(call, ast.Call)
        words = [shlex.quote(ast.literal_eval(each)) for each in call.args]
        words += [_option(each.arg or "", ast.literal_eval(each.value)) for each in call.keywords]
    except (SyntaxError, ValueError, TypeError, AssertionError):
        return found[0]
    return " ".join(["ngramdb", name, *words] if is_call else words)


def _option(name: str, value: object) -> str:
    if switch := _SPELLINGS.get(f"{name}={value}"):
        return switch
    flag = _SPELLINGS.get(name, f"--{name.replace('_', '-')}")
    if value is True:
        return flag
    if isinstance(value, list):
        value = ",".join(map(str, value))
    return f"{flag} {shlex.quote(str(value))}"


class ProgressBar:
    """Rich's bar, shown when work takes a while and wiped before anything is printed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bar: Progress | None = None
        self.quiet_until = time.monotonic() + _QUIET_SECONDS

    def __call__(self, task: str, share: float | None) -> None:
        """Show the `task`, and the `share` of it that is done if that is known."""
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
            shown = [(each.description, each.total is None) for each in self._bar.tasks]
            if shown != [(task, share is None)]:  # It is another task, or another kind of bar.
                for each in self._bar.task_ids:
                    self._bar.remove_task(each)
                self._bar.add_task(task, total=None if share is None else 1)
            self._bar.update(self._bar.task_ids[0], completed=share or 0)

    def clear(self) -> None:
        """Wipe the bar, which then stays away for a moment."""
        with self._lock:
            self.quiet_until = max(self.quiet_until, time.monotonic() + _QUIET_SECONDS)
            if self._bar is not None:
                self._bar.stop()
                self._bar = None


progress = ProgressBar()


def note(message: str, end: str = "\n") -> None:
    """Print a message to standard error."""
    progress.clear()
    text = harmless(message).encode(errors="backslashreplace").decode()
    print(text, end=end, file=sys.stderr, flush=True)


class Notes(logging.Handler):
    """Prints the package's notes, with their parameters spelled as options."""

    def emit(self, record: logging.LogRecord) -> None:
        note(respelled(record.getMessage()))
