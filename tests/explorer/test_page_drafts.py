"""What was typed in the explorer, and not yet run, is not lost."""

import pytest
from playwright.sync_api import expect

from tests.corpora import write
from tests.explorer.test_page import panel


def open_tab(page, name):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()
    expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute(
        "aria-current", "page"
    )


@pytest.mark.parametrize(
    ("address", "tab", "label"),
    [
        ("#/sql?query=SELECT+1", "SQL", "Query"),
        ("#/search?q=boats", "Search", "Pattern"),
        ("#/model?tab=surprisal", "Model", "Text"),
    ],
)
def test_typed_text_outlasts_other_views_filters_and_a_terminals_change(
    cli, samples, visit, address, tab, label
):
    page = visit(address)
    box = page.locator(f"[data-param][aria-label={label}]")
    box.fill("not yet run")
    open_tab(page, "Corpora")
    page.get_by_label("Corpus", exact=True).select_option("kitchen")
    cli("ingest", "third", write("third.txt", "One more text."))
    expect(panel(page, "Corpora")).to_contain_text("third")
    open_tab(page, tab)
    expect(box).to_have_value("not yet run")
    page.evaluate("document.activeElement.blur(); location.hash += '&where=tokens>0'")
    expect(page.get_by_role("link", name="Lists", exact=True)).to_have_attribute(
        "href", "#/lists?corpus=kitchen&where=tokens%3E0"
    )
    expect(box).to_have_value("not yet run")


def test_a_link_to_another_query_replaces_what_was_typed(samples, visit):
    page = visit("#/sql")
    page.get_by_label("Query").fill("SELECT")
    page.get_by_role("link", name="corpora", exact=True).click()
    expect(page.get_by_label("Query")).to_have_value("SELECT * FROM corpora LIMIT 20")
