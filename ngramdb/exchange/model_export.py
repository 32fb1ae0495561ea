"""Write a model in the format that a file's name asks for."""

from ngramdb.errors import OptionError
from ngramdb.exchange.arpa_export import write_arpa
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.live.backoff_form import workspace_for
from ngramdb.models.live.freezing import write_frozen
from ngramdb.models.live.mixture import Mixture
from ngramdb.runtime.files.atomic import replacing
from ngramdb.runtime.files.paths import StrPath

MODEL_FILES = (ARPA_FILE, ngm.NGM_FILE)


def export_model(model: Mixture, path: StrPath, pruning: Pruning) -> None:
    if format_of(path) not in MODEL_FILES:
        raise OptionError(
            "a model is exported as .arpa or .ngm. Counts have no smoothing options or entropy."
        )
    with replacing(path, protected=format_of(path) == ngm.NGM_FILE) as file:
        if format_of(path) == ARPA_FILE:
            write_arpa(model, workspace_for(model.session, model.parts), pruning, file)
        else:
            write_frozen(model, file, pruning)
