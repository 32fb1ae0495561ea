"""What a tagger's name stands for: an installed pipeline, or the full path of a folder.

spaCy itself would import any package that it is given the name of. So a name is checked here
first, since it may have come from a stranger's store or from a request.
"""

import os
from importlib.metadata import entry_points
from importlib.util import find_spec

from ngramdb.commands.groups import StrPath
from ngramdb.errors import NgramdbError, OptionError, did_you_mean
from ngramdb.runtime.files.paths import printable_path


def installed_pipelines() -> set[str]:
    """The names of the packages that declare themselves to be spaCy pipelines."""
    return {entry.module for entry in entry_points(group="spacy_models")}


def name_to_store(given: StrPath) -> str:
    """The name under which a corpus remembers the tagger that a user has `given`."""
    if isinstance(given, str) and given in installed_pipelines():
        return given
    path = os.path.expanduser(given)
    if isinstance(given, str) and given.isidentifier() and not _holds_pipeline(path):
        return given  # It is most likely a package that is still to be installed.
    if not path:
        raise OptionError("`tagger` is empty. Name a spaCy pipeline, such as en_core_web_sm.")
    full_path = os.path.realpath(path)
    if printable_path(full_path) != full_path:
        raise OptionError(f"a store cannot hold the path '{printable_path(full_path)}'. Rename it.")
    return full_path


def require_loadable(name: str) -> None:
    """Refuse a stored `name` that stands for no pipeline here, and say what to install."""
    if find_spec("spacy") is None:
        raise NgramdbError(
            f"the tagger '{name}' needs spaCy. Install ngramdb with its extra: "
            "pip install '.[tagging]'"
        )
    if not os.path.isabs(name):
        _require_installed(name)
    elif not _holds_pipeline(name):
        raise OptionError(
            f"there is no spaCy pipeline in '{name}'. The folder of a `tagger` holds config.cfg "
            "and meta.json."
        )


def refuse_folder(name: StrPath) -> None:
    """Let only an installed pipeline pass, without a look at any file that the `name` leads to."""
    if not isinstance(name, str) or not name.isidentifier():
        raise OptionError(
            f"the explorer loads no `tagger` from a folder, such as '{name}'. Name an installed "
            "pipeline, or do this in a terminal or in Python."
        )
    require_loadable(name)


def _holds_pipeline(folder: str) -> bool:
    return all(os.path.isfile(os.path.join(folder, each)) for each in ("config.cfg", "meta.json"))


def _require_installed(name: str) -> None:
    installed = installed_pipelines()
    if name in installed:
        return
    message = f"the `tagger` '{name}' is not an installed spaCy pipeline."
    message += did_you_mean(name, installed)
    # A stranger's store must not get to suggest a command of its own.
    if name.isidentifier():
        message += f"\nIf it is one of spaCy's, install it with: python -m spacy download {name}"
    raise OptionError(message)
