"""Treebanks in any of their layouts are read, and formats with no reader are never prose."""

import pytest

from ngramdb import InputError, NgramdbError
from tests.corpora import sentences_of, write

ROWS = [
    {"ID": "1", "FORM": "Seals", "LEMMA": "seal", "UPOS": "NOUN", "HEAD": "2", "MISC": "_"},
    {"ID": "2", "FORM": "dive", "LEMMA": "dive", "UPOS": "VERB", "HEAD": "0", "MISC": "_"},
]


@pytest.mark.parametrize(
    "columns",
    ["ID FORM LEMMA UPOS HEAD MISC", "ID FORM UPOS HEAD", "ID FORM LEMMA", "UPOS FORM"],
)
def test_conllu_plus_is_read_by_the_columns_that_it_declares(db, columns):
    lines = ["\t".join(row[name] for name in columns.split()) for row in ROWS]
    db.ingest("c", write("a.conllup", "\n".join([f"# global.columns = {columns}", *lines])))
    query = "SELECT tokens::TEXT, lemma::TEXT, pos::TEXT FROM sentences"
    [(tokens, lemmas, tags)] = db.sql(query).fillna("").values
    assert tokens == "[seals, dive]"
    assert lemmas == ("[seal, dive]" if "LEMMA" in columns else "")
    assert tags == ("[NOUN, VERB]" if "UPOS" in columns else "")


def test_a_treebank_that_declares_no_words_is_refused(db):
    with pytest.raises(InputError, match="FORM among them"):
        db.ingest("c", write("a.conllup", "# global.columns = ID UPOS\n1\tNOUN\n"))


@pytest.mark.parametrize("space", [" ", "   ", "\u00a0"])
@pytest.mark.parametrize("name", ["a.conllu", "a.conllx"])
def test_a_token_of_white_space_is_no_word(db, name, space):
    rows = ["1\tSeals\tseal\tNOUN", f"2\t{space}\t{space}\tSPACE", "3\tdive\tdive\tVERB"]
    db.ingest("c", write(name, "\t_\n".join(rows)))
    assert sentences_of(db, "c", "pos") == [["NOUN", "VERB"]]


@pytest.mark.parametrize(
    "suffix", ["cha", "vrt", "tmx", "ass", "tex", "ipynb", "TextGrid", "warc.gz"]
)
def test_a_structured_file_with_no_reader_is_refused_by_name(db, foxes, caplog, suffix):
    path = write(f"texts/a.{suffix}", "<markup> red fox")
    for use in (lambda: db.ingest("c", path), lambda: foxes.model().perplexity(path)):
        with pytest.raises(InputError, match=r"(?s)ngramdb does not read.*end its name in \.txt"):
            use()
    with pytest.raises(NgramdbError, match=f"a.{suffix}"):
        foxes.model().filter(path, max_perplexity=1e9)
    write("texts/b.txt", "grey owl")
    assert db.ingest("c", "texts").tokens == 2 and f"Passed over 'texts/a.{suffix}'" in caplog.text
