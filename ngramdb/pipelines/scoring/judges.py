"""The models that a pipeline scores with."""

from collections.abc import Sequence
from pathlib import Path

from ngramdb.models import when_to_freeze
from ngramdb.models.parcel import Parcel
from ngramdb.models.scorer import Scorer
from ngramdb.models.source import Source


class Judges:
    """The source's model or, if it `has_rival`, its other parts set against the last.

    Those two are over one vocabulary, so that neither gains by its size.
    """

    def __init__(self, source: Source, *, has_rival: bool) -> None:
        self._session = source.session
        joint = source.model()
        self.settings = joint.settings
        self.threads = joint.threads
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
        frozen = [parcel.open() for parcel in self.parcels(scratch)]
        frozen[0].threads = self.threads
        return frozen

    def parcels(self, scratch: Path) -> list[Parcel]:
        """The models in files, which are written in the folder `scratch`."""
        folders = [scratch / f"model-{place}" for place in range(len(self._models))]
        for folder in folders:
            folder.mkdir()
        return list(map(Parcel.of, self._models, folders))
