"""Files from the browser wait in private folders, one for each drop, until they are ingested."""

import os
import secrets
import shutil
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from starlette.exceptions import HTTPException

from ngramdb import limits
from ngramdb.errors import InputError

_KEPT = 8  # A page that is closed leaves its upload behind.


@dataclass
class _Upload:
    folder: Path
    size: int = 0
    files: int = 0


class Uploads:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._uploads: dict[str, _Upload] = {}

    def begin(self) -> str:
        for oldest in list(self._uploads)[: 1 - _KEPT]:
            self.discard(oldest)
        key = secrets.token_hex(16)
        self._uploads[key] = _Upload(self._root / key)
        self._uploads[key].folder.mkdir()
        return key

    def discard(self, key: str) -> None:
        shutil.rmtree(self._upload(key).folder, ignore_errors=True)
        del self._uploads[key]

    async def add(self, key: str, name: str, content: AsyncIterable[bytes]) -> None:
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
        for upload in list(self._uploads.values()):
            message = message.replace(f"{upload.folder}{os.sep}", "")
        return message

    def _upload(self, key: str) -> _Upload:
        if key not in self._uploads:
            raise HTTPException(404, "there is no such upload. Choose the files again.")
        return self._uploads[key]
