"""Lists of n-grams, best first: what they leave out, and how they are cut and spelled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ngramdb.arrays import strings
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import UNKNOWN, columns, key
from ngramdb.store.ngrams import spelled
from ngramdb.store.session import Session
from ngramdb.store.sql import limit_clause, literal, with_steps
from ngramdb.store.vocabulary import look_up
from ngramdb.tokenizers.wordlists import WordList, read_stop_list


@dataclass(frozen=True)
class Listing:
    """The options that `top`, `keywords` and `collocations` share."""

    limit: int | None = 20
    where: str | None = None
    punctuation: bool = False
    stop_words: WordList | None = None
    documents: bool = False
    layer: str | None = None

    def allowed(self, session: Session, entry: Entry, vocabulary: str, names: list[str]) -> str:
        """A condition that none of the named columns holds a word or phrase that is left out."""
        reasons, tables, phrases = [], {}, []
        if (punctuation := entry.settings.rules.punctuation) and not self.punctuation:
            reasons.append(f"(id > {UNKNOWN} AND regexp_full_match(word, {literal(punctuation)}))")
        if self.stop_words is not None:
            listed = read_stop_list(self.stop_words, entry.settings, session.path)
            words = [tokens[0] for tokens in listed if len(tokens) == 1]
            phrases = [tokens for tokens in listed if 1 < len(tokens) <= len(names)]
            tables["stop_words"] = pa.table({"word": strings(words)})
            reasons.append("word IN (SELECT word FROM stop_words)")
        if not reasons or not names:
            return "true"
        session.temporary(
            "left_out", f"SELECT id FROM {vocabulary} WHERE {' OR '.join(reasons)}", **tables
        )
        conditions = [f"{name} NOT IN (SELECT id FROM left_out)" for name in names]
        if phrases:
            conditions += _without_phrases(session, vocabulary, phrases, names)
        return " AND ".join(conditions)

    def ranked(
        self,
        session: Session,
        vocabulary: str,
        n: int,
        rows: str,
        score: str,
        shown: str,
        places: str | None,
        **values: Any,
    ) -> Iterator[pa.Table]:
        """The `shown` columns of the best rows. `places` has a key and `document` for each use."""
        limit, names = limit_clause(self.limit), columns(key(n))
        steps = {"scored": f"SELECT *, {score} AS score FROM (\n{rows}\n)", "best": "FROM scored"}
        if limit:  # Only the rows that can be shown are spelled, since ties sort by text.
            least = f"SELECT min(score) FROM (SELECT score FROM scored ORDER BY score DESC {limit})"
            steps["best"] += f" WHERE score >= ({least})"
        source = "FROM best"
        if self.documents:
            steps["spread"] = f"""SELECT {names}, count(DISTINCT document) AS documents
                FROM (\n{places}\n)
                SEMI JOIN best USING ({names})
                GROUP BY ALL"""
            source += f" LEFT JOIN spread USING ({names})"
            shown += ", coalesce(documents, 0) AS documents"
        select = f"""SELECT ngram, {shown}
            FROM (\n{spelled(vocabulary, source, key(n))}\n)
            ORDER BY score DESC, ngram {limit}"""
        return session.stream(with_steps(steps, select), **values)


def _without_phrases(
    session: Session, vocabulary: str, phrases: list[list[str]], names: list[str]
) -> Iterator[str]:
    ids = iter(look_up(session, vocabulary, [word for each in phrases for word in each]).tolist())
    coded = [[next(ids) for _ in each][::-1] for each in phrases]
    session.temporary("stop_phrases", "FROM coded", coded=pa.table({"ids": coded}))
    for length in sorted(set(map(len, phrases))):
        for first in range(len(names) - length + 1):
            yield f"[{columns(names[first : first + length])}] NOT IN (FROM stop_phrases)"


def log_likelihood(together: str, row: str, column: str, total: str) -> str:
    """G² (Dunning 1993) of the 2×2 table with one cell, its row's and column's sums, and all."""
    rows, cols = (row, f"({total} - {row})"), (column, f"({total} - {column})")
    cells = (
        (together, rows[0], cols[0]),
        (f"({row} - {together})", rows[0], cols[1]),
        (f"({column} - {together})", rows[1], cols[0]),
        (f"({total} - {row} - {column} + {together})", rows[1], cols[1]),
    )
    terms = "\n+ ".join(
        f"if({seen} > 0, {seen} * ln({seen}::DOUBLE * {total} / {r} / {c}), 0)"
        for seen, r, c in cells
    )
    return f"greatest(2 * ({terms}), 0)"
