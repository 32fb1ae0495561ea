"""The example page, in a browser, against a server of the sample query log."""

import shutil
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import ngramdb
from tests.serving.conftest import EXAMPLES, started

MARKUP = "<img/src=x/onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The browser, the page's address and the server. The page's copy names that server's port."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    folder = Path(shutil.copytree(EXAMPLES / "search-box", tmp_path_factory.mktemp("site") / "www"))
    log = folder.parent / "queries.tsv"
    log.write_text((EXAMPLES / "queries.tsv").read_text("utf-8") + f"{MARKUP}\t5\n", "utf-8")
    with ngramdb.connect() as db:
        fields = {"text_column": "query", "weight_column": "count"}
        db.ingest("queries", log, tokenizer="whitespace", **fields).export(log.with_suffix(".ngm"))
    with ExitStack() as stack:
        files = partial(SimpleHTTPRequestHandler, directory=folder)
        pages = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), files))
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        stack.callback(pages.shutdown)
        origin = f"http://127.0.0.1:{pages.server_port}"
        server = started(stack, log.with_suffix(".ngm"), origins=[origin])
        index = folder / "index.html"
        index.write_text(index.read_text().replace("http://127.0.0.1:8000", server.address))
        assert server.address in index.read_text()
        playwright = stack.enter_context(sync_playwright())
        yield playwright.chromium.launch(executable_path=program), origin, server


@pytest.fixture
def page(site):
    browser, origin, _ = site
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(origin)
    yield page
    page.close()
    assert not faults


@pytest.fixture
def box(page):
    return page.get_by_role("combobox", name="Search")


@pytest.fixture
def offered(site):
    def completions(typed):
        rows = site[2].rows("complete", corpus="queries", typed=typed, words=3, partial=True)
        return [row["completion"] for row in rows]

    return completions


def test_a_suggestion_is_taken_with_the_keys(page, box, offered):
    box.press_sequentially("new y")
    expect(page.get_by_role("option")).to_have_text(offered("new y"))
    assert offered("new y")[0] == "york times"
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "ArrowUp"):
        box.press(key)
    chosen = page.get_by_role("option", selected=True)
    expect(chosen).to_have_text("york times")
    expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    box.press("Enter")
    expect(box).to_have_value("new york times ")
    expect(box).to_have_attribute("aria-expanded", "false")
    box.press("Enter")
    expect(page.get_by_role("status")).to_have_text("You searched for: new york times")


def test_a_suggestion_is_taken_with_the_mouse_and_markup_stays_text(page, box):
    box.fill("<im")
    option = page.get_by_role("option", name=MARKUP, exact=True)
    expect(option).to_be_visible()
    assert page.locator("img").count() == 0
    option.click()
    expect(box).to_have_value(f"{MARKUP} ")
    expect(box).to_be_focused()


def test_escape_closes_the_list_and_an_arrow_opens_it(page, box):
    box.fill("wea")
    expect(box).to_have_attribute("aria-expanded", "true")
    box.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    box.press("ArrowDown")
    expect(page.get_by_role("listbox")).to_be_visible()


def test_an_answer_that_comes_late_is_dropped(page, box, offered):
    # The answer for "w" is held back. Once it is let go, the page deals with it before any timer.
    page.evaluate("""() => {
        const plainFetch = window.fetch;
        window.fetch = async (address, options) => {
            const response = await plainFetch(address, options);
            if (JSON.parse(options.body).typed !== "w") return response;
            const rows = await response.json();
            await new Promise((resolve) => { window.letGo = resolve; });
            return { ok: true, json: async () => rows };
        };
    }""")
    box.fill("w")
    page.wait_for_function("window.letGo !== undefined")
    box.fill("new y")
    expect(page.get_by_role("option")).to_have_text(offered("new y"))
    page.evaluate("() => { window.letGo(); return new Promise((done) => setTimeout(done)); }")
    assert page.get_by_role("option").all_text_contents() == offered("new y") != offered("w")


def test_the_box_works_without_the_server(page, box):
    page.route("**/api/*", lambda route: route.abort())
    box.fill("new y")
    expect(page.get_by_role("status")).to_contain_text("No suggestions")
    box.press("Enter")
    expect(page.get_by_role("status")).to_have_text("You searched for: new y")
