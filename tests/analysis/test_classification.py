import json

import pytest
from pytest import approx

from ngramdb import UsageError
from tests.corpora import as_text, random_sentences, write


def test_each_document_goes_to_its_likeliest_model(db):
    names, texts = ["a", "b", "c"], [as_text(random_sentences(s, 2, 14)) for s in range(9)]
    words = [f"w{number}" for number in range(12)]
    for seed, name in enumerate(names):
        sentences = random_sentences(3 * seed, 30, 8 + 2 * seed)
        db.ingest(name, tokens=sentences, order=2)
        db.ingest(f"{name} closed", tokens=sentences, order=2, vocabulary=words)
    assert {w for s in sentences for w in s} == set(words)
    found = db.classify(texts=texts, among=names, smoothing="witten-bell")
    for text, row in zip(texts, found.itertuples(), strict=True):
        models = (db[f"{name} closed"].model(smoothing="witten-bell") for name in names)
        likelihoods = [10 ** model.perplexity(text=text).log10 for model in models]
        assert row.corpus == names[likelihoods.index(max(likelihoods))]
        assert row.probability == approx(max(likelihoods) / sum(likelihoods))
    assert len(set(found.corpus)) > 1


def test_records_keep_their_fields_and_an_empty_one_has_no_answer(cli):
    for name, text in (("en", "the boats went out with the tide"), ("de", "die Boote fuhren aus")):
        cli("ingest", name, write(f"{name}.txt", text), "--tokenizer", "chars", "--order", 3)
    records = [{"text": "with the"}, {"text": "", "corpus": "x"}, {"text": "die Uhren", "n": 2}]
    rows = cli.rows("classify", write("r.jsonl", "\n".join(map(json.dumps, records))))
    assert list(rows[0]) == ["document", "corpus", "probability", "meta_corpus", "n"]
    found = [(row["corpus"], row["meta_corpus"], row["n"]) for row in rows]
    assert found == [("en", None, None), (None, "x", None), ("de", None, 2)]


def test_one_corpus_is_too_few(db, foxes):
    with pytest.raises(UsageError, match="at least two"):
        db.classify(text="red fox")
