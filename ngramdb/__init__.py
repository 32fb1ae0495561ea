"""A corpus store in which every n-gram language model is a SQL query."""

from ngramdb.corpus import Corpus
from ngramdb.counting.ingestion import IngestReport
from ngramdb.database import Database, connect
from ngramdb.errors import (
    CorpusError,
    InputError,
    NgramdbError,
    OptionError,
    QueryError,
    StoreError,
    UsageError,
)
from ngramdb.model import Model, Perplexity
from ngramdb.version import __version__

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
