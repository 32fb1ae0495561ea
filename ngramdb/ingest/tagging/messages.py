"""What passes between ngramdb and a process that runs spaCy."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ngramdb.runtime.arrays import Ints


class Loaded(NamedTuple):
    """A worker's first answer: what its pipeline gives, and what spaCy warned of."""

    layers: list[str]
    language: str
    warnings: list[str]


class Stretch(NamedTuple):
    """A sentence, or a part of a long one, and where each of the corpus's tokens starts in it."""

    text: str
    starts: "Ints"


class Labels(NamedTuple):
    """One layer of some stretches. Token i has `distinct[indices[i]]`, which is empty for none."""

    distinct: list[str]
    indices: "Ints"


class Failure(NamedTuple):
    """The answer of a worker in which spaCy raised an error."""

    reason: str
