"""A record's weight: the whole number of copies that it stands for, however it was saved."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ngramdb.errors import InputError
from ngramdb.runtime.limits import MAX_WEIGHTED_TOKENS

_PLAIN = re.compile(r"[0-9]{1,18}")
_DECIMAL = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_DECIMAL_COMMA = re.compile(r"[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})")
# Digits in groups, as in 1,234.0 or 1 234,0 or 1.234.567. India writes 12,34,567.
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<gap>[,.'’_ \xa0\u2009\u202f])(?:[0-9]{2,3}(?P=gap))*[0-9]{3})"
    r"(?:(?!(?P=gap))[.,](?P<fraction>[0-9]+))?"
)
# 1.000 is one in English and a thousand in German.
_POINT_OR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
# Excel saves a number of twelve digits or more to CSV as it shows it, in six digits.
_ROUNDED_BY_EXCEL = re.compile(r"[1-9][.,][0-9]{4,5}E\+1[1-9]")
_HIGHEST_EXACT_FLOAT = 2**53
_CHARACTERS_QUOTED = 40


def weights_of(values: Sequence[Any], column: str, origins: Sequence[str]) -> list[int]:
    """The weight in each of the `values` of a `column`. `origins` name the records, for errors."""
    types = set(map(type, values))
    if types == {int} and min(values) >= 0 and max(values) <= MAX_WEIGHTED_TOKENS:
        return list(values)
    if types == {str} and all(map(_PLAIN.fullmatch, values)):
        return list(map(int, values))
    weights = []
    for value, origin in zip(values, origins, strict=True):
        try:
            weights.append(_weight(value))
        except ValueError as problem:
            raise InputError(f"{origin}: the weight in '{column}' {problem}") from None
    return weights


def _weight(value: Any) -> int:
    """One weight. A ValueError says what is wrong with it, as the end of a sentence."""
    if isinstance(value, str):
        value = value.strip()
    elif hasattr(value, "tolist"):  # One of NumPy's numbers.
        value = value.tolist()
    if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
        raise ValueError("is missing. Give 0 for a record that is not to count.")
    number = _spelled_number(value) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal):
        raise ValueError(f"is {_quoted(value)}, which is not a number.")
    if number < 0:
        raise ValueError(f"is {_quoted(value)}, which is negative.")
    if number > MAX_WEIGHTED_TOKENS:
        raise ValueError(f"is past the limit of {MAX_WEIGHTED_TOKENS:,}.")
    if number != int(number):
        raise ValueError(
            f"is {_quoted(value)}, which is not a whole number. Scale the weights and round them."
        )
    if isinstance(number, float) and number > _HIGHEST_EXACT_FLOAT:
        raise ValueError(f"is {value}, which is too large to be exact as a float. Give an integer.")
    return int(number)


def _spelled_number(cell: str) -> Decimal | None:
    """The number that a `cell` spells, if any. One that can be read in two ways is a ValueError.

    1,234 has one reading, since it would be no weight if its comma began a fraction.
    """
    if _POINT_OR_THOUSANDS.fullmatch(cell.removeprefix("+")):
        raise ValueError(
            f"is '{cell}', whose point may mark thousands or begin a fraction. "
            "Save the weights as whole numbers, in digits alone."
        )
    if _ROUNDED_BY_EXCEL.fullmatch(cell):
        raise ValueError(
            f"is '{cell}', which a spreadsheet has rounded. Give the column a format that shows "
            "every digit and save it again, or ingest the workbook."
        )
    sign, digits = (cell[0], cell[1:]) if cell[0] in "+-" else ("", cell)
    if grouped := _GROUPED.fullmatch(digits):
        digits = f"{grouped['whole'].replace(grouped['gap'], '')}.{grouped['fraction'] or 0}"
    elif _DECIMAL_COMMA.fullmatch(digits):
        digits = digits.replace(",", ".")
    return Decimal(sign + digits) if _DECIMAL.fullmatch(digits) else None


def _quoted(value: Any) -> str:
    return repr(str(value)[:_CHARACTERS_QUOTED])
