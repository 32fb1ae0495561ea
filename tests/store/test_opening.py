import gc
import os
import shutil
import sqlite3
from pathlib import Path

import duckdb
import pytest
from pytest import approx

import ngramdb
from ngramdb import OptionError, StoreError
from ngramdb.store.connection import migrate
from tests.corpora import FOXES, counts_of, write
from tests.processes import run


@pytest.fixture
def path():
    with ngramdb.connect("s.duckdb") as db:
        db.ingest("foxes", texts=FOXES, order=2)
    return Path("s.duckdb")


@pytest.mark.parametrize(
    "name", ["x.csv", "x.parquet", "md:x", "it's [a] ? é.db", "main", "temp.duckdb", "documents"]
)
def test_a_store_can_have_any_name(name):
    with ngramdb.connect(name) as db:
        db.ingest("foxes", texts=FOXES)
        db.compact()
    with ngramdb.connect(name, read_only=True) as db:
        assert db["foxes"].model().prob("runs", "fox") == approx(269 / 672)
    assert os.listdir() == [name]


def foreign_duckdb(name):
    duckdb.connect(name).execute(
        "CREATE TABLE alembic_version AS SELECT '0001' AS version_num"
    ).close()


def foreign_sqlite(name):
    sqlite3.connect(name).execute("CREATE TABLE t (a)").connection.close()


@pytest.mark.parametrize(
    "make",
    [
        foreign_duckdb,
        foreign_sqlite,
        lambda name: write(name, FOXES * 999),
        lambda name: write(name, ""),
    ],
)
def test_a_file_that_is_no_store_is_refused_and_untouched(make):
    make("other.db")
    before = Path("other.db").read_bytes()
    with pytest.raises(StoreError, match=r"other\.db' is not an ngramdb store"):
        ngramdb.connect("other.db")
    assert Path("other.db").read_bytes() == before and os.listdir() == ["other.db"]


def test_a_foreign_file_with_a_log_is_untouched():
    with duckdb.connect("other.db") as other:
        other.execute("PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE t AS SELECT 1")
    before = {name: Path(name).read_bytes() for name in ("other.db", "other.db.wal")}
    with pytest.raises(StoreError, match="not an ngramdb store"):
        ngramdb.connect("other.db")
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_a_newer_store_is_refused_and_untouched(path):
    duckdb.connect(path).execute(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '9999'").close()
    before = path.read_bytes()
    with pytest.raises(StoreError, match=r"s\.duckdb' was written by a newer release"):
        ngramdb.connect(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("read_only", [False, True])
def test_an_older_store_is_upgraded_by_itself(path, monkeypatch, read_only):
    shutil.copytree(migrate.FOLDER, "later")
    write(
        "later/versions/9000_later.py",
        f"from alembic import op\nrevision, down_revision = '9000', '{migrate.revisions()[-1]}'\n"
        "def upgrade():\n    op.execute('CREATE TABLE later AS SELECT 7 AS a')\n",
    )
    monkeypatch.setattr(migrate, "FOLDER", Path("later"))
    with ngramdb.connect(path, read_only=read_only) as db:
        assert (db.sql("FROM later").a[0], db["foxes"].tokens) == (7, 9)


def test_a_store_is_written_for_duckdb_1_4_also_after_compaction(path):
    query = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 's'"
    with ngramdb.connect(path) as db:
        assert db.sql(query).iloc[0, 0] == "v1.4.0+"
        db.compact()
        assert db.sql(query).iloc[0, 0] == "v1.4.0+"


def test_compaction_gives_space_back_and_keeps_everything(path):
    path.chmod(0o640)
    with ngramdb.connect(path) as db:
        db.ingest("large", texts=" ".join(map(str, range(300_000))))
        db.sql("CREATE TABLE notes AS SELECT 'mine' AS note", write=True)
        db.remove("large", wipe=False)
        before, model = counts_of(db, "foxes"), db["foxes"].model()
        sizes = db.compact()
        assert sizes.after < sizes.before / 2
        assert counts_of(db, "foxes") == before and db.sql("FROM notes").note[0] == "mine"
        assert db.sql("FROM next_words('foxes', ['fox'])").probability[0] == model.prob(
            "runs", "fox"
        )
    assert path.stat().st_mode & 0o777 == 0o640 and os.listdir() == [path.name]


def test_a_reader_creates_and_changes_nothing(path):
    with pytest.raises(StoreError, match="no store at"):
        ngramdb.connect("missing.duckdb", read_only=True)
    with ngramdb.connect(path, read_only=True) as db, pytest.raises(StoreError, match="read-only"):
        db.remove("foxes")
    with pytest.raises(StoreError, match="closed"):
        db.corpora()
    assert os.listdir() == [path.name]


def test_connections_in_one_process_share_a_file(path):
    with ngramdb.connect(path, read_only=True) as reader:
        model = reader["foxes"].model(smoothing="mle")
        assert model.prob("runs", "fox") == approx(2 / 3)
        with ngramdb.connect(path.absolute(), memory="1GB") as writer:
            writer.ingest("foxes", texts="grey fox sleeps")
            assert model.prob("runs", "fox") == approx(1 / 2)
        assert model.prob("runs", "fox") == approx(1 / 2)
        assert run("corpora", "--db", path).returncode == 0  # Readers run together.


def test_a_store_that_is_deleted_and_made_again_keeps_its_writes(path):
    with ngramdb.connect(path) as old:
        old.ingest("foxes", texts="more")
        path.unlink()
        with ngramdb.connect(path) as new:
            new.ingest("fresh", texts="a")
    with ngramdb.connect(path, read_only=True) as db:
        assert list(db) == ["fresh"]


def test_a_forgotten_connection_lets_the_file_go(path):
    assert ngramdb.connect(path)["foxes"].model().prob("runs", "fox") > 0
    gc.collect()
    assert run("rename", "foxes", "other", "--db", path).returncode == 0


def test_memory_and_threads_are_set():
    with ngramdb.connect(memory="0.5GiB", threads=1) as db:
        assert db.sql("SELECT current_setting('threads')").iloc[0, 0] == 1
        limit = db.sql("SELECT current_setting('memory_limit')").iloc[0, 0]
        assert 256 < float(limit.removesuffix(" MiB")) <= 512


@pytest.mark.parametrize("options", [{"memory": "lots"}, {"memory": "1MB"}, {"threads": 0}])
def test_bad_resources_are_refused_before_a_store_is_made(options):
    with pytest.raises(OptionError):
        ngramdb.connect("s.duckdb", **options)
    assert os.listdir() == []


@pytest.mark.parametrize("error", [KeyboardInterrupt, FileNotFoundError])
@pytest.mark.parametrize("step", ["file.sweep", "file.scratch_folder"])
def test_an_opening_that_fails_half_way_deletes_nothing(monkeypatch, step, error):
    def fail(*_):
        raise error

    write("notes.txt", FOXES)
    run("ingest", "c", "notes.txt", "--db", "s.duckdb")  # So that this process opens it afresh.
    with monkeypatch.context() as patch, pytest.raises((error, StoreError)):
        patch.setattr(f"ngramdb.store.connection.{step}", fail)
        ngramdb.connect("s.duckdb")
    assert sorted(os.listdir()) == ["notes.txt", "s.duckdb"]
    assert run("remove", "c", "--yes", "--db", "s.duckdb").returncode == 0
