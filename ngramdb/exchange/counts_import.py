"""Read count files, as text or Parquet, into a corpus that has no sentences."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.counting.given_counts import store_given_counts
from ngramdb.errors import InputError
from ngramdb.exchange import imported_corpus
from ngramdb.exchange.formats import PARQUET_FILE, Lines, read_lines
from ngramdb.store import registry
from ngramdb.store.catalogue import COUNTS, Entry
from ngramdb.store.layout import END, NONE, START, columns, key
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import add_words
from ngramdb.text.arrays import Ints, as_numpy, ranges, strings, sum_runs
from ngramdb.text.files import File
from ngramdb.text.limits import MAX_ORDER
from ngramdb.text.markers import FILE_MARKERS, respell
from ngramdb.text.metadata import field_name
from ngramdb.text.prefetch import prefetch
from ngramdb.text.queries import clean_text
from ngramdb.text.settings import SettingOptions

# Sums of counts must fit 64 bits.
_WHOLE_NUMBER = r"^\d{1,15}(\.0*)?$"
_PARQUET_ROWS = 500_000


def import_counts(store: Store, name: str, files: Sequence[File], options: SettingOptions) -> Entry:
    with store.transaction():
        entry = imported_corpus.begin(store, name, COUNTS, options)
        words = columns(f"{NONE} AS {w}" for w in key(MAX_ORDER))
        store.temporary("given", f"SELECT 0::TINYINT AS n, 0::BIGINT AS count, {words} LIMIT 0")
        has_markers, size = False, sum(file.size for file in files)
        for lines in prefetch(lines for file in files for lines in _lines_of(file)):
            store.report("Reading", sum(file.bytes_read for file in files) / size if size else None)
            if len(lines.text):
                has_markers |= _load(store, entry, lines)
        longest = store.value("SELECT max(n) FROM given WHERE count > 0")
        if longest is None:
            raise InputError(f"there are no counts in {' or '.join(map(str, files[:3]))}.")
        entry = imported_corpus.settle(store, entry, options, longest, has_markers)
        store_given_counts(store, entry, "given", longest)
        entry = registry.refresh_totals(store, entry)
        if not entry.tokens:
            raise InputError(f"there are only markers in {' and '.join(map(str, files[:3]))}.")
        return entry


def _lines_of(file: File) -> Iterator[Lines]:
    if file.suffix != PARQUET_FILE:
        yield from read_lines(file)
        return
    import pyarrow.parquet as pq

    done = 0
    with file.binary() as binary:
        try:
            parquet = pq.ParquetFile(binary)
            named = {field_name(name): name for name in parquet.schema_arrow.names}
            if not {"ngram", "count"} <= named.keys():
                raise InputError(
                    f"{file} needs the columns ngram and count, but has: {', '.join(named)}.\n"
                    "If its rows are documents, use ingest."
                )
            for rows in parquet.iter_batches(
                _PARQUET_ROWS, columns=[named["ngram"], named["count"]]
            ):
                ngram, count = (rows[named[name]].cast(pa.string()) for name in ("ngram", "count"))
                text = pc.binary_join_element_wise(
                    ngram.fill_null(""), count.fill_null("null"), "\t"
                )
                numbers = done + 1 + np.arange(len(text))
                yield Lines(str(file), numbers, pc.ascii_trim_whitespace(text), "row")
                done += len(text)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"cannot read {file} as Parquet: {error}") from None
    file.bytes_read = file.size


def _load(store: Store, entry: Entry, lines: Lines) -> bool:
    """Add the lines to the table `given`, and say whether they hold a marker."""
    fields, offsets = lines.fields()
    last, n = offsets[1:] - 1, np.diff(offsets) - 1
    counts = fields.take(last)
    lines.refuse(n < 1, "expected an n-gram, a tab and a count")
    lines.refuse(
        pc.invert(pc.match_substring_regex(counts, _WHOLE_NUMBER)),
        "the count is not a whole number of at most 15 digits",
    )
    lines.refuse(n > MAX_ORDER, f"the n-gram is longer than {MAX_ORDER} words")

    places = ranges(offsets[:-1], n)
    ids = np.full(len(fields), NONE, np.int32)
    ids[places] = _ids(store, entry, fields.take(places))
    inner_start, inner_end = ids == START, ids == END
    inner_start[offsets[:-1]] = inner_end[last - 1] = False
    lines.refuse(
        sum_runs(inner_start | inner_end, offsets) > 0,
        "<s> can only begin an n-gram, and </s> only end one",
    )
    rows = {"n": n, "count": counts.cast(pa.float64()).cast(pa.int64())}
    for i, name in enumerate(key(MAX_ORDER)):
        rows[name] = np.where(i < n, ids[np.maximum(last - 1 - i, 0)], NONE)
    store.run("INSERT INTO given FROM parsed", parsed=pa.table(rows))
    return bool(((ids == START) | (ids == END)).any())


def _ids(store: Store, entry: Entry, words: pa.Array) -> Ints:
    """Words that differ only in their normal form, or in case under --lowercase, become one."""
    encoded = pc.dictionary_encode(words)
    listed = encoded.dictionary.to_pylist()
    text = clean_text("\n".join(listed))
    folded = (text.lower() if entry.settings.lowercase else text).split("\n")
    spelled = strings([new or old for new, old in zip(folded, listed, strict=True)])
    merged = pc.dictionary_encode(respell(spelled, FILE_MARKERS, entry.settings.markers))
    numbers = as_numpy(merged.indices)[as_numpy(encoded.indices)]
    ids: Ints = add_words(store, entry, merged.dictionary, np.bincount(numbers))[numbers]
    return ids
