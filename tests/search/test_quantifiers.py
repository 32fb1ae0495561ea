"""Groups, quantifiers and negation, in both syntaxes, beside Python's regular expressions."""

import random
import re
from collections import Counter
from typing import NamedTuple

import pytest

from ngramdb import NgramdbError, OptionError
from tests.corpora import pairs, write

WORDS, TAGS = ["a", "ab", "abb", "acb", "b"], "XYZ"
TOKENS = [(word, tag) for word in WORDS for tag in TAGS]
LETTERS = dict(zip(TOKENS, "ABCDEFGHIJKLMNO", strict=True))  # A sentence is a string of these.

# A token in each syntax, and what it means. A lemma is a word's first letter.
SINGLES = [
    ("a", '"a"', lambda word, tag: word == "a"),
    ("b|ab", '[word="b|ab"]', lambda word, tag: word in ("b", "ab")),
    ("*", "[]", lambda word, tag: True),
    ("a?b", '"a.b"', lambda word, tag: word in ("abb", "acb")),
    ("*b", '[word=".*B"%c]', lambda word, tag: word.endswith("b")),
    ("_X", '[pos="X"]', lambda word, tag: tag == "X"),
    ("!_X", '[pos!="X"]', lambda word, tag: tag != "X"),
    ("!(a|b)", '[!(word="a" | word="b")]', lambda word, tag: word not in ("a", "b")),
    ("{a}_Y", '[lemma="a" & pos="Y"]', lambda word, tag: word[0] == "a" and tag == "Y"),
    ("!{a}_Y", '[!(lemma="a" & pos="Y")]', lambda word, tag: word[0] != "a" or tag != "Y"),
    ("b|_Z", '[word="b" | pos="Z"]', lambda word, tag: word == "b" or tag == "Z"),
]
SIGNS = ["?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}"]


class Written(NamedTuple):
    plain: str
    cql: str
    expression: str


def random_part(rng, depth):
    if depth == 2 or rng.random() < 0.55:
        plain, cql, fits = rng.choice(SINGLES)
        plain = f"({plain})" if depth and "|" in plain and plain[0] != "!" else plain
        return Written(plain, cql, f"[{''.join(LETTERS[t] for t in TOKENS if fits(*t))}]")
    options = [joined(random_row(rng, depth + 1)) for _ in range(rng.choice([1, 1, 2]))]
    sign = rng.choice(SIGNS + [""] * 4 * (len(options) > 1))
    plain, cql, expression = ("|".join(each) for each in zip(*options, strict=True))
    return Written(f"({plain}){sign}", f"({cql}){sign}", f"(?:{expression}){sign}")


def random_row(rng, depth):
    return [random_part(rng, depth) for _ in range(rng.randint(1, 2 if depth else 3))]


def joined(parts):
    plain, cql, expression = zip(*parts, strict=True)
    return Written(" ".join(plain), " ".join(cql), "".join(expression))


def plain_hits(sentences, expression, opens, closes):
    """Each hit's sentence and place, from 0, and its match."""
    for number, sentence in enumerate(sentences):
        letters, reached = "".join(map(LETTERS.get, sentence)), 0
        for start in range(1 if opens else len(letters)):
            stops = [len(letters)] if closes else range(len(letters), start, -1)
            tries = (expression.fullmatch(letters, start, stop) for stop in stops)
            if (match := next(filter(None, tries), None)) and match.end() > reached:
                reached = match.end()
                yield number, start, match


def treebank(db, sentences):
    lines = (
        "".join(f"{i}\t{word}\t{word[0]}\t{tag}\n" for i, (word, tag) in enumerate(each, 1))
        for each in sentences
    )
    return db.ingest("c", write("a.conllu", "\n".join(lines)), order=2)


@pytest.mark.parametrize("seed", range(4))
def test_both_syntaxes_and_every_command_equal_a_plain_search(db, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", [40, 10**6][seed % 2])
    monkeypatch.setattr("ngramdb.search.automaton.CELLS_AT_ONCE", [10**6, 200][seed % 2])
    monkeypatch.setattr("ngramdb.search.matching.RARE_USES", 10**6 * (seed // 2))
    monkeypatch.setattr("ngramdb.search.matching.HIT_TOKENS_AT_ONCE", [10**6, 30][seed // 2])
    sentences = [rng.choices(TOKENS, k=rng.randint(1, 7)) for _ in range(25)]
    corpus, with_hits = treebank(db, sentences), 0

    def words(number, start, stop):
        return " ".join(word for word, _ in sentences[number][start:stop])

    for _ in range(15):
        parts, opens, closes = random_row(rng, 0), rng.random() < 0.15, rng.random() < 0.15
        slot = rng.randrange(len(parts))
        parts[slot] = parts[slot]._replace(expression=f"({parts[slot].expression})")
        written, before, after = joined(parts), "<s> " * opens, " </s>" * closes
        hits = list(plain_hits(sentences, re.compile(written.expression), opens, closes))
        forms = [words(number, *match.span()) for number, _, match in hits]
        with_hits += bool(hits)

        plain, cql = (before + each + after for each in written[:2])
        lines = corpus.concordance(plain)[["sentence", "position", "match"]].values.tolist()
        assert lines == [
            [n + 1, start + 1, f] for (n, start, _), f in zip(hits, forms, strict=True)
        ]
        assert corpus.count(plain)["count"][0] == len(hits), plain
        assert corpus.count(cql, cql=True)["count"][0] == len(hits), cql
        assert corpus.trend(cql, by="document", cql=True)["count"].sum() == len(hits)
        listed = pairs(corpus.top(match=cql, cql=True, limit=0))
        assert listed == Counter(before + form + after for form in forms), cql
        if "|" not in written.expression:  # Then both take as much as they can, from the left.
            fillers = Counter(words(number, *match.span(1)) for number, _, match in hits)
            assert pairs(corpus.top(match=plain, slot=slot + 1 + opens, limit=0)) == fillers, plain
    assert with_hits > 7


@pytest.fixture(scope="module")
def ud(library, data):
    return library.ingest("ud-queries", data / "ud/en_pud.conllu", order=2)


@pytest.mark.parametrize(
    ("pattern", "hits"),
    [
        ("was (_ADV)? _VERB", 100),
        ("{be} (_ADV)? _VBN", 260),
        ("(_ADJ)* _NOUN of _NOUN", 119),
        ("(_ADJ)+ _NOUN", 980),
        ("_VERB *{0,3} up", 31),
        ("the !_NOUN", 667),
        ("that_*", 165),
        ('[lemma="be|have" & pos!="AUX"]', 114),
        ('[deprel="nsubj:pass"]', 239),
        ('[feats=".*Tense=Past.*" & xpos="VBD"]', 873),
    ],
)
def test_a_treebanks_hits(ud, pattern, hits):
    assert ud.count(pattern)["count"][0] == hits
    assert ud.top(match=pattern, limit=0)["count"].sum() == len(ud.concordance(pattern)) == hits


def test_a_treebanks_slots_and_neighbours(ud):
    fillers = pairs(ud.top(match="{be} (_ADV)? _VBN", slot=3, limit=3))
    assert fillers == {"used": 11, "built": 6, "released": 5}
    assert len(ud.concordance("government", near="_ADJ", left=1, right=0)) == 4


def test_a_tag_of_the_other_layer_is_named(ud):
    with pytest.raises(OptionError, match='Write xpos="VBN"'):
        ud.count('[pos="VBN"]')
    assert ud.count('[tag="VBN"]')["count"][0] == ud.count("_VBN")["count"][0] > 0


@pytest.fixture
def prose(db):
    text = (
        "The Woman went home. Then she (really) slept. Women set up, and carry out. Why? Very very."
    )
    return db.ingest("c", texts=text, order=2)


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("wom?n", ["Woman", "Women"]),
        ("why?", ["Why?"]),
        ("(really)", ["(really)"]),
        ("(set up|carry out)", ["set up", "carry out"]),
        ("(set|set up|up)", ["set up"]),
        ("(set up|carry out),", ["set up,"]),
        ("home. (then)? she", ["home. Then she"]),
        ("(very)+", ["Very very"]),
        ("(the|women) *{0,9} .", ["The Woman went home.", "Women set up, and carry out."]),
        ("<s> (!she){2} went", ["The Woman went"]),
        ('[word="wom[ae]n"] []? "up" within s;', ["Women set up"]),
        ("[word=“why”] [word=='?']", ["Why?"]),
    ],
)
def test_patterns_in_prose(prose, pattern, matches):
    assert list(prose.concordance(pattern).match) == matches
    assert prose.count(pattern)["count"][0] == len(matches)


def test_case_is_checked_within_repeats(prose):
    assert list(prose.concordance("(Very|very)+", case_sensitive=True).match) == ["Very very"]
    assert prose.concordance("(very){2}", case_sensitive=True).empty
    assert list(prose.concordance("Wom?n (set)?", case_sensitive=True).match) == [
        "Woman",
        "Women set",
    ]


def test_a_form_longer_than_the_order_is_listed_with_its_share(prose):
    [row] = prose.top(match="the * went home").itertuples()
    lengths = [5, 7, 8, 2, 3]  # Of the five sentences, in tokens.
    assert (row.ngram, row.count) == ("the woman went home", 1)
    assert row.share == pytest.approx(1 / sum(max(each - 3, 0) for each in lengths))
    assert list(prose.top(match="(very)+ *", stop_words=["very"]).ngram) == []


def test_a_long_sentence_of_one_word_is_one_hit(db):
    """A matcher that went on from each start, or back at each failure, would never finish."""
    corpus = db.ingest("c", tokens=[["a"] * 200_000], order=1)
    assert list(corpus.count("(a)+", "((a)* (a)*)* a", "((a)+)+ (b|a a) b")["count"]) == [1, 1, 0]


@pytest.mark.parametrize(
    ("pattern", "problem", "marked"),
    [
        ("a (set up|carry", "never closed", "(set"),
        ("a (very|) b", "alternative is empty", ") b"),
        ("(a){3,2}", "smaller count", "{3"),
        ("*{0,999}", "at most 500", "{0"),
        ("a|!b", "put brackets around", "|!"),
        ('[lemma="be" "up"', "expected ]", '"up"'),
        ("[lemma=be]", "in quotation marks", "be]"),
        ('[] "up', "never closed", '"up'),
        ("[] up", "a word stands in quotation marks", "up"),
        ('[lema="be"]', "Did you mean 'lemma'", "lema"),
        ('[word="a"%d]', "the flags are", "%d"),
        ("(" * 30 + "[]" + ")" * 30, "20 deep", "(" * 10 + "["),
    ],
)
def test_a_pattern_that_does_not_parse_has_a_mark_under_the_place(prose, pattern, problem, marked):
    with pytest.raises(OptionError, match=re.escape(problem)) as caught:
        prose.count(pattern)
    *_, shown, mark = str(caught.value).splitlines()
    assert shown[mark.index("^") :].startswith(marked)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a){0}", "nothing but the empty text"),
        ("(*{0,30}){30}", "more than 500 tokens"),
        ("!(a b)", "! takes one token"),
        ("!*", "no token can fail"),
        ("(a </s>)+", "repeats a marker"),
        ("_X+", r"\(_X\)\+"),
        ('[pos="x"]', "no tag 'x'. Did you mean 'X'"),
        ('[deprel="obj"]', "no layer 'deprel'"),
        ('[word="(a"]', "not a regular expression"),
        ("a " * 50_001, "at most 100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_searched_for_is_refused(db, pattern, message):
    with pytest.raises(NgramdbError, match=message):
        treebank(db, [TOKENS]).count(pattern)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "pieces",
    [
        [*"(((|)))!*?+_{}\\.,  ab", "{0,2}", "{2}", "_X", "{a}", " a ", "<s> ", " </s>", "é"],
        [*'[]()|&!?*+ "=\\', "[]", '"a"', '[pos="X"]', 'word="a.*"', "%c", "{1,2}", "<s>", "!="],
    ],
    ids=["plain", "cql"],
)
def test_any_text_gives_hits_or_one_of_our_errors(db, pieces, seed):
    rng, corpus, answered = random.Random(seed), treebank(db, [TOKENS, TOKENS[::-1]]), 0
    for _ in range(250):
        pattern, cql = "".join(rng.choices(pieces, k=rng.randint(1, 8))), "[]" in pieces
        try:
            hits = corpus.count(pattern, cql=cql)["count"][0]
        except NgramdbError:
            continue
        answered += 1
        assert not hits or corpus.top(match=pattern, cql=cql, limit=0)["count"].sum() == hits, (
            pattern
        )
    assert answered > 5


def test_capitals_are_not_looked_for_where_they_were_folded(prose):
    for pattern in ('[word="[A-Z].*"]', '[word="Very"]', r'[word="\p{Lu}.*"]'):
        with pytest.raises(OptionError, match="folds case"):
            prose.count(pattern)
    either = prose.count('[word="Very"%c]', '[word="[Vv]ery"]', r'[word="\Sery"]')
    assert list(either["count"]) == [2, 2, 2]
    found = prose.concordance('[word="[A-Z].*"] "went|very"', case_sensitive=True)
    assert list(found.match) == ["Woman went", "Very very"]


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("_X* _Y", "write '(_X)*'"),
        ('"a"%c', "with `cql`"),
        ("[a,b]", "'a|b'?"),
        ("a a|b b b b", "'(a a|b b b b)'?"),
        ("a @ ab", "'a *{0,1} ab'?"),
        ("{abb}", "'abb'?"),
    ],
)
def test_another_tools_habit_is_told_ours(db, caplog, pattern, advice):
    treebank(db, [TOKENS]).count(pattern)
    assert advice in caplog.text
