"""Times in metadata are compared as instants, whatever their zones and the machine's."""

import json
import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pandas as pd
import pytest

import ngramdb
from ngramdb import OptionError

SPELLINGS = {
    "iso": datetime.isoformat,
    "python": str,
    "mail": format_datetime,
    "tweet": lambda time: time.strftime("%a %b %d %H:%M:%S %z %Y"),
    "american": lambda time: time.strftime("%B %d, %Y %I:%M %p GMT%z"),
}


def timed(db, times):
    frame = pd.DataFrame({"text": "a", "n": range(len(times)), "time": times})
    return db.ingest("c", frame=frame)


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
def test_times_compare_and_sort_as_pythons_do(db, spelled):
    draw = random.Random(1)
    zones = [timezone(timedelta(minutes=each)) for each in (0, 60, -300, 330, -210, 780)]
    start = datetime(2021, 12, 31, tzinfo=UTC)
    times = [
        (start + timedelta(hours=draw.randrange(48))).astimezone(draw.choice(zones))
        for _ in range(40)
    ]
    corpus = timed(db, list(map(spelled, times)))

    def chosen(where):
        return list(corpus.documents(where=where).n)

    for edge in times[:3]:
        later = [n for n, time in enumerate(times) if time >= edge]
        assert chosen(f"time >= '{edge.isoformat()}'") == later
        assert chosen(f"time >= '{edge}' AND time LIKE '202%'") == later
        assert chosen(f"time >= TIMESTAMPTZ '{edge}'") == later
    in_2022 = [n for n, time in enumerate(times) if time.astimezone(UTC).year == 2022]
    assert chosen("year(time) = 2022") == chosen("time >= '2022'") == in_2022
    trend = corpus.trend("a", by="time")
    assert list(map(datetime.fromisoformat, trend.time)) == sorted(set(times))
    assert list(trend["count"]) == [times.count(time) for time in sorted(set(times))]


def test_a_zone_may_have_a_name_and_a_time_without_one_is_in_utc(db):
    times = [
        "13 Jan 2022 07:00 EST",
        "2022-01-13 13:00:00 CET",
        "2022-01-13 12:00",
        "2022-01-13T12:00Z",
    ]
    assert list(timed(db, times).documents().time) == ["2022-01-13T12:00:00Z"] * 4


def test_a_condition_with_a_zone_applies_to_times_that_have_none(db):
    corpus = timed(db, ["2022-01-13T10:00:00Z", "2022-01-13T12:00:00Z"])
    assert list(corpus.documents(where="time > '2022-01-13 13:00+02:00'").n) == [1]


def test_times_in_an_unknown_zone_have_no_order(db):
    corpus = timed(db, ["2022-01-13 10:00:00 IST", "2022-01-13 09:00:00 UTC"])
    with pytest.raises(OptionError, match="IST"):
        corpus.documents(where="time > '2022-01-13'")


def test_the_machines_zone_changes_no_answer():
    with ngramdb.connect("ngramdb.duckdb") as db:
        db.ingest("c", texts="a", meta={"time": "2021-12-31 23:00:00", "unix": 1640991600})
    where, by = "time = TIMESTAMPTZ '2021-12-31 23:00:00Z'", "year(to_timestamp(unix)) AS year"
    command = ["trend", "c", "a", "--where", where, "--by", by, "--format", "json"]
    done = subprocess.run(
        [sys.executable, "-m", "ngramdb", *command],
        env=os.environ | {"TZ": "Asia/Tokyo"},
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)[0]["year"] == 2021


@pytest.mark.parametrize(
    "where",
    [
        "time >= TIMESTAMP '{}'",
        "time >= '{}'::TIMESTAMP",
        "time >= CAST('{}' AS datetime)",
        "time >= '{}'::timestamp without time zone - INTERVAL 1 MINUTE",
        "time + INTERVAL 1 MINUTE >= '{}'",
    ],
)
def test_a_time_keeps_its_zone_in_a_cast_or_a_sum(db, where):
    corpus = timed(db, ["2022-01-02T03:00:00Z", "2022-01-02T06:00:00Z"])
    assert list(corpus.documents(where=where.format("2022-01-02 00:00:00-05:00")).n) == [1]
