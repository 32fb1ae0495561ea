import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import sync_playwright

from ngramdb.explorer.server import serving

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def start():
    """Serves the store that the `cli` fixture uses."""
    with ExitStack() as stack:

        def started(read_only=False, **options):
            path = Path("ngramdb.duckdb").absolute()
            served = stack.enter_context(serving(path, 0, read_only, options))
            headers = {"Authorization": f"Bearer {served.guard.token}"}
            client = httpx.Client(
                base_url=served.origin, headers=headers, timeout=60, trust_env=False
            )
            client.served = served
            return stack.enter_context(client)

        yield started


@pytest.fixture(scope="session")
def store_of_samples(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "ngramdb.duckdb"
    described = ("--meta-from-name", "{year}.txt", "--meta-table", EXAMPLES / "harbour.csv")
    cli("ingest", "harbour", EXAMPLES / "harbour", *described, "--db", path)
    cli("ingest", "kitchen", EXAMPLES / "kitchen.txt", "--db", path)
    return path


@pytest.fixture
def samples(store_of_samples):
    """Gives the test its own copy of a store with the corpora `harbour` and `kitchen`."""
    shutil.copy(store_of_samples, "ngramdb.duckdb")


@pytest.fixture
def api(samples, start):
    return start()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, start):
    """Opens the explorer at an address. No script may fail, or break the security policy."""
    context, faults = browser.new_context(viewport={"width": 1300, "height": 900}), []

    def visited(address="", **options):
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.goto(start(**options).served.address + address)
        return page

    yield visited
    context.close()
    assert not faults
