"""Keyword-in-context lines. SQL finds and sorts the hits; the written text is cut around them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import regex

from ngramdb.cleaning import clean_text
from ngramdb.errors import InputError, check_choice, check_whole
from ngramdb.expressions import Expression
from ngramdb.store import selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import END, START
from ngramdb.store.ngrams import occurrences
from ngramdb.store.session import Session
from ngramdb.store.sql import limit_clause
from ngramdb.store.tables import DOCUMENTS, SENTENCES, WORDS
from ngramdb.store.vocabulary import spellings
from ngramdb.tokenizers.alignment import written_spans
from ngramdb.tokenizers.queries import pattern_slots
from ngramdb.tokenizers.settings import Settings

_SORTS = ("position", "left", "right")
_SORTED_WORDS = 3
_NEIGHBOURS = 3  # How many sentences on each side may fill the width.
_HITS_AT_ONCE = 20_000
_FEW_IDS = 8
_ADVICE = "With `regex`, each part between spaces matches one whole token."
_SCHEMA = pa.schema([(name, pa.string()) for name in ("document", "left", "match", "right")])


@dataclass(frozen=True)
class Search:
    phrase: str
    is_regex: bool
    case_sensitive: bool
    where: str | None
    sort: str
    limit: int | None
    width: int


def concordance(session: Session, entry: Entry, search: Search) -> Iterator[pa.Table]:
    entry.require_sentences("concordance")
    check_whole("`width`", search.width, 0, 100_000)
    check_choice("`sort`", search.sort, _SORTS)
    cut = limit_clause(search.limit)
    folded, as_written = (
        _patterns(search.phrase, replace(entry.settings, lowercase=lowercase), search.is_regex)
        for lowercase in (True, False)
    )
    vocabulary = spellings(session, WORDS.of(entry))
    slots = [_ids_of(pattern, search.is_regex, vocabulary, entry.settings) for pattern in folded]
    words = vocabulary.to_pylist()
    documents = selection.matching(session, entry, search.where)
    # Case is known only from the written text, so such hits are sifted, and cut, afterwards.
    exact = (
        [Expression(pattern, _ADVICE).matches for pattern in as_written]
        if search.case_sensitive
        else None
    )
    hits = _find(session, entry, slots, search.sort, documents, "" if exact else cut)

    left_to_give = search.limit or hits
    for first in range(0, max(hits, 1), _HITS_AT_ONCE):
        lines = list(_lines(session, entry, words, first, len(slots), search.width, exact))
        yield pa.Table.from_pylist(lines[:left_to_give], _SCHEMA)
        left_to_give -= len(lines)
        if left_to_give <= 0:
            break


def _patterns(phrase: str, settings: Settings, is_regex: bool) -> list[str]:
    """A regular expression for each token."""
    if not is_regex:
        slots = pattern_slots(phrase, settings)
        return [regex.escape(text) + ".*" * is_prefix for text, is_prefix in slots]
    patterns = clean_text(phrase).split()
    if not patterns:
        raise InputError("the pattern is empty.")
    return patterns


def _ids_of(pattern: str, is_regex: bool, words: pa.Array, settings: Settings) -> list[int] | None:
    """The ids that a pattern matches, whatever their case; None for any word."""
    if pattern == ".*":
        return None
    for id, marker in zip((START, END), settings.markers, strict=True):
        if pattern == regex.escape(marker):
            return [id]
    matches = Expression(pattern, _ADVICE, ignore_case=True).matches
    # A typed word's first letters rule most of the vocabulary out at once.
    start = "" if is_regex else regex.split("[^a-z]", pattern)[0]
    may_match = pc.starts_with(pc.ascii_lower(words), start)
    ids = pc.indices_nonzero(pc.or_(may_match, pc.invert(pc.string_is_ascii(words))))
    found = zip(ids.to_pylist(), words.take(ids).to_pylist(), strict=True)
    return [id for id, word in found if matches(word.lower()) and word and id > END]


def _find(
    session: Session,
    entry: Entry,
    slots: list[list[int] | None],
    sort: str,
    documents: str | None,
    limit: str,
) -> int:
    """Put the hits, numbered in their order, into the table `hits`, and count them."""
    margin = _SORTED_WORDS if sort != "position" else 0
    n = len(slots) + 2 * margin
    conditions, tables = [], {}
    for index, ids in enumerate(slots):
        column = f"w{n - 1 - margin - index}"
        if ids is None:
            conditions.append(f"{column} > {END}")
        else:
            tables[f"slot_{index}"] = pa.table({"id": pa.array(ids, pa.int32())})
            conditions.append(f"{column} IN (SELECT id FROM slot_{index})")
    condition = selection.in_selection(documents)
    few = [ids for ids in slots if ids and len(ids) <= _FEW_IDS and ids[0] > END]
    if few:
        condition += f" AND ({' OR '.join(f'list_contains(ids, {id})' for id in max(few))})"

    nearest_first = range(n - margin, n) if sort == "left" else range(margin - 1, -1, -1)
    joins = "".join(
        f"\nLEFT JOIN {WORDS.of(entry)} k{i} ON k{i}.id = w{i} AND k{i}.id > {END}"
        for i in nearest_first
    )
    keys = "".join(f"lower(k{i}.word) NULLS FIRST, " for i in nearest_first)
    markers = any(ids in ([START], [END]) for ids in slots)
    places = occurrences(entry, n, markers=markers, margin=margin, condition=condition)
    session.temporary(
        "hits",
        f"""SELECT row_number() OVER () - 1 AS hit, *
        FROM (
        SELECT document, position, place + {margin} AS place
        FROM (\n{places}\n){joins}
        WHERE {" AND ".join(conditions)}
        ORDER BY {keys}document, position, place {limit}
        )""",
        **tables,
    )
    return int(session.value("SELECT count(*) FROM hits"))


def _lines(
    session: Session,
    entry: Entry,
    words: list[str],
    first: int,
    length: int,
    width: int,
    exact: list[Any] | None,
) -> Iterator[dict[str, str]]:
    some = f"(FROM hits WHERE hit >= {first} AND hit < {first + _HITS_AT_ONCE})"
    # Under `lines`, one line says nothing about the next.
    reach = _NEIGHBOURS if entry.settings.sentences in ("auto", "prose") else 0
    sentences = {
        (document, position): (text or " ".join(words[id] for id in ids), ids)
        for document, position, text, ids in session.rows(
            f"""SELECT document, position, text, ids
            FROM {SENTENCES.of(entry)}
            SEMI JOIN (
            SELECT document, position + unnest(range({-reach}, {reach + 1})) AS position FROM {some}
            ) USING (document, position)"""
        )
    }
    spans: dict[tuple[int, int], list[Any]] = {}
    for name, document, position, place in session.rows(
        f"""SELECT name, document, position, place
        FROM {some}
        JOIN {DOCUMENTS.of(entry)} ON id = document
        ORDER BY hit"""
    ):
        text, ids = sentences[document, position]
        if (document, position) not in spans:
            spans[document, position] = written_spans(
                text, [words[id] for id in ids], entry.settings.rules
            )
        found = spans[document, position][max(place, 0) : place + length]
        if exact and not all(
            matches(token)
            for matches, (token, _, _) in zip(exact[place < 0 :], found, strict=False)
        ):
            continue
        start, end = (found[0][1], found[-1][2]) if found else (len(text) * (place > 0),) * 2
        before, after = (
            " ".join(sentences.get((document, position + step), ("",))[0] for step in steps)
            for steps in (range(-reach, 0), range(1, reach + 1))
        )
        left = f"{before} {text[max(0, start - width - 1) : start]}".rstrip()
        right = f"{text[end : end + width + 1]} {after}".lstrip()
        yield {
            "document": name,
            "left": left[max(0, len(left) - width) :].lstrip(),
            "match": text[start:end],
            "right": right[:width].rstrip(),
        }
