"""What followed the longest ending of a context that a corpus has, as in infini-gram.

There is no index. One pass over the corpus finds, before each token, how much of the context's
ending stands there. Its cost is linear, however long the context or repetitive the corpus.
"""

import numpy as np
import pyarrow as pa

from ngramdb.commands.modelling import Next
from ngramdb.errors import OptionError, check_whole
from ngramdb.kernels import note_if_slow
from ngramdb.kernels.prefixes import match_lengths
from ngramdb.models.live.methods.registry import make_method
from ngramdb.models.sorted_words import have_prefix
from ngramdb.models.source import Source
from ngramdb.runtime.arrays import Ints, top_places
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, END, NONE, START, UNKNOWN
from ngramdb.store.pages import WORD, Page, pages
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import look_up, words_for
from ngramdb.text.queries import context_tokens


def next_after_longest(source: Source, options: Next) -> pa.Table:
    """The rows of `next --longest`, for the one corpus that the `source` model is made of."""
    session, entry = _corpus_of(source)
    check_whole("`limit`", options.limit or 0, 0)
    rules = entry.settings.rules
    prefix = rules.clean(options.prefix, "`prefix`")
    matched, counts = _followers(session, entry, _context_ids(session, entry, options))

    ids = np.flatnonzero(counts)
    if prefix:
        ids = ids[have_prefix(words_for(session, WORDS.of(entry), ids), rules.forms(prefix))]
    ids = ids[top_places(counts[ids].astype(float), options.limit)]
    rows = pa.table(
        {
            "word": words_for(session, WORDS.of(entry), ids),
            "probability": counts[ids] / counts.sum(),
            "count": counts[ids],
            "matched": np.full(len(ids), matched),
        }
    )
    return rows.sort_by([("count", "descending"), ("word", "ascending")])[: options.limit or None]


def _corpus_of(source: Source) -> tuple[Session, Entry]:
    """Refuse any model but the plain one of a corpus that has its text."""
    recipe = source.recipe
    if len(recipe.corpora) > 1:
        raise OptionError("`longest` searches the text of one corpus, so it takes no `mix`.")
    if recipe.cache is not None:
        raise OptionError("`longest` gives plain shares of counts, so it takes no `cache`.")
    if recipe.files:
        raise OptionError(
            f"`longest` needs a corpus's text, which the frozen model '{recipe.corpora[0]}' lacks. "
            "Name the corpus that it was made from."
        )
    assert source.session is not None
    entry = catalogue.get(source.session, recipe.corpora[0])
    entry.require_sentences("`longest`")
    if recipe.order is not None:
        raise OptionError("`longest` matches a context of any length, so it takes no `order`.")
    if recipe.method != make_method(None) or recipe.vocabulary_size is not None:
        raise OptionError(
            "`longest` gives plain shares of counts, so it takes no `smoothing` and none of the "
            "options that go with that."
        )
    return source.session, entry


def _context_ids(session: Session, entry: Entry, options: Next) -> Ints:
    """The ids of the context, nearest first, as far back as they lie in one sentence."""
    ids = look_up(session, WORDS.of(entry), context_tokens(options.context, entry.settings)[::-1])
    if entry.closed:
        ids[ids == ABSENT] = UNKNOWN
    # Nothing follows an end marker. Cutting there also keeps a match within its sentence.
    return ids[: np.argmax(ids == END)] if END in ids else ids


def _followers(session: Session, entry: Entry, context: Ints) -> tuple[int, Ints]:
    """The length of the context's longest ending that a token follows, and each id's count there.

    The `context` is backwards, and so is the text that is searched, since the kernel matches a
    pattern's beginning.
    """
    note_if_slow(entry.tokens)
    own_lengths = np.empty(len(context), np.int32)
    match_lengths(context.data, own_lengths.data, context[1:].data, own_lengths.data)

    highest_id = session.value(f"SELECT max(id) FROM {WORDS.of(entry)}")
    matched, counts = 0, np.zeros(highest_id + 1, np.int64)
    for page in pages(session, entry, ()):
        backwards = _with_markers(page, entry.settings.marked)[::-1].copy()
        lengths = np.empty(len(backwards), np.int32)
        match_lengths(context.data, own_lengths.data, backwards.data, lengths.data)
        # What is matched from one place on was followed by the token at the place before.
        tokens, lengths = backwards[:-1], lengths[1:]
        lengths[(tokens == START) | (tokens == NONE)] = -1
        longest = int(lengths.max(initial=-1))
        if longest > matched:
            matched, counts = longest, np.zeros_like(counts)
        if longest == matched:
            counts += np.bincount(tokens[lengths == matched], minlength=len(counts))
    return matched, counts


def _with_markers(page: Page, is_marked: bool) -> Ints:
    """The page's ids, with each sentence between its markers, or else after NONE."""
    starts, ends = page.offsets[:-1], page.offsets[1:]
    if not is_marked:
        return np.insert(page.columns[WORD], starts, NONE)
    places = np.column_stack([starts, ends]).ravel()
    return np.insert(page.columns[WORD], places, np.tile([START, END], len(starts)))
