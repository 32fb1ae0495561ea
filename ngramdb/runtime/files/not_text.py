"""Say what a file is, when it turns out not to be text."""

from ngramdb.runtime.files.paths import BINARY_SUFFIXES

_OTHER_NAME = "but its name does not say so"
_NOT_READ = "which ngramdb does not read"
_SAVE_AS = "Save it as .docx, .xlsx, .pdf or plain text."
_SIGNATURES = {
    b"%PDF-": f"a PDF, {_OTHER_NAME}. Give a file whose name ends in .pdf.",
    b"PK\3\4": f"a ZIP archive, as .docx, .odt, .epub and .xlsx files are, {_OTHER_NAME}.",
    b"\x1f\x8b": f"compressed, {_OTHER_NAME}. End it in .gz, or decompress it.",
    b"\xfd7zXZ": f"compressed, {_OTHER_NAME}. End it in .xz, or decompress it.",
    b"BZh91AY": f"compressed, {_OTHER_NAME}. End it in .bz2, or decompress it.",
    b"\x28\xb5\x2f\xfd": f"compressed, {_OTHER_NAME}. End it in .zst, or decompress it.",
    b"PAR1": f"Parquet, {_OTHER_NAME}. Give a file whose name ends in .parquet.",
    b"\xd0\xcf\x11\xe0": f"in the format of Office 2003, {_NOT_READ}. {_SAVE_AS}",
    b"{\\rtf": f"RTF, {_NOT_READ}. {_SAVE_AS}",
}
MARKED_TEXT = ("%PDF-", "{\\rtf")  # Formats that can be all ASCII.


def why_not_text(
    data: bytes, suffix: str, encoding: str | None, is_compressed: bool, marked: str | None
) -> str:
    """What follows "the file is", given the `data` that could not be read.

    `encoding` is the one that the user named, and `marked` that of the file's byte-order mark.
    """
    found = next((each for start, each in _SIGNATURES.items() if data.startswith(start)), None)
    if suffix in BINARY_SUFFIXES:
        return f"in the format {suffix}, {_NOT_READ} as text. {_SAVE_AS}"
    if found:
        return f"not plain text. It is {found}"
    if marked == "utf-8":
        return "marked as UTF-8, but holds bytes that are not UTF-8 text. Save it again as UTF-8."
    if marked:
        return (
            "marked as UTF-16, but is damaged or is not text. If it is UTF-32, give "
            "`encoding='utf-32'`."
        )
    if b"\0" in data:
        return (
            "not plain text, or is damaged. If it is UTF-16 with no byte-order mark, give "
            "`encoding='utf-16-le'` or `encoding='utf-16-be'`; if UTF-32, `encoding='utf-32'`."
        )
    if is_compressed:
        return (
            f"not {encoding or 'UTF-8'} text, or is damaged. If it is whole, name its `encoding`."
        )
    return (
        f"not {encoding or 'UTF-8'} text.\nName its encoding, as in `encoding='cp1252'` or "
        "`encoding='latin-1'`."
    )
