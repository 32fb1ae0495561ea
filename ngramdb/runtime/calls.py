"""Each call of the API works on a thread of its own, while its caller watches.

Ctrl-C reaches only the caller, which is merely waiting, so no library can catch it or turn it into
another error. The caller also keeps the deadlines and shows the progress. Every thread that the
work starts belongs to the call: it is stopped with it, and ends soon after it.
"""

import atexit
import math
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, Self, TypeVar

from ngramdb.errors import CancelledError

T = TypeVar("T")

# Told what is being done and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]

TICK_SECONDS = 0.05
_THREAD_NAME = "ngramdb"
_GRACE_SECONDS = 3.0  # Work that is blocked outside ngramdb is left to undo itself after this.
_EXIT_SECONDS = 5.0  # How long Python's exit waits for threads that have been told to stop.


class Deadline:
    """Calls made within `with` stop after so many seconds, or when any thread calls `cancel`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end, self._reason = time.monotonic() + seconds, f"took over {seconds:g} seconds"

    def cancel(self) -> None:
        """Stop the calls within the deadline now. Any thread may do this."""
        self._reason, self._end = "was cancelled", -math.inf

    def __enter__(self) -> Self:
        self._token = _deadlines.set((*_deadlines.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        _deadlines.reset(self._token)


class _Call:
    def __init__(self, is_watched: bool) -> None:
        self.caller = threading.current_thread()
        self.is_watched = is_watched
        self.outcome: Future[Any] = Future()
        self.news: queue.SimpleQueue[threading.Event | None] = queue.SimpleQueue()
        self.task: tuple[str, float | None] | None = None
        self.cursors: list[Any] = []
        self.is_stopped = self.is_committing = False
        self.deciding = threading.Lock()  # Between stopping and committing.

    def perform(self, work: Callable[[], object]) -> None:
        _current.set(self)
        settle(self.outcome, work)
        self.news.put(None)

    def watch(self, progress: Progress | None) -> None:
        while not self.outcome.done():
            heard = None
            with suppress(queue.Empty):
                heard = self.news.get(timeout=TICK_SECONDS)
            if not self.is_committing:
                check()
            if progress and not self.outcome.done():
                progress(*(self.task or ("Querying", self._query_share())))
            if heard:
                heard.set()

    def stop(self) -> None:
        with self.deciding:
            self.is_stopped = not self.is_committing
        give_up = time.monotonic() + (_GRACE_SECONDS if self.is_stopped else math.inf)
        while not (self.outcome.cancel() or self.outcome.done() or time.monotonic() > give_up):
            for cursor in self.cursors[:] if self.is_stopped else ():
                with suppress(Exception):  # It may just have been closed.
                    cursor.interrupt()
            wait([self.outcome], 0.01)

    def _query_share(self) -> float | None:
        with suppress(Exception):
            return max(self.cursors[0].query_progress() / 100, 0) or None
        return None


_current: ContextVar[_Call | None] = ContextVar("call", default=None)
_deadlines: ContextVar[tuple[Deadline, ...]] = ContextVar("deadlines", default=())
_under_way: set[_Call] = set()
_exiting = threading.Event()


def run(work: Callable[[], T], progress: Progress | None = None) -> T:
    """Do the work as one call, and give its result. `progress` hears how it is going."""
    check()
    call = _Call(is_watched=progress is not None)
    _under_way.add(call)
    try:
        _leave_if_exiting()
        start(lambda: call.perform(work))
        call.watch(progress)
    except BaseException as error:
        call.stop()
        if call.is_stopped or not isinstance(error, CancelledError):
            raise
    finally:
        _under_way.discard(call)
    _leave_if_exiting()
    result: T = call.outcome.result()
    return result


def start(work: Callable[[], object]) -> threading.Thread:
    """Start a thread for the current call, if there is one. All its work is on such threads."""
    thread = threading.Thread(target=copy_context().run, args=[work], name=_THREAD_NAME)
    thread.daemon = True  # One that is blocked on a pipe must not keep Python from exiting.
    thread.start()
    return thread


def join(thread: threading.Thread) -> None:
    """Wait for a thread to end. The garbage collector may run this on that very thread."""
    if thread is not threading.current_thread() and not sys.is_finalizing():
        thread.join()


def settle(outcome: Future[T], work: Callable[[], T]) -> None:
    """Do the work, unless the future was cancelled, and put its result or its error there."""
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)


def result_of(outcome: Future[T]) -> T:
    """As `outcome.result()`, for a wait that can be stopped."""
    while not wait([outcome], TICK_SECONDS).done:
        check()
    return outcome.result()


def next_from(items: "queue.SimpleQueue[T]") -> T:
    """As `items.get()`, for a wait that can be stopped."""
    while True:
        check()
        with suppress(queue.Empty):
            return items.get(timeout=TICK_SECONDS)


def stop_all() -> None:
    """Python is exiting: stop the calls of its daemon threads, and let them begin no more."""
    _exiting.set()
    calls = list(_under_way)
    for call in calls:
        call.stop()
    for call in calls:
        if call.caller.daemon:
            call.caller.join(TICK_SECONDS)


def _leave_if_exiting() -> None:
    """End a daemon thread quietly. Others may still make calls, from `atexit` handlers."""
    if _exiting.is_set() and threading.current_thread().daemon and _current.get() is None:
        raise SystemExit


@atexit.register
def _wait_for_threads() -> None:
    """A thread that Python's exit ends inside a C++ library aborts the process."""
    stop_all()
    give_up = time.monotonic() + _EXIT_SECONDS
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME and thread.is_alive():
            thread.join(max(give_up - time.monotonic(), 0))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_under_way.clear)


def check() -> None:
    """Raise an error if the work is no longer wanted."""
    call = _current.get()
    if call and call.outcome.done():
        raise CancelledError("the call has ended.")
    if call and call.is_committing:
        return
    for deadline in _deadlines.get():
        if time.monotonic() > deadline._end:
            raise CancelledError(f"the call {deadline._reason}.")
    if call and call.is_stopped:
        raise CancelledError("the call was cancelled.")


def begin_commit() -> None:
    """From here on the call cannot be stopped, since its write may be stored."""
    if call := _current.get():
        with call.deciding:
            check()
            call.is_committing = True


def give_way() -> None:
    """Let other calls go first from now on. Only on Linux has a thread a priority of its own."""
    if _current.get() and sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


def report(task: str, share: float | None = None) -> None:
    """Say what long work is under way. This returns once the caller has heard."""
    check()
    if (call := _current.get()) and call.is_watched:
        call.task, heard = (task, share), threading.Event()
        call.news.put(heard)
        while not heard.wait(TICK_SECONDS) and not call.is_committing:
            check()


@contextmanager
def interruptible(cursor: Any) -> Iterator[None]:
    """Let a stopped call interrupt a DuckDB connection's queries."""
    cursors = call.cursors if (call := _current.get()) else []
    cursors.append(cursor)
    try:
        yield
    finally:
        cursors.remove(cursor)


@contextmanager
def holding(lock: "threading.Lock | threading.RLock") -> Iterator[None]:
    """As `with lock`, for a wait that can be stopped."""
    while not lock.acquire(timeout=TICK_SECONDS):
        check()
    try:
        yield
    finally:
        lock.release()
