"""Phrase frames: n-grams with one open slot, such as `the * of`.

A frame has an n-gram's key, with OPEN in the slot. The slot is never the first or the last word,
since a frame that is open at its edge is only a shorter n-gram.
"""

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, NONE, columns, key
from ngramdb.store.sql import literal, union_all
from ngramdb.store.tables import WORDS

OPEN = NONE  # No word has this id.
SHORTEST = 3

# The marks that may mean something in a pattern. The second expression undoes the escape where
# they cannot: a ? or ! that ends a word, and a bracket that stands alone.
_MARKS = r"([*|{}_()\[?!])"
_HARMLESS = r"(^|[^\\])\\([?!])$|^\\([()])$"


def counted_frames(session: Session, ngrams: str, n: int, min_count: int) -> str:
    """A query for each frame's key, `count` and `fillers`, if it is seen `min_count` times.

    `ngrams` is a query for each n-gram's key and `count`. The slots are counted one after another,
    so that only one grouping needs memory at a time; DuckDB moves the rest to disk.
    """
    slots = key(n)[1:-1]
    if len(slots) > 1:  # The query may have to read the text, which once is enough.
        ngrams = f"FROM {session.temporary('framed', ngrams)}"
    for slot in slots:
        session.temporary(
            f"frames_{slot}",
            f"""SELECT {_opened(n, slot)}, sum(count)::BIGINT AS count, count(*) AS fillers
            FROM (\n{ngrams}\n) ngrams
            GROUP BY {columns(name for name in key(n) if name != slot)}
            HAVING sum(ngrams.count) >= {min_count}""",
        )
    return union_all(f"FROM frames_{slot}" for slot in slots)


def places_of_frames(places: str, n: int) -> str:
    """A query for the `document` and key of each use of a frame, from that for the n-grams."""
    return union_all(
        f"SELECT document, {_opened(n, slot)} FROM (\n{places}\n)" for slot in key(n)[1:-1]
    )


def spelling_of_frames(entry: Entry) -> str:
    """A vocabulary that spells a frame as a pattern: * for the slot, and its words escaped."""
    escaped = rf"regexp_replace(word, {literal(_MARKS)}, '\\\1', 'g')"
    plain = rf"regexp_replace({escaped}, {literal(_HARMLESS)}, '\1\2\3')"
    return f"""(
        SELECT id, if(id < {FIRST_WORD}, word, {plain}) AS word FROM {WORDS.of(entry)}
        UNION ALL
        SELECT {OPEN}, '*'
        )"""


def _opened(n: int, slot: str) -> str:
    """The columns of a key, with OPEN in the place of one."""
    return columns(f"{OPEN} AS {name}" if name == slot else name for name in key(n))
