"""The command that serves the explorer."""

import time
from contextlib import suppress
from typing import Annotated

from ngramdb.cli.commands import command
from ngramdb.cli.connection import Connection
from ngramdb.cli.declaring import flag, option
from ngramdb.cli.terminal import note


@command("explore", "explore --db books.duckdb --read-only --port 8000")
def explore(
    *,
    port: Annotated[int, option("N", "The port, on 127.0.0.1. Default: any free one.")] = 0,
    no_browser: Annotated[bool, flag("--no-browser", "Only print the address.")] = False,
    read_only: Annotated[bool, flag("--read-only", "Let the page change nothing.")] = False,
    store: Connection,
) -> None:
    """Search corpora and watch their models at work, in your browser."""
    from ngramdb.explorer.server import serving

    with (
        suppress(KeyboardInterrupt),
        serving(store.path, port, read_only, store.options) as served,
    ):
        print(served.address, flush=True)
        note(f"Exploring '{store.path}'. Press Ctrl-C to stop.")
        if not no_browser:
            served.open_browser()
        while True:
            time.sleep(60)
