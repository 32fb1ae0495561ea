"""Read dates whose months are named in other languages, as in `30. März 2018`.

dateparser knows the names, but takes a millisecond for each value. So it is shown one value of
each wording, such as `märz` or `lundi mars`, and SQL then respells all the others in English.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ngramdb.store.sql import literal

_ENGLISH = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_LANGUAGES_TRIED = 50  # The commonest. In rarer ones, words such as `no` are months.
MOST_WORDINGS = 300  # Twelve months with seven weekdays, in a few spellings.

_TIME = r"\d\d?[:h]\d\d.*"
_YEAR, _DAY = r"(?:1\d|2[01])\d\d", r"\d\d?"
# Around its words, such a date has a year and perhaps a day, and no other number. After a day,
# the year may have two digits.
_SHAPE = rf"\D*(?:{_DAY}\D+(?:{_YEAR}|\d\d)|{_YEAR}(?:\D+{_DAY})?)\D*"


class Example(NamedTuple):
    """A value, and the numbers that SQL would take for its year and its day."""

    value: str
    year: int
    day: int | None


def wording(text: str) -> str:
    """SQL for the words of a text that may be such a date, in lower case; or else NULL."""
    words = rf"trim(regexp_replace(lower({_without_time(text)}), '[^\pL\pM]+', ' ', 'g'))"
    has_shape = f"regexp_full_match({text}, '{_SHAPE}(?:{_TIME})?')"
    return f"CASE WHEN {has_shape} THEN nullif({words}, '') END"


def example(text: str) -> str:
    """SQL for the fields of an `Example`."""
    return f"{{'value': {text}, 'year': {_year(text)}::INT, 'day': TRY_CAST({_day(text)} AS INT)}}"


def in_english(text: str, months: Mapping[str, int]) -> str:
    """SQL for the text as in `30 Mar 2018 14:30`, if `months` has its wording; or else as it is."""
    names = " ".join(
        f"WHEN {literal(words)} THEN '{_ENGLISH.split()[month - 1]}'"
        for words, month in months.items()
    )
    time = f"regexp_replace(regexp_extract({text}, '{_TIME}'), '(?i) *(uhr|h)$', '')"
    time = rf"regexp_replace({time}, '^(\d+)h', '\1:')"
    date = f"{_day(text)} || ' ' || CASE {wording(text)} {names} END || ' ' || {_year(text)}"
    return f"coalesce(trim({date} || ' ' || {time}), {text})"


def months_of(examples: Mapping[str, Example], language: str) -> dict[str, int]:
    """The month that each wording names. One that names none, or may name two, is left out.

    `listopad` is November in Polish and October in Croatian. The corpus's own `language` decides
    that if it reads all the examples, and otherwise the languages that do.
    """
    from dateparser.data.languages_info import language_order

    def read_in(code: str) -> dict[str, int]:
        found = {words: _month(each, code) for words, each in examples.items()}
        return {words: month for words, month in found.items() if month}

    if language in language_order and len(own := read_in(language)) == len(examples):
        return own
    readings = [read_in(code) for code in language_order[:_LANGUAGES_TRIED]]
    readings = [each for each in readings if len(each) == len(examples)] or readings
    meanings = {words: {each[words] for each in readings if words in each} for words in examples}
    return {words: months.pop() for words, months in meanings.items() if len(months) == 1}


def _month(example: Example, language: str) -> int | None:
    found = _parser(language).get_date_data(example.value)
    date = found.date_obj
    if date is None or example.year not in (date.year, date.year % 100):
        return None
    day = date.day if found.period == "day" else None
    return int(date.month) if day == example.day else None


@cache
def _parser(language: str) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"]}
    return DateDataParser([language], settings=settings)


def _without_time(text: str) -> str:
    return f"regexp_replace({text}, '{_TIME}', '')"


def _year(text: str) -> str:
    last = rf"regexp_extract({_without_time(text)}, '{_YEAR}|\D\d\d\D*$')"
    return rf"regexp_extract({last}, '\d+')"


def _day(text: str) -> str:
    return rf"regexp_extract({_without_time(text)}, '(?:^|\D)({_DAY})(?:\D|$)', 1)"
