"""Adding and removing texts in a browser, and what the console shows."""

import pytest
from playwright.sync_api import expect

from ngramdb.explorer.commands import COMMANDS
from tests.corpora import write
from tests.explorer.test_page import first_cells, panel, press

FIELDS = "The fields that the files will get"


def choose(page, *files):
    page.get_by_label("Choose files").set_input_files(files)
    expect(page.get_by_label("Into the corpus")).to_be_visible()


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Tab")


def test_a_failed_ingest_is_in_sight_on_every_view_until_it_is_dismissed(samples, visit):
    page = visit()
    choose(page, write("old.txt", "Café noir.".encode("cp1252")))
    press(page, "Ingest")
    alert = page.get_by_role("banner").get_by_role("alert")
    expect(alert).to_be_in_viewport()
    page.get_by_role("link", name="Lists").click()
    page.reload()
    expect(alert).to_contain_text("old.txt")
    expect(alert.locator("strong").first).to_have_text("Encoding: cp1252")
    press(page, "Dismiss")
    expect(alert).to_have_count(0)


def test_each_option_of_ingest_and_metadata_has_a_control(visit):
    page = visit()
    choose(page, write("owls.txt", "Owls hoot."))
    names = page.locator(".adding [name]").evaluate_all("all => all.map((each) => each.name)")
    options = {*COMMANDS["ingest"].arguments, *COMMANDS["metadata"].arguments}
    # No message asks for these. `lowercase` has the control `case`.
    others = {"texts", "tokens", "upload", "dry_run", "meta", "vocabulary", "lowercase"}
    assert options - set(names) == others


def test_the_preview_says_where_it_cuts_a_sentence(visit):
    page = visit()
    choose(page, write("owls.txt", "owls " * 83))
    expect(panel(page, "How it will be read")).to_contain_text("owls … and 3 more")


def test_the_fields_of_a_template_and_a_sheet_are_shown_before_they_are_stored(cli, visit):
    page = visit()
    sheet = write("m.csv", "file,day\n1920-ann,02/03/1920\n1940-bo,04/05/1940")
    choose(page, write("1920-ann.txt", "Owls hoot."), write("1940-bo.txt", "Bats fly."), sheet)
    expect(page.get_by_label("Metadata sheet")).to_have_value("m.csv")
    enter(page, "Metadata from names", "{year}_{author}.txt")
    expect(panel(page, FIELDS).get_by_role("alert")).to_contain_text("does not fit")
    enter(page, "Metadata from names", "{year}-{author}.txt")
    page.get_by_label("Dates").select_option("dmy")
    expect(panel(page, FIELDS).locator("td")).to_have_text(
        ["1920-ann.txt", "1920", "ann", "1920-03-02", "1940-bo.txt", "1940", "bo", "1940-05-04"]
    )
    press(page, "Ingest")
    expect(panel(page, "Documents")).to_contain_text("1940-05-04")


@pytest.mark.parametrize(
    ("name", "content", "label", "value", "documents", "tokens"),
    [
        ("t.txt", "owls_NNS hoot_VBP", "Already tagged", True, 1, 2),
        ("t.xml", "<play><sp>Owls hoot</sp><sp>Bats</sp></play>", "Document unit", "sp", 2, 3),
        ("t.csv", "text,n\nowls hoot,3\nbats,2", "Weight column", "n", None, 8),
    ],
)
def test_tags_units_and_weights_are_read(
    cli, visit, name, content, label, value, documents, tokens
):
    page = visit()
    choose(page, write(name, content))
    page.get_by_text("More options").click()
    if value is True:
        page.get_by_label(label).check()
    else:
        enter(page, label, value)
    press(page, "Ingest")
    expect(first_cells(page, "Corpora")).to_have_text(["t"])
    [corpus] = cli.rows("corpora")
    assert corpus["tokens"] == tokens
    assert documents is None or corpus["documents"] == documents
    if value is True:
        assert len(cli.rows("concordance", "t", "_NNS")) == 1


def test_a_corpus_is_replaced_only_after_a_question(cli, samples, visit):
    page = visit()
    choose(page, write("kitchen.md", "Owls hoot."))
    page.get_by_text("More options").click()
    page.get_by_label("Replace the corpus").check()
    page.get_by_label("Case").select_option("keep")
    expect(panel(page, "How it will be read").locator(".token").first).to_have_text("Owls")
    press(page, "Ingest")
    press(page.get_by_role("dialog"), "Replace")
    expect(first_cells(page, "Documents")).to_have_text(["kitchen.md"])


def test_all_the_filtered_documents_are_removed_at_once(samples, visit):
    page = visit("#/corpora?corpus=harbour&where=year>1930")
    page.get_by_label("Name has").fill("0.txt")
    press(page, "Remove all that match")
    expect(page.get_by_role("dialog")).to_contain_text("3 documents from harbour")
    press(page.get_by_role("dialog"), "Remove")
    expect(first_cells(page, "Documents")).to_have_text(["1920.txt"])
    expect(page.get_by_role("button", name="Remove all")).to_have_count(0)


def test_a_read_only_store_says_so_on_every_view(samples, visit):
    expect(visit("#/sql", read_only=True).get_by_text("Read-only", exact=True)).to_be_visible()


def test_the_console_tells_values_apart_and_links_a_word_to_its_own_corpus(samples, visit):
    page = visit("#/sql?corpus=harbour")
    result = panel(page, "Result")

    def run(query):
        page.get_by_label("Query").fill(query)
        press(page, "Run")

    run("SELECT NULL a, 'nan'::DOUBLE b, '' c, '-inf'::DOUBLE d, ['nan'::DOUBLE, NULL] e, 'NULL' f")
    cells = ["NULL", "NaN", "empty", "-Infinity", "[NaN, null]", "NULL"]
    expect(result.locator("td")).to_have_text(cells)
    expect(result.locator(".absent")).to_have_text(["NULL", "empty"])
    run("SELECT word FROM vocabulary WHERE corpus = 'kitchen' AND word = 'the'")
    expect(result.get_by_role("link", name="the")).to_have_attribute(
        "href", "#/search?corpus=kitchen&q=the&exact=1"
    )
    run("SELECT word FROM vocabulary WHERE corpus != 'kitchen' AND word = 'the'")
    expect(result).to_contain_text("Select the column corpus")
    expect(result.locator("td a")).to_have_count(0)
