"""Find a file's earlier records among its present ones. Where there is doubt, there is no match."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from ngramdb.formats.metadata import Metadata
from ngramdb.formats.records.sheets import as_name

_DISTINCTIVE_TOKENS = 6  # A shorter text, such as "Yes.", may well be another record's too.
_LEAST_LIKENESS = 0.6  # The share of their words that a text and its edited form have in common.
_MOST_COMPARISONS = 10_000  # In one gap, where each old record is compared with each new one.


@dataclass(eq=False)
class Record:
    """A stored document that came from a table's row."""

    id: int
    name: str
    text: int | None  # Its fingerprint.
    tokens: int
    fields: Metadata
    sheet: dict[str, Metadata]

    @property
    def number(self) -> str | None:
        """Its place in its file, as its name gives it."""
        found = re.search(r":(\d+)(#\d+)?$", self.name)
        return found[1] if found else None

    def value(self, field: str) -> str:
        """Its value in a field, as a sheet's key is compared with it."""
        return as_name(self.fields.get(field))


def renumbered(old: list[Record], new: list[Record], fields: set[str]) -> set[str]:
    """The fields in which a value stood for one text and now stands for another, as a row's number.

    Such a field says nothing of which record is which.
    """
    old_by_text, new_by_text = _by_unique_text(old), _by_unique_text(new)
    pairs = [(old_by_text[text], new_by_text[text]) for text in old_by_text if text in new_by_text]
    found = set()
    for field in fields:
        before, now = {each.value(field) for each in old}, {each.value(field) for each in new}
        if len(before) < len(old):  # Its values are of groups, such as a speaker's records.
            continue
        changes = ((record.value(field), match.value(field)) for record, match in pairs)
        if any(was != became and (was in now or became in before) for was, became in changes):
            found.add(field)
    return found


def _by_unique_text(records: list[Record]) -> dict[int | None, Record]:
    uses = Counter(each.text for each in records)
    return {each.text: each for each in records if uses[each.text] == 1}


def matched_records(
    old: list[Record],
    new: list[Record],
    fields: list[str],
    words_of: Callable[[list[Record]], dict[int, set[int]]],
) -> dict[Record, Record]:
    """The new record for each old one that has one. The surest likenesses are tried first.

    Both lists are in their file's order. `fields` are those to compare, and `words_of` gives the
    words of some records, by their ids.
    """
    own = {each: json.dumps([each.fields.get(name) for name in fields]) for each in (*old, *new)}
    matches: dict[Record, Record] = {}

    def groups(likeness: Callable[[Record], Hashable]) -> list[tuple[list[Record], list[Record]]]:
        """The unmatched old and new records that are alike, where there are some of each."""
        found: dict[Hashable, tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
        matched = {*matches, *matches.values()}
        for side, records in enumerate((old, new)):
            for record in records:
                if record not in matched:
                    found[likeness(record)][side].append(record)
        return [(olds, news) for olds, news in found.values() if olds and news]

    def only_pairs(likeness: Callable[[Record], Hashable]) -> dict[Record, Record]:
        return {olds[0]: news[0] for olds, news in groups(likeness) if len(olds) == len(news) == 1}

    def content(record: Record) -> Hashable:
        return record.text, own[record]

    # Records that are unchanged, and then those with the same text and other fields.
    matches |= only_pairs(content)
    twins = groups(content)
    in_doubt = {each for olds, news in twins for each in (*olds, *news)}
    for record, match in only_pairs(lambda each: each.text).items():
        if record.tokens >= _DISTINCTIVE_TOKENS:
            matches[record] = match

    # Only their order or neighbours tell identical records apart, unless their values agree too.
    places = [matches[each].id for each in old if each in matches]
    is_in_order = places == sorted(places)
    for olds, news in twins:
        have_one_value = all(each.sheet == olds[0].sheet for each in olds)
        if have_one_value or (is_in_order and len(olds) == len(news)):
            matches.update(zip(olds, news, strict=False))
    for olds, news in _gaps(old, new, matches):
        if list(map(content, olds)) == list(map(content, news)):
            matches.update(zip(olds, news, strict=True))

    # Records that were edited.
    matched = {*matches, *matches.values()}
    left = [each for each in (*old, *new) if each not in matched and each not in in_doubt]
    words = words_of(left)

    def are_alike(record: Record, other: Record) -> bool:
        ours, theirs = words.get(record.id, set()), words.get(other.id, set())
        shared = 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
        return shared >= _LEAST_LIKENESS and (own[record] == own[other] or shared == 1)

    if fields:
        by_fields = only_pairs(lambda each: own[each])
        matches |= {
            record: match for record, match in by_fields.items() if are_alike(record, match)
        }
    for olds, news in _gaps(old, new, matches):
        if len(olds) * len(news) > _MOST_COMPARISONS:
            continue
        alike = [(record, other) for record in olds for other in news if are_alike(record, other)]
        uses = Counter(each for pair in alike for each in pair)
        matches |= {record: other for record, other in alike if uses[record] == uses[other] == 1}
    return matches


def _gaps(
    old: list[Record], new: list[Record], matches: dict[Record, Record]
) -> list[tuple[list[Record], list[Record]]]:
    """The runs of unmatched old and new records that lie between the same two neighbours."""
    new_runs = _runs(new, {match: match for match in matches.values()})
    between = {(before, after): run for before, run, after in new_runs}
    return [(run, between.get((before, after), [])) for before, run, after in _runs(old, matches)]


def _runs(
    records: list[Record], anchors: dict[Record, Record]
) -> Iterator[tuple[Record | None, list[Record], Record | None]]:
    """Each run of records that are not `anchors`, between what its two neighbours stand for."""
    before, run = None, []
    for record in records:
        if record not in anchors:
            run.append(record)
            continue
        if run:
            yield before, run, anchors[record]
        before, run = anchors[record], []
    if run:
        yield before, run, None
