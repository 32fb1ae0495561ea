"""Stored documents as the ids of their subword tokenizer."""

from collections.abc import Sequence

import numpy as np

from ngramdb.errors import CorpusError
from ngramdb.runtime.arrays import Ints
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT
from ngramdb.store.metadata.selection import in_selection, named
from ngramdb.store.pages import WORD, pages
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import spellings
from ngramdb.text.markers import escaped
from ngramdb.text.tokenizers.subwords import Subwords


def token_ids(session: Session, entry: Entry, names: Sequence[str] | None) -> dict[str, Ints]:
    """The ids of each of the documents with those `names`, or of all, by its name."""
    entry.require_sentences("token_ids")
    settings, rules = entry.settings, entry.settings.rules
    if not isinstance(rules, Subwords):
        raise CorpusError(
            f"only a subword tokenizer has ids, and corpus '{entry.name}' has "
            f"{settings.spell('tokenizer')}."
        )
    chosen = None
    if names is not None:
        if not names:
            return {}
        chosen = session.temporary("chosen", "FROM listed", listed=named(session, entry, names))
    documents = session.rows(
        f"SELECT id, name FROM {DOCUMENTS.of(entry)} WHERE {in_selection(chosen, 'id')} ORDER BY id"
    )

    own_ids = {escaped(token, settings.markers): id for token, id in rules.model.ids.items()}
    words = spellings(session, WORDS.of(entry)).to_pylist()
    own_id_of = np.array([own_ids.get(word, ABSENT) for word in words], np.int32)
    parts: dict[int, list[Ints]] = {id: [np.zeros(0, np.int32)] for id, _ in documents}
    for page in pages(session, entry, [WORD], chosen):
        ids = own_id_of.take(page.columns[WORD])
        firsts = np.flatnonzero(np.diff(page.document, prepend=-1))
        runs = np.split(ids, page.offsets[firsts[1:]])
        for document, run in zip(page.document[firsts].tolist(), runs, strict=False):
            if document in parts:  # A page that was kept from earlier has the others too.
                parts[document].append(run)

    found = {name: np.concatenate(parts.pop(id)) for id, name in documents}
    for name, ids in found.items():
        if (ids == ABSENT).any():
            raise CorpusError(
                f"document '{name}' has tokens for which the tokenizer has no id, such as the "
                "<unk> of a closed `vocabulary`."
            )
    return found
