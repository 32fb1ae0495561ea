"""A row of `top --match` and the concordance of its form count the same hits."""

import random

import pytest

from ngramdb import UsageError
from tests.corpora import write

WORDS = ["is/be", "was/be", "Was/be", "be/be", "saw/see", "saw/saw", "a/a", "./."]


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_forms_lines_are_as_many_as_its_count(db, lowercase):
    draw, lines = random.Random(0), []
    for number in range(40):
        lines.append(f"# newdoc id = d{number}")
        for place in range(1, draw.randint(2, 7)):
            token = [*draw.choice(WORDS).split("/"), draw.choice(["VERB", "AUX"])]
            lines.append("\t".join([str(place), *token, *"______"]))
        lines.append("")
    corpus = db.ingest("c", write("c.conllu", "\n".join(lines) + "\n"), lowercase=lowercase)
    for pattern, options in [
        ("_VERB", {"layer": "lemma"}),
        ("be *", {"layer": "lemma", "where": "document LIKE '%1%'"}),
        ("<s> *", {"layer": "pos"}),
        ("* </s>", {}),
        ("(w*|is|Was)+ a", {}),
        ("a (_AUX)* saw", {"slot": 2}),
    ]:
        rows = corpus.top(match=pattern, limit=5, **options)
        assert len(rows) > 1
        for form, count in zip(rows["ngram"], rows["count"], strict=True):
            found = corpus.concordance(
                pattern, form=form, case_sensitive=not lowercase, sort="R1", **options
            )
            assert len(found) == found.attrs["hits"] == count


def test_a_form_is_folded_as_the_corpus_is_and_a_slot_needs_one(db):
    corpus = db.ingest("c", texts="The cat saw the dog and the cat.")
    assert corpus.concordance("the *", form="The Cat", limit=1).attrs["hits"] == 2
    with pytest.raises(UsageError, match="`form`"):
        corpus.concordance("the *", slot=2)
