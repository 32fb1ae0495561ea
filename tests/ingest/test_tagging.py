"""A spaCy pipeline labels a corpus's own tokens."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import ngramdb
from ngramdb import CancelledError, CorpusError, NgramdbError, OptionError
from ngramdb.runtime.calls import Deadline
from tests import taggers
from tests.corpora import write

TREEBANK = "# text = The fox\n1\tThe\tthis\tPRON" + "\t_" * 6 + "\n2\tfox\tvixen\tADJ" + "\t_" * 6
WORDS = ["the", "Fox", "foxes", "ran", "well", "known", "nyc", "zebra"]


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return taggers.by_rules(tmp_path_factory.mktemp("rules"))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return taggers.by_case(tmp_path_factory.mktemp("cases"))


def layer(db, name, corpus="c"):
    """Each sentence's labels with spaces between, or None."""
    query = f"""SELECT coalesce(array_to_string({name}, ' '), '') AS labels FROM sentences
        WHERE corpus = ? ORDER BY document, position"""
    return [labels or None for labels in db.sql(query, [corpus])["labels"]]


def workers():
    return [
        child
        for child in psutil.Process().children()
        if child.status() != psutil.STATUS_ZOMBIE and "tagging" in child.cmdline()[-1]
    ]


def random_lines(number):
    """Words with all kinds of white space between them, and the tags that the rules give those."""
    chance, lines, tags = random.Random(number), [], []
    for _ in range(number):
        words = chance.choices(WORDS, k=chance.randint(1, 20))
        lines.append("".join(w + chance.choice([" ", " ", "   ", "\t", " \xa0"]) for w in words))
        tags.append(" ".join(taggers.RULES.get(w.lower(), ("", "X"))[1] for w in words))
    return "\n".join(lines), tags


def test_a_token_takes_the_labels_of_its_first_piece(db, rules):
    db.ingest("c", texts="The  well-known\tfoxes don't see the fox in NYC.", tagger=rules)
    assert layer(db, "tokens") == ["the well-known foxes don't see the fox in nyc ."]
    assert layer(db, "pos") == ["DET ADV NOUN AUX X DET NOUN X PROPN PUNCT"]
    assert layer(db, "lemma") == ["the well fox do _ the fox _ new_york ."]
    assert layer(db, "xpos") == layer(db, "feats") == layer(db, "deprel") == [None]


def test_tagging_later_labels_every_token_and_changes_no_count(rules):
    text, tags = random_lines(1500)
    heard = []
    with ngramdb.connect(threads=3, progress=lambda *said: heard.append(said)) as db:
        db.ingest("c", texts=text, sentences="lines", order=2)
        before = db.sql("FROM ngrams ORDER BY ALL"), layer(db, "[text]")
        report = db.tag("c", rules)
        assert (report.sentences, report.layers) == (1500, ["lemma", "pos"])
        assert layer(db, "pos") == tags
        assert db.sql("FROM ngrams ORDER BY ALL").equals(before[0])
        assert layer(db, "[text]") == before[1]
        assert db["c"].count("_VERB")["count"][0] == " ".join(tags).count("VERB")
    shares = [share for task, share in heard if task == "Tagging"]
    assert shares == sorted(shares) and len(set(shares)) > 5 and shares[-1] == 1
    assert not workers()


def test_labels_stay_with_their_sentences_across_pages_and_documents(db, rules, monkeypatch):
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", 150)
    parts = [random_lines(number) for number in (3, 40, 0, 5, 21)]
    db.ingest("c", texts=[text for text, _ in parts], sentences="lines", order=1)
    db.remove("c", document="text-1")
    db.derive("other", "c")
    db.tag("c", rules)
    assert layer(db, "pos") == [line for _, tags in parts[1:] for line in tags]
    assert layer(db, "pos", "other") == [None] * 66


def test_a_document_past_spacys_length_limit_is_tagged_whole(db, rules):
    text, tags = random_lines(300)
    db.ingest("c", texts=f"{text}{' ' * 10**6}{'q' * 12_000} ran", sentences="none", tagger=rules)
    assert layer(db, "pos") == [" ".join([*tags, "X VERB"])]


def test_a_word_outside_a_closed_vocabulary_is_tagged_as_it_was_written(db, rules):
    db.ingest("c", texts="The foxes ran.", vocabulary=["the", "ran"])
    db.tag("c", rules)
    assert layer(db, "pos") == ["DET NOUN VERB PUNCT"]


def test_added_text_is_tagged_unless_the_tagger_is_missing(db, rules, monkeypatch):
    shutil.copytree(rules, "mine")
    db.ingest("c", write("a.txt", "The fox."), tagger="mine")
    folder = Path("mine").resolve()
    monkeypatch.chdir(folder)
    db.ingest("c", texts="Foxes ran.")
    assert layer(db, "pos") == ["DET NOUN PUNCT", "NOUN VERB PUNCT"]
    monkeypatch.chdir(folder.parent)
    shutil.rmtree(folder)
    with pytest.raises(OptionError, match=r"no spaCy pipeline in .*mine"):
        db.ingest("c", texts="More foxes.")
    assert db["c"].tokens == 6 and db["c"].count("{run}")["count"][0] == 1
    assert db.ingest("c", "a.txt").report.unchanged == 1


def test_a_store_cannot_name_a_package_that_is_no_pipeline(db, foxes, rules):
    db.sql("UPDATE _corpora SET tagger = 'numpy'", write=True)
    with pytest.raises(OptionError, match="'numpy' is not an installed spaCy pipeline"):
        db.ingest("foxes", texts="One more.")


def test_a_tagged_store_is_searched_without_spacy(db, rules, monkeypatch):
    db.ingest("c", texts="The fox ran.", tagger=rules)
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert db["c"].count("{run}")["count"][0] == 1
    with pytest.raises(NgramdbError, match=r"pip install '\.\[tagging\]'"):
        db.ingest("c", texts="One more.")


def test_a_treebanks_labels_are_kept_until_they_are_replaced(db, rules, cases, caplog):
    db.ingest("c", [write("a.conllu", TREEBANK), write("b.txt", "The fox.")])
    assert db.tag("c", rules).sentences == 1
    assert "keep the labels that they had: lemma in 1, pos in 1" in caplog.text
    db.ingest("c", write("c.conllu", TREEBANK.replace("ADJ", "NUM")))
    assert layer(db, "pos") == ["PRON ADJ", "DET NOUN PUNCT", "PRON NUM"]

    with pytest.raises(OptionError, match="replace=True"):
        db.tag("c", cases)
    with pytest.raises(OptionError, match="another `tagger`"):
        db.ingest("c", texts="More.", tagger=cases)
    db.tag("c", cases, replace=True)
    assert "were dropped: lemma, pos" in caplog.text
    assert layer(db, "xpos") == ["UPPER LOWER", "UPPER LOWER LOWER", "UPPER LOWER"]
    assert layer(db, "pos") == [None] * 3
    with pytest.raises(CorpusError, match="no layer 'pos'"):
        db["c"].top(layer="pos")


def test_a_treebank_gets_the_layers_that_it_lacks(db, cases):
    db.ingest("c", write("a.conllu", TREEBANK))
    db.tag("c", cases)
    assert (layer(db, "pos"), layer(db, "xpos")) == (["PRON ADJ"], ["UPPER LOWER"])


def test_corpora_that_are_made_from_a_tagged_one_keep_its_tagger(db, rules, caplog):
    db.ingest("first", texts=["The fox.", "The fox."], tagger=rules)
    db.derive("second", "first")
    db.split("second", "third", "test", fraction=0.5)
    db.rename("third", "c")
    db.recount("c", 2)
    db.ingest("c", texts="It ran.")
    assert layer(db, "pos") == ["DET NOUN PUNCT", "X VERB PUNCT"]

    db.ingest("plain", texts="Foxes.")
    db.derive("joined", ["c", "plain"])
    assert "do not share a tagger" in caplog.text
    db.derive("lemmas", "c", layer="lemma")
    with pytest.raises(CorpusError, match="no words to tag"):
        db.tag("lemmas", rules)


def test_retokenizing_needs_a_tagger_for_the_new_tokens(db, rules, caplog):
    db.ingest("c", texts="Well-known foxes.", tagger=rules)
    with pytest.raises(CorpusError, match="give `tagger="):
        db.recount("c", retokenize=True, tokenizer="alpha")
    db.recount("c", retokenize=True, tokenizer="alpha", tagger=rules)
    assert layer(db, "pos") == ["ADV VERB NOUN"]
    assert "were dropped: lemma, pos" in caplog.text


def test_a_cancelled_run_leaves_the_corpus_as_it_was_and_no_process(rules):
    deadline = Deadline()

    def cancel_midway(task, share):
        if task == "Tagging" and share:
            deadline.cancel()

    with ngramdb.connect(threads=2, progress=cancel_midway) as db:
        db.ingest("c", texts=random_lines(1500)[0], sentences="lines", order=1)
        with pytest.raises(CancelledError), deadline:
            db.tag("c", rules)
        assert set(layer(db, "pos")) == {None}
        db.ingest("c", texts="The fox")
        assert set(layer(db, "pos")) == {None}
    assert not workers()


def test_a_worker_that_is_killed_fails_the_run(rules):
    def kill_midway(task, share):
        if task == "Tagging" and share:
            for worker in workers():
                worker.kill()

    with ngramdb.connect(threads=1, progress=kill_midway) as db:
        with pytest.raises(NgramdbError, match="its process ended"):
            db.ingest("c", texts=random_lines(1500)[0], sentences="lines", tagger=rules)
        assert "c" not in db


def test_a_script_needs_no_main_guard(rules):
    script = f"""import ngramdb
print("began")
db = ngramdb.connect(threads=2)
print(db.ingest("c", texts=["The fox ran."] * 3000, tagger={rules!r}).count("_VERB")["count"][0])"""
    ran = subprocess.run([sys.executable, write("a.py", script)], capture_output=True, text=True)
    assert ran.stdout.split() == ["began", "3000"], ran.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tagger": "en_core_web_xl"}, "spacy download en_core_web_xl"),
        ({"tagger": "numpy"}, "not an installed spaCy pipeline"),
        ({"tagger": "./nowhere"}, "no spaCy pipeline in"),
        ({"tagger": ""}, "is empty"),
        ({"tokenizer": "chars"}, "labels words"),
        ({"engine": "spark"}, "nothing to label"),
    ],
)
def test_a_tagger_that_cannot_serve_is_refused(db, rules, options, message):
    with pytest.raises(NgramdbError, match=message):
        db.ingest("c", write("a.txt", "The fox."), **{"tagger": rules} | options)
    assert "c" not in db


def test_a_pipeline_that_is_damaged_or_gives_no_layer_is_refused(db, foxes):
    taggers.blank().to_disk("blank")
    with pytest.raises(OptionError, match="gives no lemmas"):
        db.tag("foxes", "blank")
    write("blank/config.cfg", "[nlp")
    with pytest.raises(NgramdbError, match=r"blank' failed: \S"):
        db.tag("foxes", "blank")
    assert not workers()


def test_tags_from_raw_text_agree_with_the_treebanks(db, data):
    pytest.importorskip("en_core_web_sm")
    conllu = pytest.importorskip("conllu")
    treebank = conllu.parse((data / "ud/en_pud.conllu").read_text("utf-8"))
    texts = [sentence.metadata["text"] for sentence in treebank]
    db.ingest("c", texts="\n".join(texts), sentences="lines", order=1, tagger="en_core_web_sm")
    ours = db.sql("SELECT tokens, pos, xpos, lemma FROM sentences ORDER BY position")

    pairs = []  # For each token that aligns, our labels and the treebank's.
    for text, sentence, row in zip(texts, treebank, ours.itertuples(index=False), strict=True):
        words = [word for word in sentence if isinstance(word["id"], int)]
        theirs = dict(zip(spans([word["form"] for word in words], text), words, strict=True))
        for span, *labels in zip(spans(row.tokens, text), *row[1:], strict=True):
            if span and (word := theirs.get(span)):
                pairs.append((labels, [word["upos"], word["xpos"], word["lemma"].lower()]))
    agreement = [sum(a[i] == b[i] for a, b in pairs) / len(pairs) for i in range(3)]
    print(f"{len(pairs)} of {db['c'].tokens} tokens align. pos, xpos, lemma: {agreement}")
    assert len(pairs) > 0.95 * db["c"].tokens
    assert min(agreement) >= 0.93


def spans(tokens, text):
    """Where each token stands in the text, or None if it is not the next thing there."""
    text, end = text.lower().replace("’", "'"), 0
    for token in tokens:
        start = text.find(token.lower().replace("’", "'"), end, end + len(token) + 5)
        if start < 0:
            yield None
        else:
            end = start + len(token)
            yield start, end
