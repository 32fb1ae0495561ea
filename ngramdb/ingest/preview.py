"""What an ingest would make of some text: its first sentences, or its files' fields."""

import logging
from contextlib import closing

import pyarrow as pa

from ngramdb.commands.keeping import Preview
from ngramdb.errors import InputError, UsageError, check_whole
from ngramdb.formats.metadata import Metadata, to_json, year_first
from ngramdb.formats.registry import reader_for
from ngramdb.ingest.describing import Sheet, sheet_fields
from ngramdb.ingest.ingestion import settings_for
from ngramdb.ingest.naming import Named
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.connection.session import Session
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.input import Input
from ngramdb.text.sentences import SentenceReader

log = logging.getLogger("ngramdb")

_CHARACTERS_AT_ONCE = 100_000


def preview(session: Session, options: Preview) -> pa.Table:
    """The first sentences' `document`, `text` and `tokens`, or else the first files' fields."""
    limit, given = options.limit, Input.given_to(options)
    check_whole("`limit`", limit, 1, 10_000)
    if options.fields:
        return _fields(given, given.files(session.path, options.meta_table), options)
    if options.meta_from_name or options.key:
        raise UsageError("`meta_from_name` and `key` show only with `fields=True`.")
    entry = catalogue.find(session, options.name)
    settings = given.settings_for(settings_for(entry, given, options))
    files, names, parts = given.files(session.path, options.meta_table), [], []
    passages = given.passages(files, settings, whole=settings.reads_whole_documents)
    with closing(prefetch(SentenceReader(settings).read(passages, _CHARACTERS_AT_ONCE))) as batches:
        for batch in batches:
            names.append(batch.document_names())
            tokens = batch.tokens.lists()
            document = pa.concat_arrays(names).take(batch.document)
            parts.append(pa.table({"document": document, "text": batch.text, "tokens": tokens}))
            if sum(map(len, parts)) >= limit:
                break
    if not sum(map(len, parts)):
        raise no_tokens(given, settings, [str(file) for file in files])
    return pa.concat_tables(parts)[:limit]


def _fields(given: Input, files: list[File], options: Preview) -> pa.Table:
    """A row for each of the first `files`. All are tried, so that a late misfit is found now."""
    if not files:
        raise UsageError("`fields=True` needs files.")
    found = []
    for file in files:
        own = given.file_metadata(file)
        found.append({name: year_first(own[name], options.dates, str(file)) for name in own})
    for place, row in _rows_of_sheet(given, files, found, options).items():
        found[place] |= row
    shown = found[: options.limit]
    columns = {"document": [file.name for file in files[: options.limit]]}
    for name in dict.fromkeys(name for fields in found for name in fields):
        values = [fields.get(name) for fields in shown]
        heading = "document (field)" if name == "document" else name
        columns[heading] = ["" if value is None else str(value) for value in values]
    return pa.table({name: strings(values) for name, values in columns.items()})


def _rows_of_sheet(
    given: Input, files: list[File], own: list[Metadata], options: Preview
) -> dict[int, Metadata]:
    """The sheet's fields for each file that it names, by place. `own` has those of their names."""
    if options.meta_table is None:
        return {}
    sheet = Sheet.read(options.meta_table, options.key, SourceOptions.of(options))
    documents = []
    for place, file in enumerate(files):
        path = printable_path(file.path.resolve()) if file.path and not given.upload else file.name
        fields = to_json(own[place], str(file))
        documents.append(Named(place, file.name, place, file.name, path, fields, None))
    try:
        return sheet_fields(sheet, documents, options.dates)
    except InputError:
        if not any(reader_for(file).records or reader_for(file).has_units for file in files):
            raise
    log.warning("The sheet fits no whole file. An ingest will try it on the documents in them.")
    return {}
