"""What a reader is: it turns a file into one document's text, into records, or into sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from ngramdb.errors import InputError
from ngramdb.formats.layers import LAYERS, NO_LABEL
from ngramdb.formats.metadata import Metadata
from ngramdb.formats.records.records import Runs
from ngramdb.formats.rewriting import Rewriter
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.unread_formats import UNREAD_FORMATS


class Annotated(NamedTuple):
    """A document that comes split into sentences and tokens, each sentence an `annotated_line`."""

    fields: Metadata
    lines: Iterable[str | InputError]  # An error stands for a sentence that cannot be read.
    is_marked: bool = True  # Or else the file marks no documents, and this one has its name.


class Document(NamedTuple):
    """A document of a format whose files may hold several, each with fields."""

    fields: Metadata
    blocks: Iterable[str]  # Whole lines, each with its line end.
    is_unit: bool  # Or else it is the whole file, and has the file's name.
    is_annotated: bool = False  # Whether each line is an `annotated_line`.


def paragraph_blocks(paragraphs: Iterable[str]) -> Iterator[str]:
    """The `paragraphs`, with a blank line between, which always ends a sentence."""
    for number, paragraph in enumerate(paragraphs):
        yield f"\n{paragraph}\n" if number else f"{paragraph}\n"


@dataclass(frozen=True)
class Reader:
    """How one format is read. It has one of `text`, `records`, `annotated` and `documents`."""

    # The document in blocks of whole lines, each with its line end.
    text: Callable[[File], Iterable[str]] | None = None
    # As `text`, but with the line ends that the file has, if the format has any of its own.
    written: Callable[[File], Iterable[str]] | None = None
    # The records. The second argument names a column that they must have, or is None.
    records: Callable[[File, str | None], Runs] | None = None
    annotated: Callable[[File], Iterable[Annotated]] | None = None
    documents: Callable[[File], Iterable[Document]] | None = None
    # For a format that `annotate` and `filter` can write back as it came.
    rewriter: type[Rewriter] | None = None
    # Whether it obeys the option `unit`. If so, it refuses a file whose text is in no such unit.
    has_units: bool = False
    # Whether it obeys the option `skip`. If so, it fills `File.elements`.
    has_elements: bool = False
    has_columns: bool = False  # Whether it obeys the option `columns`.

    @classmethod
    def of_paragraphs(cls, paragraphs: Callable[[File], Iterable[str]]) -> "Reader":
        """A reader of one document, which is made of the file's `paragraphs`."""
        return cls(lambda file: paragraph_blocks(paragraphs(file)))


def _refuse(file: File) -> NoReturn:
    raise InputError(f"{file} is {UNREAD_FORMATS[file.suffix]}")


REFUSING = Reader(text=_refuse)  # For the formats that are recognised, but not read.


def annotated_line(text: str, words: Sequence[str], **layers: Sequence[str]) -> str:
    """A sentence's `text`, its `words` and a cell for each of LAYERS, with tabs between.

    `layers` has a label for each word, under the layer's name. No word or label holds white space.
    The cell is empty if the sentence lacks the layer, as it does if every label is NO_LABEL.
    Only in `feats` is that a label like any other, since many words have no features.
    """
    cells = [" ".join(text.split()), " ".join(words)]
    for name in LAYERS:
        labels = layers.get(name, ())
        is_lacking = name != "feats" and labels.count(NO_LABEL) == len(labels)
        cells.append("" if is_lacking else " ".join(labels))
    return "\t".join(cells)
