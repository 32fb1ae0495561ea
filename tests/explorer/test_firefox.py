"""The page in Firefox, which limits an address's length, and how often it may change."""

import shutil

import pytest

from tests.explorer.firefox import ENTER, started
from tests.explorer.test_page import uses

BOX = "document.querySelector('main [data-first]')"


def shows(name, text):
    return f"document.querySelector('[aria-label=\"{name}\"]')?.textContent.includes('{text}')"


def test_searching_typing_and_pasting_a_long_text(samples, start, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    address = start().served.address
    with started(program, tmp_path / "profile") as firefox:
        firefox.visit(f"{address}#/search")
        firefox.until(f"document.activeElement === {BOX}")
        firefox.type(f"the boats{ENTER}")
        firefox.until(shows("Concordance", f"{uses('the boats')} hits"))

        firefox.visit(f"{address}#/model?corpus=harbour")
        firefox.until(shows("Completions", "the"))
        firefox.type("on the tide " * 90 + "the harb")
        firefox.until(shows("Completions", "harbour"))
        firefox.until("location.hash.endsWith('the+harb')")

        firefox.visit(f"{address}#/model?corpus=harbour&tab=surprisal")
        firefox.until(shows("Surprisal", "will be shaded"))
        firefox.run(f"{BOX}.focus()")
        text = "Zoë’s 船 went out on the évening tide.\n" * 20_000
        firefox.paste(text)
        firefox.until(shows("Surprisal", "the first 5,000 tokens"))
        firefox.reload()
        firefox.until(shows("Surprisal", "the first 5,000 tokens"))
        assert firefox.run(f"{BOX}.value.length") == len(text)
        assert firefox.errors == []
