"""S3, Google Cloud Storage and the Hugging Face Hub, through fsspec."""

import importlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from ngramdb.runtime.files.remote.service import (
    Changed,
    Facts,
    Fault,
    is_denied,
    quieten_libraries,
    with_retries,
)

T = TypeVar("T")

_ADVICE = {
    "s3": "Check the bucket's name, and the credentials in AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY, or in AWS_PROFILE and ~/.aws",
    "gs": "Check the bucket's name, and set GOOGLE_APPLICATION_CREDENTIALS or run "
    "gcloud auth application-default login",
    "hf": "Check the repository's name, and set HF_TOKEN or run hf auth login",
}
# Where each service's listing has a file's version.
_VERSION_KEYS = ("ETag", "generation", "blob_id", "xet_hash")
# Each service's module, class and options. An upload to S3 holds `max_concurrency` parts of 50 MiB.
_FILE_SYSTEMS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "s3": ("s3fs", "S3FileSystem", {"use_listings_cache": False, "max_concurrency": 2}),
    "gs": ("gcsfs.core", "GCSFileSystem", {"use_listings_cache": False}),
    "hf": ("huggingface_hub", "HfFileSystem", {}),
}

# The buckets that have turned away a request without credentials, and taken one with them.
_private: set[str] = set()


@dataclass(frozen=True)
class InBucket:
    """A file or a folder in a bucket, and the requests that can be made about it."""

    url: str

    def facts(self) -> Facts | None:
        """Those of the file, or None if there is no such file."""
        info = self._request("read", self._info)
        return _facts(info) if info and info["type"] == "file" else None

    def is_folder(self) -> bool:
        """Whether any file lies within it."""
        info = self._request("read", self._info)
        return info is not None and info["type"] == "directory"

    def files_within(self) -> dict[str, Facts]:
        """The files at any depth of the folder, by their URLs."""
        found = self._files(self._listing("find"))
        return {url: facts for url, facts in found.items() if url != self.url}

    def files_matching(self) -> dict[str, Facts]:
        """The files that fit its wildcards or lie in a folder that does, by their URLs."""
        matches = self._listing("glob")
        found = self._files(matches)
        folders = {name.rstrip("/") for name, info in matches.items() if info["type"] != "file"}
        for folder in folders:
            if folder.rpartition("/")[0] not in folders:
                found |= InBucket(f"{self._scheme}://{folder}").files_within()
        return found

    def download(self, facts: Facts) -> "_Ranges":
        """Open the version of the file that has these `facts`."""
        return _Ranges(self, facts)

    def read(self, start: int, size: int, facts: Facts) -> bytes:
        """`size` bytes at `start`, if the file still has these `facts`."""

        def fetch(system: Any) -> bytes:
            data: bytes = system.cat_file(self.url, start=start, end=start + size)
            # Asked afterwards, this shows that the bytes are of the same version as all the others.
            info = self._info(system)
            if info is None or _facts(info) != facts:
                raise Changed
            if len(data) != size:
                raise EOFError
            return data

        return self._request("read", fetch)

    def upload(self, source: Path) -> None:
        """Copy a local file here. The service shows it only once it is whole."""

        def put(system: Any) -> None:
            try:
                system.put_file(str(source), self.url)
            except FileNotFoundError:
                raise Fault("there is no such bucket") from None
            info = self._info(system)
            if info is None or info["size"] != source.stat().st_size:
                raise EOFError

        self._request("write", put)

    def delete(self) -> None:
        """Delete the file, if it is there."""

        def remove(system: Any) -> None:
            if self._info(system):
                system.rm_file(self.url)

        self._request("delete", remove)

    @property
    def _scheme(self) -> str:
        return self.url.partition("://")[0]

    def _info(self, system: Any) -> dict[str, Any] | None:
        with _unless_missing():
            system.invalidate_cache(self.url)
            return dict(system.info(self.url))
        return None

    def _listing(self, method: Literal["find", "glob"]) -> dict[str, dict[str, Any]]:
        def listed(system: Any) -> dict[str, dict[str, Any]]:
            with _unless_missing():
                system.invalidate_cache()
                return dict(getattr(system, method)(self.url, detail=True))
            return {}

        return self._request("list", listed)

    def _files(self, listing: dict[str, dict[str, Any]]) -> dict[str, Facts]:
        # Some programs mark a folder with an empty file whose name ends in a slash.
        return {
            f"{self._scheme}://{name}": _facts(info)
            for name, info in listing.items()
            if info["type"] == "file" and not name.endswith("/")
        }

    def _request(self, doing: str, work: Callable[[Any], T]) -> T:
        """Do some `work` with the service's file system.

        Where no credentials are set, the libraries ask the network whether this is a cloud machine
        with a role, and wait seconds for an answer. So reading is first tried without credentials.
        """
        scheme, bucket = self._scheme, "/".join(self.url.split("/")[:3])

        def attempt() -> T:
            may_be_public = doing in ("read", "list") and bucket not in _private
            if may_be_public and (anonymous := _anonymous(scheme, _surroundings())) is not None:
                try:
                    return work(anonymous)
                except Exception as error:
                    if not is_denied(error):
                        raise
            result = work(_signed_in(scheme, _surroundings()))
            _private.add(bucket)
            return result

        try:
            return with_retries(doing, self.url, attempt, _ADVICE[scheme])
        except BaseException:
            _signed_in.cache_clear()  # The user may renew the credentials, and try again.
            raise


@dataclass(frozen=True)
class _Ranges:
    """A `Download` that makes a request for each range of bytes."""

    file: InBucket
    facts: Facts

    def read(self, start: int, size: int) -> bytes:
        return self.file.read(start, size, self.facts)

    def close(self) -> None:
        """It holds no connection of its own."""


@contextmanager
def _unless_missing() -> Iterator[None]:
    """Pass over the error for a missing file. The Hub's library gives it for a closed one too."""
    try:
        yield
    except FileNotFoundError as error:
        if is_denied(error):
            raise


def _facts(info: dict[str, Any]) -> Facts:
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), "")
    return Facts(int(info["size"]), str(version).strip('"'))


def _surroundings() -> int:
    """A number that changes when a connection must be made anew: in a fork, or by a setting."""
    starts = ("AWS_", "GOOGLE_", "HF_", "STORAGE_EMULATOR_")
    settings = [(name, os.environ[name]) for name in os.environ if name.startswith(starts)]
    return hash((os.getpid(), *sorted(settings)))


@cache
def _anonymous(scheme: str, surroundings: int) -> Any:
    """A file system that sends no credentials, or None if the user's own are to be used at once."""
    import fsspec.config

    if scheme == "s3" and not fsspec.config.conf.get("s3") and not _has_aws_credentials():
        return _file_system(scheme, anon=True)
    if scheme == "gs" and not any(map(fsspec.config.conf.get, ("gs", "gcs"))):
        return _file_system(scheme, token="anon")
    return None


@cache
def _signed_in(scheme: str, surroundings: int) -> Any:
    """A file system that finds credentials wherever the service's own tools do."""
    return _file_system(scheme)


def _file_system(scheme: str, **options: Any) -> Any:
    module, name, fixed = _FILE_SYSTEMS[scheme]
    kind = getattr(importlib.import_module(module), name)
    quieten_libraries()
    return kind(skip_instance_cache=True, **fixed, **options)


def _has_aws_credentials() -> bool:
    """Whether there are any but those of a machine's role, which only the network can tell."""
    import botocore.session

    quieten_libraries()
    providers = botocore.session.Session().get_component("credential_provider")
    providers.remove("iam-role")
    return providers.load_credentials() is not None
