"""The table macros that the migrations store in the file, built from the same recursion.

A macro's parameter hides a column of its name, so columns that share one are qualified. They
use CASE, since DuckDB 1.4 cannot read a stored `if()`.
"""

from dataclasses import replace
from typing import NamedTuple

from ngramdb.models.live.methods.arpa_table import ArpaTable
from ngramdb.models.live.methods.kneser_ney import KneserNey
from ngramdb.models.live.methods.method import Level, Method
from ngramdb.models.live.recursion import Recursion
from ngramdb.models.prediction import highest_order
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store.layout import END, NONE, START, UNKNOWN, unpadded, without_markers
from ngramdb.store.sql import Steps, exact_sum, union_all, with_steps
from ngramdb.store.tables import CORPORA, COUNTS, WORDS

_ORDERS = range(1, MAX_ORDER + 1)

# A macro finds its tables in the caller's default database, which under ATTACH may be another
# store. This view holds the store's id, and its name is the advice when there is no store there,
# which is why each macro reads `this_corpus` first.
GUARD = '"_ngramdb store (run USE on it first)"'

_THIS_CORPUS = f"""SELECT c.*
    FROM {GUARD} g
    LEFT JOIN {CORPORA} c ON c.name = nfc_normalize(corpus)
    WHERE CASE
    WHEN g.store_id <> '{{store_id}}'
    THEN error('This macro belongs to another ngramdb store. Run USE on that store first.')
    WHEN (SELECT count(*) FROM duckdb_views() v WHERE v.comment = '{{store_id}}') > 1
    THEN error('Two copies of this ngramdb store are attached. DETACH one, and USE the other.')
    WHEN c.id IS NULL THEN error('There is no corpus ''' || corpus || '''.')
    ELSE true END"""


class _IdIn(NamedTuple):
    """The corpus whose id a step gives."""

    step: str

    @property
    def id(self) -> str:
        return f"(SELECT id FROM {self.step})"


# Only a subword tokenizer's definition has this field. Its <unk> is what it has no piece for.
_HAS_SUBWORDS = """(SELECT contains(definition, '"packed": ') FROM this_corpus)"""
_WORDS = WORDS.of(_IdIn("this_corpus"))


def macros() -> dict[str, str]:
    """Each macro's signature and query."""
    return {
        "spectrum(corpus, n)": _spectrum(),
        "next_words(corpus, context_tokens)": _next_words(),
        "token_scores(corpus, sentence_tokens)": _token_scores(),
        "sentence_scores(corpus, table_name)": _sentence_scores(),
    }


def _spectrum() -> str:
    counts = union_all(
        f"""SELECT g.count FROM {COUNTS[n].of(_IdIn("checked"))} g
        WHERE n = {n} AND {without_markers(n)} AND {unpadded(n)}"""
        for n in _ORDERS
    )
    checked = """SELECT CASE
        WHEN kind = 'arpa' THEN error('An imported ARPA model has no counts.')
        WHEN n NOT BETWEEN 1 AND max_order
        THEN error('The corpus is counted from order 1 to ' || max_order || '.')
        ELSE id END AS id
        FROM this_corpus"""
    return with_steps(
        {"this_corpus": _THIS_CORPUS, "checked": checked},
        f"""SELECT count, count(*) AS types
        FROM this_corpus, (\n{counts}\nUNION ALL\nSELECT NULL FROM checked WHERE id IS NULL\n)
        GROUP BY count
        ORDER BY count""",
    )


def _typed_ids(rows: str) -> Steps:
    """`typed`: the `tokens` of each `line` in order, with their ids, less leading start markers.

    The rows come first, so that no step's name can hide a table that they read.
    """
    return {
        "given_rows": rows,
        "this_corpus": _THIS_CORPUS,
        "lines": """SELECT line, r.tokens, coalesce(
            list_position(list_transform(r.tokens, lambda t: t = start_token), false),
            len(r.tokens) + 1
            ) - 1 AS starts
            FROM this_corpus, given_rows r""",
        "given": """SELECT line, place - starts AS place, size - starts AS size,
            CASE WHEN keeps_form THEN token ELSE nfc_normalize(token) END AS token
            FROM (
            SELECT contains(definition, '"normalises": false') AS keeps_form FROM this_corpus
            ), (
            SELECT line, starts, len(tokens) AS size, unnest(tokens) AS token,
            generate_subscripts(tokens, 1) AS place
            FROM lines
            )
            WHERE place > starts""",
        "typed": f"""SELECT given.*, coalesce(w.id, {UNKNOWN}) AS id,
            w.id IS NULL OR (w.id = {UNKNOWN} AND {_HAS_SUBWORDS}) AS is_oov
            FROM given
            LEFT JOIN {_WORDS} w ON w.word = token""",
    }


def _one_line(tokens: str) -> str:
    return f"SELECT 1 AS line, coalesce({tokens}::VARCHAR[], []) AS tokens"


def _next_words() -> str:
    steps = _typed_ids(_one_line("context_tokens"))
    steps["history"] = """SELECT coalesce(list(id ORDER BY place DESC), []) AS ids,
        (SELECT starts > 0 AND sentence_mode <> 'none' FROM lines, this_corpus) AS opens
        FROM typed"""
    opening, inside = ([highest_order(n - 1, opens) for n in _ORDERS] for opens in (True, False))
    steps["model"] = f"""SELECT least(max_order, CASE WHEN kind <> 'arpa'
        THEN (CASE WHEN opens THEN {opening} ELSE {inside} END)[len(ids) + 1] END) AS model_order
        FROM this_corpus, history"""
    before = ",\n".join(
        f"CASE WHEN {i} < model_order THEN coalesce(ids[{i}], {NONE}) ELSE {NONE} END AS w{i}"
        for i in _ORDERS[:-1]
    )
    steps["asked"] = f"""SELECT {before}
        FROM model,
        (SELECT CASE WHEN opens THEN ids || [{START}] ELSE ids END AS ids FROM history)"""
    steps["events"] = f"""SELECT w.id AS w0, w.word, asked.*
        FROM {_WORDS} w, asked
        WHERE w.id <> {START}"""
    return with_steps(
        steps,
        f"SELECT word, probability\nFROM this_corpus, (\n{_scored('asked', 'word', few=False)}\n)\n"
        "ORDER BY probability DESC, word",
    )


def _events(rows: str) -> Steps:
    """`events`: each token of each line, and its end marker, with the ids before it."""
    steps = _typed_ids(rows)
    steps["model"] = "SELECT max_order AS model_order FROM this_corpus"
    steps["sentence"] = f"""SELECT line, place, token, is_oov OR id IN ({START}, {END}) AS is_oov,
        CASE WHEN id IN ({START}, {END}) THEN {UNKNOWN} ELSE id END AS id
        FROM typed
        WHERE id <> {END} OR place < size"""
    steps["marked"] = f"""SELECT * FROM sentence
        UNION ALL
        SELECT line, unnest([0, len(lines.tokens) - starts
        + (lines.tokens[-1] IS DISTINCT FROM end_token)::INTEGER]),
        unnest([start_token, end_token]), false, unnest([{START}, {END}])
        FROM this_corpus, lines
        WHERE sentence_mode <> 'none'"""
    before = ",\n".join(
        f"CASE WHEN {i} < model_order THEN lag(id, {i}, {NONE}) OVER running "
        f"ELSE {NONE} END AS w{i}"
        for i in _ORDERS[:-1]
    )
    steps["events"] = f"""SELECT line, place AS position, token, is_oov, id AS w0, {before}
        FROM marked, model
        WINDOW running AS (PARTITION BY line ORDER BY place)
        QUALIFY place > 0"""
    return steps


def _token_scores() -> str:
    scored = _scored("events", "position, token", few=True)
    return with_steps(
        _events(_one_line("sentence_tokens")),
        f"SELECT scored.* FROM this_corpus, (\n{scored}\n) scored\nORDER BY position",
    )


def _sentence_scores() -> str:
    rows = """SELECT row_number() OVER () AS line, id, tokens::VARCHAR[] AS tokens
        FROM query_table(table_name)"""
    steps = _events(rows)
    steps["totals"] = f"""SELECT line, count(*) AS scored, count_if(is_oov) AS unknown,
        {exact_sum("log10(probability)")} AS total
        FROM (\n{_scored("events", "line, is_oov", few=True)}\n)
        GROUP BY line"""
    return with_steps(
        steps,
        """SELECT r.id, CASE WHEN len(r.tokens) > 0 THEN scored ELSE len(r.tokens) END AS tokens,
        CASE WHEN len(r.tokens) > 0 THEN unknown ELSE len(r.tokens) END::BIGINT AS oov,
        CASE WHEN len(r.tokens) > 0 THEN total END AS log10,
        CASE WHEN len(r.tokens) > 0 THEN pow(10, -total / scored) END AS perplexity
        FROM this_corpus, given_rows r
        LEFT JOIN totals USING (line)
        ORDER BY line""",
    )


def _scored(contexts: str, kept: str, *, few: bool) -> str:
    """Score `events` by Kneser-Ney, or by the corpus's ARPA model."""
    return union_all(
        f"(\n{_by_method(method, kind, contexts, kept, few)}\n)"
        for method, kind in ((KneserNey(), "kind <> 'arpa'"), (ArpaTable(), "kind = 'arpa'"))
    )


def _by_method(method: Method, kind: str, contexts: str, kept: str, few: bool) -> str:
    corpus, order = _IdIn("scored_corpus"), "(SELECT model_order FROM model)"
    steps = {
        "scored_corpus": f"""SELECT CASE WHEN tokens > 0 OR kind = 'arpa' THEN id
            ELSE error('The corpus has no tokens, and so no model.') END AS id
            FROM this_corpus
            WHERE {kind}"""
    }
    size, names = "(SELECT vocabulary_size FROM this_corpus)", []
    any_level = Level(0, corpus, order, size, is_pruned=isinstance(method, KneserNey))
    if constants := method.constants():
        steps["spectrum"] = method.spectrum(any_level)
        steps["constants"], names = constants, ["d1", "d2", "d3"]
    looked_up = "(SELECT {} FROM constants WHERE n = {})".format
    levels = [
        replace(any_level, n=n, constants={d: looked_up(d, n) for d in names}) for n in _ORDERS
    ]
    recursion = Recursion(method, levels)
    steps["unigrams"] = recursion.unigrams()
    own, source, probability = recursion.joined("unigrams", contexts, few=few)
    return with_steps(steps | own, f"SELECT {kept}, {probability} AS probability\n{source}")
