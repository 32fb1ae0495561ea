"""Lemmas and tags follow their sentences."""

from collections import Counter

import pytest

from ngramdb import CorpusError, InputError
from tests.corpora import counts_of, pairs, sentences_of, write

CONLLU = """# newdoc id = first
# text = Mr. Poe didn't go.
1 Mr. Mr. PROPN
2 Poe Poe PROPN
3-4 didn't _ _
3 did do AUX
4 n't not PART
5 go go VERB
5.1 gone go VERB
6 . . PUNCT

# text = Il parle du 10~000
1 Il il PRON
2 parle parler VERB
3-4 du _ _
3 de de ADP
4 le le DET
5 10~000 _ NUM

# newdoc
1 Went go VERB
"""


def treebank():
    lines = CONLLU.splitlines()
    rows = (line if line[:1] in "#" else line.replace(" ", "\t") + "\t_" * 6 for line in lines)
    return write("a.conllu", "\n".join(rows).replace("~", " "))


def layered(db, name):
    joined = ", ".join(f"array_to_string({each}, ' ')" for each in ("tokens", "lemma", "pos"))
    rows = db.sql(f"SELECT {joined} FROM sentences WHERE corpus = ? ORDER BY ALL", [name])
    return rows.fillna("").values.tolist()


LAYERED = [
    ["il parle de le 10_000", "il parler de le 10_000", "PRON VERB ADP DET NUM"],
    ["mr poe did n't go .", "mr poe do not go .", "PROPN PROPN AUX PART VERB PUNCT"],
    ["went", "go", "VERB"],
]


def test_the_treebanks_totals(db, data):
    corpus = db.ingest("c", data / "ud/en_pud.conllu", order=2)
    assert (corpus.report.added, corpus.sentences, corpus.tokens) == (397, 1000, 21_180)
    assert pairs(corpus.top(2, layer="pos", limit=1)) == {"DET NOUN": 1132}
    assert pairs(db.derive("lemmas", "c", layer="lemma").count("be")) == {"be": 700}


def test_tokens_and_sentences_are_the_files(db):
    corpus = db.ingest("c", treebank())
    assert layered(db, "c") == LAYERED
    assert sentences_of(db, "c") == ["Mr. Poe didn't go.", "Il parle du 10 000", "Went"]
    assert pairs(corpus.documents().fillna({"id": ""}), 0, 3) == {
        "a.conllu:1": "first",
        "a.conllu:2": "",
    }
    assert corpus.concordance("did").values.tolist()[0][1:3] == ["Mr. Poe", "did"]
    assert corpus.model().perplexity("a.conllu").oov == 0


def test_a_stream_and_a_model_of_characters_take_what_suits_them(db):
    db.ingest("stream", treebank(), sentences="none")
    assert layered(db, "stream")[0] == [f"{b} {a}" for a, b in zip(*LAYERED[:2], strict=True)]
    db.ingest("chars", treebank(), tokenizer="chars")
    assert layered(db, "chars")[2] == ["W e n t", "", ""]


def test_layers_follow_their_sentences_through_split_derive_and_remove(db):
    db.ingest("c", treebank())
    db.split("c", "train", "test", fraction=0.4)
    assert sorted(layered(db, "train") + layered(db, "test")) == LAYERED
    db.derive("joined", ["test", "train"])
    db.derive("closed", "c", min_count=9)
    assert layered(db, "joined") == LAYERED
    assert sorted(row[1:] for row in layered(db, "closed")) == sorted(row[1:] for row in LAYERED)
    db.remove("c", document="a.conllu:1")
    assert layered(db, "c") == LAYERED[2:]
    for name in ("train", "test", "joined", "closed"):
        db.remove(name)
    assert list(db.sql("FROM _lemmas WHERE id > 3").word) == ["go"]


@pytest.mark.parametrize(("layer", "place"), [("lemma", 1), ("pos", 2)])
def test_a_layer_is_counted_as_words_would_be(db, layer, place):
    corpus = db.ingest("c", treebank(), order=2)
    plain = db.ingest("plain", tokens=[row[place].split() for row in LAYERED], order=2)
    db.derive("derived", "c", layer=layer)
    assert counts_of(db, "derived") == counts_of(db, "plain")
    expected = plain.model().perplexity(on=plain)
    assert (
        db["derived"].model().perplexity("a.conllu")
        == db["derived"].model().perplexity(on="c")
        == expected
    )
    assert corpus.top(2, layer=layer, punctuation=True).equals(plain.top(2))
    found = corpus.keywords(corpus, layer=layer, where="id = 'first'", punctuation=True, limit=0)
    assert Counter(pairs(found)) == Counter(" ".join(row[place] for row in LAYERED[:2]).split())


def test_tagged_text_has_either_separator(db, caplog):
    text = "The_DT and/or_CC snake_case_NN ._.\n\n1/2/cd a_b/nn //sym"
    db.ingest("c", write("a.txt", text), tagged=True)
    assert layered(db, "c") == [
        ["1/2 a_b /", "", "cd nn sym"],
        ["the and/or snake_case .", "", "DT CC NN ."],
    ]
    assert db.ingest("c", write("a.txt", "New_JJ")).report.replaced == 1
    db.ingest("c", texts="no tags")
    assert layered(db, "c") == [["new", "", "JJ"], ["no tags", "", ""]]
    assert "1 of the corpus's sentences lack the layer 'pos'" in caplog.text


def test_a_bad_sentence_is_skipped_alone(db):
    paths = [write("a.conllu", "1\ta\ta\tX\n\n1\tb\n\n1\tc\tc\tX"), write("b.txt", "d\ne_X")]
    db.ingest("c", paths, tagged=True, skip_bad=True)
    assert sentences_of(db, "c") == ["a", "c", "e"]


def test_faults_are_named(db, foxes):
    with pytest.raises(InputError, match="'fox' has no tag"):
        db.ingest("c", texts="The_DT fox", tagged=True)
    with pytest.raises(InputError, match="line 3: the sentence is not CoNLL-U"):
        db.ingest("c", write("a.conllu", "1\ta\ta\tX\n\n1\tb\n"))
    with pytest.raises(CorpusError, match="has no layer 'pos'"):
        foxes.top(layer="pos")
    with pytest.raises(CorpusError, match="has lemmas or tags"):
        db.recount(db.ingest("c", treebank()), retokenize=True)


FURTHER = {"xpos": 4, "feats": 5, "deprel": 7}  # Their columns in CoNLL-U.


def test_the_further_layers_are_counted_and_kept_as_the_treebank_has_them(db, data):
    path = data / "ud/en_pud.conllu"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    words = [row for row in rows if row[0].isdigit()]
    db.ingest("c", path, order=1)
    db.split("c", "train", "test")
    db.derive("joined", ["train", "test"])
    db.recount("joined", order=2)
    for name in ("c", "train", "test"):
        db.remove(name)
    for layer, place in FURTHER.items():
        expected = Counter(row[place] for row in words)
        assert pairs(db["joined"].top(layer=layer, punctuation=True, limit=0)) == expected
        assert (
            pairs(
                db.sql(
                    f"SELECT x, count(*) FROM (SELECT unnest({layer}) x FROM sentences) GROUP BY x"
                )
            )
            == expected
        )
    relations = db.derive("relations", "joined", layer="deprel")
    assert pairs(relations.count("nsubj:pass")) == {"nsubj:pass": 239}


def test_a_stream_keeps_its_labels_in_step_where_a_sentence_lacks_them(db):
    content = "1\ta\t_\t_\n2\tb\t_\t_\n\n1\tc\t_\t_\tNN\n\n# newdoc\n1\td\t_\t_\n"
    db.ingest("c", write("a.conllu", content), sentences="none")
    streams = db.sql("SELECT array_to_string(xpos, ' ') AS xpos FROM sentences ORDER BY document")
    assert list(streams.xpos.fillna("")) == ["_ _ NN", ""]
