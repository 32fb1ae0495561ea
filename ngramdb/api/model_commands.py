"""Run the commands that ask a model, which a terminal or a request gives by its name.

In a terminal, a name may be a file's. A command whose models are all files opens no store.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngramdb.api import dispatch, model_files
from ngramdb.api.dispatch import Setting, Values
from ngramdb.api.front import Frames
from ngramdb.api.frozen_model import FrozenModel
from ngramdb.api.methods import OnStore
from ngramdb.api.questions import Questions, without_store
from ngramdb.api.recipes import recipe_for
from ngramdb.commands.declaring import Command, Subject, take_group
from ngramdb.commands.groups import ModelOptions, ReadingOptions, SettingOptions
from ngramdb.commands.modelling import Classify
from ngramdb.commands.typed_values import TypedMix
from ngramdb.errors import OptionError, UsageError
from ngramdb.text.ngram_files.formats import NGM_FILE

if TYPE_CHECKING:
    from ngramdb.store.connection.store import Store


def run(command: Command, values: Values, setting: Setting) -> Any:
    """As `dispatch.run`. `values` may have the options of a model beside the command's own."""
    if command.subject is not Subject.MODEL:
        _as_in_python(values, setting)
        if values.get("among") and not _needs_store(values):
            return _classify_by_files(Classify(**values), setting)
        return dispatch.run_method(command, values, setting)
    name, methods = values["corpus"], values.get("smoothing")
    if command.name == "export" and not is_file(name, setting):
        _as_in_python(values, setting)  # A corpus can write its counts too.
        return dispatch.run_method(command._replace(subject=Subject.CORPUS), values, setting)

    # A terminal gives even one method as a list. A request does so to get the column `smoothing`.
    is_several = isinstance(methods, list) and (len(methods) > 1 or not setting.reads_files)
    model = model_named(values, setting, is_several=is_several and command.compares_methods)
    if not hasattr(model, command.method):
        raise OptionError(f"{command.name} needs a corpus's counts, which '{name}' lacks.")
    method = "explain" if command.name == "prob" and not is_several else command.method
    return getattr(model, method)(**values)


def model_named(values: Values, setting: Setting, *, is_several: bool = False) -> Any:
    """The model that `corpus` and the model options describe. They are taken out of `values`."""
    _as_in_python(values, setting, is_several=is_several)
    needs_store = _needs_store(values)
    first, described = values.pop("corpus"), take_group(values, ModelOptions)
    if isinstance(first, str):
        from ngramdb.api.corpus import Corpus

        corpus = Corpus(OnStore(setting.database()._store, setting.front), first)
        return corpus.models(**described) if is_several else corpus.model(**described)
    if is_several:
        raise UsageError("to take `smoothing` more than once, name a corpus first.")
    store = setting.database()._store if needs_store else None
    return _model_of_file(first, ModelOptions(**described), store, setting)


def _model_of_file(
    file: Any, options: ModelOptions, store: "Store | None", setting: Setting
) -> Questions[Any]:
    if store is None:
        recipe = without_store(
            lambda: recipe_for(None, file, options, setting.front), setting.progress
        )
    else:
        recipe = store.call(lambda session: recipe_for(session, file, options, setting.front))
    for frozen in recipe.files.values():
        frozen.threads = setting.threads or frozen.threads
    return Questions(recipe, setting.front, store, setting.progress)


def _classify_by_files(options: Classify, setting: Setting) -> Any:
    from ngramdb.api.comparing import classify

    front = setting.front
    return without_store(lambda: front.show(classify(None, options, front)), setting.progress)


def _needs_store(values: Values) -> bool:
    """Whether a corpus is named. By now, only a corpus's name is a string."""
    named = [values.get(option) for option in ("corpus", "against", "on")]
    named += [*(values.get("mix") or ()), *(values.get("among") or ())]
    return any(isinstance(each, str) for each in named)


def _as_in_python(values: Values, setting: Setting, *, is_several: bool = False) -> None:
    """Turn what a terminal gives into Python's values, and the names of files into paths."""
    if isinstance(methods := values.get("smoothing"), list) and not is_several:
        if len(methods) > 1:
            raise UsageError("only prob and perplexity take `smoothing` more than once.")
        values["smoothing"] = methods[0]
    if not setting.reads_files:
        return
    reading, arpa_files = take_group(values, ReadingOptions), []

    def model(name: str) -> Any:
        if not is_file(name, setting):
            return name
        path = Path(os.path.expanduser(name))
        if not reading or (path.exists() and model_files.kind_of(path) == model_files.Kind.NGM):
            return path
        arpa_files.append(path)
        file = model_files.ModelFile(path, SettingOptions(**reading))
        return FrozenModel(without_store(file.open_in_command, setting.progress), Frames(), file)

    for option in ("corpus", "against"):
        if option in values:
            values[option] = model(values[option])
    if "among" in values:
        values["among"] = [model(name) for name in values["among"]]
    if isinstance(values.get("mix"), TypedMix):
        weights = _weights_of(values["mix"], setting)
        values["mix"] = {model(name): weight for name, weight in weights.items()}
    if reading and not arpa_files:
        raise OptionError(
            f"`{next(iter(reading))}` is for an ARPA file or a KenLM binary. A corpus or an .ngm "
            "file has its own reading settings."
        )


def is_file(name: str, setting: Setting) -> bool:
    """A corpus may have a file's name too. It comes first, unless that is an `.ngm` file."""
    if not (setting.reads_files and model_files.is_typed_as_a_file(name)):
        return False
    return _is_ngm_file(name) or not _is_corpus(name, setting)


def _is_ngm_file(name: str) -> bool:
    return name.lower().endswith(NGM_FILE) and os.path.exists(name)


def _is_corpus(name: str, setting: Setting) -> bool:
    return setting.has_store and name in setting.database()


def _weights_of(typed: TypedMix, setting: Setting) -> dict[str, float | None]:
    """Each name with its weight, if it was given one. A name may itself hold an equals sign."""
    mix: dict[str, float | None] = {}
    for given in typed:
        name, equals, text = given.rpartition("=")
        weight = None
        is_whole = not equals or os.path.isfile(given)
        if is_whole or (not _is_ngm_file(name) and _is_corpus(given, setting)):
            name = given
        else:
            try:
                weight = float(text)
            except ValueError:
                raise OptionError(f"the weight in `mix` '{given}' is not a number.") from None
        if name in mix:
            raise OptionError(f"corpus '{name}' is in the mixture twice.")
        mix[name] = weight
    return mix
