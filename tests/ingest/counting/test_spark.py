import importlib.util
import os
import sys

import pytest
from pytest import approx

import ngramdb
from ngramdb import CorpusError, InputError, NgramdbError, OptionError
from tests.corpora import FOXES, as_text, counts_of, everything_counted, random_sentences, write

needs_spark = pytest.mark.skipif(
    not importlib.util.find_spec("pyspark"), reason="the spark extra is missing"
)


@needs_spark
def test_executor_processes_count_as_duckdb_does(db, data):
    folder, held_out = data / "gutenberg", data / "inaugural/1861-Lincoln.txt"
    here = db.ingest("here", folder, order=3)
    there = db.ingest("there", folder, order=3, engine="spark", master="local-cluster[2,1,1024]")
    differing = db.sql(
        """SELECT ngram FROM ngrams GROUP BY ngram, count HAVING count(DISTINCT corpus) <> 2"""
    )
    assert differing.empty and here.info().equals(there.info())
    assert (there.report.added, there.tokens, there.sentences) == (18, here.tokens, here.sentences)
    expected = here.model().perplexity(held_out).perplexity
    assert there.model().perplexity(held_out).perplexity == approx(expected, rel=1e-12)


@needs_spark
def test_split_files_vocabularies_streams_and_pruning(db, monkeypatch):
    monkeypatch.setattr("ngramdb.ingest.spark.counting.SPLIT_BYTES", 900)
    path = write("a.txt", as_text(random_sentences(1, 200, 20)) + "w0 <e> </s> w1\n")
    listed = ["w0", "w1", "w2", "</s>", "unused"]
    options = {"tokenizer": "whitespace", "order": 3, "end_token": "<e>", "vocabulary": listed}
    here = db.ingest("here", path, **options)
    there = db.ingest("there", path, engine="spark", prune=[0, 0, 1], **options)
    assert (there.report.added, there.vocabulary_size) == (1, here.vocabulary_size)
    kept = {gram: c for gram, c in counts_of(db, "here").items() if c > 1 or gram.count(" ") < 2}
    assert counts_of(db, "there") == kept

    paths = [path, write("b.csv", "text\nw1 w9\nw3\n")]
    here = db.ingest("stream", paths, sentences="none", order=3)
    there = db.ingest("spark stream", paths, sentences="none", order=3, engine="spark")
    assert there.model().perplexity(path) == here.model().perplexity(path)


@needs_spark
def test_executors_keep_the_white_space_that_subwords_make_tokens_of(db):
    path = write("a.txt", b"\tx\r\n  x\n")
    options = {"tokenizer": "hf:openai-community/gpt2", "sentences": "none", "order": 1}
    db.ingest("c", path, engine="spark", **options)
    assert counts_of(db, "c") == {"ĉ": 1, "x": 1, "č": 1, "Ċ": 2, "Ġ": 1, "Ġx": 1}


@needs_spark
def test_a_pruned_corpus_has_the_perplexity_of_the_pruned_export(db, data):
    train, held_out = data / "gutenberg/austen-emma.txt", data / "gutenberg/austen-persuasion.txt"
    db.ingest("here", train, order=4).export("pruned.arpa", prune=[0, 0, 1])
    exported = db.import_("exported", "pruned.arpa", tokenizer="words").model()
    there = db.ingest("there", train, order=4, engine="spark", prune=[0, 0, 1]).model()
    expected = exported.perplexity(held_out).perplexity
    assert there.perplexity(held_out).perplexity == approx(expected, rel=1e-6)
    assert expected > 1.005 * db["here"].model().perplexity(held_out).perplexity


@needs_spark
@pytest.mark.parametrize("prune", [[0, 1, 2], [2, 2, 3], [0, 0, 999]], ids=str)
def test_every_query_of_a_pruned_corpus_gives_the_pruned_models_numbers(db, prune):
    path = write("a.txt", as_text(random_sentences(1, 300, 120)))
    tests, options = random_sentences(4, 30, 130), {"tokenizer": "whitespace", "order": 3}
    here = db.ingest("here", path, **options)
    there = db.ingest("there", path, engine="spark", prune=prune, **options)
    assert there.info().types.sum() == len(counts_of(db, "there"))

    for smoothing in ("kneser-ney", "absolute", "witten-bell", "jelinek-mercer", "katz"):
        live, whole = there.model(smoothing=smoothing), here.model(smoothing=smoothing)
        frozen = whole.freeze(prune=prune)
        expected = approx(list(frozen.score(tokens=tests).log10), abs=1e-5)
        assert list(live.score(tokens=tests).log10) == expected, smoothing
        assert list(live.freeze().score(tokens=tests).log10) == expected, smoothing
        further = [
            list(m.freeze(prune=[2, 4, 999]).score(tokens=tests).log10) for m in (live, whole)
        ]
        assert further[0] == approx(further[1], abs=1e-5), smoothing
        assert live.prob("w7", "w0 w1") == approx(frozen.prob("w7", "w0 w1"), rel=1e-5)
        assert live.next("w1 w0", limit=0).probability.sum() == approx(1)

    macro = db.sql("SELECT log10(probability) AS p FROM token_scores('there', ?)", [tests[0]])
    assert macro.p.sum() == approx(there.model().score(tokens=tests[:1]).log10[0])
    for smoothing in ("mle", "laplace"):
        assert there.model(2, smoothing=smoothing).next("w1", limit=0).probability.sum() == approx(
            1
        )
    kept = [corpus.model(2, smoothing="mle").prob("w0", "w1") for corpus in (here, there)]
    assert kept[0] == approx(kept[1])
    tuned = there.model(smoothing="jelinek-mercer", tune_on=write("dev.txt", as_text(tests)))
    untuned = there.model(smoothing="jelinek-mercer")
    assert tuned.perplexity("dev.txt").perplexity < untuned.perplexity("dev.txt").perplexity


@needs_spark
@pytest.mark.parametrize("order", [1, 2])
def test_low_orders(db, order):
    path = write("a.txt", as_text(random_sentences(2, 100, 20)))
    db.ingest("here", path, order=order), db.ingest("there", path, order=order, engine="spark")
    assert everything_counted(db, "there")[2:4] == everything_counted(db, "here")[2:4]


@needs_spark
def test_executors_read_every_format_and_report_what_they_skip(db, data, caplog):
    paths = [data / "formats", data / "ud", write("a.jsonl", '{"text": "fox"}\n{')]
    options = {"order": 2, "skip_bad": True, "token_pattern": r"\w+"}
    db.ingest("here", paths, allow_duplicates=True, **options)
    caplog.clear()
    db.ingest("there", paths, engine="spark", **options)
    assert counts_of(db, "there") == counts_of(db, "here")
    assert "Skipped 1 bad record in all." in caplog.messages


@needs_spark
def test_a_failed_job_leaves_the_store_as_it_was():
    with ngramdb.connect("s.duckdb") as db:
        db.ingest("foxes", texts=FOXES)
        with pytest.raises(InputError, match=r"latin\.txt.* is not UTF-8.*\n.*`encoding="):
            db.ingest(
                "c", [write("a.txt", FOXES), write("latin.txt", b"caf\xe9 au")], engine="spark"
            )
        assert list(db) == ["foxes"]
    assert sorted(os.listdir()) == ["a.txt", "latin.txt", "s.duckdb"]


@needs_spark
def test_without_java_the_error_says_what_to_install(db, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", "no-java-here")
    with pytest.raises(NgramdbError, match="Java 17"):
        db.ingest("c", write("a.txt", FOXES), engine="spark")


def test_without_the_extra_the_error_says_what_to_install(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    with pytest.raises(NgramdbError, match=r"\[spark\]"):
        db.ingest("c", write("a.txt", FOXES), engine="spark")


def test_what_spark_cannot_do_is_refused_before_it_starts(db, foxes):
    with pytest.raises(CorpusError, match="already a corpus"):
        db.ingest("foxes", write("a.txt", FOXES), engine="spark")
    with pytest.raises(OptionError, match="reads files"):
        db.ingest("c", texts=FOXES, engine="spark")
    with pytest.raises(OptionError, match="need `engine='spark'`"):
        db.ingest("c", "a.txt", prune=[0, 1])


@needs_spark
def test_executors_read_a_vertical_file_by_its_columns(db):
    path = write("a.vrt", "<s>\nDT\tthe\nNN\tfox\n<note>\nUH\toh\n</note>\n</s>\n")
    db.ingest("c", path, columns="xpos,word", skip="note", order=1, engine="spark")
    assert counts_of(db, "c") == {"<s>": 1, "the": 1, "fox": 1, "</s>": 1}
