import numpy as np
import pyarrow as pa

from ngramdb.ingest.counting.singletons import with_alone
from tests.corpora import counts_of, random_sentences
from tests.reference import count_ngrams


def test_the_sieve_passes_most_lone_rows_and_no_repeated_one():
    words = np.random.default_rng(1).integers(0, 40, (3, 50_000), np.int32)
    rows = pa.table({f"w{i}": pa.chunked_array([w[:999], w[999:]]) for i, w in enumerate(words)})
    _, group, sizes = np.unique(words, axis=1, return_inverse=True, return_counts=True)
    is_lone, alone = sizes[group] == 1, with_alone(rows, 3)["alone"].to_numpy()
    assert not (alone & ~is_lone).any()
    assert alone.sum() > 0.6 * is_lone.sum()


def test_small_overfull_and_sampled_partitions_count_exactly(db, monkeypatch):
    monkeypatch.setattr("ngramdb.ingest.counting.partitions.PARTITION_ROWS", 400)
    monkeypatch.setattr("ngramdb.ingest.counting.partitions.SAMPLED_ABOVE_SENTENCES", 0)
    sentences = random_sentences(1, 400, 200) + [["w0", "w1"] * 20] * 60
    db.ingest("c", tokens=sentences, order=4)
    expected = {" ".join(gram): count for gram, count in count_ngrams(sentences, 4).items()}
    assert counts_of(db, "c") == expected
