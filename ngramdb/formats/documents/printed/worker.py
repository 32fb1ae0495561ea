"""The process in which PDFium runs, since it has no limits of its own and cannot be interrupted.

For each PDF, its size and its bytes come on standard input. A list of pages, or a `Refusal`, goes
to standard output. The process ends with its input, or as soon as a PDF passes a limit.
"""

import gc
import io
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium

from ngramdb.formats.documents.printed.layout import Page, Refusal
from ngramdb.formats.documents.printed.lines import read_page
from ngramdb.runtime.limits import (
    MAX_PDF_MEMORY_BYTES,
    MAX_PDF_PAGE_SECONDS,
    MAX_PDF_SECONDS_PER_MIB,
)

_WATCH_SECONDS = 0.02
_BYTES_IN_MEMORY = 2**24
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


class _Reading(threading.Thread):
    """Reads one PDF, while the main thread watches what that costs."""

    def __init__(self, binary: IO[bytes], size: int) -> None:
        super().__init__(daemon=True)
        self._binary, self._size = binary, size
        self._began = self._page_began = time.process_time()
        self.pages: list[Page] = []
        self.refusal: Refusal | None = None

    def run(self) -> None:
        try:
            with closing(pdfium.PdfDocument(self._binary)) as document:
                for page in document:
                    self.pages.append(read_page(page))
                    page.close()
                    self._page_began = time.process_time()
        except MemoryError:
            self.refusal = Refusal("limit", "more memory than there is")
        except Exception as error:
            is_locked = getattr(error, "err_code", None) in _LOCKED
            self.refusal = Refusal("encrypted" if is_locked else "damaged", str(error))

    def passed_limit(self) -> str | None:
        """The limit that the reading has passed, if any, in words."""
        import psutil

        now, page = time.process_time(), len(self.pages) + 1
        if psutil.Process().memory_info().rss > MAX_PDF_MEMORY_BYTES + self._size:
            return (
                f"more than the limit of {MAX_PDF_MEMORY_BYTES >> 20} MiB of memory, at page {page}"
            )
        if now - self._page_began > MAX_PDF_PAGE_SECONDS:
            return f"more than the limit of {MAX_PDF_PAGE_SECONDS} seconds for page {page}"
        allowed = MAX_PDF_PAGE_SECONDS + MAX_PDF_SECONDS_PER_MIB * self._size / 2**20
        if now - self._began > allowed:
            return f"more than the limit of {allowed:.0f} seconds for a file of its size"
        return None


def _answer(answer: list[Page] | Refusal) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _serve(size: int, parent: int) -> None:
    with io.BytesIO() if size < _BYTES_IN_MEMORY else tempfile.TemporaryFile() as copy:
        while copy.tell() < size:
            data = sys.stdin.buffer.read(min(size - copy.tell(), 2**20))
            if not data:
                return
            copy.write(data)
        copy.seek(0)
        reading = _Reading(copy, size)
        reading.start()
        reading.join(_WATCH_SECONDS)
        while reading.is_alive():
            if limit := reading.passed_limit():
                _answer(Refusal("limit", limit))
            if limit or os.getppid() != parent:
                os._exit(1)  # Nothing else stops PDFium.
            reading.join(_WATCH_SECONDS)
    _answer(reading.refusal or reading.pages)


def main() -> None:
    """Read each PDF that the parent process sends, until it closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    gc.set_threshold(500_000)  # Lines are many objects, but make no cycles.
    parent = os.getppid()
    while size := sys.stdin.buffer.readline():
        _serve(int(size), parent)


if __name__ == "__main__":
    main()
