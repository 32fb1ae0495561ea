"""Tell a model's file by its content, and open it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError, NgramdbError
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.mapping import Bytes, lasting_bytes
from ngramdb.models.frozen.model import Frozen
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import format_suffix, printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.text.ngram_files.formats import NGM_FILE
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.api.frozen_model import FrozenModel

_MODEL_SUFFIXES = (NGM_FILE, ".arpa", ".lm")
_SEARCHED_BYTES = 2**20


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


def is_frozen(path: Path) -> bool:
    """Whether `bytes_of` should have it. That also explains a file that cannot be read."""
    try:
        with open(path, "rb") as file:
            signature = file.read(len(ngm.SIGNATURE))
    except OSError:
        return True
    return signature in (ngm.SIGNATURE, ngm.KENLM_SIGNATURE) or format_suffix(path) == NGM_FILE


def bytes_of(path: Path) -> Bytes:
    """An `.ngm` file's bytes, mapped if they can be."""
    claim(path)
    try:
        return lasting_bytes(path)
    except OSError as error:
        raise InputError(f"cannot read '{printable_path(path)}': {error.strerror}.") from None


def read_arpa(
    path: Path, encoding: str | None, settings: SettingOptions, like: Settings | None = None
) -> "FrozenModel":
    """An ARPA file's model, through a temporary store.

    It reads text by the `settings` that `import_` takes or else, if given, `like` another model.
    """
    from ngramdb.api.database import connect
    from ngramdb.ingest.importing.arpa import import_arpa

    with connect() as db:
        [arpa] = find_files(path, SourceOptions(encoding=encoding))
        db._store.call(lambda session: import_arpa(session, "m", arpa, settings, like), writes=True)
        model = db["m"].model().freeze()
    model.name = printable_path(path)
    model._frozen.origin, model._frozen.path = f"'{model.name}'", path.absolute()
    return model


def named_arpa(path: Path, settings: SettingOptions, like: Settings | None = None) -> "FrozenModel":
    """As `read_arpa`, for a file that a command names. Its `encoding` is that of the text."""
    try:
        return read_arpa(path, None, settings, like)
    except InputError as error:
        if error.parameter != "encoding":
            raise
        raise InputError(
            f"'{printable_path(path)}' is not UTF-8 text. Save it as UTF-8, or import it into a "
            "store with its `encoding`."
        ) from None


def model_in(path: Path, like: Settings | None) -> Frozen:
    """The model in either kind of file. An ARPA file reads text `like` the models beside it."""
    if not is_frozen(path):
        return named_arpa(path, SettingOptions(), like)._frozen
    frozen = ngm.read(bytes_of(path), f"'{printable_path(path)}'")
    frozen.path = path.absolute()
    return frozen
