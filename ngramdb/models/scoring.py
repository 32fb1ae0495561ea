"""Score text: a row for each token, word, sentence, line or document, or one for the whole.

The model gives each token its probability. Sums of their logarithms are taken in the text's order,
so they do not depend on the threads.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.modelling import Score
from ngramdb.display.notebook import html_table
from ngramdb.errors import OptionError
from ngramdb.models.cache.batches import Stretch, stretches
from ngramdb.models.cache.formula import Cache
from ngramdb.models.direct_files import summed_blocks
from ngramdb.models.entropy import entropies
from ngramdb.models.record_fields import FIELDS, Documents, with_fields
from ngramdb.models.scorer import Scorer, Scores
from ngramdb.models.surprisal import token_rows, word_rows
from ngramdb.runtime.arrays import Flags, Ints, as_lists, as_numpy, offsets_of
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.ids import END, START
from ngramdb.text.input import Input
from ngramdb.text.sentences import Batch

UNITS = ("sentence", "line", "document", "token", "word")

_SUMMED = ("tokens", "oov", "log10")


@dataclass(frozen=True)
class Perplexity:
    """How well a model predicts a text. `tokens` includes the end markers."""

    sentences: int
    tokens: int
    oov: int
    zeros: int
    log10: float
    nats: float
    bits: float
    perplexity: float
    perplexity_known: float | None

    def _repr_html_(self) -> str:
        return html_table("Perplexity", asdict(self))


def nats(log10: Any, tokens: Any) -> Any:
    """Cross-entropy a token."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return (0 - log10) * math.log(10) / tokens


def perplexities(
    models: Sequence[Scorer], batches: Iterable[Batch], caches: Sequence[Cache | None]
) -> list[Perplexity]:
    """The text is read once for all the models. Their `caches` are of one size, or all None."""
    _require_probabilities(models)

    def totals(stretch: Stretch) -> list[list[Any]]:
        pairs = zip(models, caches, strict=True)
        return [_totals(stretch.scores(model, cache)) for model, cache in pairs]

    text = stretches(batches, models[0].settings, caches[0])
    summed = np.sum([*in_parallel(totals, text, models[0].threads)], axis=0)
    return [_perplexity(*each) for each in summed.tolist()]


def direct_perplexity(model: Scorer, text: Input, files: list[File]) -> Perplexity | None:
    """The same, if the model can read the text's `files` without its tokenizer."""
    _require_probabilities([model])
    if text.tagged or text.skip_bad:
        return None
    blocks = summed_blocks(model, files, _totals)
    return None if blocks is None else _perplexity(*np.sum(blocks, axis=0).tolist())


def _require_probabilities(models: Sequence[Scorer]) -> None:
    if not all(model.gives_probabilities for model in models):
        raise OptionError(
            "stupid-backoff gives scores, not probabilities, so it has no perplexity.\n"
            "Use score to rank texts with it, or choose another `smoothing`."
        )


def _totals(scores: Scores) -> list[Any]:
    log10, _, oov, offsets, _ = scores
    counts = len(offsets) - 1, len(oov), np.count_nonzero(oov), np.count_nonzero(log10 == -np.inf)
    return [np.add.reduceat(log10, offsets[:-1]).sum(), log10[~oov].sum(), *counts]


def _perplexity(log10: float, known: float, *counts: float) -> Perplexity:
    sentences, tokens, oov, zeros = map(int, counts)
    mean = nats(log10, tokens)
    of_known = float(exp(nats(known, tokens - oov))) if tokens > oov else None
    return Perplexity(
        sentences, tokens, oov, zeros, log10, mean, mean / math.log(2), float(exp(mean)), of_known
    )


def score(
    model: Scorer, batches: Iterable[Batch], options: Score, cache: Cache | None
) -> Iterator[pa.Table]:
    """A row for each of the text's units, with its record's fields, by the model and any cache."""
    return with_fields(unit_rows(model, batches, options, cache))


def unit_rows(
    model: Scorer, batches: Iterable[Batch], options: Score, cache: Cache | None
) -> Iterator[pa.Table]:
    """As `score`, but any fields are still JSON, in the column `FIELDS`."""
    per, start, end, entropy = options.per, options.start, options.end, options.entropy
    is_fine = per in ("token", "word")
    if entropy and not is_fine:
        raise OptionError("`entropy` needs `per='token'` or `per='word'`.")
    if entropy and cache is not None:
        raise OptionError("`entropy` is of a model without a `cache`. Leave one of the two out.")

    def work(stretch: Stretch) -> tuple[Batch, Scores]:
        return stretch.batch, stretch.scores(model, cache, start, end and per != "word", is_fine)

    def scored() -> Iterator[tuple[Batch, Scores, Ints]]:
        done, text = 0, stretches(batches, model.settings, cache)
        for batch, scores in in_parallel(work, text, model.threads):
            yield batch, scores, done + 1 + np.arange(len(batch.text))
            done += len(batch.text)

    def fine() -> Iterator[pa.Table]:
        documents, rows = Documents(), token_rows if per == "token" else word_rows
        for batch, scores, numbers in scored():
            documents.follow(batch)
            after = entropies(model, batch.tokens, start) if entropy else None
            yield rows(model.settings, batch, scores, after).table(numbers, batch, documents)

    if is_fine:
        return fine()
    if per == "document":
        units = _whole_documents(scored(), blank_log10(model, start, end))
    else:
        units = _lines(scored(), per == "line")
    return (_with_measures(rows, model.gives_probabilities) for rows in units)


def by_unit(sums: dict[str, Any], units: Ints, size: int) -> dict[str, Any]:
    """Sentences' sums, summed for each of so many units."""
    return {name: np.bincount(units, sums[name], size).astype(sums[name].dtype) for name in _SUMMED}


def blank_log10(model: Scorer, start: bool = True, end: bool = True) -> float | None:
    """The score of a document with no tokens, or None if such a document has none.

    CCNet's models score it as an empty sentence: the end marker alone. `start` and `end` say which
    markers are wanted.
    """
    if not (model.settings.follows_ccnet and model.settings.marked and end):
        return None
    probability = model.probability(END, [START] if start else [])
    return math.log10(probability) if probability else -math.inf


def score_blanks(sums: dict[str, Any], is_blank: Flags, log10: float | None) -> None:
    """Change the `sums` of the blank documents to one token of that `log10`, unless it is None."""
    if log10 is not None:
        sums["log10"][is_blank] = log10
        sums["tokens"][is_blank] = 1


def _lines(scored: Iterable[tuple[Batch, Scores, Ints]], by_line: bool) -> Iterator[pa.Table]:
    """A row for each sentence, or for each line."""
    documents = Documents()
    for batch, scores, numbers in scored:
        documents.follow(batch)
        document, line, text, sums = batch.document, batch.line, batch.text, scores.sums()
        if by_line:
            document, line = as_numpy(batch.lines["document"]), as_numpy(batch.lines["line"])
            units = np.searchsorted(document << 32 | line, batch.document << 32 | batch.line)
            text, sums = batch.lines["text"], by_unit(sums, units, len(line))
            numbers = _firsts(numbers, units, len(line))
        described = {"document": documents.names(document), "line": line, "sentence_id": numbers}
        yield pa.table(described | {"text": text} | sums | documents.fields(document))


def _whole_documents(
    scored: Iterable[tuple[Batch, Scores, Ints]], blank: float | None
) -> Iterator[pa.Table]:
    """Each batch's last document is held back, until it is known to have ended."""

    def joined(named: pa.Table, sentences: pa.Table) -> pa.Table:
        units, size = as_numpy(sentences["number"]) - first, len(named)
        rows = {name: _firsts(sentences[name], units, size) for name in ("line", "sentence_id")}
        texts = as_lists(
            sentences["text"].combine_chunks(), offsets_of(np.bincount(units, None, size))
        )
        sums = by_unit({name: as_numpy(sentences[name]) for name in _SUMMED}, units, size)
        score_blanks(sums, sums["tokens"] == 0, blank)
        rows |= {"text": pc.binary_join(texts, " ")} | sums
        return pa.table(dict(zip(named.column_names, named.columns, strict=True)) | rows)

    names, held, first = pa.table({}), [], 0
    for batch, scores, numbers in scored:
        fields = {FIELDS: batch.documents["metadata"]} if batch.among_records else {}
        begun = pa.table({"document": batch.document_names()} | fields)
        names = pa.concat_tables([names, begun]) if len(names) else begun
        rows = {"number": batch.document, "line": batch.line, "sentence_id": numbers}
        held.append(pa.table(rows | {"text": batch.text} | scores.sums()))
        if len(names) > 1:
            sentences = pa.concat_tables(held)
            ended = int(as_numpy(sentences["number"]).searchsorted(first + len(names) - 1))
            yield joined(names[: len(names) - 1], sentences[:ended])
            names, held, first = (
                names[len(names) - 1 :],
                [sentences[ended:]],
                first + len(names) - 1,
            )
    yield joined(names, pa.concat_tables(held))


def _firsts(values: Any, units: Ints, size: int) -> Any:
    """The value of each unit's first sentence, if it has one."""
    return pc.take(values, pc.index_in(np.arange(size), pa.array(units, pa.int64())))


def _with_measures(rows: pa.Table, has_perplexity: bool) -> pa.Table:
    tokens, log10 = as_numpy(rows["tokens"]), as_numpy(rows["log10"])
    mean, is_empty = nats(log10, tokens), tokens == 0
    rows = rows.drop_columns("log10")
    for name, values in (("probability", 10**log10), ("log10", log10), ("nats", mean)):
        rows = rows.append_column(name, pa.array(values, mask=is_empty))
    return rows.append_column(
        "perplexity", pa.array(exp(mean), mask=is_empty | (not has_perplexity))
    )


def exp(values: Any) -> Any:
    """The exponential, which is infinite where it would overflow."""
    with np.errstate(over="ignore"):
        return np.exp(values)
