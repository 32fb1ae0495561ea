"""Ctrl-C and SIGTERM stop the program wherever they find it, and let it clear up."""

import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_REMINDER_SECONDS = 0.05
_LOCKING = ("threading", "concurrent.futures", "importlib._bootstrap")
_asked = False


def listen() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGALRM"):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _stop)


@contextmanager
def restored() -> Iterator[None]:
    """DuckDB turns a KeyboardInterrupt that comes during one of its calls into other errors."""
    try:
        yield
    except Exception:
        if _asked:
            raise KeyboardInterrupt from None
        raise


def _stop(number: int, frame: FrameType | None) -> None:
    """A finaliser swallows the exception, so an alarm raises it again until it is being handled."""
    global _asked
    _asked = True
    sys.unraisablehook = lambda _: None
    signal.setitimer(signal.ITIMER_REAL, _REMINDER_SECONDS)
    is_handled = number == signal.SIGALRM and sys.exception() is not None
    if not is_handled and not (frame and _is_delicate(frame)):
        raise KeyboardInterrupt


def _is_delicate(frame: FrameType) -> bool:
    """Whether an exception here could abort a library's loading, or leave a lock held."""
    if any(each.f_code.co_name == "_find_and_load" for each, _ in traceback.walk_stack(frame)):
        return True
    is_waiting = "wait" in frame.f_code.co_name or frame.f_code.co_name == "join"
    return frame.f_globals.get("__name__", "").startswith(_LOCKING) and not is_waiting
