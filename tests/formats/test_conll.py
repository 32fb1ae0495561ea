"""CoNLL-U gives the same words, lemmas and tags in any layout of columns."""

from itertools import permutations

import pytest

from ngramdb import InputError
from ngramdb.formats.conll import READER
from ngramdb.runtime.files.reading import File
from tests.corpora import sentences_of, write

CELLS = {
    "ID": ["1", "2", "3"],
    "FORM": ["Gulls", "#flew", "#"],
    "LEMMA": ["gull", "#fly", "#"],
    "UPOS": ["NOUN", "VERB", "SYM"],
    "MISC": ["_", "_", "_"],
}


def layers(content):
    [lines] = [list(each.lines) for each in READER.annotated(File(write("a", content), "a"))]
    [line] = lines
    return [layer.split() for layer in line.split("\t")[1:4]]


def test_any_choice_and_order_of_columns_is_read():
    layouts = (each for size in range(1, 6) for each in permutations(CELLS, size))
    for columns in (each for each in layouts if "FORM" in each):
        rows = ["\t".join(row) for row in zip(*(CELLS[name] for name in columns), strict=True)]
        content = "\n".join([f"# global.columns = {' '.join(columns)}", "# sent_id = 1", *rows])
        expected = [CELLS[n] if n in columns else [] for n in ("FORM", "LEMMA", "UPOS")]
        assert layers(content) == expected, columns


@pytest.mark.parametrize("space", [" ", "   ", "\xa0", ""])
def test_a_token_of_white_space_is_no_word(space):
    content = f"1\tGulls\tgull\tNOUN\n2\t{space}\t{space}\tSPACE\t_\n3\tfly\tfly\tVERB\n"
    assert layers(content) == [["Gulls", "fly"], ["gull", "fly"], ["NOUN", "VERB"]]


@pytest.mark.parametrize("name", ["a.conllup", "a.conllx", "a.cupt"])
def test_conll_u_s_kin_are_read_as_treebanks(db, name):
    db.ingest("c", write(name, "1\tGulls\tgull\tN\tNNS\n2\tfly\tfly\tV\tVBP\n"))
    assert sentences_of(db, "c", "tokens") == [["gulls", "fly"]]


def test_columns_without_words_are_refused(db):
    with pytest.raises(InputError, match="lists no FORM"):
        db.ingest("c", write("a.conllup", "# global.columns = ID LEMMA\n1\tgull\n"))
