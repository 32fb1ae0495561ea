"""Lists of n-grams, best first: what they leave out, and how they are cut and spelled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from ngramdb.commands.groups import RankingOptions
from ngramdb.runtime.arrays import strings
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, UNKNOWN, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.ngrams import spelled
from ngramdb.store.sql import exact_sum, limit_clause, literal, with_steps
from ngramdb.store.tables import DOCUMENTS
from ngramdb.text.wordlists import read_stop_list


class Ranks(NamedTuple):
    """What is ranked, as pieces of SQL."""

    n: int
    rows: str  # A query that has the key of each n-gram.
    score: str  # An expression on those rows. The highest comes first.
    shown: list[str]  # The columns that follow the spelled n-gram.
    places: str  # A query for the key and `document` of each use.
    documents: str | None = None  # The selection that those are in.
    label: str = "ngram"  # The name of the column that spells the n-gram.
    shown_last: tuple[str, ...] = ()  # The columns that follow `documents`.
    spelling: str | None = None  # A vocabulary to show the keys by, if not as their words are.


@dataclass(frozen=True)
class Listing:
    """Makes the list of one call of `top`, `keywords`, `collocations` or `collocates`."""

    session: Session
    entry: Entry
    options: RankingOptions

    @property
    def limits(self) -> dict[str, object]:
        """The options that can leave a list empty, by name. Those not in use are false."""
        return {"where": self.options.where, "stop_words": self.options.stop_words is not None}

    @cached_property
    def _stop_list(self) -> list[list[str]]:
        """Each entry's tokens. The list may come from a pipe, which can be read only once."""
        if self.options.stop_words is None:
            return []
        return read_stop_list(self.options.stop_words, self.entry.settings, self.session.path)

    def allowed(self, vocabulary: str, names: list[str]) -> str:
        """A condition that none of the named columns holds a word or phrase that is left out."""
        reasons, tables = [], {}
        punctuation = self.entry.settings.rules.punctuation
        if punctuation and not self.options.punctuation:
            reasons.append(f"(id > {UNKNOWN} AND regexp_full_match(word, {literal(punctuation)}))")
        if self._stop_list:
            words = [tokens[0] for tokens in self._stop_list if len(tokens) == 1]
            tables["stop_words"] = pa.table({"word": strings(words)})
            reasons.append("word IN (SELECT word FROM stop_words)")
        if not reasons or not names:
            return "true"
        self.session.temporary(
            "left_out", f"SELECT id FROM {vocabulary} WHERE {' OR '.join(reasons)}", **tables
        )
        conditions = [f"{name} NOT IN (SELECT id FROM left_out)" for name in names]
        if phrases := [tokens for tokens in self._stop_list if 1 < len(tokens) <= len(names)]:
            conditions += _without_phrases(self.session, vocabulary, phrases, names)
        return " AND ".join(conditions)

    def allowed_forms(self, forms: str) -> str:
        """A condition that the form with the key `w0` holds no stop word, and no stop phrase."""
        if not self._stop_list:
            return "true"
        stops = strings([f" {' '.join(tokens)} " for tokens in self._stop_list])
        self.session.temporary(
            "left_out",
            f"SELECT id FROM {forms} SEMI JOIN stops ON contains(' ' || word || ' ', stop)",
            stops=pa.table({"stop": stops}),
        )
        return "w0 NOT IN (SELECT id FROM left_out)"

    def ranked(
        self,
        vocabulary: str,
        ranks: Ranks,
        limit: int | None,
        *,
        dispersion: bool = False,
        min_documents: int = 0,
        groups: str | None = None,
    ) -> Iterator[pa.Table]:
        """The best `limit` rows, spelled from `vocabulary`, that are in `min_documents` documents.

        `dispersion` adds the column `dp`. That is over documents, unless `groups` names a table
        with each document's `id`, `tokens` and `value`: then those with one value are one part.
        """
        cut = limit_clause(limit)
        scored = f"SELECT *, {ranks.score} AS score FROM (\n{ranks.rows}\n)"
        shows_documents = self.options.documents or dispersion
        if shows_documents or min_documents > 1:
            best = f"FROM {self._with_spread(ranks, scored, limit or 0, min_documents, groups)}"
        else:
            best = _best(scored, limit)
        shown = [ranks.label, *ranks.shown]
        if shows_documents:
            shown.append("documents")
        shown += ranks.shown_last
        if dispersion:
            shown.append("dp")
        if groups:
            shown.append("groups")
        return self.session.stream(
            f"""SELECT {columns(shown)}
            FROM (\n{spelled(ranks.spelling or vocabulary, best, key(ranks.n), ranks.label)}\n)
            ORDER BY score DESC, {ranks.label} {cut}"""
        )

    def _with_spread(
        self, ranks: Ranks, scored: str, limit: int, min_documents: int, groups: str | None
    ) -> str:
        """A table of the best rows in enough documents, with `documents`, `groups` and `dp`.

        Documents are counted only for a pool of the best rows, which grows until enough are left.
        """
        session, names = self.session, columns(key(ranks.n))
        chosen = selection.in_selection(ranks.documents, "id")
        if groups:
            parts = f"""SELECT id AS document, dense_rank() OVER (ORDER BY value) AS part, tokens
                FROM {groups} WHERE {chosen}"""
            sizes = "SELECT part, sum(tokens) AS tokens FROM parts GROUP BY part"
            uses = f"""SELECT {names}, part, sum(uses) AS uses, count(*) AS documents
                FROM in_documents JOIN parts USING (document) GROUP BY ALL"""
        else:
            parts = f"SELECT id AS part, tokens FROM {DOCUMENTS.of(self.entry)} WHERE {chosen}"
            sizes = "FROM parts"
            uses = f"SELECT {names}, document AS part, uses, 1 AS documents FROM in_documents"
        # Gries's DP is half the sum of |v - s| over all parts, where s sums to one.
        dp = f"(1 + {exact_sum('abs(uses / count - size) - size')}) / 2"
        pool = 4 * limit if min_documents > 1 else limit
        while True:
            session.temporary("best", _best(scored, pool))
            session.temporary(
                "spread",
                f"""WITH parts AS (\n{parts}\n),
                sizes AS (SELECT part, tokens / sum(tokens) OVER () AS size FROM ({sizes})),
                in_documents AS (
                SELECT {names}, document, count(*) AS uses
                FROM (\n{ranks.places}\n)
                SEMI JOIN best USING ({names})
                GROUP BY ALL
                ),
                uses AS (\n{uses}\n),
                found AS (
                SELECT {names}, sum(documents)::BIGINT AS documents, count(*) AS groups,
                greatest({dp}, 0) AS dp
                FROM (SELECT *, sum(uses) OVER (PARTITION BY {names}) AS count FROM uses)
                JOIN sizes USING (part)
                GROUP BY ALL
                )
                SELECT best.*, coalesce(documents, 0) AS documents, groups, dp
                FROM best
                LEFT JOIN found USING ({names})
                WHERE coalesce(documents, 0) >= {min_documents}""",
            )
            [(tried, kept)] = session.rows(
                "SELECT (FROM best SELECT count(*)), count(*) FROM spread"
            )
            if not pool or tried < pool or kept >= limit:
                return "spread"
            pool *= 100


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
