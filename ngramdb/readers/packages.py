"""Documents that are ZIP archives of XML parts."""

import zipfile
from collections.abc import Mapping
from typing import IO

from ngramdb.files.reading import File, damaged
from ngramdb.readers.markup import Role, xml_paragraphs


def part(file: File, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except KeyError:
        raise damaged(file, f"it lacks {name}") from None


def elements(file: File, archive: zipfile.ZipFile, name: str) -> list[tuple[str, dict[str, str]]]:
    """The names and attributes in a part that lists others."""
    found = []

    def note(name: str, parent: str, attributes: Mapping[str, str]) -> Role:
        found.append((name, {key.rpartition("}")[2]: value for key, value in attributes.items()}))
        return Role.INLINE

    with part(file, archive, name) as binary:
        list(xml_paragraphs(file, binary, note))
    return found
