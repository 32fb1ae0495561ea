"""XML of any vocabulary, as one document or as a document for each unit."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ngramdb.formats.documents import tei_tokens
from ngramdb.formats.documents.markup import Role, Walker
from ngramdb.formats.documents.printed_lines import joined_lines
from ngramdb.formats.documents.tei_header import HEADER_ELEMENTS, Header, listed_persons
from ngramdb.formats.documents.xml_roles import TEI_ROOTS, XmlRoles
from ngramdb.formats.documents.xml_source import walked
from ngramdb.formats.documents.xml_units import Units
from ngramdb.formats.reader import Document, Reader, paragraph_blocks
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_XML_DEPTH

log = logging.getLogger("ngramdb")

# So much text at a time is searched for the usual spelling of a broken word.
_CONTEXT_CHARACTERS = 2_000_000
_MOST_NAMED = 5  # So many included files are named in a warning.

# The elements that tell something besides their text.
_NOTED = {"include", *TEI_ROOTS, *HEADER_ELEMENTS, *tei_tokens.ELEMENTS}


class _Reading:
    """One pass over a `file`, which follows its headers, units and tokens beside its text."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._roles = XmlRoles(file.options)
        self._walker = Walker(file, self._role, MAX_XML_DEPTH)
        self._units = Units(file, self._walker) if file.options.unit_name else None
        self._tokens = tei_tokens.Marker(self._walker)
        listed = listed_persons(file.person_list) if self._units and file.person_list else None
        self._first_header = Header(file, listed, wants_persons=bool(self._units))
        # The header of each `<TEI>` within the root that may still be open, with its depth.
        self._inner_headers: list[tuple[int, Header]] = []
        self._included: dict[str, None] = {}

    def documents(self) -> Iterator[Document]:
        """Yield the file's documents. Each must be read before the next is asked for."""
        batches = _batches(walked(self._file, self._walker))
        first = next(batches)
        is_annotated = self._tokens.are_labelled and tei_tokens.are_mostly_tokens(first)
        paragraphs = self._finished(chain([first], batches), is_annotated)
        del first
        blocks_of = tei_tokens.annotated_lines if is_annotated else paragraph_blocks
        if self._units is None:
            fields = self._first_header.fields()
            yield Document(fields, blocks_of(paragraphs), False, is_annotated)
        else:
            for fields, own in self._units.grouped(paragraphs):
                yield Document(fields, blocks_of(own), True, is_annotated)
        self._file.elements.update(name.lower() for name in self._walker.names_left_out)
        if self._tokens.are_labelled and not is_annotated:
            log.warning(
                "%s: left out the lemmas and tags, since most of its text has none.", self._file
            )
        self._report_included()

    def _finished(self, batches: Iterable[list[str]], is_annotated: bool) -> Iterator[str]:
        """The paragraphs, with whole words, and with their tokens' marks if `is_annotated`."""
        for batch in batches:
            if self._tokens.have_marks and not is_annotated:
                batch = list(map(tei_tokens.without_marks, batch))
            yield from filter(None, joined_lines(batch))

    def _role(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
        name = name.lower()
        self._file.elements.add(name)
        while self._inner_headers and self._inner_headers[-1][0] >= self._walker.depth:
            self._inner_headers.pop()
        if name in _NOTED:
            self._note(name, attributes)
        if self._units is not None:
            self._units.note(name, attributes, self._header())
        return self._roles.role(name, parent.lower(), attributes)

    def _note(self, name: str, attributes: Mapping[str, str]) -> None:
        if name in tei_tokens.ELEMENTS:
            self._tokens.note(name, attributes)
        elif name in HEADER_ELEMENTS:
            self._walker.observe(self._header())
        elif name in TEI_ROOTS and self._walker.depth:
            header = Header(self._file, self._header(), wants_persons=bool(self._units))
            self._inner_headers.append((self._walker.depth, header))
        elif name == "include" and "href" in attributes:
            self._included[attributes["href"]] = None

    def _header(self) -> Header:
        """The header that describes the element whose role is being asked for."""
        return self._inner_headers[-1][1] if self._inner_headers else self._first_header

    def _report_included(self) -> None:
        included = list(self._included)
        if not included:
            return
        names = ", ".join(map(repr, included[:_MOST_NAMED]))
        if len(included) > _MOST_NAMED:
            names += f" and {len(included) - _MOST_NAMED:,} more"
        log.warning(
            "%s: left out the files that it includes: %s. Ingest them too.", self._file, names
        )


def _batches(paragraphs: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for paragraph in paragraphs:
        batch.append(paragraph)
        characters += len(paragraph)
        if characters > _CONTEXT_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


READER = Reader(
    documents=lambda file: _Reading(file).documents(), has_units=True, has_elements=True
)
