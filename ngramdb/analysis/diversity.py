"""How many words each document has, and how varied they are. Punctuation is no word."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import CorpusError
from ngramdb.runtime.arrays import Flags, Floats, Ints, as_numpy, offsets_of, sort_order
from ngramdb.runtime.pool import in_parallel
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.metadata import fields, selection
from ngramdb.store.pages import WORD, Page, pages
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import spellings
from ngramdb.text.tokenizers.words import Words

MATTR_WINDOW = 100  # Covington and McFall 2010
MTLD_THRESHOLD = 0.72  # McCarthy and Jarvis 2010

_MEASURES = pa.schema(
    {"id": pa.int32(), "types": pa.int64()} | dict.fromkeys(("ttr", "mattr", "mtld"), pa.float64())
)
_BYTES_A_WORD = 60
_BLOCK = 32  # How many words each of MTLD's runs first looks ahead.

LANE = 2048  # MTLD follows runs from places that are so many words apart, all at once.


def words_by_document(session: Session, entry: Entry) -> pa.Table:
    """Each document's `id`, and how many of its tokens are `words`."""

    def count() -> pa.Table:
        is_word = _is_word(session, entry)
        if is_word.all():
            return session.table(f"SELECT id, tokens AS words FROM {DOCUMENTS.of(entry)}")

        def by_document(page: Page) -> pa.Table:
            firsts, flags = _firsts(page), is_word.take(page.columns[WORD])
            words = np.add.reduceat(flags, page.offsets[firsts], dtype=np.int32)
            return pa.table({"id": page.document[firsts], "words": words})

        parts = pa.concat_tables(
            in_parallel(by_document, pages(session, entry, ()), session.threads)
        )
        return session.table(
            "SELECT id, sum(words)::BIGINT AS words FROM parts GROUP BY id", parts=parts
        )

    return session.cached(("words by document", entry.id), count)


def with_diversity(
    session: Session, entry: Entry, where: str | None, limit: str
) -> Iterator[pa.Table]:
    """The listing of the documents, with `types`, `ttr`, `mattr` and `mtld`."""
    chosen = selection.in_selection(selection.matching(session, entry, where), "id")
    listed = (
        f"SELECT id, name, tokens FROM {DOCUMENTS.of(entry)} WHERE {chosen} ORDER BY id {limit}"
    )
    documents = session.temporary("measured_documents", listed)
    if too_long := session.value(
        f"SELECT name FROM {documents} WHERE tokens > {session.memory // _BYTES_A_WORD}"
    ):
        raise CorpusError(
            f"`diversity` holds a document whole, and '{too_long}' needs more `memory`."
        )
    parts = in_parallel(_measures, _whole_documents(session, entry, documents), session.threads, 0)
    table, taken = pa.concat_tables([_MEASURES.empty_table(), *parts]), fields.keys(session, entry)
    rows = session.stream(
        selection.listing(session, entry, where, limit, "measures"), measures=table
    )
    own = _MEASURES.names[1:]
    for part in rows:  # A field that has a measure's name gives way to it.
        names = [
            f"meta_{n}" if n in own and n in taken else n for n in part.column_names[: -len(own)]
        ]
        yield part.rename_columns([*names, *own])


def _is_word(session: Session, entry: Entry) -> Flags:
    """For each id, whether it is anything but punctuation."""
    words = spellings(session, WORDS.of(entry))
    is_word = ~as_numpy(pc.match_substring_regex(words, f"^({Words.punctuation}|▁)$"))
    is_word[:FIRST_WORD] = True
    return is_word


def _firsts(page: Page) -> Ints:
    """The first sentence of each of the page's documents."""
    return np.flatnonzero(np.diff(page.document, prepend=-1))


def _whole_documents(session: Session, entry: Entry, documents: str) -> Iterator[tuple[Ints, Ints]]:
    """Each word's id and document. A page's last document waits until it has ended."""
    is_word, chosen = _is_word(session, entry), session.arrays(f"SELECT id FROM {documents}")[0]
    held: list[tuple[Ints, Ints]] = []

    def taken() -> tuple[Ints, Ints]:
        ids, document = map(np.concatenate, zip(*held, strict=True))
        held.clear()
        return ids, document

    for page in pages(session, entry, (), documents):
        lengths = np.diff(page.offsets)
        kept = is_word.take(page.columns[WORD]) & np.repeat(np.isin(page.document, chosen), lengths)
        ids, document = page.columns[WORD][kept], np.repeat(page.document, lengths)[kept]
        if not len(ids):
            continue
        ended = int(document.searchsorted(document[-1]))
        if ended or (held and held[-1][1][-1] != document[-1]):
            held.append((ids[:ended], document[:ended]))
            yield taken()
        held.append((ids[ended:], document[ended:]))
    if held:
        yield taken()


def _measures(words: tuple[Ints, Ints]) -> pa.Table:
    """TTR, MATTR and MTLD of whole documents. All follow from where each word was last used."""
    ids, document = words
    size, firsts = len(ids), np.flatnonzero(np.diff(document, prepend=-1))
    lengths = np.diff(firsts, append=size)
    order, keys = sort_order(ids.astype(np.int64))
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    earlier, later = order.take(repeats), order.take(repeats + 1)
    # Each word's previous use, reading forwards and reading backwards; or -1.
    before, after = np.full((2, size), -1, np.int32)
    before[later], after[size - 1 - earlier] = earlier, size - 1 - later

    start, places = np.repeat(firsts, lengths), np.arange(size)
    types = np.add.reduceat(before < start, firsts, dtype=np.int64)
    # A word is a new type in each window that starts after its last use.
    width = np.minimum(lengths, MATTR_WINDOW)
    lowest = np.maximum(np.maximum(before + 1, start), places - MATTR_WINDOW + 1)
    highest = np.minimum(places, np.repeat(firsts + lengths - width, lengths))
    in_windows = np.add.reduceat(np.maximum(highest - lowest + 1, 0), firsts)
    mattr = in_windows / width / (lengths - width + 1)
    with np.errstate(divide="ignore"):
        factors = _factors(before, lengths), _factors(after, lengths[::-1])[::-1]
        mtld = (lengths / factors[0] + lengths / factors[1]) / 2
    columns = [document[firsts], types, types / lengths, mattr, pa.array(mtld, mask=np.isinf(mtld))]
    return pa.table(columns, _MEASURES)


def _factors(before: Ints, lengths: Ints) -> Floats:
    """MTLD's count of the runs whose type-token ratio falls to the threshold.

    Each run starts where the last one ended. Runs from many places are followed at once; they soon
    fall into step with one another, so a document's own runs are found among them.
    """
    ends = offsets_of(lengths)
    starts = np.union1d(ends[:-1], np.arange(0, len(before), LANE))
    following = np.zeros(len(before), np.int32)
    last_shares: dict[int, float] = {}
    while len(starts):
        limits = ends.take(ends.searchsorted(starts, "right"))
        stops, ratios = _runs(before, starts, limits)
        following[starts] = stops
        is_last = stops == limits
        parts = np.minimum((1 - ratios[is_last]) / (1 - MTLD_THRESHOLD), 1)
        last_shares.update(zip(starts[is_last].tolist(), parts.tolist(), strict=True))
        starts = np.unique(stops[~is_last])
        starts = starts[following.take(starts) == 0]
    factors, steps = [], following.data
    for place in ends[:-1].tolist():
        whole = 0
        while place not in last_shares:
            place, whole = steps[place], whole + 1
        factors.append(whole + last_shares[place])
    return np.array(factors)


def _runs(before: Ints, starts: Ints, limits: Ints) -> tuple[Ints, Floats]:
    """Where each run stops, and its ratio there."""
    stops, ratios = np.zeros(len(starts), np.int64), np.zeros(len(starts))
    going, types, done, block = np.arange(len(starts)), np.zeros(len(starts), np.int32), 0, _BLOCK
    while len(going):
        own, sizes = starts.take(going)[:, None], np.arange(done + 1, done + block + 1)
        is_new = before.take(own + (sizes - 1), mode="clip") < own
        counts = np.cumsum(is_new, axis=1, dtype=np.int32) + types[:, None]
        has_ended = counts <= (MTLD_THRESHOLD * sizes + 1e-9).astype(np.int32)
        has_ended |= sizes >= limits.take(going)[:, None] - own
        place, is_over = has_ended.argmax(axis=1), has_ended.any(axis=1)
        over, place = going[is_over], place[is_over]
        stops[over] = starts.take(over) + sizes.take(place)
        ratios[over] = counts[is_over, place] / sizes.take(place)
        going, types, done = going[~is_over], counts[~is_over, -1], done + block
        block = max(_BLOCK, done // 2)
    return stops, ratios
