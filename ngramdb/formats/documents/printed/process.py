"""Have PDFs read by `worker`, in a process that is kept from one file to the next."""

import atexit
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, cast

from ngramdb.formats.documents.printed.layout import Page, Refusal
from ngramdb.runtime import calls

# A worker that has been busy for longer may hold much memory, and a new one costs little beside.
_REUSE_SECONDS = 1.0


class _Worker:
    def __init__(self) -> None:
        # It finds modules where this process does, as on Spark, and not in the working folder.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ngramdb.formats.documents.printed.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self.owner = os.getpid()  # A forked process must leave its parent's workers alone.
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def read(self, binary: IO[bytes]) -> list[Page] | Refusal:
        size = binary.seek(0, os.SEEK_END)
        binary.seek(0)
        answer: Future[list[Page] | Refusal] = Future()
        try:
            self._requests.write(b"%d\n" % size)
            for sent in range(0, size, 2**20):
                calls.check()
                wanted = min(size - sent, 2**20)
                # A file that shrinks meanwhile must not leave the worker waiting.
                self._requests.write(binary.read(wanted).ljust(wanted, b"\0"))
            self._requests.flush()
            calls.start(lambda: calls.settle(answer, lambda: pickle.load(self._answers)))
            return calls.result_of(answer)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            # PDFium ends its process when it is refused memory, as under `ulimit -v`.
            return Refusal(
                "limit", "more memory than there is, or is so damaged that PDFium stopped"
            )

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._answers.close()
        with suppress(OSError):
            self._requests.close()


_idle: list[_Worker] = []


def read_pages(binary: IO[bytes]) -> list[Page] | Refusal:
    """The pages of the PDF in this seekable stream, or why there are none."""
    worker, began, is_reusable = _take_worker(), time.monotonic(), False
    try:
        answer = worker.read(binary)
        is_sound = not isinstance(answer, Refusal) or answer.cause != "limit"
        is_reusable = is_sound and time.monotonic() - began < _REUSE_SECONDS
        return answer
    finally:
        if is_reusable:
            _idle.append(worker)
        else:
            worker.stop()


def _take_worker() -> _Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _Worker()
        if worker.owner == os.getpid() and worker.process.poll() is None:
            return worker


@atexit.register
def _stop_idle_workers() -> None:
    """If the process ends without this, they end when they find their input closed."""
    for worker in _idle:
        if worker.owner == os.getpid():
            worker.stop()
