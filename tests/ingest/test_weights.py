"""Weighted records give what the repeated records would."""

import gzip
import json
import random
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ngramdb.errors import CorpusError, InputError, OptionError
from ngramdb.ingest.counting import partitions
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import counts_of, everything_counted, random_sentences, write
from tests.reference import count_ngrams

PLAIN = {"tokenizer": "whitespace", "sentences": "lines", "order": 3}
WEIGHTED = {"weight_column": "count", **PLAIN}
LOG = "text\tcount\nnew york\t3\nnew year\t2\n"


def random_log(seed, records=60, prefix="w"):
    rng = random.Random(seed)
    texts = [" ".join(each) for each in random_sentences(seed, records, 12, prefix)]
    weights = [1, *(rng.choice([0, 1, 1, 1, 2, 3, 4, 17]) for _ in texts[1:])]
    return pd.DataFrame({"text": texts, "count": weights})


def repeated(log):
    return list(log["text"].repeat(log["count"]))


def counted(db, name):
    """All that a model reads. Only a corpus of text has totals of documents and of streams."""
    order, (_, _, *totals), *rest = everything_counted(db, name)
    return order, totals, rest


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (0, {"order": 1}),
        (1, {"order": 2}),
        (2, {"order": 5}),
        (3, {"order": 4, "sentences": "none"}),
        (4, {"order": 3, "vocabulary": ["w0", "w1", "w2", "never"]}),
    ],
)
def test_weighted_and_plain_additions_give_the_counts_of_the_repeated_records(db, seed, settings):
    first, second = random_log(seed), random_log(seed + 10, prefix="w1")
    plain = ["w1 w0 new", "w0"]
    db.ingest("log", frame=first, **WEIGHTED | settings)
    db.ingest("lines", texts=repeated(first), **PLAIN | settings)
    assert counted(db, "log") == counted(db, "lines")

    db.ingest("log", texts=plain)
    db.ingest("log", frame=second, weight_column="count")
    db.ingest("all", texts=repeated(first) + plain + repeated(second), **PLAIN | settings)
    assert counted(db, "log") == counted(db, "all")


@pytest.mark.parametrize("smoothing", METHODS)
def test_every_method_gives_the_model_of_the_repeated_records(db, smoothing):
    log, held_out = random_log(5), [*random_log(6, 15)["text"], "w1 unseen w0"]
    corpora = (
        db.ingest("log", frame=log, **WEIGHTED),
        db.ingest("lines", texts=repeated(log), **PLAIN),
    )
    weighted, plain = (each.model(smoothing=smoothing) for each in corpora)
    expected = plain.score(text=held_out, per="token")
    pd.testing.assert_frame_equal(weighted.score(text=held_out, per="token"), expected)


def test_a_pruned_arpa_file_is_that_of_the_repeated_records(db):
    log = random_log(7)
    db.ingest("log", frame=log, **WEIGHTED).model().export("log.arpa", prune=[0, 1, 2])
    db.ingest("lines", texts=repeated(log), **PLAIN).model().export("lines.arpa", prune=[0, 1, 2])
    assert Path("log.arpa").read_text() == Path("lines.arpa").read_text()


def test_huge_weights_are_counted_exactly_in_several_partitions(db, monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 100)
    expected = Counter()
    for seed in (0, 1):
        log = random_log(seed)
        log["count"] = log["count"] * 10**12 + 1
        db.ingest("log", frame=log, **WEIGHTED)
        for text, weight in log.itertuples(index=False):
            for gram, count in count_ngrams([text.split()], 3).items():
                expected[" ".join(gram)] += count * weight
    assert counts_of(db, "log") == expected


@pytest.mark.parametrize("smoothing", [name for name in METHODS if not METHODS[name].unigram_only])
def test_huge_weights_give_the_relative_frequencies(db, smoothing):
    log = pd.DataFrame({"text": ["a b", "a c", "d"], "count": [3 * 10**12, 10**12, 1]})
    model = db.ingest("log", frame=log, **WEIGHTED).model(smoothing=smoothing)
    found = model.prob("b", "<s> a")
    assert 0.5 < found <= 0.75 if smoothing == "jelinek-mercer" else found == pytest.approx(0.75)


def test_counts_that_are_all_large_get_fixed_discounts_and_a_note(db, caplog):
    caplog.set_level("INFO", "ngramdb")
    log = pd.DataFrame({"text": ["a b", "a c"], "count": [3000, 1000]})
    model = db.ingest("log", frame=log, **WEIGHTED).model()
    assert "at least 1,000 times" in caplog.text
    # Two trigrams give up 1.5 each. Bigrams and unigrams give up half, and there are five words.
    assert model.prob("d", "<s> a") == pytest.approx(3 / 4000 / 2 / 2 / 5)


def test_each_sentence_of_a_long_record_has_its_weight(db):
    long = "a " + "b" * 1000 + "\n"
    log = pd.DataFrame({"text": ["c", long * 14_000, "d"], "count": [2, 5, 7]})
    db.ingest("log", frame=log, **WEIGHTED)
    assert [counts_of(db, "log")[word] for word in "cad"] == [2, 70_000, 7]


def test_totals_past_the_limit_are_refused_and_change_nothing(db):
    db.ingest("log", frame=pd.DataFrame({"text": ["a"], "count": [4 * 10**17]}), **WEIGHTED)
    before = everything_counted(db, "log")
    for text, weight in (("b", 2 * 10**17), ("b " * 50, 10**18)):
        with pytest.raises(InputError, match="past the limit"):
            db.ingest("log", frame=pd.DataFrame({"text": [text], "count": [weight]}), **WEIGHTED)
    assert everything_counted(db, "log") == before


def test_weights_are_read_as_people_save_them(db):
    saved = {
        3: ["3", " 3 ", "+3", "3.0", "3.", "3,0", "3.00", "003", 3.0, Decimal("3.0"), np.int8(3)],
        1000: ["1e3", "1E+03", "1.0e3", "1,000", "1000.000", np.float32(1000)],
        1234: ["1,234", "1 234", "1\u202f234", "1'234", "1,234.00", "1.234,00"],
        1234567: ["1.234.567", "1,234,567", "12,34,567", "1.234567e6"],
        10**12: ["1E+12", 1e12],
        2**53 + 1: ["9007199254740993", "9007199254740993.0"],
    }
    rows = [(f"w{n}-{i}", each, n) for n in saved for i, each in enumerate(saved[n])]
    log = pd.DataFrame(rows, columns=["text", "count", "meant"])
    db.ingest("log", frame=log, **WEIGHTED)
    assert [counts_of(db, "log")[text] for text in log["text"]] == list(log["meant"])


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        *((each, "is missing") for each in (None, " ", float("nan"))),
        *((each, "negative") for each in (-1, "-1,234", -0.5)),
        *((each, "not a whole number") for each in (2.5, "0,5", "1e-3", "1234.567")),
        *((each, "not a number") for each in ("many", "1,23,4", "5k", "-", "1234,000", True, [1])),
        *((each, "may mark thousands") for each in ("1.000", "12.345")),
        *((each, "past the limit") for each in (10**19, "1e999", "9" * 5000, float("inf"))),
        ("1.23457E+11", "has rounded"),
        (1e17, "too large to be exact"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_weight_is_an_error_that_names_its_record(db, weight, cause):
    log = pd.DataFrame({"text": ["a", "b"], "count": pd.Series([1, weight], dtype=object)})
    with pytest.raises(InputError, match=f"the frame, row 2: the weight in 'count' .*{cause}"):
        db.ingest("log", frame=log, **WEIGHTED)
    assert db.corpora().empty


def test_every_kind_of_table_gives_the_same_counts(db):
    texts = ['27" monitor', '"to be" or not', "a, b", "2024"]
    log = pd.DataFrame({"Text": texts, "Count": [3.0, 1234.0, 1e12, 1000.0]})
    log.to_csv("log.csv")
    log.to_csv("german.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    log.to_csv("quoted.tsv", sep="\t", index=False)
    write("plain.tsv", "text\tcount\n" + "".join(f"{t}\t{n:,.0f}\n" for t, n in log.to_numpy()))
    log.to_excel("log.xlsx", index=False)
    log.to_parquet("log.parquet")
    log.to_json("log.jsonl", orient="records", lines=True)
    log.to_json("log.json", orient="records")
    db.ingest("frame", frame=pa.table(log), **WEIGHTED)
    assert [counts_of(db, "frame")[text] for text in ('27"', '"to', "a,")] == [3, 1234, 10**12]
    for path in list(Path().iterdir()):
        db.ingest(path.name, path, **WEIGHTED)
        assert counts_of(db, path.name) == counts_of(db, "frame"), path


def test_skip_bad_passes_over_records_with_bad_weights_but_not_a_wrong_column(db, caplog):
    records = [{"text": "a", "n": {"all": 2}}, {"text": "b"}, {"text": "c", "n": {"all": -1}}]
    path = write("log.jsonl", "\n".join(map(json.dumps, records)))
    with pytest.raises(InputError, match=r"log\.jsonl', line 2"):
        db.ingest("log", path, weight_column="n.all")
    assert db.ingest("log", path, weight_column="n.all", skip_bad=True).report.tokens == 2
    assert "2 bad records" in caplog.text
    with pytest.raises(OptionError, match=r"no field 'cuont'.*'count'"):
        db.ingest("other", write("log.tsv", LOG), weight_column="cuont", skip_bad=True)


def test_a_row_of_totals_is_no_query(db):
    with pytest.raises(InputError, match="line 4 is a row of totals"):
        db.ingest("log", write("log.tsv", LOG + "Total\t5\n"), **WEIGHTED)
    assert db.ingest("log", "log.tsv", skip_bad=True, **WEIGHTED).report.sentences == 5
    queries = write("queries.tsv", LOG + "total recall\t5\ntotal\t4\n")
    assert db.ingest("queries", queries, **WEIGHTED).report.sentences == 14


def test_weights_that_are_all_zero_make_no_corpus(db):
    with pytest.raises(InputError, match="nothing to count"):
        db.ingest("log", write("log.tsv", "text\tcount\na\t0\n"), **WEIGHTED)
    assert db.corpora().empty


def test_a_log_is_counted_once_under_any_name_order_or_format(db, caplog):
    db.ingest("log", [write("log.tsv", LOG), write("twin.tsv", LOG)], **WEIGHTED)
    before = everything_counted(db, "log")
    assert counts_of(db, "log")["new"] == 5
    assert db.ingest("log", "log.tsv").report.unchanged == 2
    copies = [
        {"paths": write("copy.tsv", LOG)},
        {"paths": write("log.tsv.gz", gzip.compress(LOG.encode()))},
        {"paths": write("sorted.csv", "count,text\n2,new year\n3,new york\n")},
        {"frame": pd.read_csv("log.tsv", sep="\t")},
    ]
    for copy in copies:
        caplog.clear()
        report = db.ingest("log", **copy, **WEIGHTED).report
        assert (report.added, report.unchanged) == (0, 2) and "from log.tsv" in caplog.text
    assert everything_counted(db, "log") == before

    db.ingest("log", write("swapped.csv", "count,text\n3,new year\n2,new york\n"), **WEIGHTED)
    db.ingest("log", "log.tsv", allow_duplicates=True, **WEIGHTED)
    assert counts_of(db, "log")["new"] == 15


def test_plain_text_that_is_given_again_counts_with_a_warning(db, caplog):
    db.ingest("log", write("log.tsv", LOG), **WEIGHTED)
    db.ingest("log", texts="new moon")
    assert "before" not in caplog.text
    db.ingest("log", texts="new moon")
    assert counts_of(db, "log")["moon"] == 2 and "counted this very text before" in caplog.text


def test_a_changed_log_is_refused_until_it_replaces_the_corpus_or_is_added(db):
    db.ingest("log", write("log.tsv", LOG), **WEIGHTED)
    with pytest.raises(InputError, match="was counted with `weight_column='count'`"):
        db.ingest("log", "log.tsv", weight_column="clicks")
    write("log.tsv", LOG + "new moon\t10\n")
    with pytest.raises(InputError, match="has changed since it was counted"):
        db.ingest("log", "log.tsv", **WEIGHTED)
    assert counts_of(db, "log")["new"] == 5
    db.ingest("log", "log.tsv", replace=True, **WEIGHTED)
    assert counts_of(db, "log")["new"] == 15
    db.ingest("log", write("log.tsv", "text\tcount\nnew\t100\n"), allow_duplicates=True, **WEIGHTED)
    assert counts_of(db, "log")["new"] == 115
    assert db.ingest("log", "log.tsv", **WEIGHTED).report.unchanged == 1


def test_a_log_that_was_renamed_and_then_grew_is_refused(db):
    db.ingest("log", write("log.tsv", LOG), **WEIGHTED)
    db.ingest("log", Path("log.tsv").rename("queries.tsv"), **WEIGHTED)
    with pytest.raises(InputError, match="has changed since it was counted"):
        db.ingest("log", write("queries.tsv", LOG + "new moon\t10\n"), **WEIGHTED)


def test_a_later_log_cannot_lose_its_weights_by_oversight(db):
    db.ingest("log", write("log.tsv", LOG), **WEIGHTED)
    later = write("later.tsv", "text\tcount\nnew moon\t10\n")
    with pytest.raises(OptionError, match="Give `weight_column='count'`"):
        db.ingest("log", later, skip_bad=True)
    db.ingest("log", later, weight_column="none")
    assert counts_of(db, "log")["moon"] == 1


def test_weights_replace_a_corpus_of_text_only_when_asked(db, foxes):
    with pytest.raises(CorpusError, match="keeps its text"):
        db.ingest("foxes", write("log.tsv", LOG), weight_column="count")
    assert db.ingest("foxes", "log.tsv", replace=True, **WEIGHTED).report.tokens == 10
    assert len(db.ingest("foxes", "log.tsv", replace=True).documents()) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"paths": "log.txt"}, "read as running text"),
        ({"paths": None, "texts": "a"}, "needs records"),
        ({"weight_column": "text"}, "both the text and the weight"),
        ({"meta": {"year": 2020}}, "no metadata"),
        ({"engine": "spark"}, "takes no `weight_column`"),
    ],
)
def test_options_that_cannot_go_with_weights_are_refused(db, options, cause):
    write("log.txt", LOG)
    with pytest.raises(OptionError, match=cause):
        db.ingest("log", **{"paths": write("log.tsv", LOG), **WEIGHTED, **options})


def test_commands_that_need_text_say_that_only_counts_are_kept(cli):
    cli("ingest", "log", write("log.tsv", LOG), "--weight-column", "count")
    for command in (
        "recount log --order 2",
        "documents log",
        "remove log --document log.tsv",
        "read log log.tsv",
    ):
        assert "holds only the counts of weighted records" in cli.error(*command.split())
    cli("remove", "log", "--yes")
    assert cli.rows("ingest", "log", "log.tsv", "--weight-column", "count")[0]["added"] == 2
