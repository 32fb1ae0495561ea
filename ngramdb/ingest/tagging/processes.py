"""Start, use and stop the processes that run `worker`.

They are programs of their own. `multiprocessing` would run the user's script again in each.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, cast

from ngramdb.errors import NgramdbError
from ngramdb.ingest.tagging.messages import Failure, Labels, Loaded, Stretch
from ngramdb.runtime import calls
from ngramdb.runtime.pool import in_parallel

# There is a worker for each core, so their libraries must not start a thread for each too.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Worker:
    def __init__(self, tagger: str) -> None:
        self._tagger = tagger
        # It finds modules where this process does, and not in the working folder.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ngramdb.ingest.tagging.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    def ask(self, request: object) -> Any:
        """The worker's answer. The pipes are used on another thread, so the wait can be stopped."""
        outcome: Future[Any] = Future()
        calls.start(lambda: calls.settle(outcome, lambda: self._exchange(request)))
        try:
            answer = calls.result_of(outcome)
        except (OSError, EOFError, pickle.UnpicklingError):
            answer = Failure("its process ended. If memory ran out, lower `threads`.")
        if isinstance(answer, Failure):
            raise NgramdbError(f"the tagger '{self._tagger}' failed: {answer.reason}")
        return answer

    def _exchange(self, request: object) -> Any:
        with suppress(BrokenPipeError):  # A worker that has failed may have left its reason.
            pickle.dump(request, self._requests)
            self._requests.flush()
        return pickle.load(self._answers)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._answers.close()
        with suppress(OSError):
            self._requests.close()


class Workers:
    """Up to `most` processes with the pipeline `tagger`. Each starts when it is first needed."""

    def __init__(self, tagger: str, most: int) -> None:
        self._tagger, self._most = tagger, most
        self._started: list[_Worker] = []
        self._idle: list[_Worker] = []

    def load(self) -> Loaded:
        """Start the first worker, and give what it says of the pipeline."""
        worker, loaded = self._start()
        self._idle.append(worker)
        return loaded

    def label(self, parcels: Iterable[list[Stretch]]) -> Generator[dict[str, Labels], None, None]:
        """Each parcel's labels by layer, in order."""
        yield from in_parallel(self._label, parcels, self._most, ahead=self._most)

    def close(self) -> None:
        """End every process."""
        while self._started:
            self._started.pop().stop()

    def _start(self) -> tuple[_Worker, Loaded]:
        calls.check()
        worker = _Worker(self._tagger)
        self._started.append(worker)
        return worker, worker.ask(self._tagger)

    def _label(self, parcel: list[Stretch]) -> dict[str, Labels]:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker, _ = self._start()
        labels: dict[str, Labels] = worker.ask(parcel)
        self._idle.append(worker)
        return labels
