"""CoNLL-U, CoNLL-U Plus and CoNLL-X: a treebank's words, with their layers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, zip_longest

from ngramdb.errors import InputError
from ngramdb.formats.conll_comments import Comment, Outline
from ngramdb.formats.layers import LAYERS, NO_LABEL
from ngramdb.formats.reader import Annotated, Reader
from ngramdb.formats.token_lines import (
    Parsed,
    Sentence,
    as_documents,
    as_tokens,
    is_too_long,
    sentence_too_long,
)
from ngramdb.runtime.files.reading import File

_NEEDED_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS"]  # A line may end before any other.
_USUAL_COLUMNS = [*_NEEDED_COLUMNS, "XPOS", "FEATS", "HEAD", "DEPREL"]
_OTHER_NAMES = {"UPOSTAG": "UPOS", "CPOSTAG": "UPOS", "XPOSTAG": "XPOS", "POSTAG": "XPOS"}
_LAYER_OF_COLUMN = {("UPOS" if layer == "pos" else layer.upper()): layer for layer in LAYERS}
_CONLL_2009_COLUMNS = 13  # At least so many.
# A range such as 1-2 repeats its words, and a node such as 8.1 stands for none.
_ID_OF_NO_WORD = re.compile(r"\d+[-.]\d+")
_ALIGNING_SPACES = re.compile(" {2,}")
_LINES_AT_ONCE = 32  # So many are read before a sentence's size is checked again.
# How far to look ahead for a word with features.
_SENTENCES_AHEAD, _WORDS_AHEAD = 1000, 20_000


def _read(file: File) -> Iterator[Annotated]:
    unit = file.options.unit_name
    if unit not in (None, "sentence", "s"):
        raise InputError(f"{file} is CoNLL-U, whose only `unit` is 'sentence', not '{unit}'.")
    parsed = _parsed_sentences(file, by_sentence=unit is not None)
    return as_documents(file, _without_unused_features(parsed))


def _parsed_sentences(file: File, by_sentence: bool) -> Iterator[Parsed]:
    outline, listed = Outline(by_sentence), None
    for first_line, lines in _blocks(file):
        comments: list[Comment] = []
        rows: dict[int, list[str]] = {}  # By the numbers of their lines.
        for number, line in enumerate(lines, first_line):
            line = line.replace("\ufeff", "").strip(" \n")
            if line.startswith("#") and _is_comment(line, listed or _USUAL_COLUMNS):
                key, _, value = line[1:].partition("=")
                comments.append((" ".join(key.split()), value.strip()))
                if key.strip() == "global.columns":
                    listed = _listed_columns(value, f"{file}, line {number}")
            elif line:
                rows[number] = line.split("\t") if "\t" in line else _ALIGNING_SPACES.split(line)
        outline.read(comments, first_line)
        if not rows:
            continue
        columns = listed or _unlisted_columns(next(iter(rows.values())))
        try:
            sentence = _sentence(_rows_of_words(rows, columns, file), columns, dict(comments))
        except InputError as error:
            yield outline.document_of_sentence(first_line), error
        else:
            if sentence:
                yield outline.document_of_sentence(first_line), sentence


def _blocks(file: File) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines between blank ones, with the number of its first line."""
    number = 1
    for is_blank, group in groupby(file.lines(), str.isspace):
        if is_blank:
            number += sum(1 for _ in group)
            continue
        lines: list[str] = []
        characters = 0
        while further := list(islice(group, _LINES_AT_ONCE)):
            lines += further
            characters += sum(map(len, further))
            if is_too_long(len(lines), characters):
                raise sentence_too_long(f"{file}, line {number}", "A blank line ends a sentence.")
        yield number, lines
        number += len(lines)


def _is_comment(line: str, columns: list[str]) -> bool:
    """Where the first column is not the number, a word's `line` may begin with # too."""
    return columns[0] == "ID" or (line.startswith("# ") or line.count("\t") < len(columns) - 1)


def _listed_columns(listed: str, origin: str) -> list[str]:
    columns = [_OTHER_NAMES.get(name, name) for name in listed.upper().split()]
    if "FORM" not in columns:
        raise InputError(f"{origin}: global.columns lists no FORM, which is the column of words.")
    return columns


def _unlisted_columns(row: list[str]) -> list[str]:
    """CoNLL-2009 and CoreNLP's files begin as CoNLL-U does, and go on with other columns."""
    head = dict(zip(_USUAL_COLUMNS, row, strict=False)).get("HEAD", "").strip()
    is_usual = len(row) < _CONLL_2009_COLUMNS and (head.isdigit() or head in ("", NO_LABEL))
    return _USUAL_COLUMNS if is_usual else _NEEDED_COLUMNS


def _rows_of_words(rows: dict[int, list[str]], columns: list[str], file: File) -> list[list[str]]:
    """Those of a sentence's `rows` that are words. A bad one raises InputError."""
    needed = [name for name in columns if name in _NEEDED_COLUMNS]
    width, form = columns.index(needed[-1]) + 1, columns.index("FORM")
    id = columns.index("ID") if "ID" in columns else None
    words = []
    for number, row in rows.items():
        if id is not None and id < len(row) and not row[id].strip().isdigit():
            if not _ID_OF_NO_WORD.fullmatch(row[id].strip()):
                raise _not_conllu(f"{file}, line {number}", needed)
        elif form < len(row) and not row[form].strip():
            continue  # Taggers such as spaCy make a token of spare white space. It is no word.
        elif len(row) < width:
            raise _not_conllu(f"{file}, line {number}", needed)
        else:
            words.append(row)
    return words


def _sentence(
    rows: list[list[str]], columns: list[str], comments: dict[str, str]
) -> Sentence | None:
    if not rows:
        return None
    cells = dict(zip(columns, zip_longest(*rows, fillvalue=""), strict=False))
    words = as_tokens(cells["FORM"])
    layers = {
        layer: as_tokens(cells[column])
        for column, layer in _LAYER_OF_COLUMN.items()
        if column in cells
    }
    return Sentence(comments.get("text") or " ".join(words), words, layers)


def _without_unused_features(parsed: Iterable[Parsed]) -> Iterator[Parsed]:
    """A FEATS of `_` is a label in a file that has features, and no layer in one that has none."""
    parsed, held, words = iter(parsed), [], 0
    for each in parsed:
        held.append(each)
        words += len(each[1].words) if isinstance(each[1], Sentence) else 0
        if _has_features(each[1]) or len(held) >= _SENTENCES_AHEAD or words >= _WORDS_AHEAD:
            break
    are_used = any(_has_features(sentence) for _, sentence in held)
    for document, sentence in chain(held, parsed):
        are_used = are_used or _has_features(sentence)
        if not are_used and isinstance(sentence, Sentence):
            sentence.layers.pop("feats", None)
        yield document, sentence


def _has_features(sentence: Sentence | InputError) -> bool:
    features = sentence.layers.get("feats", []) if isinstance(sentence, Sentence) else []
    return features.count(NO_LABEL) < len(features)


def _not_conllu(origin: str, columns: list[str]) -> InputError:
    return InputError(
        f"{origin}: the sentence is not CoNLL-U. Each line needs {' '.join(columns)}, with tabs "
        "between. A first line such as '# global.columns = FORM UPOS' names other columns."
    )


READER = Reader(annotated=_read, has_units=True)
