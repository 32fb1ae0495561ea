"""Vertical files give their tokens, layers, sentences and documents."""

import random
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest

from ngramdb import InputError, OptionError
from ngramdb.formats.vertical.sentences import READER
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_SENTENCE_LINES
from tests.corpora import sentences_of, write
from tests.formats.token_lines import fields_of

DEBATE = """<?xml version="1.0"?>
<text id="t1" year="1999" title="Q &amp; "A"">
<head>
Debate|NN|debate
</head>
<u id="u1" sex='F' party="">
<s>
I|PP|I
<note>
laughs|VVZ|laugh
</note>
agree|VVP|agree
<g/>
.|SENT|.
</s>
</u>
<!-- A comment,
<u> and all. -->
<u id=u2 sex="M">
<s>
<name type="org">
Zork|NP|<unknown>
</name>
wins|VVZ|win
</s>
</u>
</text>
""".replace("|", "\t")
COLUMNS = "word,xpos,lemma"


def vertical(*lines):
    return write("a.vert", "\n".join(lines).replace("~", "\t"))


def read(path, **options):
    """Each sentence's text, words and layers."""
    documents = READER.annotated(File(path, path.name, SourceOptions(**options)))
    return [str(line).rstrip("\n").split("\t") for each in documents for line in each.lines]


@pytest.mark.parametrize("content", [DEBATE, "\ufeff" + DEBATE.replace("\n", "\r\n")])
def test_a_text_is_a_document_with_its_tokens_and_layers(db, content):
    db.ingest("c", write("a.vrt", content), columns=COLUMNS)
    assert sentences_of(db, "c") == ["Debate", "I laughs agree.", "Zork wins"]
    assert sentences_of(db, "c", "xpos")[1] == ["PP", "VVZ", "VVP", "SENT"]
    assert sentences_of(db, "c", "lemma")[2] == ["zork", "win"]
    assert fields_of(db, "c") == [{"id": "t1", "year": 1999, "title": 'Q & "A"'}]


def test_a_unit_has_its_attributes_and_those_above_it(db, caplog):
    corpus = db.ingest("c", write("a.vrt", DEBATE), columns=COLUMNS, unit="u", skip="note")
    above = {"text_id": "t1", "year": 1999, "title": 'Q & "A"'}
    assert fields_of(db, "c") == [
        {"id": "u1", "sex": "F"} | above,
        {"id": "u2", "sex": "M"} | above,
    ]
    assert sentences_of(db, "c") == ["I agree.", "Zork wins"]
    assert set(corpus.top(where="sex = 'F'").ngram) == {"i", "agree"}
    assert "Left out 1 word that is in no `unit`" in caplog.text


def test_a_corpus_remembers_a_files_columns(db):
    db.ingest("c", write("a.vrt", DEBATE), columns=["Word", "tag", "lemma"])
    db.ingest("c", write("a.vrt", DEBATE.replace("wins", "won")))
    assert sentences_of(db, "c", "tokens")[2] == ["zork", "won"]


def test_tokens_outside_any_text_are_kept(db):
    db.ingest("c", vertical("a", '<doc n="1">', "b", '<doc n="2">', "c", "</doc>", "d"))
    assert sorted(sentences_of(db, "c")) == ["a", "b", "c", "d"]
    assert fields_of(db, "c") == [{}, {"n": 1}, {"n": 2}, {}]


def test_korps_comment_names_the_columns():
    comment = "<!-- #vrt positional-attributes: word ref lemma/ pos msd dephead deprel lex/ -->"
    path = vertical(comment, "<sentence>", "On~1~|olla|~V~Mood=Ind Voice=Act~0~ROOT~|x|")
    assert read(path) == [["On", "On", "olla", "V", "", "Mood=Ind|Voice=Act", "ROOT"]]
    assert read(path, columns="word,_,_,xpos") == [["On", "On", "", "", "V", "", ""]]


def test_a_lempos_gives_its_lemma():
    assert read(vertical("X-rays~NNS~x-ray-n"), columns="word,tag,lempos")[0][2] == "x-ray"


def test_tokens_are_the_same_escaped_or_not():
    rng = random.Random(0)
    pool = ["<", ">", "&", "R&D", "<3", "<<", "<unk>", "<s>", "<!--", "&c", "a&notb", "é", "#", '"']
    for _ in range(50):
        words = rng.choices(pool, k=6)
        for spelled in (words, map(escape, words)):
            path = vertical("<s>", *(f"{word}~X~{word}" for word in spelled), "</s>")
            assert read(path, columns=COLUMNS)[0][:3] == [" ".join(words)] * 3


def test_entities_are_read_once():
    path = vertical("&amp;lt;", "&#233;", "&#xE9;", "&eacute;", "&nosuch;", "&nbsp;", "1&nbsp;0")
    assert read(path)[0][1] == "&lt; é é é &nosuch; 1_0"


def test_without_s_a_stop_a_blank_line_or_a_paragraph_ends_a_sentence():
    lines = ["a", "!", "?", ")", "b", "<hi>", "c", "</hi>", "", "d", "<p>", "3", ".", "<g/>", "5"]
    assert [each[0] for each in read(vertical(*lines))] == ["a ! ? )", "b c", "d", "3 .5"]
    assert len(read(vertical("<s>", *lines, "</s>"))) == 1


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["<s>", "The~DT~the"], {}, r"line 2 has 3 columns, and nothing says.*\n  The  DT  the"),
        (["The DT the"], {}, "line 1: 'The DT the' has spaces"),
        (["a~X~a", "b~X"], {"columns": COLUMNS}, "line 2: 'b  X' has 2 of the 3 columns"),
        (["a", '<doc id="1"', "b"], {}, "line 2: the tag .* does not end"),
        (['<doc id="1>', "b"], {}, "line 1: cannot read the attributes of <doc>"),
        (["a", "<!-- b", "c"], {}, "line 2: the comment does not end"),
        (["a", "<note>", "b"], {"skip": "note"}, "line 2: <note> is never closed"),
        (["<p>", "a", "</p>"], {"unit": "u"}, "no text in an element <u>. Its elements: p"),
        (["<pb>", "a"] * 300, {}, "line 513: more than 256 elements are open"),
        (["a"] * (MAX_SENTENCE_LINES + 1), {}, "line 1: the sentence is longer than the limit"),
    ],
)
def test_a_fault_is_named(db, lines, options, message):
    with pytest.raises(InputError, match=message):
        db.ingest("c", vertical(*lines), **options)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("word,lema", "not 'lema'.*lemma"),
        ("pos,lemma", "which column is the word"),
        ("word,tag,xpos", "names 'xpos' twice"),
        ("word,,lemma", "a name for each column"),
    ],
)
def test_wrong_columns_are_refused(db, columns, message):
    with pytest.raises(OptionError, match=message):
        db.ingest("c", vertical("a~b~c"), columns=columns)


def test_columns_are_refused_for_other_files(db):
    with pytest.raises(OptionError, match=r"applies to \.vrt and \.vert files"):
        db.ingest("c", write("a.txt", "a\tb"), columns="word,pos")


def test_a_bad_sentence_is_skipped_alone(db):
    path = vertical("<s>", "a~X", "<s>", "b~X", "b", "<s>", "c~X")
    db.ingest("c", path, columns="word,pos", skip_bad=True)
    assert sentences_of(db, "c") == ["a", "c"]


def test_a_damaged_file_gives_a_label_for_each_word_or_an_error():
    rng, sentences = random.Random(0), 0
    for _ in range(300):
        characters = list(DEBATE)
        for _ in range(3):
            characters[rng.randrange(len(characters))] = rng.choice('<>/&"= \t\n\xa0')
        options = {"columns": COLUMNS, "unit": rng.choice([None, "u", "s"]), "skip": "note"}
        with suppress(InputError):
            for cells in read(write("a.vrt", "".join(characters)), **options):
                if len(cells) > 1:  # Or else it is an error's message.
                    sentences += 1
                    assert len({len(cell.split(" ")) for cell in cells[1:] if cell}) == 1
    assert sentences > 300


def test_an_outer_elements_id_never_passes_for_the_units(db):
    db.ingest("c", vertical('<text id="t" genre="news">', "<p>", "a", "</p>"), unit="p")
    assert fields_of(db, "c") == [{"text_id": "t", "genre": "news"}]


def test_a_long_attribute_cannot_be_repeated_without_bound():
    path = vertical(f'<text title="{"x" * 100_000}">', *["<s>", "a"] * 2000)
    with pytest.raises(InputError, match="expands past the limit"):
        read(path, unit="s")
