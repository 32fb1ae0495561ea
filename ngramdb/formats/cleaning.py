"""One spelling for text, however it was saved or typed."""

import unicodedata

from ngramdb.errors import InputError

BYTE_ORDER_MARK = "\ufeff"


def clean_text(
    text: str, origin: str = "the text", *, normalise: bool = True, keep_bom: bool = False
) -> str:
    """The `text` with `\\n` line ends. An error names the `origin`.

    It is put in NFC if `normalise`, and loses every byte-order mark unless `keep_bom`.
    """
    text = checked_text(text, origin)
    if not text.isascii():
        text = text if keep_bom else text.replace(BYTE_ORDER_MARK, "")
        text = unicodedata.normalize("NFC", text) if normalise else text
    return text


def checked_text(text: str, origin: str = "the text") -> str:
    """The `text` with `\\n` line ends, and otherwise as it is. An error names the `origin`."""
    text = unicode_text(text, origin)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def unicode_text(text: str, origin: str = "the text") -> str:
    """The `text` as it is, if it is Unicode text. An error names the `origin`."""
    if not isinstance(text, str):
        raise InputError(f"{origin} must be a string, not {type(text).__name__}.")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{origin} holds bytes that are not Unicode text.") from None
    return text
