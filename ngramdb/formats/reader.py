"""What a reader is: it turns a file into one document's text, into records, or into sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.metadata import Metadata
from ngramdb.formats.records.records import Runs
from ngramdb.runtime.files.reading import File


class Annotated(NamedTuple):
    """A document that comes split into sentences and tokens, each sentence an `annotated_line`."""

    fields: Metadata | None  # None if the file does not mark its documents.
    lines: Iterable[str | InputError]  # An error stands for a sentence that cannot be read.


@dataclass(frozen=True)
class Reader:
    """It has one of the three functions."""

    suffixes: tuple[str, ...]
    # The document in blocks of whole lines, each with its line end.
    text: Callable[[File], Iterable[str]] | None = None
    # Given the name of a column that they must have, if there is one.
    records: Callable[[File, str | None], Runs] | None = None
    annotated: Callable[[File], Iterable[Annotated]] | None = None

    @classmethod
    def of_paragraphs(
        cls, suffixes: tuple[str, ...], paragraphs: Callable[[File], Iterable[str]]
    ) -> "Reader":
        """A blank line parts them, which ends a sentence in every mode."""

        def text(file: File) -> Iterator[str]:
            for number, paragraph in enumerate(paragraphs(file)):
                yield f"\n{paragraph}\n" if number else f"{paragraph}\n"

        return cls(suffixes, text)


NO_LABEL = "_"


def annotated_line(
    text: str, words: Sequence[str], lemmas: Sequence[str] = (), tags: Sequence[str] = ()
) -> str:
    """The four with tabs between. None of the tokens holds white space."""
    blank = [NO_LABEL] * len(words)
    return "\t".join(map(" ".join, (text.split(), words, lemmas or blank, tags or blank)))
