"""The build, tried on a copy of the project that has two tiny kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ngramdb.runtime.compiled_kernels import SEAL, SUFFIX

ROOT = Path(__file__).parent.parent
COPIED = [
    "pyproject.toml",
    "ngramdb/__init__.py",
    "ngramdb/errors.py",
    "ngramdb/version.py",
    "ngramdb/kernels/__init__.py",
    "ngramdb/runtime/__init__.py",
    "ngramdb/runtime/compiled_kernels.py",
]

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


class Project:
    def __init__(self, root):
        self.root = root
        self.kernels = root / "ngramdb/kernels"
        self.compiled = self.kernels / "compiled"

    def python(self, *args, **variables):
        environment = os.environ | {"PYTHONPATH": str(self.root), "NGRAMDB_KERNELS": ""}
        options = {"cwd": self.root, "env": environment | variables}
        return subprocess.run([sys.executable, *args], capture_output=True, text=True, **options)

    def build(self, *args, **variables):
        return self.python("-m", "compiling", *args, **variables)

    def loaded(self):
        """The names of the kernels that an import finds compiled."""
        done = self.python(
            "-c",
            "from ngramdb.kernels import one, two\n"
            "print(*(k.NAME for k in (one, two) if not k.__file__.endswith('.py')))",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    def times(self):
        return [(self.compiled / (name + SUFFIX)).stat().st_mtime_ns for name in ("one", "two")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built"))
    shutil.copytree(ROOT / "compiling", project.root / "compiling")
    for name in COPIED:
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, project.root / name)
    for name in ("one", "two"):
        (project.kernels / f"{name}.py").write_text(f"NAME = {name!r}\n")
    done = project.build()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return project


@pytest.fixture
def project(built, tmp_path):
    return Project(shutil.copytree(built.root, tmp_path / "project"))


def test_a_changed_kernel_stops_all_from_loading_until_it_alone_is_compiled(project):
    assert project.loaded() == ["one", "two"]
    before = project.times()
    (project.kernels / "two.py").write_text("NAME = 'changed'\n")
    assert project.loaded() == []
    project.build()
    assert project.loaded() == ["one", "changed"]
    assert project.times()[0] == before[0]


def test_a_changed_declaration_compiles_every_kernel(project):
    before = project.times()
    (project.kernels / "machine.pxd").write_text("ctypedef int Size\n")
    assert project.loaded() == []
    project.build()
    assert project.loaded() == ["one", "two"]
    assert not set(before) & set(project.times())


@pytest.mark.parametrize("missing", [SEAL, "two" + SUFFIX])
def test_a_half_built_folder_is_not_imported(project, missing):
    (project.compiled / missing).unlink()
    assert project.loaded() == []


def test_a_folder_for_another_python_is_not_imported(project):
    for file in list(project.compiled.iterdir()):
        file.rename(file.with_name(file.name.replace(SUFFIX, ".cpython-27.so")))
    assert project.loaded() == []


def test_a_kernel_that_does_not_compile_fails_the_build(project):
    (project.kernels / "two.py").write_text("NAME = 'two'\ndef f(): return undefined\n")
    done = project.build()
    assert done.returncode == 1
    assert "two.py:2" in done.stderr
    assert project.loaded() == []


def test_a_named_folder_without_kernels_is_an_error(project):
    done = project.python("-c", "import ngramdb.kernels", NGRAMDB_KERNELS="elsewhere")
    assert "NGRAMDB_KERNELS names" in done.stderr


def test_a_bad_index_in_a_cfunc_fails_a_test_of_the_bounds_build(project):
    (project.kernels / "two.py").write_text(
        "import cython\n"
        "@cython.cfunc\n"
        "@cython.nogil\n"
        "def item(data: cython.uchar[::1], at: cython.int) -> cython.int: return data[at]\n"
        "def read(data, at): return item(data, at)\n"
    )
    (project.root / "test_reading.py").write_text(
        "from ngramdb.kernels.two import read\n"
        "def test_inside(): read(bytearray(3), 2)\n"
        "def test_after(): read(bytearray(3), 3)\n"
        "def test_before(): read(bytearray(3), -1)\n"
    )
    assert project.build("bounds", NGRAMDB_KERNELS="checked").returncode == 0
    done = project.python("-m", "pytest", "test_reading.py", NGRAMDB_KERNELS="checked")
    assert "2 failed, 1 passed" in done.stdout
    assert "PytestUnraisableExceptionWarning" in done.stdout
