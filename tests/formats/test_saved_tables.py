"""Tables as people save them give what the clean table gives, and say what was passed over."""

import csv
import io
import json
import random
import subprocess
import sys
import zipfile
from datetime import date, time

import openpyxl
import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write
from tests.documents import xlsx, zipped

TEXTS = ["The boats left.", "Rain fell."]
RECORDS = [[TEXTS[0], "Oban", 1999], [TEXTS[1], "Wick", 2001]]
OBJECTS = [dict(zip(["text", "port", "year"], row, strict=True)) for row in RECORDS]


def saved(form, rows):
    if form == "xlsx":
        return xlsx("t.xlsx", one=rows)
    text = io.StringIO()
    csv.writer(text, delimiter={"csv": ",", "tsv": "\t", "de.csv": ";"}[form]).writerows(rows)
    return write(f"t.{form}", text.getvalue().encode())


def workbook(rows, merged=(), hidden_rows=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for number in hidden_rows:
        book.active.row_dimensions[number].hidden = True
    book.save("t.xlsx")
    return "t.xlsx"


def check_ports(corpus):
    assert corpus.documents()[["port", "year"]].values.tolist() == [["Oban", 1999], ["Wick", 2001]]


@pytest.fixture
def logs():
    write("logs/001.txt", TEXTS[0]), write("logs/002.txt", TEXTS[1])
    return "logs"


def tops(first):
    names = [first, "port", "year"]
    return {
        "title": [["Harbour log, 2022"], names],
        "title and gap": [["Harbour log", None, None], [], names],
        "notes": [["Log"], ["Exported", "2022-01-02"], [], names],
        "groups": [["Document", "Place", None], names],
        "group of the same name": [[first, "Place", None], names],
        "tall first name": [[first, "Place", None], [None, "port", "year"]],
        "title over groups": [["Log"], [None, "Place", None], names],
    }


@pytest.mark.parametrize("form", ["csv", "de.csv", "tsv", "xlsx"])
@pytest.mark.parametrize("top", tops(""))
def test_what_stands_above_the_records_is_passed_over_aloud(db, logs, caplog, form, top):
    check_ports(db.ingest("c", saved(form, tops("text")[top] + RECORDS), order=1))
    assert sentences_of(db, "c") == TEXTS and "header" in caplog.text
    caplog.clear()
    rows = [["001.txt", "Oban", 1999], ["002.txt", "Wick", 2001]]
    check_ports(db.ingest("d", logs, order=1, meta_table=saved(form, tops("file")[top] + rows)))
    assert "header" in caplog.text


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("header", [["id", "kind"], [None, "kind"]])
def test_a_record_that_holds_the_columns_name_is_not_the_header(db, form, header):
    with pytest.raises(InputError, match="cannot tell whether the header is"):
        db.ingest("c", saved(form, [header, [1, "text"], [2, "song"]]))


@pytest.mark.parametrize("header", [",port", "file,port,", "who,port,"])
def test_a_header_with_an_unnamed_column_is_no_title(db, header):
    write("in/anna.txt", "a"), write("in/ben.txt", "b")
    note = ",late" * header.endswith(",")
    sheet = write("m.csv", f"{header}\nanna,Oban{note}\nben,Wick{note}\n")
    assert list(db.ingest("c", "in", meta_table=sheet).documents().port) == ["Oban", "Wick"]


def test_names_that_repeat_take_their_groups(db):
    path = write("a.csv", ",From,,To,\ntext,port,day,port,day\nHi,Oban,1,Wick,2\n")
    names = set(db.ingest("c", path).documents())
    assert names >= {"from port", "from day", "to port", "to day"}


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("seed", range(5))
def test_a_table_from_r_has_row_names_and_escaped_marks(db, separator, seed):
    rng = random.Random(seed)
    texts = ["a" + "".join(rng.choices('"b,', k=4)) for _ in range(25)] + ['C:\\x"y"']
    rows = [['"text"', '"n"']]
    rows += [[f'"{n}"', '"' + t.replace('"', '\\"') + '"', str(n)] for n, t in enumerate(texts)]
    path = write("a.tsv", "".join(separator.join(row) + "\n" for row in rows))
    assert list(db.ingest("c", path, tokenizer="whitespace").documents().n) == list(range(26))
    assert sorted(sentences_of(db, "c")) == sorted(texts)


def test_a_backslash_in_ordinary_csv_is_text(db):
    texts = ["a,C:\\", 'b\\",c', "d"]
    db.ingest("c", saved("csv", [["text", "n"], *([t, 1] for t in texts)]), tokenizer="whitespace")
    assert sentences_of(db, "c") == texts


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ('\ufeff"Log, 2022",\r\n,\r\nid,text\r\n', "1,red fox\r\n"),
        ("text,Place,\n,port,year\n", "red fox,Oban,1999\n"),
        ('"text","n"\n', '"1","a \\"red\\" fox",5\n'),
    ],
)
def test_pipelines_keep_what_stands_above_the_records(db, foxes, top, row):
    model, path = foxes.model(), write("a.csv", (top + row).encode())
    model.filter(path, output="kept.csv", keep=1)
    model.annotate(path, "scored.csv")
    with open("kept.csv", "rb") as kept, open("scored.csv", "rb") as scored:
        assert kept.read() == (top + row).encode()
        assert scored.read().startswith(top.rstrip().encode() + b",perplexity,")
    assert db.ingest("back", "scored.csv").documents().perplexity[0] > 1


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    ("value", "beside"),
    [
        ({"data": OBJECTS}, ""),
        ({"n": 2, "links": [{"to": "x"}], "data": OBJECTS, "next": None}, "'n', 'links', 'next'"),
        ({"response": {"found": 2, "docs": OBJECTS}}, "'response.found'"),
    ],
)
def test_records_within_an_object_are_read(db, caplog, value, beside, indent):
    check_ports(db.ingest("c", write("a.json", json.dumps(value, indent=indent))))
    assert sentences_of(db, "c") == TEXTS and beside in caplog.text


def test_a_record_with_an_array_of_its_own_stays_one(db):
    db.ingest("c", write("a.json", json.dumps({"replies": OBJECTS, "text": "Post."})))
    assert sentences_of(db, "c") == ["Post."]


def test_two_arrays_of_records_are_refused(db):
    with pytest.raises(InputError, match="either 'train' or 'test'"):
        db.ingest("c", write("a.json", json.dumps({"train": OBJECTS, "test": OBJECTS})))


def test_a_sheet_may_be_wrapped_json(db, logs):
    rows = [{"file": n, "port": port, "year": year} for n, (_, port, year) in enumerate(RECORDS, 1)]
    check_ports(db.ingest("c", logs, meta_table=write("m.json", json.dumps({"data": rows}))))


def test_the_tab_that_names_the_documents_is_the_sheet(db, logs, caplog):
    path = xlsx(
        "m.xlsx",
        about=[["About"], ["Coded in May"]],
        codes=[["code", "meaning"], [1, "calm"], [2, "rough"]],
        data=[["file", "port", "year"], ["001", "Oban", 1999], ["002", "Wick", 2001]],
        hidden=[["file", "port"], ["001", "Ayr"]],
    )
    check_ports(db.ingest("c", logs, meta_table=path))
    assert all(f"sheet '{name}'" in caplog.text for name in ("about", "codes", "hidden"))


def test_keys_that_lost_their_zeros_find_files_and_fields(db, logs):
    write("logs/100.txt", "More.")
    sheet = xlsx("m.xlsx", one=[["file", "port"], [2, "Wick"], [1, "Oban"], [100, "Ayr"]])
    assert list(db.ingest("c", logs, meta_table=sheet).documents().port) == ["Oban", "Wick", "Ayr"]
    table, sheet = write("a.csv", "id,text\n07,a\n08,b"), write("m.csv", "id,port\n8,Wick\n7,Oban")
    assert list(db.ingest("d", table, meta_table=sheet).documents().port) == ["Oban", "Wick"]


def test_a_column_of_numbers_does_not_displace_the_names(db, logs):
    sheet = write("m.csv", "id,log,port,year\n1,002.txt,Wick,2001\n2,001.txt,Oban,1999")
    check_ports(db.ingest("c", logs, meta_table=sheet))


def test_a_key_that_fits_with_more_or_fewer_zeros_is_refused(db, logs):
    write("logs/01.txt", "More.")
    sheet = write("m.csv", "id,port\n1,Oban")
    for given in (logs, write("a.csv", "id,text\n001,a\n01,b")):
        with pytest.raises(InputError, match=r"'1' .*could be '001.*' or '01"):
            db.ingest("c", given, meta_table=sheet)


def test_a_merged_field_covers_its_rows_and_a_merged_text_counts_once(db):
    rows = [[], [None, "port", "text", "n"], [None, "Oban", "One.", 1], [None, None, "Two.", 2]]
    rows += [[None, None, None, 3], [None, None, "Four.", 4]]
    corpus = db.ingest("c", workbook(rows, merged=["B3:B5", "C4:C5"]))
    assert list(corpus.documents().port.fillna("")) == ["Oban", "Oban", "Oban", ""]
    assert sentences_of(db, "c") == ["One.", "Two.", "Four."]


def test_a_formula_with_no_saved_value_is_named(db):
    with pytest.raises(InputError, match="cell A3 has a formula with no saved value"):
        db.ingest("c", workbook([["text"], ["Typed."], ['=A2&"!"']]))


def test_no_kind_of_cell_is_dropped_in_silence(db, caplog):
    rows = [["text", "day", "at", "ok"], ["One.", date(2022, 1, 13), time(9, 30), True], ["#REF!"]]
    db.ingest("c", workbook(rows, hidden_rows=[2]))
    stored = [json.loads(each) for each in db.sql("FROM documents ORDER BY document").metadata]
    assert stored == [{"day": "2022-01-13", "at": "09:30:00", "ok": True}, {}]
    assert "#REF! in row 3, under 'text'" in caplog.text and "hidden rows" in caplog.text


def with_cells(cells, strings=("text",)):
    """A workbook of one column, given as XML, under a header that is the first shared string."""
    with zipfile.ZipFile(workbook([["text"]])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    rows = "".join(
        f'<row r="{n}"><c r="A{n}" {cell}</c></row>'
        for n, cell in enumerate(['t="s"><v>0</v>', *cells], 1)
    )
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    shared = "".join(f"<si><t>{each}</t></si>" for each in strings)
    parts["xl/sharedStrings.xml"] = f"<sst>{shared}</sst>"
    return write("t.xlsx", zipped(parts))


def test_a_formula_gives_its_saved_value_even_if_that_is_empty(db):
    db.ingest("c", with_cells(['t="str"><f>B1</f><v>Saved.</v>', 't="str"><f>""</f><v></v>']))
    assert sentences_of(db, "c") == ["Saved."]


@pytest.mark.parametrize("cell", ['t="s"><v>1</v>', "t='s'><f>B1</f><v>1</v>"])
def test_a_shared_string_counts_for_every_cell_that_shows_it(db, cell):
    with pytest.raises(InputError, match="limit of 256 MiB of text"):
        db.ingest("c", with_cells([cell] * 9000, ["text", "a cat " * 5000]))


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the process's size from /proc.")
def test_a_workbook_that_does_not_fit_under_a_memory_cap_is_refused():
    with_cells(['t="s"><v>1</v>'] * 8000, ["text", "a cat " * 5000])
    program = """
import resource, python_calamine, lxml.etree
from ngramdb.text.input import Input
from ngramdb.formats.records.excel import READER
[file] = Input("t.xlsx").files(None)
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**27, size + 2**27))
list(READER.records(file, "text"))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "InputError: 't.xlsx' needs about" in result.stderr


def lines(text):
    return [line.split(",") for line in text.split(" / ")]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("top", "key"),
    [
        (",genre,year", None),
        ("title,genre,year", None),
        (",genre,year / lost,novel,1800", None),
        ("title,genre,year / lost,novel,1800 / gone,novel,1801", None),
        ("Austen corpus, version 2, May / file,genre,year", None),
        ("Austen corpus, version 2, May / title,genre,year", "title"),
        ("Compiled by:,Jane Doe, / Titel,genre,year", None),
        ("Work,Facts, / title,genre,year / lost,novel,1800", None),
        ("title,Facts, / ,genre,year", None),
    ],
)
def test_a_sheets_header_stands_above_the_rows_that_name_documents(db, form, top, key):
    write("in/emma.txt", "a"), write("in/sanditon.txt", "b")
    sheet = saved(form, lines(f"{top} / emma,novel,unknown / sanditon,fragment,1817"))
    documents = db.ingest("c", "in", order=1, meta_table=sheet, key=key).documents()
    assert list(documents.genre) == ["novel", "fragment"]


def test_a_first_record_with_a_note_is_not_a_sheets_header(db, logs):
    sheet = saved("csv", lines("title,year, / 001,unknown,check / 002,1817,"))
    assert db.ingest("c", logs, meta_table=sheet).documents().year[0] == "unknown"


def test_a_sheet_with_two_possible_headers_is_refused(db, logs):
    sheet = saved("csv", lines("Logs, version 2 / Titel,Jahr / 001,1815"))
    with pytest.raises(InputError, match="header is line 1 or line 2"):
        db.ingest("c", logs, meta_table=sheet)


def test_an_extra_cell_in_unquoted_tsv_is_not_a_row_name(db):
    with pytest.raises(InputError, match="has 3 cells, but the header has 2"):
        db.ingest("c", write("a.tsv", "id\ttext\n1\thello there\tpos\n2\tbye now\tneg\n"))


@pytest.mark.parametrize(
    ("table", "merged", "field"),
    [
        ("id,text,Score, / ,,2019,2020 / 1,hello,3,4", None, "2019"),
        ("id,text,Score, / ,,2019,2020 / 1,hello,3,4", ["A1:A2", "B1:B2", "C1:D1"], "2019"),
        ("id,text,Author / ,,surname / 1,hello,3", ["A1:A2", "B1:B2"], "surname"),
        ("id,Answer, / ,text,score / 1,hello,3", None, "score"),
        ("id,Answer, / ,text,score / 1,hello,3", ["A1:A2", "B1:C1"], "score"),
    ],
)
def test_the_second_row_of_a_header_is_no_record(db, table, merged, field):
    path = workbook(lines(table), merged) if merged else saved("csv", lines(table))
    assert db.ingest("c", path).documents()[["id", field]].astype(int).values.tolist() == [[1, 3]]
    assert sentences_of(db, "c") == ["hello"]


def test_a_codebook_under_a_title_is_passed_over(db, caplog):
    codes, more = lines("Variables / text,what was said / id,the id"), lines("May / id,text / 2,b")
    db.ingest("c", xlsx("t.xlsx", data=lines("id,text / 1,a"), codes=codes, more=more))
    assert sentences_of(db, "c") == ["a", "b"] and "sheet 'codes': it has a title" in caplog.text


def test_a_cell_merged_across_columns_fills_only_its_first(db):
    path = workbook([["id", "year", "text"], ["Section A"], [1, 1990, "hello"]], ["A2:C2"])
    assert list(db.ingest("c", path).documents().year.dropna()) == [1990]


def test_an_array_holds_the_records_though_its_first_item_has_no_text(db):
    path = write("a.json", '{"name":"chat","messages":[{"id":1},{"id":2,"text":"hi"}]}')
    with pytest.raises(InputError, match="item 1 has no column 'text'"):
        db.ingest("c", path)
    db.ingest("c", path, skip_bad=True)
    assert sentences_of(db, "c") == ["hi"]


def test_keys_that_became_floats_find_files_and_fields(db, logs):
    sheet = write("m.csv", "id,port,year\n2.0,Wick,2001\n1.0,Oban,1999")
    check_ports(db.ingest("c", logs, meta_table=sheet))
    check_ports(db.ingest("d", write("a.csv", "id,text\n01,a\n2,b"), meta_table=sheet))


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,text\r1,red fox é\r"),
        ("a.csv", "id,text,n\n1,fox\n2,red fox,3,,\n"),
        ("a.jsonl", '{"text": "fox é"}\r\n'),
    ],
)
def test_pipelines_keep_the_encoding_the_line_ends_and_ragged_rows(foxes, codec, name, text):
    model, data = foxes.model(), ("\ufeff" + text).encode(codec)
    model.filter(write(name, data), output=f"kept-{name}", keep=1)
    model.annotate(name, f"scored-{name}")
    with open(f"kept-{name}", "rb") as kept, open(f"scored-{name}", "rb") as file:
        assert kept.read() == data
        scored = file.read().decode(codec)
    assert scored.startswith("\ufeff" + text[:7])
    assert [scored.count(end) for end in "\r\n"] == [text.count(end) for end in "\r\n"]
