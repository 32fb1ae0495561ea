"""Tell a model's file by its content, and open it."""

import enum
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError, NgramdbError, OptionError
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.mapping import Bytes, lasting_bytes
from ngramdb.models.frozen.model import Frozen
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.files.compression import COMPRESSIONS
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.locations import is_url
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import format_suffix, printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.text.ngram_files.formats import NGM_FILE
from ngramdb.text.settings import Settings, given_settings

_MODEL_SUFFIXES = (NGM_FILE, ".arpa", ".lm", ".bin", ".binary", ".klm", ".probing", ".trie")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_SEARCHED_BYTES = 2**20


class Kind(enum.Enum):
    """The kinds of file that hold a model. Only an `.ngm` file says how to read text."""

    NGM = enum.auto()
    KENLM = enum.auto()  # One of KenLM's binaries.
    ARPA = enum.auto()


def kind_of(path: Path) -> Kind:
    """What to open the file as. That reader says what is wrong with a file of no kind."""
    start = b""
    try:
        if not path.is_fifo():  # What is read from a pipe is gone.
            with open(path, "rb") as file:
                start = file.read(len(ngm.SIGNATURE))
    except OSError:
        return Kind.NGM  # Opening it again gives the reason.
    if start == ngm.KENLM_SIGNATURE:
        return Kind.KENLM
    if start == ngm.SIGNATURE or format_suffix(path) == NGM_FILE:
        return Kind.NGM
    return Kind.ARPA


def refuse_compressed_binary(path: Path) -> None:
    """A binary is read where it lies, so say so if the file at `path` is a compressed one."""
    if path.suffix.lower() not in COMPRESSIONS or not path.is_file():
        return
    with File(path, path.name).binary() as file:
        if file.read(len(ngm.KENLM_SIGNATURE)) == ngm.KENLM_SIGNATURE:
            raise InputError(
                f"'{printable_path(path)}' is a compressed KenLM binary. Decompress it first."
            )


def refuse_stand_in(path: Path) -> None:
    """Say so if the file at `path` is what a download that went wrong leaves for a model."""
    if not path.is_file():
        return
    with open(path, "rb") as file:
        start = file.read(len(_LFS_POINTER))
    if not start:
        raise InputError(f"'{printable_path(path)}' is empty, so it is not a model.")
    if start == _LFS_POINTER:
        raise InputError(
            f"'{printable_path(path)}' is a Git LFS pointer, not a model. Fetch the file that it "
            "stands for with git lfs pull."
        )


def is_typed_as_a_file(name: str) -> bool:
    """As `names_a_file`, in a terminal, where any file, pipe or path with a folder is meant so."""
    path = os.path.expanduser(name)
    if os.path.dirname(path) or (os.path.exists(path) and not os.path.isdir(path)):
        return True
    return names_a_file(name)


def names_a_file(name: str) -> bool:
    """Whether a name that no corpus has is meant as a model's file.

    One that ends as such a file's does is, so that opening it can say what is wrong with it.
    """
    path = Path(os.path.expanduser(name))
    if format_suffix(path) in _MODEL_SUFFIXES:
        return True
    if not os.path.isfile(path):
        return False
    try:
        with File(path, name).binary() as file:
            start = file.read(_SEARCHED_BYTES)
    except (OSError, NgramdbError):
        return False
    return start.startswith((ngm.SIGNATURE, ngm.KENLM_SIGNATURE)) or b"\\data\\" in start.lower()


@dataclass(frozen=True)
class ModelFile:
    """A model's file, with all that it takes to open it again in another process."""

    path: Path
    # A file that does not say how to read text goes by these or, if given, reads `like` that.
    options: SettingOptions = field(default_factory=SettingOptions)
    like: Settings | None = None
    encoding: str | None = None  # Of an ARPA file.

    def open(self) -> Frozen:
        """The model in it."""
        if is_url(self.path):
            raise InputError("a model's file must be local, not a URL. Download it first.")
        kind, origin = kind_of(self.path), f"'{printable_path(self.path)}'"
        claim(self.path)
        try:
            refuse_stand_in(self.path)
            frozen = self._read(kind, origin)
        except OSError as error:
            raise InputError(f"cannot read {origin}: {error.strerror}.") from None
        if kind != Kind.NGM:
            frozen.beyond_data += f" {frozen.settings} {_checksum(frozen.settings.definition)}"
        frozen.origin, frozen.path = origin, self.path.absolute()
        return frozen

    def open_in_command(self) -> Frozen:
        """As `open`, for a command, whose `encoding` is that of its text and not the model's."""
        try:
            return self.open()
        except InputError as error:
            if error.parameter != "encoding":
                raise
            raise InputError(
                f"'{printable_path(self.path)}' is not UTF-8 text. Save it as UTF-8, or import it "
                "into a store with its `encoding`."
            ) from None

    def _read(self, kind: Kind, origin: str) -> Frozen:
        if kind == Kind.ARPA:
            refuse_compressed_binary(self.path)
            return self._read_arpa()
        data: Bytes = lasting_bytes(self.path)
        if kind == Kind.KENLM:
            from ngramdb.models.frozen.kenlm_binary import file as binary

            return binary.read(data, origin, self.options, self.like, self.encoding)
        if given_settings(self.options):
            raise OptionError("an .ngm file has its own reading settings. Leave them out.")
        return ngm.read(data, origin)

    def _read_arpa(self) -> Frozen:
        from ngramdb.models.frozen.arpa_loading import load_arpa

        files = find_files(self.path, SourceOptions(encoding=self.encoding))
        if len(files) != 1:
            raise InputError(
                f"'{printable_path(self.path)}' holds {len(files)} files, not one model."
            )
        return load_arpa(files[0], self.options, self.like)


def stamp_of(frozen: Frozen) -> tuple[object, ...]:
    """What tells a file's model from another's, without reading the whole of a large one."""
    data = frozen.data
    ends = data[:_SEARCHED_BYTES], data[-_SEARCHED_BYTES:]
    return len(data), *map(zlib.crc32, ends), frozen.beyond_data


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
