"""`decontaminate` removes just what `overlap` and a plain search find."""

import random

import pytest
from huggingface_hub import hf_hub_download

from ngramdb import CorpusError
from tests.corpora import write
from tests.pipelines.records import TOKENISED, ngrams, read_records, some_words, write_shards


def seeded(seed, vocabulary):
    """Test documents, and records of which many hold a piece of one."""
    rng = random.Random(seed)
    documents = [some_words(rng, rng.choice([2, 10, 40]), vocabulary) for _ in range(25)]

    def part():
        if rng.random() < 0.7:
            return some_words(rng, rng.randrange(12), vocabulary)
        return rng.choice(documents)[rng.randrange(8) :][: rng.randrange(20)]

    return documents, [[w for _ in range(rng.randint(1, 5)) for w in part()] for _ in range(300)]


def in_lines(words):
    return "\n".join(" ".join(words[start : start + 7]) for start in range(0, len(words), 7))


def sharing(documents, words, n):
    """The places of the documents that share an n-gram with the words, or all of fewer."""
    n = min(n, len(words))
    own = set(ngrams(words, n)) if n else set()
    return [place for place, other in enumerate(documents) if not own.isdisjoint(ngrams(other, n))]


def prepared(db, seed, vocabulary):
    documents, records = seeded(seed, vocabulary)
    write_shards(list(map(in_lines, documents)), 1, "test")
    write_shards(list(map(in_lines, records)))
    return db.ingest("test", "test", **TOKENISED), documents, records


@pytest.mark.parametrize(("n", "vocabulary"), [(1, 10**5), (4, 12), (8, 2000), (13, 2000)])
def test_the_removed_records_are_those_that_overlap_finds(db, n, vocabulary):
    corpus, documents, records = prepared(db, n, vocabulary)
    corpus.decontaminate("crawl", "kept/", n, removed="gone/")
    wanted = [place for place, words in enumerate(records) if sharing(documents, words, n)]
    gone = read_records("gone")
    assert [record["id"] for record in gone] == wanted and 20 < len(wanted) < 290
    found = corpus.overlap("crawl", n=n)
    assert found[found["found"] > 0]["id"].tolist() == wanted
    for record in gone:
        source = int(record["source"].removeprefix("0.jsonl:")) - 1
        assert record["reason"] == "overlap"
        assert source in sharing(documents, records[record["id"]], n)
    assert len(read_records("kept")) == 300 - len(wanted)
    assert corpus.overlap("kept", n=n)["found"].sum() == 0


def plainly_cut(documents, words, n):
    held = {ngram for other in documents for ngram in ngrams(other, n)}
    while sharing(documents, words, n):
        if len(words) < n:
            return []
        starts = [start for start, ngram in enumerate(ngrams(words, n)) if ngram in held]
        shared = {start + step for start in starts for step in range(n)}
        words = [word for place, word in enumerate(words) if place not in shared]
    return words


@pytest.mark.parametrize(("n", "vocabulary"), [(1, 10**5), (4, 12), (8, 2000)])
def test_cut_takes_out_just_the_shared_passages(db, n, vocabulary):
    corpus, documents, records = prepared(db, n, vocabulary)
    report = corpus.decontaminate("crawl", "kept/", n, cut=True)
    rests = {place: plainly_cut(documents, words, n) for place, words in enumerate(records)}
    wanted = {place: rest for place, rest in rests.items() if rest or not records[place]}
    assert {r["id"]: r["text"].split() for r in read_records("kept")} == wanted
    assert report.cut == sum(rest != records[place] for place, rest in wanted.items()) > 20
    assert corpus.overlap("kept", n=n)["found"].sum() == 0


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Before. THE FOX ran far away! After.", "Before. ! After."),
        ("One\r\n\r\nThe fox ran far away\r\n  two\r\nthree\n", "One\r\n\r\ntwo\r\nthree\n"),
        ("  One the fox\nran far away\n    two", "  One\n    two"),
        ("The fox ran far away in Köln", "in Köln"),
        ("İ 😀 (the fox ran far away) x", "İ 😀 () x"),
        ("So the fox ran far away  \n", "So"),
    ],
)
def test_what_is_left_stays_as_it_was_written(db, text, rest):
    write_shards([text], 1)
    db.ingest("test", texts="The fox ran far away").decontaminate("crawl", "kept/", 5, cut=True)
    assert read_records("kept") == [{"id": 0, "text": rest}]


@pytest.mark.parametrize("sentences", ["lines", "documents", "none"])
def test_subwords_are_cut_in_their_place_in_a_record_of_several_lines(db, sentences):
    reading = {
        "tokenizer": hf_hub_download("openai-community/gpt2", "tokenizer.json"),
        "sentences": sentences,
    }
    leak = "傍晚的时候，渔船都顺着潮水回到了港口"
    before, after = "\ufeff早上下了一场大雨。\r\n\r\nCafe\u0301 เปิดแล้ว：", "！\n  مرحبا بالعالم\n"
    write_shards([leak, before + leak + after], 1)
    db.ingest("test", texts=leak, **reading).decontaminate("crawl", "safe/", 20, cut=True)
    assert read_records("safe") == [{"id": 1, "text": before + after}]
    db.dedup("crawl", "unique/", substring=20, **reading)
    assert [record["text"] for record in read_records("unique")] == [leak, before + after]


def test_shards_are_finished_until_the_corpus_changes(db):
    write_shards(["a b c", "d e f", "g h i"])
    corpus = db.ingest("test", texts="a b")
    assert corpus.decontaminate("crawl", "out", 2).kept == 2
    db.ingest("other", texts="d e")
    assert corpus.decontaminate("crawl", "out", 2).unchanged == 3
    db.ingest("test", texts="h i")
    report = corpus.decontaminate("crawl", "out", 2)
    assert (report.unchanged, report.kept) == (0, 1)


def test_documents_too_short_to_be_found_are_pointed_out(db, caplog):
    write_shards(["who wrote it ? I did"], 1)
    assert db.ingest("test", texts="Who wrote it?").decontaminate("crawl", "out").kept == 1
    assert "1 has under 13 tokens" in caplog.text


def test_a_corpus_without_text_is_refused(db):
    write_shards(["a"], 1)
    db.import_("counts", write("a.counts", "a b\t2\n"))
    with pytest.raises(CorpusError, match="needs documents"):
        db["counts"].decontaminate("crawl", "out")
