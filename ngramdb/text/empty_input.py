"""The error for a text that turns out to have no tokens."""

from ngramdb.errors import InputError
from ngramdb.text.input import Input
from ngramdb.text.settings import Settings


def no_tokens(given: Input, settings: Settings, files: list[str]) -> InputError:
    """The error for input that gave nothing to count or score."""
    if given.paths is not None and not files:
        return InputError("there are no text files in the given paths, so there are no tokens.")
    where = files[0] if len(files) == 1 else "the input"
    return InputError(f"there are no tokens in {where} under {settings.spell('tokenizer')}.")
