"""CoNLL-U, CoNLL-U Plus and CoNLL-X: a treebank's words, with their lemmas and tags."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.layers import LAYERS, NO_LABEL
from ngramdb.formats.metadata import Metadata
from ngramdb.formats.reader import Annotated, Reader, annotated_line
from ngramdb.runtime.files.reading import File

_USUAL_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL"]
_NEEDED_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS")  # A line may end before any other.
_OTHER_NAMES = {"UPOSTAG": "UPOS", "CPOSTAG": "UPOS", "XPOSTAG": "XPOS", "POSTAG": "XPOS"}
_COLUMN_OF_LAYER = {layer: layer.upper() for layer in LAYERS} | {"pos": "UPOS"}
# A range such as 1-2 repeats its words, and a node such as 8.1 stands for none.
_ID_OF_NO_WORD = re.compile(r"\d+[-.]\d+")
_ALIGNING_SPACES = re.compile(" {2,}")


class _Document(NamedTuple):
    first_line: int
    fields: Metadata | None  # None until the file marks a document.


def _read(file: File) -> Iterator[Annotated]:
    for document, sentences in groupby(_parsed_sentences(file), lambda each: each[0]):
        yield Annotated(document.fields, (line for _, line in sentences))


def _parsed_sentences(file: File) -> Iterator[tuple[_Document, str | InputError]]:
    """Each sentence, or what is wrong with it, with its document."""
    document, columns, number = _Document(0, None), _USUAL_COLUMNS, 1
    has_features = False
    for is_blank, group in groupby(file.lines(), str.isspace):
        lines = list(group)
        first_line, number = number, number + len(lines)
        if is_blank:
            continue
        comments: dict[str, str] = {}
        rows = []
        for line in lines:
            line = line.replace("\ufeff", "").strip(" \n")
            if _is_comment(line, columns):
                key, _, value = line[1:].partition("=")
                key = key.strip()
                comments[key] = value.strip()
                if key == "global.columns":
                    columns = _listed_columns(value, f"{file}, line {first_line}")
            elif line:
                rows.append(line.split("\t") if "\t" in line else _ALIGNING_SPACES.split(line))
        if "newdoc" in comments or "newdoc id" in comments:
            name = comments.get("newdoc id")
            document = _Document(first_line, {"id": name} if name else {})
        try:
            forms, layers = _layers(rows, columns)
        except (IndexError, ValueError):
            yield document, _not_conllu(f"{file}, line {first_line}", columns)
            continue
        has_features = has_features or layers["feats"].count(NO_LABEL) < len(layers["feats"])
        if not has_features:
            del layers["feats"]
        if forms:
            text = comments.get("text") or " ".join(forms)
            yield document, annotated_line(text, forms, **layers) + "\n"


def _is_comment(line: str, columns: list[str]) -> bool:
    """Where the first column is not the number, a word's line may begin with # too."""
    if not line.startswith("#"):
        return False
    return columns[0] == "ID" or (line.startswith("# ") or line.count("\t") < len(columns) - 1)


def _listed_columns(listed: str, origin: str) -> list[str]:
    columns = [_OTHER_NAMES.get(name, name) for name in listed.upper().split()]
    if "FORM" not in columns:
        raise InputError(f"{origin}: global.columns lists no FORM, which is the column of words.")
    return columns


def _layers(rows: list[list[str]], columns: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """A sentence's words and layers. A layer that the file has no column for is empty.

    A row that lacks a cell raises IndexError, and one with a wrong number ValueError.
    """
    if "ID" in columns:
        place = columns.index("ID")
        rows = [row for row in rows if row[place].isdigit() or _is_word(row[place].strip())]
    # Taggers such as spaCy make a token of spare white space. It is no word.
    form = columns.index("FORM")
    rows = [row for row in rows if row[form].strip()]

    def layer(name: str) -> list[str]:
        if name not in columns:
            return []
        place = columns.index(name)
        if name in _NEEDED_COLUMNS:
            return [_one_token(row[place]) for row in rows]
        return [_one_token(row[place]) if place < len(row) else NO_LABEL for row in rows]

    layers = {name: layer(column) for name, column in _COLUMN_OF_LAYER.items()}
    forms, lemmas = layer("FORM"), layers["lemma"]
    if 0 < lemmas.count(NO_LABEL) < len(lemmas):  # Beside others, a missing lemma is its word.
        pairs = zip(forms, lemmas, strict=True)
        layers["lemma"] = [word if lemma == NO_LABEL else lemma for word, lemma in pairs]
    return forms, layers


def _is_word(id: str) -> bool:
    if not id.isdigit() and not _ID_OF_NO_WORD.fullmatch(id):
        raise ValueError(id)
    return id.isdigit()


def _one_token(cell: str) -> str:
    """A word such as `10 000` is one token."""
    return cell if cell.isalnum() else "_".join(cell.split()) or NO_LABEL


def _not_conllu(origin: str, columns: list[str]) -> InputError:
    columns = [name for name in columns if name in _NEEDED_COLUMNS]
    return InputError(
        f"{origin}: the sentence is not CoNLL-U. Each line needs {' '.join(columns)}, with tabs "
        "between. A first line such as '# global.columns = FORM UPOS' names other columns."
    )


READER = Reader(annotated=_read)
