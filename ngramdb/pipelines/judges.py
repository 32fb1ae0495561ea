"""The models that a pipeline scores with."""

from collections.abc import Sequence
from pathlib import Path

from ngramdb.models import when_to_freeze
from ngramdb.models.exporting import write_frozen
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.scorer import Scorer
from ngramdb.models.source import Source
from ngramdb.runtime.files.atomic import write_protect


class Judges:
    """The source's model or, if it `has_rival`, its other parts set against the last.

    Those two are over one vocabulary, so that neither gains by its size.
    """

    def __init__(self, source: Source, *, has_rival: bool) -> None:
        self._session = session = source.session
        self.store = session.path if session else None
        self.spill = session.file.spill_folder if session else None
        joint = source.model()
        self.settings = joint.settings
        self._models = [joint]
        if has_rival:
            self._models = [joint.with_parts(joint.parts[:-1]), joint.only(-1)]

    def identity(self) -> str:
        """A text that changes if the models' numbers do."""
        return "\n".join(model.fingerprint() for model in self._models)

    def scorers(self, size: int, scratch: Path) -> Sequence[Scorer]:
        """The models for `size` bytes of input. A large one stays live for a small input."""
        ngrams = sum(model.ngrams_to_freeze() for model in self._models)
        cost, order = when_to_freeze.cost_of_pipeline(size), self._models[0].order
        if not (self._session and ngrams and when_to_freeze.is_due(cost, ngrams, order)):
            return self._models
        frozen = list(map(ngm.load, self.files(scratch)))
        frozen[0].threads = self._session.threads
        return frozen

    def files(self, scratch: Path) -> list[Path]:
        """The models as `.ngm` files, written in the folder `scratch`."""
        paths = [scratch / f"{place}.ngm" for place in range(len(self._models))]
        for model, path in zip(self._models, paths, strict=True):
            with open(path, "wb") as file:
                write_frozen(model, file, Pruning())
            write_protect(path)  # Executors then map it, and need no copies of their own.
        return paths
