"""The first sentences of some text, as an ingest would find and tokenise them."""

from contextlib import closing

import pyarrow as pa

from ngramdb.commands.keeping import Preview
from ngramdb.errors import check_whole
from ngramdb.ingest.ingestion import settings_for
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.connection.session import Session
from ngramdb.text.empty_input import no_tokens
from ngramdb.text.input import Input
from ngramdb.text.sentences import SentenceReader

_CHARACTERS_AT_ONCE = 100_000


def preview(session: Session, options: Preview) -> pa.Table:
    """The first sentences' `document`, `text` and `tokens`."""
    limit, given = options.limit, Input.given_to(options)
    check_whole("`limit`", limit, 1, 10_000)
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
