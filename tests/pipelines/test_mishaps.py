"""What happens around a run gets an error that names it, and leaves no wrong output."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ngramdb
from ngramdb import InputError
from ngramdb.pipelines.dedup.job import DedupJob
from tests.pipelines.records import with_planted_copies, write_shards


@pytest.mark.parametrize("later", [["c", "a", "b"], ["a", "a", "b", "c"], ["a"]])
def test_a_shard_that_changes_between_its_two_readings_is_refused(monkeypatch, later):
    write_shards(["a", "a", "b"], shards=1)
    os.utime("crawl/0.jsonl", (0, 0))
    decide = DedupJob.decide

    def decide_while_the_crawler_writes(*arguments):
        write_shards(later, shards=1)
        return decide(*arguments)

    monkeypatch.setattr(DedupJob, "decide", decide_while_the_crawler_writes)
    with pytest.raises(InputError, match=r"0\.jsonl' has changed since this run first read it"):
        ngramdb.dedup("crawl", "out")
    assert not Path("out/0.jsonl").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size.")
@pytest.mark.parametrize("output", ["out/", "out.jsonl"])
def test_a_full_scratch_disk_is_named(output):
    import resource

    write_shards([" ".join(words) for words in with_planted_copies(1, 300)])
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    result = subprocess.run(
        [sys.executable, "-B", "-m", "ngramdb", "dedup", "crawl", "--output", output],
        env={**os.environ, "TMPDIR": str(scratch)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 1
    assert f"cannot write scratch files in '{scratch}': File too large" in result.stderr
    assert not list(scratch.iterdir()) and not list(Path().glob("out*/*.jsonl"))
