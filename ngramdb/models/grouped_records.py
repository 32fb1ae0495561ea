"""Score consecutive records as one text, and give each record the scores of its own words.

`GroupedInput` joins each group's records and keeps them. The joined texts are scored word by word,
as any text is. `record_rows` then finds the record that each word came from.
"""

import json
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate, count, groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.commands.modelling import Score
from ngramdb.errors import InputError, OptionError, did_you_mean
from ngramdb.formats.metadata import field_name
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.models.scoring import unit_rows
from ngramdb.models.source import Source
from ngramdb.models.texts import Text
from ngramdb.runtime.arrays import as_numpy, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_LINE_BYTES
from ngramdb.text.input import Input
from ngramdb.text.passages import Passages
from ngramdb.text.settings import Settings

NEEDS_RECORDS = "`group_by` needs records with fields, such as a CSV file's rows or a DataFrame's."


class Record(NamedTuple):
    """One row of the input."""

    name: str
    text: str
    fields: str  # As JSON.


class Group(NamedTuple):
    """Consecutive records, and the text that they make with a space between each two."""

    number: int  # From 0. In digits, it is the text's name as a document.
    records: list[Record]
    text: str


@dataclass(eq=False, kw_only=True)
class GroupedInput(Input):
    """Records, read as one text for as long as the fields in `group_by` keep their values."""

    group_by: str | Sequence[str] = ()
    # The thread that reads adds each group here, and `record_rows` takes it when it is scored.
    waiting: deque[Group] = field(default_factory=deque)

    def passages(
        self, files: Iterable[File], settings: Settings, whole: bool, limits_tokens: bool = True
    ) -> Iterator[Passages]:
        """A passage for each group. A group ends where its file does."""
        given = [self.group_by] if isinstance(self.group_by, str) else self.group_by
        names = [field_name(name) for name in given]
        group_numbers, record_numbers = count(), count(1)
        for one_file in [[file] for file in files] or [[]]:
            passages = super().passages(one_file, settings, whole, limits_tokens)
            records = _records(passages, record_numbers)
            for _, members in groupby(records, lambda record: _values(record, names)):
                group = _group(next(group_numbers), members)
                self.waiting.append(group)
                yield Passages([group.text], [str(group.number)], ["{}"], are_records=True)


def score_groups(source: Source, text: Text, options: Score) -> Iterator[pa.Table]:
    """A row for each of the `text`'s records, as the model of `source` scores it in its group."""
    if isinstance(text, str):
        raise OptionError(f"{NEEDS_RECORDS} It cannot be used with `on`.")
    if options.per in ("token", "line"):
        raise OptionError(f"`group_by` gives a row for each record, so not `per='{options.per}'`.")
    reading = {each.name: getattr(text, each.name) for each in fields(text) if each.init}
    grouped = GroupedInput(**reading, group_by=options.group_by)
    batches = source.batches(grouped)
    model, cache = source.without_cache.model(), source.recipe.cache
    words = unit_rows(model, batches, replace(options, per="word"), cache)
    return with_fields(record_rows(words, grouped.waiting))


def _records(passages: Iterable[Passages], numbers: Iterator[int]) -> Iterator[Record]:
    """The records of the `passages`. One from no file is named by the next of the `numbers`."""
    for each in passages:
        if each.are_annotated:
            raise OptionError("`group_by` needs records of plain text, with no tags.")
        if not each.are_records:
            raise OptionError(NEEDS_RECORDS)
        for name, text, metadata in zip(each.names, each.texts, each.metadata, strict=True):
            number = next(numbers)
            yield Record(name or f"text-{number}", text, metadata)


def _values(record: Record, names: list[str]) -> list[Any]:
    """A record's values of the fields with those `names`, each of which it must have."""
    values = json.loads(record.fields)
    for name in names:
        if values.get(name) in (None, ""):
            others = [other for other in values if other != name]
            raise InputError(
                f"record '{record.name}' has no value of '{name}', which `group_by` needs in every "
                f"record.{did_you_mean(name, others)}\n"
                f"Its other fields are: {', '.join(others) or 'none'}."
            )
    return [values[name] for name in names]


def _group(number: int, members: Iterable[Record]) -> Group:
    """The group that the `members` make. A line break in a record is read as a space."""
    records, size = [], 0
    for record in members:
        records.append(record)
        size += len(record.text) + len(record.fields)
        if size > MAX_LINE_BYTES:
            raise InputError(
                f"the group that begins at '{records[0].name}' is longer than the limit of "
                f"{MAX_LINE_BYTES >> 20} MiB. Give `group_by` a field that makes smaller groups."
            )
    return Group(number, records, " ".join(each.text for each in records).replace("\n", " "))


def record_rows(word_rows: Iterable[pa.Table], waiting: deque[Group]) -> Iterator[pa.Table]:
    """A row for each record of the `waiting` groups, given a row for each word of their texts.

    A batch's last group is held back, since its words may go on in the next.
    """
    held = None
    for words in word_rows:
        words = words.drop_columns([FIELDS] if FIELDS in words.column_names else [])
        held = words if held is None else pa.concat_tables([held, words])
        if not len(held):
            continue
        numbers = as_numpy(held["document"].cast(pa.int64()))
        ended = []
        while waiting[0].number < numbers[-1]:
            ended.append(waiting.popleft())
        if ended:
            cut = int(numbers.searchsorted(numbers[-1]))
            yield _by_record(held[:cut], ended)
            held = held[cut:]
    if held is not None:
        yield _by_record(held, list(waiting))


def _owners(words: pa.Table, groups: list[Group]) -> list[int]:
    """For each of the `words`, the number of its record among all those of the `groups`."""
    numbers, written = as_numpy(words["document"].cast(pa.int64())), words["written"].to_pylist()
    edges = numbers.searchsorted([group.number for group in groups], "right").tolist()
    owners, earlier_records = [], 0
    for group, first, last in zip(groups, [0, *edges], edges, strict=False):
        ends = list(accumulate(len(record.text) + 1 for record in group.records))
        place = 0
        # Words are sought, not counted: a sentence with no token has no rows, nor has a marker.
        for word in written[first:last]:
            place = group.text.index(word, place)
            owners.append(earlier_records + bisect_right(ends, place))
            place += len(word)
        earlier_records += len(group.records)
    return owners


def _by_record(words: pa.Table, groups: list[Group]) -> pa.Table:
    """The rows of the `words`, combined into one for each record of the `groups`."""
    records = [record for group in groups for record in group.records]
    owned = words.append_column("record", pa.array(_owners(words, groups), pa.int64()))
    # Each of these passes over the empty values of a word that has no token.
    ways = {
        "sentence_id": "first",
        "position": "first",
        "token": "list",
        "log10": "sum",
        "matched": "first",
        "oov": "any",
        "bits": "sum",
        "start": "first",
        "end": "last",
    }
    if "entropy" in words.column_names:
        ways["entropy"] = "last"
    combined = owned.group_by("record", use_threads=False).aggregate(
        [*ways.items(), ("sentence_id", "last")]
    )
    combined = combined.take(pc.index_in(np.arange(len(records)), combined["record"]))

    columns = {name: combined[f"{name}_{way}"] for name, way in ways.items()}
    tokens = [" ".join(filter(None, each or ())) for each in columns["token"].to_pylist()]
    is_in_one_sentence = pc.equal(columns["sentence_id"], combined["sentence_id_last"])
    columns |= {
        "token": strings(tokens),
        "probability": pc.power(10.0, columns["log10"]),
        "document": strings([record.name for record in records]),
        "written": strings([record.text for record in records]),
        "end": pc.if_else(is_in_one_sentence, columns["end"], None),
        FIELDS: strings([record.fields for record in records]),
    }
    return pa.table({name: columns[name] for name in [*words.column_names, FIELDS]})
