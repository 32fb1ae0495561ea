"""Under subwords with `sentences='none'`, a document's tokens are exactly its tokenizer's."""

import csv
import json
import random
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sentencepiece
from huggingface_hub import hf_hub_download
from pytest import approx
from tokenizers import Tokenizer

import ngramdb
from ngramdb import CorpusError, InputError, OptionError, UsageError
from ngramdb.commands.groups import SettingOptions
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.long_texts import PART_CHARACTERS
from tests.corpora import counts_of, sentences_of

CODE = "if x:\n    return 1"
TEXTS = [
    CODE,
    "  indented\n\n\n\tand tabbed  \n",
    "Windows\r\nline ends\r\n\r\nand an old\rone\r",
    " \n ",
    "\n",
    "cafe\u0301 a\ufeffb \u00a0\u2028\x0b\x0c\x1c\x85 👍 中文",
    "one<|endoftext|>two <unk>",
]


class Library:
    """A tokenizer as its own library runs it."""

    def __init__(self, file):
        self.file = file
        if str(file).endswith(".json"):
            tokenizer = Tokenizer.from_file(file)
            if hasattr(tokenizer, "compile"):  # From version 1.
                tokenizer = tokenizer.compile()
            self.ids = lambda text: list(tokenizer.encode(text, add_special_tokens=False).ids)
            self._piece = tokenizer.id_to_token
        else:
            processor = sentencepiece.SentencePieceProcessor(str(file))
            self.ids, self._piece = processor.encode, processor.id_to_piece

    def pieces(self, text):
        return [self._piece(id) for id in self.ids(text)]

    def ingest(self, db, name="c", *paths, **options):
        return db.ingest(name, *paths, tokenizer=self.file, sentences="none", order=3, **options)


@pytest.fixture(scope="module")
def gpt2():
    return Library(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


@pytest.fixture(scope="module")
def llama_like(tmp_path_factory):
    """A SentencePiece model that loses nothing of a text."""
    prefix = tmp_path_factory.mktemp("own_tokens") / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["if x:    return 1", "indented and tabbed line ends"] * 9),
        model_prefix=prefix,
        vocab_size=300,
        model_type="bpe",
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    return Library(f"{prefix}.model")


@pytest.fixture(params=["gpt2", "llama_like"])
def library(request):
    return request.getfixturevalue(request.param)


def saved(texts, suffix):
    """Paths that hold the texts, each as a document."""
    if suffix == ".txt":
        paths = [Path(f"{number}.txt") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode("utf-8-sig"))
        return paths
    path = Path(f"records{suffix}")
    if suffix == ".jsonl":
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    elif suffix == ".parquet":
        pd.DataFrame({"text": texts}).to_parquet(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return [path]


def test_line_breaks_and_indentation_are_tokens(db, gpt2):
    gpt2.ingest(db, texts=CODE)
    [tokens] = sentences_of(db, "c", "tokens")
    assert " ".join(tokens) == "if Ġx : Ċ Ġ Ġ Ġ Ġreturn Ġ1"


@pytest.mark.parametrize("way", ["texts", "frame", ".txt", ".jsonl", ".csv", ".parquet"])
def test_a_document_has_its_tokenizers_tokens_however_it_is_given(db, library, way):
    if way.startswith("."):
        library.ingest(db, "c", saved(TEXTS, way))
    else:
        library.ingest(db, **{way: TEXTS if way == "texts" else pd.DataFrame({"text": TEXTS})})
    assert sentences_of(db, "c", "tokens") == list(map(library.pieces, TEXTS))
    assert sentences_of(db, "c") == TEXTS


def test_every_way_of_scoring_reads_the_same_tokens(db, library):
    corpus = library.ingest(db, texts=TEXTS[:3])
    pieces = list(map(library.pieces, TEXTS))
    plain = db.ingest("plain", tokens=pieces[:3], sentences="none", order=3).model()
    expected = list(plain.score(tokens=pieces).log10)
    corpus.export("m.ngm")
    frozen = ngramdb.load("m.ngm")
    assert list(frozen.log10_many(TEXTS)) == approx(expected)
    assert list(map(frozen.log10, TEXTS)) == approx(expected)
    for model in (corpus.model(), frozen):
        assert list(model.score(saved(TEXTS, ".txt")).log10) == approx(expected)
        assert model.score(texts=TEXTS, per="word").log10.sum() == approx(sum(expected))
        assert list(model.score(texts=TEXTS, per="token").token) == [*chain(*pieces)]
    for suffix in (".jsonl", ".csv", ".parquet"):
        frozen.annotate(saved(TEXTS, suffix), output=f"out{suffix}")
    assert list(pd.read_json("out.jsonl", lines=True).log10) == approx(expected, rel=1e-4)
    assert list(pd.read_csv("out.csv").log10) == approx(expected, rel=1e-4)
    assert list(pd.read_parquet("out.parquet").log10) == approx(expected, rel=1e-4)
    in_sql = db.sql("SELECT tokenize('c', unnest($texts)) AS tokens", {"texts": TEXTS})
    assert list(map(list, in_sql.tokens)) == pieces


@pytest.mark.parametrize("suffix", [".txt", ".jsonl"])
def test_a_line_by_itself_keeps_its_indentation_and_loses_its_end(db, gpt2, suffix):
    model, lines = gpt2.ingest(db, texts=CODE).model(), ["if x:", "", "    return 1"]
    scored = model.score(saved(["\r\n".join(lines) + "\r\n"], suffix), per="line")
    assert list(scored.text) == lines
    assert list(scored.tokens) == [len(gpt2.ids(line)) for line in lines]


def test_a_context_keeps_its_line_breaks_and_indentation(db, gpt2):
    model = gpt2.ingest(db, texts=CODE).model(smoothing="mle")
    assert model.prob("\n", "if x:") == 1
    assert model.next("if x:\n").word[0] == "Ġ"
    assert model.prob("return", "if x:\n    ") == 1 / 2


def test_overlap_counts_white_space_among_the_tokens(db, gpt2):
    corpus = gpt2.ingest(db, texts=CODE)
    found = corpus.overlap(texts=[CODE, "if x: return 1"], n=4)
    assert list(found.found) == [len(gpt2.ids(CODE)) - 3, 0]


def test_a_long_document_has_the_tokens_that_it_has_as_a_whole(library):
    parts = ["return", " ", "    ", "\n", "\n\n", "it's", "'ll", "中", "123", "<|endoftext|>", ":"]
    text = "".join(random.Random(0).choices(parts, k=PART_CHARACTERS))
    assert len(text) > 3 * PART_CHARACTERS
    settings = Settings.choose(SettingOptions(tokenizer=library.file, sentences="none"))
    _, tokens = SentenceReader(settings).of_texts(pa.array(["a", text, "b"]))
    assert tokens.lists().to_pylist() == list(map(library.pieces, ["a", text, "b"]))


def test_a_released_definition_still_joins_lines_with_spaces(gpt2):
    settings = Settings.choose(SettingOptions(tokenizer=gpt2.file, sentences="none"))
    released = {"packed": json.loads(settings.definition)["packed"]}
    reader = SentenceReader(replace(settings, definition=json.dumps(released)))
    _, tokens = reader.of_texts(pa.array([f" {CODE}\r\n"]))
    assert tokens.lists().to_pylist() == [gpt2.pieces("if x: return 1")]


def test_retokenizing_cleans_what_was_stored_as_written(db, gpt2):
    gpt2.ingest(db, texts="cafe\u0301\rau lait\r\n")
    db.recount("c", retokenize=True, tokenizer="whitespace", sentences="lines")
    assert sentences_of(db, "c", "tokens") == [["caf\u00e9"], ["au", "lait"]]


def lists(ids):
    return [each.tolist() for each in ids.values()]


def test_the_ids_of_this_projects_source_files_come_back_unchanged(db, gpt2):
    root = Path(__file__).parents[2]
    paths = sorted([*root.glob("ngramdb/**/*.py"), *root.glob("tests/text/*.py")])
    paths = [path for path in paths if path.stat().st_size]
    expected = [gpt2.ids(path.read_bytes().decode()) for path in paths]
    from_files = gpt2.ingest(db, "files", paths, allow_duplicates=True)
    assert sorted(lists(from_files.token_ids())) == sorted(expected)
    assert lists(from_files.token_ids(paths[7])) == [expected[7]]
    assert lists(gpt2.ingest(db, "ids", ids=expected).token_ids()) == expected


@pytest.mark.parametrize(
    "shaped",
    [
        list,
        iter,
        lambda ids: [np.array(each, np.uint16) for each in ids],
        lambda ids: pd.Series(ids),
        lambda ids: pa.array(ids, pa.large_list(pa.int64())),
        lambda ids: pa.chunked_array([ids[:2], ids[2:]]),
    ],
)
def test_ids_make_the_corpus_that_their_text_does(db, library, shaped):
    texts = ["", *TEXTS]
    ids = list(map(library.ids, texts))
    library.ingest(db, "text", texts=texts)
    corpus = db.ingest("c", ids=shaped(ids), tokenizer=library.file, order=3, meta={"year": 1999})
    assert counts_of(db, "c") == counts_of(db, "text")
    assert sentences_of(db, "c") == TEXTS
    assert lists(corpus.token_ids()) == ids
    assert list(corpus.documents().year) == [1999] * len(texts)


@pytest.mark.parametrize("shaped", [list, iter, np.array, pa.array, pd.Series])
def test_one_flat_array_of_ids_is_one_document(db, gpt2, shaped):
    assert lists(gpt2.ingest(db, ids=shaped([5, 6, 7])).token_ids()) == [[5, 6, 7]]


def test_any_ids_are_kept_even_if_no_text_would_give_them(db, library):
    ids = np.random.default_rng(0).integers(0, 300, (5, 400))
    corpus = library.ingest(db, ids=ids)
    assert lists(corpus.token_ids()) == ids.tolist()
    assert list(corpus.token_ids(["text-4", "text-2"])) == ["text-2", "text-4"]
    assert len(corpus.concordance("*", limit=0)) > 1900


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        ([[1], [2, 50257]], "document 2 of `ids` has 50257 at index 1.* from 0 to 50256"),
        ([[-100]], "has -100 at index 0"),
        ([[2**32 + 1]], "has 4294967297"),
        ([[1.5]], "whole numbers"),
        (pa.array([[1, None]]), "no nulls"),
        ([[[1], [2, 3]]], "not an array of numbers"),
        (["some text"], "whole numbers"),
        ("some text", "It was given str"),
        ([], "no tokens"),
    ],
)
def test_what_is_no_id_is_refused_and_leaves_no_corpus(db, gpt2, ids, cause):
    with pytest.raises(InputError, match=cause):
        gpt2.ingest(db, ids=ids)
    assert db.corpora().empty


def test_ids_need_whole_documents_of_subwords(db, gpt2):
    with pytest.raises(OptionError, match="a subword tokenizer's, but"):
        db.ingest("c", ids=[[1]])
    with pytest.raises(OptionError, match="whole documents"):
        db.ingest("c", ids=[[1]], tokenizer=gpt2.file, sentences="lines")
    with pytest.raises(UsageError, match="in one way"):
        gpt2.ingest(db, ids=[[1]], texts="a")
    with pytest.raises(CorpusError, match="only a subword tokenizer has ids"):
        db.ingest("words", texts="a").token_ids()
    with pytest.raises(CorpusError, match="has no id"):
        gpt2.ingest(db, texts="a b", vocabulary=["a"]).token_ids()
