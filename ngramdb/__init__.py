"""A corpus store in which every n-gram language model is a SQL query."""

import importlib
from typing import TYPE_CHECKING

from ngramdb.errors import (
    CorpusError,
    InputError,
    NgramdbError,
    OptionError,
    QueryError,
    StoreError,
    UsageError,
)
from ngramdb.version import __version__

if TYPE_CHECKING:
    from ngramdb.corpus import Corpus
    from ngramdb.counting.ingestion import IngestReport
    from ngramdb.database import Database, connect
    from ngramdb.model import Model, Perplexity

# These load on first use, so that the command line can set its process up before they do.
_MODULES = {
    "Corpus": "corpus",
    "Database": "database",
    "IngestReport": "counting.ingestion",
    "Model": "model",
    "Perplexity": "model",
    "connect": "database",
}

__all__ = [
    "Corpus",
    "CorpusError",
    "Database",
    "IngestReport",
    "InputError",
    "Model",
    "NgramdbError",
    "OptionError",
    "Perplexity",
    "QueryError",
    "StoreError",
    "UsageError",
    "__version__",
    "connect",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ngramdb' has no attribute '{name}'")
    return getattr(importlib.import_module(f"ngramdb.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
