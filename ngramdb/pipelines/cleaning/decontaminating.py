"""The job of `decontaminate`: remove or cut the records that share an n-gram with a corpus."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.pipelines import Decontaminate
from ngramdb.errors import CorpusError, check_whole
from ngramdb.pipelines.cleaning import judgements
from ngramdb.pipelines.cleaning.corpus_index import CorpusIndex
from ngramdb.pipelines.cleaning.cutting import MAX_CUTTINGS, without_ngrams
from ngramdb.pipelines.cleaning.judgements import Judgements
from ngramdb.pipelines.cleaning.record_tokens import record_tokens
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Rank, Verdict
from ngramdb.runtime.arrays import Flags, Ints, strings
from ngramdb.runtime.limits import MAX_SHARED_NGRAM
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import DOCUMENTS, SENTENCES, WORDS
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens
from ngramdb.version import __version__

log = logging.getLogger("ngramdb")

_REASON = "overlap"
_NOWHERE = -1


class DecontaminatingJob:
    """Holds records against the corpus of an `entry`. `Job` explains its members."""

    command = "decontaminate"
    added = ()
    needs_all_input = False
    summary = staticmethod(judgements.summary)

    def __init__(self, session: Session, entry: Entry, options: Decontaminate) -> None:
        entry.require_sentences(self.command)
        check_whole("`n`", options.n, 1, MAX_SHARED_NGRAM)
        if not entry.tokens:
            raise CorpusError(f"corpus '{entry.name}' has no tokens to look for.")
        self._session, self._entry, self._options = session, entry, options
        self.explaining = judgements.explaining_fields(options.prefix)
        self.threads = session.threads
        self._warn_of_short_documents()

    def recipe(self, reading: tuple[object, ...]) -> str:
        entry, options = self._entry, self._options
        contents = [
            self._session.value(f"SELECT sum(hash({columns})) FROM {table.of(entry)}")
            for table, columns in (
                (WORDS, "id, word"),
                (DOCUMENTS, "id, name"),
                (SENTENCES, "document, position, ids"),
            )
        ]
        corpus = entry.settings, entry.settings.definition, contents
        return repr((__version__, self.command, options.n, options.cut, reading, corpus))

    def examiner(self, size: int, scratch: Path, is_sent: bool) -> "_Searching":
        entry, options = self._entry, self._options
        index = CorpusIndex.build(self._session, entry, options.n, scratch / "corpus")
        return _Searching(index, entry.settings, options.cut, options.prefix)

    def decide(self, saved: SavedFindings, names: Sequence[str]) -> list[Rank]:
        return []  # Each record is judged by itself.

    def _warn_of_short_documents(self) -> None:
        """A short question would otherwise seem to have been looked for."""
        entry, n = self._entry, self._options.n
        short = self._session.value(
            f"SELECT count(*) FROM {DOCUMENTS.of(entry)} WHERE tokens BETWEEN 1 AND {n - 1}"
        )
        if short:
            log.warning(
                "Of the corpus's %s documents, %s under %d tokens, and will not be found inside a "
                "longer record. Lower `n` to find them.",
                f"{entry.documents:,}",
                "1 has" if short == 1 else f"{short:,} have",
                n,
            )


@dataclass(frozen=True)
class _Searching:
    """An `Examiner` whose findings are `Judgements`. If it `cuts`, it keeps what it can."""

    index: CorpusIndex
    settings: Settings
    cuts: bool
    prefix: str

    def examine(self, texts: pa.Array) -> pa.RecordBatch:
        tokens = record_tokens(texts, self.settings)
        place = self._first_shared(tokens)
        is_removed = place != _NOWHERE
        rests = pa.nulls(len(texts), pa.string())
        if self.cuts and is_removed.any():
            rests = pc.replace_with_mask(rests, is_removed, self._rests(texts.filter(is_removed)))
            is_removed &= rests.is_null().to_numpy(zero_copy_only=False)
        nothing = pa.nulls(len(texts), pa.string())
        sources = pc.replace_with_mask(nothing, is_removed, self.index.names_at(place[is_removed]))
        reasons = pc.if_else(is_removed, _REASON, nothing)
        return Judgements(tokens.lengths, reasons, sources, rests).as_findings()

    def verdict(
        self, findings: pa.RecordBatch, shard: int, first: int, cuts: Sequence[Rank]
    ) -> Verdict:
        return judgements.verdict_on(findings, self.prefix)

    def _first_shared(self, tokens: Tokens) -> Ints:
        """For each record, where the corpus has the first thing that the two share."""
        place = np.full(len(tokens.lengths), _NOWHERE)
        for shared in (self.index.whole_records(tokens), self.index.ngrams(tokens)):
            records, firsts = np.unique(tokens.sentence_of(shared.starts), return_index=True)
            place[records] = shared.places[firsts]
        return place

    def _rests(self, texts: pa.Array) -> pa.Array:
        """What is left of each text once it shares nothing; null where that is no token."""
        rests: list[str | None] = [None] * len(texts)
        rows = np.arange(len(texts))
        for _ in range(MAX_CUTTINGS + 1):
            tokens = record_tokens(texts, self.settings)
            is_clean: Flags = (self._first_shared(tokens) == _NOWHERE) & (tokens.lengths > 0)
            for row, text in zip(rows[is_clean], texts.filter(is_clean).to_pylist(), strict=True):
                rests[row] = text
            can_be_cut = ~is_clean & (tokens.lengths >= self.index.n)
            if not can_be_cut.any():
                break
            rows, tokens = rows[can_be_cut], tokens.only(can_be_cut)
            starts, n = self.index.ngrams(tokens).starts, self.index.n
            texts = without_ngrams(texts.filter(can_be_cut), tokens, starts, n, self.settings)
        return strings(rests)
