"""`correct`: a text with its spelling mended, and all else as it was written."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import pyarrow as pa

from ngramdb.commands.modelling import Correct
from ngramdb.display.results import Prose
from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.formats.registry import has_fields, reader_for
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.models.scorer import Scorer
from ngramdb.models.source import Source
from ngramdb.models.spelling.lexicon import Lexicon
from ngramdb.models.spelling.mending import Change, changes_in
from ngramdb.models.spelling.pieces import PIECE_CHARACTERS, Piece, piece_groups
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_LINE_BYTES
from ngramdb.text.input import Input
from ngramdb.text.tokenizers.subwords import Subwords

UNITS = ("document", "word")

_DOCUMENTS = pa.schema({"document": pa.string(), "text": pa.string(), "corrections": pa.int64()})
_WORDS = pa.schema(
    {"document": pa.string(), "start": pa.int64(), "end": pa.int64()}
    | {"written": pa.string(), "correction": pa.string()}
)

_Mended = tuple[Piece, list[Change]]


def correct(source: Source, options: Correct) -> Prose | Iterator[pa.Table]:
    """A row for each document of the text or, with `per='word'`, for each word that is changed."""
    check_choice("`per`", options.per, UNITS)
    ways = options.paths, options.text, options.texts, options.frame
    if sum(way is not None for way in ways) != 1:
        raise UsageError("give the text in one way: as paths, or as `text`.")
    text = Input.given_to(options, texts=options.texts if options.text is None else options.text)
    files = text.files(source.session.path if source.session else None)
    model = source.model()
    mended = _mended(text, files, model, _lexicon(source, model))
    keeps_fields = text.frame is not None or any(map(has_fields, files))
    if options.per == "word":
        return with_fields(_tables(_word_rows(mended), _WORDS, keeps_fields))

    def encoding() -> str:
        is_one_text_file = len(files) == 1 and reader_for(files[0]).written
        return files[0].codec if is_one_text_file else "utf-8"

    return Prose(
        parts=with_fields(_tables(_document_rows(mended), _DOCUMENTS, keeps_fields)),
        pieces=((piece.number, _changed(piece, changes)) for piece, changes in mended),
        encoding=encoding,
    )


def _lexicon(source: Source, model: Scorer) -> Lexicon:
    rules = model.settings.rules
    if isinstance(rules, Subwords) or rules.space:
        raise OptionError(
            f"correct needs a model of words, but this one's tokens are "
            f"{'subwords' if isinstance(rules, Subwords) else 'characters'}, so it has no list of "
            "words to choose from. Use a corpus that was made with `tokenizer='words'`."
        )
    if rules.layer:
        raise OptionError(f"correct needs a model of words, but this one is of '{rules.layer}'.")
    if source.session and source.recipe.live_parts:  # Its ranks depend on the smoothing.
        return source.session.cached(("lexicon", source.recipe), lambda: Lexicon(model))
    return model.kept("lexicon", lambda: Lexicon(model))


def _mended(text: Input, files: list[File], model: Scorer, lexicon: Lexicon) -> Iterator[_Mended]:
    total, done = sum(file.size for file in files), 0
    for pieces in piece_groups(text, files):
        if done:
            report("Correcting", min(done / total, 1) if total else None)
        yield from zip(pieces, changes_in(pieces, model, lexicon), strict=True)
        done += sum(len(piece.text) for piece in pieces)


def _changed(piece: Piece, changes: list[Change]) -> str:
    parts, done = [], 0
    for start, end, correction in changes:
        parts += [piece.text[done:start], correction]
        done = end
    return "".join([*parts, piece.text[done:]])


# A row's values, its document's fields, and about how many characters it takes.
_Row = tuple[tuple[str | int, ...], str, int]


def _word_rows(mended: Iterable[_Mended]) -> Iterator[_Row]:
    for piece, changes in mended:
        for start, end, correction in changes:
            place = piece.document, piece.start + start, piece.start + end
            yield (*place, piece.text[start:end], correction), piece.fields, end - start


def _document_rows(mended: Iterable[_Mended]) -> Iterator[_Row]:
    for _, pieces in groupby(mended, lambda each: each[0].number):
        texts, corrections = [], 0
        for piece, changes in pieces:
            if piece.start > MAX_LINE_BYTES:
                raise InputError(
                    f"'{piece.document}' is longer than {MAX_LINE_BYTES >> 20} MiB, the limit for "
                    "one row. Use `per='word'`, or the command line's plain output."
                )
            texts.append(_changed(piece, changes))
            corrections += len(changes)
        text = "".join(texts)
        yield (piece.document, text, corrections), piece.fields, len(text)


def _tables(rows: Iterable[_Row], schema: pa.Schema, keeps_fields: bool) -> Iterator[pa.Table]:
    """The `rows` in one table or more, each of a bounded size."""

    def table(some: list[_Row]) -> pa.Table:
        columns = [[values[i] for values, _, _ in some] for i in range(len(schema))]
        made = pa.table(columns, schema=schema)
        if keeps_fields:
            return made.append_column(FIELDS, strings([fields for _, fields, _ in some]))
        return made

    held: list[_Row] = []
    size = 0
    for row in rows:
        if size > PIECE_CHARACTERS:
            yield table(held)
            held, size = [], 0
        held.append(row)
        size += 1 + len(row[1]) + row[2]
    yield table(held)
