"""Released formats never change, and their stores keep opening."""

import hashlib
import json
import lzma
import os
import re
import shutil
from pathlib import Path

import duckdb
import pytest
from pytest import approx

import ngramdb
from ngramdb.models.live import stored_sql
from ngramdb.store import schema
from ngramdb.store.connection import creation, migrate, opening
from tests.corpora import check_index, write

FROZEN = {
    "0001": {
        "0001_macros.sql": "4e829e93d9ce6104",
        "0001_tables.sql": "00b2a865027a5a1b",
        "0001_views.sql": "99e42b2d907526bd",
        "0001_initial.py": "4305371d5394f997",
    },
    "0002": {
        "0002_queries.sql": "d40019e4467dea1d",
        "0002_tables.sql": "24a9cc2e1215eb5d",
        "0002_tokenizers.json": "2ddfe368983cc519",
        "0002_definitions.py": "3d043d90b7c21b1a",
    },
}
DESCRIPTIONS = [
    """SELECT table_name, column_index, column_name, data_type, is_nullable, column_default
    FROM duckdb_columns() WHERE NOT internal AND table_name <> 'my_notes'""",
    "SELECT table_name, sql FROM duckdb_tables() WHERE table_name <> 'my_notes'",
    "SELECT view_name, sql, comment FROM duckdb_views() WHERE NOT internal",
    "SELECT function_name, parameters, macro_definition FROM duckdb_functions() WHERE NOT internal",
]


def unpacked(data, revision):
    """A store that the release made, and the commands and rows that it recorded."""
    packed = data / f"stores/{revision}.duckdb.xz"
    path = write("ngramdb.duckdb", lzma.decompress(packed.read_bytes()))
    answers = (data / f"stores/{revision}.answers.jsonl").read_text("utf-8")
    return path, [json.loads(line) for line in answers.splitlines()]


@pytest.fixture(params=migrate.RELEASED)
def released(request, data):
    return unpacked(data, request.param)


@pytest.fixture(params=migrate.revisions()[:-1])
def older(request, data):
    """As `released`, for the formats that need an upgrade."""
    return unpacked(data, request.param)


def described(path):
    with duckdb.connect(path, read_only=True) as plain:
        [(store_id,)] = plain.execute('FROM "_ngramdb store (run USE on it first)"').fetchall()
        found = [plain.execute(f"{query} ORDER BY ALL").fetchall() for query in DESCRIPTIONS]
    return [[str(row).replace(store_id, "ID") for row in rows] for rows in found]


@pytest.mark.parametrize("revision", migrate.RELEASED)
def test_a_released_revision_never_changes(revision):
    files = [path for path in migrate.FOLDER.glob(f"*/{revision}_*") if path.is_file()]
    digests = {path.name: hashlib.sha256(path.read_text("utf-8").encode()) for path in files}
    assert {name: each.hexdigest()[:16] for name, each in digests.items()} == FROZEN[revision]


def test_the_newest_revisions_sql_is_current():
    newest = migrate.FOLDER / "sql" / f"{migrate.revisions()[-1]}_queries.sql"
    assert newest.read_text("utf-8") == stored_sql.script(), "run: make generated"


def test_the_sql_for_a_new_stores_tables_is_current():
    assert creation.TABLES_SCRIPT.read_text("utf-8") == schema.script(), "run: make generated"


def test_a_new_store_equals_an_empty_one_that_every_migration_made():
    config = {"storage_compatibility_version": opening.STORAGE_VERSION}
    with duckdb.connect("migrated.duckdb", config=config) as plain:
        migrate.upgrade(plain)
    ngramdb.connect("new.duckdb").close()
    assert described("new.duckdb") == described("migrated.duckdb")
    for path in ("new.duckdb", "migrated.duckdb"):
        with duckdb.connect(path, read_only=True) as plain:
            assert plain.execute("FROM _ngramdb_version").fetchall() == [(migrate.revisions()[-1],)]
            assert plain.execute("SELECT count(id) FROM _revision").fetchall() == [(1,)]


def test_a_released_revision_is_never_generated_again(monkeypatch):
    monkeypatch.setattr(migrate, "RELEASED", migrate.revisions())
    with pytest.raises(SystemExit, match="frozen"):
        stored_sql.script_path()


def test_the_migrations_make_the_declared_tables(db):
    for table in schema.metadata.tables.values():
        assert list(db.sql(f"FROM {table.name}").columns) == table.c.keys()


def test_a_migrated_store_has_the_schema_views_and_macros_of_a_new_one(older):
    before = described(older[0])
    for path in (older[0], "new.duckdb"):
        ngramdb.connect(path).close()
    assert described(older[0]) == described("new.duckdb") != before


def test_a_released_store_gives_its_recorded_answers(cli, released):
    for recorded in released[1]:
        rows = cli.rows(*recorded["command"])
        assert len(rows) == len(recorded["rows"]), recorded["command"]
        for row, expected in zip(rows, recorded["rows"], strict=True):
            for name, value in expected.items():
                assert row[name] == (approx(value, rel=1e-12) if type(value) is float else value)


def test_a_cell_that_format_0002_stored_as_a_number_keeps_its_meaning(data):
    path, _ = unpacked(data, "0002")
    with duckdb.connect(path) as plain:
        plain.execute(
            """UPDATE _documents
            SET metadata = if(id = 1, '{"price":1.125}', '{"price":"1.234,5"}')
            WHERE corpus = (SELECT id FROM _corpora WHERE name = 'closed')"""
        )
    with ngramdb.connect(path) as db:
        assert set(db["closed"].documents().price) == {1125, 1234.5}


def test_an_upgrade_indexes_and_measures_the_stored_sentences(released):
    with ngramdb.connect(released[0]) as db:
        check_index(db)
        assert len(db.sql("FROM _uses")) > 0


def test_an_upgrade_shows_progress_and_says_that_it_ran(older, caplog):
    tasks = set()
    for _ in range(2):
        ngramdb.connect(older[0], read_only=True, progress=lambda task, _: tasks.add(task)).close()
    assert "Upgrading the store" in tasks
    [message] = caplog.messages
    assert re.search(rf"from format \d+ to {migrate.revisions()[-1]}", message)


def test_a_migration_keeps_to_the_memory_limit_and_spills(monkeypatch):
    ngramdb.connect("s.duckdb").close()
    shutil.copytree(migrate.FOLDER, "later")
    write(
        "later/versions/9000_later.py",
        f"""from alembic import op
revision, down_revision = "9000", "{migrate.revisions()[-1]}"
def upgrade():
    op.execute("CREATE TEMP TABLE t AS SELECT repeat('a', 99) FROM range(2000000)")
    op.execute("CREATE TABLE later AS SELECT current_setting('memory_limit') AS memory, "
        "(SELECT min(path) FROM duckdb_temporary_files()) AS spilled")
""",
    )
    monkeypatch.setattr(migrate, "FOLDER", Path("later"))
    with ngramdb.connect("s.duckdb", memory="256MB", threads=1) as db:
        [(memory, spilled)] = db.sql("FROM later").values
    assert float(memory.removesuffix(" MiB")) < 244 and ".ngramdb-scratch-" in spilled


def test_an_older_store_on_read_only_media_is_read_and_left_as_it_is(cli, released, monkeypatch):
    path, answers = released
    before, access = path.read_bytes(), os.access
    monkeypatch.setattr(
        os,
        "access",
        lambda name, mode: (
            access(name, mode)
            and not (mode & os.W_OK and Path(name).resolve().is_relative_to(Path.cwd()))
        ),
    )
    assert cli.rows(*answers[1]["command"]) == answers[1]["rows"]
    with ngramdb.connect(path) as db, pytest.raises(ngramdb.StoreError, match="is read-only"):
        db.remove(next(iter(db)))
    assert path.read_bytes() == before and os.listdir() == [path.name]


def test_only_the_store_and_the_migrations_name_a_private_table():
    package = Path(ngramdb.__file__).parent
    names = "|".join(re.sub(r"\d+", "", name) for name in schema.metadata.tables)
    naming = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if re.search(rf"(?<![\w.])(?<!def )({names})(\d|\{{|\b)", path.read_text("utf-8"))
    }
    assert naming - {"migrations"} == {"store"}
