"""Count the two sides that `keywords` compares, under keys that mean the same on both."""

from typing import NamedTuple, TypeAlias

from ngramdb.analysis.forms import forms_of
from ngramdb.commands import counting
from ngramdb.errors import CorpusError, OptionError, check_whole
from ngramdb.search.counts import is_in_ngrams, ngram_condition
from ngramdb.search.pattern import Pattern
from ngramdb.store import ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import joint_vocabulary

# For each side, a table of its documents, or None for all of them.
Selections: TypeAlias = tuple[str | None, str | None]


class Side(NamedTuple):
    """One of the two bodies of text."""

    counts: str  # A table of each key and its `count`.
    places: str  # A query for the key and the `document` of each use.
    size: int  # What the counts are shares of, whether or not a pattern chose among them.


class Sides(NamedTuple):
    """Both bodies of text, and what their keys mean."""

    ours: Side
    theirs: Side
    n: int  # How many columns a key has.
    vocabulary: str  # The `word` for each `id` in a key.
    pattern: Pattern | None  # The option `match`, bound to our corpus.
    has_forms: bool = False  # Whether an id stands for a whole form, and not for a token.


def counts_of_both(
    session: Session,
    corpora: tuple[Entry, Entry],
    selections: Selections,
    options: counting.Keywords,
) -> Sides:
    """The n-grams of the selected documents of two corpora, or the forms that `match` takes."""
    if options.match is None:
        return _ngrams(session, corpora, selections, 1 if options.n is None else options.n, [])
    patterns = [
        Pattern.of(session, corpus, options.match, literal=options.literal, cql=options.cql)
        for corpus in corpora
    ]
    is_fixed = all(pattern.is_fixed for pattern in patterns)
    lengths = {length for pattern in patterns for length in pattern.lengths}
    if options.n is not None:
        check_whole("`n`", options.n, 1)
        if is_fixed and options.n not in lengths:
            raise OptionError(
                f"`n` is {options.n}, but `match` '{patterns[0].label}' has {min(lengths)} tokens."
            )
    has_one_length = is_fixed and len(lengths) == 1
    n = min(lengths) if has_one_length else options.n
    if all(corpus.kind == TEXT for corpus in corpora):
        is_counted = all(
            is_in_ngrams(each) and max(lengths) <= each.entry.order for each in patterns
        )
        if not (has_one_length and is_counted):
            return _forms(session, patterns, selections, options.n, n if is_fixed else None)
    elif not (is_fixed and all(map(is_in_ngrams, patterns))):
        raise OptionError("one corpus has only counts, so `match` must be plain n-grams.")
    if n is None or any(n not in pattern.lengths for pattern in patterns):
        raise OptionError(
            f"`match` '{patterns[0].label}' has parts of different lengths. Choose one with `n`."
        )
    return _ngrams(session, corpora, selections, n, patterns)


def _ngrams(
    session: Session,
    corpora: tuple[Entry, Entry],
    selections: Selections,
    n: int,
    patterns: list[Pattern],
) -> Sides:
    """The n-grams that fit each side's pattern, or all of them if there are no `patterns`."""
    for corpus in corpora:
        corpus.require_order("`n`", n)
    same = corpora[0] == corpora[1]
    vocabulary = WORDS.of(corpora[0]) if same else joint_vocabulary(session, corpora)
    markers = any(pattern.has_markers for pattern in patterns)

    def in_joint_ids(rows: str, side: int, kept: str) -> str:
        """The rows of one side, with ids that both corpora share, and the column `kept`."""
        if same:
            return rows
        ids = columns(f"{w}_joint.id AS {w}" for w in key(n))
        joins = "".join(
            f"\nJOIN {vocabulary} {w}_joint ON {w}_joint.id_{side} = own.{w}" for w in key(n)
        )
        return f"SELECT {ids}, {kept}\nFROM (\n{rows}\n) own{joins}"

    sides = []
    for side, (corpus, documents) in enumerate(zip(corpora, selections, strict=True)):
        counted = ngrams.counted(corpus, n, markers=markers, documents=documents)
        fitting = counted
        if patterns:
            fitting = f"FROM (\n{counted}\n) WHERE {ngram_condition(patterns[side], n)}"
        counts = session.temporary(f"side_{side}", in_joint_ids(fitting, side, "count"))
        if not patterns:
            total = f"(SELECT sum(count) FROM {counts})"
        elif corpus.kind == TEXT:
            total = ngrams.total(corpus, n, markers, documents)
        else:
            total = f"(SELECT sum(count) FROM (\n{counted}\n))"
        chosen = selection.in_selection(documents)
        uses = ngrams.occurrences(corpus, n, markers=markers, condition=chosen)
        size = _size(session, total, corpus, documents, n)
        sides.append(Side(counts, in_joint_ids(uses, side, "document"), size))
    return Sides(sides[0], sides[1], n, vocabulary, patterns[0] if patterns else None)


def _forms(
    session: Session,
    patterns: list[Pattern],
    selections: Selections,
    n: int | None,
    length: int | None,
) -> Sides:
    """The forms of the patterns' hits; only those of `n` tokens, if that is given.

    If all matches have one `length`, a side's size is its n-grams of that length. If not, it is
    its tokens.
    """
    sides = []
    for side, (pattern, documents) in enumerate(zip(patterns, selections, strict=True)):
        markers = length is not None and pattern.has_markers
        total = ngrams.total(pattern.entry, length or 1, markers, documents)
        size = _size(session, total, pattern.entry, documents, length or 1)
        # Each side numbers its forms in its own way, so they are kept by their text.
        forms = forms_of(pattern, documents, n)
        uses = session.temporary(
            f"uses_{side}",
            f"SELECT word, document FROM ({forms.places}) JOIN {forms.vocabulary} ON id = w0",
        )
        places = f"SELECT id AS w0, document FROM {uses} JOIN joint_forms USING (word)"
        sides.append(Side(f"side_{side}", places, size))
    vocabulary = session.temporary(
        "joint_forms",
        f"""SELECT (row_number() OVER () + {FIRST_WORD})::INTEGER AS id, word
        FROM (SELECT word FROM uses_0 UNION SELECT word FROM uses_1)""",
    )
    for each in sides:
        counted = f"SELECT w0, count(*) AS count FROM ({each.places}) GROUP BY w0"
        session.temporary(each.counts, counted)
    return Sides(sides[0], sides[1], 1, vocabulary, patterns[0], has_forms=True)


def _size(session: Session, total: str, corpus: Entry, documents: str | None, n: int) -> int:
    """The value of the expression `total`. A side with nothing in it is refused."""
    size = session.value(f"SELECT {total}")
    if not size:
        which = "the chosen documents of " if documents else ""
        raise CorpusError(f"there are no {n}-grams in {which}corpus '{corpus.name}'.")
    return int(size)
