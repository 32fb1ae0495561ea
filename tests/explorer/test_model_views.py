"""The views Model and Compare, in a browser."""

import threading

from playwright.sync_api import expect

from ngramdb.models import completion
from tests.explorer.test_page import first_cells, panel


def test_an_imported_model_is_a_row_of_the_comparison(cli, samples, visit):
    cli("export", "harbour", "harbour.arpa")
    cli("import", "fixed", "harbour.arpa", "--tokenizer", "words")
    page = visit("#/compare?corpus=harbour")
    page.get_by_label("fixed").check()
    expect(page.locator(".heat tbody th")).to_have_text(["fixed", "harbour", "kitchen"])
    expect(page.locator(".heat thead th:not(.corner)")).to_have_text(["harbour", "kitchen"])
    [row] = cli.rows("compare", "fixed", "harbour", "kitchen")[1:2]
    assert (row["model"], row["text"]) == ("fixed", "kitchen")
    expect(page.locator(".heat td").nth(1)).to_have_text(f"{row['perplexity']:.0f}")


def test_a_choice_that_the_next_corpus_lacks_is_dropped(cli, samples, visit):
    cli("ingest", "short", "--text", "The boats go out.", "--order", "2")
    page = visit("#/model?corpus=harbour&order=4&mix=short&typed=the+bo")
    expect(page.get_by_label("Order")).to_have_value("4")
    page.get_by_label("Corpus").select_option("short")
    expect(panel(page, "Completions").locator(".command")).to_contain_text("complete short")
    expect(first_cells(page, "Completions")).to_have_text(["boats"])
    assert "order" not in page.url and "mix" not in page.url


def test_no_method_hides_the_others(samples, visit):
    page = visit("#/model?tab=surprisal&order=3&text=The+boats+go+out.")
    for method, rows in (("stupid-backoff", 7), ("good-turing", 8)):
        page.get_by_label("Method", exact=True).select_option(method)
        expect(panel(page, "Surprisal").locator(".command")).to_contain_text(method)
        expect(first_cells(page, "Perplexity by method")).to_have_count(rows)


def test_down_waits_for_the_completions(samples, visit, monkeypatch):
    page = visit("#/model")
    expect(first_cells(page, "Completions").first).to_have_text("the")
    may_answer, suggestions = threading.Event(), completion.suggestions
    monkeypatch.setattr(
        completion, "suggestions", lambda *a: may_answer.wait(20) and suggestions(*a)
    )
    page.keyboard.type("The harb")
    page.keyboard.press("ArrowDown")
    may_answer.set()
    expect(page.get_by_role("button", name="harbour", exact=True)).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_label("Sentence")).to_be_focused()


def test_a_slip_is_forgiven_and_taken_back(samples, visit):
    page = visit("#/model?typed=The+hrab")
    page.get_by_label("Forgive a slip").check()
    page.get_by_role("button", name="harbour", exact=True).click()
    expect(page.get_by_label("Sentence")).to_have_value("The harbour ")


def test_a_late_words_steps_open_in_sight(samples, visit):
    page = visit("#/model?tab=surprisal")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_label("Text").fill("The boats go out on the morning tide.\n" * 150)
    panel(page, "Surprisal").locator(".shaded button").nth(1490).click()
    expect(first_cells(page, "Steps").first).to_be_in_viewport()


def test_the_cache_makes_a_repeated_word_less_surprising(cli, samples, visit):
    text = "The crab saw the crab."
    page = visit("#/model?tab=surprisal")
    page.get_by_label("Text").fill(text)
    page.get_by_label("Cache").select_option("200")
    rows = cli.rows("score", "harbour", "--text", text, "--per", "token", "--cache", "200")
    second = panel(page, "Surprisal").locator(".shaded button").nth(4)
    expect(second).to_have_attribute("title", f"crab: {rows[4]['bits']:.4g} bits")
    second.click()
    expect(panel(page, "Steps")).to_contain_text("leave out the cache")


def test_corrections_are_shown_and_can_be_taken(samples, visit):
    page = visit("#/model?tab=correcting")
    page.get_by_label("Text").fill("😀 The baots went out\non teh tide.")
    expect(panel(page, "Corrections").locator("del")).to_have_text(["baots", "teh"])
    expect(panel(page, "Corrections").locator("ins")).to_have_text(["boats", "the"])
    page.get_by_role("button", name="Take 2 corrections").click()
    expect(page.get_by_label("Text")).to_have_value("😀 The boats went out\non the tide.")
    expect(panel(page, "Corrections")).to_contain_text("Nothing to mend.")
