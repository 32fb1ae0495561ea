"""Files on web servers.

fsspec's own reader needs a server that sends ranges of bytes, does not notice a file that changes
between two ranges, and takes every refusal for a missing file. So this one uses `requests`.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from ngramdb.runtime.calls import check
from ngramdb.runtime.files.remote.service import (
    Changed,
    Facts,
    Fault,
    quieten_libraries,
    with_retries,
)

_ADVICE = "Check the password in the URL or in ~/.netrc. A signed URL may have expired"
_SILENT_SECONDS = 60  # A server that sends nothing for this long has failed.
_READ_BYTES = 2**20
_PARTIAL_CONTENT = 206


@dataclass(frozen=True)
class OnWeb:
    """A file on a web server. `url` is what may be shown of the `address` that the user gave."""

    url: str
    address: str = field(repr=False)

    def facts(self) -> Facts | None:
        """Those of the file, or None if there is no such file."""
        return with_retries("read", self.url, self._facts, _ADVICE)

    def download(self, facts: Facts) -> "_Stream":
        """Open the version of the file that has these `facts`."""
        return _Stream(self, facts)

    def get(self, start: int = 0) -> Any:
        """The server's response, with the body yet to be read. It may ignore `start`."""
        import requests

        quieten_libraries()
        headers = {"Accept-Encoding": "identity"}
        if start:
            headers["Range"] = f"bytes={start}-"
        return requests.get(self.address, headers=headers, stream=True, timeout=_SILENT_SECONDS)

    def _facts(self) -> Facts | None:
        with self.get() as response:  # A URL that is signed for GET may not be asked for its HEAD.
            if response.status_code in (404, 410):
                return None
            response.raise_for_status()
            size, version = _size(response), _version(response)
            if size is None and not response.raw.chunked:
                raise Fault(
                    "the server does not say where it ends, so a cut would go unnoticed. "
                    "Download it first"
                )
            is_page = response.headers.get("Content-Type", "").startswith("text/html")
            if is_page and not _names_a_page(self.url):
                raise Fault(
                    "the server sends a web page, such as a login, a preview or a folder's index. "
                    "Give the URL of the file itself, or save the page as .html"
                )
            if size is not None and version:
                return Facts(size, version)
            size, digest = 0, hashlib.sha256()
            for data in _body(response):
                size += len(data)
                digest.update(data)
            return Facts(size, version or digest.hexdigest())


class _Stream:
    """A `Download` that follows one response for as long as it is read in order."""

    def __init__(self, file: OnWeb, facts: Facts) -> None:
        self._file, self._facts = file, facts
        self._response: Any = None
        self._position = 0  # Of the response's next byte.
        self._copy: IO[bytes] | None = None  # The whole file, if the server sends no ranges.

    def read(self, start: int, size: int) -> bytes:
        return with_retries("read", self._file.url, lambda: self._read(start, size), _ADVICE)

    def close(self) -> None:
        self._hang_up()
        if self._copy:
            self._copy.close()

    def _read(self, start: int, size: int) -> bytes:
        try:
            if self._copy is None and (self._response is None or self._position != start):
                self._request(start)
            if self._copy:
                self._copy.seek(start)
                return self._copy.read(size)
            data: bytes = self._response.raw.read(min(size, _READ_BYTES))
            if not data:
                raise EOFError
            self._position += len(data)
            if self._position == self._facts.size and self._response.raw.read(1):
                raise Changed
            return data
        except BaseException:
            self._hang_up()
            raise

    def _request(self, start: int) -> None:
        self._hang_up()
        response = self._response = self._file.get(start)
        response.raise_for_status()
        if _size(response) not in (None, self._facts.size):
            raise Changed
        if _version(response) not in ("", self._facts.version):
            raise Changed
        self._position = start
        if response.status_code == _PARTIAL_CONTENT:
            if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise Fault("the server sent another part of it than was asked for")
        elif start:
            copy = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
            try:
                copy.writelines(_body(response))
                if copy.tell() != self._facts.size:
                    raise Changed
            except BaseException:
                copy.close()
                raise
            self._copy = copy

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
        self._response = None


def _body(response: Any) -> Iterator[bytes]:
    """The bytes as they are stored. urllib3 raises an error if they are cut short."""
    while data := response.raw.read(_READ_BYTES):
        check()
        yield data


def _size(response: Any) -> int | None:
    """The size of the whole file, if the server tells it."""
    if response.status_code == _PARTIAL_CONTENT:
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
    else:
        size = response.headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else None


def _version(response: Any) -> str:
    return str(response.headers.get("ETag") or response.headers.get("Last-Modified") or "")


def _names_a_page(url: str) -> bool:
    return url.lower().endswith((".html", ".htm", ".xhtml"))
