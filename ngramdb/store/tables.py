"""The private tables, as relations and writes that are always of one corpus."""

from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store.connection.session import Session

# The memory to allow for each deleted row: ten times what it takes, as a corpus has many tables.
BYTES_PER_DELETED_ROW = 20


class Owner(Protocol):
    """A corpus, or whatever else says whose rows are meant."""

    @property
    def id(self) -> int | str:
        """A corpus's id, or SQL that gives it."""


@dataclass(frozen=True)
class Table:
    """A private table, which is read and written one corpus at a time."""

    name: str
    live: str = ""  # A condition on the rows that readers see.

    def of(self, corpus: Owner, columns: str = "*") -> str:
        """A subquery for the corpus's rows."""
        return f"(SELECT {columns} FROM {self.name} t WHERE t.corpus = {corpus.id}{self.live})"

    def insert(self, session: Session, corpus: Owner, select: str, /, **values: Any) -> None:
        """Add the rows of a query as the corpus's. `values` are the data that it names."""
        rows = f"SELECT {corpus.id} AS corpus, * FROM (\n{select}\n)"
        session.run(f"INSERT INTO {self.name} BY NAME\n{rows}", **values)

    def update(
        self, session: Session, corpus: Owner, changes: str, where: str, /, **values: Any
    ) -> None:
        """Make the `changes`, a SET clause, to those of the corpus's rows that fit `where`."""
        ours = f"corpus = {corpus.id} AND {where}"
        session.run(f"UPDATE {self.name} SET {changes}\nWHERE {ours}", **values)

    def update_each(
        self, session: Session, corpus: Owner, assignments: str, changes: pa.Table
    ) -> None:
        """Update the row with each `id` in `changes`, whose other columns `assignments` may use."""
        session.run(
            f"""UPDATE {self.name} t SET {assignments}
            FROM changes
            WHERE t.corpus = {corpus.id} AND t.id = changes.id""",
            changes=changes,
        )

    def delete(
        self, session: Session, corpus: Owner, where: str = "true", /, **values: Any
    ) -> None:
        """Delete those of the corpus's rows that fit `where`."""
        session.run(f"DELETE FROM {self.name} WHERE corpus = {corpus.id} AND {where}", **values)

    def clear(self, session: Session, corpus: Owner) -> None:
        """DuckDB holds deletes in memory, so too many are avoided by copying the other rows."""
        ours = session.value(f"SELECT count(*) FROM {self.name} WHERE corpus = {corpus.id}")
        if ours * BYTES_PER_DELETED_ROW < session.memory:
            self.delete(session, corpus)
            return
        definition = session.value(
            f"""SELECT sql FROM duckdb_tables()
            WHERE database_name = current_database() AND schema_name = 'main'
            AND table_name = '{self.name}'"""
        )
        session.run(f"ALTER TABLE {self.name} RENAME TO _cleared")
        session.run(definition)
        session.run(f"INSERT INTO {self.name} FROM _cleared WHERE corpus <> {corpus.id}")
        session.run("DROP TABLE _cleared")


class _Words(Table):
    def of(self, corpus: Owner, columns: str = "*") -> str:
        layer = _layer_of(corpus)
        return LABELS[layer].of(corpus, columns) if layer else super().of(corpus, columns)


class _Sentences(Table):
    def of(self, corpus: Owner, columns: str = "*") -> str:
        if not (layer := _layer_of(corpus)):
            return super().of(corpus, columns)
        rows = super().of(corpus, f"* REPLACE ({layer} AS ids, NULL::TEXT AS text)")
        return f"(SELECT {columns} FROM {rows} WHERE ids IS NOT NULL)"


def _layer_of(corpus: Owner) -> str | None:
    """A corpus that is seen through a layer has that layer's labels for its words."""
    return getattr(corpus, "layer", None)


CORPORA = "_corpora"
REVISION = "_revision"
WORDS = _Words("_words")
LABELS = {
    "lemma": Table("_lemmas"),
    "pos": Table("_tags"),
    "xpos": Table("_xpos_tags"),
    "feats": Table("_features"),
    "deprel": Table("_relations"),
}
SOURCES = Table("_sources")
DOCUMENTS = Table("_documents")
SENTENCES = _Sentences("_sentences")
SPECTRA = Table("_spectra", " AND dropped IS NULL")
UNPRUNED_SPECTRA = Table("_spectra")  # With further rows, for the n-grams that were dropped.
DROPPED = Table("_dropped")
USES = Table("_uses")
LENGTHS = Table("_lengths")
ARPA_LINES = Table("_arpa")
# An update leaves the rows that it replaces in these, retired.
COUNTS = {n: Table(f"_counts_{n}", " AND NOT retired") for n in range(1, MAX_ORDER + 1)}
COUNTS_AND_RETIRED = {n: Table(table.name) for n, table in COUNTS.items()}

ALL = [
    WORDS,
    *LABELS.values(),
    SOURCES,
    DOCUMENTS,
    SENTENCES,
    USES,
    LENGTHS,
    SPECTRA,
    DROPPED,
    ARPA_LINES,
    *COUNTS.values(),
]
