"""Find the compiled kernels, and tell whether they were made from the present sources.

`--version` and the build use this too, so it imports little, and only from the standard library.
"""

import os
import zlib
from importlib.machinery import EXTENSION_SUFFIXES

SOURCES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "kernels")
DEFAULT_FOLDER = os.path.join(SOURCES, "compiled")

# How the name of a compiled kernel ends. It holds the version of Python and the platform.
SUFFIX = EXTENSION_SUFFIXES[0]

# A build writes this file last, once every kernel is compiled. It holds `sources_checksum()`.
SEAL = f"sources{SUFFIX}.txt"

UNCOMPILED_NOTE = (
    "The kernels run uncompiled. Results are the same, but reading and scoring text is many times "
    "slower. To compile them, install ngramdb again, with pip's --force-reinstall and "
    "--no-cache-dir, and with NGRAMDB_KERNELS unset. That needs Python's headers (python3-dev on "
    "Debian), and a C compiler or access to PyPI."
)


def chosen_folder() -> str | None:
    """The folder that is meant to hold the compiled kernels, or None if none is wanted."""
    named = os.environ.get("NGRAMDB_KERNELS")
    if named == "python":
        return None
    return os.path.abspath(named) if named else DEFAULT_FOLDER


def kernel_names() -> list[str]:
    """The modules to compile. `machine.py` is not one: the compiler reads `machine.pxd` instead."""
    modules = [name.removesuffix(".py") for name in _source_files() if name.endswith(".py")]
    return [name for name in modules if name not in ("__init__", "machine")]


def declaration_files() -> list[str]:
    """The names of the `.pxd` files, any of which a kernel may use."""
    return [name for name in _source_files() if name.endswith(".pxd")]


def sources_checksum() -> str:
    """A line for each file that the kernels are compiled from, with a checksum of its contents."""
    lines = []
    for name in [f"{kernel}.py" for kernel in kernel_names()] + declaration_files():
        with open(os.path.join(SOURCES, name), "rb") as source:
            lines.append(f"{zlib.crc32(source.read()):08x} {name}\n")
    return "".join(lines)


def is_current(folder: str | None) -> bool:
    """Whether the `folder` has every kernel, compiled for this Python from the present sources."""
    if folder is None:
        return False
    try:
        with open(os.path.join(folder, SEAL), "rb") as seal:
            if seal.read() != sources_checksum().encode():
                return False
    except OSError:
        return False
    return all(os.path.exists(os.path.join(folder, name + SUFFIX)) for name in kernel_names())


def _source_files() -> list[str]:
    # Editors leave hidden files beside the ones that they have open.
    return sorted(name for name in os.listdir(SOURCES) if not name.startswith("."))
