"""The options of keywords, collocates and top, against plain loops over a small tagged corpus."""

import math
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import ngramdb
from ngramdb import CorpusError, OptionError, plots
from ngramdb.errors import UsageError
from tests.corpora import pairs, write

WORDS = ["the", "light", "of", "day", "dark", "is", "long", ","]
TAGS = ["ADJ", "NOUN", "VERB"]
SPEAKERS = ["ann", "bo", "ann", "cy", "bo", "ann", "cy", "ann"]
ANN = "who = 'ann'"


def tagged(db, name, seed):
    """A corpus, and its documents as a speaker and sentences of (word, tag)."""
    rng = random.Random(seed)
    words = [*WORDS, f"only{seed}"]
    documents, sheet = [], ["file,who"]
    for number, who in enumerate(SPEAKERS):
        weights = [rng.random() ** 3 for _ in words]
        sentences = [
            [(word, rng.choice(TAGS)) for word in rng.choices(words, weights, k=rng.randint(1, 9))]
            for _ in range(rng.randint(3, 12))
        ]
        lines = []
        for sentence in sentences:
            for place, (word, tag) in enumerate(sentence, 1):
                lines.append(f"{place}\t{word}\t{word}\t{tag}" + "\t_" * 6)
            lines.append("")
        write(f"{name}/{number}.conllu", "\n".join(lines) + "\n")
        sheet.append(f"{number}.conllu,{who}")
        documents.append((who, sentences))
    table = write(f"{name}.csv", "\n".join(sheet))
    return db.ingest(name, name, order=4, meta_table=table), documents


@pytest.fixture
def play(db):
    return tagged(db, "play", 1)


def of_ann(documents):
    return [each for each in documents if each[0] == "ann"]


def of_others(documents):
    return [each for each in documents if each[0] != "ann"]


def runs(sentences, n):
    return [each[i : i + n] for each in sentences for i in range(len(each) - n + 1)]


def spelled(run, layer=None):
    return " ".join(tag if layer else word for word, tag in run)


def rows(frame):
    return {ngram: tuple(rest) for ngram, *rest in frame.itertuples(index=False)}


def adjectives_and_noun(sentences):
    """The hits of `(_ADJ)+ _NOUN`."""
    for sentence in sentences:
        for hit in re.finditer("A+N", "".join(tag[0] for _, tag in sentence)):
            yield sentence[hit.start() : hit.end()]


def fitting(n, test=lambda run: True):
    return lambda sentences: filter(test, runs(sentences, n))


# The options, the length of the n-grams that give a side its size, and a search for the uses.
KEYWORD_CASES = [
    ({}, 1, fitting(1)),
    ({"n": 2}, 2, fitting(2)),
    ({"match": "d*"}, 1, fitting(1, lambda run: run[0][0][0] == "d")),
    ({"match": "the *"}, 2, fitting(2, lambda run: run[0][0] == "the")),
    ({"match": "_ADJ *"}, 2, fitting(2, lambda run: run[0][1] == "ADJ")),
    ({"match": "* * * * *"}, 5, fitting(5)),
    ({"match": '"of"', "cql": True}, 1, fitting(1, lambda run: run[0][0] == "of")),
    ({"match": ",", "literal": True}, 1, fitting(1, lambda run: run[0][0] == ",")),
    ({"match": "(_ADJ)+ _NOUN"}, 1, adjectives_and_noun),
]


@pytest.mark.parametrize("layer", [None, "pos"])
@pytest.mark.parametrize("against_the_rest", [True, False])
def test_keywords_of_any_pattern_agree_with_scipy(db, play, against_the_rest, layer):
    stats = pytest.importorskip("scipy.stats")
    corpus, documents = play
    reference, others = (None, of_others(documents)) if against_the_rest else tagged(db, "b", 2)
    sides = of_ann(documents), others
    for options, n, search in KEYWORD_CASES:
        if layer and "_" not in options.get("match", "_"):
            continue
        ours, theirs = (
            [Counter(spelled(run, layer) for run in search(text)) for _, text in side]
            for side in sides
        )
        size, other = (sum(len(runs(text, n)) for _, text in side) for side in sides)
        expected = {}
        for form in set().union(*ours, *theirs):
            a, b = (sum(each[form] for each in side) for side in (ours, theirs))
            g2, p, *_ = stats.chi2_contingency(
                [[a, b], [size - a, other - b]], False, "log-likelihood"
            )
            ratio = math.log2((a or 0.5) / size / ((b or 0.5) / other))
            spread = sum(form in each for each in ours)
            expected[form] = approx((a, b, g2, ratio, spread, p), abs=1e-7)
        found = corpus.keywords(
            reference, where=ANN, layer=layer, documents=True, punctuation=True, limit=0, **options
        )
        assert expected and rows(found) == expected, options


@pytest.mark.parametrize("under_used", [False, True])
@pytest.mark.parametrize("match", [None, "* *", "!_ADJ *"])
def test_the_least_counts_of_keywords_apply_to_the_side_that_leads(play, under_used, match):
    corpus, documents = play
    side = of_others(documents) if under_used else of_ann(documents)
    search = fitting(2, lambda run: match != "!_ADJ *" or run[0][1] != "ADJ")
    uses = [Counter(map(spelled, search(text))) for _, text in side]
    options = {"where": ANN, "under_used": under_used, "match": match, "punctuation": True}
    for least, spread in [(3, 0), (0, 2), (3, 2)]:
        expected = {
            form
            for form, count in sum(uses, Counter()).items()
            if count >= least and sum(form in each for each in uses) >= spread
        }
        found = corpus.keywords(n=2, min_count=least, min_documents=spread, limit=0, **options)
        assert expected and set(found.ngram) == expected


def test_keywords_of_every_document_have_no_reference(play):
    with pytest.raises(CorpusError, match="none is left to compare with"):
        play[0].keywords(where="tokens > 0")


def test_a_word_that_a_text_lacks_is_not_its_keyword_by_log_ratio(db):
    small = db.ingest("small", tokens=[["a", "a", "a", "b"]])
    db.ingest("large", tokens=[["a"] * 60 + ["b"] * 39 + ["rare"]])
    assert pairs(small.keywords("large", by="log_ratio"), 0, 4) == approx(
        {"a": math.log2(0.75 / 0.6), "b": math.log2(0.25 / 0.39)}
    )
    assert list(small.keywords("large", by="log-ratio", under_used=True).ngram) == [
        "b",
        "a",
        "rare",
    ]


@pytest.mark.parametrize("match", ["* *", "(_ADJ)+ _NOUN"])
def test_keywords_of_a_pattern_lose_stop_words_and_keep_punctuation(play, match):
    options = {"where": ANN, "match": match, "limit": 0}
    every = list(play[0].keywords(**options).ngram)
    kept = list(play[0].keywords(stop_words=["day"], **options).ngram)
    assert kept == [form for form in every if "day" not in form.split()] != every
    assert any("," in form for form in kept)


def test_keywords_of_a_pattern_need_only_counts(db):
    corpus = db.ingest("text", tokens=[["a", "b", "a", "c"], ["b", "c"]], order=2)
    other = db.ingest("other", tokens=[["a", "c", "a", "c", "d"]], order=2)
    other.export("other.counts")
    counts = db.import_("counts", "other.counts")
    found = corpus.keywords(counts, match="a *")
    assert found.values[:, :3].tolist() == [["a b", 1, 0], ["a c", 1, 2]]
    assert found.equals(corpus.keywords(other, match="a *"))
    with pytest.raises((OptionError, CorpusError), match="counts"):
        corpus.keywords(counts, match="(a)+")


def near(documents, node, left=2, right=2, tag=None, layer=None):
    """Each collocate's count, pmi, log_dice and set of documents, by the manual's formulas."""
    counts, outside, seen_in = Counter(), Counter(), defaultdict(set)
    found = span = total = 0
    for number, (_, sentences) in enumerate(documents):
        for sentence in sentences:
            hits = [place for place, (word, _) in enumerate(sentence) if word == node]
            found += len(hits)
            for place, token in enumerate(sentence):
                if place in hits:
                    continue
                is_near = any(-left <= place - hit <= right for hit in hits)
                total += 1
                span += is_near
                if tag in (None, token[1]):
                    word = spelled([token], layer)
                    outside[word] += 1
                    if is_near:
                        counts[word] += 1
                        seen_in[word].add(number)
    return {
        word: (
            count,
            math.log2(count * total / span / outside[word]),
            14 + math.log2(2 * count / (found + outside[word])),
            seen_in[word],
        )
        for word, count in counts.items()
    }


SPAN = {"left": 2, "right": 2, "min_count": 1, "limit": 0, "documents": True, "punctuation": True}


@pytest.mark.parametrize("where", [None, ANN])
@pytest.mark.parametrize("layer", [None, "pos"])
@pytest.mark.parametrize("only", ["_ADJ", '[pos="ADJ"]', "!(_NOUN|_VERB)"])
def test_only_tests_each_token_where_it_stands(play, where, layer, only):
    corpus, documents = play
    expected = near(of_ann(documents) if where else documents, "day", tag="ADJ", layer=layer)
    found = corpus.collocates("day", only=only, where=where, layer=layer, **SPAN)
    assert expected and rows(found[["collocate", "count", "pmi", "log_dice", "documents"]]) == {
        word: approx((*scores, len(seen))) for word, (*scores, seen) in expected.items()
    }


@pytest.mark.parametrize("where", [None, ANN])
@pytest.mark.parametrize("tag", [None, "ADJ"])
def test_versus_gives_both_scores_and_their_difference(play, where, tag):
    corpus, documents = play
    chosen = of_ann(documents) if where else documents
    ours, theirs = near(chosen, "day", tag=tag), near(chosen, "dark", tag=tag)
    expected, never = {}, (0, None, math.nan, set())
    for word in ours | theirs:
        a, _, dice, seen = ours.get(word, never)
        b, _, other, also_seen = theirs.get(word, never)
        difference = (dice if a else 0) - (other if b else 0)
        expected[word] = a, b, dice, other, difference, len(seen | also_seen)
    options = SPAN | {"versus": "dark", "where": where, "only": tag and f"_{tag}"}
    found = corpus.collocates("day", **options)
    assert rows(found) == {word: approx(row, nan_ok=True) for word, row in expected.items()}
    assert found.difference.is_monotonic_decreasing
    fewer = corpus.collocates("day", **options | {"limit": 3, "stop_words": ["of"]})
    widest = sorted(set(expected) - {"of"}, key=lambda word: -abs(expected[word][4]))
    assert set(fewer.collocate) == set(widest[:3])


def test_a_pattern_with_no_hits_is_named_on_either_side_of_versus(play, caplog):
    assert not play[0].collocates("day", versus="nihgt", min_count=1).versus_count.any()
    assert play[0].collocates("day", only="nihgt").empty
    assert caplog.text.count("No hits for 'nihgt'") == 2


def frames_in(sentences, n, layer):
    """Each use of a frame, and its filler."""
    for run in runs(sentences, n):
        words = spelled(run, layer).split()
        for slot in range(1, n - 1):
            yield " ".join([*words[:slot], "*", *words[slot + 1 :]]), words[slot]


def dp(uses, sizes):
    """Gries's deviation of proportions, from the uses and the size of each part."""
    shares = (abs(uses[part] / uses.total() - sizes[part] / sizes.total()) for part in sizes)
    return sum(shares) / 2


@pytest.mark.parametrize("n", [3, 4])
@pytest.mark.parametrize("where", [None, "who <> 'bo'"])
@pytest.mark.parametrize("layer", [None, "pos"])
def test_frames_agree_with_a_plain_count(play, n, where, layer):
    corpus, documents = play
    uses, fillers, seen_in = defaultdict(Counter), defaultdict(set), defaultdict(set)
    sizes, total = Counter(), 0
    for number, (who, sentences) in enumerate(documents):
        if where and who == "bo":
            continue
        sizes[who] += sum(map(len, sentences))
        total += len(runs(sentences, n))
        for frame, filler in frames_in(sentences, n, layer):
            uses[frame][who] += 1
            fillers[frame].add(filler)
            seen_in[frame].add(number)
    expected = {
        frame: approx(
            (
                *(count, count / total, len(seen_in[frame]), count * 1e6 / sizes.total()),
                *(len(fillers[frame]), dp(each, sizes), len(each)),
            ),
            abs=1e-9,
        )
        for frame, each in uses.items()
        if (count := each.total()) >= 2 and not {"of", ","} & set(frame.split())
    }
    options = {"where": where, "layer": layer, "min_count": 2, "stop_words": ["of", ","]}
    found = corpus.top(n, frames=True, dispersion_by="who", limit=0, **options)
    assert len(expected) > 5 and rows(found) == expected
    first = corpus.top(n, frames=True, limit=3, **options)
    assert list(first.ngram) == list(found.ngram[:3])


def test_a_frame_is_a_pattern_for_its_own_uses_and_fillers(db):
    marks = r"a * | a|b {x} _ _X a_b \ \* \? ( ) (a )? (a)+ a?b why? ! !a [ ] [a= [] free* *{2}"
    words = marks.split()
    rng = random.Random(0)
    text = [" ".join(rng.choices(words, k=6)) for _ in range(10)]
    corpus = db.ingest("c", texts=text, tokenizer="whitespace", order=4)
    for frame in corpus.top(4, frames=True, markers=True, limit=0).itertuples():
        slot = frame.ngram.split().index("*") + 1
        fillers = corpus.top(match=frame.ngram, slot=slot, limit=0)
        assert (fillers["count"].sum(), len(fillers)) == (frame.count, frame.fillers), frame.ngram


def test_frames_need_only_counts(db):
    corpus = db.ingest("text", tokens=[list("abcadcabc")], order=3)
    corpus.export("text.counts")
    found = db.import_("counts", "text.counts").top(frames=True)
    assert rows(found)["a * c"] == approx((3, 3 / 7, 1e6 / 3, 2))


@pytest.mark.parametrize("match", [None, "(_ADJ)+ _NOUN"])
def test_dispersion_by_a_field_takes_its_values_for_the_parts(play, match):
    corpus, documents = play
    uses, sizes = defaultdict(Counter), Counter()
    for who, sentences in documents:
        sizes[who] += sum(map(len, sentences))
        for run in adjectives_and_noun(sentences) if match else runs(sentences, 1):
            uses[spelled(run)][who] += 1
    options = {"match": match, "limit": 0, "punctuation": True}
    found = corpus.top(dispersion_by="who", **options)
    assert rows(found[["ngram", "dp", "groups"]]) == {
        form: approx((dp(each, sizes), len(each))) for form, each in uses.items()
    }
    assert found.documents.equals(corpus.top(documents=True, **options).documents)


@pytest.mark.parametrize(
    ("command", "options", "error", "message"),
    [
        ("keywords", {}, UsageError, "name a corpus to compare with"),
        ("keywords", {"where": ANN, "by": "pmi"}, OptionError, "log_likelihood, log_ratio"),
        ("keywords", {"where": ANN, "match": "a b", "n": 3}, OptionError, "has 2 tokens"),
        ("keywords", {"where": ANN, "min_count": -1}, OptionError, "min_count"),
        ("collocates", {"pattern": "day", "only": "of the"}, OptionError, "one token"),
        ("collocates", {"pattern": "day", "versus": "of", "by": "pmi"}, UsageError, "difference"),
        ("top", {"frames": True, "n": 2}, OptionError, "each side"),
        ("top", {"frames": True, "match": "a * b"}, UsageError, "fillers"),
        ("top", {"dispersion_by": "whom"}, OptionError, "no metadata field 'whom'"),
        ("top", {"dispersion_by": "who +"}, OptionError, "dispersion_by"),
    ],
)
def test_options_that_cannot_be_met_are_refused(play, command, options, error, message):
    with pytest.raises(error, match=message):
        getattr(play[0], command)(**options)


@pytest.fixture
def speeches(db):
    rows = {"text": ["to be", "to sleep", "not to"], "who": ["Hamlet_Ham", "Horatio_Ham", None]}
    return db.ingest("speeches", frame=pd.DataFrame(rows))


def test_documents_that_lack_the_field_are_not_the_reference_in_silence(speeches, caplog):
    speeches.keywords(where="who = 'Hamlet_Ham'")
    assert "lack a field in `where`: 1 of them" in caplog.text


def test_a_value_that_no_document_has_is_told_the_nearest(speeches):
    with pytest.raises(ngramdb.CorpusError, match="Did you mean 'Hamlet_Ham'"):
        speeches.keywords(where="who = 'Hamlet'")


def test_keywords_are_drawn_in_their_order(speeches):
    table = speeches.keywords(where="who = 'Hamlet_Ham'", plot="keywords.svg")
    evidence, size = plots.keywords(table).axes
    assert [bar.get_width() for bar in evidence.patches] == list(table.log_likelihood)
    assert [bar.get_width() for bar in size.patches] == list(table.log_ratio)
    assert "Evidence" in Path("keywords.svg").read_text()
