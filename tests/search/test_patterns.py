"""One pattern language, with one meaning in every command."""

import random
from collections import Counter
from fnmatch import fnmatchcase

import numpy as np
import pytest

from ngramdb import CorpusError, InputError, OptionError
from tests.corpora import as_text, pairs, random_sentences, write

WORDS = ["a", "ab", "b", "ba", "abb", "."]
SLOTS = [
    *WORDS,
    "*",
    "a*",
    "*b",
    "a*b",
    "a|b",
    "ba|*b|zebra",
    "_X",
    "_Y|_Z",
    "a*_X",
    "{a}",
    "{b}_Y",
]


def random_treebank(rng):
    """Documents of sentences of (word, lemma, tag)."""

    def token():
        return (word := rng.choice(WORDS)), word[0], rng.choice("XYZ")

    documents = [
        [[token() for _ in range(rng.randint(1, 5))] for _ in range(rng.randint(1, 20))]
        for _ in range(5)
    ]
    blocks = (
        "# newdoc\n" * (not place)
        + "".join("\t".join([str(i), *each]) + "\n" for i, each in enumerate(sentence, 1))
        for document in documents
        for place, sentence in enumerate(document)
    )
    return documents, write("a.conllu", "\n".join(blocks))


def fits(slot, token):
    def one(alternative):
        text, _, tag = alternative.partition("_")
        is_word = text == f"{{{token[1]}}}" or fnmatchcase(token[0], text or "*")
        return is_word and tag in ("", token[2])

    return any(map(one, slot.split("|")))


def plain_search(documents, slots, opens=False, closes=False):
    """Each match's document, and its tokens as (sentence, position, word), all from 1."""
    for number, document in enumerate(documents, 1):
        tokens = [(s, p, t) for s, each in enumerate(document, 1) for p, t in enumerate(each, 1)]
        for start in range(len(tokens) - len(slots) + 1):
            run = tokens[start : start + len(slots)]
            crossed = [slots[i - 1] for i in range(1, len(run)) if run[i][1] == 1]
            is_placed = (not opens or run[0][1] == 1) and (
                not closes or run[-1][1] == len(document[run[-1][0] - 1])
            )
            if is_placed and set(crossed) <= {"."} and all(map(fits, slots, (t for *_, t in run))):
                yield number, [(s, p, t[0]) for s, p, t in run]


@pytest.mark.parametrize("seed", range(6))
def test_every_command_equals_a_plain_search(db, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", [7, 40, 10**6][seed % 3])
    monkeypatch.setattr("ngramdb.store.pages.PAGE_ENDS", np.array([1, 3, 9]))
    monkeypatch.setattr("ngramdb.store.blocks.BLOCK_TOKENS", [3, 11, 2**16][seed // 2])
    monkeypatch.setattr("ngramdb.search.matching.RARE_USES", 10**6 * (seed % 2))
    documents, path = random_treebank(rng)
    corpus, found_any = db.ingest("c", path, order=3), 0
    for _ in range(12):
        slots = [rng.choice(SLOTS + ["."] * 4) for _ in range(rng.randint(1, 4))]
        opens, closes = rng.random() < 0.2, rng.random() < 0.2
        pattern = " ".join(["<s>"] * opens + slots + ["</s>"] * closes)
        where = rng.choice([None, "document <> 'a.conllu:2'"])
        expected = [
            m for m in plain_search(documents, slots, opens, closes) if not where or m[0] != 2
        ]
        found_any += bool(expected)

        lines = corpus.concordance(pattern, where=where)
        assert lines[["document", "sentence", "position", "match"]].values.tolist() == [
            [f"a.conllu:{number}", *run[0][:2], " ".join(word for *_, word in run)]
            for number, run in expected
        ], pattern
        assert (
            corpus.count(pattern, where=where)["count"][0] == lines.attrs["hits"] == len(expected)
        )
        first = corpus.concordance(pattern, where=where, limit=2)
        assert first.equals(lines[:2]) and first.attrs["hits"] == len(expected)
        trend = pairs(corpus.trend(pattern, by="document", where=where), 0, 2)
        assert +Counter(trend) == Counter(lines.document)
        if len(pattern.split()) <= 3:
            spelled = ("<s> " * opens + match + " </s>" * closes for match in lines.match)
            assert pairs(corpus.top(match=pattern, where=where, limit=0)) == Counter(spelled), (
                pattern
            )

        def near(first, last, edge):
            return {
                (number, run[edge][0], run[edge][1] + step)
                for number, run in expected  # noqa: B023
                for step in range(first, last + 1)
                if 0 < run[edge][1] + step <= len(documents[number - 1][run[edge][0] - 1])
            } - {(number, s, p) for number, run in expected for s, p, _ in run}  # noqa: B023

        left, right = near(-2, -1, 0), near(1, 3, -1)
        table = corpus.collocates(
            pattern, left=2, right=3, min_count=1, punctuation=True, where=where
        )
        for column, places in (("left", left), ("right", right), ("count", left | right)):
            counts = Counter(documents[d - 1][s - 1][p - 1][0] for d, s, p in places)
            assert +Counter(dict(zip(table.collocate, table[column], strict=True))) == counts, (
                pattern
            )
    assert found_any > 3


def test_the_treebanks_patterns(db, data):
    corpus = db.ingest("c", data / "ud/en_pud.conllu", order=2)
    expected = {"{be}": 700, "_ADJ _NOUN": 980, "{be} _VERB": 256, "that_SCONJ": 75}
    assert pairs(corpus.count(*expected)) == expected
    assert corpus.count("_NOUN|PROPN")["count"][0] == corpus.count("_NOUN", "_PROPN")["count"].sum()
    assert list(corpus.count("that_SCONJ|DET", "{be}_AUX|VERB", "{say}.")["count"]) == [90, 700, 18]
    assert corpus.count("'s")["count"][0] == len(corpus.concordance("’s")) > 100
    assert pairs(corpus.top(match="DET *", layer="pos", limit=1)) == {"DET NOUN": 1132}
    assert corpus.top(match="_ADJ _NOUN", layer="lemma", limit=0)["count"].sum() == 980
    assert corpus.collocates("the", left=0, right=1, layer="pos").collocate[0] == "NOUN"


def test_emmas_patterns(emma):
    assert pairs(emma.count("*ness", "Very happy|glad")) == {"*ness": 482, "very happy|glad": 33}


@pytest.mark.parametrize("tokenizer", ["words", "alpha"])
def test_a_phrase_is_found_across_a_sentences_end_but_not_a_documents(db, tokenizer):
    texts = ['"We went home." She slept. Mr. Poe went home', "She went home.", "She woke."]
    corpus = db.ingest("c", texts=texts, tokenizer=tokenizer)
    counts = corpus.count('went home." she', "home she", "home. she", "Mr. Poe")["count"]
    assert list(counts) == [1, 0, tokenizer == "alpha", 1]
    assert corpus.concordance('home." she slept. mr').match[0].startswith('home." She slept. Mr')
    assert corpus.count('went home." she', literal=True)["count"][0] == 0


def test_marks_are_text_behind_a_backslash_with_literal_and_in_a_list(db):
    corpus = db.ingest("c", texts="a* a|b ab {a} X_Y * a_b", tokenizer="whitespace")
    typed = ["a*", "a|b", "{a}", "X_Y", "*"]
    escaped = [r"a\*", r"a\|b", r"\{a}", r"X\_Y", r"\*"]
    for found in (
        corpus.count(*typed, literal=True),
        corpus.count(*escaped),
        corpus.count([[each] for each in typed]),
    ):
        assert pairs(found) == dict.fromkeys(typed, 1)
    assert list(corpus.count(*typed, "a_b", "c_d")["count"]) == [4, 0, 1, 1, 7, 1, 0]


@pytest.mark.parametrize(
    ("options", "text", "pattern", "expected"),
    [
        ({}, "Free, freed, free.", "free*,", ["Free,", "freed,"]),
        ({}, "Red, red blue, blue", "red|blue,", ["Red,", "blue,"]),
        ({"vocabulary": ["kin"]}, "kin kith", "*k*", ["kin"]),
        ({"tokenizer": "alpha"}, "self-made man", "self-*", ["self-made"]),
        ({}, "Don’t do it", "don’*", ["Don’t"]),
        ({"tokenizer": "alpha"}, "I don't, I can", "i don't|can", ["I don't", "I can"]),
        ({"tokenizer": "chars"}, "cat cot dog", "c*t|dog", ["cat", "cot", "dog"]),
        ({"tokenizer": "chars"}, "a b a c", "a *", ["a b", "a c"]),
        ({"language": "tr"}, "IŞIK ışıl", "IŞ*", ["IŞIK", "ışıl"]),
        ({"language": "zh"}, "我爱北京天安门", "北*", ["北京"]),
    ],
)
def test_patterns_follow_the_tokenizer(db, options, text, pattern, expected):
    corpus = db.ingest("c", texts=text, **options)
    assert list(corpus.concordance(pattern).match) == expected
    assert corpus.count(pattern)["count"][0] == len(expected)


@pytest.mark.parametrize(
    ("pattern", "error", "cause"),
    [
        ("_NOUN", CorpusError, "no layer 'pos'"),
        ("red_ADJ fox", CorpusError, "no layer 'pos'"),
        ("{be}", CorpusError, "no layer 'lemma'"),
        ("_verb", CorpusError, "no layer 'pos'"),
        ("{be able}", OptionError, "is no lemma"),
        ("red|", OptionError, "no word on one side"),
        ("red | blue", OptionError, "with no spaces"),
        (" ", InputError, "no tokens"),
    ],
)
def test_a_pattern_that_can_mean_nothing_is_an_error(foxes, pattern, error, cause):
    for search in (foxes.count, foxes.concordance, foxes.collocates, lambda p: foxes.top(match=p)):
        with pytest.raises(error, match=cause):
            search(pattern)


def test_an_unknown_tag_is_named(db):
    corpus = db.ingest("c", texts="a_DET fox_NOUN", tagged=True)
    with pytest.raises(OptionError, match=r"no tag 'noun'\. Did you mean 'NOUN'"):
        corpus.count("_noun")


def test_imported_counts_take_patterns(db, foxes):
    foxes.export("c.counts")
    assert pairs(db.import_("d", "c.counts").count("r* fox|owl", "* *")) == {
        "r* fox|owl": 2,
        "* *": 6,
    }


def test_concordance_pages_make_up_the_whole(foxes):
    for options in ({}, {"sort": "R1"}, {"case_sensitive": True}):
        whole = foxes.concordance("*", **options).to_numpy().tolist()
        pages = [foxes.concordance("*", limit=4, offset=n, **options) for n in (0, 4, 8, 12)]
        assert [row for page in pages for row in page.to_numpy().tolist()] == whole


def test_dispersion_slices_a_document_by_its_sentences_and_tokens(db):
    corpus = db.ingest("c", texts=["b\na", "a b b a\nb\nb b\nb a"], tokenizer="whitespace")
    assert corpus.dispersion("a", slices=8).to_numpy().tolist() == [
        ["text-2", 3, 1, 1, 1],
        ["text-2", 3, 2, 1, 1],
        ["text-2", 3, 8, 1, 4],
        ["text-1", 1, 5, 1, 2],
    ]
    assert corpus.dispersion("a", slices=1, limit=1)["count"].tolist() == [3]
    assert corpus.dispersion("</s>", slices=2)["slice"].max() == 2
    assert corpus.read("text-2", first=3, limit=5).to_numpy().tolist() == [[3, "b b"], [4, "b a"]]
    assert corpus.top(max_count=4)["ngram"].tolist() == ["a"]


def test_near_keeps_the_matches_with_a_word_in_their_span_and_sentence(db):
    corpus = db.ingest("c", texts="b x a\na x x b\na\nb a b\na a", tokenizer="whitespace")

    def sentences(word, **span):
        return corpus.concordance("a", near=word, **span)["sentence"].tolist()

    assert sentences("b") == [1, 2, 4] and sentences("b", left=0) == [2, 4]
    assert sentences("b", left=1, right=2) == [4]
    assert sentences("a") == [5, 5] and sentences("z") == []


@pytest.mark.parametrize("options", [{}, {"markers": True}, {"stop_words": ["w0", "w1", "w2"]}])
def test_a_lists_first_rows_are_those_of_the_whole_list(db, monkeypatch, options):
    monkeypatch.setattr("ngramdb.analysis.top.POOLS", (1, 5))
    corpus = db.ingest("c", texts=as_text(random_sentences(1, 300, 12)), order=3)
    for n in (1, 2, 3):
        whole = corpus.top(n, limit=0, **options)
        assert options or whole["share"].sum() == pytest.approx(1)
        for limit in (1, 7, 40):
            assert corpus.top(n, limit=limit, **options).equals(whole[:limit])
