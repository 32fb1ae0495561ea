"""Under `normalize="ccnet"`, a model gives the perplexities of datatrove's KenLM scorer."""

import json
from pathlib import Path

import pytest
import sentencepiece
from pytest import approx

import ngramdb
from ngramdb import CorpusError, OptionError
from ngramdb.text.tokenizers.ccnet import normalized
from tests.corpora import sentences_of, write

# Each text, and what `KenlmModel.normalize` of datatrove 0.10.1 made of it.
NORMALIZED = {
    "The Ferry left at 9:30.": "the ferry left at 0:0.",
    "It cost 1,234.50 or 7,5 (v1.2.3).": "it cost 0.0 or 0 (v0.0).",
    "The pilot\nleft.\n\nThe ferry \nsank.\r\n \r\nThen\tit rose.\n": (
        "the pilotleft.the ferry sank. thenit rose."
    ),
    "Zoë’s naïve café—“closed”…": 'zoe\'s naive cafe - "closed"...',
    "Cafe\u0301 İstanbul ΟΔΟΣ Straße": "cafe istanbul οδος straße",
    "Ёлка и йод: «да» – нет": 'елка и иод: "да" - нет',
    "「渡し船が出た。」１２％，本当？": '"渡し船か出た."0%,本当?',
    "한국 배": "\u1112\u1161\u11ab\u1100\u116e\u11a8 \u1107\u1162",
    "\u0663\u066b\u0664 \u0645\u064e\u0631\u0652\u0643\u064e\u0628": "0 \u0645\u0631\u0643\u0628",
    "हि\u0902दी १२ 👍": "हिदी 0 👍",
    "《a》【b】\u2329c\u232a（d）„e、f；g！h～i．j：k∶l´m━n►o": (
        '"a"[b]<c>(d)"e,f;g!h~i. j:k:l\'m-n-o'
    ),
    "\u0301 a\x01b\x7fc\x85d\xa0e\u2028f": "abcd\xa0e\u2028f",
    "the\ufeffferry": "the\ufeffferry",
    "<s> the <unk> ferry </s>": "<s> the <unk> ferry </s>",
    "": "",
    " \n\t\n": "",
    "\u0301": "",
}
TEXTS = list(NORMALIZED)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model in CCNet's style. Its tokenizer lacks most scripts, and its n-grams have a few."""
    folder, lines = tmp_path_factory.mktemp("ccnet"), list(NORMALIZED.values())
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines[:4] * 9),
        model_prefix=folder / "en.sp",
        vocab_size=45,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    tokenizer, arpa = folder / "en.sp.model", folder / "en.arpa"
    with ngramdb.connect() as db:
        db.ingest("c", tokens=[pieces(tokenizer, line) for line in lines[:7]], order=3).export(arpa)
    return arpa, tokenizer


def pieces(tokenizer, text):
    return sentencepiece.SentencePieceProcessor(str(tokenizer)).encode(text, out_type=str)


@pytest.fixture(scope="module")
def expected(files):
    """Each text's log10 and perplexity, from KenLM's score of all its pieces as one sentence."""
    arpa, tokenizer = files
    model = pytest.importorskip("kenlm").Model(str(arpa))
    sentences = [" ".join(pieces(tokenizer, text)) for text in NORMALIZED.values()]
    return {
        "log10": approx([model.score(each) for each in sentences], rel=1e-5),
        "perplexity": approx([model.perplexity(each) for each in sentences], rel=1e-4),
    }


@pytest.fixture
def crawl():
    write("crawl.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    return "crawl.jsonl"


@pytest.fixture(params=["arpa", "ngm", "imported"])
def model(request, files, cli):
    """The arguments that name the model in a command."""
    arpa, tokenizer = files
    reading = ["--tokenizer", tokenizer, "--normalize", "ccnet"]
    if request.param == "arpa":
        return [arpa, *reading]
    if request.param == "ngm":
        cli("export", arpa, "en.ngm", *reading)
        return ["en.ngm"]
    cli("import", "en", arpa, *reading)
    return ["en"]


def records(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize("text", TEXTS)
def test_text_is_normalized_as_datatrove_does(text):
    assert normalized(text) == NORMALIZED[text]


def test_score_and_annotate_give_datatroves_perplexities(cli, model, crawl, expected):
    cli("annotate", *model, crawl, "--output", "out.jsonl")
    for rows in records("out.jsonl"), cli.rows("score", *model, crawl, "--per", "document"):
        assert [row["perplexity"] for row in rows] == expected["perplexity"]


def test_a_text_file_is_one_document(cli, model, expected):
    names = [f"{number:02}.txt" for number in range(len(TEXTS))]
    for name, text in zip(names, TEXTS, strict=True):
        Path(name).write_bytes(text.encode())
    rows = cli.rows("score", *model, *names, "--per", "document")
    assert [row["perplexity"] for row in rows] == expected["perplexity"]


def test_filter_keeps_what_datatroves_perplexities_would(cli, model, crawl, expected):
    perplexities = expected["perplexity"].expected
    bound = sorted(perplexities)[len(TEXTS) // 2] * 1.001
    cli("filter", *model, crawl, "--max-perplexity", bound, "--output", "out.jsonl")
    kept = [text for text, each in zip(TEXTS, perplexities, strict=True) if each < bound]
    assert [row["text"] for row in records("out.jsonl")] == kept


def test_log10_takes_a_raw_document(files, expected):
    model = ngramdb.load(files[0], tokenizer=files[1], normalize="ccnet")
    assert [model.log10(text) for text in TEXTS] == expected["log10"]
    assert model.log10_many(TEXTS).tolist() == expected["log10"]


def test_per_line_scores_each_line_as_a_sentence(cli, model):
    lines = cli.rows("score", *model, "--text", "The pilot\nleft.", "--per", "line")
    alone = [cli.rows("score", *model, "--text", text)[0] for text in ("the pilot", "left.")]
    assert [row["log10"] for row in lines] == approx([row["log10"] for row in alone])


def test_a_corpus_keeps_its_normalizer_until_it_is_retokenized_without(db, files):
    tokenizer, text = files[1], "The Café\nleft at 9."
    db.ingest("c", texts=text, tokenizer=tokenizer, normalize="ccnet")
    assert sentences_of(db, "c", "tokens") == [pieces(tokenizer, "the cafeleft at 0.")]
    with pytest.raises(OptionError, match="normalize='ccnet'"):
        db.ingest("c", texts="More.", normalize="none")
    db.recount("c", retokenize=True)
    assert sentences_of(db, "c", "tokens") == [pieces(tokenizer, "the cafeleft at 0.")]
    db.recount("c", retokenize=True, normalize="none")
    db.ingest("plain", texts=text, tokenizer=tokenizer)
    assert sentences_of(db, "c", "tokens") == sentences_of(db, "plain", "tokens")
    db.recount("c", retokenize=True, normalize="ccnet", sentences="lines")
    assert sentences_of(db, "c", "tokens") == [
        pieces(tokenizer, each) for each in ("the cafe", "left at 0.")
    ]


def test_models_that_normalize_differently_are_not_mixed(db, files):
    db.ingest("a", texts="The ferry.", tokenizer=files[1], normalize="ccnet")
    db.ingest("b", texts="The ferry.", tokenizer=files[1], lowercase=True)
    with pytest.raises(CorpusError, match=r"normalize='ccnet'.*normalize='none'"):
        db["a"].model(mix="b").perplexity(texts="The ferry.")


def test_options_that_contradict_ccnet_are_refused(db, files):
    with pytest.raises(OptionError, match="SentencePiece file"):
        db.ingest("c", texts="The ferry.", normalize="ccnet")
    with pytest.raises(OptionError, match="always folds case"):
        db.ingest("c", texts="The ferry.", tokenizer=files[1], normalize="ccnet", lowercase=False)
    with pytest.raises(OptionError, match="ccnet, none"):
        db.ingest("c", texts="The ferry.", tokenizer=files[1], normalize="cc_net")


def test_any_tokenizer_can_read_a_document_as_one_sentence(db):
    corpus = db.ingest("c", texts=["One. Two\nthree.\n\nFour", "Five"], sentences="documents")
    assert sentences_of(db, "c", "tokens") == [["one", ".", "two", "three", ".", "four"], ["five"]]
    assert corpus.count("</s>")["count"].tolist() == [2]


def test_a_subword_model_scores_a_sentence_that_has_its_markers(files):
    model = ngramdb.load(files[0], tokenizer=files[1])
    assert model.log10("<s> the ferry </s>") == model.log10("the ferry")
