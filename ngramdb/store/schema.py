"""The private tables. docs/architecture.md says why they have this shape."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, MetaData, Table, Text
from sqlalchemy.schema import CreateTable
from sqlalchemy.types import UserDefinedType

from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store.layout import ZONED_FROM, context, key

metadata = MetaData()


class _Declared(UserDefinedType[Any]):
    """A type in DuckDB's own words."""

    cache_ok = True

    def __init__(self, declaration: str) -> None:
        self.declaration = declaration

    def get_col_spec(self, **_: Any) -> str:
        return self.declaration


def _packed(kind: str, compression: str) -> _Declared:
    """Naming a column's compression spares DuckDB from trying each kind."""
    return _Declared(f"{kind} USING COMPRESSION {compression}")


_RUNS = _packed("INTEGER", "rle")
_ID, _COUNT = _packed("INTEGER", "bitpacking"), _packed("BIGINT", "bitpacking")


def _table(name: str, /, **columns: Any) -> Table:
    # No keys or constraints: DuckDB would build an index for each, at more cost than the counting.
    return Table(name, metadata, *(Column(column, kind) for column, kind in columns.items()))


corpora = _table(
    "_corpora",
    id=Integer,
    name=Text,
    kind=Text,
    max_order=Integer,
    tokenizer=Text,
    lowercase=Boolean,
    sentence_mode=Text,
    language=Text,
    start_token=Text,
    end_token=Text,
    closed=Boolean,
    documents=BigInteger,
    sentences=BigInteger,
    tokens=BigInteger,
    types=BigInteger,
    vocabulary_size=BigInteger,
    last_document=Integer,
    definition=Text,
    tagger=Text,
)

# One row. Each write changes it, which tells every process to drop what it has cached.
revision = _table("_revision", id=Text)

words = _table("_words", corpus=Integer, id=Integer, word=Text)

# The same for the layers.
lemmas = _table("_lemmas", corpus=Integer, id=Integer, word=Text)
tags = _table("_tags", corpus=Integer, id=Integer, word=Text)
xpos_tags = _table("_xpos_tags", corpus=Integer, id=Integer, word=Text)
features = _table("_features", corpus=Integer, id=Integer, word=Text)
relations = _table("_relations", corpus=Integer, id=Integer, word=Text)

# A file that documents came from, and how it was read. It is not `complete` if the corpus holds
# only some of its text. The `path` of a file from the explorer is `upload:/` and its name.
sources = _table(
    "_sources",
    corpus=Integer,
    id=Integer,
    name=Text,
    path=Text,
    digest=Text,
    reading=Text,
    complete=Boolean,
)

# Documents with the same tokens have the same `fingerprint`. `sheet` has what metadata sheets said
# of this one record, as `ingest/sheet_values.py` describes.
documents = _table(
    "_documents",
    corpus=Integer,
    id=Integer,
    name=Text,
    source=Integer,
    sentences=BigInteger,
    tokens=BigInteger,
    metadata=Text,
    fingerprint=_Declared("UBIGINT"),
    sheet=Text,
)

# `text` is NULL where it is just the tokens with a space between. So is a layer, where the
# sentence lacks it.
sentences = _table(
    "_sentences",
    corpus=Integer,
    document=Integer,
    position=Integer,
    ids=_Declared("INTEGER[]"),
    text=Text,
    lemma=_Declared("INTEGER[]"),
    pos=_Declared("INTEGER[]"),
    block=Integer,
    xpos=_Declared("INTEGER[]"),
    feats=_Declared("INTEGER[]"),
    deprel=_Declared("INTEGER[]"),
)

# How many sentences have each length.
lengths = _table("_lengths", corpus=Integer, tokens=BigInteger, sentences=BigInteger)

# The blocks of sentences in which each word may be used.
uses = _table("_uses", corpus=Integer, word=Integer, block=Integer)

# `continuation` is the number of distinct words seen before the n-gram, or its count if it starts
# with the start marker. It is 0 at a corpus's highest order.
counts = [
    _table(
        f"_counts_{n}",
        corpus=_RUNS,
        **{name: Integer if name in context(n)[:2] else _ID for name in key(n)},
        count=_COUNT,
        continuation=_COUNT,
        **{"zone": _RUNS} if n >= ZONED_FROM else {},
        retired=_packed("BOOLEAN", "rle"),
    )
    for n in range(1, MAX_ORDER + 1)
]

# How many n-grams have each count, and how many have it as their continuation count. Those that
# were `dropped` by pruning have rows of their own.
spectra = _table(
    "_spectra",
    corpus=Integer,
    n=Integer,
    count=BigInteger,
    types=BigInteger,
    continuation_types=BigInteger,
    dropped=Boolean,
)

# What pruning took from each context that still has an n-gram: how many, and their summed counts.
dropped = _table(
    "_dropped",
    corpus=Integer,
    n=Integer,
    **dict.fromkeys(context(MAX_ORDER), Integer),
    types=BigInteger,
    count=BigInteger,
    continuation=BigInteger,
)

# An imported model, with its numbers as log10. Columns past an n-gram's length are 0.
arpa = _table(
    "_arpa",
    corpus=Integer,
    n=Integer,
    **dict.fromkeys(key(MAX_ORDER), Integer),
    probability=Double,
    backoff=Double,
)


def script() -> str:
    """The SQL that makes these tables in a new store, which then needs no SQLAlchemy."""
    statements = ["-- Generated by `python -m ngramdb.store.schema`. Do not edit."]
    for table in metadata.tables.values():
        lines = str(CreateTable(table)).strip().expandtabs(4).splitlines()
        statements.append("\n".join(line.rstrip() for line in lines) + ";")
    return "\n\n".join(statements) + "\n"


if __name__ == "__main__":
    print(script(), end="")
