"""Between words and their ids."""

import bisect
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, strings
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.connection.session import Kept, Session
from ngramdb.store.layout import ABSENT, FIRST_WORD, UNKNOWN
from ngramdb.store.sql import union_all
from ngramdb.store.tables import WORDS, Table

# A request for up to this many words, or ids, is small.
_FEW_WORDS = 200
_FEW_IDS = 5_000
# After this many small requests for ids, or for words, the vocabulary is copied into memory.
_ID_REQUESTS_BEFORE_COPY = 10
_WORD_REQUESTS_BEFORE_COPY = 3
# Frequent words have low ids, so those below this are searched first.
_FREQUENT_IDS = 100_000


def joint_vocabulary(session: Session, entries: Sequence[Entry]) -> Kept:
    """Every `word` of the corpora, with a joint `id` and theirs as `id_0`, `id_1`, …

    A word that a corpus lacks is ABSENT there, or <unk> in an ARPA model.
    """
    own = ",\n".join(
        f"coalesce(any_value(id) FILTER (part = {index}), "
        f"{UNKNOWN if entry.kind == ARPA else ABSENT}) AS id_{index}"
        for index, entry in enumerate(entries)
    )
    words = union_all(
        f"SELECT {index} AS part, * FROM {WORDS.of(entry)}" for index, entry in enumerate(entries)
    )
    numbered = f"{UNKNOWN} + row_number() OVER (ORDER BY min(id), word)"
    query = f"""SELECT word, {own},
        if(min(id) < {FIRST_WORD}, min(id), {numbered})::INTEGER AS id
        FROM (\n{words}\n)
        GROUP BY word, id < {FIRST_WORD}"""
    return session.kept("joint", query)


def look_up(session: Session, vocabulary: str, words: pa.Array | Sequence[str]) -> Ints:
    """Each word's id in a relation of `id`s and `word`s, or ABSENT."""
    words = words if isinstance(words, pa.Array) else strings(words)
    if len(words) > _FEW_WORDS:
        return _scanned(session, vocabulary, words)
    if session.is_among_first(("ids", vocabulary), _ID_REQUESTS_BEFORE_COPY):
        ids = _scanned(session, f"(FROM {vocabulary} WHERE id < {_FREQUENT_IDS})", words)
        return _scanned(session, vocabulary, words) if (ids == ABSENT).any() else ids
    # A long run of small requests is served by binary search in a sorted copy.
    ids = np.full(len(words), ABSENT, np.int32)
    listed = session.kept("sorted", f"SELECT word, id FROM {vocabulary} ORDER BY word").rows
    spelled = listed["word"].chunk(0)
    for index, word in enumerate(words.to_pylist()):
        place = bisect.bisect_left(spelled, word, key=lambda each: each.as_py())
        if place < len(spelled) and spelled[place].as_py() == word:
            ids[index] = listed["id"][place].as_py()
    return ids


def _scanned(session: Session, vocabulary: str, words: pa.Array) -> Ints:
    places, found = session.arrays(
        f"SELECT place, id FROM {vocabulary} JOIN wanted_words USING (word)",
        wanted_words=pa.table({"place": np.arange(len(words), dtype=np.int32), "word": words}),
    )
    ids = np.full(len(words), ABSENT, np.int32)
    ids[places] = found
    return ids


def add_words(
    session: Session, entry: Entry, words: pa.Array, uses: Ints | None = None, table: Table = WORDS
) -> Ints:
    """The ids of distinct words, adding those that the corpus lacks.

    The most used get the lowest ids, which take the fewest bits to store.
    """
    ids = look_up(session, table.of(entry), words)
    new = np.flatnonzero(ids == ABSENT)
    if uses is not None:
        new = new[uses[new] > 0]
        new = new[np.argsort(-uses[new], kind="stable")]
    if len(new):
        last = session.value(f"SELECT max(id) FROM {table.of(entry)}")
        ids[new] = max(last + 1, FIRST_WORD) + np.arange(len(new))
        rows = pa.table({"id": ids[new], "word": words.take(new)})
        table.insert(session, entry, "FROM new_words", new_words=rows)
    return ids


def words_for(session: Session, vocabulary: str, ids: Ints) -> pa.Array:
    """The word of each id. The first few small requests read only those."""
    if len(ids) > _FEW_IDS or not session.is_among_first(
        ("words", vocabulary), _WORD_REQUESTS_BEFORE_COPY
    ):
        return spellings(session, vocabulary).take(ids)
    found = session.table(
        f"SELECT id, word FROM {vocabulary} WHERE id IN (FROM wanted_ids)",
        wanted_ids=pa.table({"id": ids}),
    )
    return found["word"].take(pc.index_in(ids, found["id"].combine_chunks())).combine_chunks()


def spellings(session: Session, vocabulary: str) -> pa.Array:
    """The words as an array that ids index. An unused id gives the empty string."""

    def load() -> pa.Array:
        found = session.table(f"SELECT id, word FROM {vocabulary}")
        ids = as_numpy(found["id"])
        places = np.full(ids.max() + 1, len(ids))
        places[ids] = np.arange(len(ids))
        return pa.concat_arrays([*found["word"].chunks, strings([""])]).take(places)

    return session.cached(("spellings", str(vocabulary)), load)
