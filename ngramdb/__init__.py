"""A corpus store in which every n-gram language model is a SQL query."""

import importlib
from typing import TYPE_CHECKING

from ngramdb.errors import (
    CancelledError,
    CorpusError,
    InputError,
    NgramdbError,
    OptionError,
    QueryError,
    RemoteError,
    StoreError,
    UsageError,
)
from ngramdb.version import __version__

if TYPE_CHECKING:
    from ngramdb.api.cached_model import CachedModel
    from ngramdb.api.corpus import Corpus
    from ngramdb.api.database import Database, connect, dedup
    from ngramdb.api.frozen_model import FrozenModel, load
    from ngramdb.api.model import Model
    from ngramdb.api.models import Models
    from ngramdb.ingest.describing import SheetReport
    from ngramdb.ingest.ingestion import IngestReport
    from ngramdb.ingest.tagging.stored import TagReport
    from ngramdb.models.keystrokes.typist import Keystrokes
    from ngramdb.models.scoring import Perplexity
    from ngramdb.pipelines.pipeline import PipelineReport
    from ngramdb.runtime.calls import Deadline

# These load on first use, so that the command line can set its process up before they do.
_MODULES = {
    "CachedModel": "api.cached_model",
    "Corpus": "api.corpus",
    "Database": "api.database",
    "IngestReport": "ingest.ingestion",
    "SheetReport": "ingest.describing",
    "TagReport": "ingest.tagging.stored",
    "Keystrokes": "models.keystrokes.typist",
    "Model": "api.model",
    "Models": "api.models",
    "Deadline": "runtime.calls",
    "Perplexity": "models.scoring",
    "PipelineReport": "pipelines.pipeline",
    "connect": "api.database",
    "dedup": "api.database",
    "load": "api.frozen_model",
    "FrozenModel": "api.frozen_model",
}

__all__ = [
    "CachedModel",
    "CancelledError",
    "Corpus",
    "CorpusError",
    "Database",
    "Deadline",
    "FrozenModel",
    "IngestReport",
    "InputError",
    "Keystrokes",
    "Model",
    "Models",
    "NgramdbError",
    "OptionError",
    "Perplexity",
    "PipelineReport",
    "QueryError",
    "RemoteError",
    "SheetReport",
    "StoreError",
    "TagReport",
    "UsageError",
    "__version__",
    "connect",
    "dedup",
    "load",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ngramdb' has no attribute '{name}'")
    return getattr(importlib.import_module(f"ngramdb.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
