import queue
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

import ngramdb
from ngramdb.commands.groups import SettingOptions
from ngramdb.serving.access import Access
from ngramdb.serving.catalogue import catalogue_of
from ngramdb.serving.server import bound, serving

EXAMPLES = Path(__file__).parents[2] / "examples"


class Server(httpx.Client):
    """A client of a server in this process, with that server's log."""

    def __init__(self, address, log):
        super().__init__(base_url=address, timeout=60, trust_env=False)
        self.address, self.log = address, log

    def ask(self, command, **arguments):
        return self.post(f"/api/{command}", json=arguments)

    def rows(self, command, **arguments):
        response = self.ask(command, **arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def connect(self):
        address = urlsplit(self.address)
        return socket.create_connection((address.hostname, address.port), timeout=60)


def started(stack, *paths, token="", origins=()):
    log = queue.SimpleQueue()
    listener = stack.enter_context(bound("127.0.0.1", 0))
    named = catalogue_of(list(map(str, paths)), SettingOptions(), None, has_store=False)
    catalogue, access = stack.enter_context(named), Access("127.0.0.1", token, origins)
    address = stack.enter_context(serving(catalogue, listener, access, log.put))
    return stack.enter_context(Server(address, log))


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *paths, **options: started(stack, *paths, **options)


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with harbour.ngm and kitchen.ngm, and the store that they came from."""
    folder = tmp_path_factory.mktemp("models")
    with ngramdb.connect(folder / "ngramdb.duckdb") as db:
        for name, text in (("harbour", "harbour"), ("kitchen", "kitchen.txt")):
            db.ingest(name, EXAMPLES / text, order=3).export(folder / f"{name}.ngm")
    return folder


@pytest.fixture(scope="module")
def server(models):
    with ExitStack() as stack:
        paths = models / "harbour.ngm", models / "kitchen.ngm"
        yield started(stack, *paths, origins=["https://Example.org:443/"])
