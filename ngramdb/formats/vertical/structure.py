"""The elements that are open at each place in a vertical file, and the documents they make."""

from ngramdb.errors import InputError
from ngramdb.formats.metadata import OWN_ATTRIBUTES, Metadata
from ngramdb.formats.token_lines import Document
from ngramdb.formats.vertical.markup import Tag
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_XML_DEPTH

SENTENCES = frozenset({"s", "sentence"})
_DOCUMENTS = frozenset({"doc", "text"})  # Sketch Engine's name, and CWB's.
# These never lie within their like, so each also ends the one before it.
_NEVER_NESTED = SENTENCES | _DOCUMENTS | {"p", "paragraph", "u", "speech"}


class Structure:
    """Follows the tags through a file. Elements may overlap, as CWB lets them."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._to_skip = file.options.names_to_skip
        self._unit = file.options.unit_name
        self._units = _DOCUMENTS
        if self._unit:
            self._units = SENTENCES if self._unit in SENTENCES else frozenset({self._unit})
        self._open: list[Tag] = []
        self._fields: dict[int, Metadata] = {}  # Of open elements, by line, once they are read.
        self._document: Document | None = None  # None until its first sentence asks for it.
        self._has_had_unit = False
        self.unit: Tag | None = None  # The element that makes the present document.
        self.skipped: Tag | None = None  # An open element that is to be left out.
        self.is_in_sentence = False

    @property
    def is_outside_units(self) -> bool:
        """Whether the option `unit` names an element, and none of that name is open."""
        return self._unit is not None and self.unit is None

    def may_change_unit(self, tag: Tag) -> bool:
        """Whether the `tag` is of an element that can make a document."""
        return tag.name in self._units

    def read(self, tag: Tag) -> None:
        """Open or close the `tag`'s element. An end tag with no start is passed over."""
        self._file.elements.add(tag.name)
        if tag.opens and tag.closes:
            return
        if tag.closes or tag.name in _NEVER_NESTED:
            self._close(tag.name)
        if tag.opens:
            self._open.append(tag)
            if len(self._open) > MAX_XML_DEPTH:
                raise InputError(
                    f"{self._file}, line {tag.line}: more than {MAX_XML_DEPTH} elements are open, "
                    f"and the last is <{tag.name}>. Close each, or write it as <{tag.name}/>."
                )
        if tag.name in SENTENCES:
            self.is_in_sentence = tag.opens
        elif tag.name in _DOCUMENTS:
            self.is_in_sentence = False
        if tag.name in self._to_skip:
            self.skipped = next((each for each in self._open if each.name in self._to_skip), None)
        if self.may_change_unit(tag):
            self._choose_unit()

    def document(self, line: int) -> Document:
        """The document of the sentence at that `line`. Bad attributes raise InputError."""
        if self._document is None:
            is_marked = self._has_had_unit
            self._document = Document(line, self._unit_fields() if self.unit else {}, is_marked)
        return self._document

    def _close(self, name: str) -> None:
        for place in reversed(range(len(self._open))):
            if self._open[place].name == name:
                self._fields.pop(self._open.pop(place).line, None)
                return

    def _choose_unit(self) -> None:
        units = [each for each in self._open if each.name in self._units]
        unit = units[-1] if units else None
        if unit is not self.unit:
            self.unit, self._document, self._has_had_unit = unit, None, True

    def _unit_fields(self) -> Metadata:
        """The unit's attributes and those above it. A name that is taken gets its element's."""
        fields: Metadata = {}
        for tag in reversed(self._open):
            if self.unit and tag.line <= self.unit.line:
                if tag.line not in self._fields:
                    self._fields[tag.line] = tag.fields(self._file)
                for name, value in self._fields[tag.line].items():
                    is_taken = name in fields or (name in OWN_ATTRIBUTES and tag is not self.unit)
                    fields.setdefault(f"{tag.name}_{name}" if is_taken else name, value)
        return fields
