"""Logs with gaps, equal and late rows, missing cells, angles and dates, against NumPy and SciPy."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from logs import BINS, CURVES, Result, assert_close, bins_of, curve_of, multiples, save, write
from product import error_of, sig
from scipy.spatial.transform import Rotation, Slerp


@pytest.fixture
def resample(backend):
    return lambda flags: Result(sig(f"resample in.csv --backend {backend} {flags}"))


@pytest.fixture
def regrid(backend):
    return lambda flags, name="in.csv": Result(sig(f"regrid {name} --backend {backend} {flags}"))


def log(rows=600):
    """Times in ms with two dropouts, a whole column, and one with a fifth of its cells missing."""
    rng = np.random.default_rng(1)
    steps = rng.integers(4, 13, rows)
    steps[[rows // 3, rows // 2]] = 300
    whole, holed = rng.normal(size=(2, rows))
    holed[rng.random(rows) < 0.2] = np.nan
    holed[:3] = holed[-3:] = holed[100:120] = np.nan
    return steps.cumsum() - 1000, whole, holed


@pytest.mark.parametrize("max_gap", [np.inf, 24])
@pytest.mark.parametrize("method", CURVES)
def test_each_column_is_interpolated_from_its_own_samples(resample, method, max_gap):
    times, whole, holed = log()
    save({"t_ms": times, "whole": whole, "holed": holed})
    got = resample(
        f"--every 3ms --method {method}" + (f" --max-gap {max_gap}ms" if max_gap < 100 else " --max-gap none")
    )
    grid = multiples(3, times)
    np.testing.assert_array_equal(got["t_ms"], grid)
    assert_close(got["whole"], curve_of(method, times, whole, grid, max_gap))
    assert_close(got["holed"], curve_of(method, times, holed, grid, max_gap))
    assert ("--max-gap" in got.warnings) == (max_gap > 100)


@pytest.mark.parametrize("method", ["linear", "spline", "mean"])
def test_gaps_drop_leaves_out_only_wholly_missing_rows(resample, method):
    times, whole, holed = log()
    save({"t_ms": times, "whole": whole, "holed": holed})
    flags = f"--every 5ms --method {method} --max-gap 24ms"
    every_row = resample(flags).rows
    kept = [row for row in every_row if row[1] or row[2]]
    assert len(kept) < len(every_row)
    assert resample(flags + " --gaps drop").rows == kept


def test_text_is_the_previous_rows_and_empty_inside_a_gap(resample):
    write("t,v,state 0,0,a 1.5,3,b 2,4,c 5,10,d 6,12,e")
    assert resample("--rate 1").cells("state") == list("aacccde")
    assert resample("--rate 1 --method nearest").cells("state") == list("aacccde")
    assert resample("--rate 1 --max-gap 2s").cells("state") == ["a", "a", "c", "", "", "d", "e"]


@pytest.mark.parametrize("label", ["start", "end"])
@pytest.mark.parametrize("method", BINS)
def test_bins(resample, method, label):
    times, whole, holed = log()
    save({"t_ms": times, "whole": whole, "holed": holed})
    got = resample(f"--every 40ms --method {method} --label {label}")
    for name, values in (("whole", whole), ("holed", holed)):
        grid, want = bins_of(method, times, values, 40, label)
        np.testing.assert_array_equal(got["t_ms"], grid)
        assert_close(got[name], want)
    assert not got.warnings


@pytest.mark.parametrize("label", ["start", "end"])
def test_bins_beside_interpolated_columns_and_text(resample, label):
    times, whole, holed = log()
    save({"t_ms": times, "rain": holed, "row": [f"r{i}" for i in range(len(times))], "level": whole})
    got = resample(f"--every 40ms --method pchip --column-method rain=sum --label {label} --max-gap none")
    grid, want = bins_of("sum", times, holed, 40, label)
    assert_close(got["rain"], want)
    assert_close(got["level"], curve_of("pchip", times, whole, grid))
    assert got.cells("row") == [f"r{max(i - 1, 0)}" for i in np.searchsorted(times, grid, "right")]


@pytest.mark.parametrize("label", ["start", "end"])
def test_bins_of_regular_rows(resample, label):
    _, whole, _ = log(301)
    save({"v": whole})
    got = resample(f"--input-rate 100 --every 25ms --method sum --label {label}")
    grid, want = bins_of("sum", np.arange(301) * 10, whole, 25, label)
    assert_close(got["time"], grid / 1000)
    assert_close(got["v"], want)


@pytest.mark.parametrize(
    ("suffix", "flags", "offset"),
    [("", "", ""), ("+05:30", "", "+05:30"), ("", "--timezone America/New_York", "-05:00")],
)
def test_days_start_at_the_first_rows_midnight(resample, suffix, flags, offset):
    hours = [datetime(2026, 1, 30, 21) + timedelta(hours=i) for i in range(30)]
    save({"time": [hour.isoformat() + suffix for hour in hours], "count": [1] * 30})
    got = resample(f"--every 1d --method sum --style plain {flags}")
    assert got.cells("time") == [f"2026-{day}T00:00:00{offset}" for day in ("01-30", "01-31", "02-01")]
    assert got.cells("count") == ["3", "24", "3"]


def test_a_repeated_local_hour_has_a_bin_of_its_own(resample):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    save({"time": [f"2025-10-26 {time}" for time in clock], "kWh": [1, 2, 4, 8, 16, 32]})
    got = resample("--every 1h --method sum --timezone Europe/Berlin")
    assert (got.cells("kWh"), got.warnings) == (["1", "6", "24", "32"], "")


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("unit", "turn"), [("degrees", 360), ("radians", 2 * np.pi)])
def test_angles_go_the_short_way_round(resample, unit, turn, signed):
    times, whole, holed = log()
    low = -turn / 2 if signed else 0
    unwrapped = (np.clip(whole, -2, 2) / 20).cumsum() * turn
    unwrapped -= unwrapped[0] + turn / 8
    angles = (unwrapped - low) % turn + low
    save({"t_ms": times, "heading": angles, "holed": holed})
    got = resample(f"--every 3ms --column-method heading={unit} --max-gap none")
    error = got["heading"] - np.interp(got["t_ms"], times, unwrapped)
    assert np.abs((error + turn / 2) % turn - turn / 2).max() < 1e-12 * turn
    assert low <= got["heading"].min() < got["heading"].max() < low + turn
    assert_close(got["holed"], curve_of("linear", times, holed, got["t_ms"]))


def test_equal_rows_of_an_angle_meet_the_short_way_round(resample):
    write("t,heading 0,350 0,30 1,20")
    assert resample("--rate 2 --column-method heading=degrees").cells("heading") == ["10", "15", "20"]


@pytest.mark.parametrize(
    ("names", "flags"),
    [("qx qy qz qw", ""), ("q0 q1 q2 q3", "--method spline"), ("a b c d", "--column-method a,b,c,d=slerp")],
)
def test_quaternions_turn_at_an_even_pace(resample, names, flags):
    times, whole, _ = log()
    parts = np.random.default_rng(2).normal(size=(len(times), 4))
    parts /= np.linalg.norm(parts, axis=1, keepdims=True)
    save({"t_ms": times, "speed": whole} | dict(zip(names.split(), parts.T, strict=True)))
    got = resample(f"--every 3ms --max-gap none {flags}")
    want = Slerp(times, Rotation.from_quat(parts))(got["t_ms"]).as_quat()
    found = got.values()[:, 2:]
    assert_close(found * np.sign((found * want).sum(1, keepdims=True)), want)
    assert "slerp" in got.summary


def test_four_columns_that_are_not_of_unit_length_are_no_quaternion(resample):
    write("t,qw,qx,qy,qz 0,2,0,0,0 2,0,2,0,0")
    assert resample("--rate 1").rows[1] == ["1", "1", "1", "0", "0"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("t,a,b,c 0,0,1,10 1,0,2,20", "--select b,c"),
        ("t,a,b,c 0,x,1,10 1,y,2,20", "--select b,c"),
        ("a,t,b,c 0,0,1,10 0,1,2,20", "--select b,c"),
        ("t,a,b,c 5,0,1,10 9,0,2,20", "--input-rate 1"),
        ("date,time,b,c 2026-01-01,10:00,1,10 2026-01-01,10:01,2,20", "--input-rate 1"),
        ("date,time,b,c 2026-01-01,10:00:00,1,10 2026-01-01,10:00:01,2,20", ""),
    ],
)
def test_a_place_counts_the_files_columns(resample, text, flags):
    write(text)
    got = resample(f"--every 2s --method max --column-method #3=sum {flags}")
    assert (got.cells("b"), got.cells("c")) == (["3"], ["20"])


def test_a_place_that_is_left_out_is_refused():
    write("t,a,b,c 0,0,1,10 1,0,2,20")
    assert "'#2'" in error_of("resample in.csv --rate 1 --select b,c --column-method #2=sum", 1)


@pytest.mark.parametrize(
    ("flags", "a", "b"),
    [
        ("", ["0", "3", "9"], ["0", "6", "9"]),
        ("--duplicates first", ["0", "1", "9"], ["0", "5", "9"]),
        ("--duplicates last", ["0", "6", "9"], ["0", "7", "9"]),
        ("--method sum --duplicates mean", ["0", "3", "9"], ["0", "6", "9"]),
        ("--method sum", ["0", "9", "9"], ["0", "12", "9"]),
    ],
)
def test_equal_rows_become_one(resample, flags, a, b):
    write("t,a,b 0,0,0 1,1, 1,2,5 1,6,7 2,9,9")
    got = resample(f"--rate 1 {flags}")
    assert (got.cells("a"), got.cells("b")) == (a, b)
    assert ("line 4" in got.warnings) == (flags != "--method sum")


@pytest.mark.parametrize("method", ["spline", "mean"])
def test_late_and_newest_first_rows_give_the_sorted_result(resample, method):
    times, whole, holed = log()
    columns = {"t_ms": times, "whole": whole, "holed": holed}
    flags = f"--every 7ms --method {method}"
    save(columns)
    want = resample(flags).text
    shuffled = np.argsort(np.arange(len(times)) + np.random.default_rng(4).uniform(0, 30, len(times)))
    for order in (np.arange(len(times))[::-1], shuffled):
        save({name: column[order] for name, column in columns.items()})
        got = resample(flags)
        assert got.text == want
    assert "out of order" in got.warnings


def test_reorder_reaches_exactly_as_far_as_it_says(resample):
    write("t,v 0,0 2,2 3,3 4,4 1,7 5,5 6,6 7,7")
    assert resample("--rate 1 --reorder 3").cells("v") == list("07234567")
    assert "line 6" in error_of("resample in.csv --rate 1 --reorder 2", 1)


@pytest.mark.parametrize("method", CURVES)
def test_like_gives_all_of_the_files_times(resample, method):
    times, whole, holed = log()
    save({"t_ms": times, "whole": whole, "holed": holed})
    wanted = np.arange(times[0] - 50, times[-1] + 50, 7.25)
    save({"t_us": (wanted * 1000).astype(int)}, "other.csv")
    got = resample(f"--like other.csv --method {method} --max-gap 24ms")
    np.testing.assert_array_equal(got["t_ms"], wanted)
    assert_close(got["holed"], curve_of(method, times, holed, wanted, 24))
    assert "outside" in got.warnings


@pytest.mark.parametrize(
    "flags",
    [
        "--rate 300 --method spline",
        "--rate 300 --method pchip --max-gap 24ms --gaps drop",
        "--every 40ms --method mean --label end",
        "--every 7ms --origin first --column-method holed=sum",
        "--like in.csv --method nearest",
    ],
)
@pytest.mark.parametrize("as_dates", [False, True])
def test_pieces_join_to_the_same_text(resample, flags, as_dates):
    def spelled(ms):
        date = datetime(2026, 3, 14) + timedelta(milliseconds=ms)
        return date.isoformat(timespec="milliseconds") + "+01:00" if as_dates else ms

    times, whole, holed = log()
    save(
        {"time" if as_dates else "t_ms": [spelled(t) for t in times.tolist()], "whole": whole, "holed": holed}
    )
    first, second = spelled(-120), spelled(int(times[200]) - 101)
    bounds = [f"--end={first}", f"--start={first} --end={second}", f"--start={second}"]
    pieces = [resample(f"{flags} {bound}").rows for bound in bounds]
    assert all(pieces)
    assert sum(pieces, []) == resample(flags).rows


def test_bounds_are_half_open_and_take_the_first_rows_offset(resample):
    write("time,v 2026-03-14T10:00+01:00,0 2026-03-14T14:00+01:00,4")
    assert resample("--every 1h --start 2026-03-14T11:00 --end 2026-03-14T12:00Z").cells("v") == ["1", "2"]


def test_origin_first_counts_from_the_first_row(resample):
    write("t,v 0.25,1 1.25,2 2.25,4 2.5,8")
    assert resample("--rate 1 --origin first").rows == [["0.25", "1"], ["1.25", "2"], ["2.25", "4"]]
    assert resample("--every 2s --origin first --method sum").rows == [["0.25", "3"], ["2.25", "12"]]


@pytest.mark.parametrize(
    ("text", "flags", "named"),
    [
        ("t,v 0,0 1,1 2,2 3,3 14,4", "--rate 1", "--max-gap"),
        ("t,v 0,0 1,1 1,2 2,3", "--rate 1", "--duplicates"),
        ("t,v 0,0 2,2 1,1 3,3 4,4", "--rate 1", "line 4"),
        ("t,v 0,0 1,1 2,2 3,3 4,4", "--every 1.9s --method linear", "smooth"),
        ("t,v 0,0 0.001,1 1,2 2,3 3,4", "--rate 1 --method spline", "pchip"),
        ("t,v 0,0 1,oops 2,2 3,3", "--rate 1", "line 3"),
        ("t,v,w 0,0,0 1,1,1 2,2,2 3,3", "--rate 1", "line 5"),
        ("a,v 0,5 1,1 2,7", "--rate 1", "--time"),
    ],
)
def test_strict_makes_each_warning_an_error(resample, backend, text, flags, named):
    write(text)
    assert named in resample(f"{flags} --quiet").warnings
    assert named in error_of(f"resample in.csv {flags} --backend {backend} --strict -o out.csv", 1)
    assert not Path("out.csv").exists()


def test_what_is_just_within_bounds_brings_no_warning(resample):
    write("t,v 0,0 1,1 2,2 3,3 13,4")
    assert resample("--every 1.8s --strict --quiet").summary == ""


def spectra(falling=False):
    rng = np.random.default_rng(5)
    knots = rng.integers(1, 5, 60).cumsum() + 900.0
    rows = rng.normal(size=(9, 60))
    rows[1::2][rng.random((4, 60)) < 0.2] = np.nan
    columns = [(f"{knot:g}", column) for knot, column in zip(knots, rows.T, strict=True)]
    save({"sample": range(9)} | dict(columns[:: -1 if falling else 1]))
    return knots, rows


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("method", CURVES)
def test_regrid_leaves_missing_cells_out_for_their_row_alone(regrid, method, falling):
    knots, rows = spectra(falling)
    got = regrid(f"--step 0.5 --method {method}")
    grid = np.arange(knots[0], knots[-1] + 0.25, 0.5)
    assert got.header == ["sample", *(f"{point:g}" for point in grid)]
    assert_close(got.values()[:, 1:], [curve_of(method, knots, row, grid) for row in rows])


def edges_of(points):
    middles = (points[:-1] + points[1:]) / 2
    return np.r_[2 * points[0] - middles[0], middles, 2 * points[-1] - middles[-1]]


@pytest.mark.parametrize("outside", ["missing", "hold", "zero"])
@pytest.mark.parametrize("step", [0.75, 7])
def test_area_keeps_the_integral(regrid, step, outside):
    knots, rows = spectra()
    grid = np.arange(880, 1090.1, step)
    got = regrid(f"--grid 880:1090:{step} --method area --outside {outside}").values()[:, 1:]
    new = edges_of(grid)
    for row, found in zip(rows, got, strict=True):
        values, old = row[~np.isnan(row)], edges_of(knots[~np.isnan(row)])
        integral = np.interp(new, old, np.r_[0, (values * np.diff(old)).cumsum()])
        if outside == "hold":
            integral += values[0] * np.minimum(new - old[0], 0) + values[-1] * np.maximum(new - old[-1], 0)
        if outside == "missing":
            integral[(new < old[0]) | (new > old[-1])] = np.nan
        assert_close(found, np.diff(integral) / step)


@pytest.mark.parametrize(
    ("flags", "want"),
    [
        ("--grid 5,0,1.5", ["", "", "15"]),
        ("--grid 5,0,1.5 --outside hold", ["60", "10", "15"]),
        ("--grid 5,0,1.5 --outside zero", ["0", "0", "15"]),
        ("--grid 5,0,1.5 --outside extrapolate", ["80", "0", "15"]),
        ("--count 3", ["10", "30", "60"]),
        ("--grid=-1,0.5 --knots centred", ["10", "40"]),
        ("--grid 25 --knots 30,20,10", ["15"]),
    ],
)
def test_grids_knots_and_what_lies_outside(regrid, flags, want):
    write("id,1nm,2nm,4nm a,10,20,60")
    got = regrid(flags)
    assert got.rows == [["a", *want]]
    assert ("--outside" in got.warnings) == ("" in want)


def test_each_row_may_bring_its_own_knots(regrid):
    write("id,x1,x2,y1,y2 a,0,2,0,10 b,4,0,0,8")
    assert regrid("--knots inline --grid 1,2").rows == [["a", "5", "10"], ["b", "6", "4"]]


def test_a_table_made_of_an_array_reads_back_as_it_was(regrid, backend):
    rows = np.arange(9.0).reshape(3, 3)
    np.save("in.npy", rows)
    sig(f"regrid in.npy --count 3 --backend {backend} -o grid.csv")
    sig("regrid grid.csv --count 3 -o back.npy")
    np.testing.assert_array_equal(np.load("back.npy"), rows)

    sig(f"resample in.npy --input-rate 1 --rate 2 --method linear --backend {backend} -o timed.csv")
    got = regrid("--count 2", "timed.csv")
    assert got.header == ["time", "0", "2"]
    assert_close(got.values()[:2], [[0, 0, 2], [0.5, 1.5, 3.5]])
