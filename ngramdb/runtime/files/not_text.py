"""Say what a file is, when it turns out not to be text."""

from ngramdb.runtime.files.paths import BINARY_SUFFIXES

_OTHER_NAME = "but its name does not say so"
_NOT_READ = "which ngramdb does not read"
_SAVE_AS = "Save it as .docx, .xlsx, .pdf or plain text."
# How a compressed file begins, with its extension and the command that decompresses it.
_COMPRESSED = {
    b"\x1f\x8b": (".gz", "zcat"),
    b"\xfd7zXZ": (".xz", "xzcat"),
    b"BZh91AY": (".bz2", "bzcat"),
    b"\x28\xb5\x2f\xfd": (".zst", "zstdcat"),
}
_MODEL = "which is read only as a model, and not from a pipe."
_SIGNATURES = {
    b"mmap lm ": f"a KenLM binary, {_MODEL}",
    b"\x89NGM": f"an .ngm file, {_MODEL}",
    b"%PDF-": f"a PDF, {_OTHER_NAME}. Give a file whose name ends in .pdf.",
    b"PK\3\4": f"a ZIP archive, as .docx, .odt, .epub and .xlsx files are, {_OTHER_NAME}.",
    b"PAR1": f"Parquet, {_OTHER_NAME}. Give a file whose name ends in .parquet.",
    b"\xd0\xcf\x11\xe0": f"in the format of Office 2003, {_NOT_READ}. {_SAVE_AS}",
    b"{\\rtf": f"RTF, {_NOT_READ}. {_SAVE_AS}",
}
MARKED_TEXT = ("%PDF-", "{\\rtf")  # Formats that can be all ASCII.


def why_not_text(
    data: bytes,
    suffix: str,
    encoding: str | None,
    is_compressed: bool,
    marked: str | None,
    is_pipe: bool,
) -> str:
    """What follows "the file is", given the `data` that could not be read.

    `encoding` is the one that the user named, and `marked` that of the file's byte-order mark.
    A pipe has no name that the user could change.
    """
    found = next((each for start, each in _SIGNATURES.items() if data.startswith(start)), None)
    if suffix in BINARY_SUFFIXES:
        return f"in the format {suffix}, {_NOT_READ} as text. {_SAVE_AS}"
    for start, (extension, command) in _COMPRESSED.items():
        if data.startswith(start) and is_pipe:
            found = f"compressed. Pipe it through {command} first."
        elif data.startswith(start):
            found = f"compressed, {_OTHER_NAME}. End it in {extension}, or decompress it."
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
