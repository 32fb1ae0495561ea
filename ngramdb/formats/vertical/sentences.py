"""Gather a vertical file's tokens into sentences."""

from collections.abc import Iterator

from ngramdb.errors import InputError
from ngramdb.formats.reader import Annotated, Reader
from ngramdb.formats.token_lines import Parsed, as_documents, is_too_long, sentence_too_long
from ngramdb.formats.vertical.columns import WORD, Columns, unnamed_columns
from ngramdb.formats.vertical.markup import Comment, Tag, parts, unescaped
from ngramdb.formats.vertical.structure import SENTENCES, Structure
from ngramdb.runtime.files.reading import File

_GLUE = "g"  # <g/> says that no space stands between two tokens.
# Where no <s> is open, these elements and these marks end a sentence.
_BLOCKS = frozenset({"doc", "text", "div", "p", "paragraph", "head", "u", "sp", "speech"})
_FULL_STOPS = frozenset({".", "!", "?", "。", "！", "？"})
_CLOSING_MARKS = _FULL_STOPS | {")", "]", "”", "’", "''", "」"}


class _Parser:
    """Reads one file."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._structure = Structure(file)
        given = file.options.columns
        self._columns = Columns.given(str(given)) if given else Columns([WORD])
        self._are_named = bool(given)
        self._tokens_read = self._tokens_outside_units = 0
        self._begin_sentence()

    def sentences(self) -> Iterator[Parsed]:
        """Each sentence, or what is wrong with it, with its document."""
        for number, part in parts(self._file):
            if isinstance(part, Tag):
                if self._ends_sentence(part):
                    yield from self._end_sentence()
                if part.name == _GLUE:
                    self._glued.add(len(self._rows))
                    self._file.elements.add(_GLUE)
                else:
                    self._structure.read(part)
            elif isinstance(part, Comment):
                if not self._file.options.columns and (declared := Columns.declared(part.text)):
                    yield from self._end_sentence()
                    self._columns, self._are_named = declared, True
            elif self._structure.skipped:
                self._glued.discard(len(self._rows))
            elif self._structure.is_outside_units:
                self._tokens_outside_units += bool(part)
            else:
                if not self._structure.is_in_sentence and self._follows_sentence(part):
                    yield from self._end_sentence()
                if part:
                    self._add_token(part, number)
        yield from self._end_sentence()
        self._check_what_was_left_out()

    def _begin_sentence(self) -> None:
        self._rows: list[list[str]] = []
        self._glued: set[int] = set()  # The places of the rows that follow a <g/>.
        self._error: InputError | None = None
        self._first_line = self._characters = 0
        self._has_stopped = False  # Whether its last tokens are a full stop and closing marks.

    def _end_sentence(self) -> Iterator[Parsed]:
        if self._error or self._rows:
            sentence = self._error or self._columns.sentence(self._rows, self._glued)
            yield self._structure.document(self._first_line), sentence
        self._begin_sentence()

    def _ends_sentence(self, tag: Tag) -> bool:
        structure = self._structure
        if tag.name in SENTENCES or structure.may_change_unit(tag):
            return True
        return tag.name in _BLOCKS and not structure.is_in_sentence

    def _follows_sentence(self, line: str) -> bool:
        """Whether a sentence ends before a `line` that is in no <s>."""
        cells = line.split("\t")
        word = cells[self._columns.word].strip() if self._columns.word < len(cells) else ""
        if word in _CLOSING_MARKS or len(self._rows) in self._glued:
            self._has_stopped = self._has_stopped or word in _FULL_STOPS
            return not line
        return self._has_stopped or not line

    def _add_token(self, line: str, number: int) -> None:
        columns = self._columns
        if not self._are_named:
            bare = line.strip()
            if "\t" in bare or (" " in bare and not self._tokens_read):
                raise unnamed_columns(f"{self._file}, line {number}", bare)
            line = bare
        self._first_line = self._first_line or number
        self._tokens_read += 1
        cells = line.split("\t", columns.width)
        if len(cells) < columns.width:
            self._error = self._error or InputError(
                f"{self._file}, line {number}: '{'  '.join(cells)[:60]}' has {len(cells)} of the "
                f"{columns.width} columns that are needed, with tabs between."
            )
        elif unescaped(cells[columns.word]).strip():  # A token of white space is no word.
            self._rows.append(cells)
            self._characters += len(line)
            if is_too_long(len(self._rows), self._characters):
                origin = f"{self._file}, line {self._first_line}"
                raise sentence_too_long(origin, "Put each sentence between <s> and </s>.")

    def _check_what_was_left_out(self) -> None:
        file, unit = self._file, self._file.options.unit_name
        if skipped := self._structure.skipped:
            raise InputError(
                f"{file}, line {skipped.line}: <{skipped.name}> is never closed, so `skip` would "
                "leave out the rest of the file."
            )
        if self._tokens_outside_units and not self._tokens_read:
            elements = ", ".join(sorted(file.elements)[:30]) or "none"
            raise InputError(
                f"{file} has no text in an element <{unit}>. Its elements: {elements}."
            )
        file.words_outside_units = self._tokens_outside_units


def _read(file: File) -> Iterator[Annotated]:
    return as_documents(file, _Parser(file).sentences())


READER = Reader(annotated=_read, has_units=True, has_elements=True, has_columns=True)
