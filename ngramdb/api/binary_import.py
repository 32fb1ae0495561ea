"""Import one of KenLM's tries, by way of the ARPA file that it stands for."""

import tempfile
from pathlib import Path

from ngramdb.api.model_files import Kind, ModelFile, kind_of, refuse_compressed_binary
from ngramdb.commands.groups import SettingOptions
from ngramdb.ingest.importing.arpa import import_arpa
from ngramdb.models.frozen.arpa import write_arpa
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.text.ngram_files.spelling import for_file


def is_binary(file: File) -> bool:
    """Whether the `file` is one of KenLM's binaries. A compressed one is refused."""
    if not isinstance(file.path, Path) or file.member is not None:
        return False
    if kind_of(file.path) == Kind.KENLM:
        return True
    refuse_compressed_binary(file.path)
    return False


def import_binary(session: Session, name: str, file: File, options: SettingOptions) -> Entry:
    """Make the corpus `name` of the model in the `file`. It reads text as the `options` say."""
    assert isinstance(file.path, Path)
    model = ModelFile(file.path, encoding=file.options.encoding).open()
    form, words = model.one_form(model.workspace(), Pruning())
    with scratch_folder(session.file.spill_folder or Path(tempfile.gettempdir())) as folder:
        path = folder / "model.arpa"
        with open(path, "wb") as arpa:
            write_arpa(form, for_file(words, model.settings), arpa)
        model.release()
        del form
        return import_arpa(session, name, File(path, path.name, shown=str(file)), options)
