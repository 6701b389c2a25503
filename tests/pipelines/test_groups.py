"""Several series in one table."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import error_of
from tables import Result, assert_close, save


def devices(seed, is_mixed):
    random = np.random.default_rng(seed)
    rows = []
    for key in ["b", "a,1", "c"] if seed % 2 else [7, 2**62 + 1, 12]:
        steps = random.uniform(0.9, 1.1, 300) * random.choice([0.02, 0.1, 0.7]) + 9 * (
            random.random(300) < 0.01
        )
        for time in steps.cumsum().round(4):
            value = "" if random.random() < 0.05 else round(random.normal(), 3)
            rows.append((time, f'"{key}"', value, random.integers(1, 5), f"note{random.integers(99)}"))
    save("t,device_id,v,gear,note", sorted(rows) if is_mixed else rows)


@pytest.mark.parametrize("seed", range(12))
def test_groups_equal_one_run_for_each_key(seed, backend):
    devices(seed, is_mixed=seed % 3 > 0)
    method = ["auto", "spline", "mean", "average", "auto", "sinc"][seed // 2]
    live = "yes" if seed == 8 else "no"
    line = f"resample in.csv --rate 5 --method {method} --backend {backend} --live {live}"
    got = Result(f"{line} --by device_id")
    keys = list(dict.fromkeys(got.text("device_id")))
    assert len(keys) == 3
    for key in keys:
        alone = Result(f"{line} --where 'device_id={key}'")
        own = [(float(row[0]), *row[2:]) for row in got.rows if row[1] == key]
        assert own == [(float(row[0]), *row[2:]) for row in alone.rows]
    if seed != 8:
        assert Result(line).rows == got.rows


def test_the_result_keeps_the_order_of_the_input():
    rows = [(t, key, t + 0.5) for key in "ba" for t in range(6)]
    assert Result(f"resample {save('t,unit,v', rows)} --rate 1").text("unit") == list("bbbbbbaaaaaa")
    assert Result(f"resample {save('t,unit,v', sorted(rows))} --rate 1").text("unit") == list("ab" * 6)


@pytest.mark.parametrize("live", ["yes", "no"])
def test_a_pivot_by_two_columns(live):
    save(
        "t,site,n,v,note", [(t, site, n, t * n, site * 2) for t in range(20) for site in "xy" for n in (1, 2)]
    )
    got = Result(f"resample in.csv --rate 2 --by site,n --pivot --live {live} --strict")
    assert got.names[:5] == ["t", "x.1.v", "x.1.note", "x.2.v", "x.2.note"]
    assert_close(got["y.2.v"], np.arange(39))
    assert set(got.text("y.1.note")) == {"yy"}


def test_groups_share_the_grid_of_the_first_row():
    save("t,sensor,v", [(0.25, "a", 1), (0.5, "b", 1), (2.5, "a", 1), (2.75, "b", 1)])
    assert Result("resample in.csv --rate 1 --origin first --by sensor").text("t") == [
        "0.25",
        "1.25",
        "1.25",
        "2.25",
        "2.25",
    ]


def test_by_none_blends_and_align_asks_for_one_series():
    save("t,sensor,v", [(i // 2, "ab"[i % 2], i % 2 * 5) for i in range(12)])
    assert_close(Result("resample in.csv --rate 1 --by none")["v"], [2.5] * 6)
    assert "--where 'sensor=VALUE'" in error_of("align in.csv in.csv", 1)
    assert_close(Result("align in.csv in.csv --where sensor=b")["in-2.v"], [5] * 6)
    assert_close(Result("align in.csv in.csv --by none")["in-2.v"], [2.5] * 6)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--by t", "is the time"), ("--by v", "no column of numbers"), ("--pivot", "needs a key")],
)
def test_a_key_that_cannot_be(flags, cause):
    assert cause in error_of(f"resample {save('t,v', [(0, 1), (1, 2)])} --rate 1 {flags}", 1)


def test_many_groups_give_each_warning_once():
    save("t,sensor,v", [(t, f"s{key}", 0.5) for t in [*range(20), 99] for key in range(50)])
    notes = Result("resample in.csv --rate 1").notes
    assert notes.count("warning: ") == 1
    assert "in group 's0', a gap of 1.33333 min" in notes
    assert "49 more warnings" in notes


@pytest.mark.measures_memory
def test_long_results_wait_in_a_temporary_file():
    save("t,sensor,v", [(t, key, t) for key in "ab" for t in range(2000)])
    line = "resample in.csv --rate 3000 --pivot --method linear --threads 1 --backend cpu -o out.f64"
    process = subprocess.Popen(["gst-sig", *line.split()], stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(
            [peak, *(int(text.split()[1]) for text in status.splitlines() if text.startswith("VmHWM"))]
        )
    assert process.returncode == 0
    assert peak < 150 << 10  # KiB. The results alone take 192 MB.
    got = np.fromfile("out.f64").reshape(-1, 2)
    assert_close(got[::1000], np.repeat(np.arange(0, 1999.1, 1 / 3), 2).reshape(-1, 2), 1e-6)
    assert "TMPDIR" in error_of(line, 1, env=os.environ | {"TMPDIR": "absent"})


@pytest.mark.parametrize("is_mixed", [False, True])
def test_each_group_has_its_own_wrapping_clock(is_mixed):
    rows = [
        (i, (start + 100 * i) % 2**16, key) for key, start in [("a", 65000), ("b", 64500)] for i in range(20)
    ]
    save("t_ms,sensor,v", [(time, key, 1) for _, time, key in (sorted(rows) if is_mixed else rows)])
    got = Result("resample in.csv --every 1s --method sum --by sensor")
    assert sorted((key, int(time), int(v)) for time, key, v in got.rows) == [
        *[("a", 65000, 10), ("a", 66000, 10)],
        *[("b", 64000, 5), ("b", 65000, 10), ("b", 66000, 5)],
    ]


def test_runs_that_end_near_a_wrap_still_start_again():
    save("t_ms,run,v", [(1000 * i, run, 1) for run in "ab" for i in range(64)])
    assert Result("resample in.csv --every 1min --method sum").text("t_ms") == ["0", "60000"] * 2
    assert "starts again" in error_of("resample in.csv --every 1min --by none", 1)


def test_each_group_has_its_own_days():
    zones = {"ny": "-05:00", "tokyo": "+09:00"}
    days = [f"2024-01-0{day}" for day in (1, 2)]
    rows = [
        (f"{day}T{hour:02}:00{zone}", site, 1)
        for day in days
        for hour in range(24)
        for site, zone in zones.items()
    ]
    got = Result(f"resample {save('time,site,v', rows)} --every 1d --method sum")
    assert sorted(got.rows) == sorted(
        [f"{day}T00:00:00{zone}", site, "24"] for day in days for site, zone in zones.items()
    )


def test_labels_are_read_alike_on_the_fast_path():
    labels = ["a", " padded ", '"x,y"', "", "#7", "a long label of more than sixteen bytes", 'in"ch']
    rows = [(i, labels[i // 100 % 7], "" if i % 9 == 0 else i / 4, "end") for i in range(1400)]
    Path(save("t,label,v,last", rows)).write_bytes(Path("in.csv").read_bytes().replace(b"\n", b"\r\n"))
    got = Result("convert in.csv")
    assert got.text("label") == [label.strip(' "') for _, label, _, _ in rows]
    assert_close(got["v"], [np.nan if i % 9 == 0 else i / 4 for i in range(1400)])
    assert set(got.text("last")) == {"end"}
