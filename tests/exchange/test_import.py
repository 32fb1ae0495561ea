import random
import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from ngramdb import CorpusError, InputError, NgramdbError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import (
    FOXES,
    as_text,
    counts_of,
    everything_counted,
    pairs,
    random_sentences,
    write,
)

# Pruned: `b a b` is listed, though `b a` and `a b` are not.
ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.6\t</s>
-1.5\t<unk>
-0.4\ta\t-0.25
-0.7\tb\t0.125

\\2-grams:
-0.2\t<s> b\t-0.3
-0.1\tb </s>

\\3-grams:
-0.05\tb a b

\\end\\
"""
SCORES = [-0.2, -0.3 + 0.125 - 0.4, -0.05, 0.125 - 1.5, -0.6]
COUNTS = "<s>\t2\na\t3\n</s>\t2\n<s> a\t2\na a\t1\na </s>\t2\n"
PROPER = [name for name in METHODS if METHODS[name].sums_to_one and name != "mle"]


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        "Made by a toolkit.\n\\notes\nngram 1=9\n\n" + ARPA + "trailing words",
        "\ufeff" + ARPA.replace("\n", " \r\n").replace("\t", "  "),
        ARPA.replace("\n\n", "\n").replace("-0.05", "-5E-2").replace("1=5", "1 = 5").rstrip(),
        ARPA.replace("-99", "-inf").replace("<unk>", "<UNK>"),
        ARPA.replace("s>", "S>"),
        ARPA.replace("2=2", "2=3").replace("-0.2\t<s> b", "-1.2\t<s> <s>\t-0.1\n-0.2\t<s> b"),
    ],
    ids=["clean", "preamble", "windows", "terse", "spellings", "capitals", "IRSTLM"],
)
def test_an_arpa_file_as_toolkits_write_it(db, text):
    model = db.import_("m", write("m.lm", text)).model()
    found = model.score(text="b a b zebra", per="token")
    assert list(found.log10) == approx(SCORES) and list(found.matched) == [2, 1, 3, 1, 1]
    assert model.prob("b", "b a") == approx(10**-0.05) == pairs(model.next("b a"))["b"]


def test_the_macros_answer_from_an_imported_model(db):
    model = db.import_("m", write("m.arpa", ARPA)).model()
    found = db.sql("FROM token_scores('m', ['b', 'a', 'b', 'zebra'])")
    assert list(found.probability) == approx([10**score for score in SCORES])
    assert pairs(db.sql("FROM next_words('m', ['b'])")) == approx(pairs(model.next("b")))


def test_an_imported_model_shares_unk_with_the_words_it_lacks(db):
    db.ingest("foxes", texts=FOXES, tokenizer="whitespace").export("foxes.arpa")
    imported = db.import_("imported", "foxes.arpa")
    db.ingest("owls", texts="grey owl sleeps", tokenizer="whitespace")
    alone, mixed = (
        pairs(imported.model(mix=mix).next("<s> red", limit=0)) for mix in (None, {"owls": 0})
    )
    assert [mixed[word] for word in ("grey", "owl", "<unk>")] == approx([alone["<unk>"] / 3] * 3)
    assert imported.model(mix="owls").next("<s> grey", limit=0).probability.sum() == approx(1)
    assert imported.model().complete("red f").completion[0] == "fox"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", "line 18: the file is truncated"),
        ("ngram 2=2", "ngram 2=3", "line 17: the header promises 3 2-grams"),
        ("ngram 3=1\n", "", r"line 16: expected '\\end\\'"),
        ("-0.1\t", "0.1\t", "line 15: a log probability cannot be positive"),
        ("-0.1\t", "nan\t", "line 15: the log probability is not a number"),
        ("b </s>", "<s> b", "line 15: the 2-gram of line 14 is repeated"),
        ("-0.7\tb", "-0.7\ta", "line 11: the 1-gram of line 10 is repeated"),
        ("b a b", "b c b", "line 18: a word is not among the 1-grams"),
        ("b a b", "b a", "line 18: expected a log probability, a 3-gram"),
        ("\\data\\", "iARPA\n\\data\\", "line 1: .*compile-lm --text=yes"),
        ("\\data\\", "data", "no \\\\data"),
    ],
)
def test_a_bad_arpa_file_is_refused_by_line(db, old, new, message):
    with pytest.raises(InputError, match=rf"m\.arpa'.*{message}"):
        db.import_("m", write("m.arpa", ARPA.replace(old, new)))
    assert list(db) == []


def test_kenlms_figures_for_public_models(db, data):
    found = (
        db.import_("earnest", data / "arpa/earnest.arpa")
        .model()
        .perplexity(data / "arpa/earnest.txt")
    )
    assert (found.perplexity, found.tokens) == (approx(2.305401, rel=1e-6), 19_585)
    texts = [
        "looking on a little more loin",
        "also would consider higher to look",
        "looking on zebra loin",
    ]
    found = db.import_("test", data / "arpa/kenlm-test.arpa").model().score(text=texts)
    assert list(found.log10) == approx([-1.567985, -22.71448, -26.31484], rel=1e-6)
    assert list(found.oov) == [0, 0, 1]
    found = db.import_("nounk", data / "arpa/kenlm-test_nounk.arpa").model().score(text=texts[2])
    assert found.log10[0] == approx(-104.3192, rel=1e-6)


def test_a_command_says_what_an_imported_corpus_lacks(db):
    model, counts = (
        db.import_("m", write("m.arpa", ARPA)),
        db.import_("c", write("c.counts", COUNTS)),
    )
    for call in (
        model.top,
        model.spectrum,
        model.matrix,
        lambda: model.model(smoothing="mle"),
        lambda: model.export("a.counts"),
    ):
        with pytest.raises(CorpusError, match="needs counts"):
            call()
    for call in (
        counts.documents,
        lambda: counts.concordance("a"),
        lambda: counts.count("a a a"),
        lambda: counts.top(where="true"),
        lambda: db.recount("c", 3),
        lambda: db.derive("d", "c"),
        lambda: db.ingest("c", texts="a"),
        lambda: model.model().perplexity(on="c"),
    ):
        with pytest.raises(CorpusError, match="needs documents and sentences"):
            call()


@pytest.mark.parametrize("name", ["c.counts", "c.counts.gz", "c.parquet"])
@pytest.mark.parametrize(
    "options",
    [{}, {"sentences": "none"}, {"end_token": "<e>"}, {"vocabulary": ["w0", "w1", "spare"]}],
    ids=str,
)
def test_export_then_import_keeps_counts_and_perplexity(db, name, options):
    texts = [as_text(random_sentences(seed, 20, 9)) + "a </s> <e> b" for seed in range(3)]
    corpus = db.ingest("c", texts=texts, tokenizer="whitespace", order=3, **options)
    corpus.export(name)
    back = db.import_("back", name, end_token=options.get("end_token"))
    assert counts_of(db, "back") == counts_of(db, "c") and back.top(2).equals(corpus.top(2))
    held_out = as_text(random_sentences(9, 20, 12))
    assert back.model().perplexity(text=held_out) == corpus.model().perplexity(text=held_out)


def test_count_files_are_srilms_and_are_summed(db):
    db.ingest("c", texts="a\na a", order=2).export("c.counts")
    assert sorted(Path("c.counts").read_text().splitlines()) == sorted(COUNTS.splitlines())
    pd.DataFrame({"NGram": ["A", "A a"], "count": [2.0, 1.0]}).to_parquet("more.parquet")
    saved = write("saved.counts", "\ufeff" + COUNTS.replace("\n", "\r\n\r\n").replace("\t", " "))
    summed = db.import_("sum", ["c.counts", saved, "more.parquet"], lowercase=True)
    assert pairs(summed.count("a", "a a", "<s> a")) == {"a": 8, "a a": 3, "<s> a": 4}


def test_missing_orders_are_summed_from_above(db):
    db.ingest("c", texts=FOXES, order=3, tokenizer="whitespace").export("c.counts")
    lines = Path("c.counts").read_text().splitlines(keepends=True)
    db.import_("top", write("top.counts", "".join(line for line in lines if line.count(" ") == 2)))
    assert everything_counted(db, "top")[2:] == everything_counted(db, "c")[2:]
    db.import_("lower", "top.counts", order=2), db.recount("c", 2)
    assert everything_counted(db, "lower")[2:] == everything_counted(db, "c")[2:]


def test_every_part_of_a_counted_ngram_has_a_count(db):
    corpus = db.import_("c", write("c.counts", "new york times\t5000\nin new york\t70\nin\t90\n"))
    expected = {"new york": 5000, "york times": 5000, "new": 5000, "york": 5000}
    expected |= {"times": 5000, "in new": 70, "in": 90}
    assert pairs(corpus.count(*expected)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_counts_that_were_cut_off_still_sum_to_one(db, seed):
    rng, sentences = random.Random(seed), random_sentences(seed, 60, 9)
    db.ingest("c", tokens=sentences, order=3, sentences="none" if seed == 3 else "lines")
    db["c"].export("c.counts", prune=[0, 1, 2] if seed % 2 else None)
    lines = Path("c.counts").read_text().splitlines(keepends=True)
    kept = [line for line in lines if seed % 2 or rng.random() < 0.5]
    corpus = db.import_("cut", write("cut.counts", "".join(kept)))
    for smoothing in PROPER:
        model = corpus.model(smoothing=smoothing)
        for context in ("", "<s>", "w0 w0", f"w0 w{rng.randrange(9)}", f"w8 w{rng.randrange(9)}"):
            found = model.next(context, limit=0).probability
            assert found.sum() == approx(1) and found.min() > 0, smoothing


def test_an_imported_ngram_is_found_though_its_prefix_is_not_counted(db):
    counts = "<s>\t9\n</s>\t9\na\t4\nb\t4\nc\t4\nb c\t4\na b c\t3\na b a\t1\n"
    model = db.import_("gaps", write("gaps.counts", counts)).model(smoothing="witten-bell")
    c = model.score(text="a b c", per="token").iloc[2]
    assert (c.matched, c.probability) == (3, approx((3 + 2 * model.prob("c", "b")) / (4 + 2)))


def test_pruned_counts_export_as_arpa(db):
    db.ingest("c", tokens=random_sentences(1, 90, 9), order=3).export("c.counts", prune=[0, 1, 2])
    cut = db.import_("cut", "c.counts")
    cut.export("cut.arpa")
    text = as_text(random_sentences(4, 30, 12))
    expected = cut.model().perplexity(text=text).log10
    assert db.import_("arpa", "cut.arpa").model().perplexity(text=text).log10 == approx(expected)


@pytest.mark.parametrize(
    "line", ["a\t1.5", "a\t-1", "a\tmany", "7", "a\t" + "9" * 20, "a <s>\t1", "a " * 11 + "\t1"]
)
def test_a_bad_count_is_refused_by_line(db, line):
    with pytest.raises(InputError, match=r"c\.counts', line 8: "):
        db.import_("c", write("c.counts", f"{COUNTS}\n{line}\n"))
    assert list(db) == []


@pytest.mark.parametrize(
    ("name", "text"), [("m.arpa", ARPA), ("m.counts", COUNTS)], ids=["arpa", "counts"]
)
def test_a_damaged_file_gives_a_model_or_a_clear_error(db, name, text):
    rng, outcomes = random.Random(1), set()
    junk = [
        "",
        "\n",
        "\t",
        "0",
        "-1",
        "1e999",
        "-1e999",
        "٣",
        "\\",
        "\\end\\",
        "<s>",
        "</s>",
        "<unk>",
        "\0",
        "\u00a0",
        "\ufeff",
        "=",
        "\udcff",
    ]
    for _ in range(120):
        parts = re.split(r"(\s+|=)", text)
        for _ in range(rng.randint(1, 2)):
            parts[rng.randrange(len(parts))] = rng.choice(junk + parts)
        damaged = "".join(parts[: rng.choice([None, None, None, rng.randrange(len(parts))])])
        try:
            model = db.import_("m", write(name, damaged.encode(errors="surrogateescape"))).model()
        except NgramdbError as error:
            assert isinstance(error, InputError) and name in str(error) and list(db) == [], damaged
            outcomes.add("refused")
        else:
            assert model.perplexity(text="a b zebra").perplexity > 0, damaged
            db.remove("m")
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    "text",
    [
        COUNTS.replace("s>", "S>"),
        COUNTS.replace("\t3", "\t3.000001").replace("\t1\n", "\t9.999999e-01\n"),
        COUNTS.replace("<s>\t2", "<s>\t4") + "<s> <s>\t2\n",
        COUNTS.replace("<s> a", "<s> <s> a"),
        COUNTS + "<s> <s> a\t2\n<s> <s> <s>\t2\n",
        COUNTS.replace(" ", "\t"),
    ],
    ids=["capitals", "OpenGrm", "IRSTLM", "only padded", "also padded", "tabs"],
)
def test_counts_as_toolkits_write_them(db, text):
    db.import_("clean", write("clean.counts", COUNTS)), db.import_("c", write("c.counts", text))
    assert everything_counted(db, "c") == everything_counted(db, "clean")


def test_a_capital_unknown_word_is_the_unknown_word(db):
    db.import_("c", write("c.counts", COUNTS.replace("a", "<UNK>")))
    assert counts_of(db, "c")["<s> <unk>"] == 2


@pytest.mark.parametrize(
    "text",
    ["a b\t2000\t50\t9\n", "a\t2000\t50\t9\nb\t2001\t5\t1\n", "a b\t2000,50,9\t2001,7,1\n"],
)
def test_counts_by_year_are_refused_by_name(db, text):
    with pytest.raises(InputError, match=r"line 1: .*Google Books"):
        db.import_("c", write("c.counts", text))


@pytest.mark.parametrize(
    "word", ["1\u00a00", "1\u2009", "\u3000", "1\f0", "1\x850", "e\u0301"], ids=ascii
)
def test_every_word_of_a_model_can_be_matched(db, word):
    text = ARPA.replace("\ta\t", f"\t{word}\t").replace(" a ", f" {word} ").replace("b", "é")
    model = db.import_("m", write("m.arpa", text)).model()
    assert list(model.score(text=f"é {word} é zebra", per="token").log10) == approx(SCORES)
    assert model.perplexity(text=f"é {word}").oov == 0 == model.perplexity(tokens=[[word]]).oov
    assert model.prob("é", f"é {word}") == approx(10**-0.05)
    found = db.sql("FROM token_scores('m', ?)", [["é", word, "é", "zebra"]])
    assert list(found.probability) == approx([10**score for score in SCORES])


def test_a_counted_word_with_a_no_break_space_can_be_matched(db):
    corpus = db.import_("c", write("c.counts", COUNTS.replace("a", "1\u00a00")))
    assert corpus.count("1\u00a00")["count"][0] == 3
