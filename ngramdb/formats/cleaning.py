"""One spelling for text, however it was saved or typed."""

import unicodedata

from ngramdb.errors import InputError


def clean_text(text: str, origin: str = "the text", *, normalise: bool = True) -> str:
    """NFC text with `\\n` line ends and no byte-order mark."""
    text = checked_text(text, origin)
    if not text.isascii():
        text = text.replace("\ufeff", "")
        text = unicodedata.normalize("NFC", text) if normalise else text
    return text


def checked_text(text: str, origin: str = "the text") -> str:
    """The `text` with `\\n` line ends, and otherwise as it is. An error names the `origin`."""
    if not isinstance(text, str):
        raise InputError(f"{origin} must be a string, not {type(text).__name__}.")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{origin} holds bytes that are not Unicode text.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
