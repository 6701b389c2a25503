"""Steps of days, weeks and months, against Python's own zones."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from product import error_of
from tables import Result, save

# Each with a year in which its rules were odd.
ZONES = [
    ("Europe/Berlin", 2025),
    ("America/Sao_Paulo", 2017),  # Clocks skip midnight.
    ("America/Havana", 2020),  # Midnight comes twice.
    ("Australia/Lord_Howe", 2024),  # By half an hour.
    ("Pacific/Apia", 2011),  # A day was skipped.
    ("Asia/Kathmandu", 1985),
    ("Africa/Casablanca", 2016),  # Four changes.
]
STARTS = {
    "1d": lambda day: day,
    "1w": lambda day: day - timedelta(day.weekday()),
    "1mo": lambda day: day.replace(day=1),
    "3mo": lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
    "1y": lambda day: date(day.year, 1, 1),
}


def moments(zone, year):
    minutes = np.random.default_rng(year).integers(1, 9, 9000).cumsum() * 15
    start = datetime(year, 1, 20, tzinfo=UTC)
    return [(start + timedelta(minutes=int(minute))).astimezone(ZoneInfo(zone)) for minute in minutes]


def labels(result):
    return [datetime.fromisoformat(text) for text in result.text("time")]


@pytest.mark.parametrize("step", STARTS)
@pytest.mark.parametrize(("zone", "year"), ZONES)
def test_bins_follow_the_zone(zone, year, step):
    times = moments(zone, year)
    save("time,v", [(time.isoformat(), 1) for time in times])
    got = Result(f"resample in.csv --every {step} --method sum --timezone {zone}")
    wanted = Counter(STARTS[step](time.date()) for time in times)
    assert [(label.date(), total) for label, total in zip(labels(got), got["v"], strict=True)] == list(
        wanted.items()
    )
    for label in labels(got):
        assert label.utcoffset() == label.astimezone(ZoneInfo(zone)).utcoffset()
        assert (label - timedelta(seconds=1)).astimezone(ZoneInfo(zone)).date() < label.date()


@pytest.mark.parametrize("verb", ["resample in.csv", "resample in.csv --by key", "align in.csv in.csv"])
@pytest.mark.parametrize(("zone", "year"), [ZONES[0], ZONES[3], ZONES[6]])
def test_days_go_by_each_stamps_own_date(zone, year, verb):
    times = moments(zone, year)
    save("time,key,v", [(time.isoformat(), "a", 1) for time in times])
    got = Result(f"{verb} --every 1d --method count")
    counts = got[got.names[-1]]
    assert [(label.date(), count) for label, count in zip(labels(got), counts, strict=True)] == list(
        Counter(time.date() for time in times).items()
    )


def test_a_day_that_starts_at_six():
    start = datetime(2025, 10, 24, 4, tzinfo=UTC)
    save("time,v", [(int(start.timestamp()) + 3600 * hour, 1) for hour in range(73)])
    got = Result(
        "resample in.csv --every 1d --method sum --timezone Europe/Berlin --origin '2025-01-01 06:00'"
    )
    assert got["v"].tolist() == [24, 25, 24]


def test_months_from_the_first_row_keep_its_day_where_they_have_it():
    save("time,v", [(date(2026, 1, 31) + timedelta(day), 0.5) for day in range(70)])
    got = Result("resample in.csv --every 1mo --method count --origin first")
    assert [label.date() for label in labels(got)] == [
        date(2026, 1, 31),
        date(2026, 2, 28),
        date(2026, 3, 31),
    ]


def test_sinc_needs_even_days():
    save("time,v", [(date(2026, 1, 1) + timedelta(day), 0.5) for day in range(9)])
    line = "resample in.csv --method sinc --timezone Europe/Berlin --every"
    assert "such as 24h" in error_of(f"{line} 1d", 2)
    assert len(Result(f"{line} 24h").rows) == 9
