"""Spark that belongs to the caller, and tasks that Spark runs more than once."""

import sys
from pathlib import Path

import pyarrow as pa
import pytest

from ngramdb.pipelines.findings import SavedFindings
from tests.corpora import FOXES, counts_of, write
from tests.ingest.counting.test_spark import needs_spark
from tests.pipelines.test_shards import crawl, files

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


@pytest.fixture
def session_builder(monkeypatch):
    """Builds the caller's session, in which a task has three attempts."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)  # The one on PATH may lack the package.
    builder = SparkSession.builder.master("local[2,3]").config("spark.ui.enabled", "false")
    yield builder.config("spark.driver.host", "127.0.0.1")
    if session := SparkSession.getActiveSession():
        session.stop()
    if gateway := SparkContext._gateway:  # The next test starts from no Java, as a program does.
        SparkContext._gateway = SparkContext._jvm = None
        gateway.close(), gateway.proc.stdin.close(), gateway.proc.wait()


@needs_spark
def test_a_later_session_inherits_nothing_and_outlives_a_job(db, session_builder, caplog):
    path = write("a.txt", FOXES)
    db.ingest("before", path, engine="spark", order=1)
    session = session_builder.config("spark.driver.memory", "600m").getOrCreate()
    assert session.sparkContext._jvm.java.lang.Runtime.getRuntime().maxMemory() <= 600 * 2**20
    settings = dict(session.conf.getAll)
    assert settings["spark.app.name"] != "ngramdb" and "spark.log.level" not in settings

    corpus = db.ingest("during", path, engine="spark", order=1, master="local[1]")
    assert corpus.model().filter(path, keep=1, engine="spark")
    assert session.range(3).count() == 3 and dict(session.conf.getAll) == settings
    assert "runs on local[2,3]" in caplog.text


@needs_spark
def test_tasks_that_run_again_for_a_lost_shuffle_count_once(
    db, session_builder, monkeypatch, caplog
):
    from pyspark import RDD

    session_builder.config("spark.local.dir", str(Path("spill").absolute())).getOrCreate()
    count = RDD.count

    def count_after_a_loss(rows):
        count(rows)
        lost = list(Path("spill").rglob("shuffle_*"))
        assert lost
        for path in lost:
            path.unlink()
        return count(rows)

    monkeypatch.setattr(RDD, "count", count_after_a_loss)
    paths = [write("a.txt", FOXES), write("b.jsonl", '{"text": "fox"}\n{')]
    there = db.ingest("there", paths, engine="spark", order=1, skip_bad=True)
    assert there.report.added == 2 and "Skipped 1 bad record in all." in caplog.messages
    db.ingest("here", paths, order=1, skip_bad=True)
    assert counts_of(db, "there") == counts_of(db, "here")


@needs_spark
def test_a_task_that_dies_while_redoing_finished_work_spoils_nothing(
    foxes, session_builder, monkeypatch
):
    from pyspark import RDD, TaskContext

    session_builder.getOrCreate()
    flat_map = RDD.flatMap

    def with_faults(rows, task):
        def attempt(shard):
            result = task(shard)
            if TaskContext.get().attemptNumber() == 0:
                raise RuntimeError("the executor is lost")
            blocks = shard.rewriter.blocks

            def cut_short():  # As a speculative copy is, when the first attempt has finished.
                yield from blocks()
                raise KeyboardInterrupt

            shard.rewriter.blocks = cut_short
            try:
                task(shard)
            except KeyboardInterrupt:
                return result
            raise AssertionError("the copy was not stopped")

        return flat_map(rows, attempt)

    monkeypatch.setattr(RDD, "flatMap", with_faults)
    crawl(shards=2)
    there = foxes.model().annotate("crawl", "there", buckets=3, engine="spark")
    assert there == foxes.model().annotate("crawl", "here", buckets=3)
    assert files("there") == files("here")


def test_a_second_attempt_does_not_cut_the_scores_of_the_first(tmp_path):
    saved, block = SavedFindings(tmp_path), pa.record_batch({"tokens": [2]})

    def killed():
        yield block
        raise KeyboardInterrupt

    saved.save(0, [block, block])
    with pytest.raises(KeyboardInterrupt):
        saved.save(0, killed())
    assert [first for first, _ in saved.of(0)] == [0, 1]
