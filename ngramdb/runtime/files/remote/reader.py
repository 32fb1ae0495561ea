"""Read a remote file as a local one is read, with one block of it in memory."""

import io
import os
from typing import Any

from ngramdb.runtime.files.remote.service import Download

# Blocks grow while a file is read in order, so that a look at its start fetches little.
_FIRST_BLOCK_BYTES = 2**18
_LARGEST_BLOCK_BYTES = 2**24
_GROWTH = 4


class RemoteReader(io.RawIOBase):
    """The `size` bytes of a `download`. It gives all of them or raises an error."""

    def __init__(self, download: Download, size: int) -> None:
        self._download, self._size = download, size
        self._position = 0
        self._block, self._block_start = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_CUR: self._position, os.SEEK_END: self._size}.get(whence, 0)
        if position < 0:
            raise OSError("it is too short")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        offset = self._position - self._block_start
        if not 0 <= offset < len(self._block):
            grown = _GROWTH * len(self._block) if offset == len(self._block) else 0
            wanted = min(max(_FIRST_BLOCK_BYTES, grown, len(buffer)), _LARGEST_BLOCK_BYTES)
            wanted = min(wanted, self._size - self._position)
            self._block = memoryview(self._download.read(self._position, wanted))
            self._block_start, offset = self._position, 0
        data = self._block[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._download.close()
        self._block = memoryview(b"")
        super().close()
