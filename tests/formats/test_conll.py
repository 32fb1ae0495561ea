"""CoNLL-U gives the same words, lemmas and tags in any layout of columns."""

from itertools import permutations

import pytest

from ngramdb import InputError
from ngramdb.formats.conll import READER
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_SENTENCE_LINES
from tests.corpora import sentences_of, write
from tests.formats.token_lines import fields_of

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


def word(number, form, *cells):
    return "\t".join([str(number), form, *cells, *"_" * (8 - len(cells))]) + "\n"


SPEECHES = (
    "# newdoc id = u1\n# meta::sex = F\n# meta::Year = 1999\n# party = Green\n"
    "# newpar id = p1\n# lang = en\n# sent_id = 1.10\n# text = Aye\n# mood = glad\n"
    f"{word(1, 'Aye')}\n# sent_id = 1.11\n# a remark\n{word(1, 'Yes')}\n"
    f"# newpar\n# sent_id = 1.12\n{word(1, 'Ja')}\n"
    f"# newdoc id = u2\n# meta::sex = M\n# sent_id = 2\n{word(1, 'No')}"
)


def test_a_document_has_its_own_comments_as_fields(db):
    corpus = db.ingest("c", write("a.conllu", SPEECHES))
    assert fields_of(db, "c") == [
        {"id": "u1", "sex": "F", "year": 1999, "party": "Green"},
        {"id": "u2", "sex": "M"},
    ]
    assert set(corpus.top(where="sex = 'F'").ngram) == {"aye", "yes", "ja"}


def test_a_sentence_as_the_unit_has_its_comments_and_those_above_it(db):
    db.ingest("c", write("a.conllu", SPEECHES), unit="sentence")
    document = {"id": "u1", "sex": "F", "year": 1999, "party": "Green"}
    paragraph = document | {"newpar_id": "p1", "lang": "en"}
    assert fields_of(db, "c") == [
        paragraph | {"sent_id": "1.10", "mood": "glad"},
        paragraph | {"sent_id": 1.11},
        document | {"sent_id": 1.12},
        {"id": "u2", "sex": "M", "sent_id": 2},
    ]


def test_meta_lines_describe_a_file_that_marks_no_documents(db):
    content = f"# meta::sex = F\n\n{word(1, 'Aye')}\n# meta::sex = M\n{word(1, 'No')}"
    documents = db.ingest("c", write("a.conllu", content)).documents()
    assert documents[["document", "sex"]].values.tolist() == [
        ["a.conllu", "F"],
        ["a.conllu:2", "M"],
    ]


def test_another_unit_is_refused(db):
    with pytest.raises(InputError, match="whose only `unit` is 'sentence'"):
        db.ingest("c", write("a.conllu", SPEECHES), unit="sp")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.conllx", "1\tgo\tgo\tV\tVB\ta=b|c=d\t0\tROOT\t_\t_", ["VB", "a=b|c=d", "ROOT"]),
        ("a.conllup", "# global.columns = DEPREL FORM XPOS\nroot\tgo\tVB", ["VB", None, "root"]),
        ("a.conllu", "1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_", ["VB", None, None]),
        ("corenlp.conll", "1\tgo\tgo\tVB\tO\t0\tROOT", [None] * 3),
        ("2009.conll", "1\tgo\tgo\tgo\tVB\tVB\t_\t_\t0\t0\tROOT\tROOT\t_\t_", [None] * 3),
    ],
)
def test_the_further_layers_are_those_that_the_file_has(db, name, content, expected):
    db.ingest("c", write(name, content))
    [row] = db.sql("SELECT xpos[1], feats[1], deprel[1] FROM sentences").values.tolist()
    assert [each if isinstance(each, str) else None for each in row] == expected


def test_a_sentence_without_features_has_the_layer_if_its_file_does(db):
    content = f"{word(1, 'Oh')}\n{word(1, 'go', 'go', 'VERB', 'VB', 'Mood=Imp')}\n{word(1, 'Ah')}"
    db.ingest("c", write("a.conllu", content))
    assert sentences_of(db, "c", "feats") == [["_"], ["Mood=Imp"], ["_"]]


@pytest.mark.parametrize("bad", ["2\tfly", "x\tfly\tfly\tVERB", "fly"])
def test_a_bad_line_is_named(db, bad):
    with pytest.raises(InputError, match="line 5: the sentence is not CoNLL-U"):
        db.ingest("c", write("a.conllu", f"{word(1, 'a')}\n# sent_id = 2\n{word(1, 'b')}{bad}\n"))


def test_a_sentence_that_never_ends_is_refused(db):
    with pytest.raises(InputError, match="line 1: the sentence is longer than the limit"):
        db.ingest("c", write("a.conllu", "1\ta\ta\tX\n" * (MAX_SENTENCE_LINES + 1)))


def test_a_sheet_describes_speeches_by_their_ids(db):
    sheet = write("meta.tsv", "ID\tSpeaker_gender\nu2\tM\nu1\tF\n")
    corpus = db.ingest("c", write("a.conllu", SPEECHES), meta_table=sheet)
    assert set(corpus.top(where="speaker_gender = 'F'").ngram) == {"aye", "yes", "ja"}
