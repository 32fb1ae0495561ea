"""Read an ARPA file into a corpus that holds a fixed model."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ngramdb.commands.groups import SettingOptions
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, NONE, columns, key, storage_order
from ngramdb.store.tables import ARPA_LINES, WORDS
from ngramdb.text.ngram_files.arpa_reader import ArpaReader, Ngrams, reading_arpa

_LOWEST_LOG10 = -999  # Stands for minus infinity, and for all else whose power of ten is 0.
_ROWS_AT_ONCE = 500_000


def import_arpa(session: Session, name: str, file: File, options: SettingOptions) -> Entry:
    """Make the corpus `name` of an ARPA `file`, and give its entry. `options` say how it reads."""
    name = catalogue.free_name(session, name)
    with session.transaction(), reading_arpa(file, np.float64, session.threads) as reader:
        vocabulary, unigrams = reader.unigrams(options)
        entry = catalogue.create(session, name, vocabulary.settings, kind=ARPA)
        ids = np.arange(FIRST_WORD, len(vocabulary.words), dtype=np.int32)
        words = pa.table({"id": ids, "word": vocabulary.words[FIRST_WORD:]})
        WORDS.insert(session, entry, "FROM new_words", new_words=words)
        _store(session, entry, reader, 1, [_as_table(unigrams)])
        for n in range(2, len(reader.sizes) + 1):
            _store(session, entry, reader, n, prefetch(_gathered(reader.section(n, _as_table))))
        return catalogue.save_with_totals(session, entry)


def _as_table(ngrams: Ngrams) -> pa.Table:
    numbers = {
        "line": ngrams.lines,
        "probability": ngrams.log10.clip(_LOWEST_LOG10),
        "backoff": ngrams.backoff.clip(_LOWEST_LOG10),
    }
    return pa.table(numbers | dict(zip(key(len(ngrams.words)), ngrams.words[::-1], strict=True)))


def _gathered(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows in fewer tables, since each statement has a cost of its own."""
    held: list[pa.Table] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) >= _ROWS_AT_ONCE:
            yield pa.concat_tables(held)
            held = []
    if held:
        yield pa.concat_tables(held)


def _store(
    session: Session, entry: Entry, reader: ArpaReader, n: int, parts: Iterable[pa.Table]
) -> None:
    """Check the `n`-grams and, unless the corpus has a lower order, store them."""
    names = columns(key(n))
    session.temporary(
        "section",
        f"""SELECT 0::BIGINT AS line, 0e0 AS probability, 0e0 AS backoff,
        {columns(f"0 AS {w}" for w in key(n))} LIMIT 0""",
    )
    for part in parts:
        session.run("INSERT INTO section BY NAME FROM parsed", parsed=part)
    for again, first in session.rows(
        f"""SELECT max(line), min(line) FROM section GROUP BY {names} HAVING count(*) > 1
        ORDER BY ALL LIMIT 1"""
    ):
        raise reader.repeated(n, first, again)
    if n <= entry.order:
        unused = "".join(f"{NONE} AS {w}, " for w in key(MAX_ORDER)[n:])
        select = f"""SELECT {n} AS n, {names}, {unused}probability, backoff
            FROM section
            ORDER BY {columns(storage_order(n))}"""
        ARPA_LINES.insert(session, entry, select)
