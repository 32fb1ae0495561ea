"""A table of contexts by words: padded counts, or a model's probabilities."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ngramdb.commands import counting
from ngramdb.commands.groups import Query
from ngramdb.display.results import Matrix
from ngramdb.errors import OptionError, check_whole
from ngramdb.models.live.mixture import Mixture
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, NONE, START, UNKNOWN, columns, context
from ngramdb.store.ngrams import padded, spelled
from ngramdb.store.sql import limit_clause
from ngramdb.store.tables import COUNTS, WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.text.queries import query_tokens

MAX_CELLS = 2_000_000


def matrix(
    session: Session,
    entry: Entry,
    order: int,
    model: Mixture | None,
    options: counting.Matrix,
) -> Matrix:
    """The probabilities of the `model` at this `order`, or the counts if there is no model."""
    contexts, words, top = options.contexts, options.words, options.top
    entry.require_counts("matrix")
    entry.require_order("`order`", order)
    if top is not None:
        check_whole("`top`", top, 1)
    vocabulary = model.vocabulary if model else WORDS.of(entry)
    if words:
        typed = [words] if isinstance(words, str) else words
        names = list(dict.fromkeys(t for word in typed for t in query_tokens(word, entry.settings)))
        if entry.settings.start_token in names:
            raise OptionError("the start marker is never predicted, so it cannot be in `words`.")
    else:
        names = _frequent_words(session, entry, vocabulary, top)

    if contexts:
        rows = [row for each in _listed(contexts) for row in _typed_contexts(entry, order, each)]
        _check_size(len(rows), len(names))
    else:
        rows = _seen_contexts(session, entry, order, top, len(names))
    labels = [" ".join(row) for row in rows]
    ids = look_up(session, vocabulary, [*names, *(token for row in rows for token in row[::-1])])
    if model:
        ids[ids == ABSENT] = UNKNOWN
    word_ids, context_ids = ids[: len(names)], ids[len(names) :].reshape(len(rows), order - 1)
    if model is None:
        return Matrix(labels, names, _counts(session, entry, context_ids, word_ids))
    # Repeated start markers mean the same as one.
    context_ids[:, 1:][(context_ids[:, 1:] == START) & (context_ids[:, :-1] == START)] = NONE
    return Matrix(labels, names, model.grid(context_ids, word_ids))


def _listed(contexts: Sequence[Query]) -> Sequence[Query]:
    return [contexts] if isinstance(contexts, str) else contexts


def _check_size(rows: int, words: int) -> None:
    if rows * words > MAX_CELLS:
        raise OptionError(
            f"the matrix would have {words:,} words for each of {rows:,} or more contexts, which "
            f"is over the limit of {MAX_CELLS:,} cells.\n"
            "Choose rows and columns with `contexts`, `words` or `top`."
        )


def _frequent_words(session: Session, entry: Entry, vocabulary: str, top: int | None) -> list[str]:
    rows = session.rows(
        f"""SELECT v.word
        FROM {vocabulary} v
        LEFT JOIN {WORDS.of(entry)} w ON w.word = v.word
        LEFT JOIN {COUNTS[1].of(entry)} g ON g.w0 = w.id
        WHERE v.id <> {START}
        ORDER BY g.count DESC NULLS LAST, v.word {limit_clause(top)}"""
    )
    return [word for (word,) in rows]


def _typed_contexts(entry: Entry, order: int, typed: Query) -> list[list[str]]:
    """One context; or several, where that many tokens follow one another."""
    start, size = entry.settings.start_token, order - 1
    tokens = query_tokens(typed, entry.settings)
    if tokens[:1] == [start]:
        tokens = [start] * (size - len(tokens)) + tokens
    if not size or not tokens or len(tokens) % size:
        raise OptionError(
            f"at `order` {order} a context has {size} tokens, but '{typed}' has {len(tokens)}."
        )
    return [tokens[first : first + size] for first in range(0, len(tokens), size)]


def _seen_contexts(
    session: Session, entry: Entry, order: int, top: int | None, words: int
) -> list[list[str]]:
    if order == 1:
        _check_size(1, words)
        return [[]]
    ngrams, names = f"({padded(entry, order)}) WHERE w0 <> {START}", columns(context(order))
    # Zone maps make a sample quick, and that is enough to refuse a large corpus at once.
    for sample in ("LIMIT 200000", ""):
        seen = session.value(
            f"SELECT count(*) FROM (SELECT DISTINCT {names} FROM (FROM {ngrams} {sample}))"
        )
        _check_size(min(seen, top or seen), words)
    totals = f"""SELECT {names}, sum(count) AS total FROM {ngrams}
        GROUP BY {names}
        QUALIFY rank() OVER (ORDER BY total DESC) <= {top or seen}"""
    rows = session.rows(
        f"""SELECT label FROM (\n{spelled(WORDS.of(entry), totals, context(order), "label")}\n)
        ORDER BY total DESC, label {limit_clause(top)}"""
    )
    return [label.split(" ") for (label,) in rows]


def _counts(session: Session, entry: Entry, contexts: Ints, words: Ints) -> Ints:
    names = context(contexts.shape[1] + 1)
    found = session.table(
        f"""SELECT line, place, count
        FROM ({padded(entry, len(names) + 1)})
        JOIN wanted_words USING (w0)
        JOIN wanted_contexts {f"USING ({columns(names)})" if names else "ON true"}""",
        wanted_words=pa.table({"place": np.arange(len(words)), "w0": words}),
        wanted_contexts=pa.table(
            {"line": np.arange(len(contexts)), **dict(zip(names, contexts.T, strict=True))}
        ),
    )
    cells = np.zeros((len(contexts), len(words)), np.int64)
    cells[as_numpy(found["line"]), as_numpy(found["place"])] = as_numpy(found["count"])
    return cells
