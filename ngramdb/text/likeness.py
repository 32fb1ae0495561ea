"""Whether two corpora or models mean the same by their tokens."""

from ngramdb.errors import CorpusError
from ngramdb.text.settings import Settings


def require_like(
    both: str, ours: Settings, theirs: Settings, verb: str, *, markers: bool = True
) -> None:
    """Refuse settings whose tokens, or (if they matter) `markers`, mean something else.

    The message says that `both`, as in "corpora 'a' and 'b'", cannot be `verb`, as in "mixed".
    """
    differs = {
        "tokenizer": ours.rules.identity != theirs.rules.identity,
        "normalize": ours.normalize != theirs.normalize,
        "lowercase": ours.lowercase != theirs.lowercase,
        "sentences": markers and ours.marked != theirs.marked,
        "start_token": markers and ours.start_token != theirs.start_token,
        "end_token": markers and ours.end_token != theirs.end_token,
    }
    for name in differs:
        if differs[name]:
            one, other = ours.spell(name), theirs.spell(name)
            raise CorpusError(
                f"{both} cannot be {verb}: one has {one} and the "
                f"other {'another file of that name' if one == other else other}."
            )
