"""Choose a field's type from the evidence of its values, or say why they leave it in doubt."""

from dataclasses import dataclass, replace
from typing import Any

from ngramdb.store.metadata.readings import FILLED, VALUE, as_date, as_number
from ngramdb.store.metadata.zones import in_utc
from ngramdb.store.sql import identifier


@dataclass(frozen=True)
class Field:
    """SQL for a value as it is shown, and as it is compared and sorted."""

    key: str
    shown: str = VALUE
    compared: str = VALUE
    source: str = VALUE  # What those two read: the value, or it with its month in English.
    is_date: bool = False
    unread_date: str = ""  # In a field of text, a value that would not sort among ISO dates.
    doubt: str = ""  # Why its values cannot be put in order.
    is_ambiguous: bool = False  # Whether they cannot be told equal, either.
    needs_others: bool = False  # Whether some value is understood only beside the others.

    def as_shown(self) -> "Field":
        """The same field, compared as it is shown."""
        return replace(self, compared=self.shown)

    def as_time_text(self) -> "Field":
        """A date field, compared as text in one spelling: `2022-01-31 23:00:00`."""
        return replace(self, compared=f"({self.compared})::TIMESTAMP::VARCHAR")


def field_from(column: str, key: str, found: dict[str, Any]) -> Field:
    """The field with that `column` name and metadata `key`, from its row of `evidence_query`."""
    if found["all_booleans"]:
        return _cast(key, FILLED, "BOOLEAN")
    if found["numbers"] == found["filled"]:
        return _numbers(column, key, found)
    if found["dates"] == found["filled"]:
        return _dates(column, key, found)
    sorts_as_text = found["dates"] == found["iso"] and not found["has_zones"]
    if not sorts_as_text and 2 * found["dates"] >= found["filled"]:
        doubt = (
            f"field '{column}' holds dates, but also '{found['no_date']}', so it has no order.\n"
            "Correct that value or leave it empty, and ingest the file again."
        )
        return Field(key, doubt=doubt)
    if 2 * (found["dates"] + found["like_days"]) >= found["filled"] and found["like_days"]:
        return Field(key, doubt=unread_date(column, found["not_iso"]))
    if found["not_iso"] is None:  # Years or months, among which `NA` is no value.
        return Field(key, compared=FILLED)
    return Field(key, unread_date=found["not_iso"])


def unread_date(column: str, value: str) -> str:
    """The message for a field that is to be put in the order of time, but has such a value."""
    return (
        f"field '{column}' holds '{value}', which cannot be read as a date, so it has no order in "
        "time.\nWrite it as in 2022-01-31 or leave it empty, and ingest the file again. To compare "
        f"it as text, write {identifier(column)}::TEXT."
    )


def _cast(key: str, text: str, kind: str) -> Field:
    value = f"TRY_CAST({text} AS {kind})"
    return Field(key, value, value)


def _numbers(column: str, key: str, found: dict[str, Any]) -> Field:
    by_comma = found["needs_comma"] and not found["needs_point"]
    is_settled = found["needs_point"] != found["needs_comma"]
    unsure = found["two_numbers"] if found["needs_comma"] else found["with_comma"]
    if found["with_zeros"] and found["has_bare"]:  # No one writes both 1.500 and 950 for decimals.
        unsure = unsure or found["with_zeros"]
    if unsure and not is_settled:
        doubt = (
            f"field '{column}' holds '{unsure}', which may have a decimal mark or a thousands "
            f"separator.\nSay which, as in replace({identifier(column)}, ',', '')::DOUBLE, or save "
            "the numbers with a decimal point and no separator, and ingest the file again."
        )
        return Field(key, doubt=doubt, is_ambiguous=True)
    marks = (",", ".") if by_comma else (".", ",")
    readings = [as_number(mark) for mark in marks]
    digits = FILLED if found["no_strings"] else f"coalesce({', '.join(readings)}, {FILLED})"
    is_whole = found["whole_by_comma" if by_comma else "whole_by_point"]
    whole_kind = "BIGINT" if found["fits"] else "HUGEINT"
    kind = whole_kind if is_whole else "DOUBLE"
    return replace(_cast(key, digits, kind), needs_others=bool(found["two_numbers"]))


def _dates(column: str, key: str, found: dict[str, Any]) -> Field:
    by_dmy, by_mdy = (found[order] == found["filled"] for order in ("by_dmy", "by_mdy"))
    if (by_dmy and by_mdy and found["two_dates"]) or not (by_dmy or by_mdy):
        doubt = (
            f"field '{column}' holds dates such as '{found['two_dates'] or found['not_dmy']}', and "
            "its values do not tell whether the day or the month comes first.\n"
            "Ingest the files again with `dates='dmy'` or `dates='mdy'`."
        )
        return Field(key, doubt=doubt, is_ambiguous=True)
    if found["unknown_zone"]:
        doubt = (
            f"field '{column}' has times in the zone '{found['unknown_zone'].upper()}', which is "
            "not known, so it has no order.\nWrite the zone as an offset, such as +05:30, and "
            "ingest the file again."
        )
        return Field(key, doubt=doubt)
    date = as_date(month_first=not by_dmy)
    if found["has_zones"]:
        date = in_utc(date, VALUE)
        shown = f"replace({date}::VARCHAR, ' ', 'T') || 'Z'"
    else:
        date += "::DATE" if found["whole_days"] else "::TIMESTAMP"
        shown = FILLED if found["iso"] == found["filled"] else f"{date}::VARCHAR"
    return Field(key, shown, date, is_date=True, needs_others=bool(found["two_dates"]))
