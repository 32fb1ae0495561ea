"""Score text: a row for each token, sentence, line or document, or one for the whole.

The model gives each token its probability. Sums of their logarithms are taken in the text's order,
so they do not depend on the threads.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import Ints, as_lists, as_numpy, offsets_of, ranges, strings
from ngramdb.errors import OptionError
from ngramdb.models.scorer import Scorer, Scores
from ngramdb.notebook import html_table
from ngramdb.threads.pool import in_parallel
from ngramdb.tokenizers.sentences import Batch

UNITS = ("sentence", "line", "document", "token")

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


def perplexity(model: Scorer, batches: Iterable[Batch]) -> Perplexity:
    if not model.gives_probabilities:
        raise OptionError(
            "stupid-backoff gives scores, not probabilities, so it has no perplexity.\n"
            "Use score to rank texts with it, or choose another `smoothing`."
        )

    def totals(batch: Batch) -> list[Any]:
        log10, _, oov, offsets, _ = model.scores_of(batch.tokens)
        counts = (
            len(offsets) - 1,
            len(oov),
            np.count_nonzero(oov),
            np.count_nonzero(log10 == -np.inf),
        )
        return [*counts, np.add.reduceat(log10, offsets[:-1]).sum(), log10[~oov].sum()]

    *counts, log10, known = np.sum([*in_parallel(totals, batches, model.threads)], axis=0).tolist()
    sentences, tokens, oov, zeros = map(int, counts)
    mean = nats(log10, tokens)
    of_known = float(_exp(nats(known, tokens - oov))) if tokens > oov else None
    return Perplexity(
        sentences, tokens, oov, zeros, log10, mean, mean / math.log(2), float(_exp(mean)), of_known
    )


def score(
    model: Scorer, batches: Iterable[Batch], per: str, start: bool, end: bool
) -> Iterator[pa.Table]:
    def work(batch: Batch) -> tuple[Batch, Scores]:
        return batch, model.scores_of(batch.tokens, start, end, lengths=per == "token")

    def scored() -> Iterator[tuple[Batch, Scores, Ints]]:
        done = 0
        for batch, scores in in_parallel(work, batches, model.threads):
            yield batch, scores, done + 1 + np.arange(len(batch.text))
            done += len(batch.text)

    if per == "token":
        return (_tokens(model.settings.end_token, *each) for each in scored())
    units = _whole_documents(scored()) if per == "document" else _lines(scored(), per == "line")
    return (_with_measures(rows, model.gives_probabilities) for rows in units)


def by_unit(sums: dict[str, Any], units: Ints, size: int) -> dict[str, Any]:
    """Sentences' sums, summed for each of so many units."""
    return {name: np.bincount(units, sums[name], size).astype(sums[name].dtype) for name in _SUMMED}


def _tokens(end_token: str, batch: Batch, scores: Scores, numbers: Ints) -> pa.Table:
    tokens, lengths = batch.tokens, np.diff(scores.offsets)
    used = tokens.indices
    if len(scores.oov) > len(used):
        used = np.insert(used, tokens.offsets[1:], len(tokens.words))
    return pa.table(
        {
            "sentence_id": np.repeat(numbers, lengths),
            "position": ranges(np.ones_like(lengths), lengths),
            "token": pa.concat_arrays([tokens.words, strings([end_token])]).take(used),
            "probability": scores.probability,
            "log10": scores.log10,
            "matched": scores.matched,
            "oov": scores.oov,
        }
    )


def _lines(scored: Iterable[tuple[Batch, Scores, Ints]], by_line: bool) -> Iterator[pa.Table]:
    """A row for each sentence, or for each line."""
    names, first = strings([]), 0
    for batch, scores, numbers in scored:
        first += max(len(names) - 1, 0)  # The last document may go on in this batch.
        names = pa.concat_arrays([names[-1:], batch.document_names()])
        document, line, text, sums = batch.document, batch.line, batch.text, scores.sums()
        if by_line:
            document, line = as_numpy(batch.lines["document"]), as_numpy(batch.lines["line"])
            units = np.searchsorted(document << 32 | line, batch.document << 32 | batch.line)
            text, sums = batch.lines["text"], by_unit(sums, units, len(line))
            numbers = _firsts(numbers, units, len(line))
        described = {"document": names.take(document - first), "line": line}
        yield pa.table(described | {"sentence_id": numbers, "text": text} | sums)


def _whole_documents(scored: Iterable[tuple[Batch, Scores, Ints]]) -> Iterator[pa.Table]:
    """Each batch's last document is held back, until it is known to have ended."""

    def joined(names: pa.Array, sentences: pa.Table) -> pa.Table:
        units, size = as_numpy(sentences["number"]) - first, len(names)
        rows = {name: _firsts(sentences[name], units, size) for name in ("line", "sentence_id")}
        texts = as_lists(
            sentences["text"].combine_chunks(), offsets_of(np.bincount(units, None, size))
        )
        sums = by_unit({name: as_numpy(sentences[name]) for name in _SUMMED}, units, size)
        return pa.table({"document": names} | rows | {"text": pc.binary_join(texts, " ")} | sums)

    names, held, first = strings([]), [], 0
    for batch, scores, numbers in scored:
        names = pa.concat_arrays([names, batch.document_names()])
        rows = {"number": batch.document, "line": batch.line, "sentence_id": numbers}
        held.append(pa.table(rows | {"text": batch.text} | scores.sums()))
        if len(names) > 1:
            sentences = pa.concat_tables(held)
            ended = int(as_numpy(sentences["number"]).searchsorted(first + len(names) - 1))
            yield joined(names[:-1], sentences[:ended])
            names, held, first = names[-1:], [sentences[ended:]], first + len(names) - 1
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
        "perplexity", pa.array(_exp(mean), mask=is_empty | (not has_perplexity))
    )


def _exp(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(values)
