"""Processes for every request but a keystroke.

A thread would share Python's lock with the keystrokes, and could not be stopped inside a library.
A process is killed if its request takes too long or too much memory, and another takes its place.
"""

import asyncio
import math
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from ngramdb.errors import NgramdbError
from ngramdb.explorer.console import Worker
from ngramdb.runtime import limits
from ngramdb.runtime.calls import Deadline
from ngramdb.serving.answering import (
    Question,
    ServedModel,
    is_brief,
    keystroke_replies,
    reply_for,
    reply_to,
    warm_models,
)
from ngramdb.serving.catalogue import Copies
from ngramdb.serving.messages import Reply, busy

_MISSPELT = "The speling is unsertain."  # Correcting it builds a model's index of spellings.

_models: dict[str, ServedModel] = {}  # In a worker's process, those that it has opened.


class Workers:
    """Three processes that hold the models in the `copies`.

    One takes only brief questions, so that none of those waits behind a long one.
    """

    def __init__(self, copies: Copies) -> None:
        corrections = [Question("correct", {"corpus": name, "text": _MISSPELT}) for name in copies]
        self._brief, self._others = _Queue(warming=[]), _Queue(warming=corrections)
        queues = self._brief, self._others, self._others
        with ThreadPoolExecutor(len(queues)) as pool:
            starts = [pool.submit(WarmWorker, copies, queue.warming) for queue in queues]
        self._threads = [
            threading.Thread(target=_work, args=[start.result(), queue, dict(copies)], daemon=True)
            for start, queue in zip(starts, queues, strict=True)
            if not start.exception()
        ]
        for thread in self._threads:
            thread.start()
        for start in starts:
            if error := start.exception():
                self.close()
                raise error

    def ask(self, question: Question) -> Reply | asyncio.Future[Reply]:
        """The reply to come, or a refusal if too many wait. Call this on the loop's thread."""
        outcome = (self._brief if is_brief(question) else self._others).put(question)
        if outcome is None:
            return busy("too many requests are waiting.")
        return asyncio.ensure_future(_in_time(outcome))

    def close(self) -> None:
        """Answer the questions that were asked, and end the processes."""
        self._brief.close()
        self._others.close()
        for thread in self._threads:
            thread.join()


class _Queue:
    """Questions that wait for a worker, oldest first. One that is cancelled leaves at once.

    Args:
        warming: Questions that a new worker answers before it takes any of these.
    """

    def __init__(self, warming: list[Question]) -> None:
        self.warming = warming
        self._waiting: dict[Future[Reply], Question] = {}
        self._changed, self.is_closed = threading.Condition(), False

    def put(self, question: Question) -> Future[Reply] | None:
        """The reply to come, or None if the queue is full."""
        with self._changed:
            if len(self._waiting) >= limits.MAX_WAITING_REQUESTS:
                return None
            outcome: Future[Reply] = Future()
            outcome.add_done_callback(self._forget)
            self._waiting[outcome] = question
            self._changed.notify()
        return outcome

    def take(self) -> tuple[Question, Future[Reply]] | None:
        """Wait for a question. Give None once the queue is closed and empty."""
        with self._changed:
            while self._waiting or not self.is_closed:
                if not self._waiting:
                    self._changed.wait()
                    continue
                outcome = next(iter(self._waiting))
                question = self._waiting.pop(outcome)
                if outcome.set_running_or_notify_cancel():
                    return question, outcome
        return None

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def _forget(self, outcome: Future[Reply]) -> None:
        with self._changed:
            self._waiting.pop(outcome, None)


class WarmWorker:
    """A process that has opened the `copies`, and has answered the `warming` questions."""

    def __init__(self, copies: Copies, warming: Sequence[Question] = ()) -> None:
        self.process = Worker()
        try:
            if error := self.process.ask(partial(_open, copies, warming), math.inf, ""):
                raise error
            # More of the files' pages count as its memory once requests have touched them.
            files = sum(copy.path.stat().st_size for copy in copies.values())
        except BaseException:
            self.process.stop()
            raise
        self._most_bytes = self.process.memory + files + limits.MAX_WORKING_BYTES

    def ask(self, question: Question) -> Reply:
        """The reply. If the question costs too much, it is a refusal, and the process has ended."""
        try:
            with Deadline(limits.MAX_WORKING_SECONDS):
                reply = self.process.ask(
                    partial(_answer, question), self._most_bytes, "Ask for less."
                )
        except Exception as error:
            self.process.stop()
            return reply_for(error)
        return reply_for(reply) if isinstance(reply, NgramdbError) else reply


async def _in_time(outcome: Future[Reply]) -> Reply:
    """The `outcome`, or a refusal if no worker begins on it soon enough."""
    reply = asyncio.wrap_future(outcome)
    try:
        await asyncio.wait([reply], timeout=limits.MAX_WAITING_SECONDS)
    finally:  # The connection may also have been lost.
        is_withdrawn = outcome.cancel()
    return busy("no worker was free.") if is_withdrawn else await reply


def _work(worker: WarmWorker | None, queue: _Queue, copies: Copies) -> None:
    """Give the `queue`'s questions to the `worker`, or to those that take its place."""
    while job := queue.take():
        question, outcome = job
        worker = _alive(worker, queue, copies)
        outcome.set_result(worker.ask(question) if worker else busy("no worker could start."))
        if not queue.is_closed:
            worker = _alive(worker, queue, copies)
    if worker:
        worker.process.stop()


def _alive(worker: WarmWorker | None, queue: _Queue, copies: Copies) -> WarmWorker | None:
    """The `worker`, or a new one if it has ended, or None if none can be started now."""
    if worker:
        if worker.process.is_alive:
            return worker
        worker.process.stop()
    try:
        return WarmWorker(copies, queue.warming)
    except (NgramdbError, OSError):
        return None


def _open(copies: Copies, warming: Sequence[Question]) -> None:
    """Runs in a worker's process."""
    # A service manager may signal every process, but the server needs this one to finish its work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _models.update(warm_models(copies))
    for question in warming:
        reply_to(question, _models)


def _answer(question: Question) -> Reply:
    """Runs in a worker's process."""
    return reply_to(question, _models)


def answer_keystrokes(questions: list[Question]) -> list[Reply]:
    """As `keystroke_replies`. Runs in a worker's process."""
    return keystroke_replies(questions, _models)
