"""The text to be scored, from wherever it comes, as batches of sentences."""

from collections.abc import Iterator
from dataclasses import replace

from ngramdb.formats.registry import has_fields
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import BATCH_CHARACTERS
from ngramdb.runtime.prefetch import prefetch
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.input import Input
from ngramdb.text.sentences import Batch, SentenceReader
from ngramdb.text.settings import Settings

# Text from outside, or the name of a stored corpus.
Text = Input | str

# Each batch costs a scan of the counts, so they are larger than ingest's.
SCORING_CHARACTERS = 3 * BATCH_CHARACTERS // 2


def read_batches(
    text: Input, files: list[File], settings: Settings, by_line: bool, size: int, threads: int = 1
) -> Iterator[Batch]:
    """The text's sentences and tokens, in batches of about `size` characters."""
    settings = text.settings_for(settings)

    whole = settings.reads_whole_documents and not by_line
    passages = text.passages(files, settings, whole, limits_tokens=False)
    reader = SentenceReader(settings, by_line=by_line, limits_tokens=False)
    batches = prefetch(reader.read(passages, size, threads=threads))

    def checked() -> Iterator[Batch]:
        total, read, found = sum(file.size for file in files), 0, False
        has_records = text.frame is not None or any(map(has_fields, files))
        waiting: list[Batch] = []  # Nothing is given out until the text is known to have tokens.
        for batch in batches:
            if read:
                report("Scoring", read / total)
            read = sum(file.bytes_read for file in files) if total else 0
            found = found or by_line or len(batch.text) > 0
            waiting.append(replace(batch, among_records=has_records))
            while found and waiting:
                yield waiting.pop(0)
        text.skipped.report()
        if not found:
            raise no_tokens(text, settings, [str(file) for file in files])
        if files:
            reader.report_layouts()

    return checked()
