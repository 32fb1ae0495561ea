"""Processes for every request but a keystroke.

A thread would share Python's lock with the keystrokes, and could not be stopped inside a library.
A process is killed if its request takes too long or too much memory, and another takes its place.
"""

import math
import queue
import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from ngramdb.errors import NgramdbError
from ngramdb.explorer.console import Query, Worker
from ngramdb.runtime import limits
from ngramdb.runtime.calls import Deadline
from ngramdb.serving.answering import Question, ServedModel, reply_for, reply_to, warm_models
from ngramdb.serving.catalogue import Copies
from ngramdb.serving.messages import Reply, busy

_WORKERS = 2

_models: dict[str, ServedModel] = {}  # In a worker's process, those that it has opened.


class Workers:
    """Processes that hold the models in the `copies`, and the queue of questions for them."""

    def __init__(self, copies: Copies) -> None:
        self._copies = dict(copies)
        self._jobs: queue.SimpleQueue[tuple[Question, Future[Reply]] | None] = queue.SimpleQueue()
        with ThreadPoolExecutor(_WORKERS) as pool:
            starts = [pool.submit(_WarmWorker, self._copies) for _ in range(_WORKERS)]
        started = [start.result() for start in starts if not start.exception()]
        self._threads = [
            threading.Thread(target=self._work, args=[worker], daemon=True) for worker in started
        ]
        for thread in self._threads:
            thread.start()
        for start in starts:
            if error := start.exception():
                self.close()
                raise error

    def ask(self, question: Question) -> Reply | Future[Reply]:
        """The reply to come, which can be cancelled while it waits, or a refusal if too many do."""
        if self._jobs.qsize() >= limits.MAX_WAITING_REQUESTS:
            return busy("too many requests are waiting.")
        outcome: Future[Reply] = Future()
        self._jobs.put((question, outcome))
        return outcome

    def close(self) -> None:
        """Answer the questions that were asked, and end the processes."""
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _work(self, worker: "_WarmWorker | None") -> None:
        while job := self._jobs.get():
            question, outcome = job
            if not outcome.set_running_or_notify_cancel():
                continue
            worker = self._alive(worker)
            outcome.set_result(worker.ask(question) if worker else busy("no worker could start."))
            worker = self._alive(worker)
        if worker:
            worker.process.stop()

    def _alive(self, worker: "_WarmWorker | None") -> "_WarmWorker | None":
        """The `worker`, or a new one if it has ended, or None if none can be started now."""
        if worker:
            if worker.process.is_alive:
                return worker
            worker.process.stop()
        try:
            return _WarmWorker(self._copies)
        except (NgramdbError, OSError):
            return None


class _WarmWorker:
    """A process that has opened the `copies`."""

    def __init__(self, copies: Copies) -> None:
        self.process = Worker()
        try:
            if error := self.process.ask(Query(None, {}, partial(_open, copies)), math.inf, ""):
                raise error
            # More of the files' pages count as its memory once requests have touched them.
            files = sum(copy.path.stat().st_size for copy in copies.values())
        except BaseException:
            self.process.stop()
            raise
        self._most_bytes = self.process.memory + files + limits.MAX_WORKING_BYTES

    def ask(self, question: Question) -> Reply:
        """The reply. If the question costs too much, it is a refusal, and the process has ended."""
        query = Query(None, {}, partial(_answer, question))
        try:
            with Deadline(limits.MAX_WORKING_SECONDS):
                reply = self.process.ask(query, self._most_bytes, "Ask for less.")
        except Exception as error:
            self.process.stop()
            return reply_for(error)
        return reply_for(reply) if isinstance(reply, NgramdbError) else reply


def _open(copies: Copies, empty_store: object) -> None:
    """Runs in a worker's process."""
    # A service manager may signal every process, but the server needs this one to finish its work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _models.update(warm_models(copies))


def _answer(question: Question, empty_store: object) -> Reply:
    """Runs in a worker's process."""
    return reply_to(question, _models)
