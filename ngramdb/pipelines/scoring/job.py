"""The job of `annotate` and `filter`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.models.documents import Totals, totals_of
from ngramdb.models.parcel import Parcel
from ngramdb.models.scorer import Scorer
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Rank, Verdict
from ngramdb.pipelines.scoring import ranking
from ngramdb.pipelines.scoring.criteria import Criterion
from ngramdb.pipelines.scoring.judges import Judges
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.version import __version__

_SCORES = pa.schema({"log10": pa.float64(), "tokens": pa.int64(), "oov": pa.int64()})


class ScoringJob:
    """Scores records with the `judges`' models, for a `criterion`. `Job` explains its members."""

    def __init__(self, criterion: Criterion, judges: Judges) -> None:
        self._criterion, self._judges = criterion, judges
        self.command, self.summary = criterion.command, criterion.summary
        self.added, self.explaining = criterion.added, criterion.explaining
        self.needs_all_input, self.threads = criterion.is_ranked, judges.threads

    def recipe(self, reading: tuple[object, ...]) -> str:
        recipe = repr((__version__, self._criterion, reading, self._judges.identity()))
        if self.added and isinstance(self._judges.settings.rules, Subwords):
            recipe += " Unknown pieces count in oov."  # Shards without this have other numbers.
        return recipe

    def examiner(self, size: int, scratch: Path, is_sent: bool) -> "_Scoring":
        if is_sent:
            return _Scoring(self._criterion, self._judges.parcels(scratch))
        return _Scoring(self._criterion, self._judges.scorers(size, scratch))

    def decide(self, saved: SavedFindings, names: Sequence[str]) -> list[Rank]:
        return ranking.cuts(saved, len(names), self._criterion.cuts)


@dataclass
class _Scoring:
    """An `Examiner` whose findings are scores."""

    criterion: Criterion
    models: Sequence[Scorer | Parcel]

    def examine(self, texts: pa.Array) -> pa.RecordBatch:
        totals = Totals(np.zeros(0), *np.zeros((2, 0), np.int64))
        if len(texts):
            totals = totals_of(self._scorers, texts)
        return pa.record_batch(list(totals), _SCORES)

    def verdict(
        self, findings: pa.RecordBatch, shard: int, first: int, cuts: Sequence[Rank]
    ) -> Verdict:
        totals = ranking.totals_in(findings)
        return self.criterion.verdict(totals, ranking.parts_of(totals.nats, shard, first, cuts))

    @cached_property
    def _scorers(self) -> list[Scorer]:
        return [_on_one_thread(each) if isinstance(each, Parcel) else each for each in self.models]


def _on_one_thread(parcel: Parcel) -> Scorer:
    """The model as an executor opens it. Spark gives a task one core."""
    model = parcel.open()
    model.threads = 1
    return model
