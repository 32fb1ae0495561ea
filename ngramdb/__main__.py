"""The `ngramdb` process. It is set up here, before any library is loaded."""

import gc
import os
import sys
from contextlib import suppress

from ngramdb.cli import interrupts


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which would double a command's start-up."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does not load pandas.", name=name)


def main() -> None:
    if not any(argument.endswith("spark") for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
    # Nothing here uses BLAS, whose idle threads spin; and Arrow's and NumPy's own allocators take
    # memory from the system in blocks that are slow to clear.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # Loading libraries makes many objects and few cycles.
    gc.set_threshold(500_000)
    try:
        interrupts.listen()
        from ngramdb.cli.app import run

        run()
    except KeyboardInterrupt:
        os._exit(130)
    except SystemExit as stop:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        # The store is closed, but a reading thread may still be waiting on a pipe.
        os._exit(stop.code if isinstance(stop.code, int) else 1)


if __name__ == "__main__":
    main()
