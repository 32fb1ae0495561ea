"""Read count files, as text or Parquet, into a corpus that has no sentences."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError
from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.metadata import field_name
from ngramdb.formats.records.parquet import open_parquet
from ngramdb.ingest.counting.given_counts import store_given_counts
from ngramdb.ingest.importing import imported_corpus
from ngramdb.runtime.arrays import Floats, Ints, as_numpy, ranges, strings, sum_runs
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.catalogue import COUNTED, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, NONE, START, columns, key
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import add_words
from ngramdb.text.cutting import Words
from ngramdb.text.ngram_files.file_words import fitted, initial_settings, settled
from ngramdb.text.ngram_files.formats import PARQUET_FILE
from ngramdb.text.ngram_files.lines import Lines, read_blocks
from ngramdb.text.ngram_files.spelling import Capitals, from_file

_BLOCK_BYTES = 2**24
_HIGHEST_COUNT = 1e15  # Sums of counts must fit 64 bits.
_FURTHER_COLUMNS = r"\t[\d,]+\t[\d,]+$|\t\d+,\d+,\d+$"
_PARQUET_ROWS = 500_000
_SPACE = r"[\pZ\x0b\x0c\x1c-\x1f\x85]"


def import_counts(
    session: Session, name: str, files: Sequence[File], options: SettingOptions
) -> Entry:
    """Make the corpus `name` of the summed counts in the `files`, and give its entry."""
    with session.transaction():
        entry = catalogue.create(session, name, initial_settings(options), kind=COUNTED)
        words = columns(f"{NONE} AS {w}" for w in key(MAX_ORDER))
        session.temporary(
            "given",
            f"SELECT 0::TINYINT AS n, 0::TINYINT AS padding, 0::BIGINT AS count, {words} LIMIT 0",
        )
        has_markers, size = False, sum(file.size for file in files)
        capitals = {str(file): Capitals(str(file)) for file in files}
        for lines in prefetch(lines for file in files for lines in _lines_of(file)):
            report("Reading", sum(file.bytes_read for file in files) / size if size else None)
            if len(lines):
                has_markers |= _load(session, entry, lines, capitals[lines.origin])
        _drop_padding(session)
        spaced = session.rows(
            f"SELECT word FROM {WORDS.of(entry)} WHERE regexp_matches(word, $p)", p=_SPACE
        )
        settings = fitted(entry.settings, [word for (word,) in spaced])
        longest = session.value("SELECT max(n) FROM given WHERE count > 0")
        if longest is None:
            raise InputError(f"there are no counts in {' or '.join(map(str, files[:3]))}.")
        entry = imported_corpus.settle(
            session, entry, settled(settings, options, longest, has_markers)
        )
        store_given_counts(session, entry, "given", longest)
        entry = catalogue.save_with_totals(session, entry)
        if not entry.tokens:
            raise InputError(f"there are only markers in {' and '.join(map(str, files[:3]))}.")
        return entry


def _lines_of(file: File) -> Iterator[Lines]:
    if file.suffix != PARQUET_FILE:
        for block in read_blocks(file, _BLOCK_BYTES):
            yield Lines.of_block(str(file), block)
        return
    done = 0
    with open_parquet(file) as parquet:
        named = {field_name(name): name for name in parquet.names}
        if not {"ngram", "count"} <= named.keys():
            raise InputError(
                f"{file} needs the columns ngram and count, but has: {', '.join(named)}.\n"
                "If its rows are documents, use ingest."
            )
        for rows in parquet.batches(_PARQUET_ROWS, [named["ngram"], named["count"]]):
            ngram, count = (rows[named[name]].cast(pa.string()) for name in ("ngram", "count"))
            text = pc.binary_join_element_wise(ngram.fill_null(""), count.fill_null("null"), "\t")
            yield Lines.of_rows(str(file), text, done + 1)
            done += len(text)
    file.bytes_read = file.size


def _load(session: Session, entry: Entry, lines: Lines, capitals: Capitals) -> bool:
    """Add the lines to the table `given`, and say whether they hold a marker."""
    offsets = lines.offsets
    last, n = offsets[1:] - 1, np.diff(offsets) - 1
    values = lines.values(last, np.float64)
    _refuse_further_columns(lines, values)
    lines.refuse_long_words()
    lines.refuse(n < 1, "expected an n-gram, a tab and a count")
    counts = _whole_numbers(lines, values)
    lines.refuse(n > MAX_ORDER, f"the n-gram is longer than {MAX_ORDER} words")

    places = ranges(offsets[:-1], n)
    ids = np.full(offsets[-1], NONE, np.int32)
    ids[places] = _ids(session, entry, lines.fields(places), capitals)
    is_start, is_end = ids == START, ids == END
    misplaced = (is_start & ~np.roll(is_start, 1)) | is_end
    misplaced[offsets[:-1]] &= is_end[offsets[:-1]]
    misplaced[last - 1] &= is_start[last - 1]
    lines.refuse(
        sum_runs(misplaced, offsets) > 0, "<s> can only begin an n-gram, and </s> only end one"
    )
    padding = np.maximum(sum_runs(is_start, offsets) - 1, 0)
    rows = {"n": n - padding, "padding": padding, "count": counts}
    for i, name in enumerate(key(MAX_ORDER)):
        rows[name] = np.where(i < n - padding, ids[np.maximum(last - 1 - i, 0)], NONE)
    session.run("INSERT INTO given FROM parsed", parsed=pa.table(rows))
    return bool((is_start | is_end).any())


def _refuse_further_columns(lines: Lines, counts: Floats) -> None:
    """Numbers after the count would pass for words, and the last of them for the count."""
    last_words = lines.offsets[1:] - 2
    may_be_column = (lines.bytes_at(last_words, -1) == ord("\t")) & (
        lines.bytes_at(last_words) <= ord("9")
    )
    suspects = np.flatnonzero(may_be_column | np.isnan(counts))
    text, has_more = lines.whole(suspects), np.zeros(len(lines), bool)
    has_more[suspects] = as_numpy(pc.match_substring_regex(text, _FURTHER_COLUMNS))
    if not has_more.all():  # Perhaps tabs part the words, and one is a number.
        has_more[suspects] &= as_numpy(pc.match_substring(text, " "))
    lines.refuse(
        has_more,
        "several numbers follow the n-gram, as in Google Books' counts by year. Sum them to one "
        "count a line",
    )


def _whole_numbers(lines: Lines, counts: Floats) -> Ints:
    """OpenGrm keeps counts as logarithms, so that 761 comes back as 761.0001."""
    problem = "the count is not a whole number of at most 15 digits"
    lines.refuse(~np.isfinite(counts) | np.signbit(counts), problem)
    whole = counts.round()
    lines.refuse((abs(counts - whole) > 1e-5 * whole) | (whole >= _HIGHEST_COUNT), problem)
    return whole.astype(np.int64)


def _drop_padding(session: Session) -> None:
    """IRSTLM counts `<s> <s> a` beside `<s> a`. They are one event, so the least padded stays."""
    if session.value("SELECT max(padding) FROM given"):
        names = columns(key(MAX_ORDER))
        session.run(
            f"""DELETE FROM given
            WHERE w0 = {START} OR rowid IN (
            SELECT rowid FROM given QUALIFY padding > min(padding) OVER (PARTITION BY {names})
            )"""
        )


def _ids(session: Session, entry: Entry, words: Words, capitals: Capitals) -> Ints:
    """Words that differ only in their normal form, or in case under `lowercase`, become one."""
    distinct, places = words.distinct()
    listed = capitals.lowered(distinct).to_pylist()
    text = clean_text("\n".join(listed))
    folded = (text.lower() if entry.settings.lowercase else text).split("\n")
    spelled = [new or old for new, old in zip(folded, listed, strict=True)]
    merged = pc.dictionary_encode(from_file(strings(spelled), entry.settings))
    numbers = as_numpy(merged.indices).take(places)
    ids: Ints = add_words(session, entry, merged.dictionary, np.bincount(numbers))[numbers]
    return ids
