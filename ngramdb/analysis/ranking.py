"""Lists of n-grams, best first: what they leave out, and how they are cut and spelled."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from ngramdb.runtime.arrays import strings
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, UNKNOWN, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.ngrams import spelled
from ngramdb.store.sql import exact_sum, limit_clause, literal, with_steps
from ngramdb.store.tables import DOCUMENTS
from ngramdb.text.wordlists import WordList, read_stop_list


@dataclass(frozen=True)
class Listing:
    """The options that `top`, `keywords`, `collocations` and `collocates` share."""

    limit: int | None = 20
    where: str | None = None
    punctuation: bool = False
    stop_words: WordList | None = None
    documents: bool = False
    layer: str | None = None
    _stop_list: list[list[str]] = field(default_factory=list, init=False, compare=False)

    @property
    def limits(self) -> dict[str, object]:
        """The options that can leave a list empty, by name. Those not in use are false."""
        return {"where": self.where, "stop_words": self.stop_words is not None}

    def allowed(self, session: Session, entry: Entry, vocabulary: str, names: list[str]) -> str:
        """A condition that none of the named columns holds a word or phrase that is left out."""
        reasons, tables, phrases = [], {}, []
        if (punctuation := entry.settings.rules.punctuation) and not self.punctuation:
            reasons.append(f"(id > {UNKNOWN} AND regexp_full_match(word, {literal(punctuation)}))")
        if self.stop_words is not None:
            listed = self._stop_list
            if not listed:  # It may be a pipe, which can be read only once.
                listed += read_stop_list(self.stop_words, entry.settings, session.path)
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
        entry: Entry,
        vocabulary: str,
        ranks: "Ranks",
        spread: "Spread | None" = None,
    ) -> Iterator[pa.Table]:
        """The best rows, spelled."""
        spread, limit, n = spread or Spread(), limit_clause(self.limit), ranks.n
        scored = f"SELECT *, {ranks.score} AS score FROM (\n{ranks.rows}\n)"
        best, shown = _best(scored, self.limit), ranks.shown
        if self.documents or spread.dispersion or spread.min_documents > 1:
            best = f"FROM {self._with_spread(session, entry, ranks, scored, spread)}"
            shown += ", documents" * (self.documents or spread.dispersion)
        return session.stream(
            f"""SELECT {ranks.label}, {shown}{ranks.after}{", dp" * spread.dispersion}
            FROM (\n{spelled(vocabulary, best, key(n), ranks.label)}\n)
            ORDER BY score DESC, {ranks.label} {limit}"""
        )

    def _with_spread(
        self, session: Session, entry: Entry, ranks: "Ranks", scored: str, spread: "Spread"
    ) -> str:
        """A table of the best rows that are in enough documents, among as few as must be tried."""
        names, documents = columns(key(ranks.n)), DOCUMENTS.of(entry)
        chosen = selection.in_selection(ranks.documents, "id")
        # Gries's DP is half the sum of |v - s| over all documents, where s sums to one.
        dp = f"(1 + {exact_sum('abs(uses / count - size) - size')}) / 2"
        pool = self.limit and self.limit * (4 if spread.min_documents > 1 else 1)
        while True:
            session.temporary("best", _best(scored, pool))
            session.temporary(
                "spread",
                f"""WITH sizes AS (
                SELECT id AS document, tokens / sum(tokens) OVER () AS size
                FROM {documents} WHERE {chosen}
                ),
                uses AS (
                SELECT {names}, document, count(*) AS uses
                FROM (\n{ranks.places}\n)
                SEMI JOIN best USING ({names})
                GROUP BY ALL
                ),
                found AS (
                SELECT {names}, count(*) AS documents, greatest({dp}, 0) AS dp
                FROM (SELECT *, sum(uses) OVER (PARTITION BY {names}) AS count FROM uses)
                JOIN sizes USING (document)
                GROUP BY ALL
                )
                SELECT best.*, coalesce(documents, 0) AS documents, dp
                FROM best
                LEFT JOIN found USING ({names})
                WHERE coalesce(documents, 0) >= {spread.min_documents}""",
            )
            tried, kept = session.rows("SELECT (SELECT count(*) FROM best), count(*) FROM spread")[
                0
            ]
            if not pool or tried < pool or kept >= (self.limit or 0):
                return "spread"
            pool *= 100


class Ranks(NamedTuple):
    """What is ranked: `rows` with the key of an n-gram, by a `score`."""

    n: int
    rows: str
    score: str
    shown: str
    places: str  # A query for the key and `document` of each use.
    documents: str | None = None  # The selection that those are in.
    label: str = "ngram"
    after: str = ""  # Columns that follow `documents`.


class Spread(NamedTuple):
    dispersion: bool = False
    min_documents: int = 0


def _best(scored: str, limit: int | None) -> str:
    """Only the rows that can be shown are spelled. Ties sort by their text, so all are kept."""
    if not limit:
        return scored
    least = f"SELECT min(score) FROM (SELECT score FROM scored ORDER BY score DESC LIMIT {limit})"
    return with_steps({"scored": scored}, f"FROM scored WHERE score >= ({least})")


def _without_phrases(
    session: Session, vocabulary: str, phrases: list[list[str]], names: list[str]
) -> Iterator[str]:
    # Not by `look_up`, which caches under the vocabulary's name: this may be a temporary table.
    session.temporary(
        "stop_phrases",
        f"""SELECT list(coalesce(id, {ABSENT}) ORDER BY place DESC) AS ids
        FROM (
        SELECT phrase, unnest(words) AS word, generate_subscripts(words, 1) AS place FROM phrases
        )
        LEFT JOIN {vocabulary} USING (word)
        GROUP BY phrase""",
        phrases=pa.table({"phrase": range(len(phrases)), "words": phrases}),
    )
    for length in sorted(set(map(len, phrases))):
        for first in range(len(names) - length + 1):
            yield f"[{columns(names[first : first + length])}] NOT IN (FROM stop_phrases)"
