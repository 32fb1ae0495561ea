"""Between words and their ids."""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ngramdb.arrays import Ints, as_numpy, strings
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.layout import ABSENT, FIRST_WORD, UNKNOWN
from ngramdb.store.sql import union_all
from ngramdb.store.store import Store


def words_of(entry: Entry) -> str:
    """A query for the corpus's `id`s and `word`s."""
    return f"SELECT id, word FROM _words WHERE corpus = {entry.id}"


def joint_vocabulary(store: Store, entries: Sequence[Entry]) -> str:
    """A query for every word of the corpora, with a joint `id` and theirs as `id_0`, `id_1`, …

    A word that a corpus lacks is ABSENT there, or <unk> in an ARPA model.
    """
    own = ",\n".join(
        f"coalesce(any_value(id) FILTER (part = {index}), "
        f"{UNKNOWN if entry.kind == ARPA else ABSENT}) AS id_{index}"
        for index, entry in enumerate(entries)
    )
    words = union_all(
        f"SELECT {index} AS part, * FROM ({words_of(entry)})" for index, entry in enumerate(entries)
    )
    numbered = f"{UNKNOWN} + row_number() OVER (ORDER BY min(id), word)"
    query = f"""SELECT word, {own},
        if(min(id) < {FIRST_WORD}, min(id), {numbered})::INTEGER AS id
        FROM (\n{words}\n)
        GROUP BY word, id < {FIRST_WORD}"""
    return f"SELECT * FROM {store.cached_table('joint', query)}"


def look_up(store: Store, vocabulary: str, words: pa.Array | Sequence[str]) -> Ints:
    """Each word's id in a query of `id`s and `word`s, or ABSENT."""
    words = words if isinstance(words, pa.Array) else strings(words)
    found = store.table(
        f"SELECT place, id FROM ({vocabulary}) JOIN wanted_words USING (word)",
        wanted_words=pa.table({"place": np.arange(len(words), dtype=np.int32), "word": words}),
    )
    ids = np.full(len(words), ABSENT, np.int32)
    ids[as_numpy(found["place"])] = as_numpy(found["id"])
    return ids


def look_up_few(store: Store, vocabulary: str, words: Sequence[str]) -> Ints:
    """As `look_up`. A scan serves one query; for a run of them, a sorted copy is kept."""
    uses = store.cached(("lookups", vocabulary), itertools.count)
    if next(uses) < 2:
        return look_up(store, vocabulary, words)
    query = f"SELECT word, id FROM ({vocabulary}) ORDER BY word"
    listed, ids = store.cached(query, lambda: [c.combine_chunks() for c in store.table(query)])
    found = np.full(len(words), ABSENT, np.int32)
    for index, word in enumerate(words):
        place = bisect.bisect_left(listed, word, key=lambda each: each.as_py())
        if place < len(listed) and listed[place].as_py() == word:
            found[index] = ids[place].as_py()
    return found


def add_words(store: Store, entry: Entry, words: pa.Array, uses: Ints | None = None) -> Ints:
    """The ids of distinct words, adding those that the corpus lacks.

    The most used get the lowest ids, which take the fewest bits to store.
    """
    ids = look_up(store, words_of(entry), words)
    new = np.flatnonzero(ids == ABSENT)
    if uses is not None:
        new = new[uses[new] > 0]
        new = new[np.argsort(-uses[new], kind="stable")]
    if len(new):
        last = store.value(f"SELECT max(id) FROM _words WHERE corpus = {entry.id}")
        ids[new] = max(last + 1, FIRST_WORD) + np.arange(len(new))
        store.run(
            f"INSERT INTO _words SELECT {entry.id}, id, word FROM new_words",
            new_words=pa.table({"id": ids[new], "word": words.take(new)}),
        )
    return ids


def spellings(store: Store, vocabulary: str, *, aside: bool = False) -> pa.Array:
    """The words as an array that ids index. An unused id gives the empty string."""
    found = pa.concat_tables(store.stream(vocabulary, aside=aside))
    ids = as_numpy(found["id"])
    places = np.full(ids.max() + 1, len(ids))
    places[ids] = np.arange(len(ids))
    return pa.concat_arrays([*found["word"].chunks, strings([""])]).take(places)
