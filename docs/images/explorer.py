"""Make the explorer's picture anew, from the inaugural addresses: FOLDER."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import ngramdb
from ngramdb.explorer.server import serving

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    store = Path(folder, "speeches.duckdb")
    with ngramdb.connect(store) as db:
        db.ingest("inaugural", sys.argv[1], meta_from_name="{year}-{president}.txt")
    with serving(store, 0, True, {}) as served:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 800})
        page.goto(f"{served.address}#/search?q=freedom&beside=duty&sort=R1")
        page.locator(".chart").wait_for()
        page.locator(".strips").wait_for()
        page.get_by_label("Pattern").blur()
        page.screenshot(path=Path(__file__).with_suffix(".png"))
