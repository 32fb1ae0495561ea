"""The commands that a request can name, and the methods that answer them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ngramdb.api.corpus import Corpus
from ngramdb.api.database import Database
from ngramdb.api.model import Model
from ngramdb.explorer.answers import Answer
from ngramdb.explorer.arguments import arguments_of
from ngramdb.explorer.uploads import Uploads
from ngramdb.runtime.files.paths import shipped
from ngramdb.text.input import Upload

Db = Database[Answer]
Given = dict[str, Any]

_EXAMPLES = shipped("examples")
_CORPUS = {"corpus": (str, ...)}
_MODELLING = arguments_of(Corpus.model)
_UPLOAD = {"upload": (str | None, None), "sheet": (str | None, None)}


@dataclass(frozen=True)
class Command:
    summary: str | None
    arguments: dict[str, Any]
    run: Callable[[Db, Answer, Given], object]
    writes: bool = False


def with_files(given: Given, uploads: Uploads) -> Given:
    """`upload` stands for the paths, and a `sheet` is one of its files."""
    if (key := given.pop("upload", None)) is not None:
        given["paths"] = Upload(uploads.path(key))
    if (sheet := given.pop("sheet", None)) is not None:
        given["meta_table"] = uploads.path(key or "", sheet)
    return given


def _of_store(name: str) -> Command:
    method = getattr(Database, name)
    return Command(method.__doc__, arguments_of(method), lambda db, _, given: method(db, **given))


def _of_corpus(name: str) -> Command:
    method = getattr(Corpus, name)

    def run(db: Db, answer: Answer, given: Given) -> object:
        phrases = [given.pop("phrase")] if name in ("count", "trend") else []
        return method(Corpus(db, given.pop("corpus")), *phrases, **given)

    return Command(method.__doc__, _CORPUS | arguments_of(method), run)


def _model(db: Db, given: Given) -> Any:
    """Several methods make several models, side by side."""
    corpus = Corpus(db, given.pop("corpus"))
    options = {name: given.pop(name) for name in _MODELLING if name in given}
    make: Any = corpus.models if isinstance(options.get("smoothing"), list) else corpus.model
    return make(**options)


def _of_model(name: str) -> Command:
    method = getattr(Model, name)
    arguments = _CORPUS | arguments_of(method) | _MODELLING
    return Command(
        method.__doc__, arguments, lambda db, _, given: method(_model(db, given), **given)
    )


def _of_models(name: str, single: str | None = None) -> Command:
    """`single` is the method by which one model gives a record."""

    def run(db: Db, answer: Answer, given: Given) -> object:
        model = _model(db, given)
        if single and isinstance(model, Model):
            return answer.records(getattr(model, single)(**given))
        return getattr(model, name)(**given)

    one = _of_model(name)
    return Command(one.summary, one.arguments | {"smoothing": (str | list[str] | None, None)}, run)


def _sql(db: Db, answer: Answer, given: Given) -> object:
    """It may keep every core busy for long, and searches should not feel that."""
    answer.gives_way = True
    return db.sql(**given)


def _ingest(db: Db, answer: Answer, given: Given) -> object:
    return answer.records(db.ingest(given.pop("corpus"), **given).report)


def _preview(db: Db, answer: Answer, given: Given) -> object:
    return db.preview(given.pop("corpus"), **given)


def _metadata(db: Db, answer: Answer, given: Given) -> object:
    del given["paths"]
    found = db.metadata(table=given.pop("meta_table"), **given)
    return found if given.get("dry_run") else answer.records(found)


def _derive(db: Db, answer: Answer, given: Given) -> object:
    return answer.records(db.derive(given.pop("corpus"), **given).report)


@dataclass(frozen=True)
class _Removed:
    documents: int


def _remove(db: Db, answer: Answer, given: Given) -> object:
    return answer.records(_Removed(db.remove(**given)))


@dataclass(frozen=True)
class _Typed:
    text: str


def _completed(db: Db, answer: Answer, given: Given) -> object:
    return answer.records(_Typed(_model(db, given).completed(**given)))


def _samples(db: Db, answer: Answer, given: Given) -> object:
    described: Given = {"meta_from_name": "{year}.txt", "meta_table": _EXAMPLES / "harbour.csv"}
    harbour = db.ingest("harbour", _EXAMPLES / "harbour", **described)
    return answer.records(harbour.report, db.ingest("kitchen", _EXAMPLES / "kitchen.txt").report)


def _declared(method: Any, run: Any, more: dict[str, Any], writes: bool = True) -> Command:
    return Command(method.__doc__, _CORPUS | arguments_of(method) | more, run, writes)


_COUNTING = """info documents read top count spectrum matrix keywords collocations collocates
    concordance dispersion trend overlap"""
_SHEET = {"upload": (str, ...), "sheet": (str, ...)}

COMMANDS = {
    **{name: _of_store(name) for name in ("corpora", "compare", "classify")},
    "sql": replace(_of_store("sql"), run=_sql),
    **{name: _of_corpus(name) for name in _COUNTING.split()},
    **{name: _of_model(name) for name in ("next", "complete", "score", "generate")},
    "prob": _of_models("prob", "explain"),
    "steps": _of_models("steps"),
    "perplexity": _of_models("perplexity", "perplexity"),
    "completed": _declared(Model.completed, _completed, _MODELLING, writes=False),
    "preview": _declared(Database.preview, _preview, _UPLOAD, writes=False),
    "ingest": _declared(Database.ingest, _ingest, _UPLOAD),
    "metadata": _declared(Database.metadata, _metadata, _SHEET),
    "derive": _declared(Database.derive, _derive, {}),
    "remove": _declared(Database.remove, _remove, {}),
    "samples": Command("Ingest the sample texts as `harbour` and `kitchen`.", {}, _samples, True),
}
