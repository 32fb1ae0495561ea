"""Documents that are ZIP archives of XML parts."""

import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO
from unicodedata import normalize

from ngramdb.formats.documents.markup import Role, xml_paragraphs
from ngramdb.runtime.files.reading import File, damaged


def stored_name(archive: zipfile.ZipFile, name: str) -> str | None:
    """What `archive` calls the part that its document calls `name`, or None if it lacks it."""
    # macOS decomposes accents, and many programs write UTF-8 that Python takes for code page 437.
    for form in (name, normalize("NFC", name), normalize("NFD", name)):
        for spelling in (form, form.encode().decode("cp437")):
            with suppress(KeyError):
                return archive.getinfo(spelling).filename
    return None


def part(file: File, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """The bytes of the part `name` of `archive`. If there is none, `file` is damaged."""
    stored = stored_name(archive, name)
    if stored is None:
        raise damaged(file, f"it lacks {name}")
    return archive.open(stored)


def elements(file: File, archive: zipfile.ZipFile, name: str) -> list[tuple[str, dict[str, str]]]:
    """The names and attributes in a part that lists others."""
    found = []

    def note(name: str, parent: str, attributes: Mapping[str, str]) -> Role:
        found.append((name, {key.rpartition("}")[2]: value for key, value in attributes.items()}))
        return Role.INLINE

    with part(file, archive, name) as binary:
        list(xml_paragraphs(file, binary, note))
    return found
