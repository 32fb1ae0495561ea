"""Score files of tokenised text as their bytes lie, without decoding them.

This is a short cut. Whatever is out of the ordinary is left to the full reader, which also knows
how to say what is wrong with a file.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeVar

from ngramdb.formats.plain_text import json_lines_doubt
from ngramdb.formats.registry import PLAIN_TEXT, format_of
from ngramdb.models.scorer import Scorer, Scores
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.pool import in_parallel

T = TypeVar("T")

BLOCK_BYTES = 2**19  # A block's arrays stay in the processor's cache.


class _NeedsFullReaderError(Exception):
    pass


def summed_blocks(
    model: Scorer, files: list[File], summed: Callable[[Scores], T]
) -> list[T] | None:
    """What `summed` makes of the scores of each block of lines; None for the full reader."""
    if model.settings.sentences != "lines" or not all(map(_is_plain_utf8, files)):
        return None
    if (reader := model.direct_reader) is None:
        return None

    def work(block: bytes) -> T | None:
        found = reader.lines(block)
        scores = _scores_by_tokenizer(model, block) if found is None else model.scores_found(found)
        return summed(scores) if len(scores.log10) else None

    try:
        sums = list(in_parallel(work, _blocks(files), model.threads, ahead=model.threads))
    except _NeedsFullReaderError:
        return None
    return [each for each in sums if each is not None] or None


def _is_plain_utf8(file: File) -> bool:
    """It must also be a file that can be read again, if the full reader is to have it."""
    if not file.is_regular or format_of(file) is not PLAIN_TEXT:
        return False
    with closing(file.pieces()) as pieces:
        start = next(pieces, "")  # This refuses a file that begins as another format does.
    return file.codec == "utf-8" and not json_lines_doubt(file, start)


def _blocks(files: list[File]) -> Iterator[bytes]:
    total, done = sum(file.size for file in files), 0
    for file in files:
        with file.binary() as binary:
            mark = BOM_UTF8  # One that begins the file is no part of a word.
            while block := binary.read(BLOCK_BYTES):
                rest_of_line = binary.readline(BLOCK_BYTES)
                if len(rest_of_line) == BLOCK_BYTES:
                    raise _NeedsFullReaderError
                yield (block + rest_of_line).removeprefix(mark)
                mark = b""
                done += len(block) + len(rest_of_line)
                report("Scoring", None if file.is_compressed else min(done / total, 1))


def _scores_by_tokenizer(model: Scorer, block: bytes) -> Scores:
    from ngramdb.text.sentences import SentenceReader

    try:
        lines = block.decode()
    except UnicodeDecodeError:
        raise _NeedsFullReaderError from None
    _, tokens = SentenceReader(model.settings).of_texts(strings([lines]))
    if "\0" in lines:
        raise _NeedsFullReaderError
    return model.scores_of(tokens)
