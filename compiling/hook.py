"""Hatchling's build hook. It compiles the kernels if it can, and else leaves the wheel pure."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Hatchling loads this file by its path, so the project's own packages are not yet importable.
sys.path.insert(0, str(Path(__file__).parent.parent))

from compiling.compilers import ZIGLANG, BuildError, find_compiler, has_python_headers, run
from compiling.kernels import build
from ngramdb.runtime.compiled_kernels import SOURCES, chosen_folder


class KernelsHook(BuildHookInterface):
    """Runs for a wheel and for an editable install."""

    def dependencies(self) -> list[str]:
        """The further build requirements: ziglang, if it is needed and can be had."""
        if chosen_folder() is None or not has_python_headers():
            return []
        with TemporaryDirectory() as scratch:
            if find_compiler(Path(scratch)) is None and _can_get_ziglang(Path(scratch)):
                return [ZIGLANG]
        return []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile. Unless the `version` is "editable", add the modules to the `build_data`."""
        folder = chosen_folder()
        if folder is None:
            return
        if version != "editable" and not os.access(SOURCES, os.W_OK):
            self._elsewhere = TemporaryDirectory()  # It is removed when the process ends.
            folder = self._elsewhere.name
        try:
            files = build(Path(folder))
        except BuildError as error:
            self.app.display_warning(f"{error}\nThe kernels will run uncompiled.")
            return
        if version != "editable":
            build_data["pure_python"] = False
            build_data["infer_tag"] = True
            for file in files:
                build_data["force_include"][str(file)] = f"ngramdb/kernels/compiled/{file.name}"


def _can_get_ziglang(scratch: Path) -> bool:
    """Ask the installer, since a build requirement that it cannot meet would end the install.

    It sees its configuration files and the environment, but not the options of the user's command.
    """
    dry_run = ["install", "--dry-run", "--no-deps", "--only-binary", ":all:", ZIGLANG]
    if uv := os.environ.get("UV"):  # uv gives its own path to the programs that it starts.
        command = [uv, "pip", *dry_run, "--python", sys.executable]
    else:
        # pip hides itself from a build through PYTHONPATH, which -E ignores.
        pip = [sys.executable, "-E", "-m", "pip"]
        try:
            run([*pip, "--version"], scratch)
        except BuildError:
            return True  # This is some other installer. PyPI has ziglang for the usual platforms.
        # With a report, pip allows a dry run even in a Python that the system manages.
        command = [*pip, *dry_run, "--ignore-installed", "--retries", "1", "--report", "-"]
    try:
        run(command, scratch)
    except BuildError:
        return False
    return True
