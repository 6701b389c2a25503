"""What is decided from the first rows, and that each remedy in a message works."""

import re
import wave
from pathlib import Path

import numpy as np
import pytest
from product import error_of, sig
from tables import Result, assert_close, save

NAN = float("nan")
PAST_FIRST_MIB = 120_000


def remedies(message):
    """The flags with a value that a message names."""
    return re.findall(r"--[a-z-]+ (?:'[^']+'|none|s\b|-999\b)", message)


@pytest.mark.parametrize(
    ("steps", "target", "method"),
    [
        ([0.01], "--rate 90", "linear"),
        ([0.01], "--rate 80", "sinc"),
        ([0.01], "--rate 1", "smooth"),
        ([0.002, 0.01, 0.03], "--rate 10", "smooth"),
        ([0.5], "--every 59s", "smooth"),
        ([0.5], "--every 1min", "average"),
        ([0.01], "--like in.csv", "linear"),
    ],
)
def test_auto_goes_by_the_steps(steps, target, method):
    times = np.resize(steps, 400).cumsum().round(3)
    save("t,v", zip(times, np.sin(times * 9), strict=True))
    assert f"method {method}," in sig(f"resample in.csv {target} --strict").stderr


def test_the_summary_speaks_of_steps_and_dates():
    save("time,v", [(f"2026-02-03 {hour:02}:00", hour % 3 + 0.5) for hour in range(24)])
    summary = sig("resample in.csv --every 6h").stderr
    assert "every 1 h to every 6 h, 1 column from 2026-02-03 00:00:00 to 2026-02-03 23:00:00" in summary


def test_live_rows_are_smoothed_where_sinc_would_be_late():
    save("t,v", [(i / 100, np.sin(i)) for i in range(300)])
    assert "method smooth" in sig("resample in.csv --rate 10 --live yes").stderr


def test_a_rate_that_rises_later_warns():
    save("t,v", [(t, np.sin(t)) for t in [*np.arange(70.0), *np.arange(70, 100, 0.125)]])
    assert "--method smooth" in sig("resample in.csv --rate 1").stderr


@pytest.mark.parametrize("method", ["linear", "spline", "sinc", "smooth"])
def test_a_dropout_stays_open_while_a_code_holds(method, backend):
    seconds = [*range(100), *range(130, 200)]
    save("t,v,gear", [(t, 2.5, 1 + t // 150) for t in seconds])
    got = Result(f"resample in.csv --rate 1 --method {method} --backend {backend}")
    assert_close(got["v"], [2.5 if t in seconds else NAN for t in range(200)])
    assert_close(got["gear"], 1 + np.arange(200) // 150)
    assert "line 102: a gap of 31 s" in got.notes
    assert_close(
        Result(f"resample in.csv --rate 1 --method {method} {remedies(got.notes)[0]}")["v"], [2.5] * 200
    )


def test_a_gap_in_one_column_is_named_and_a_slow_column_has_none():
    save("t,a,b", [(t, "" if 300 < t < 330 else 0.5, "" if t % 20 else 1.5) for t in range(401)])
    got = Result("resample in.csv --rate 1")
    assert np.isnan(got["a"]).sum() == 29
    assert_close(got["b"], [1.5] * 401)
    assert got.notes.count("warning") == 1
    assert "a gap of 30 s in column 'a'" in got.notes


@pytest.mark.parametrize("method", ["linear", "spline", "pchip", "makima", "sinc", "smooth", "auto"])
@pytest.mark.parametrize(("name", "turn", "low"), [("Heading", 360, 0), ("yaw", 2 * np.pi, -np.pi)])
def test_an_angle_that_keeps_turning(method, name, turn, low, backend):
    t = np.arange(4000) / 100
    save(f"t,{name}", zip(t, (t * turn / 3.7 - low) % turn + low, strict=True))
    got = Result(f"resample in.csv --rate 30 --method {method} --start 10 --end 30 --backend {backend}")
    error = (got[name] - got["t"] * turn / 3.7 + turn / 2) % turn - turn / 2
    assert np.abs(error).max() < 1e-4 * turn
    assert low <= got[name].min() < got[name].max() < low + turn


@pytest.mark.parametrize("method", ["mean", "average"])
def test_the_mean_of_directions(method):
    save("t,x", enumerate([350, 10, 30, 10, 0, 90, 180, 90]))
    assert_close(
        Result(f"resample in.csv --every 4s --method {method} --column-method x=degrees")["x"], [10, 90]
    )


def test_a_live_angle_turns_out_to_be_in_degrees_and_then_unwrapped():
    save("t,yaw", zip(range(0, 10, 2), [1, 2, 350, 500, 100], strict=True))
    got = Result("resample in.csv --rate 1 --live yes")
    assert_close(got["yaw"], [1, 1.5, 2, 356, 350, 425, 500, 300, 100])


def test_the_mean_of_quaternions_is_a_rotation():
    half = np.radians([10, 20, 30]) / 2
    save(
        "t,qw,qx,qy,qz",
        [
            (i, s * np.cos(a), 0, 0, s * np.sin(a))
            for i, (a, s) in enumerate(zip(half, [1, -1, 1], strict=True))
        ],
    )
    got = Result("resample in.csv --every 3s --method mean")
    assert_close([got["qw"][0], got["qz"][0]], [np.cos(half[1]), np.sin(half[1])])


def test_codes_with_equal_times_are_not_averaged():
    save("t,mode,v", [(0, 1, 1), (0, 4, 2), (1, 4, 3)])
    assert Result("resample in.csv --rate 1").rows == [["0", "4", "1.5"], ["1", "4", "3"]]


@pytest.mark.parametrize("name", ["state of charge", "gearbox", "Id [A]"])
def test_measurements_that_are_only_named_like_codes(name):
    save(f"t,{name}", [(0, 10), (2, 20.5 if "[" in name else 20)])
    assert Result("resample in.csv --rate 1")[name][1] > 14


@pytest.mark.parametrize(
    ("name", "early", "late", "target"),
    [
        ("gear", lambda i: 3, lambda i: 2.5, "--rate 1"),
        ("valve", lambda i: i % 2, lambda i: 2, "--rate 1"),
        ("heading", lambda i: i % 7 * 50, lambda i: 400, "--rate 1"),
        ("level", lambda i: i, lambda i: -i, "--every 1h"),
        ("temp", lambda i: -999 if i == 5 else i % 9, lambda i: -600, "--rate 1"),
        ("device_id", lambda i: 1, lambda i: i % 2, "--rate 1"),
    ],
)
def test_later_rows_that_disagree_stop_the_run(name, early, late, target):
    cells = [(early if i < PAST_FIRST_MIB else late)(i) for i in range(PAST_FIRST_MIB + 5000)]
    save(f"t,{name},other", [(i, cell, 0.5) for i, cell in enumerate(cells)])
    message = error_of(f"resample in.csv {target} -o out.csv", 1)
    assert re.match(r"in.csv: line 12\d{4}: ", message)
    assert remedies(message)
    for remedy in remedies(message):
        sig(f"resample in.csv {target} -o out.csv {remedy}")


def test_sentinels_are_judged_for_each_column():
    save("t,a,b,c", [(0, -9999, -99.99, -999), (1, -999, -60, -9999), (2, 5, 5, -5000)])
    assert Result("resample in.csv --rate 1 --method previous").rows[0] == ["0", "", "-99.99", "-999"]


def test_random_events_with_equal_stamps_are_not_dejittered():
    stamps = np.sort(np.random.default_rng(1).integers(0, 2000, 10_000))
    save("time [s],v", [(t, 0.5) for t in stamps])
    assert "dejittered" not in sig("resample in.csv --rate 1").stderr


def test_batches_are_dejittered_unless_duplicates_is_given():
    save("t,v", [(i // 4 * 0.04, np.sin(i)) for i in range(2000)])
    assert "dejittered to 99.99" in sig("resample in.csv --rate 200").stderr
    assert "dejittered" not in sig("resample in.csv --rate 200 --duplicates mean").stderr


def test_a_unit_in_doubt():
    save("time,v", [(1000 * i, i % 3 + 0.5) for i in range(20)])
    message = error_of("resample in.csv --rate 1", 1)
    assert len(Result(f"resample in.csv --rate 1 {remedies(message)[0]}").rows) == 19_001
    assert "--time-unit" in Result("resample in.csv --every 500s").notes
    save("time", [(1500,)], "like.csv")
    assert_close(Result("resample in.csv --like like.csv --time-unit ms --strict")["v"], [2])


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("live", ["yes", "no"])
def test_a_clock_that_wraps_runs_on(bits, live):
    save("t_ms,v", [((2**bits - 1000 + 100 * i) % 2**bits, i % 5 + 0.5) for i in range(2000)])
    got = Result(f"resample in.csv --rate 10 --origin first --strict --live {live}")
    assert_close(got["v"], np.arange(2000) % 5 + 0.5)


def test_a_restart_is_no_wrap():
    save("t_ms,v", [(1000 * (i % 60), 0.5) for i in range(100)])
    assert "line 62: the clock starts again" in error_of("resample in.csv --rate 1", 1)
    assert len(Result("resample in.csv --rate 1 --reorder 100").rows) == 60


@pytest.mark.parametrize(
    ("header", "rows", "flag", "first"),
    [
        ("stamp.secs,stamp.nsecs", [(7, 250_000_000), (8, 250_000_000)], "", "7.25"),
        ("tv_sec,tv_usec", [(7, 250_000), (8, 250_000)], "", "7.25"),
        ("Day,Month,Year", [(31, 1, 2026), (1, 2, 2026)], "", "2026-01-31T00:00:00"),
        ("year,doy,hour", [(2024, 60, 23), (2024, 61, 0)], "", "2024-02-29T23:00:00"),
        ("Date,Hour", [("2026-01-31", 22), ("2026-01-31", 23)], "", "2026-01-31T22:00:00"),
        ("a,b,c,d", [(2026, 1, 31, 22), (2026, 1, 31, 23)], "--time a,b,c,d", "2026-01-31T22:00:00"),
        (
            "date,time,tz",
            [("2026-01-31", "22:00", "CET"), ("2026-01-31", "23:00", "CET")],
            "",
            "2026-01-31T22:00:00+01:00",
        ),
        ("end_time,start_time", [(5, 2), (8, 5)], "", "2"),
    ],
)
def test_a_time_in_several_columns(header, rows, flag, first):
    save(f"{header},v", [(*row, i + 0.5) for i, row in enumerate(rows)])
    got = Result(
        f"resample in.csv --like in.csv {flag}" if not flag else f"resample in.csv --every 1h {flag}"
    )
    assert (got.rows[0][0], got.text("v")) == (first, ["0.5", "1.5"])


@pytest.mark.parametrize("live", ["yes", "no"])
def test_frames_with_no_numbers_get_a_method_for_each_input(live):
    save("t,file", [(t, f"{t}.png") for t in range(1, 40, 4)], "frames.csv")
    save("t,v", [(i / 2, i / 2) for i in range(100)])
    line = "align frames.csv in.csv in.csv --method 2=sum --method 3=smooth"
    got = Result(f"{line} --live {live} --wait 1h --span common")
    assert got.names == ["t", "file", "in-2.v", "in-3.v"]
    assert_close(got["in-2.v"], [8 * t + 14 for t in range(1, 40, 4)])
    assert_close(got["in-3.v"], range(1, 40, 4))
    assert "no column of numbers" in error_of("resample frames.csv --rate 1", 1)


def test_align_leaves_a_gap_open_in_one_input():
    save("t,x", [(t + 0.5, 1.5) for t in range(99)], "frames.csv")
    save("t,v", [(t, 2.5) for t in [*range(40), *range(60, 100)]])
    got = Result("align frames.csv in.csv in.csv --max-gap 3=none")
    assert (np.isnan(got["in-2.v"]).sum(), np.isnan(got["in-3.v"]).sum()) == (21, 0)
    assert "a gap of 21 s before this row is left missing" in got.notes


def test_regrid_smooths_onto_a_coarse_grid(backend):
    knots = np.arange(200)
    values = np.random.default_rng(2).normal(size=200)
    np.save("in.npy", np.array([values, values[::-1]]))
    sig(f"regrid in.npy --grid 10:190:5 --backend {backend} -o out.npy")
    fine = np.arange(-5000, 5001) / 1000
    wanted = [np.interp(x + fine, knots, values) @ (1 - np.abs(fine) / 5) / 5000 for x in range(10, 191, 5)]
    assert_close(np.load("out.npy")[0], wanted, 1e-6)


@pytest.mark.parametrize("name", ["nm", "time [ms]"])
def test_signals_down_the_rows(name, backend):
    save(f"{name},a,b", [(10 - x, x, 2 * x) for x in range(9)])
    got = Result(f"regrid in.csv --axis 0 --grid 3.5,9 --backend {backend}")
    assert (got.names, got.rows) == ([name, "a", "b"], [["3.5", "6.5", "13"], ["9", "1", "2"]])


def test_two_columns_that_hold_no_spectrum_are_regridded_along_each_row():
    save("a,b", [(i % 3, 4) for i in range(9)])
    assert_close(Result("regrid in.csv --grid 0.5")["0.5"], (np.arange(9) % 3 + 4) / 2)


def test_full_scale():
    np.array([0, 128, 255, 192], "u1").tofile("iq.cu8")
    sig("convert iq.cu8 -o iq.cf32")
    assert np.fromfile("iq.cf32", "f4").tolist() == [-1, 0, 127 / 128, 0.5]
    with wave.open("in.wav", "wb") as sound:
        sound.setparams((1, 3, 8000, 0, "NONE", ""))
        sound.writeframes(bytes([0, 0, 0x40, 0, 0, 0x80]))
    sig("convert in.wav --output-type f32 -o float.wav")
    sig("convert float.wav --output-type i32 -o out.flac")
    assert Result("convert float.wav").text("column1") == ["0.5", "-1"]
    assert Result("convert out.flac").text("column1") == ["4194304", "-8388608"]
    assert Result("convert in.wav --output-type f32").text("column1") == ["4194304", "-8388608"]


def test_raw_input_gives_a_raw_dat():
    np.array([1, 2], "i2").tofile("in.i16")
    sig("convert in.i16 -o out.dat")
    assert Path("out.dat").read_bytes() == Path("in.i16").read_bytes()


@pytest.mark.parametrize("name", ["min", "mm"])
def test_a_measurement_is_not_taken_for_minutes(name):
    save(f"date,hour,{name}", [("2024-01-01", hour, value) for hour, value in enumerate([3, 7, 5])])
    assert Result("resample in.csv --every 1h").text(name) == ["3", "7", "5"]


def test_a_negative_reading_that_falls_is_no_reset():
    save("t,v", enumerate([1, -1, -2, -3, -4]))
    assert_close(Result("resample in.csv --every 2s --method increase")["v"], [-3, -2, 0])


def test_a_code_does_not_keep_the_rows_of_a_gap():
    seconds = [*range(20), *range(60, 70)]
    save("t,v,status", [(t, t, 3) for t in seconds])
    assert "--gaps drop" in error_of("resample in.csv --rate 1 --output-type i16", 1)
    assert_close(Result("resample in.csv --rate 1 --output-type i16 --gaps drop")["t"], seconds)


def test_an_average_that_is_labelled_by_its_end_starts_after_the_first_row():
    np.save("in.npy", np.arange(0, 16, 2, dtype="i2"))
    sig("resample in.npy --ratio 1/4 --method average --label end -o out.npy")
    assert np.load("out.npy").ravel().tolist() == [3, 11]
