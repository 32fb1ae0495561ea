"""The formatting that changes what a Word document says: hidden text, and fonts of symbols."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

from ngramdb.formats.documents.markup import attribute
from ngramdb.formats.documents.packages import elements, part
from ngramdb.runtime.files.reading import File

_SETTINGS_THAT_MATTER = (b"vanish", b'"Symbol"', b"Wingdings", b"Webdings", b"Dingbats")
_MOST_ANCESTORS = 32  # Styles may be based on each other in a circle.


@dataclass(slots=True)
class Format:
    """What a style or a run sets. None means that it inherits the setting."""

    is_hidden: bool | None = None
    font: str | None = None

    def set(self, name: str, attributes: Mapping[str, str]) -> None:
        """Take the setting that the element `name`, with its `attributes`, makes."""
        if name == "vanish":
            self.is_hidden = is_on(attributes)
        elif name == "rFonts":
            font = attribute(attributes, "asciiTheme") or attribute(attributes, "ascii")
            self.font = font or self.font

    def inherit(self, other: "Format") -> None:
        """Take from `other` the settings that this lacks."""
        if self.is_hidden is None:
            self.is_hidden = other.is_hidden
        if self.font is None:
            self.font = other.font


def is_on(attributes: Mapping[str, str]) -> bool:
    """Return whether a switch with these `attributes` is on, as it is unless it says otherwise."""
    return attribute(attributes, "val") not in ("0", "false", "off")


def read_styles(file: File, archive: zipfile.ZipFile, name: str) -> dict[str, Format]:
    """Return the formats of the styles in the part `name` of `file`'s `archive`, by their ids."""
    with part(file, archive, name) as binary:
        content = binary.read()
    # The styles are often far longer than the text, so they are parsed only if they may matter.
    if not any(setting in content for setting in _SETTINGS_THAT_MATTER):
        return {}
    styles: dict[str, Format] = {}
    parents: dict[str, str] = {}
    style = ""
    for element, attributes in elements(file, archive, name):
        if element == "style":
            style = attributes.get("styleId", "")
            styles[style] = Format()
        elif element == "basedOn":
            parents[style] = attributes.get("val", "")
        elif style:
            styles[style].set(element, attributes)
    for style, own in styles.items():
        ancestor = parents.get(style)
        for _ in range(_MOST_ANCESTORS):
            if ancestor not in styles:
                break
            own.inherit(styles[ancestor])
            ancestor = parents.get(ancestor)
    return styles
