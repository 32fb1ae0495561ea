import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import ngramdb
from ngramdb.cli.app import make_app
from tests.corpora import FOXES

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# The tests start hundreds of processes, which inherit these savings.
# Without cached bytecode, each would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Spark's jobs here are too short to repay Java's optimising compiler or its parallel collector.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


def pytest_collection_finish():
    gc.freeze()  # Spare the garbage collector from searching all that has been imported.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NGRAMDB_TEST_ALL"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NGRAMDB_DB", raising=False)


@pytest.fixture(scope="session")
def data():
    if "NGRAMDB_TEST_DATA" not in os.environ:
        pytest.skip("NGRAMDB_TEST_DATA is not set")
    return Path(os.environ["NGRAMDB_TEST_DATA"]).resolve()


@pytest.fixture
def db():
    with ngramdb.connect() as connection:
        yield connection


@pytest.fixture
def foxes(db):
    return db.ingest("foxes", texts=[FOXES], order=3)


@pytest.fixture(scope="session")
def library():
    """Holds the corpora of outside data, which tests share and never change."""
    with ngramdb.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def emma(library, data):
    path = data / "gutenberg/austen-emma.txt"
    return library.ingest("emma", path, tokenizer="alpha", sentences="none")


@pytest.fixture(scope="session")
def books(library, data):
    return library.ingest("books", data / "bench/books.train.txt.xz", tokenizer="whitespace")


@pytest.fixture(scope="session")
def ptb(library, data):
    return library.ingest("ptb", data / "ptb/ptb.train.txt", tokenizer="whitespace")


@dataclass
class Cli:
    app: object

    def __call__(self, *args, status=0, input=None):
        result = CliRunner().invoke(self.app, list(map(str, args)), input, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    def rows(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)

    def error(self, *args, status=1, **options):
        result = self(*args, status=status, **options)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture(scope="session")
def cli():
    return Cli(make_app())
