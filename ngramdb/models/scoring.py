"""Score text: a row for each token, sentence, line or document, or one for the whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import Flags, Ints, as_numpy, strings
from ngramdb.counting.windows import Padded, Windows
from ngramdb.errors import OptionError, check_choice
from ngramdb.models.mixture import LanguageModel, resolve
from ngramdb.models.recipe import ModelSpec
from ngramdb.models.texts import Text, text_batches
from ngramdb.store import catalogue
from ngramdb.store.layout import ABSENT, UNKNOWN
from ngramdb.store.sql import exact_sum
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import look_up
from ngramdb.tokenizers.sentences import Batch

UNITS = ("sentence", "line", "document", "token")

_LOG10 = "if(probability > 0, log10(probability), 0)"
_SUMS = f"""count(*) AS tokens, sum(oov::INTEGER)::BIGINT AS oov,
    sum((probability = 0)::INTEGER)::BIGINT AS zeros, {exact_sum(_LOG10)} AS log10_sum"""
_SUMS_OF_SUMS = """coalesce(sum(tokens), 0)::BIGINT AS tokens, coalesce(sum(oov), 0)::BIGINT AS oov,
    sum(zeros)::BIGINT AS zeros, sum(log10_sum ORDER BY part) AS log10_sum"""


def _log10(zeros: str = "zeros", log10_sum: str = "log10_sum") -> str:
    return f"if({zeros} > 0, '-inf'::DOUBLE, {log10_sum})"


def _nats(log10: str = _log10(), tokens: str = "tokens") -> str:
    """Cross-entropy a token."""
    return f"(0 - {log10}) * ln(10) / nullif({tokens}, 0)"


@dataclass(frozen=True)
class Events:
    """Some of a batch's tokens, each with the tokens before it."""

    windows: Windows
    oov: Flags
    laid: Padded  # The batch, as its own word numbers above the reserved ids.
    places: Ints

    def sentences(self) -> Ints:
        return self.laid.sentence_of(self.places)


def events_of(
    model: LanguageModel, batch: Batch, start: bool = True, end: bool = True
) -> Iterator[Events]:
    tokens, marked = batch.tokens, model.settings.marked
    if not len(tokens.indices):
        return
    found = look_up(model.store, model.vocabulary, tokens.words)
    ids = np.concatenate([np.arange(UNKNOWN), np.where(found == ABSENT, UNKNOWN, found)])
    ids = ids.astype(np.int32)
    oov = np.concatenate([np.zeros(UNKNOWN, bool), found == ABSENT])
    if len(model.members) == 1:  # One part of a joint vocabulary lacks the others' words too.
        own = model.members[0].own(ids)
        oov |= (own == ABSENT) | ((own == UNKNOWN) & (ids != UNKNOWN))
    start = start and marked
    laid = Padded.of(
        tokens.indices + UNKNOWN, tokens.offsets, model.order, start=start, end=end and marked
    )
    coded, is_oov = replace(laid, flat=ids.take(laid.flat)), oov.take(laid.flat)
    for places in laid.places(with_start=False):
        yield Events(coded.windows(places), is_oov.take(places), laid, places)


def unit_sums(
    model: LanguageModel, batch: Batch, units: Ints, start: bool = True, end: bool = True
) -> pa.Table:
    """Sums over the tokens of each `unit`, given for each sentence; a unit may come in `part`s."""
    parts = []
    for part, events in enumerate(events_of(model, batch, start, end)):
        extra = {"unit": units[events.sentences()], "oov": events.oov}
        query, table = model.scored(events.windows, **extra)
        select = f"SELECT unit, {part} AS part, {_SUMS}\nFROM (\n{query}\n)\nGROUP BY unit"
        parts.append(model.store.table(select, events=table))
    nothing = f"""SELECT 0::BIGINT AS unit, 0 AS part, {_SUMS}
        FROM (SELECT false AS oov, 1e0 AS probability)
        LIMIT 0"""
    return pa.concat_tables(parts) if parts else model.store.table(nothing)


def cross_entropies(model: LanguageModel, batch: Batch) -> pa.Table:
    """Each document's `nats` a token, by its number as `unit`, if it has tokens."""
    return model.store.table(
        f"""SELECT unit, {_nats()} AS nats
        FROM (SELECT unit, {_SUMS_OF_SUMS} FROM sums GROUP BY unit)
        ORDER BY unit""",
        sums=unit_sums(model, batch, batch.document),
    )


def model_and_batches(
    store: Store, spec: ModelSpec, text: Text, by_line: bool = False
) -> tuple[LanguageModel, Iterator[Batch]]:
    """The model is built while the text's first batch is read."""
    batches = text_batches(store, catalogue.get(store, spec.components[0].corpus), text, by_line)
    return resolve(store, spec), batches


def score(
    store: Store, spec: ModelSpec, text: Text, per: str, start: bool, end: bool
) -> Iterator[pa.Table]:
    check_choice("--per", per, UNITS)
    model, batches = model_and_batches(store, spec, text, by_line=per == "line")
    if per == "token":
        return _by_token(model, batches, start, end)
    described = _described_units(model, batches, per, start, end)
    if per == "document":
        described = _whole_documents(described)
    return (_report(model, units, sums) for units, sums in described)


def perplexity(model: LanguageModel, batches: Iterable[Batch]) -> pa.Table:
    sentences = 0
    parts: list[pa.Table] = []
    for batch in batches:
        sentences += len(batch.text)
        for events in events_of(model, batch):
            query, table = model.scored(events.windows, oov=events.oov)
            select = f"""SELECT {len(parts)} AS part, oov AS is_oov, {_SUMS}
                FROM (\n{query}\n)
                GROUP BY is_oov"""
            parts.append(model.store.table(select, events=table))
    known = _nats(_log10("known.zeros", "known.log10_sum"), "known.tokens")
    return model.store.table(
        f"""WITH known AS (
        SELECT {_SUMS_OF_SUMS} FROM sums WHERE NOT is_oov
        )
        SELECT {sentences}::BIGINT AS sentences, tokens, oov, zeros, {_log10()} AS log10,
        {_nats()} AS nats, nats / ln(2) AS bits, exp(nats) AS perplexity,
        (SELECT exp({known}) FROM known) AS perplexity_known
        FROM (SELECT {_SUMS_OF_SUMS} FROM sums)""",
        sums=pa.concat_tables(parts),
    )


def require_probabilities(model: LanguageModel) -> None:
    if not _has_perplexity(model):
        raise OptionError(
            "stupid-backoff gives scores, not probabilities, so it has no perplexity.\n"
            "Use score to rank texts with it, or choose another --smoothing."
        )


def _has_perplexity(model: LanguageModel) -> bool:
    return all(member.part.recursion.method.gives_probabilities for member in model.members)


def _by_token(
    model: LanguageModel, batches: Iterable[Batch], start: bool, end: bool
) -> Iterator[pa.Table]:
    sentences = 0
    for batch in batches:
        reserved = strings([model.settings.end_token] * UNKNOWN)  # Only that one is predicted.
        words = pa.concat_arrays([reserved, batch.tokens.words])
        lead = model.order - 1 + (start and model.settings.marked)
        for events in events_of(model, batch, start, end):
            sentence = events.sentences()
            extra = {
                "sentence_id": sentences + 1 + sentence,
                "position": events.places - events.laid.starts[sentence] - lead + 1,
                "oov": events.oov,
            }
            query, table = model.scored(events.windows, **extra)
            rows = model.store.table(
                f"""SELECT sentence_id, position, probability, log10(probability) AS log10,
                matched, oov
                FROM (\n{query}\n)""",
                events=table,
            )
            yield rows.add_column(2, "token", words.take(events.laid.flat[events.places]))
        sentences += len(batch.text)


def _described_units(
    model: LanguageModel, batches: Iterable[Batch], per: str, start: bool, end: bool
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """For each batch, rows that describe its units, and the sums of their tokens."""
    sentences, names, first = 0, strings([]), 0
    for index, batch in enumerate(batches):
        # The last document may go on in this batch.
        first += max(len(names) - 1, 0)
        names = pa.concat_arrays([names[-1:], batch.document_names()])
        unit = np.arange(len(batch.text))
        rows = {"number": batch.document, "line": batch.line, "text": batch.text}
        sentence_id = pa.array(sentences + 1 + unit)
        if per == "line":
            rows = dict(zip(rows, batch.lines.columns, strict=True))
            lines = as_numpy(rows["number"]) << 32 | as_numpy(rows["line"])
            unit = np.searchsorted(lines, batch.document << 32 | batch.line)
            sentence_id = sentence_id.take(pc.index_in(np.arange(len(lines)), pa.array(unit)))
        units = pa.table(rows | {"sentence_id": sentence_id})
        if per == "document":
            unit = batch.document
            empty = batch.documents.select(["number"])
            units = pa.concat_tables([units, empty], promote_options="permissive")
        key = units["number"] if per == "document" else pa.array(np.arange(units.num_rows))
        units = units.append_column("unit", key)
        units = units.append_column("document", names.take(as_numpy(units["number"]) - first))
        sums = unit_sums(model, batch, unit, start, end)
        yield units, sums.set_column(1, "part", pc.add(sums["part"], index << 16))
        sentences += len(batch.text)


def _whole_documents(
    described: Iterable[tuple[pa.Table, pa.Table]],
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Hold each batch's last document back, until it is known to have ended."""
    held: list[pa.Table] = []
    for tables in described:
        if held:
            tables = (
                pa.concat_tables([held[0], tables[0]]),
                pa.concat_tables([held[1], tables[1]]),
            )
        last = pc.max(tables[0]["unit"])
        held = [table.filter(pc.equal(table["unit"], last)) for table in tables]
        units, sums = (table.filter(pc.less(table["unit"], last)) for table in tables)
        yield units, sums
    yield held[0], held[1]


def _report(model: LanguageModel, units: pa.Table, sums: pa.Table) -> pa.Table:
    measured = "exp(nats)" if _has_perplexity(model) else "NULL::DOUBLE"
    return model.store.table(
        f"""WITH described AS (
        SELECT unit, any_value(document) AS document, min(line) AS line,
        min(sentence_id) AS sentence_id,
        coalesce(string_agg(text, ' ' ORDER BY sentence_id), '') AS text
        FROM units
        GROUP BY unit
        ),
        totals AS (
        SELECT unit, {_SUMS_OF_SUMS} FROM sums GROUP BY unit
        )
        SELECT document, line, sentence_id, text,
        coalesce(tokens, 0) AS tokens, coalesce(oov, 0) AS oov,
        pow(10, {_log10()}) AS probability, {_log10()} AS log10, {_nats()} AS nats,
        {measured} AS perplexity
        FROM described
        LEFT JOIN totals USING (unit)
        ORDER BY unit""",
        units=units,
        sums=sums,
    )
