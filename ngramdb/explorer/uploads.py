"""Files from the browser wait in private folders, one for each drop, until they are ingested."""

import os
import re
import secrets
import shutil
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from starlette.exceptions import HTTPException

from ngramdb.errors import InputError
from ngramdb.runtime import limits

_KEPT = 8  # A browser that crashes leaves its upload behind.


@dataclass
class _Upload:
    folder: Path
    size: int = 0
    files: int = 0
    readers: int = 0  # Changes that are under way with it.
    is_wanted: bool = True


class Uploads:
    """The files that the page has sent, in a folder under `root` for each upload."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._uploads: dict[str, _Upload] = {}

    def begin(self) -> str:
        """Start an upload, and give its key. The oldest may be discarded for it."""
        for oldest in list(self._uploads)[: 1 - _KEPT]:
            self.discard(oldest)
        key = secrets.token_hex(16)
        self._uploads[key] = _Upload(self._root / key)
        self._uploads[key].folder.mkdir()
        return key

    def discard(self, key: str) -> None:
        """Delete an upload, if it is still there, as soon as no change is reading it."""
        if upload := self._uploads.get(key):
            upload.is_wanted = False
            if not upload.readers:
                shutil.rmtree(upload.folder, ignore_errors=True)
                del self._uploads[key]

    @contextmanager
    def kept(self, key: str) -> Iterator[None]:
        """Put off discarding an upload, since a change goes on when its page is left."""
        upload = self._upload(key)
        upload.readers += 1
        try:
            yield
        finally:
            upload.readers -= 1
            if not upload.is_wanted:
                self.discard(key)

    async def add(self, key: str, name: str, content: AsyncIterable[bytes]) -> None:
        """Save the `content` as the file `name` of the upload `key`."""
        upload, path = self._upload(key), self.path(key, name)
        if upload.files >= limits.MAX_UPLOAD_FILES:
            raise HTTPException(413, f"an upload holds at most {limits.MAX_UPLOAD_FILES:,} files.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"cannot take the file '{name}': {error.strerror}.") from None
        try:
            with open(path, "wb") as file:
                async for part in content:
                    upload.size += file.write(part)
                    if upload.size > limits.MAX_UPLOAD_BYTES:
                        most = f"{limits.MAX_UPLOAD_BYTES / 2**20:,.0f} MiB"
                        raise HTTPException(413, f"an upload holds at most {most}. Use `ingest()`.")
        except BaseException:  # Half a file must not be taken for a whole one.
            if key in self._uploads:
                upload.size -= path.stat().st_size
                path.unlink()
            raise
        upload.files += 1

    def path(self, key: str, name: str | None = None) -> Path:
        """The upload's folder, or a file in it."""
        if name is None:
            return self._upload(key).folder
        parts = name.split("/")
        is_odd = "\\" in name or "\0" in name or PureWindowsPath(name).drive
        if is_odd or any(part in ("", ".", "..") for part in parts):
            raise InputError(f"{name!r} is not a file's name within an upload.")
        return self._upload(key).folder.joinpath(*parts)

    def without_folders(self, message: str) -> str:
        """The message with files named as their owner knows them."""
        root, separator = re.escape(str(self._root)), re.escape(os.sep)
        return re.sub(f"{root}{separator}[0-9a-f]+{separator}", "", message)

    def _upload(self, key: str) -> _Upload:
        if key not in self._uploads:
            raise HTTPException(404, "there is no such upload. Choose the files again.")
        return self._uploads[key]
