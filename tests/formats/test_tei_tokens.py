"""`<w>` and `<pc>` with lemmas or tags are a corpus's tokens and layers."""

import pytest

from tests.corpora import sentences_of, write

PARLIAMENT = """<head>Ann's Bill, 2.5</head><s>
    <w xml:id="a" lemma="he" pos="PRP" msd="UPosTag=PRON|Case=Nom">He</w>
    <w xml:id="b" lemma="go" pos="VBD" msd="UPosTag=VERB|Tense=Past" join="right">went</w>
    <pc xml:id="c" pos="." msd="UPosTag=PUNCT">.</pc>
    <linkGrp><link ana="ud-syn:nsubj_pass" target="#b #a"/><link ana="ud-syn:root" target="#s #b"/>
    <link ana="ud-syn:punct" target="#b #c"/></linkGrp></s>"""


def read(db, text, **options):
    return db.ingest("c", write("a.xml", f"<TEI><text>{text}</text></TEI>"), **options)


def labels(corpus, layer):
    return set(corpus.top(layer=layer, punctuation=True, limit=0).ngram)


def test_a_parliament_has_every_layer(db):
    corpus = read(db, PARLIAMENT + "<s><w lemma='he'>Himself</w></s>")
    assert sentences_of(db, "c")[:2] == ["Ann's Bill, 2.5", "He went."]
    assert sentences_of(db, "c", "tokens")[0] == ["ann's", "bill", ",", "2.5"]
    assert labels(corpus, "lemma") == {"he", "go", "."}
    assert labels(corpus, "pos") == {"PRON", "VERB", "PUNCT"}
    assert labels(corpus, "xpos") == {"PRP", "VBD", "."}
    assert labels(corpus, "feats") >= {"Case=Nom", "Tense=Past"}
    assert labels(corpus, "deprel") == {"nsubj:pass", "root", "punct"}


def test_the_british_national_corpus_has_its_own_attributes(db):
    text = """<bncDoc><teiHeader><person xml:id="P1" sex="f"/></teiHeader><stext><u who="P1"><s><mw
        c5="AV0"><w c5="PRF" hw="of" pos="PREP">Of </w><w c5="NN1" hw="course" pos="SUBST">course</w
        ></mw><c c5="PUN">!</c></s></u></stext></bncDoc>"""
    corpus = db.ingest("c", write("a.xml", text), unit="u")
    assert sentences_of(db, "c") == ["Of course!"]
    assert labels(corpus, "xpos") == {"PRF", "NN1", "PUN"}
    assert corpus.count("{of} _SUBST", where="sex = 'FEMALE'")["count"].item() == 1


def words(text):
    return " ".join(f"<w ana='#x'>{word}</w>" for word in text.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"<p>{words('Go . Now ! ” She went')}</p>", ["go .", "now ! ”", "she went"]),
        (f"<p>{words('“ Why ? ” he said')}</p>", ["“ why ? ” he said"]),
        (f"<s>{words('Go . Now')}</s>", ["go . now"]),
        (f"<l>{words('one')}</l><l>{words('two')}</l>", ["one", "two"]),
        ("<w lemma='a'>New York</w><c> </c><w>Mor-<lb/>gen</w>", ["new_york morgen"]),
        ("<w>del<w norm='de' lemma='de'/><w norm='el' lemma='el'/></w>", ["de el"]),
        (f"<choice><sic>{words('teh')}</sic><corr>{words('the')}</corr></choice>", ["the"]),
        (f"<p>{words('a')}<note>{words('c')}</note>{words('b')}</p>", ["a b", "c"]),
    ],
)
def test_tokens_and_sentences_are_the_file_s(db, text, expected):
    read(db, text)
    assert list(map(" ".join, sentences_of(db, "c", "tokens"))) == expected


def test_a_few_labelled_words_leave_a_text_plain(db, caplog):
    read(db, "<p>Mr. Poe was <w lemma='go'>going</w> home. It rained.</p>")
    assert sentences_of(db, "c") == ["Mr. Poe was going home.", "It rained."]
    assert "left out the lemmas and tags" in caplog.text
