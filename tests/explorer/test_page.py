"""Each job that the explorer offers, done in a browser."""

import csv
import io
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ngramdb.explorer.commands import COMMANDS
from ngramdb.runtime import calls
from ngramdb.store import catalogue
from tests.corpora import write
from tests.explorer.conftest import EXAMPLES
from tests.explorer.test_api import until

expect.set_options(timeout=20_000)

TEXT = " ".join(path.read_text() for path in sorted(EXAMPLES.glob("harbour/*")))


def uses(pattern, text=TEXT):
    return len(re.findall(rf"(?i)\b{pattern}\b", " ".join(text.split())))


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def first_cells(page, name):
    return panel(page, name).locator("tbody td:first-child")


def expect_hits(page, number):
    expect(panel(page, "Concordance").locator("strong")).to_have_text(
        f"{number} hit{'s' * (number != 1)}"
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def saved(page, name, format):
    with page.expect_download() as download:
        press(panel(page, name), format)
    return Path(download.value.path()).read_bytes()


def test_an_empty_store_offers_the_samples(visit):
    page = visit()
    press(page, "Try the sample texts")
    expect(first_cells(page, "Corpora")).to_have_text(["harbour", "kitchen"])
    expect(first_cells(page, "Documents")).to_have_count(4)


def test_a_folder_is_previewed_and_ingested_and_then_given_a_sheet(visit):
    page = visit()
    page.get_by_label("Choose a folder").set_input_files(EXAMPLES / "harbour")
    tokens = panel(page, "How it will be read").locator(".token")
    first = TEXT.split()[0]
    expect(tokens.first).to_have_text(first.lower())
    page.get_by_label("Case").select_option("keep")
    expect(tokens.first).to_have_text(first)
    press(page, "Ingest")
    expect(first_cells(page, "Documents")).to_have_text([f"19{n}0.txt" for n in "2468"])
    page.get_by_label("Choose files").set_input_files(EXAMPLES / "harbour.csv")
    press(page, "Add the metadata")
    expect(panel(page, "Documents")).to_contain_text("keeper")
    expect(page.get_by_text("Described 4 documents.")).to_be_visible()


def test_a_sheet_shows_what_it_will_change_and_asks_before_it_overwrites(cli, samples, visit):
    page = visit()
    sheet = write("m.csv", "file,writer,mood\n1920,pilot,calm\n1960,keeper,grim")
    page.get_by_label("Choose files").set_input_files(sheet)
    expect(panel(page, "What the sheet will change").locator("td")).to_have_text(
        [
            *("writer", "0", "1", "0", "1920.txt: keeper → pilot"),
            *("mood", "2", "0", "0", "1920.txt: no value → calm"),
        ]
    )
    press(page, "Add the metadata")
    expect(page.get_by_role("dialog")).to_contain_text("1 value of writer in the corpus harbour")
    press(page.get_by_role("dialog"), "Keep")
    assert cli.rows("documents", "harbour")[0]["writer"] == "keeper"
    press(page, "Add the metadata")
    press(page.get_by_role("dialog"), "Overwrite")
    expect(panel(page, "Documents")).to_contain_text("grim")
    assert cli.rows("documents", "harbour")[0]["writer"] == "pilot"


@pytest.mark.parametrize(("name", "action"), [("1920", "Add the metadata"), ("r1", "Ingest")])
def test_a_table_is_text_once_its_text_column_is_named(cli, samples, visit, name, action):
    page, before = visit(), cli.rows("documents", "harbour")
    table = write("reviews.csv", f"id,writer,body\n{name},guest,Fine boats.")
    page.get_by_label("Choose files").set_input_files(table)
    expect(page.get_by_role("button", name=action, exact=True)).to_be_visible()
    page.get_by_label("Text column").fill("body")
    page.keyboard.press("Enter")
    expect(first_cells(page, "Corpora")).to_have_text(["harbour", "kitchen", "reviews"])
    assert cli.rows("documents", "harbour") == before


def test_advice_names_a_control_of_the_page(visit):
    page = visit()
    Path("old.txt").write_bytes("Café noir.".encode("cp1252"))
    page.get_by_label("Choose files").set_input_files("old.txt")
    expect(page.get_by_role("alert").locator("strong").first).to_have_text("Encoding: cp1252")
    page.get_by_label("Encoding").fill("cp1252")
    page.keyboard.press("Tab")
    expect(panel(page, "How it will be read").locator(".token").first).to_have_text("café")


def test_a_dropped_file_is_taken_on_any_view(samples, visit):
    page = visit("#/search")
    expect(page.get_by_label("Pattern")).to_be_focused()
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["Owls hoot."], "owls.txt"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }""")
    press(page, "Ingest")
    expect(first_cells(page, "Corpora")).to_have_text(["harbour", "kitchen", "owls"])


def test_browsing_goes_on_during_an_ingest_which_can_be_cancelled(samples, visit, monkeypatch):
    def stuck(*_, **__):
        while True:
            calls.report("Counting", 0.5)

    monkeypatch.setattr("ngramdb.ingest.writer.CorpusWriter.finish", stuck)
    page = visit()
    page.get_by_label("Choose files").set_input_files(write("owls.txt", "Owls hoot."))
    press(page, "Ingest")
    expect(page.get_by_label("Progress")).to_have_attribute("value", "0.5")
    page.get_by_role("link", name="Lists").click()
    expect(first_cells(page, "Frequent n-grams").first).to_have_text("the")
    press(page, "Cancel")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    expect(first_cells(page, "Corpora")).to_have_count(2)


def test_documents_are_filtered_and_removed_after_a_question(samples, visit):
    page = visit()
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Field").select_option("writer")
    page.get_by_label("Value").fill("keeper")
    page.keyboard.press("Enter")
    expect(first_cells(page, "Documents")).to_have_text(["1920.txt", "1960.txt"])
    for answer, left in (("Keep", ["1920.txt", "1960.txt"]), ("Remove", ["1960.txt"])):
        panel(page, "Documents").get_by_role("button", name="Remove", exact=True).first.click()
        press(page.get_by_role("dialog"), answer)
        expect(first_cells(page, "Documents")).to_have_text(left)
    panel(page, "Corpora").get_by_role("button", name="Remove").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("harbour, with its 3 documents")
    press(page.get_by_role("dialog"), "Remove")
    expect(first_cells(page, "Corpora")).to_have_text(["kitchen"])


def test_a_search_is_paged_sorted_and_opened_and_its_address_holds(samples, visit):
    page = visit()
    expect(first_cells(page, "Corpora")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("the\n")
    expect_hits(page, uses("the"))
    page.get_by_label("Sort by").select_option("R1")
    page.get_by_role("link", name="Next").click()
    following = sorted(re.findall(r"\bthe\s+(\w+)", TEXT.lower()))
    for _ in range(2):
        expect(page.locator(".after").first).to_have_text(re.compile(rf"^{following[50]}\b"))
        page.reload()
    page.locator(".match a").first.press("Enter")
    expect(page.locator("mark")).to_have_text(re.compile("the", re.I))
    assert (
        page.locator("mark")
        .evaluate("m => m.nextSibling.data")
        .split()[0]
        .startswith(following[50])
    )
    page.go_back()
    expect(panel(page, "Concordance").locator(".pager")).to_contain_text("51–100")


def test_a_point_a_strip_and_a_collocate_lead_to_their_lines(samples, visit):
    page = visit("#/search?q=boats&beside=Wind,+a*")
    early = (EXAMPLES / "harbour/1920.txt").read_text()
    panel(page, "Trend").get_by_role("link", name="wind, 1920").click()
    expect_hits(page, uses("wind", early))
    page.go_back()
    panel(page, "In each document").get_by_role("link", name="1920.txt").click()
    expect_hits(page, uses("boats", early))
    press(page, "Clear")
    panel(page, "Collocates").get_by_role("link", name="out", exact=True).click()
    expect(panel(page, "Concordance").locator("h2")).to_contain_text("near out")
    expect(panel(page, "Concordance").locator("tr").filter(has_not_text="out")).to_have_count(0)
    expect(panel(page, "Concordance").locator("tr").first).to_be_visible()


def test_lists_follow_the_filter_and_lead_to_lines(samples, visit):
    page = visit("#/lists?n=2&match=the+boats")
    first_cells(page, "Frequent n-grams").first.click()
    expect_hits(page, uses("the boats"))
    page.go_back()
    page.get_by_role("link", name="Keywords").click()
    page.get_by_label("Length").fill("1")
    page.get_by_label("Under-used").check()
    expect(panel(page, "Keywords").locator(".command")).to_contain_text("harbour kitchen -n 1")
    page.get_by_label("Documents", exact=True).fill("year < 1950")
    page.keyboard.press("Enter")
    expect(panel(page, "Keywords").locator(".command")).to_contain_text("harbour harbour --where")


@pytest.mark.parametrize("options", ["--keep-case", "--tokenizer=chars"])
def test_a_rows_lines_and_their_command_agree_with_its_count(cli, visit, options):
    cli("ingest", "c", "--text", "A b. a b. A b.", options)
    page = visit("#/lists?match=A" + ("+*" if "case" in options else "+b"))
    first_cells(page, "Frequent n-grams").first.click()
    expect_hits(page, 2)
    typed = shlex.split(panel(page, "Concordance").locator(".command").inner_text())
    assert len(cli.rows(*typed[1:])) == 2


def test_a_year_stands_for_all_its_days_and_no_value_is_not_a_value(cli, visit):
    write("r.csv", "text,day,side\na,2020-03-04,x\nb,2020-12-31,\nc,2021-01-01,y\nd,2020-01-01,y\n")
    cli("ingest", "c", "r.csv")
    page = visit()
    for field, comparison, value, left in (
        ("day", "is at most", "2020", "124"),
        ("side", "is not", "y", "12"),
    ):
        page.get_by_text("Filter", exact=True).click()
        page.get_by_label("Field").select_option(field)
        page.get_by_label("Comparison").select_option(label=comparison)
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")
        expect(first_cells(page, "Documents")).to_have_text([f"r.csv:{n}" for n in left])


def test_completions_follow_the_keys(samples, visit):
    page = visit("#/model")
    page.get_by_label("Sentence").press_sequentially("The boa")
    expect(first_cells(page, "Completions")).to_have_text(
        ["boats", "boat"][: 1 + bool(uses("boat"))]
    )
    expect(panel(page, "Completions").locator(".command")).to_contain_text("'The boa'")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Sentence")).to_have_value("The boats ")
    expect(first_cells(page, "Completions").first).to_have_text("go")


def test_a_slow_answer_never_replaces_a_newer_one(samples, visit, monkeypatch):
    asked, cancelled = threading.Event(), threading.Event()
    get = catalogue.get

    def slow_at_first(session, name):
        if name == "kitchen" and not asked.is_set():
            asked.set()
            try:
                while True:
                    calls.check()
            finally:
                cancelled.set()
        return get(session, name)

    page = visit("#/search?corpus=kitchen")
    expect(page.get_by_label("Field").locator("option")).to_have_count(1)
    monkeypatch.setattr(catalogue, "get", slow_at_first)
    page.keyboard.type("the\n")
    expect(panel(page, "Concordance")).to_have_attribute("aria-busy", "true")
    assert asked.wait(20)
    page.keyboard.type(" pan\n")
    expect_hits(page, uses("the pan", (EXAMPLES / "kitchen.txt").read_text()))
    assert cancelled.wait(20)


def test_a_text_is_shaded_and_a_word_explained_by_each_method(cli, samples, visit):
    page = visit("#/model?tab=surprisal")
    page.get_by_label("Text").fill("The boats eat zebras.")
    words = panel(page, "Surprisal").locator(".shaded button")
    expect(words).to_have_text(["The", "boats", "eat", "zebras", ".", "¶"])
    heat = [float(words.nth(n).evaluate("w => w.style.getPropertyValue('--heat')")) for n in (1, 3)]
    assert heat[0] < heat[1]
    words.nth(1).click()
    expect(first_cells(page, "Steps")).to_have_text(["boats", "the boats", "<s> the boats"])
    page.get_by_label("Order").select_option("2")
    row = panel(page, "Probability by method").get_by_role("row", name="mle")
    expect(row).to_contain_text(f"{uses('the boats') / uses('the'):.4g}")
    page.get_by_label("Mix with").select_option("kitchen")
    page.get_by_label("Method", exact=True).select_option("witten-bell")
    expect(panel(page, "Steps").locator(".command")).to_contain_text("witten-bell --order 2 --mix")
    expect(first_cells(page, "Steps")).to_have_count(4)


def test_a_choice_of_documents_becomes_a_model(samples, visit):
    page = visit("#/model?where=year%3D1920")
    press(page, "Make a corpus of these documents")
    expect(page.get_by_label("Corpus")).to_have_value("harbour-1")


def test_a_cell_or_a_point_leads_on(samples, visit):
    page = visit("#/model?tab=counts&order=2")
    page.get_by_title(re.compile("^the boats:")).click()
    expect_hits(page, uses("the boats"))
    page.go_back()
    expect(panel(page, "Spectrum")).to_contain_text("fitted line, slope -")
    panel(page, "Spectrum").get_by_role("link", name=f"seen {uses('the')} times").click()
    expect(first_cells(page, "Frequent n-grams").first).to_have_text("the")
    page.get_by_role("link", name="Compare").click()
    page.get_by_title(re.compile("^kitchen under harbour")).click()
    expect(panel(page, "Keywords").locator(".command")).to_contain_text("keywords kitchen harbour")


def test_the_console_runs_its_examples_and_explains_a_refusal(samples, visit):
    page = visit("#/sql")
    expect(panel(page, "Views").locator("dt")).to_have_count(5)
    for example in page.locator(".examples a").all():
        example.click()
        query = page.get_by_label("Query").input_value()
        expect(panel(page, "Result").locator(".command")).to_contain_text(
            shlex.quote(query).replace("'\"'\"'", "'\\''")
        )
        expect(panel(page, "Result").locator("tbody tr").first).to_be_visible()
    page.get_by_label("Query").fill("SELECT 1234567890123456789 AS id")
    page.keyboard.press("Control+Enter")
    expect(first_cells(page, "Result")).to_have_text(["1234567890123456789"])
    page.get_by_label("Query").fill("DROP VIEW ngrams")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("read-only")


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("corpora?where=season%3D'spring'", "Corpora, Documents"),
        ("document?document=1920.txt", "Text"),
        ("search?q=the+b*&beside=wind&sort=L1", "Concordance, Trend, In each document"),
        ("search?q=the+boats&exact=1&least=5", "Concordance, Trend, Collocates"),
        ("lists?n=2&stop=en&dispersion=1", "Frequent n-grams"),
        ("lists?tab=keywords&where=year>1950", "Keywords"),
        ("model?typed=-+it's+&mix=kitchen", "Completions"),
        ("model?tab=surprisal&text=The+boats.&at=1", "Surprisal, Steps, Probability by method"),
        ("model?tab=generating&prompt=The", "Generated text"),
        ("model?tab=counts&cells=probabilities", "Spectrum, Matrix"),
        ("compare", "Perplexity of each corpus under each model"),
        ("sql?query=FROM+corpora", "Result"),
    ],
)
def test_a_view_saves_what_its_command_gives(cli, samples, visit, address, names):
    page = visit(f"#/{address}")
    for name in names.split(", "):
        program, *words = shlex.split(panel(page, name).locator(".command").inner_text())
        printed = cli(words[0], "--format", "csv", *words[1:]).stdout
        rows = saved(page, name, "CSV").decode("utf-8-sig")
        assert program == "ngramdb" and words[0] in COMMANDS
        # The server's model may have frozen itself by now, which moves the last digits.
        rows, printed = (
            re.sub(r"\d\.\d{13,}", lambda m: f"{float(m[0]):.11g}", each)
            for each in (rows, printed)
        )
        assert rows.startswith(printed) and len(list(csv.reader(io.StringIO(printed)))) > 1


def test_a_figure_is_saved(samples, visit):
    assert saved(visit("#/search?q=boats"), "Trend", "PDF").startswith(b"%PDF")


def test_markup_stays_text(cli, visit):
    markup = "<img/src=x/onerror=alert(1)>"
    given = ("--text", f"{markup} b", "--meta", f"{markup}={markup}", "--tokenizer", "whitespace")
    cli("ingest", markup, *given)
    page = visit()
    for address in ("corpora", "search?q=b", "lists", "model", "document?document=text-1"):
        page.evaluate("address => location.hash = address", f"#/{address}")
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)


def test_right_to_left_lines_run_the_right_way_in_a_narrow_dark_window(cli, visit):
    cli("ingest", "he", "--text", "בערב חזרו הספינות אל הנמל")
    page = visit("#/search?q=הספינות")
    page.set_viewport_size({"width": 380, "height": 700})
    earlier, later = (page.get_by_text(each).bounding_box() for each in ("בערב חזרו", "אל הנמל"))
    assert earlier["x"] > later["x"]
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    press(page, "Light or dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_page_shows_what_a_terminal_ingests(samples, visit):
    page = visit("#/search?q=owls")
    expect(panel(page, "Concordance")).to_contain_text("No hits")
    command = [sys.executable, "-m", "ngramdb", "ingest", "harbour", "--text", "Owls hoot."]
    subprocess.run(command, check=True)
    expect_hits(page, 1)


def test_a_read_only_page_offers_no_change(samples, visit):
    page = visit(read_only=True)
    expect(first_cells(page, "Documents")).to_have_count(4)
    expect(page.get_by_role("button", name=re.compile("Remove|Choose"))).to_have_count(0)


def test_a_removal_says_that_a_derived_corpus_still_has_the_text(cli, samples, visit):
    cli("derive", "late", "harbour")
    page = visit()
    panel(page, "Documents").get_by_role("button", name="Remove").first.click()
    press(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_role("dialog", name="Notes")).to_contain_text("Corpus 'late' has")
    press(page, "Close")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_chosen_file_is_discarded_when_the_page_is_left(visit):
    page = visit()
    page.get_by_label("Choose files").set_input_files(EXAMPLES / "kitchen.txt")
    expect(panel(page, "How it will be read").locator(".token").first).to_be_visible()
    [copy] = Path().rglob("kitchen.txt")
    page.reload()
    until(lambda: not copy.exists())
