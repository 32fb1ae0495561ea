"""Run the commands that ask a model, which a terminal or a request gives by its name."""

import os
from pathlib import Path
from typing import Any

from ngramdb.api import dispatch
from ngramdb.api.dispatch import Setting, Values
from ngramdb.commands.declaring import Command, Subject, options_of
from ngramdb.commands.groups import ModelOptions
from ngramdb.commands.typed_values import TypedMix
from ngramdb.errors import OptionError, UsageError


def run(command: Command, values: Values, setting: Setting) -> Any:
    """As `dispatch.run`. `values` may have the options of a model beside the command's own."""
    if command.subject is not Subject.MODEL:
        _as_in_python(values, setting)
        return dispatch.run_method(command, values, setting)
    if command.name == "export" and not _is_model_file(values["corpus"], setting):
        _as_in_python(values, setting)  # A corpus can write its counts too.
        return dispatch.run_method(command._replace(subject=Subject.CORPUS), values, setting)

    name, methods = values["corpus"], values.get("smoothing")
    # A terminal gives even one method as a list. A request does so to get the column `smoothing`.
    is_several = isinstance(methods, list) and (len(methods) > 1 or not setting.reads_files)
    model = model_named(values, setting, is_several=is_several and command.compares_methods)
    if not hasattr(model, command.method):
        raise OptionError(f"{command.name} needs a corpus's counts, which '{name}' lacks.")
    if command.name == "export" and len(values) > 1:
        raise OptionError(f"'{name}' is frozen, so it cannot be pruned. Export its corpus.")
    method = "explain" if command.name == "prob" and not is_several else command.method
    return getattr(model, method)(**values)


def model_named(values: Values, setting: Setting, *, is_several: bool = False) -> Any:
    """The model that `corpus` and the model options describe. They are taken out of `values`."""
    _as_in_python(values, setting, is_several=is_several)
    name = values.pop("corpus")
    described = {o.name: values.pop(o.name) for o in options_of(ModelOptions) if o.name in values}
    if _is_model_file(name, setting):
        return _from_file(name, described, setting)
    from ngramdb.api.corpus import Corpus

    corpus = Corpus(setting.database(), name)
    return corpus.models(**described) if is_several else corpus.model(**described)


def _as_in_python(values: Values, setting: Setting, *, is_several: bool = False) -> None:
    """Turn the lists that a terminal gives for `smoothing` and `mix` into Python's values."""
    if isinstance(methods := values.get("smoothing"), list) and not is_several:
        if len(methods) > 1:
            raise UsageError("only prob and perplexity take `smoothing` more than once.")
        values["smoothing"] = methods[0]
    if isinstance(values.get("mix"), TypedMix):
        values["mix"] = _weights_of(values["mix"], setting)


def _is_model_file(name: str, setting: Setting) -> bool:
    """A corpus may have such a name too."""
    if not (setting.reads_files and name.lower().endswith(".ngm")):
        return False
    return os.path.exists(name) or not setting.has_store or name not in setting.database()


def _from_file(name: str, described: Values, setting: Setting) -> Any:
    from ngramdb.api.frozen_model import opened
    from ngramdb.runtime.files.claims import claim

    claim(name)
    model = opened(Path(name), setting.front)
    if described:
        option = next(iter(described))
        raise OptionError(f"'{name}' is frozen, so it takes no `{option}`. Export it anew.")
    model._progress = setting.progress
    model._frozen.threads = setting.threads or model._frozen.threads
    return model


def _weights_of(typed: TypedMix, setting: Setting) -> dict[str, float | None]:
    """Each name with its weight, if it was given one."""
    mix: dict[str, float | None] = {}
    for given in typed:
        name, weight = given, None
        if "=" in given and not (setting.has_store and given in setting.database()):
            name, _, text = given.rpartition("=")
            try:
                weight = float(text)
            except ValueError:
                raise OptionError(f"the weight in `mix` '{given}' is not a number.") from None
        if name in mix:
            raise OptionError(f"corpus '{name}' is in the mixture twice.")
        mix[name] = weight
    return mix
