"""How much of a text's n-grams a corpus already has, across the ends of its sentences too.

The work has four steps, which hand temporary tables to one another:

1. `shared_ngrams.py` reads the text, and finds which of its n-grams the corpus has.
2. `shared_runs.py` joins those into the longest runs of tokens that the two share.
3. This file counts each length's n-grams in the runs, so that only the shortest is searched for.
4. `passages.py` instead gives the runs as they are written.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ngramdb.analysis.passages import WrittenText
from ngramdb.analysis.shared_ngrams import read_tested, search_corpus, search_counts
from ngramdb.analysis.shared_runs import find_runs
from ngramdb.commands import counting
from ngramdb.errors import OptionError, check_whole
from ngramdb.models.live.texts import text_batches
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.models.texts import Text
from ngramdb.runtime.limits import MAX_SHARED_NGRAM
from ngramdb.store import catalogue
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session


def overlap(
    session: Session, entry: Entry, text: Text, options: counting.Overlap
) -> Iterator[pa.Table]:
    """A row for each document of the `text` and each length, or for each shared passage."""
    lengths = _checked_lengths(options.n)
    shortest, longest = min(lengths), max(lengths)
    entry.require_counts("overlap")
    if options.passages:
        entry.require_sentences("`passages`")
        if len(lengths) > 1:
            raise OptionError(
                f"`passages` takes one length. Give `n={shortest}`: its passages include the "
                "longer ones, and the column 'tokens' has each one's length."
            )
    if longest > entry.order:
        entry.require_sentences(f"overlap with `n` above {entry.order}")

    if options.passages and not isinstance(text, str):
        text.keeps_given_text = True
    batches = text_batches(session, entry, text)
    if entry.kind != TEXT:
        # Counts do not say which n-grams stood together, so each length is searched for.
        search_counts(session, entry, read_tested(session, entry, batches, lengths, longest))
        return with_fields(_shares(session, lengths, has_text=False))

    written = WrittenText(session, entry, isinstance(text, str)) if options.passages else None
    keep = written.add if written else None
    search_corpus(session, entry, read_tested(session, entry, batches, [shortest], longest, keep))
    is_itself = isinstance(text, str) and catalogue.get(session, text) == entry
    find_runs(session, shortest, is_itself=is_itself, thins_copies=options.passages)
    return with_fields(written.passages() if written else _shares(session, lengths, has_text=True))


def _checked_lengths(n: int | Sequence[int]) -> list[int]:
    """The distinct lengths that the caller gave, in ascending order."""
    given = list(n) if isinstance(n, Sequence | np.ndarray) and not isinstance(n, str) else [n]
    if not given:
        raise OptionError("`n` needs at least one length.")
    lengths = set()
    for length in given:
        check_whole("`n`", length, 1, MAX_SHARED_NGRAM)
        lengths.add(int(length))
    return sorted(lengths)


def _shares(session: Session, lengths: list[int], has_text: bool) -> Iterator[pa.Table]:
    """The command's rows, from the tables `tested`, `tested_units` and `runs`."""
    if has_text:
        # Runs may overlap. An n-gram counts for the first run that has its last token.
        found_in_runs = """SELECT number, n, sum(least(tokens - n + 1, new_tokens)) AS found,
            max(tokens) AS longest
            FROM (
            SELECT *, start + tokens - lag(start + tokens, 1, 0) OVER (ORDER BY start) AS new_tokens
            FROM runs
            )
            JOIN lengths ON tokens >= n
            GROUP BY number, n"""
    else:
        found_in_runs = """SELECT number, n, count(*) AS found, NULL AS longest
            FROM runs
            JOIN lengths ON tokens = n
            GROUP BY number, n"""
    # A document with no n-gram has each of its units looked for whole.
    return session.stream(
        f"""WITH lengths AS (SELECT unnest({lengths})::BIGINT AS n),
        sizes AS (
        SELECT number, n, sum(greatest(tokens - n + 1, 0)) AS ngrams, count(*) AS units
        FROM tested_units, lengths
        GROUP BY number, n
        ),
        in_runs AS (\n{found_in_runs}\n),
        whole_units AS (
        SELECT number, count(*) AS found, max(tokens) AS longest
        FROM tested_units
        SEMI JOIN runs USING (start, tokens)
        GROUP BY number
        ),
        totals AS (
        SELECT number, n, if(ngrams > 0, ngrams, units)::BIGINT AS ngrams,
        coalesce(if(ngrams > 0, in_runs.found, whole_units.found), 0)::BIGINT AS found,
        if(ngrams > 0, in_runs.longest, whole_units.longest) AS longest
        FROM sizes
        LEFT JOIN in_runs USING (number, n)
        LEFT JOIN whole_units USING (number)
        )
        SELECT document, coalesce(ngrams, 0) AS ngrams, coalesce(found, 0) AS found,
        totals.found / totals.ngrams AS share,
        {"coalesce(longest, 0)" if has_text else "NULL"}::BIGINT AS longest,
        n, fields AS "{FIELDS}"
        FROM tested
        CROSS JOIN lengths
        LEFT JOIN totals USING (number, n)
        ORDER BY number, n"""
    )
