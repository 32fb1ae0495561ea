"""Write any model as an `.ngm` or an ARPA file."""

from dataclasses import replace
from typing import IO

import numpy as np
import pyarrow.compute as pc

from ngramdb.commands.groups import StrPath
from ngramdb.errors import CorpusError, OptionError
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.arpa import write_arpa
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.packed import quantized
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.frozen.restricting import restricted, restricted_part, words_to_keep
from ngramdb.models.frozen.token_ids import check_spelling, spelled_by_id
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags
from ngramdb.runtime.files.atomic import replacing
from ngramdb.text.ngram_files.formats import ARPA_FILE, NGM_FILE, format_of
from ngramdb.text.ngram_files.spelling import for_file

MODEL_FILES = (ARPA_FILE, NGM_FILE)


def export_model(model: Scorer, path: StrPath, pruning: Pruning, spell: str | None = None) -> None:
    """Write the model in the format that the name of `path` asks for.

    `spell` names one of `token_ids.SPELLINGS`, for the words of an ARPA file.
    """
    if spell is not None:
        check_spelling(spell, model.settings)
        if format_of(path) != ARPA_FILE:
            raise OptionError("`spell` is for an ARPA file. End the file's name in .arpa.")
    if pruning.quantize and format_of(path) != NGM_FILE:
        raise OptionError("`quantize` is for an .ngm file. End the file's name in .ngm.")
    if format_of(path) not in MODEL_FILES:
        raise OptionError(
            "a model is exported as .arpa or .ngm. Only a corpus has counts, and they take no "
            "smoothing options, entropy or `vocabulary`."
        )
    is_arpa = format_of(path) == ARPA_FILE
    if is_arpa and not model.settings.marked:
        raise CorpusError(
            "an ARPA model needs sentences, but this model has `sentences='none'`.\n"
            "Ingest the text with another `sentences`, or export it as .ngm."
        )
    with replacing(path, protected=not is_arpa) as file:
        if is_arpa:
            _write_as_arpa(model, file, pruning, spell)
        else:
            write_frozen(model, file, pruning)


def write_frozen(model: Scorer, file: IO[bytes], pruning: Pruning) -> None:
    """Write the model to an open file, as `.ngm`. Unless it is pruned, a mixture stays exact."""
    space, is_kept = model.workspace(), _kept_words(model, pruning)
    if pruning.changes_weights:
        form, words = model.one_form(space, pruning)
        parts = [FrozenPart.alone(form.compacted().tables(np.float32), len(words))]
    else:
        parts, words = model.frozen_parts(space, np.float32), model.words
    if is_kept is not None:
        parts = [restricted_part(part, is_kept, space) for part in parts]
        words = pc.if_else(is_kept, words, "")
    if bits := pruning.quantize:
        parts = [replace(part, tables=quantized(part.tables, bits, space)) for part in parts]

    def release() -> None:
        space.release()
        model.release()

    frozen = Frozen(parts, words, model.settings, model.gives_probabilities, model.sums_to_one)
    ngm.write(frozen, file, release)


def _write_as_arpa(model: Scorer, file: IO[bytes], pruning: Pruning, spell: str | None) -> None:
    is_kept = _kept_words(model, pruning)
    form, words = model.one_form(model.workspace(), pruning)
    if is_kept is not None:
        form, words = restricted(form, is_kept), pc.if_else(is_kept, words, "")
    if spell is None:
        words = for_file(words, model.settings)
    else:
        words = spelled_by_id(form, words, model.settings, spell)
    write_arpa(form, words, file)
    model.release()


def _kept_words(model: Scorer, pruning: Pruning) -> Flags | None:
    """Which ids a `vocabulary` keeps, if one is given. Ask first, so that a bad list fails soon."""
    if pruning.vocabulary is None:
        return None
    return words_to_keep(pruning.vocabulary, model.words, model.settings)
