"""CoNLL-U, CoNLL-U Plus and CoNLL-X: a treebank's words, with their lemmas and universal tags."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.readers.metadata import Metadata
from ngramdb.readers.reader import NO_LABEL, Annotated, Reader, annotated_line

_USUAL_COLUMNS = ["id", "form", "lemma", "upos"]  # And others, which are not read.
_DECLARED_COLUMNS = re.compile(r"(?m)^#\s*global\.columns\s*=(.*)")
_BLANK_CELL = re.compile(r"(?<=\t) +(?=\t)")
_MARKS: dict[str, Any] = {"newdoc": lambda key, value: (key, value)}


def _read(file: File) -> Iterator[Annotated]:
    for (_, fields), sentences in groupby(_parsed(file), lambda each: each[0]):
        yield Annotated(fields, (line for _, line in sentences))


def _parsed(file: File) -> Iterator[tuple[tuple[int, Metadata | None], str | InputError]]:
    """Each sentence, with the first line and the fields of its document."""
    from conllu import parse_token_and_metadata
    from conllu.exceptions import ParseException

    document: tuple[int, Metadata | None] = (0, None)
    next_line, columns = 1, _USUAL_COLUMNS
    for is_blank, group in groupby(file.lines(), str.isspace):
        lines = list(group)
        first_line, next_line = next_line, next_line + len(lines)
        if is_blank:
            continue
        block = "".join(lines).replace("\ufeff", "")
        if "global.columns" in block and (declared := _DECLARED_COLUMNS.search(block)):
            columns = declared[1].lower().split()
        if "\t " in block:  # The library would take two spaces for the end of a cell.
            block = _BLANK_CELL.sub("\u00a0", block)
        try:
            as_written: Any = dict.fromkeys(columns, _cell)
            sentence = parse_token_and_metadata(block, columns, as_written, _MARKS)
            line = _as_line(sentence, columns)
        except (ParseException, KeyError):
            yield document, _not_conllu(file, first_line, columns)
            continue
        comments = sentence.metadata
        if "newdoc id" in comments:
            document = first_line, {"id": comments["newdoc id"]}
        elif "newdoc" in comments:
            document = first_line, {}
        if line:
            yield document, line


def _cell(cells: list[str], place: int) -> str:
    """The library's own parsers would make numbers and lists of cells, at twice the cost."""
    return cells[place]


def _as_line(sentence: Any, columns: list[str]) -> str:
    """A sentence as an `annotated_line`, or nothing if it has no words.

    Raises `KeyError` if a row lacks a cell, or has an id that is none.
    """
    rows = sentence
    if "id" in columns:
        # A range such as 1-2 repeats its words, and a node such as 8.1 stands for none.
        rows = [row for row in sentence if row["id"].isdigit()]
        if len(rows) < len(sentence) and not all(row["id"][:1].isdigit() for row in sentence):
            raise KeyError("id")
    rows = [row for row in rows if not row["form"].isspace()]  # spaCy makes tokens of white space.
    if not rows:
        return ""
    forms, lemmas, tags = (
        [_one(row[name]) for row in rows] if name in columns else [NO_LABEL] * len(rows)
        for name in ("form", "lemma", "upos")
    )
    if 0 < lemmas.count(NO_LABEL) < len(lemmas):
        lemmas = [
            form if lemma == NO_LABEL else lemma for form, lemma in zip(forms, lemmas, strict=True)
        ]
    text = sentence.metadata.get("text") or " ".join(forms)
    return annotated_line(text, forms, lemmas, tags) + "\n"


def _not_conllu(file: File, line: int, columns: list[str]) -> InputError:
    needed = "a number, a word, a lemma and a tag"
    if columns is not _USUAL_COLUMNS:
        needed = "the columns that the file declares, FORM among them"
    return InputError(
        f"{file}, line {line}: the sentence is not CoNLL-U. Each line needs {needed}, with tabs "
        "between."
    )


def _one(cell: str) -> str:
    """A word such as `10 000` is one token."""
    return cell if cell.isalnum() else "_".join(cell.split()) or NO_LABEL


CONLLU = Reader((".conllu", ".conllup", ".conllx", ".conll"), annotated=_read)
