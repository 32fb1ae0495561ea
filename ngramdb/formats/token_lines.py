"""What the formats with a token on each line share: CoNLL and vertical files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.layers import NO_LABEL
from ngramdb.formats.metadata import Metadata, typed
from ngramdb.formats.reader import Annotated, annotated_line
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES, MAX_SENTENCE_LINES


class Document(NamedTuple):
    """A document of a file, which is known by the line at which it starts."""

    first_line: int
    fields: Metadata
    is_marked: bool = True  # Or else it stands for the file, and has the file's name.


class Sentence(NamedTuple):
    """A sentence as it was written, its words, and their labels in each layer."""

    text: str
    words: list[str]
    layers: dict[str, list[str]]

    def line(self) -> str:
        """The sentence as an `annotated_line`. Beside others, a missing lemma is its word."""
        layers, lemmas = self.layers, self.layers.get("lemma", [])
        if 0 < lemmas.count(NO_LABEL) < len(lemmas):
            pairs = zip(self.words, lemmas, strict=True)
            layers = layers | {"lemma": [word if own == NO_LABEL else own for word, own in pairs]}
        return annotated_line(self.text, self.words, **layers) + "\n"


# A sentence, or what is wrong with it, and the document that it is in.
Parsed = tuple[Document, Sentence | InputError]


def as_documents(file: File, parsed: Iterable[Parsed]) -> Iterator[Annotated]:
    """The `parsed` sentences of a `file`, a document at a time."""
    size = 0
    for document, own in groupby(parsed, lambda each: each[0]):
        size += len(str(document.fields))
        file.expand("fields", size)  # A long value is repeated for each unit below it.
        lines = (each.line() if isinstance(each, Sentence) else each for _, each in own)
        yield Annotated(document.fields, lines, document.is_marked)


def as_tokens(cells: Sequence[str], joiner: str = "_") -> list[str]:
    """A token for each of a column's `cells`: `10 000` is `10_000`, and a blank is NO_LABEL."""
    together = "".join(cells)
    if all(cells) and together.split(maxsplit=1) == [together]:  # None has white space.
        return list(cells)
    return [joiner.join(cell.split()) or NO_LABEL for cell in cells]


def field_value(written: str) -> str | int | float:
    """A number, if that loses nothing of what was `written`. An id such as 1.10 stays text."""
    value = typed(written)
    return value if str(value) == written.strip() else written.strip()


def is_too_long(lines: int, characters: int) -> bool:
    """Whether a sentence of so many `lines` and `characters` is past the limits."""
    return lines > MAX_SENTENCE_LINES or characters > MAX_RECORD_BYTES


def sentence_too_long(origin: str, advice: str) -> InputError:
    """The error for the sentence that starts at `origin`, with `advice` on how to end one."""
    return InputError(
        f"{origin}: the sentence is longer than the limit of {MAX_SENTENCE_LINES:,} lines or "
        f"{MAX_RECORD_BYTES >> 20} MiB. {advice}"
    )
