"""Scores for tokens and words as they were written, entropies, and the steps of a probability."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ngramdb import OptionError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, as_text, random_sentences, write

TEXT = "Mr. Poe’s  _ﬁne_ boats, 123 of them, “left”. 我爱 U.S.\nNext <unk>"


@pytest.mark.parametrize("tokenizer", ["words", "alpha", "whitespace", "chars"])
def test_each_token_and_word_has_its_place_in_its_sentence(db, tokenizer):
    model = db.ingest("c", texts=TEXT + " more", tokenizer=tokenizer, order=2).model()
    sentences = model.score(text=TEXT).set_index("sentence_id").text
    tokens, words = (model.score(text=TEXT, per=per) for per in ("token", "word"))
    for row in pd.concat([tokens, words]).itertuples():
        assert sentences[row.sentence_id][row.start : row.end] == row.written
    rules, inner = model.settings.rules, tokens[tokens.token != "</s>"]
    assert [rules.fold(each.strip() or "▁") for each in inner.written] == list(inner.token)
    assert list(tokens.bits) == approx(list(-np.log2(tokens.probability)))
    assert list(words.written) == TEXT.split() and set(words.document) == {"text-1"}
    assert words.bits.sum() == approx(inner.bits.sum())
    assert " ".join(words.token).split() == list(inner.token)
    assert list(words[words.bits.isna()].written) == ["_ﬁne_", "123"] * (tokenizer == "alpha")


def test_the_stimuli_keep_their_items(cli, data):
    cli("ingest", "c", "--text", "The boats went out.")
    path = data / "inputs/stimuli.csv"
    rows = cli.rows("score", "c", path, "--per", "word", "--text-column", "sentence")
    assert [(row["item"], row["condition"]) for row in rows] == [(1, "a")] * 8 + [(3, "b")] * 5
    assert (rows[1]["written"], rows[9]["written"], rows[9]["token"]) == (
        "U.S.",
        "boats,",
        "boats ,",
    )


@pytest.mark.parametrize("per", ["sentence", "line", "document", "token", "word", "overlap"])
def test_fields_stand_on_each_row_whichever_record_first_has_them(foxes, monkeypatch, per):
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 40)
    records = [{"text": f"red fox. Owl {i}", "id": 2**60 + i} for i in range(9)]
    records[8] |= {"document": "late", "id": "x"}
    paths = [write("a.txt", FOXES * 3), write("b.jsonl", "\n".join(map(json.dumps, records)))]
    found = foxes.overlap(paths, 2) if per == "overlap" else foxes.model().score(paths, per=per)
    assert list(found)[-2:] == ["id", "meta_document"]
    rows = found[["document", "id", "meta_document"]].fillna("").drop_duplicates().values.tolist()
    assert rows == [["a.txt", "", ""]] + [
        [f"b.jsonl:{i}", str(each["id"]), each.get("document", "")]
        for i, each in enumerate(records, 1)
    ]


def test_fields_stay_as_they_were_written(foxes):
    found = foxes.model().score(write("a.csv", "item,rt,text\n1.1,0.5,fox\n1.10,2,fox"))
    assert found[["item", "rt"]].values.tolist() == [["1.1", 0.5], ["1.10", 2]]


def test_the_entropy_after_fox(foxes):
    found = foxes.model(2).score(text="red fox runs", per="token", entropy=True)
    assert found.entropy[1] == approx(2.370525, abs=1e-6) and math.isnan(found.entropy[3])


def plain_entropy(model, context):
    each = model.next(context, limit=0).probability
    return -(each[each > 0] * np.log2(each[each > 0])).sum() if each.sum() else math.nan


@pytest.mark.parametrize(
    "kind", [*(name for name in METHODS if METHODS[name].sums_to_one), "mix", "arpa"]
)
def test_entropy_is_that_of_the_whole_distribution(db, kind):
    corpus = db.ingest("c", tokens=random_sentences(2, 60, 12), order=4)
    db.ingest("d", tokens=random_sentences(3, 20, 15), order=4)
    options = {"mix": {"mix": "d"}, "arpa": {}}.get(kind, {"smoothing": kind})
    model = corpus.model(1 if "good" in kind else 4, **options)
    if kind == "arpa":
        model.export("m.arpa")
        model = db.import_("m", "m.arpa").model()
    sentences = [["w0", "w1", "w0", "w0", "w2"], ["w3", "zebra", "w0"]]
    expected = [
        plain_entropy(model, ["<s>", *s[: i + 1]]) for s in sentences for i in range(len(s))
    ]
    for each in (model, model.freeze()):
        found = each.score(text=as_text(sentences), per="word", entropy=True).entropy
        assert list(found) == approx(expected, abs=1e-5, nan_ok=True)


def test_entropy_needs_a_distribution_and_small_units(foxes):
    with pytest.raises(OptionError, match="sum to one"):
        foxes.model(smoothing="stupid-backoff").score(text="fox", per="token", entropy=True)
    with pytest.raises(OptionError, match="`per='token'`"):
        foxes.model().score(text="fox", entropy=True)


def test_the_steps_of_runs_after_fox(cli):
    cli("ingest", "a", "--text", FOXES)
    result = cli("prob", "a", "runs", "--context", "fox", "--steps", "--format", "json")
    assert [list(row.values()) for row in json.loads(result.stdout)] == [
        [1, "runs", 1, 8, 1 / 16, 1 / 2, approx(15 / 112)],
        [2, "fox runs", 2, 3, approx(1 / 3), 1 / 2, approx(269 / 672)],
    ]
    assert "kneser-ney to estimate discounts at n = 1, 2, so it takes 0.5, 1" in result.stderr
    assert "katz" in cli("info", "a").stderr


def test_enough_text_needs_no_fixed_discounts(ptb, caplog):
    caplog.set_level("INFO")
    ptb.model(3).steps("york", "in new")
    assert not caplog.messages


@pytest.mark.parametrize("method", METHODS)
def test_each_step_follows_from_the_last_and_ends_at_the_probability(db, method):
    corpus = db.ingest("c", tokens=random_sentences(2, 60, 9), order=3)
    model = corpus.model(smoothing=method)
    for word, context in [
        ("w0", "w1 w0"),
        ("w8", "w7 w7"),
        ("x", "<s>"),
        ("w1", "x w0"),
        ("w1", ""),
    ]:
        steps = model.steps(word, context)
        assert steps.probability.iloc[-1] == approx(model.prob(word, context), rel=1e-12)
        for lower, row in zip(steps.probability, steps.iloc[1:].to_dict("records"), strict=False):
            rest = row["leftover"] * (lower if METHODS[method].reads_lower_levels else 1)
            is_shared = METHODS[method].interpolates or not row["count"]
            assert row["probability"] == approx(row["term"] + rest * is_shared)
            if method != "kneser-ney":
                assert row["count"] == corpus.count(row["ngram"])["count"][0]


def test_a_mixture_has_steps_for_each_part(db, foxes):
    db.ingest("owls", texts="grey owl sleeps\ngrey fox sleeps").export("m.arpa")
    db.import_("listed", "m.arpa", tokenizer="words")
    for other in ("owls", "listed"):
        model = foxes.model(2, mix={other: 0.25})
        last = model.steps("runs", "fox").query("n == 2")
        assert list(last.corpus) == ["foxes", other]
        assert (last.weight * last.probability).sum() == approx(model.prob("runs", "fox"))


def test_several_methods_give_a_row_each(cli):
    cli("ingest", "a", "--text", FOXES, "--order", 2)
    several = ("--smoothing", "mle", "--smoothing", "add-k", "--k", 2)
    rows = cli.rows("prob", "a", "runs", "--context", "fox", *several)
    assert [(r["smoothing"], r["probability"]) for r in rows] == [("mle", 2 / 3), ("add-k", 4 / 17)]
    rows = cli.rows("perplexity", "a", "-", *several, input="red fox runs")
    assert [row["tokens"] for row in rows] == [4, 4] and rows[0]["perplexity"] == approx(1.224745)
    assert "has no --discount" in cli.error("prob", "a", "fox", *several, "--discount", 0.5)
    assert "more than once" in cli.error("next", "a", *several, status=2)
