"""Write any model as an `.ngm` or an ARPA file."""

from dataclasses import replace
from typing import IO

import numpy as np

from ngramdb.commands.groups import StrPath
from ngramdb.errors import CorpusError, OptionError
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.arpa import write_arpa
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.packed import quantized
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.files.atomic import replacing
from ngramdb.text.ngram_files.formats import ARPA_FILE, NGM_FILE, format_of

MODEL_FILES = (ARPA_FILE, NGM_FILE)


def export_model(model: Scorer, path: StrPath, pruning: Pruning) -> None:
    """Write the model in the format that the name of `path` asks for."""
    if pruning.quantize and format_of(path) != NGM_FILE:
        raise OptionError("`quantize` is for an .ngm file. End the file's name in .ngm.")
    if format_of(path) not in MODEL_FILES:
        raise OptionError(
            "a model is exported as .arpa or .ngm. Only a corpus has counts, and they take no "
            "smoothing options or entropy."
        )
    is_arpa = format_of(path) == ARPA_FILE
    if is_arpa and not model.settings.marked:
        raise CorpusError(
            "an ARPA model needs sentences, but this model has `sentences='none'`.\n"
            "Ingest the text with another `sentences`, or export it as .ngm."
        )
    with replacing(path, protected=not is_arpa) as file:
        if is_arpa:
            form, words = model.one_form(model.workspace(), pruning)
            write_arpa(form, words, model.settings, file)
            model.release()
        else:
            write_frozen(model, file, pruning)


def write_frozen(model: Scorer, file: IO[bytes], pruning: Pruning) -> None:
    """Write the model to an open file, as `.ngm`. Unless it is pruned, a mixture stays exact."""
    space = model.workspace()
    if pruning == Pruning(quantize=pruning.quantize):
        parts, words = model.frozen_parts(space, np.float32), model.words
    else:
        form, words = model.one_form(space, pruning)
        parts = [FrozenPart.alone(form.compacted().tables(np.float32), len(words))]
    if bits := pruning.quantize:
        parts = [replace(part, tables=quantized(part.tables, bits, space)) for part in parts]

    def release() -> None:
        space.release()
        model.release()

    frozen = Frozen(parts, words, model.settings, model.gives_probabilities, model.sums_to_one)
    ngm.write(frozen, file, release)
