"""Compile the kernels that have changed, side by side."""

import hashlib
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from compiling.compilers import BuildError, Compiler, find_compiler, run
from ngramdb.runtime import compiled_kernels
from ngramdb.runtime.compiled_kernels import SEAL, SUFFIX

_SOURCES = Path(compiled_kernels.SOURCES)
_ROOT = _SOURCES.parent.parent

_DIRECTIVES = {
    "language_level": 3,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "legacy_implicit_noexcept": True,
    "auto_pickle": False,
}
# A fused multiply and add would round otherwise than the uncompiled kernels do.
_FLAGS = ["-DNDEBUG", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"]


class Mode(NamedTuple):
    """A kind of build: whether Cython checks each index, and more flags for the C compiler."""

    checks_bounds: bool
    flags: list[str]


MODES = {
    # Debugging information would hold the paths of this machine.
    "fast": Mode(False, ["-O2", "-g0"]),
    "bounds": Mode(True, ["-O0", "-g0"]),
    # `bounds` covers the C arrays inside an object, which Cython and AddressSanitizer do not check.
    "asan": Mode(False, ["-O1", "-g", "-fsanitize=address,bounds", "-fno-sanitize-recover=all"]),
}


class NoCompilerError(BuildError):
    """There are kernels to compile, and nothing to compile them with."""


def build(folder: Path, mode: Mode = MODES["fast"]) -> list[Path]:
    """Bring the compiled kernels in `folder` up to date, and give the files that an install needs.

    Raises `BuildError` if it cannot. The folder is not imported from until a build succeeds.
    """
    checksum = compiled_kernels.sources_checksum()
    recipes = {name: _recipe(name, mode) for name in compiled_kernels.kernel_names()}
    changed = [name for name, recipe in recipes.items() if _last_recipe(folder, name) != recipe]
    if changed:
        _compile_all({name: recipes[name] for name in changed}, folder, mode)

    modules = [folder / (name + SUFFIX) for name in recipes]
    for module in folder.glob("*" + SUFFIX):
        if module not in modules:  # Its source is gone.
            module.unlink()
    if not compiled_kernels.is_current(str(folder)):
        (folder / SEAL).write_bytes(checksum.encode())
    return [*modules, folder / SEAL]


def _compile_all(recipes: dict[str, str], folder: Path, mode: Mode) -> None:
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        compiler = find_compiler(Path(scratch))
        if compiler is None:
            raise NoCompilerError(
                "No C compiler can build a module for this Python. Install Python's headers, "
                "and GCC, Clang or PyPI's ziglang."
            )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SEAL).unlink(missing_ok=True)

        def compile_one(name: str) -> None:
            _recipe_file(folder, name).unlink(missing_ok=True)
            module = _compile(name, mode, compiler, Path(scratch))
            # A running program may have the old file loaded, so it is replaced, not written over.
            arriving = folder / f"{module.name}.{os.getpid()}"
            shutil.move(module, arriving)
            arriving.replace(folder / module.name)
            _recipe_file(folder, name).write_text(recipes[name])

        list(pool.map(compile_one, recipes))


def _compile(name: str, mode: Mode, compiler: Compiler, scratch: Path) -> Path:
    source, c_file = _SOURCES.relative_to(_ROOT) / f"{name}.py", scratch / f"{name}.c"
    cython = [sys.executable, "-m", "cython", "-I", ".", "-X", _directives(mode)]
    run([*cython, str(source), "-o", str(c_file)], _ROOT)
    return compiler.compile(c_file, _FLAGS + mode.flags)


def _directives(mode: Mode) -> str:
    directives = _DIRECTIVES | {"boundscheck": mode.checks_bounds}
    return ",".join(f"{name}={value}" for name, value in directives.items())


def _recipe(name: str, mode: Mode) -> str:
    """A digest of all that the compiled kernel `name` depends on."""
    files = [f"{name}.py", *compiled_kernels.declaration_files()]
    sources = [(file, (_SOURCES / file).read_bytes()) for file in files]
    tools = version("cython"), _directives(mode), os.environ.get("CC"), _FLAGS, mode.flags
    return hashlib.sha256(repr((sources, tools)).encode()).hexdigest()


def _recipe_file(folder: Path, name: str) -> Path:
    return folder / f"{name}{SUFFIX}.recipe"


def _last_recipe(folder: Path, name: str) -> str | None:
    if (folder / (name + SUFFIX)).exists() and _recipe_file(folder, name).exists():
        return _recipe_file(folder, name).read_text()
    return None
