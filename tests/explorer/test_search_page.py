"""The Search and Lists views, in a browser: a link and a command give what the page shows."""

import csv
import io
import re
import shlex
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.corpora import write
from tests.explorer.test_page import expect_hits, first_cells, panel, press, saved, uses

# Each token is word/lemma/tag. `be` is both a verb and an auxiliary.
TAGGED = [
    "There/there/PRON is/be/VERB a/a/DET big/big/ADJ boat/boat/NOUN ././PUNCT",
    "It/it/PRON is/be/AUX n't/not/PART a/a/DET boat/boat/NOUN ?/?/PUNCT",
    "U.S./U.S./PROPN boats/boat/NOUN were/be/AUX sold/sell/VERB */*/SYM",
    '"/"/PUNCT \\/\\/SYM ”/”/PUNCT',
    "A/a/DET big/big/ADJ big/big/ADJ boat/boat/NOUN was/be/VERB there/there/ADV ././PUNCT",
]


@pytest.fixture
def treebank(cli):
    lines = []
    for sentence in TAGGED:
        for number, token in enumerate(sentence.split(), 1):
            lines.append("\t".join([str(number), *token.split("/"), *"______"]))
        lines.append("")
    cli("ingest", "c", write("c.conllu", "\n".join(lines) + "\n"))


def open_view(visit, view, **params):
    page = visit(f"#/{view}?{urlencode(params)}")
    page.set_viewport_size({"width": 1280, "height": 800})
    return page


def rows_of_command(cli, page, name):
    return cli.rows(*shlex.split(panel(page, name).locator(".command").inner_text())[1:])


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).click()


@pytest.mark.parametrize(
    ("params", "counts"),
    [
        ({"match": "_VERB", "layer": "lemma"}, {"be": 2, "sell": 1}),
        ({"match": "is_AUX"}, {"is": 1}),
        ({"match": "a (_ADJ)* _NOUN", "slot": 2}, {"big": 1, "big big": 1, "(nothing)": 1}),
        ({"match": "(_ADJ)+ _NOUN"}, {"big boat": 1}),
        ({"match": "<s> *", "layer": "pos"}, {"<s> PRON": 2}),
        ({"punctuation": 1}, {"n't": 1, "u.s.": 1, "*": 1, '"': 1, "\\": 1}),
        ({"punctuation": 1, "layer": "lemma", "n": 2}, {"boat ?": 1, "be a": 1}),
    ],
)
def test_a_row_leads_to_the_lines_that_it_counted(cli, treebank, visit, params, counts):
    page = open_view(visit, "lists", **params)
    for form, count in counts.items():
        follow(panel(page, "Frequent n-grams"), form)
        expect_hits(page, count)
        assert len(rows_of_command(cli, page, "Concordance")) == count
        page.go_back()


def test_a_slots_fillers_lead_to_their_lines(treebank, visit):
    page = open_view(visit, "search", q="a _ADJ|_NOUN")
    expect(first_cells(page, "Forms")).to_have_text(["a big", "a boat"])
    page.get_by_label("Slot").fill("2")
    page.keyboard.press("Enter")
    follow(panel(page, "Forms"), "big")
    expect_hits(page, 2)
    follow(page, "(all)")
    expect_hits(page, 3)


def test_a_pattern_beside_a_rows_words_is_a_pattern_in_the_command_too(cli, samples, visit):
    page = open_view(visit, "search", q="wind", exact=1, beside="boat*", by="century")
    expect(
        panel(page, "Trend").get_by_role("link", name=f"1900: {uses('boats?')},")
    ).to_be_visible()
    rows = rows_of_command(cli, page, "Trend")
    # A saved figure gives out its colours in the order of the rows.
    assert [(row["ngram"], row["count"]) for row in rows] == [
        ("wind", uses("wind")),
        ("boat*", uses("boats?")),
    ]
    expect(panel(page, "Trend").locator(".legend span")).to_have_text(["wind", "boat*"])


def test_a_trend_by_decade_has_intervals_and_leads_to_its_lines(cli, visit):
    write("r.csv", "text,year\nrain rain,1951\nrain sun,1959\nrain,1960\n")
    cli("ingest", "c", "r.csv")
    page = open_view(visit, "search", q="rain")
    follow(page, "decade")
    point = panel(page, "Trend").get_by_role("link", name="rain, 1950: 3,")
    # The two documents give a design effect of 4/3, so these are Wilson's bounds for 2.25 of 3.
    expect(point).to_contain_text(re.compile(r"\(25\d,\d+ to 96\d,\d+ at 95%"))
    expect(panel(page, "Trend").locator(".band")).to_have_count(1)
    point.click()
    expect_hits(page, 3)


def test_a_cut_list_says_so_and_grows_until_it_is_whole(cli, visit):
    write("r.csv", "text\n" + "".join(f"x w{n} w{n}\n" for n in range(30)))
    cli("ingest", "c", "r.csv")
    page = open_view(visit, "search", q="x *", least=1)
    for name, items, first in (
        ("Forms", "tbody tr", 8),
        ("In each document", ".strip", 12),
        ("Collocates", "tbody tr", 15),
    ):
        listed = panel(page, name)
        expect(listed.locator(items)).to_have_count(first)
        assert len(rows_of_command(cli, page, name)) == first
        press(listed, "Show more")
        expect(listed.locator(items)).to_have_count(30)
        expect(listed.get_by_text("Show more")).to_have_count(0)


def test_two_patterns_collocates_are_those_of_the_command(cli, samples, visit):
    page = open_view(visit, "search", q="boats", versus="herring", collocates=5)
    expect(first_cells(page, "Collocates")).to_have_count(5)
    rows = rows_of_command(cli, page, "Collocates")
    ours, theirs = panel(page, "Collocates").locator("tbody").all()
    expect(ours.locator("a")).to_have_text([r["collocate"] for r in rows if r["difference"] > 0])
    expect(theirs.locator("a")).to_have_text(
        [r["collocate"] for r in rows[::-1] if r["difference"] < 0]
    )
    theirs.locator("a").first.click()
    expect(page.locator(".match").first).to_have_text("herring")


def test_lines_open_in_sight_and_a_bad_span_leaves_its_field(samples, visit):
    page = open_view(visit, "search", q="the")
    lines = panel(page, "Concordance")
    expect(lines.get_by_role("link", name="Next")).to_be_in_viewport()
    expect(lines.get_by_role("button", name="CSV")).to_be_in_viewport()
    first_cells(page, "Collocates").last.click()
    expect(lines.locator("h2")).to_contain_text("near")
    expect(lines.locator("tr").first).to_be_in_viewport()
    page.get_by_label("Left").fill("-1")
    page.keyboard.press("Enter")
    expect(panel(page, "Collocates").get_by_role("alert")).to_contain_text("Left")
    page.get_by_label("Left").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_typed_pattern_outlives_a_filter(samples, visit):
    page = open_view(visit, "search", q="boats")
    expect_hits(page, uses("boats"))
    page.get_by_label("Pattern").fill("herring")
    page.get_by_label("Documents", exact=True).fill("year = 1920")
    page.keyboard.press("Enter")
    expect(panel(page, "Concordance").locator(".command")).to_contain_text("1920")
    expect(page.get_by_label("Pattern")).to_have_value("herring")
    press(page, "Search")
    expect(page.locator(".match").first).to_have_text("herring")


def test_the_matrix_has_the_order_that_is_shown(samples, visit):
    page = open_view(visit, "model", tab="counts")
    expect(page.get_by_label("Order").locator(":checked")).to_have_text("5")
    assert len(panel(page, "Matrix").locator("tbody th").first.inner_text().split()) == 4


@pytest.mark.parametrize(
    ("name", "params", "words"),
    [("Frequent n-grams", {}, 151), ("Keywords", {"tab": "keywords", "where": "part = 1"}, 150)],
)
def test_a_saved_list_has_the_rows_that_are_not_on_show(cli, visit, name, params, words):
    text = " ".join(f"w{n}" for n in range(150))
    cli("ingest", "c", write("r.csv", f"text,part\n{text},1\nother,2\n"))
    page = open_view(visit, "lists", **params)
    expect(first_cells(page, name)).to_have_count(100)
    rows = csv.DictReader(io.StringIO(saved(page, name, "CSV").decode("utf-8-sig")))
    assert sum(row["count"] == "1" for row in rows) == words


def test_a_saved_table_tells_excel_that_it_is_utf8(cli, visit):
    cli("ingest", "c", "--text", "café")
    table = saved(open_view(visit, "lists"), "Frequent n-grams", "CSV")
    assert table.startswith(b"\xef\xbb\xbfngram,")
    assert next(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))["ngram"] == "café"


def test_every_example_of_the_help_is_a_pattern(cli, treebank, visit):
    page = open_view(visit, "search")
    page.get_by_text("All patterns, and CQL").click()
    examples = page.locator(".syntax code").all_inner_texts()
    examples.remove("that_SCONJ")  # The treebank lacks that tag.
    assert len(cli.rows("count", "c", *examples)) == len(examples) > 20
