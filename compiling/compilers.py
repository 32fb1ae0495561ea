"""Find a C compiler that can build a module for this Python, and run it."""

import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from ngramdb.runtime.compiled_kernels import SUFFIX

ZIGLANG = "ziglang>=0.14"


class BuildError(Exception):
    """A tool failed. The message has its command and all that it printed."""


def run(command: Sequence[str], folder: Path, environment: dict[str, str] | None = None) -> None:
    """Run a `command` in a `folder`, with more `environment`. It is silent unless it fails."""
    try:
        subprocess.run(
            command,
            cwd=folder,
            env=os.environ | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=True,
        )
    except subprocess.CalledProcessError as error:
        raise BuildError(f"{shlex.join(command)} failed:\n{error.stdout}") from None
    except OSError as error:
        raise BuildError(f"{command[0]} did not start: {error}") from None


@dataclass(frozen=True)
class Compiler:
    """A `command` that takes GCC's options, and the `environment` variables that it needs."""

    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    def compile(self, source: Path, flags: Sequence[str]) -> Path:
        """Compile the C file `source` with the `flags`, and give the module, which is beside it."""
        module = source.with_suffix(SUFFIX)
        headers = [f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")]
        # The names are relative, because a compiler writes them into the module.
        files = [source.name, "-o", module.name]
        command = [*self.command, *flags, *headers, "-shared", *files, *_platform_flags()]
        run(command, source.parent, self.environment)
        return module

    def works(self, scratch: Path) -> bool:
        """Whether it reads Python's headers, and builds a library that this Python can load.

        The library is empty, and is made in the folder `scratch`.
        """
        source = scratch / "probe.c"
        source.write_text("")
        try:
            library = self.compile(source, ["-O2", "-include", "Python.h", "-include", "math.h"])
            load = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
            run([sys.executable, "-S", "-c", load, str(library.absolute())], scratch)
        except BuildError:
            return False
        return True


def _platform_flags() -> list[str]:
    if sys.platform == "win32":
        library = "python" + sysconfig.get_config_var("py_version_nodot")
        return [f"-L{Path(sys.base_prefix, 'libs')}", f"-l{library}"]
    if sys.platform == "darwin":
        # Python's own functions are found when the module is loaded.
        return ["-undefined", "dynamic_lookup"]
    return ["-fPIC", "-lm"]


def find_compiler(scratch: Path) -> Compiler | None:
    """The first that works of the system's compilers and an installed ziglang, if any does.

    If CC is set, it is the only one of the system's that is tried. The folder `scratch` must last
    for as long as the compiler is used.
    """
    if named := os.environ.get("CC"):
        candidates = [Compiler(shlex.split(named, posix=os.name == "posix"))]
    else:
        candidates = [Compiler([name]) for name in ("cc", "gcc", "clang")]
    if find_spec("ziglang") is not None:
        # By default zig builds for this very processor, and leaves a cache in the user's home.
        cache = str(scratch / "zig-cache")
        candidates.append(
            Compiler(
                [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"],
                {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
            )
        )
    return next((compiler for compiler in candidates if compiler.works(scratch)), None)


def has_python_headers() -> bool:
    """Whether `Python.h` is installed. No compiler is of use without it."""
    return Path(sysconfig.get_path("include"), "Python.h").exists()
