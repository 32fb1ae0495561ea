"""One table of cases, for a live model, its .ngm file and its ARPA file alike."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import ANY

import pytest
from pytest import approx

import ngramdb
from tests.corpora import write
from tests.exchange.test_arpa_export import check_sums_to_one

TEXTS = {
    "foxes": "red fox runs\nred fox sleeps\ngrey fox runs far\nred hen runs\nthe red fox runs",
    "owls": "grey owl sleeps\ngrey fox sleeps\nthe owl flies far\nthe grey owl flies",
}
HELD_OUT = "red fox runs far\ngrey owl sleeps\nthe blue fox flies\n"
KINDS = ["", ".ngm", ".arpa", ".by-content"]

CASES = [
    ("prob", "runs", "--context", "red fox"),
    ("next", "red fox", "--limit", 0),
    ("complete", "red f"),
    ("complete", "the red ", "--words", 2, "--limit", 2),
    ("generate", "--count", 5, "--seed", 3, "--top-k", 2, "--temperature", 0.7),
    ("score", "held.txt"),
    ("score", "held.txt", "--per", "token", "--entropy"),
    ("perplexity", "held.txt"),
    ("perplexity", "--on", "owls"),
]


@pytest.fixture(autouse=True)
def models(cli):
    """Each text as a corpus, in files, and as the corpus `fixed-NAME` of its imported ARPA file."""
    write("held.txt", HELD_OUT)
    with ngramdb.connect("ngramdb.duckdb") as db:
        for name, text in TEXTS.items():
            corpus = db.ingest(name, texts=text, order=3, tokenizer="whitespace")
            corpus.export(f"{name}.ngm")
            corpus.export(f"{name}.arpa")
            write(f"{name}.by-content", Path(f"{name}.arpa").read_bytes())
            db.import_(f"fixed-{name}", f"{name}.arpa")


def about(rows):
    """The rows, to the precision of a file's numbers."""

    def near(value):
        return approx(value, rel=1e-5, abs=1e-6) if isinstance(value, float) else value

    rows = [{name: near(value) for name, value in row.items()} for row in rows]
    # An ARPA file lists <unk> as a 1-gram, which its corpus never saw.
    return [row | {"matched": ANY} if row.get("oov") is True else row for row in rows]


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(map(str, case)))
def test_a_file_answers_as_its_corpus_does(cli, case):
    command, *others = case
    expected = cli.rows(command, "foxes", *others)
    assert expected
    for kind in KINDS[1:]:
        no_store = [] if "--on" in others else ["--db", "none.duckdb"]
        assert cli.rows(command, f"foxes{kind}", *others, *no_store) == about(expected)


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(map(str, case)))
@pytest.mark.parametrize(
    ("first", "other", "same_first", "same_other"),
    [
        ("foxes", "owls.arpa", "foxes", "fixed-owls"),
        ("foxes.ngm", "owls", "fixed-foxes", "owls"),
        ("foxes.ngm", "owls.ngm", "fixed-foxes", "fixed-owls"),
    ],
)
def test_a_file_mixes_as_its_imported_model_does(cli, case, first, other, same_first, same_other):
    command, *others = case
    expected = cli.rows(command, same_first, *others, "--mix", f"{same_other}=0.3")
    assert cli.rows(command, first, *others, "--mix", f"{other}=0.3") == about(expected)


def test_a_mixture_of_files_is_the_weighted_sum_and_sums_to_one():
    foxes, owls = ngramdb.load("foxes.ngm"), ngramdb.load("owls.arpa")
    mixed = foxes.mixed_with({owls: 0.25})
    expected = 0.75 * foxes.prob("sleeps", "grey fox") + 0.25 * owls.prob("sleeps", "grey fox")
    assert mixed.prob("sleeps", "grey fox") == approx(expected)
    for each in (mixed, mixed.mixed_with("owls.ngm")):
        assert each.next("grey fox", limit=0).probability.sum() == approx(1, abs=1e-5)


def test_a_frozen_mixture_shows_the_weights_that_it_scores_with():
    foxes, owls = ngramdb.load("foxes.ngm"), ngramdb.load("owls.ngm")
    assert foxes.mixed_with({owls: 0.25}).mix == {"foxes.ngm": 0.75, "owls.ngm": 0.25}
    tuned = foxes.mixed_with(owls, tune_on="held.txt")
    assert tuned.mix["owls.ngm"] != approx(0.5)
    by_hand = foxes.mixed_with({owls: tuned.mix["owls.ngm"]})
    assert tuned.log10("grey fox runs") == approx(by_hand.log10("grey fox runs"))


@pytest.mark.parametrize("kind", KINDS[1:3])
def test_files_are_tuned_set_against_and_chosen_among_with_no_store(cli, kind):
    def answers(foxes, owls, *store):
        annotated = cli("annotate", foxes, "held.jsonl", "--against", owls, *store).stdout
        chosen = cli.rows("classify", "held.jsonl", "--among", foxes, "--among", owls, *store)
        assert [row.pop("corpus") for row in chosen[:2]] == [foxes, owls]
        tuning = "--mix", owls, "--tune-on", "held.txt", *store
        tuned = cli.rows("perplexity", foxes, "held.txt", *tuning)
        return [*map(json.loads, annotated.splitlines()), *chosen[:2], *tuned]

    write("held.jsonl", "".join(json.dumps({"text": t}) + "\n" for t in HELD_OUT.splitlines()))
    expected = answers("fixed-foxes", "fixed-owls")
    assert answers(f"foxes{kind}", f"owls{kind}", "--db", "none.duckdb") == about(expected)


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("options", [(), ("--mix", "owls.ngm=0.4"), ("--max-ngrams", 22)], ids=str)
def test_any_model_is_exported_as_arpa(cli, kind, options):
    cli("export", f"foxes{kind}", "out.arpa", *options)
    found = check_sums_to_one("out.arpa")
    if "--max-ngrams" in options:
        assert len(found) == 22
        return
    live = ("foxes" if not kind else "fixed-foxes", "--mix", "fixed-owls=0.4")
    cli("export", *(live if options else ["foxes"]), "expected.arpa")
    expected = check_sums_to_one("expected.arpa")
    assert found == {gram: approx(numbers, abs=1e-5) for gram, numbers in expected.items()}


def test_a_file_samples_from_its_own_distribution():
    model = ngramdb.load("foxes.ngm")
    texts = model.generate(4000, prompt="red", seed=1, max_tokens=1).text
    known = 1 - model.prob("<unk>", "<s> red")
    assert Counter(texts)["red fox"] / 4000 == approx(
        model.prob("fox", "<s> red") / known, abs=0.03
    )


def test_a_file_finishes_a_half_typed_word():
    model = ngramdb.load("foxes.ngm")
    assert (model.half_typed("red fo"), model.half_typed("red fox")) == ("fo", "")
    assert model.completed("red fo", "fox") == "red fox "


def test_an_arpa_file_reads_text_as_the_corpus_beside_it(db):
    corpus = db.ingest("cased", texts="Red fox runs. Grey fox sleeps.", order=3)
    model = corpus.model(mix={"owls.arpa": 1})
    assert model.prob("OWL", "The GREY") == approx(
        ngramdb.load("owls.arpa").prob("owl", "the grey")
    )
    with pytest.raises(ngramdb.CorpusError, match=r"'cased' and 'owls\.ngm' cannot be mixed"):
        corpus.model(mix="owls.ngm")


def test_what_a_file_cannot_do_is_said(cli):
    assert "needs a corpus's counts" in cli.error("prob", "foxes.ngm", "fox", "--steps")
    assert "'owls.ngm' lacks" in cli.error("prob", "foxes", "fox", "--steps", "--mix", "owls.ngm")
    assert "cannot read 'lost.arpa'" in cli.error("prob", "lost.arpa", "fox")
    assert "'held.txt' is not an ARPA file" in cli.error("prob", "held.txt", "fox")
    cli("export", "foxes", "laplace.ngm", "--smoothing", "laplace")
    assert "no ARPA form" in cli.error("export", "laplace.ngm", "out.arpa")


def test_scoring_from_a_file_loads_neither_the_store_nor_ingest():
    program = """
import sys, ngramdb
from ngramdb.cli.app import make_app
ngramdb.load("foxes.ngm").score("held.txt", per="token", entropy=True)
for command in ("perplexity foxes.ngm held.txt --mix owls.ngm=0.5", "generate foxes.ngm",
        "classify held.txt --among foxes.ngm --among owls.ngm"):
    assert not make_app()(command.split(), standalone_mode=False)
print([name for name in sys.modules if name.startswith(("ngramdb.store", "ngramdb.ingest"))])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ, capture_output=True, text=True, check=False
    )
    assert done.stdout.endswith("\n[]\n"), done.stdout + done.stderr


def test_a_file_that_does_not_sum_to_one_is_not_mixed(cli):
    cli("export", "foxes", "rough.ngm", "--smoothing", "good-turing", "--order", 1)
    assert "sum to one" in cli.error("prob", "owls.ngm", "fox", "--mix", "rough.ngm")


def test_an_arpa_file_takes_the_reading_options(cli):
    asked = ("perplexity", "foxes.arpa", "--text", "RED FOX", "--tokenizer", "whitespace")
    assert cli.rows(*asked, "--lowercase")[0]["oov"] == 0
    assert cli.rows(*asked, "--keep-case")[0]["oov"] == 2


@pytest.mark.parametrize("name", ["foxes.arpa", "foxes.ngm"])
def test_a_loaded_model_does_not_write_over_its_file(name):
    before = Path(name).read_bytes()
    with pytest.raises(ngramdb.OptionError, match="would write over it"):
        ngramdb.load(name).export(name, max_ngrams=20)
    assert Path(name).read_bytes() == before


def test_an_arpa_file_with_no_unknown_word_scores_the_same_once_exported(cli, data):
    original = data / "arpa/kenlm-test_nounk.arpa"
    cli("export", original, "again.arpa")
    [before], [after] = (cli.rows("score", m, "--text", "zzz") for m in (original, "again.arpa"))
    assert after["log10"] == approx(before["log10"]) and before["log10"] < -101


def test_an_arpa_file_in_another_encoding_gets_advice_that_works(cli):
    Path("old.arpa").write_bytes(
        Path("foxes.arpa").read_text().replace("hen", "hé").encode("cp1252")
    )
    assert "import it" in cli.error("next", "old.arpa")
    cli("import", "old", "old.arpa", "--encoding", "cp1252")


def test_a_files_literal_unknown_word_keeps_its_probability_in_a_mixture(db):
    """Only what the file has for an unseen word is shared with the other model's three words."""
    own = db.ingest("own", texts="a <unk> b\na <unk>\na b\n" * 3, tokenizer="whitespace", order=2)
    db.ingest("other", texts="x y z a", tokenizer="whitespace", order=2).export("other.ngm")
    own.export("own.ngm", smoothing="witten-bell")
    mixed = ngramdb.load("own.ngm").mixed_with({"other.ngm": 0})
    # `a` has 2 kinds of follower in 9, and the words have 4 kinds in 30, of a vocabulary of 4.
    unseen = 2 / 11 * 4 / 34 / 4
    literal = own.model(smoothing="witten-bell").prob("<unk>", "a")
    assert mixed.prob("x", "a") == approx(unseen / 4)
    assert mixed.prob("<unk>", "a") == approx(literal - unseen * 3 / 4)
    assert mixed.next("a", limit=0).probability.sum() == approx(1)
