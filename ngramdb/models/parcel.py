"""Put any model in files, from which this process or another can open it frozen.

Most models become one `.ngm` file. KenLM's binaries stay as they are, since not all can be listed.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from ngramdb.models.blend import Blend
from ngramdb.models.exporting import write_frozen
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.kenlm_binary.model import WithBinaries
from ngramdb.models.frozen.mapping import lasting_bytes, mapped
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.files.atomic import write_protect


@dataclass(frozen=True)
class Parcel:
    """A model in files. It pickles without their contents."""

    ngm_file: Path | None  # With all the parts that are not binaries.
    # Each binary's copy, what opens it, and its part's other fields.
    binaries: Sequence[tuple[Path, Any, dict[str, Any]]] = ()
    facts: tuple[Any, ...] = ()  # What `WithBinaries` takes after the parts.

    @classmethod
    def of(cls, model: Scorer, folder: Path) -> "Parcel":
        """Write the `model` in a `folder` of its own."""
        path = folder / "model.ngm"
        if not binaries_of(model):
            with open(path, "wb") as file:
                write_frozen(model, file, Pruning())
            write_protect(path)  # Other processes then map it, and need no copies of their own.
            return cls(path)
        with open(path, "wb") as file:
            parts = _write_others(model, file)
        write_protect(path)
        binaries = []
        for number, part in enumerate(parts):
            assert isinstance(part.tables, BinaryLayout)
            copy = folder / f"{number}.bin"
            copy.write_bytes(part.tables.data)
            write_protect(copy)
            fields = {name: value for name, value in vars(part).items() if name != "tables"}
            binaries.append((copy, part.tables.opener(), fields))
        return cls(path if path.stat().st_size else None, binaries, _facts(model))

    def open(self) -> Frozen:
        """The model."""
        if self.ngm_file and not self.binaries:
            return ngm.load(self.ngm_file)
        parts = list(ngm.load(self.ngm_file).parts) if self.ngm_file else []
        for path, opener, fields in self.binaries:
            parts.append(FrozenPart(opener(lasting_bytes(path)), **fields))
        return WithBinaries(parts, *self.facts)


def binaries_of(model: Scorer) -> list[BinaryLayout]:
    """The binaries among a `model`'s parts."""
    if isinstance(model, Blend):
        return [each for member in model.parts for each in binaries_of(member.model)]
    return model.binaries if isinstance(model, WithBinaries) else []


def frozen_around_binaries(model: Scorer, folder: Path | None) -> Frozen:
    """The `model` with its binaries where they lie, and its other parts in a file in `folder`."""
    with tempfile.TemporaryFile(dir=folder) as file:
        parts = _write_others(model, file)
        if data := mapped(file):
            parts += ngm.read(data, "the frozen model").parts
    frozen = WithBinaries(parts, *_facts(model))
    frozen.beyond_data = model.fingerprint()
    return frozen


def _write_others(model: Scorer, file: IO[bytes]) -> list[FrozenPart]:
    """Write any parts that are not binaries to an open file, as `.ngm`, and give those that are."""
    space = model.workspace()
    parts = model.frozen_parts(space, np.float32)
    if others := [part for part in parts if not isinstance(part.tables, BinaryLayout)]:
        ngm.write(Frozen(others, *_facts(model)), file, space.release)
    return [part for part in parts if isinstance(part.tables, BinaryLayout)]


def _facts(model: Scorer) -> tuple[Any, ...]:
    assert isinstance(model, Blend | Frozen)
    return model.vocabulary, model.settings, model.gives_probabilities, model.sums_to_one
