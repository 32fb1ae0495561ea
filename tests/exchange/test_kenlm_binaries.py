"""KenLM's binaries, against the `kenlm` module and the ARPA files that they were built from."""

import gzip
import json
import pickle
import random
import struct
from pathlib import Path

import pytest

import ngramdb
from ngramdb import kenlm as ours
from ngramdb.errors import InputError
from tests.ingest.counting.test_spark import needs_spark

WITH_WORDS = [
    "gaps.probing",
    "gaps.trie",
    "pruned.probing",
    "pruned.trie",
    "whole.probing",
    "whole.trie",
    "whole.trie-a22",
    "whole.trie-q8",
    "whole.trie-q6-b4-a255",
]
NO_WORDS = "whole.trie-no-words"
TEXT = "I AM SURE THAT IT IS A little OF THE TRUTH"


@pytest.fixture(scope="module")
def binary(data):
    return lambda name: str(data / "kenlm" / f"{name}.bin")


@pytest.fixture(scope="module")
def kenlm():
    return pytest.importorskip("kenlm")


def entries(path):
    """An ARPA file's numbers, by n-gram."""
    rows = [line.split("\t") for line in Path(path).read_text().splitlines() if "\t" in line]
    return {row[1]: (float(row[0]), float(row[2]) if len(row) > 2 else 0.0) for row in rows}


def sentences_for(name, data):
    if not name.startswith("gaps"):
        lines = (data / "arpa/earnest.txt").read_text().splitlines()
        return [*lines[370:430], "", "<unk> <s> </s> é I", " ".join(lines[:40])]
    ngrams, chance = list(entries(data / "arpa/kenlm-test.arpa")), random.Random(1)
    return [" ".join(chance.choices([*ngrams, "zebra"], k=4)) for _ in range(150)]


@pytest.mark.parametrize("name", [*WITH_WORDS, NO_WORDS])
def test_a_binary_gives_kenlms_scores_lengths_and_unknown_words(name, binary, data, kenlm):
    model, peer = ours.Model(binary(name)), kenlm.Model(binary(name))
    assert model.order == peer.order
    for sentence in sentences_for(name, data):
        for start in (True, False):
            found = list(model.full_scores(sentence, start))
            expected = list(peer.full_scores(sentence, start))
            assert [each[1:] for each in found] == [each[1:] for each in expected]
            scores = [each[0] for each in expected]
            assert [each[0] for each in found] == pytest.approx(scores, abs=1e-5)
            assert model.score(sentence, start) == pytest.approx(sum(scores), abs=1e-3)


@pytest.mark.parametrize("name", ["gaps.probing", "gaps.trie", "pruned.trie", NO_WORDS])
def test_states_are_equal_where_kenlms_are(name, binary, data, kenlm):
    def first_equals(module):
        model, seen, firsts = module.Model(binary(name)), {}, []
        for sentence in sentences_for(name, data)[:50]:
            state = module.State()
            model.BeginSentenceWrite(state)
            for word in sentence.split():
                before, state = state, module.State()
                model.BaseScore(before, word, state)
                firsts.append(seen.setdefault(state, len(firsts)))
        return firsts

    assert first_equals(ours) == first_equals(kenlm)


@pytest.mark.parametrize("name", ["whole.probing", "whole.trie-q8", NO_WORDS])
def test_every_way_of_scoring_gives_kenlms_numbers(name, binary, data, kenlm, cli, db):
    path, lines = binary(name), sentences_for(name, data)[:60]
    model, peer = pickle.loads(pickle.dumps(ngramdb.load(path))), kenlm.Model(path)
    expected = [peer.score(line) for line in lines]
    assert [*model.log10_many(lines)] == pytest.approx(expected, abs=1e-4)
    assert [*map(model.log10, lines)] == pytest.approx(expected, abs=1e-4)
    assert model.step(model.start(), "I")[0] == pytest.approx(peer.score("I", eos=False))
    Path("test.txt").write_text("\n".join(lines))
    rows = cli.rows("score", path, "test.txt")
    assert [row["log10"] for row in rows] == pytest.approx(expected, abs=1e-3)
    tokens = sum(len(line.split()) + 1 for line in lines)
    [row] = cli.rows("perplexity", path, "test.txt")
    assert row["perplexity"] == pytest.approx(10 ** (-sum(expected) / tokens), rel=1e-4)
    in_sql = db.sql(f"SELECT perplexity('{path}', '{lines[0]}')").iloc[0, 0]
    assert in_sql == pytest.approx(peer.perplexity(lines[0]), rel=1e-4)


@pytest.mark.parametrize("name", ["whole.trie", "whole.trie-a22", "pruned.trie"])
def test_a_trie_exported_as_arpa_has_its_sources_numbers(name, binary, data, cli):
    cli("export", binary(name), "back.arpa")
    found, expected = entries("back.arpa"), entries(data / f"kenlm/{name.split('.')[0]}.arpa")
    assert found.keys() == expected.keys()
    assert all(found[key] == pytest.approx(expected[key], abs=1e-6) for key in expected)


@pytest.mark.parametrize("name", ["gaps.trie", "whole.trie-q6-b4-a255"])
def test_a_trie_scores_alike_once_exported_or_imported(name, binary, data, kenlm, cli, db):
    lines = [line for line in sentences_for(name, data)[:40] if "s>" not in line]
    expected = pytest.approx([*map(kenlm.Model(binary(name)).score, lines)], abs=1e-4)
    for path in ("back.arpa", "back.ngm"):
        cli("export", binary(name), path)
        assert [*ngramdb.load(path).log10_many(lines)] == expected
    assert [*db.import_("m", binary(name)).model().freeze().log10_many(lines)] == expected


def test_a_trie_is_pruned_as_its_arpa_file_is(binary, data, cli):
    cli("export", binary("pruned.trie"), "found.arpa", "--max-ngrams", "2000")
    cli("export", str(data / "kenlm/pruned.arpa"), "expected.arpa", "--max-ngrams", "2000")
    found, expected = entries("found.arpa").keys(), entries("expected.arpa").keys()
    assert len(found) <= 2000
    assert len(found ^ expected) <= 20  # N-grams that matter equally may go either way.


@pytest.mark.parametrize("name", ["pruned.probing", "pruned.trie"])
def test_a_binary_is_asked_and_mixed_as_its_arpa_file_is(name, binary, data):
    model, source = ngramdb.load(binary(name)), ngramdb.load(data / "kenlm/pruned.arpa")
    found, expected = model.next("I AM", limit=3), source.next("I AM", limit=3)
    assert [*found["probability"]] == pytest.approx([*expected["probability"]], rel=1e-5)
    other = ngramdb.load(data / "arpa/kenlm-test.arpa")
    mixed = pickle.loads(pickle.dumps(model.mixed_with({other: 0.3})))
    assert mixed.log10(TEXT) == pytest.approx(source.mixed_with({other: 0.3}).log10(TEXT))


def test_a_binary_takes_the_reading_options(binary, kenlm):
    model = ngramdb.load(binary("gaps.probing"), lowercase=True)
    expected = kenlm.Model(binary("gaps.probing")).score("a little")
    assert model.log10("A LITTLE") == pytest.approx(expected)
    peer = kenlm.Model(binary("whole.probing"))
    bigrams = ngramdb.load(binary("whole.trie"), order=2)
    last = [*peer.full_scores("AM NOT", bos=False, eos=False)][-1][0]
    with_last, without = (bigrams.log10(text, end=False) for text in ("I AM NOT", "I AM"))
    assert with_last - without == pytest.approx(last)


@pytest.mark.parametrize("name", ["whole.probing", NO_WORDS, "mixed"])
def test_a_binary_scores_alike_from_the_files_that_executors_get(name, binary, data, tmp_path):
    from ngramdb.api.frozen_model import FrozenModel
    from ngramdb.models.parcel import Parcel

    model = ngramdb.load(binary("whole.probing" if name == "mixed" else name))
    if name == "mixed":
        model = model.mixed_with({ngramdb.load(data / "arpa/kenlm-test.arpa"): 0.3})
    opened = pickle.loads(pickle.dumps(Parcel.of(model._frozen, tmp_path))).open()
    assert FrozenModel(opened, model._front).log10(TEXT) == pytest.approx(model.log10(TEXT))


@pytest.mark.parametrize("name", ["whole.probing", NO_WORDS])
def test_a_binary_annotates_documents(name, binary, kenlm):
    Path("in.jsonl").write_text(json.dumps({"text": TEXT}) + "\n")
    ngramdb.load(binary(name)).annotate("in.jsonl", "out.jsonl")
    expected = kenlm.Model(binary(name)).perplexity(TEXT)
    assert json.loads(Path("out.jsonl").read_text())["perplexity"] == pytest.approx(expected, 1e-3)


def test_what_a_binary_cannot_do_is_explained(binary, cli):
    probing, no_words = binary("whole.probing"), binary(NO_WORDS)
    for command in (("export", probing, "m.arpa"), ("export", probing, "m.ngm")):
        assert "build_binary trie" in cli.error(*command)
    assert "build_binary trie" in cli.error("import", "m", probing)
    for command in (
        ("next", no_words, "I"),
        ("generate", no_words),
        ("complete", no_words, "I A"),
        ("import", "m", no_words),
    ):
        assert "without its words" in cli.error(*command)
    assert not list(Path().glob("m.*"))


@pytest.mark.parametrize(
    ("at", "changed", "message"),
    [
        (49, b"4", "version 4 of KenLM's binary format"),
        (34, b"incomplete\n", "did not finish"),
        (56, struct.pack(">fffIIIQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1), "big-endian"),
        (56, struct.pack("<fffIIQ", 0, 1, -0.5, 1, 2**32 - 1, 1), "old 32-bit"),
        (88, b"\x0b", "order 11"),
        (96, b"\x06", "unknown type 6"),
        (104, b"\x07", "version 7 of KenLM's trie"),
    ],
)
def test_a_binary_of_another_kind_is_refused_by_name(at, changed, message, binary):
    data = bytearray(Path(binary("gaps.trie")).read_bytes())
    data[at : at + len(changed)] = changed
    Path("m").write_bytes(data)
    with pytest.raises(InputError, match=message):
        ngramdb.load("m")


@pytest.mark.parametrize("name", ["gaps.trie", "gaps.probing"])
def test_a_binary_that_is_cut_anywhere_says_so(name, binary):
    data = Path(binary(name)).read_bytes()
    for size in range(len(data) - 1, 8, -23):
        Path("m").write_bytes(data[:size])
        with pytest.raises(InputError, match="cut short"):
            ngramdb.load("m")


def test_a_hash_table_with_no_empty_bucket_is_called_damaged(binary):
    data = bytearray(Path(binary("whole.probing")).read_bytes())
    words = data.rindex(b"<unk>\0")
    data[words - 200_000 : words] = b"\1" * 200_000
    Path("m").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        ngramdb.load("m").log10(TEXT)
    with pytest.raises(InputError, match="damaged"):
        ours.Model("m").score(TEXT)


def test_a_compressed_binary_is_called_that(binary, cli):
    Path("m.bin.gz").write_bytes(gzip.compress(Path(binary("gaps.trie")).read_bytes()))
    for command in (("next", "m.bin.gz", "a"), ("import", "m", "m.bin.gz")):
        assert "compressed KenLM binary" in cli.error(*command)


def test_words_in_another_encoding_are_noted_or_decoded(binary, caplog):
    data = Path(binary("gaps.trie")).read_bytes()
    Path("m").write_bytes(data.replace(b"\0little\0", "\0littlé\0".encode("latin-1")))
    expected = ngramdb.load(binary("gaps.trie")).log10("a little more")
    assert ngramdb.load("m", encoding="latin-1").log10("a littlé more") == expected
    assert not caplog.text
    ngramdb.load("m")
    assert "not UTF-8" in caplog.text


@needs_spark
def test_spark_annotates_with_binaries_as_threads_do(binary):
    Path("in").mkdir()
    Path("in/0.jsonl").write_text(json.dumps({"text": TEXT}) + "\n")
    model, rival = ngramdb.load(binary("whole.probing")), binary("pruned.trie")
    model.annotate("in", "here", against=rival)
    model.annotate("in", "there", against=rival, engine="spark")
    here, there = (json.loads(Path(out, "0.jsonl").read_text()) for out in ("here", "there"))
    assert there.pop("text") == here.pop("text")
    assert there == pytest.approx(here)
