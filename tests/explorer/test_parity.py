"""One table of cases, asked on the command line, in Python and over HTTP."""

import json
import shlex
from dataclasses import asdict, is_dataclass

import pytest

import ngramdb
from ngramdb.explorer.commands import COMMANDS
from tests.explorer.test_api import rows

# As typed in a shell; the request's body; and the call, where `h` is the corpus harbour.
CASES = [
    ("info harbour", {}, "h.info()"),
    (
        "documents harbour --where 'year > 1930'",
        {"where": "year > 1930"},
        "h.documents(where='year > 1930')",
    ),
    (
        "read harbour 1920.txt --first 3",
        {"document": "1920.txt", "first": 3},
        "h.read('1920.txt', first=3)",
    ),
    ("top harbour -n 2 --stop-words en", {"n": 2, "stop_words": "en"}, "h.top(2, stop_words='en')"),
    ("count harbour 'the b*'", {"phrase": "the b*"}, "h.count('the b*')"),
    (
        "count harbour boats 'the wind'",
        {"phrase": ["boats", ["the", "wind"]]},
        "h.count('boats', 'the wind')",
    ),
    ("spectrum harbour --fit", {"fit": True}, "h.spectrum(fit=True)"),
    (
        "matrix harbour --top 3 --probabilities",
        {"top": 3, "probabilities": True},
        "h.matrix(top=3, probabilities=True).reset_index()",
    ),
    ("keywords harbour kitchen", {"reference": "kitchen"}, "h.keywords('kitchen')"),
    ("collocations harbour", {}, "h.collocations()"),
    (
        "collocates harbour boats --min-count 2",
        {"pattern": "boats", "min_count": 2},
        "h.collocates('boats', min_count=2)",
    ),
    (
        "concordance harbour boats --sort R1",
        {"phrase": "boats", "sort": ["R1"]},
        "h.concordance('boats', sort='R1')",
    ),
    ("dispersion harbour the", {"pattern": "the"}, "h.dispersion('the')"),
    (
        "trend harbour boats --by year",
        {"phrase": "boats", "by": "year"},
        "h.trend('boats', by='year')",
    ),
    (
        "overlap harbour --on kitchen -n 2,3",
        {"on": "kitchen", "n": [2, 3]},
        "h.overlap(on='kitchen', n=[2, 3])",
    ),
    (
        "next harbour boats --longest",
        {"context": "boats", "longest": True},
        "h.model().next('boats', longest=True)",
    ),
    (
        "prob harbour boats --context the",
        {"word": "boats", "context": "the"},
        "h.models(smoothing='kneser-ney').prob('boats', 'the').drop(columns='smoothing')",
    ),
    (
        "prob harbour a --smoothing mle --smoothing katz",
        {"word": "a", "smoothing": ["mle", "katz"]},
        "h.models(smoothing=['mle', 'katz']).prob('a')",
    ),
    (
        "next harbour the --mix kitchen=0.3",
        {"context": "the", "mix": {"kitchen": 0.3}},
        "h.model(mix={'kitchen': 0.3}).next('the')",
    ),
    (
        "complete harbour 'the b' --order 2",
        {"typed": "the b", "order": 2},
        "h.model(2).complete('the b')",
    ),
    (
        "score harbour --text 'The fox.' --per token",
        {"text": "The fox.", "per": "token"},
        "h.model().score(text='The fox.', per='token')",
    ),
    (
        "perplexity harbour --text boats --smoothing add-k --k 2",
        {"text": "boats", "smoothing": "add-k", "k": 2},
        "h.model(smoothing='add-k', k=2).perplexity(text='boats')",
    ),
    (
        "generate harbour --count 2 --seed 1",
        {"count": 2, "seed": 1},
        "h.model().generate(count=2, seed=1)",
    ),
    ("corpora", {}, "db.corpora()"),
    (
        "compare harbour kitchen",
        {"corpora": ["harbour", "kitchen"]},
        "db.compare(['harbour', 'kitchen'])",
    ),
    ("classify --text butter", {"text": "butter"}, "db.classify(text='butter')"),
    (
        "sql \"SELECT tokenize('harbour', 'A b.') t\"",
        {"query": "SELECT tokenize(?, 'A b.') t", "parameters": ["harbour"]},
        "db.sql('SELECT tokenize(?, ?) t', ['harbour', 'A b.'])",
    ),
]


def rounded(found):
    """A model that has frozen itself may differ in the last digit."""

    def shortened(number):
        return f"{float(number):.10g}"

    return json.loads(json.dumps(found), parse_float=shortened, parse_int=shortened)


def called(call):
    with ngramdb.connect("ngramdb.duckdb", read_only=True) as db:
        frame = eval(call, {"db": db, "h": db["harbour"]})
    if is_dataclass(frame):
        return [asdict(frame)]
    return json.loads(frame.to_json(orient="records", double_precision=15))


@pytest.mark.parametrize(("typed", "body", "call"), CASES, ids=[case[0] for case in CASES])
def test_the_three_give_the_same_rows(cli, samples, start, typed, body, call):
    command, *words = shlex.split(typed)
    printed = rounded(cli.rows(command, *words))
    assert printed and rounded(called(call)) == printed
    corpus = {"corpus": "harbour"} if "corpus" in COMMANDS[command].arguments else {}
    assert rounded(rows(start(), command, **corpus, **body)) == printed
