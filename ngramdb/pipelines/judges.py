"""The models that a pipeline scores with, from a store or from a file."""

import mmap
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.live.backoff_form import size_of
from ngramdb.models.live.freezing import write_frozen
from ngramdb.models.live.mixture import resolve
from ngramdb.models.live.recipe import Recipe
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.files.atomic import write_protect
from ngramdb.store.catalogue import ARPA
from ngramdb.store.connection.session import Session
from ngramdb.store.tables import ARPA_LINES, COUNTS, DROPPED, WORDS
from ngramdb.text.settings import Settings

# Freezing an n-gram takes as long as the live model does over so many bytes of text.
_BYTES_AN_NGRAM = 1
_QUICKLY_FROZEN = 2_000_000


class LiveJudges:
    """Two are over one vocabulary, so that neither gains by its size."""

    def __init__(self, session: Session, recipe: Recipe, against: str | None, purpose: str) -> None:
        recipe.require_distribution(purpose)
        self.store: Path | None = session.path
        self.spill: Path | None = session.file.spill_folder
        self._session = session
        self._recipe = recipe if against is None else recipe.beside(recipe.method, against)
        self._joint = joint = resolve(session, self._recipe)
        self._models = (
            [joint] if against is None else [replace(joint, parts=joint.parts[:-1]), joint.only(-1)]
        )

    @property
    def settings(self) -> Settings:
        return self._joint.settings

    def identity(self) -> str:
        """The store's revision would change with other corpora too."""
        facts: list[object] = [self._recipe]
        for entry in (part.entry for part in self._joint.parts):
            tables = (
                [ARPA_LINES]
                if entry.kind == ARPA
                else [DROPPED, *(COUNTS[n] for n in range(1, entry.order + 1))]
            )
            facts += [entry.settings, entry.settings.definition]
            facts += [
                self._session.value(f"SELECT sum(hash(*COLUMNS(*))) FROM {table.of(entry)}")
                for table in (WORDS, *tables)
            ]
        return repr(facts)

    def scorers(self, size: int, scratch: Path) -> Sequence[Scorer]:
        """A large model stays live for a small input."""
        ngrams = sum(size_of(self._session, part) for part in self._joint.parts)
        if ngrams > _QUICKLY_FROZEN and size < ngrams * _BYTES_AN_NGRAM:
            return self._models
        frozen = list(map(ngm.load, self.files(scratch)))
        frozen[0].threads = self._session.threads
        return frozen

    def files(self, scratch: Path) -> list[Path]:
        paths = [scratch / f"{place}.ngm" for place in range(len(self._models))]
        for model, path in zip(self._models, paths, strict=True):
            with open(path, "wb") as file:
                write_frozen(model, file, Pruning())
            write_protect(path)  # Executors then map it, and need no copies of their own.
        return paths


@dataclass
class FrozenJudges:
    frozen: Frozen
    data: mmap.mmap | bytes
    store: Path | None = None
    spill: Path | None = None

    @property
    def settings(self) -> Settings:
        return self.frozen.settings

    def identity(self) -> str:
        return f"{len(self.data)} {zlib.crc32(self.data)}"

    def scorers(self, size: int, scratch: Path) -> Sequence[Scorer]:
        return [self.frozen]

    def files(self, scratch: Path) -> list[Path]:
        path = scratch / "0.ngm"
        path.write_bytes(self.data)
        write_protect(path)
        return [path]
