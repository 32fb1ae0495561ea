"""The job of `dedup`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import ReadingOptions
from ngramdb.commands.pipelines import Dedup
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.pipelines.cleaning import judgements
from ngramdb.pipelines.cleaning.record_tokens import record_tokens
from ngramdb.pipelines.dedup.exact import remove_exact_copies
from ngramdb.pipelines.dedup.ledger import Ledger
from ngramdb.pipelines.dedup.near import remove_near_copies
from ngramdb.pipelines.dedup.spelled import spelled
from ngramdb.pipelines.dedup.substring import Substrings
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Rank, Verdict
from ngramdb.store.connection.session import Session
from ngramdb.text.settings import Settings
from ngramdb.version import __version__

DEFAULT_THRESHOLD = 0.8
LEAST_THRESHOLD = 0.1
MAX_SUBSTRING = 1_000_000


class DedupJob:
    """Holds records against those before them. `Job` explains its members."""

    command = "dedup"
    added = ()
    needs_all_input = True
    summary = staticmethod(judgements.summary)

    def __init__(self, session: Session, options: Dedup) -> None:
        _check(options)
        self._session, self._options = session, options
        self._threshold = DEFAULT_THRESHOLD if options.near is None else options.near
        # N-grams run across the ends of sentences, so there is no need to find those.
        reading = ReadingOptions(**values_of(options, ReadingOptions))
        self._settings = Settings.choose(replace(reading, sentences=options.sentences or "none"))
        self.explaining = judgements.explaining_fields(options.prefix)
        self.threads = session.threads

    def recipe(self, reading: tuple[object, ...]) -> str:
        options, settings = self._options, self._settings
        way = options.exact, self._threshold, options.substring
        return repr((__version__, self.command, way, reading, settings, settings.definition))

    def examiner(self, size: int, scratch: Path, is_sent: bool) -> "_Spelling":
        options = self._options
        return _Spelling(self._settings, options.substring is not None, options.prefix)

    def decide(self, saved: SavedFindings, names: Sequence[str]) -> list[Rank]:
        ledger, options = Ledger(saved, len(names)), self._options
        # Outside the call's transaction, DuckDB frees each table as soon as it is replaced.
        with self._session.aside() as session:
            remove_exact_copies(session, ledger, least_tokens=options.substring or 1)
            if options.substring is not None:
                Substrings(session, ledger, self._settings, options.substring).cut_all()
            elif not options.exact:
                remove_near_copies(session, ledger, self._threshold)
        ledger.save_judgements(names)
        return []


@dataclass(frozen=True)
class _Spelling:
    """An `Examiner` whose findings are each record's tokens and, if it `keeps_text`, its text.

    By the time of the verdict, `decide` has put `Judgements` in their place.
    """

    settings: Settings
    keeps_text: bool
    prefix: str

    def examine(self, texts: pa.Array) -> pa.RecordBatch:
        tokens = record_tokens(texts, self.settings)
        findings = {"tokens": tokens.lengths, "spelled": spelled(tokens)}
        if self.keeps_text:
            findings["text"] = texts.fill_null("")
        return pa.record_batch(findings)

    def verdict(
        self, findings: pa.RecordBatch, shard: int, first: int, cuts: Sequence[Rank]
    ) -> Verdict:
        return judgements.verdict_on(findings, self.prefix)


def _check(options: Dedup) -> None:
    if options.exact + (options.near is not None) + (options.substring is not None) > 1:
        raise UsageError("give only one of `exact`, `near` and `substring`.")
    if options.substring is not None:
        check_whole("`substring`", options.substring, 1, MAX_SUBSTRING)
    near = options.near
    is_number = isinstance(near, int | float) and not isinstance(near, bool)
    if near is not None and not (is_number and LEAST_THRESHOLD <= near <= 1):
        raise OptionError(
            f"`near` is a similarity from {LEAST_THRESHOLD} to 1, such as {DEFAULT_THRESHOLD}, "
            f"not {near!r}."
        )
