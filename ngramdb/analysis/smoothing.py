"""Which of a trend's values are near enough to one another to be averaged."""

import logging
from typing import NamedTuple

from ngramdb.errors import OptionError
from ngramdb.store.connection.session import Session

log = logging.getLogger("ngramdb")


class Scale(NamedTuple):
    """A line on which values lie."""

    place: str  # SQL for where a `value` lies, or NULL if it is not of this kind.
    unit: str  # What a distance of 1 is called, if it has a name.

    def spelled(self, distance: float) -> str:
        """A distance with its unit, as in `7 days`."""
        plural = "s" if self.unit and distance != 1 else ""
        return f"{distance:,.10g} {self.unit}{plural}".strip()


_TEXT = "value::VARCHAR"
# Decimals, since 1.1 and 0.1 are more than 1 apart in floating point.
_NUMBERS = Scale(f"TRY_CAST({_TEXT} AS DECIMAL(38, 12))", "")
_MONTHS = Scale(f"date_diff('month', DATE '1970-01-01', try_strptime({_TEXT}, '%Y-%m'))", "month")
_DAYS = Scale(f"epoch(TRY_CAST({_TEXT} AS TIMESTAMP))::DECIMAL(38, 6) / 86400", "day")
# Dates that are written in digits alone, as 202112 and 20211231.
_YEAR_AND_MONTH = r"(1[5-9]|20)\d\d(0[1-9]|1[0-2])"
_DIGIT_MONTHS = Scale(
    f"""CASE WHEN regexp_full_match({_TEXT}, '{_YEAR_AND_MONTH}')
    THEN date_diff('month', DATE '1970-01-01', try_strptime({_TEXT}, '%Y%m')) END""",
    "month",
)
_DIGIT_DAYS = Scale(
    f"""CASE WHEN regexp_full_match({_TEXT}, '{_YEAR_AND_MONTH}[0-3][0-9]')
    THEN date_diff('day', DATE '1970-01-01', try_strptime({_TEXT}, '%Y%m%d')) END""",
    "day",
)
_DOCUMENTS = Scale("dense_rank() OVER (ORDER BY rank, value)", "document")


def scale_of(session: Session, field: str, values: str, smooth: int) -> Scale:
    """The scale that fits all of a relation's `value`s, which are those of `field`.

    Raises an error if none does, and warns if no two values are within `smooth` of each other.
    """
    if field == "document":
        return _DOCUMENTS
    distinct = f"(SELECT DISTINCT value FROM {values} WHERE value IS NOT NULL)"
    for scale in (_DIGIT_MONTHS, _DIGIT_DAYS):
        if session.value(f"SELECT bool_and({scale.place} IS NOT NULL) FROM {distinct}"):
            log.warning("'%s' was read as dates, so `smooth` is in %ss.", field, scale.unit)
            _warn_if_too_far_apart(session, scale, field, distinct, smooth)
            return scale
    misfits = []
    for scale in (_NUMBERS, _MONTHS, _DAYS):
        count, example = session.rows(
            f"SELECT count(*), min({_TEXT}) FROM {distinct} WHERE {scale.place} IS NULL"
        )[0]
        if not count:
            _warn_if_too_far_apart(session, scale, field, distinct, smooth)
            return scale
        misfits.append((count, example))
    raise OptionError(
        f"`smooth` needs values that have an order and a distance, but '{field}' has "
        f"'{min(misfits)[1]}'. Give `by` numbers or dates, or leave that value out with `where`."
    )


def _warn_if_too_far_apart(
    session: Session, scale: Scale, field: str, values: str, smooth: int
) -> None:
    nearest = session.value(
        f"""SELECT min(gap)::DOUBLE FROM (
        SELECT {scale.place} - lag({scale.place}) OVER (ORDER BY {scale.place}) AS gap FROM {values}
        )"""
    )
    if nearest is not None and nearest > smooth:
        log.warning(
            "Nothing was averaged: `smooth` reaches %s each way, and the nearest two values of "
            "'%s' are %s apart.",
            scale.spelled(smooth),
            field,
            scale.spelled(nearest),
        )
