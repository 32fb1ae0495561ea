"""CoNLL-U: a treebank's words, with their lemmas and universal tags."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.readers.metadata import Metadata
from ngramdb.readers.reader import NO_LABEL, Annotated, Reader, annotated_line

_FIELDS = ("id", "form", "lemma", "upos")
_COLUMNS = re.compile(r"# global\.columns = (.*)")
# The library's own parsers would make a number of each id, at twice the cost.
_AS_WRITTEN: dict[str, Any] = {"id": lambda cells, place: cells[place]}
_MARKS: dict[str, Any] = {"newdoc": lambda key, value: (key, value)}


def _read(file: File) -> Iterator[Annotated]:
    for (_, fields), sentences in groupby(_parsed(file), lambda each: each[0]):
        yield Annotated(fields, (line for _, line in sentences))


def _parsed(file: File) -> Iterator[tuple[tuple[int, Metadata | None], str | InputError]]:
    """Each sentence, with the first line and the fields of its document."""
    from conllu import parse_token_and_metadata
    from conllu.exceptions import ParseException

    document: tuple[int, Metadata | None] = (0, None)
    number, columns = 1, list(_FIELDS)
    for is_blank, group in groupby(file.lines(), str.isspace):
        lines = list(group)
        origin, number = number, number + len(lines)
        if is_blank:
            continue
        try:
            block = "".join(lines).replace("\ufeff", "")
            if listed := _COLUMNS.match(block):
                columns = listed[1].lower().split()
            sentence = parse_token_and_metadata(block, columns, _AS_WRITTEN, _MARKS)
            # A range such as 1-2 repeats its words, and a node such as 8.1 stands for none.
            words = [each for each in sentence if each["id"].isdigit()]
            if len(words) < len(sentence) and not all(each["id"][0].isdigit() for each in sentence):
                raise KeyError
            forms, lemmas, tags = ([_one(each[name]) for each in words] for name in _FIELDS[1:])
        except (ParseException, KeyError):
            yield (
                document,
                InputError(
                    f"{file}, line {origin}: the sentence is not CoNLL-U. Each line needs a "
                    "number, a word, a lemma and a tag, with tabs between."
                ),
            )
            continue
        comments = sentence.metadata
        if "newdoc" in comments or "newdoc id" in comments:
            document = origin, {"id": comments["newdoc id"]} if "newdoc id" in comments else {}
        if 0 < lemmas.count(NO_LABEL) < len(lemmas):
            lemmas = [
                f if each == NO_LABEL else each for f, each in zip(forms, lemmas, strict=True)
            ]
        if forms:
            text = comments.get("text") or " ".join(forms)
            yield document, annotated_line(text, forms, lemmas, tags) + "\n"


def _one(cell: str) -> str:
    """A word such as `10 000` is one token."""
    return cell if cell.isalnum() else "_".join(cell.split()) or NO_LABEL


CONLLU = Reader((".conllu", ".conll"), annotated=_read)
