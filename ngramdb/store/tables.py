"""The private tables, as relations and writes that are always of one corpus."""

from dataclasses import dataclass
from typing import Any, Protocol

from ngramdb.limits import MAX_ORDER
from ngramdb.store.session import Session


class Owner(Protocol):
    @property
    def id(self) -> int | str:
        """A corpus's id, or SQL that gives it."""


@dataclass(frozen=True)
class Table:
    name: str
    live: str = ""  # A condition on the rows that readers see.

    def of(self, corpus: Owner, columns: str = "*") -> str:
        return f"(SELECT {columns} FROM {self.name} t WHERE t.corpus = {corpus.id}{self.live})"

    def insert(self, session: Session, corpus: Owner, select: str, /, **values: Any) -> None:
        rows = f"SELECT {corpus.id} AS corpus, * FROM (\n{select}\n)"
        session.run(f"INSERT INTO {self.name} BY NAME\n{rows}", **values)

    def update(
        self, session: Session, corpus: Owner, changes: str, where: str, /, **values: Any
    ) -> None:
        ours = f"corpus = {corpus.id} AND {where}"
        session.run(f"UPDATE {self.name} SET {changes}\nWHERE {ours}", **values)

    def delete(
        self, session: Session, corpus: Owner, where: str = "true", /, **values: Any
    ) -> None:
        session.run(f"DELETE FROM {self.name} WHERE corpus = {corpus.id} AND {where}", **values)


CORPORA = "_corpora"
WORDS = Table("_words")
SOURCES = Table("_sources")
DOCUMENTS = Table("_documents")
SENTENCES = Table("_sentences")
SPECTRA = Table("_spectra")
ARPA_LINES = Table("_arpa")
# An update leaves the rows that it replaces in these, retired.
COUNTS = {n: Table(f"_counts_{n}", " AND NOT retired") for n in range(1, MAX_ORDER + 1)}
RETIRED = {n: Table(table.name, " AND retired") for n, table in COUNTS.items()}

ALL = [WORDS, SOURCES, DOCUMENTS, SENTENCES, SPECTRA, ARPA_LINES, *COUNTS.values()]
