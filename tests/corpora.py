"""Small corpora, and ways to look at what a store holds."""

import json
import random
from pathlib import Path

FOXES = "red fox runs\nred fox sleeps\nblue fox runs\n"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def random_sentences(seed, sentences=None, words=None, prefix="w"):
    """Zipf-like text, of a size that the seed picks unless it is given."""
    rng = random.Random(seed)
    size = words or rng.choice([1, 2, 4, 9, 40])
    vocabulary = [f"{prefix}{i}" for i in range(size)] + ["<unk>"] * (seed % 3 == 2)
    weights = [1 / (rank + 1) for rank in range(len(vocabulary))]
    return [
        rng.choices(vocabulary, weights, k=rng.randint(1, 9))
        for _ in range(sentences or rng.choice([1, 3, 12, 150]))
    ]


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def pairs(frame, key=0, value=1):
    return dict(zip(frame.iloc[:, key], frame.iloc[:, value], strict=True))


def counts_of(db, name):
    return pairs(db.sql("SELECT ngram, count FROM ngrams WHERE corpus = ?", [name]))


def sentences_of(db, name, column="text"):
    query = f"SELECT {column} FROM sentences WHERE corpus = ? ORDER BY document, position"
    return [value if column == "text" else list(value) for value in db.sql(query, [name])[column]]


def fields_of(db):
    """Each document's fields as they are stored, in the order of their numbers in one file."""
    query = "SELECT metadata FROM documents ORDER BY length(document), document"
    return list(map(json.loads, db.sql(query).metadata))


def everything_counted(db, name):
    """All that a model reads, the private parts too, in words rather than ids."""
    [(id, order, *totals)] = db.sql(
        """SELECT id, max_order, documents, sentences, tokens, types, vocabulary_size
        FROM _corpora WHERE name = ?""",
        [name],
    ).itertuples(index=False)
    words = {0: ""} | pairs(db.sql(f"SELECT id, word FROM _words WHERE corpus = {id}"))
    rows = sorted(
        ([words[w] for w in row[1:-2]], *row[-2:])
        for n in range(1, 11)
        if n <= order + 2
        for row in db.sql(
            f"SELECT COLUMNS('^[cw]') FROM _counts_{n} WHERE corpus = {id} AND NOT retired"
        ).itertuples(index=False)
    )
    spectra = db.sql(f"SELECT * EXCLUDE corpus FROM _spectra WHERE corpus = {id} ORDER BY ALL")
    return order, totals, sorted(words.values()), rows, spectra.to_csv()


def check_index(db):
    """It has every use, and no block that is gone. The lengths are the sentences' own."""
    lengths = "SELECT corpus, len(ids), count(*) FROM _sentences GROUP BY ALL ORDER BY ALL"
    assert db.sql(lengths).values.tolist() == db.sql("FROM _lengths ORDER BY ALL").values.tolist()
    uses = "SELECT corpus, unnest(ids), block FROM _sentences"
    assert db.sql(f"{uses} EXCEPT FROM _uses").empty
    assert db.sql("FROM _uses ANTI JOIN _sentences USING (corpus, block)").empty
