"""Keep the lines or records of a file that a model finds likeliest."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.arrays import strings
from ngramdb.errors import InputError, OptionError, UsageError
from ngramdb.files.paths import BINARY_SUFFIXES, StrPath, printable_path
from ngramdb.files.reading import File
from ngramdb.inputs import Input, Passages
from ngramdb.limits import MAX_LINE_BYTES, MAX_RECORD_BYTES
from ngramdb.models.mixture import Mixture, resolve
from ngramdb.models.recipe import Recipe
from ngramdb.models.scoring import by_unit, nats, score_batch
from ngramdb.models.texts import SCORING_CHARACTERS
from ngramdb.readers.json_lines import JSON_LINES, json_text
from ngramdb.readers.metadata import field_name
from ngramdb.readers.registry import PLAIN_TEXT, reader_for
from ngramdb.store.session import Session
from ngramdb.store.sql import number
from ngramdb.threads.calls import report
from ngramdb.threads.prefetch import prefetch
from ngramdb.tokenizers.sentences import Batch, SentenceReader
from ngramdb.tokenizers.settings import Settings

log = logging.getLogger("ngramdb")


def filter_lines(
    session: Session,
    recipe: Recipe,
    given: Input,
    max_perplexity: float | None,
    keep: float | None,
    against: str | None,
    output: StrPath | None,
) -> Iterator[list[str]]:
    """The kept lines, each as it was read, with its line end."""
    if (max_perplexity is None) == (keep is None):
        raise UsageError("give one of `max_perplexity` and `keep`.")
    if keep is not None and not 0 < keep <= 1:
        raise OptionError(f"`keep` is a share, above 0 and at most 1, not {keep}.")
    if max_perplexity is not None and not max_perplexity > 0:
        raise OptionError(f"`max_perplexity` must be above 0, not {max_perplexity}.")
    recipe.require_distribution("filter")
    files = given.files(session.path)
    if len(files) != 1 or reader_for(files[0]) not in (PLAIN_TEXT, JSON_LINES):
        raise InputError("filter takes one file, of plain text or JSON Lines.")
    if output is not None:
        _check_name(output, files[0])

    scored = _scored_lines(_models(session, recipe, against), files[0])
    kept = total = 0
    if max_perplexity is not None:
        most = number(min(math.log(max_perplexity), 1e300))
        for lines in scored:
            part = session.table(
                f"SELECT raw FROM lines WHERE nats < {most} ORDER BY line", lines=lines
            )
            kept, total = kept + part.num_rows, total + lines.num_rows
            yield part["raw"].to_pylist()
    else:
        # The best share is known only at the end, so the lines wait in DuckDB, which can spill.
        session.temporary("waiting", "SELECT 0::BIGINT AS line, '' AS raw, 0e0 AS nats LIMIT 0")
        for lines in scored:
            session.run("INSERT INTO waiting FROM lines", lines=lines)
            total += lines.num_rows
        kept = min(total, max(1, round((keep or 0) * total)))
        for part in session.stream(
            f"""SELECT raw FROM waiting
            SEMI JOIN (
            SELECT line FROM waiting QUALIFY row_number() OVER (ORDER BY nats, line) <= {kept}
            ) USING (line)
            ORDER BY line""",
            rows=8192,
        ):
            yield part["raw"].to_pylist()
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


def _models(session: Session, recipe: Recipe, against: str | None) -> list[Mixture]:
    """The model, and the one to subtract, over one vocabulary so that neither gains by its size."""
    if against is None:
        return [resolve(session, recipe)]
    joint = resolve(session, recipe.beside(recipe.method, against))
    return [replace(joint, parts=joint.parts[:-1]), joint.only(-1)]


def _scored_lines(models: list[Mixture], file: File) -> Iterator[pa.Table]:
    """The `line` number, `raw` text and `nats` of the lines that have tokens."""
    for first, raw, batch in prefetch(_read(file, models[0].settings)):
        if file.size:
            report("Filtering", file.bytes_read / file.size)
        size, units = len(raw), batch.document - first
        own, *others = (by_unit(score_batch(model, batch).sums(), units, size) for model in models)
        mean, filled = nats(own["log10"], own["tokens"]), np.flatnonzero(own["tokens"])
        for other in others:  # A line that the model rules out is last, whatever the other says.
            mean -= np.where(np.isinf(mean), 0, nats(other["log10"], other["tokens"]))
        yield pa.table({"line": first + filled, "raw": raw.take(filled), "nats": mean[filled]})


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
