"""Keep the lines or records of a file that a model finds likeliest."""

import logging
import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.arrays import Flags, Floats, strings
from ngramdb.errors import InputError, OptionError, UsageError
from ngramdb.files.paths import BINARY_SUFFIXES, StrPath, printable_path
from ngramdb.files.reading import File
from ngramdb.limits import MAX_LINE_BYTES, MAX_RECORD_BYTES
from ngramdb.models.scorer import Scorer
from ngramdb.models.scoring import by_unit, nats
from ngramdb.models.texts import SCORING_CHARACTERS
from ngramdb.passages import Passages
from ngramdb.readers.json_lines import JSON_LINES, json_text
from ngramdb.readers.metadata import field_name
from ngramdb.readers.registry import PLAIN_TEXT, reader_for
from ngramdb.threads.calls import report
from ngramdb.threads.prefetch import prefetch
from ngramdb.tokenizers.sentences import Batch, SentenceReader
from ngramdb.tokenizers.settings import Settings

log = logging.getLogger("ngramdb")


def filter_lines(
    models: Sequence[Scorer],
    files: list[File],
    max_perplexity: float | None,
    keep: float | None,
    output: StrPath | None,
    spill: Path | None,
) -> Iterator[list[str]]:
    """The kept lines, each as it was read. A second model's cross-entropy is subtracted."""
    if (max_perplexity is None) == (keep is None):
        raise UsageError("give one of `max_perplexity` and `keep`.")
    if keep is not None and not 0 < keep <= 1:
        raise OptionError(f"`keep` is a share, above 0 and at most 1, not {keep}.")
    if max_perplexity is not None and not max_perplexity > 0:
        raise OptionError(f"`max_perplexity` must be above 0, not {max_perplexity}.")
    if len(files) != 1 or reader_for(files[0]) not in (PLAIN_TEXT, JSON_LINES):
        raise InputError("filter takes one file, of plain text or JSON Lines.")
    if output is not None:
        _check_name(output, files[0])

    scored, kept, total = _scored_lines(models, files[0]), 0, 0
    if max_perplexity is not None:
        chosen = ((raw, mean < math.log(max_perplexity)) for raw, mean in scored)
    for raw, is_kept in chosen if keep is None else _best(scored, keep, spill):
        kept, total = kept + int(is_kept.sum()), total + len(raw)
        yield raw.filter(is_kept).to_pylist()
    log.info("Kept %s of the %s lines that have tokens.", f"{kept:,}", f"{total:,}")


def _check_name(output: StrPath, file: File) -> None:
    """The lines pass through unchanged, so the name must not promise another format."""
    named = File(None, printable_path(output))
    if named.suffix in BINARY_SUFFIXES or reader_for(named) not in (PLAIN_TEXT, reader_for(file)):
        is_json = reader_for(file) is JSON_LINES
        kind, suffix = ("JSON Lines", ".jsonl") if is_json else ("plain text", ".txt")
        raise OptionError(
            f"filter keeps {file} as {kind}, which is not the format of '{named.name}'. "
            f"End the name in {suffix}."
        )


def _best(
    scored: Iterator[tuple[pa.Array, Floats]], share: float, spill: Path | None
) -> Iterator[tuple[pa.Array, Flags]]:
    """The best share is known only at the end, so the lines wait on disk."""
    means = [np.zeros(0)]
    with tempfile.TemporaryFile(dir=spill) as waiting:
        with pa.ipc.new_stream(waiting, pa.schema([("raw", pa.string())])) as writer:
            for raw, mean in scored:
                writer.write_batch(pa.record_batch({"raw": raw}))
                means.append(mean)
        ranked = np.argsort(np.concatenate(means), kind="stable")
        is_kept = np.zeros(len(ranked), bool)
        is_kept[ranked[: max(1, round(share * len(ranked)))]] = True
        waiting.seek(0)
        for batch in pa.ipc.open_stream(waiting):
            yield batch["raw"], is_kept[: len(batch)]
            is_kept = is_kept[len(batch) :]


def _scored_lines(models: Sequence[Scorer], file: File) -> Iterator[tuple[pa.Array, Floats]]:
    """The lines that have tokens, and their cross-entropies."""
    for first, raw, batch in prefetch(_read(file, models[0].settings)):
        if file.size:
            report("Filtering", file.bytes_read / file.size)
        size, units = len(raw), batch.document - first
        own, *others = (
            by_unit(model.scores_of(batch.tokens).sums(), units, size) for model in models
        )
        mean, filled = nats(own["log10"], own["tokens"]), np.flatnonzero(own["tokens"])
        for other in others:  # A line that the model rules out is last, whatever the other says.
            mean -= np.where(np.isinf(mean), 0, nats(other["log10"], other["tokens"]))
        yield raw.take(filled), mean[filled]


def _read(file: File, settings: Settings) -> Iterator[tuple[int, pa.Array, Batch]]:
    """Batches in which each line is a document, with the first one's number and their raw text."""
    is_json, column = reader_for(file) is JSON_LINES, field_name(file.text_column or "text")
    origin = str(file)
    raw: list[str] = []
    first = 0

    def passages() -> Iterator[Passages]:
        lines = file.lines(MAX_RECORD_BYTES if is_json else MAX_LINE_BYTES, raw=True)
        for index, line in enumerate(lines, 1):
            raw.append(line)
            if is_json and line.strip():
                line = json_text(line, column, f"{origin}, line {index}")
            yield Passages([settings.rules.clean(line.rstrip("\r\n"), origin)], [file.name], ["{}"])

    for batch in SentenceReader(settings).read(passages(), SCORING_CHARACTERS, whole=True):
        size = batch.documents.num_rows
        yield first, strings(raw[:size]), batch
        del raw[:size]
        first += size
