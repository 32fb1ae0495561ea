"""`decade` and `century`: fields that a corpus has by way of its years or dates."""

import logging
from dataclasses import replace

from ngramdb.errors import OptionError
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import fields
from ngramdb.store.metadata.field_types import Field

log = logging.getLogger("ngramdb")

YEARS_IN = {"decade": 10, "century": 100}

# A year alone, or at the start of a date: 1953, -44, 1953.5, 1953-01, 1953-01-20 or 19530120.
_YEAR = r"^(-?\d{1,4})(?:\.\d+)?$|^(\d{4})(?:[-/]\d\d|(?:0[1-9]|1[0-2])(?:[0-3]\d)?$)"


def period(session: Session, entry: Entry, name: str) -> Field:
    """The field for one of `YEARS_IN`. Its value is the period's first year: 1950, or 1900."""
    column = _dating_column(session, entry, name)
    field = fields.typed(session, entry, [column])[column]
    if field.doubt:
        raise OptionError(field.doubt)
    written = field.shown if field.is_date else field.compared
    text = f"trim(({written})::VARCHAR)"
    digits = " || ".join(f"regexp_extract({text}, '{_YEAR}', {group})" for group in (1, 2))
    year = f"TRY_CAST({digits} AS INTEGER)"
    first_year = f"(floor({year} / {YEARS_IN[name]}) * {YEARS_IN[name]})::BIGINT"
    found = Field(field.key, first_year, first_year, field.source)

    both = fields.described(entry, {"period": found, "written": replace(field, compared=written)})
    count, example = session.rows(
        f"SELECT count(written), min(written::VARCHAR) FROM ({both}) WHERE period IS NULL"
    )[0]
    if count:
        log.warning(
            "No %s was found for %s of the documents, whose '%s' is no year or date, as in '%s'.",
            name,
            f"{count:,}",
            column,
            example,
        )
    return found


def _dating_column(session: Session, entry: Entry, name: str) -> str:
    """`year`, or else `date`, or else the only field of dates. Errors give the period's `name`."""
    columns = fields.keys(session, entry)
    for column in ("year", "date"):
        if column in columns:
            return column
    dates = [column for column, f in fields.typed(session, entry, columns).items() if f.is_date]
    if len(dates) == 1:
        return dates[0]
    if dates:
        cause, year = f"several fields of dates: {', '.join(dates)}", f"year({dates[0]})"
    else:
        cause, year = "no field 'year' or 'date', and none that holds dates", "FIELD"
    length = YEARS_IN[name]
    raise OptionError(
        f"'{name}' needs a year or a date, but corpus '{entry.name}' has {cause}.\n"
        f'Write it out, as in "{year} // {length} * {length}".'
    )
