"""The process in which spaCy runs, since it uses one core and cannot be interrupted.

Pickles come on standard input: the tagger's name, and then lists of `Stretch`. Each gets one
answer on standard output. The process ends with its input.
"""

import gc
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ngramdb.ingest.tagging.messages import Failure, Loaded

# The pipeline is loaded afresh when it has learnt this many strings, to keep memory bounded.
_MOST_NEW_STRINGS = 500_000


def _requests() -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield pickle.load(sys.stdin.buffer)


def _serve(answer: Callable[[object], None]) -> None:
    from ngramdb.ingest.tagging.pipeline import Pipeline

    requests = _requests()
    name = next(requests)
    with warnings.catch_warnings(record=True) as heard:
        pipeline = Pipeline(name)
    answer(Loaded(pipeline.layers, pipeline.language, [str(each.message) for each in heard]))
    most_strings = pipeline.known_strings() + _MOST_NEW_STRINGS
    for parcel in requests:
        answer(pipeline.label(parcel))
        if pipeline.known_strings() > most_strings:
            del pipeline
            gc.collect()
            pipeline = Pipeline(name)


def main() -> None:
    """Label the text that the parent process sends, until it closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    # Whatever a pipeline prints must not get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    try:
        _serve(answer)
    except Exception as error:
        answer(Failure(str(error).strip() or type(error).__name__))


if __name__ == "__main__":
    main()
