"""The markup of a vertical file. It looks like XML, but is seldom well-formed."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.metadata import Metadata, field_name
from ngramdb.formats.token_lines import field_value
from ngramdb.runtime.files.reading import File

_NAME = r"[^\W\d][\w:.-]*+"
_TAG = re.compile(rf"<(/?)({_NAME})((?:\s.*)?/?)>")
_START_OF_ATTRIBUTES = re.compile(rf"\s++{_NAME}\s*+=")
_UNFINISHED_TAG = re.compile(rf"<{_NAME} ++{_NAME}=")
# A value runs to the quotation mark before the next attribute, since it may hold unescaped ones.
_ATTRIBUTE = re.compile(
    rf"""\s*+({_NAME})\s*+=\s*+(?:"(.*?)"|'(.*?)'|([^\s"']\S*+))(?=\s*+{_NAME}\s*+=|$)"""
)
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")
_DECLARATION = re.compile(r"<(\?xml|!DOCTYPE) .*>", re.IGNORECASE)


class Tag(NamedTuple):
    """A line that opens an element, or closes one, or does both."""

    name: str  # In lower case, without a prefix.
    opens: bool
    closes: bool
    attributes: str  # As they are written.
    line: int

    def fields(self, file: File) -> Metadata:
        """The attributes, less the empty ones. Any that cannot be read raise InputError."""
        written = self.attributes
        if written and "=" not in written:  # CWB's older form, as in <chapter 3>.
            return {self.name: field_value(unescaped(written))}
        fields, place = {}, 0
        while place < len(written):
            attribute = _ATTRIBUTE.match(written, place)
            if attribute is None:
                raise InputError(
                    f"{file}, line {self.line}: cannot read the attributes of <{self.name}> from "
                    f"'{written[place:].strip()[:60]}'. Write each as name=\"value\"."
                )
            value = unescaped(attribute[2] or attribute[3] or attribute[4] or "")
            if value.strip():
                fields[field_name(attribute[1].rpartition(":")[2])] = field_value(value)
            place = attribute.end()
        return fields


class Comment(NamedTuple):
    """A comment that stands on one line."""

    text: str


def parts(file: File) -> Iterator[tuple[int, str | Tag | Comment]]:
    """Each line's number, and its tag, its comment, or else its text, which is empty if blank."""
    lines = enumerate(file.lines(), 1)
    for number, line in lines:
        # Files that were joined end to end may each have begun with a byte-order mark.
        line = line.lstrip(" \ufeff").rstrip("\n")
        bare = line.strip()
        if not bare.startswith("<"):
            yield number, line if bare else ""
        elif tag := _tag(bare, number):
            yield number, tag
        elif bare.startswith("<!--") and bare.endswith("-->"):
            yield number, Comment(bare[4:-3].strip())
        elif bare.startswith("<!--") and "\t" not in bare:
            if "-->" in bare or not any("-->" in later for _, later in lines):
                raise InputError(f"{file}, line {number}: the comment does not end with '-->'.")
        elif _UNFINISHED_TAG.match(bare):
            raise InputError(
                f"{file}, line {number}: the tag '{bare[:60]}' does not end with '>'. "
                "A tag must stand alone on one line."
            )
        elif not _DECLARATION.fullmatch(bare):
            yield number, line


def _tag(line: str, number: int) -> Tag | None:
    """None for a token that only begins as a tag does, such as `<3` or `<unk>` with its labels."""
    found = _TAG.fullmatch(line)
    if found is None:
        return None
    slash, name, rest = found.groups()
    if "\t" in rest and not _START_OF_ATTRIBUTES.match(rest):
        return None
    closes = bool(slash) or rest.endswith("/")
    attributes = rest.removesuffix("/").strip()
    return Tag(name.rpartition(":")[2].lower(), not slash, closes, attributes, number)


def unescaped(text: str) -> str:
    """The `text` with characters for its entities. An `&` that begins none stays as it is."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    if entity[1].startswith("#"):
        return html.unescape(entity[0]) or entity[0]
    return html5.get(entity[1], entity[0])
