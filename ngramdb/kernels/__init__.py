"""The loops that run for each token: Python files in Cython's pure mode.

An install compiles them into the folder `compiled`, and they are imported from there. Without that
folder the same files run as plain Python. NGRAMDB_KERNELS names another folder, or is `python` for
none. docs/architecture.md says how a kernel is written.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES

_HERE = os.path.dirname(__file__)
_FOLDER = os.environ.get("NGRAMDB_KERNELS") or os.path.join(_HERE, "compiled")

ARE_COMPILED = os.path.exists(os.path.join(_FOLDER, "walk" + EXTENSION_SUFFIXES[0]))

if ARE_COMPILED:
    __path__.insert(0, _FOLDER)
else:
    # Kernels share declarations through `cython.cimports`, which only the compiler can follow.
    for _shared in (f"{__name__}.machine", f"{__name__}.run"):
        sys.modules[f"cython.cimports.{_shared}"] = import_module(_shared)
