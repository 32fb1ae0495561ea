"""The `ngramdb` process. All that is done for the sake of its start-up is done here."""

import gc
import os
import signal
import sys
from contextlib import suppress


class _PandasOnlyForSpark:
    """Arrow and DuckDB import pandas wherever it is installed, though no command needs it."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas" and "pyspark" not in sys.modules:
            raise ModuleNotFoundError("The command line does not load pandas.", name=name)


def main() -> None:
    """Run the command in `sys.argv`, and end the process with its status."""
    sys.meta_path.insert(0, _PandasOnlyForSpark())
    # Nothing here uses BLAS, whose idle threads spin; Arrow's own allocator takes memory in blocks
    # that are slow to clear; and loading libraries makes many objects but few cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(500_000)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status: object = 130
    try:
        from ngramdb.cli.app import make_app

        app = make_app()
        # On Windows, Typer would turn a pattern such as "engine*" into file names. Each command
        # expands its own paths instead.
        app(windows_expand_args=False)
    except SystemExit as stop:
        status = stop.code
    except KeyboardInterrupt:
        pass
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # The store is closed, and taking the libraries down would only cost time.
    os._exit(status if isinstance(status, int) else 1)


if __name__ == "__main__":
    main()
