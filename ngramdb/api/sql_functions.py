"""The SQL functions `tokenize`, `perplexity` and `log10_probability`, a vector at a time."""

import os
import weakref
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.api.model_files import ModelFile, names_a_file
from ngramdb.errors import InputError, OptionError
from ngramdb.models.documents import totals_of
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.live.methods.registry import make_method
from ngramdb.models.live.mixture import resolve
from ngramdb.models.recipe import Recipe
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import as_lists, as_numpy, offsets_of
from ngramdb.runtime.files.paths import printable_path
from ngramdb.store import catalogue
from ngramdb.store.connection.file import StoreFile
from ngramdb.store.connection.session import Session
from ngramdb.text.ngram_files.formats import NGM_FILE
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings

Call = Callable[[Callable[[Session], pa.Array]], pa.Array]


class _Named:
    """What a function's first argument names: a corpus or, failing that, a model's file."""

    def __init__(self, session: Session, name: str) -> None:
        self._session, self._name, self._file = session, name, None
        if catalogue.find(session, name):
            return
        if session.value("SELECT current_setting('enable_external_access')"):
            if names_a_file(name):
                self._file = _frozen(Path(name).expanduser())
        elif name.lower().endswith(NGM_FILE):
            raise OptionError(f"there is no corpus '{name}', and files cannot be read here.")

    @property
    def settings(self) -> Settings:
        return (self._file or catalogue.get(self._session, self._name)).settings

    @property
    def model(self) -> Scorer:
        return self._file or resolve(
            self._session, Recipe((self._name,), (make_method(None),), (1.0,))
        )


def _tokenize(named: _Named, texts: pa.Array) -> pa.Array:
    document, tokens = SentenceReader(named.settings).of_texts(texts)
    lengths = np.bincount(document, tokens.lengths, len(texts)).astype(np.int64)
    return as_lists(tokens.words.take(tokens.indices), offsets_of(lengths))


def _perplexity(named: _Named, texts: pa.Array) -> pa.Array:
    if not (model := named.model).gives_probabilities:
        raise OptionError("perplexity needs probabilities, and this model gives only scores.")
    return totals_of([model], texts).columns()["perplexity"]


def _log10_probability(named: _Named, texts: pa.Array) -> pa.Array:
    return totals_of([named.model], texts).columns()["log10"]


_FUNCTIONS = {
    "tokenize": (_tokenize, "VARCHAR[]", pa.list_(pa.string())),
    "perplexity": (_perplexity, "DOUBLE", pa.float64()),
    "log10_probability": (_log10_probability, "DOUBLE", pa.float64()),
}


def register(connection: duckdb.DuckDBPyConnection, call: Call) -> None:
    """`call` runs some work in a session on the store."""
    for name, (work, declared, kind) in _FUNCTIONS.items():
        with suppress(duckdb.InvalidInputException):
            connection.remove_function(name)
        options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        function = _vectorised(work, kind, call)
        connection.create_function(name, function, ["VARCHAR", "VARCHAR"], declared, **options)


def register_in_store(file: StoreFile) -> None:
    """Functions belong to the open file, which all its sessions share."""
    held = weakref.ref(file)

    def call(work: Callable[[Session], pa.Array]) -> pa.Array:
        own = held()
        assert own is not None
        with (
            own.further_cursor() as cursor,
            closing(Session(own, cursor, show_sql=False)) as session,
        ):
            session.begin_reading()
            return work(session)

    file.once_opened("functions", lambda connection: register(connection, call))


def _vectorised(
    work: Callable[[_Named, pa.Array], pa.Array], kind: pa.DataType, call: Call
) -> Callable[[Any, Any], pa.Array]:
    def function(corpora: Any, texts: Any) -> pa.Array:
        corpora, texts = (each.cast(pa.string()).combine_chunks() for each in (corpora, texts))
        corpora = pc.if_else(texts.is_valid(), corpora, None)
        results, places, done = [pa.nulls(1, kind)], np.zeros(len(texts), np.int64), 1
        for name in corpora.drop_null().unique().to_pylist():
            rows = np.flatnonzero(as_numpy(pc.equal(corpora, name).fill_null(False)))
            own = texts.take(rows)
            results.append(call(lambda session: work(_Named(session, name), own)))  # noqa: B023
            places[rows], done = done + np.arange(len(rows)), done + len(rows)
        return pa.concat_arrays(results).take(places)

    return function


def _frozen(path: Path) -> Frozen:
    try:
        facts = os.stat(path)
        return _loaded(path.absolute(), (facts.st_ino, facts.st_size, facts.st_mtime_ns))
    except OSError as error:
        raise InputError(f"cannot read '{printable_path(path)}': {error.strerror}.") from None


@lru_cache(4)
def _loaded(path: Path, state: object) -> Frozen:
    return ModelFile(path).open()
