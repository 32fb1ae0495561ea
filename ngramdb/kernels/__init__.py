"""The loops that run for each token: Python files in Cython's pure mode.

An install compiles them into the folder `compiled`, and they are imported from there. If that
folder is missing, incomplete or out of date, the same files all run as plain Python.
NGRAMDB_KERNELS names another folder, or is `python` for none. docs/architecture.md says how a
kernel is written.
"""

import logging
import sys
import threading
from importlib import import_module
from types import ModuleType

from ngramdb.errors import NgramdbError
from ngramdb.runtime import compiled_kernels


class _Alias(ModuleType):
    """Stands for the module of the same name, and imports it when something in it is wanted."""

    def __getattr__(self, name: str) -> object:
        return getattr(import_module(self.__name__), name)


_FOLDER = compiled_kernels.chosen_folder()

ARE_COMPILED = compiled_kernels.is_current(_FOLDER)

if _FOLDER is not None and ARE_COMPILED:
    __path__.insert(0, _FOLDER)
elif _FOLDER not in (None, compiled_kernels.DEFAULT_FOLDER):
    raise NgramdbError(
        f"NGRAMDB_KERNELS names {_FOLDER}, which does not hold these kernels compiled for this "
        "Python. Compile them again, or unset it."
    )
else:
    # Kernels share declarations through `cython.cimports`, which only the compiler can follow.
    for _file in compiled_kernels.declaration_files():
        _shared = f"{__name__}.{_file.removesuffix('.pxd')}"
        sys.modules[f"cython.cimports.{_shared}"] = _Alias(_shared)

# Uncompiled kernels take a noticeable part of a second over this many tokens.
_LARGE_JOB_TOKENS = 20_000
# The first large job takes this and never gives it back, so that only one thread writes the note.
_first_large_job = threading.Lock()


def note_if_slow(tokens: int) -> None:
    """Say that the kernels are uncompiled, if they are and these `tokens` are the first many."""
    if ARE_COMPILED or tokens < _LARGE_JOB_TOKENS:
        return
    if _first_large_job.acquire(blocking=False):
        logging.getLogger("ngramdb").warning(compiled_kernels.UNCOMPILED_NOTE)
