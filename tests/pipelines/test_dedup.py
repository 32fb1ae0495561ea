"""`dedup` gives what a plain comparison of all pairs gives."""

import random
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import chain, count
from pathlib import Path

import numpy as np
import pytest

import ngramdb
from ngramdb import OptionError, UsageError
from ngramdb.pipelines.dedup.ledger import Ledger
from tests.corpora import write
from tests.ingest.counting.test_spark import needs_spark
from tests.pipelines.records import (
    TOKENISED,
    edited,
    ngrams,
    read_records,
    some_words,
    with_planted_copies,
    write_shards,
)
from tests.pipelines.test_shards import files

WAYS = [{"exact": True}, {}, {"substring": 8}]


@pytest.fixture(params=["whole", "in small steps"])
def steps(request, monkeypatch):
    if request.param == "in small steps":
        monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 20_000)
        monkeypatch.setattr("ngramdb.formats.rewriting.BLOCK_BYTES", 20_000)
        monkeypatch.setattr("ngramdb.pipelines.dedup.ledger.BYTES_AT_ONCE", 30_000)
        monkeypatch.setattr("ngramdb.pipelines.dedup.grouping.ROWS_AT_ONCE", 8_000)


def dedup(records, **options):
    """The kept records, and for each removed one its reason and the place of its source."""
    names = write_shards([" ".join(words) for words in records])
    ngramdb.dedup("crawl", "kept/", removed="gone.jsonl", **TOKENISED, **options)
    gone = {r["id"]: (r["reason"], names.index(r["source"])) for r in read_records("gone.jsonl")}
    kept = {record["id"]: record["text"].split() for record in read_records("kept")}
    assert sorted([*kept, *gone]) == list(range(len(records))) and list(kept) == sorted(kept)
    assert all(source < place for place, (_, source) in gone.items())
    return kept, gone


def similarities(records):
    """For each record, its Jaccard similarity with each earlier one."""
    numbers = defaultdict(count().__next__)  # Sets of numbers are quicker to compare.
    listed = (ngrams(words, 5) or [tuple(words)] * bool(words) for words in records)
    sets = [{numbers[ngram] for ngram in own} for own in listed]
    return [
        [len(own & other) / (len(own | other) or 1) for other in sets[:place]]
        for place, own in enumerate(sets)
    ]


@pytest.mark.parametrize(("seed", "threshold"), [(1, 0.8), (2, 0.5), (3, 0.95), (4, 1)])
def test_near_equals_a_comparison_of_all_pairs(steps, seed, threshold):
    records = with_planted_copies(seed, 500)
    _, gone = dedup(records, near=threshold)
    alike = similarities(records)
    assert all(alike[place][source] >= threshold for place, (_, source) in gone.items())
    wanted = {place for place, own in enumerate(alike) if max(own, default=0) >= threshold}
    assert set(gone) == wanted and len(wanted) > 100
    for place, (reason, source) in gone.items():
        assert (reason == "exact") == (records[place] == records[source])


def test_copies_are_found_among_pages_of_one_template():
    rng = random.Random(5)
    template = some_words(rng, 200)
    records = [template + some_words(rng, 42, 10**6) for _ in range(400)]  # 0.7 alike.
    records += [edited(rng, records[place], 0.012) for place in range(0, 400, 2)]
    _, gone = dedup(records)
    best = [max(own, default=0) for own in similarities(records)]
    assert min(best[place] for place in gone) >= 0.8
    wanted = {place for place, similarity in enumerate(best) if similarity >= 0.85}
    assert len(wanted) > 100 and len(wanted - set(gone)) <= len(wanted) // 100


def test_a_page_is_held_against_the_barest_page_of_its_template():
    rng = random.Random(6)
    template = some_words(rng, 200)
    records = [template + some_words(rng, 32, 10**6) for _ in range(300)]
    records[100] = [*template, "bare"]
    _, gone = dedup(records)
    assert set(gone) == set(range(100, 300))


def test_a_common_page_is_compared_a_few_times_for_each_copy(monkeypatch):
    rng, asked = random.Random(7), []
    page, spelled = some_words(rng, 150), Ledger.spelled
    monkeypatch.setattr(Ledger, "spelled", lambda self, r: asked.append(len(r)) or spelled(self, r))
    kept, gone = dedup([[*page, f"visitor{place // 2}"] for place in range(3000)])
    assert list(kept) == [0] and sum(asked) < 4 * 3000
    assert Counter(reason for reason, _ in gone.values()) == {"exact": 1500, "near": 1499}


def test_exact_removes_only_records_with_the_same_tokens(steps):
    records = with_planted_copies(8, 400)
    _, gone = dedup(records, exact=True)
    firsts = {place: records.index(words) for place, words in enumerate(records) if words}
    assert gone == {place: ("exact", first) for place, first in firsts.items() if first < place}


def plainly_cut(records, n):
    while True:
        seen, rests = set(), []
        for words in records:
            repeated = set()
            for start, ngram in enumerate(ngrams(words, n)):
                if ngram in seen:
                    repeated.update(range(start, start + n))
                seen.add(ngram)
            rests.append([word for place, word in enumerate(words) if place not in repeated])
        if rests == records:
            return rests
        records = rests


@pytest.mark.parametrize(("n", "vocabulary"), [(1, 2000), (3, 30), (8, 4), (20, 2000)])
def test_substring_cuts_until_no_run_repeats(steps, n, vocabulary):
    rng = random.Random(n)
    parts = [some_words(rng, rng.choice([2, 9, 15, 40]), vocabulary) for _ in range(120)]
    records = [list(chain(*rng.choices(parts, k=rng.randint(1, 6)))) for _ in range(250)]
    kept, _ = dedup(records, substring=n)
    assert kept == {place: words for place, words in enumerate(plainly_cut(records, n)) if words}
    counts = Counter(ngram for words in kept.values() for ngram in ngrams(words, n))
    assert max(counts.values()) == 1


def test_a_repeat_that_cutting_makes_is_cut_too():
    one, two = ["a", "b", "c", "d"], ["e", "f", "g", "h"]
    records = [one, two, ["p", "q", *one, "r", "s"], ["p", "q", *two, "r", "s", "t"]]
    assert dedup(records, substring=4)[0] == {0: one, 1: two, 2: ["p", "q", "r", "s"], 3: ["t"]}


def test_a_record_that_goes_on_making_repeats_is_removed():
    pairs = [[f"a{depth}", f"b{depth}"] for depth in range(40)]
    nested = [a for a, _ in pairs] + [b for _, b in reversed(pairs)]
    kept, gone = dedup([*pairs, ["own", *nested]], substring=2)
    assert len(kept) == 40 and gone[40][0] == "substring"


@pytest.mark.parametrize("way", WAYS)
def test_no_record_is_removed_or_cut_on_the_word_of_a_hash(monkeypatch, way):
    def colliding(texts):
        return np.zeros(len(texts), np.uint64)

    for module in ("exact", "spelled"):
        monkeypatch.setattr(f"ngramdb.pipelines.dedup.{module}.hashes_of", colliding)
    rng = random.Random(9)
    records = [some_words(rng, 30, 10**6) for _ in range(40)]
    assert dedup(records, **way)[0] == dict(enumerate(records))


def test_after_substring_overlap_finds_nothing_in_a_novel(db, data):
    paragraphs = (data / "gutenberg/carroll-alice.txt").read_text().split("\n\n")
    rng = random.Random(10)
    texts = ["\n\n".join(paragraphs[rng.randrange(800) :][:12]) for _ in range(150)]
    write_shards(texts)
    report = ngramdb.dedup("crawl", "kept/", substring=20)
    assert report.cut > 30 and report.kept < 150
    assert db.ingest("before", "crawl").overlap(on="before", n=20)["longest"].max() > 100
    assert db.ingest("after", "kept").overlap(on="after", n=20)["longest"].max() < 20


def test_tokens_decide_and_records_without_any_stay():
    lines = ["The Cat sat.", "", "the  cat\tsat .", "", "The cat sat", "Café", "café"]
    write("a.txt", "\n".join(lines) + "\n")
    ngramdb.dedup("a.txt", "b.txt", exact=True, removed="c.txt")
    assert Path("b.txt").read_text() == "The Cat sat.\n\n\nThe cat sat\nCafé\n"
    assert Path("c.txt").read_text().split("\n")[0] == "the  cat\tsat .\texact\ta.txt:1"
    assert ngramdb.dedup("a.txt", "b.txt", exact=True, lowercase=False).kept == 7


@pytest.mark.parametrize("way", WAYS)
def test_empty_shards_and_bad_records_are_no_obstacle(way):
    write("in/a.jsonl", ""), write("in/b.jsonl", '\n{"text": "a b"}\nbad\n{"text": null}\n')
    report = ngramdb.dedup("in", "out", skip_bad=True, **way)
    assert (report.records, report.kept, report.skipped) == (2, 2, 1)
    assert ngramdb.dedup("in/a.jsonl", "empty.jsonl", **way).records == 0


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"exact": True, "near": 0.9}, UsageError, "only one of"),
        ({"near": 80}, OptionError, "from 0.1 to 1"),
        ({"near": float("nan")}, OptionError, "from 0.1 to 1"),
        ({"substring": 0}, OptionError, "whole number"),
        ({"removed": "./out"}, UsageError, "the same place"),
        ({"removed": "out/gone/"}, UsageError, "would get the removed records back"),
        ({"removed": "./crawl/../out/gone.jsonl"}, UsageError, "`removed` lies within `output`"),
    ],
)
def test_a_mistaken_option_is_named(options, error, message):
    write_shards(["a"])
    with pytest.raises(error, match=message):
        ngramdb.dedup("crawl", "out", **options)


KILLED = """
import os, signal, sys, ngramdb
from ngramdb.pipelines import shard_passes
written = shard_passes.written
def fatal(shard, *rest):
    if shard.file.name == "2.jsonl":
        while not os.path.exists("out/0.jsonl"):
            pass
        os.kill(os.getpid(), signal.SIGKILL)
    return written(shard, *rest)
shard_passes.written = fatal
ngramdb.dedup("crawl", "out", removed="gone", **eval(sys.argv[1]))
"""


@pytest.mark.parametrize("way", WAYS[1:])
def test_a_killed_run_resumes_to_the_same_files(way):
    write_shards([" ".join(words) for words in with_planted_copies(11, 90)])
    whole = ngramdb.dedup("crawl", "whole", removed="all-gone", **way)
    killed = subprocess.run([sys.executable, "-c", KILLED, repr(way)], timeout=60)
    assert killed.returncode == -signal.SIGKILL
    resumed = ngramdb.dedup("crawl", "out", removed="gone", **way)
    assert resumed.unchanged in (1, 2) and (resumed.kept, resumed.cut) == (whole.kept, whole.cut)
    assert files("out") == files("whole") and files("gone") == files("all-gone")
    assert ngramdb.dedup("crawl", "out", removed="gone", **way).unchanged == 3


def test_a_change_to_one_shard_or_an_option_writes_all_anew():
    write_shards(["a b", "c d", "e f"])
    ngramdb.dedup("crawl", "out")
    assert ngramdb.dedup("crawl", "out", near=0.9).unchanged == 0
    write("crawl/0.jsonl", '{"text": "e f"}\n')
    assert ngramdb.dedup("crawl", "out", near=0.9).kept == 2


@needs_spark
@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
def test_spark_gives_the_same_records(db):
    write_shards([" ".join(words) for words in with_planted_copies(12, 90)])
    corpus = db.ingest("test", "crawl/1.jsonl")
    for engine in ("duckdb", "spark"):
        options = {"engine": engine, "master": "local[2]" if engine == "spark" else None}
        ngramdb.dedup("crawl", f"{engine}/near/", removed=f"{engine}/gone/", **options)
        ngramdb.dedup("crawl", f"{engine}/cut.jsonl", substring=8, **options)
        corpus.decontaminate("crawl", f"{engine}/clean/", 8, cut=True, **options)
    assert (
        files("spark") == files("duckdb") and len(files("spark")) == 2 * 10
    )  # With their receipts.
