"""A URL with those methods of `pathlib.Path` that finding, reading and writing files need."""

import errno
import io
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Literal, NamedTuple

from ngramdb.errors import InputError
from ngramdb.runtime.files.remote.addresses import WEB_SCHEMES, public_url

if TYPE_CHECKING:
    from ngramdb.runtime.files.remote.buckets import InBucket
    from ngramdb.runtime.files.remote.service import Facts
    from ngramdb.runtime.files.remote.web import OnWeb

_WRITABLE_SCHEMES = ("s3", "gs")
_WILDCARD = re.compile(r"[*?\[]")


class RemoteStat(NamedTuple):
    """What stands for a local file's `os.stat_result`. Only the size is what its name says."""

    st_size: int
    st_ino: int  # It differs from one URL to another.
    st_mtime_ns: int  # It changes whenever the file does.
    st_ctime_ns: int = 0


@dataclass(frozen=True)
class RemotePath:
    """A file or folder in a bucket, or a file on the web. As text it shows no secret.

    It is no `os.PathLike`, so that it cannot be taken for a local path by mistake.
    """

    url: str
    # As the user gave it, with any password and query. Only a web server is sent this.
    address: str = field(default="", repr=False, compare=False)
    # Those of a file that was found as input. It is read as that version, or not at all.
    facts: "Facts | None" = field(default=None, repr=False, compare=False)

    @classmethod
    def parse(cls, text: str) -> "RemotePath":
        """The location that a URL names. One that cannot be used is refused."""
        return cls(public_url(text), text)

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "RemotePath":
        return RemotePath(f"{self.url}/{name}")

    @property
    def root(self) -> str:
        """Its scheme, with its bucket or host."""
        return "/".join(self.url.split("/")[:3])

    @property
    def is_on_web(self) -> bool:
        """Whether it is a web server's, and so has no folders and cannot be written."""
        return self.url.partition("://")[0] in WEB_SCHEMES

    # These only work on the name, as those of `Path` do.

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "RemotePath":
        return RemotePath(self.url if self.url == self.root else self.url.rpartition("/")[0])

    @property
    def parents(self) -> list["RemotePath"]:
        return [] if self.url == self.root else [self.parent, *self.parent.parents]

    def with_name(self, name: str) -> "RemotePath":
        return self.parent / name

    def relative_to(self, folder: object) -> PurePosixPath:
        return PurePosixPath(self.url.removeprefix(str(folder)).lstrip("/"))

    def as_posix(self) -> str:
        return self.url

    def absolute(self) -> "RemotePath":
        return self

    def resolve(self) -> "RemotePath":
        return self

    # These ask the server, and raise `RemoteError` if it does not answer or refuses.

    def is_file(self) -> bool:
        return (self.facts or self._server().facts()) is not None

    def is_dir(self) -> bool:
        return not self.is_on_web and self._bucket().is_folder()

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def stat(self) -> RemoteStat:
        size, version = self._required_facts()
        return RemoteStat(size, _number(self.url), _number(f"{self.url} {version}"))

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        from ngramdb.runtime.files.remote.reader import RemoteReader

        facts = self._required_facts()
        return io.BufferedReader(RemoteReader(self._server().download(facts), facts.size))

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def mkdir(self, parents: bool, exist_ok: bool) -> None:
        """A bucket has no folders but those in its files' names, so there is none to make."""

    def unlink(self, missing_ok: bool = True) -> None:
        self._bucket().delete()

    def upload(self, source: Path) -> None:
        """Put a copy of a local file here, whole or not at all."""
        self.require_writable_scheme()
        self._bucket().upload(source)

    def require_writable_scheme(self) -> None:
        """Refuse a place that can only be read."""
        if self.url.partition("://")[0] not in _WRITABLE_SCHEMES:
            raise InputError(f"cannot write '{self}': only s3:// and gs:// can be written.")

    def found(self) -> "RemotePath | None":
        """The file as it is now, which needs no more requests for its facts, or else None."""
        # A user whose rights end at a folder may not even ask whether a file has its name.
        if self.address.endswith("/") and not self.is_on_web:
            return None
        facts = self._server().facts()
        return replace(self, facts=facts) if facts else None

    def files_within(self) -> list["RemotePath"]:
        """The files at any depth of the folder, in order of name."""
        return [] if self.is_on_web else _in_order(self._bucket().files_within())

    def files_matching(self) -> list["RemotePath"]:
        """The files that fit its wildcards or lie in a folder that does, in order of name."""
        if self.is_on_web or not _WILDCARD.search(self.url):
            return []
        return _in_order(self._bucket().files_matching())

    @property
    def before_wildcards(self) -> "RemotePath":
        """The innermost of its folders that has no wildcard, or itself if it has none."""
        return next(each for each in (self, *self.parents) if not _WILDCARD.search(each.url))

    def _required_facts(self) -> "Facts":
        if facts := self.facts or self._server().facts():
            return facts
        raise FileNotFoundError(errno.ENOENT, "it is not there", self.url)

    def _server(self) -> "InBucket | OnWeb":
        from ngramdb.runtime.files.remote.web import OnWeb

        return OnWeb(self.url, self.address) if self.is_on_web else self._bucket()

    def _bucket(self) -> "InBucket":
        from ngramdb.runtime.files.remote.buckets import InBucket

        return InBucket(self.url)


def _in_order(files: dict[str, "Facts"]) -> list[RemotePath]:
    """As a local folder is walked: a folder's files stay together."""
    urls = sorted(files, key=lambda url: url.split("/"))
    return [RemotePath(url, facts=files[url]) for url in urls]


def _number(text: str) -> int:
    import hashlib  # It is slow to load, and every command loads this module.

    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])
