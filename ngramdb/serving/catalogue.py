"""The models that are served, each in a private copy that nothing else writes to.

The server and its workers all map that copy, so they share its pages and give the same answers,
whatever becomes of the operator's file.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngramdb.api.dispatch import Setting
from ngramdb.api.front import Tables
from ngramdb.api.frozen_model import FrozenModel
from ngramdb.api.model_commands import is_file
from ngramdb.api.model_files import Kind, ModelFile, kind_of
from ngramdb.api.questions import without_store
from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError, NgramdbError, OptionError
from ngramdb.runtime.files.paths import format_suffix, printable_path
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.text.settings import given_settings

if TYPE_CHECKING:
    from ngramdb.api.database import Database

OpenStore = Callable[[], AbstractContextManager["Database[Any]"]]
Copies = Mapping[str, ModelFile]  # By the names that requests use.
Stamp = tuple[int, ...] | None  # It changes when a file does, and is None for a missing one.


class Catalogue:
    """The `copies` that are being served, and the operator's `files` that some were made from.

    Args:
        folder: Where to keep the copies.
        reading: How text is read by a file that does not say.
    """

    def __init__(self, folder: Path, reading: SettingOptions) -> None:
        self.copies: dict[str, ModelFile] = {}
        self.files: dict[str, Path] = {}
        self.stamps: dict[str, Stamp] = {}  # Of each file, when it was last tried.
        self._folder, self._reading, self._numbers = folder, reading, count()

    def add_corpus(self, name: str, db: "Database[Any]") -> None:
        """Freeze the default model of the corpus `name`, as it is now."""
        self._require_new(name)
        path = self._new_path()
        db[name].model().export(path)
        self.copies[name] = ModelFile(path)

    def add_file(self, path: Path) -> None:
        """Serve a model's file under its name, less its folder and its extensions."""
        name = Path(path.stem).stem if format_suffix(path) != path.suffix.lower() else path.stem
        self._require_new(name)
        self.files[name] = path
        self.copies[name] = self.new_copy(name)

    def new_copy(self, name: str) -> ModelFile:
        """A checked copy of what the model's file holds now. It is not yet among the `copies`."""
        source, path = self.files[name], self._new_path()
        self.stamps[name] = stamp_of(source)
        try:
            copy = without_store(lambda: self._copy(source, path), None)
            if stamp_of(source) != self.stamps[name]:
                raise InputError(f"'{printable_path(source)}' changed while it was being read.")
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return copy

    def _copy(self, source: Path, path: Path) -> ModelFile:
        if not source.is_file():
            raise InputError(f"there is no file '{printable_path(source)}'.")
        kind = kind_of(source)
        if kind == Kind.ARPA:  # It is parsed once, and not by each process.
            file = ModelFile(source, self._reading)
            FrozenModel(file.open_in_command(), Tables(), file).export(path)
            return ModelFile(path)
        copy = ModelFile(path) if kind == Kind.NGM else ModelFile(path, self._reading)
        try:
            shutil.copyfile(source, path)
        except OSError as error:
            raise InputError(
                f"cannot copy '{printable_path(source)}' to the temporary folder: {error.strerror}."
            ) from None
        try:
            copy.open()
        except NgramdbError as error:
            message = str(error).replace(printable_path(path), printable_path(source))
            raise InputError(message) from None
        return copy

    def _new_path(self) -> Path:
        return self._folder / f"{next(self._numbers)}.ngm"

    def _require_new(self, name: str) -> None:
        if name in self.copies:
            raise OptionError(f"two models would both be served as '{name}'. Rename one.")


@contextmanager
def catalogue_of(
    models: Sequence[str], reading: SettingOptions, store: OpenStore, *, has_store: bool
) -> Iterator[Catalogue]:
    """A catalogue whose copies last as long as the block. The store is closed before that begins.

    Args:
        models: Corpora's names and files' paths, as they were typed.
        reading: How text is read by a file that does not say.
        store: Opens the store.
        has_store: Whether there is one.
    """
    with scratch_folder(Path(tempfile.gettempdir())) as folder:
        catalogue = Catalogue(folder, reading)
        with ExitStack() as stack:
            database = cache(lambda: stack.enter_context(store()))
            setting = Setting(Tables(), database, has_store, reads_files=True)
            for model in models:
                if is_file(model, setting):
                    catalogue.add_file(Path(os.path.expanduser(model)))
                else:
                    catalogue.add_corpus(model, database())
        if given_settings(reading) and set(map(kind_of, catalogue.files.values())) <= {Kind.NGM}:
            raise OptionError(
                "options that say how to read text are for an ARPA file or a KenLM binary. A "
                "corpus or an .ngm file has its own reading settings."
            )
        yield catalogue


def stamp_of(path: Path) -> Stamp:
    """What tells this version of the file at `path` from another. A link is followed."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
