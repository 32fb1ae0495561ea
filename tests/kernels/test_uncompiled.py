"""What a user is told when the kernels run uncompiled."""

import os
import subprocess
import sys

import pytest

import ngramdb
from ngramdb import kernels
from tests import processes

UNCOMPILED = os.environ | {"NGRAMDB_KERNELS": "python"}
NOTE = "The kernels run uncompiled."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a model, a small text and a large one."""
    folder = tmp_path_factory.mktemp("uncompiled")
    (folder / "small.txt").write_text("red fox runs\nred fox sleeps\nblue fox runs\n")
    (folder / "large.txt").write_text("red fox runs\n" * 9000)
    for command in ("ingest foxes small.txt --order 2", "export foxes foxes.ngm"):
        processes.run(*command.split(), cwd=folder, check=True)
    return folder


def test_version_says_so_below_its_first_line():
    first, second = processes.run("--version", env=UNCOMPILED).stdout.splitlines()
    assert first == f"ngramdb {ngramdb.__version__}"
    assert second.startswith(NOTE)


def test_version_says_so_only_if_it_is_true():
    assert (NOTE in processes.run("--version").stdout) == (not kernels.ARE_COMPILED)


@pytest.mark.parametrize(("text", "notes"), [("small.txt", 0), ("large.txt", 1)])
def test_only_a_large_job_says_so(folder, text, notes):
    done = processes.run("perplexity", "foxes.ngm", text, cwd=folder, env=UNCOMPILED, check=True)
    assert done.stderr.count(NOTE) == notes


@pytest.mark.parametrize("environment", [UNCOMPILED, None], ids=["uncompiled", "as it is"])
def test_a_program_is_told_once_and_gets_the_same_numbers(folder, environment):
    program = (
        "import ngramdb\n"
        "model = ngramdb.load('foxes.ngm')\n"
        "for _ in range(2): print(model.perplexity('large.txt').perplexity)"
    )
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", program], check=True, **options)
    is_compiled = environment is None and kernels.ARE_COMPILED
    assert done.stderr.count(NOTE) == (0 if is_compiled else 1)
    assert list(map(float, done.stdout.split())) == pytest.approx([2.04353] * 2, abs=1e-5)
