"""SQL that reads one written value as a number or as a date.

Each expression has `VALUE` where the value's text goes. Its user replaces that with a column.
"""

from ngramdb.formats.metadata import LAST_SHORT_YEAR
from ngramdb.store.metadata.zones import KNOWN_ZONE
from ngramdb.store.sql import literal

VALUE = "$value"
_MISSING = r"(?i)\s*(|n/?a|nan|null|-|#n/a|#[a-z/0]+[!?])\s*"  # The last are spreadsheets' errors.
# The value, or NULL if it is one of those ways to write that there is none.
FILLED = f"if(regexp_full_match({VALUE}, '{_MISSING}'), NULL, {VALUE})"
# What may stand between groups of digits, besides a point or a comma.
_GAPS = r" '’\x{a0}\x{202f}\x{2009}"
_DAYS = ("%d %m %y", "%d %m %Y", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ["%b %Y", "%B %Y", "%m %Y"]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
ISO = r"^\d{4}-\d\d-\d\d($|[ T])"
_EAST_ASIAN_DAY = r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]"


def as_number(mark: str) -> str:
    """The value in plain digits, if it is a number with that decimal mark. 007 is a code."""
    separator = f"[{'.,'.replace(mark, '')}{_GAPS}]"
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d?\d?({separator}\d{{3}}){{1,4}}"
    if mark == ".":
        whole += r"|[1-9]\d?(,\d\d){1,5},\d{3}"  # As in India: 12,34,567.
    number = rf"[-−]?({whole})([{mark}]\d+)?([eE][-+]\d\d?\d?)?"
    return f"""CASE WHEN regexp_full_match(trim({VALUE}), {literal(number)})
        THEN translate(regexp_replace({VALUE}, {literal(separator)}, '', 'g'), ',−', '.-') END"""


def as_date(*, month_first: bool) -> str:
    """The value as a TIMESTAMP, if it is a date. A time is the clock's, without its zone."""
    text = f"trim({VALUE})"
    if month_first:  # With full stops between, the day always comes first.
        text = rf"regexp_replace({text}, '^(\d\d?)([-/])(\d\d?)\b', '\3\2\1')"
    for pattern, replacement in (
        (_EAST_ASIAN_DAY, r"\1 \2 \3 "),
        (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", ""),
        (r"(\d)(?:st|nd|rd|th)\b|\b(sep)t\b", r"\1\2"),
        (r"^([a-z]{3} \d\d?) (\S+:\S+) \S+ (\d{4})$", r"\1 \3 \2"),  # As tweets have them.
        (rf"(:\d\d)(?:\.\d+)?( [ap]m)?(?: ?(?:{KNOWN_ZONE}))?(?: \(.*\))?$", r"\1\2"),
        (r"[-/.,\s]+", " "),
    ):
        text = f"regexp_replace({text}, '{pattern}', '{replacement}', 'gi')"
    formats = [day + time for day in (*_DAYS, "%Y %m %d") for time in _TIMES] + _MONTHS
    numeric = r"\d\d?[-/]\d\d?[-/](\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
    named = r"\d\d?\w*[-. ]+[a-z]{3,9}[-., ]+(\d\d|\d{4})|[a-z]{3,9}\.? \d\d?\w*,? \d{4}"
    named += r"|([a-z]{3,9}\.? |\d\d?/)\d{4}$|[a-z]{3} \d\d?"
    shape = rf"(?i)^([a-z]+,? )?({numeric}|{named}|\d{{4}}[-/.]\d\d?[-/.]\d\d?)($|,? \d)"
    shape += f"|{_EAST_ASIAN_DAY}"
    date = f"try_strptime(trim({text}), {formats})"
    is_past = rf"year(d) > {LAST_SHORT_YEAR} AND NOT regexp_matches({VALUE}, '\d{{4}}')"
    date = f"list_transform([{date}], lambda d: if({is_past}, d - INTERVAL 100 YEAR, d))[1]"
    return f"""coalesce(
        CASE WHEN regexp_matches({VALUE}, '{ISO}') THEN TRY_CAST({VALUE} AS TIMESTAMP) END,
        CASE WHEN regexp_matches(trim({VALUE}), '{shape}') THEN {date} END
        )"""
