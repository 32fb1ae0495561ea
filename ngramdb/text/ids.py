"""The word ids that mean the same in every corpus and every model."""

NONE = 0  # Before the start of a sentence or a stream.
START = 1
END = 2
UNKNOWN = 3
FIRST_WORD = 4
ABSENT = -1  # A word that the corpus lacks, where it must not be taken for <unk>.


def key(n: int) -> list[str]:
    """The columns of an n-gram's ids: `w0` for its last word, `w1` for the one before, and on."""
    return [f"w{i}" for i in range(n)]
