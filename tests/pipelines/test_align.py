"""Several files on one clock, against NumPy and SciPy."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from logs import BINS, CURVES, Result, assert_close, bins_of, curve_of, multiples, save, write
from product import ROOT, error_of, finish, names_in, shell, sig
from scipy.io import wavfile
from scipy.spatial.transform import Rotation, Slerp

NAN = np.nan


@pytest.fixture
def align(backend):
    return lambda line: Result(sig(f"align {line} --backend {backend}"))


@pytest.fixture
def pair():
    """a.csv has x = t from 0 to 3 s, and b.csv has y = 10 t from 0.5 to 2.5 s."""
    write("t,x 0,0 1,1 2,2 3,3", "a.csv")
    write("t_ms,y 500,5 2500,25", "b.csv")


def log(name, start, step, rows):
    """Saves a column of this name with jitter and missing cells, and returns its times in ms and values."""
    rng = np.random.default_rng(step)
    times = start + rng.integers(step - step // 3, step + step // 3 + 1, rows).cumsum()
    values = rng.normal(size=rows)
    values[rng.integers(1, rows - 1, rows // 10)] = NAN
    save({"t_ms": times, name: values}, f"{name}.csv")
    return times, values


@pytest.fixture
def logs():
    return {
        "fast": log("fast", -700, 4, 900),
        "slow": log("slow", -90, 31, 120),
        "mid": log("mid", 0, 9, 250),
    }


def span_of(logs, span):
    firsts, lasts = zip(*(times[[0, -1]] for times, _ in logs.values()), strict=True)
    return (max(firsts), min(lasts)) if span == "common" else (min(firsts), max(lasts))


@pytest.mark.parametrize("span", ["common", "all"])
@pytest.mark.parametrize("target", ["--every 5ms", "--rate 200", ""])
@pytest.mark.parametrize("method", CURVES)
def test_every_input_is_interpolated(align, logs, method, target, span):
    got = align(f"fast.csv slow.csv mid.csv --method {method} --span {span} {target}")
    first, last = span_of(logs, span)
    times = logs["fast"][0]
    grid = multiples(5, [first, last]) if target else times[(times >= first) & (times <= last)]
    assert got.header == ["t_ms", *logs]
    np.testing.assert_array_equal(got["t_ms"], grid)
    for name, (times, values) in logs.items():
        assert_close(got[name], curve_of(method, times, values, grid))


@pytest.mark.parametrize("span", ["common", "all"])
@pytest.mark.parametrize("label", ["start", "end"])
@pytest.mark.parametrize("method", BINS)
def test_every_input_is_binned(align, logs, method, label, span):
    got = align(f"fast.csv slow.csv mid.csv --every 20ms --method {method} --label {label} --span {span}")
    grid, _ = bins_of(method, np.array(span_of(logs, span)), np.zeros(2), 20, label)
    np.testing.assert_array_equal(got["t_ms"], grid)
    for name, (times, values) in logs.items():
        bins = dict(zip(*bins_of(method, times, values, 20, label), strict=True))
        assert_close(got[name], [bins.get(at, NAN) for at in grid])


def test_sinc_keeps_the_tone_of_each_regular_input_and_drops_what_would_alias(align):
    t, u = np.arange(4000) / 1000, np.arange(1200) / 300
    np.save("a.npy", np.sin(2 * np.pi * 7 * t) + np.sin(2 * np.pi * 130 * t))
    np.save("b.npy", np.cos(2 * np.pi * 11 * u))
    got = align("a.npy b.npy --input-rate 1=1000 --input-rate 2=300 --rate 100").values()
    assert got.shape == (400, 3)
    at, a, b = got[120:-120].T
    np.testing.assert_allclose(a, np.sin(2 * np.pi * 7 * at), atol=1e-4)
    np.testing.assert_allclose(b, np.cos(2 * np.pi * 11 * at), atol=1e-4)


def test_sinc_gives_stamped_inputs_what_resample_gives(align, logs):
    got = align("fast.csv slow.csv --rate 50 --method sinc")
    for name in ("fast", "slow"):
        alone = Result(sig(f"resample {name}.csv --rate 50 --method sinc"))
        assert_close(got[name], alone[name][np.isin(alone["t_ms"], got["t_ms"])])


def test_time_is_written_as_in_the_first_input(align):
    write("when;x 2025-06-15T17:06:40+02:00;0,5 2025-06-15T17:06:42+02:00;2,5", "dates.csv")
    write("stamp,y 1749999999000,-10 1750000003000,30", "epoch.csv")
    assert align("dates.csv epoch.csv --rate 1").text.split() == [
        "when;x;y",
        "2025-06-15T17:06:40+02:00;0,5;0",
        "2025-06-15T17:06:41+02:00;1,5;10",
        "2025-06-15T17:06:42+02:00;2,5;20",
    ]
    assert align("epoch.csv dates.csv --every 2s").text.split() == [
        "stamp,y,x",
        "1750000000000,0,0.5",
        "1750000002000,20,2.5",
    ]


def test_epoch_nanoseconds_stay_exact(align):
    start = 1_750_000_000_000_000_001
    save({"t": start + np.array([0, 1001, 2003]), "x": [0, 1, 2]}, "a.csv")
    save({"t": start + np.array([-1, 2999]), "y": [-1, 2999]}, "b.csv")
    got = align("a.csv b.csv")
    assert got.cells("t") == [str(start + step) for step in (0, 1001, 2003)]
    assert_close(got["y"], [0, 1001, 2003])


def test_inputs_with_different_ticks(align):
    write("t,x 0,0 0.0000000005,5 0.000000002,20", "fine.csv")
    write("t,y -1,-1e9 1,1e9", "coarse.csv")
    np.testing.assert_allclose(align("fine.csv coarse.csv")["y"], [0, 0.5, 2], atol=1e-3)
    write("t,y -0.001,-1 0.001,1", "coarse.csv")
    assert_close(align("coarse.csv fine.csv --every 1ns")["x"], [0, 10, 20])


@pytest.mark.parametrize(
    ("flags", "times", "x", "y"),
    [
        ("2=500ms", [1, 2, 3], [1, 2, 3], [5, 15, 25]),
        ("2=+0.5s", [1, 2, 3], [1, 2, 3], [5, 15, 25]),
        ("2=-500ms", [0, 1, 2], [0, 1, 2], [5, 15, 25]),
        ("2=0", [1, 2], [1, 2], [10, 20]),
        ("1=-1.5s", [0.5, 1.5], [2, 3], [5, 15]),
        ("1=1h --time-offset 2=60min", [3601, 3602], [1, 2], [10, 20]),
        ("'1=1h;2=1h'", [3601, 3602], [1, 2], [10, 20]),
    ],
)
def test_an_offset_moves_one_input(align, pair, flags, times, x, y):
    assert_close(align(f"a.csv b.csv --time-offset {flags}").values().T, [times, x, y])


def test_an_offset_moves_regular_rows(align, pair):
    np.save("c.npy", np.array([0.0, 10, 20, 30]))
    got = align("a.csv c.npy --input-rate 2=2 --time-offset 2=750ms --method linear")
    assert_close(got.values(), [[1, 1, 5], [2, 2, 25]])


def test_a_rate_for_one_input_that_reaches_the_stamps_of_another_is_warned_of(pair):
    np.save("c.npy", np.array([0.0, 10, 20, 30]))
    warning = "warning: a.csv: --input-rate ignores its times; --input-rate 2=RATE is for c.npy alone"
    assert warning in sig("align a.csv c.npy --input-rate 2").stderr
    sig("align a.csv c.npy --input-rate 2=1 --strict")
    sig("align a.csv b.csv --input-rate 2 --strict")


def test_inputs_keep_their_order_past_ten(align):
    for n in range(12):
        write(f"t,v 0,{n} 2,{n + 2}", f"{n}.csv")
    got = align(" ".join(f"{n}.csv" for n in range(12)) + " --rate 1 --time-offset 11=1s")
    assert got.header == ["t", *(f"{n}.v" for n in range(12))]
    assert_close(got.values()[0], [1, *(n + (n != 10) for n in range(12))])


def test_only_names_that_clash_get_the_stem(align):
    write("t,x,a,note 0,1,2,p 1,1,2,p", "left arm.v2.csv")
    write("t,b,x,note 0,3,4,q 1,3,4,q", "right.csv")
    got = align("'left arm.v2.csv' right.csv")
    assert got.header == ["t", "left arm.v2.x", "a", "left arm.v2.note", "b", "right.x", "right.note"]
    assert got.rows[0] == ["0", "1", "2", "p", "3", "4", "q"]


def test_the_faces_of_a_mesh_are_left_out_with_a_warning():
    mesh = ROOT / "pipelines/samples/cloud.ply"
    line = ["align", mesh, mesh, "--input-rate", "1", "-o", "both.ply"]
    warnings = [text for text in sig(line).stderr.splitlines() if text.startswith("warning:")]
    assert len(warnings) == 2
    assert all("cloud.ply" in text and "face" in text for text in warnings)
    assert "face" in error_of([*line, "--strict"], 1)


def test_names_differ_even_where_stems_do_not(align):
    for n, folder in enumerate(["one", "two"]):
        Path(folder).mkdir()
        write(f"t,x 0,{n} 1,{n}", f"{folder}/imu.csv")
    got = align("one/imu.csv two/imu.csv one/imu.csv")
    assert len(set(got.header)) == 4
    assert got.rows[0] == ["0", "0", "1", "0"]


def test_text_takes_the_previous_row_of_its_own_input(align, pair):
    write("t,state,y 0.5,idle,5 1.5,run,15 2.5,stop,25", "b.csv")
    assert align("a.csv b.csv --span all").cells("state") == ["", "idle", "run", ""]


def test_a_quaternion_of_any_input_turns_evenly(align, pair):
    turns = Rotation.random(3, random_state=1)
    save({"t": [0, 1.3, 3], **dict(zip(["qx", "qy", "qz", "qw"], turns.as_quat().T, strict=True))}, "b.csv")
    got = align("a.csv b.csv --rate 10")
    error = Rotation.from_quat(got.values()[:, 2:]) * Slerp([0, 1.3, 3], turns)(got["t"]).inv()
    assert error.magnitude().max() < 1e-12
    assert "slerp" in got.summary


def test_a_column_method_finds_its_input(align, pair):
    write("t,x,wind 0,0,350 4,40,30", "b.csv")
    got = align("a.csv b.csv --column-method wind=degrees --column-method b.x=previous --rate 2 --end 1.5")
    assert_close(got.values().T[1:], [[0, 0.5, 1], [0, 0, 0], [350, 355, 0]])
    assert "gust" in sig("align a.csv b.csv --column-method gust=max --rate 2", 1).stderr


def test_a_gap_is_missing_in_its_own_input_alone(align):
    save({"t": range(40), "x": range(40)}, "a.csv")
    times = np.r_[0:10, 30:40]
    save({"t": times, "y": 10 * times}, "b.csv")
    assert re.fullmatch(r"warning: b\.csv: .*--max-gap.*", align("a.csv b.csv").warnings)
    got = align("a.csv b.csv --max-gap 5s --gaps drop")
    assert_close(got["x"], range(40))
    assert_close(got["y"], curve_of("linear", times, 10.0 * times, np.arange(40), 5))
    assert got.warnings == ""
    assert_close(align("b.csv b.csv --rate 1 --max-gap 5s --gaps drop")["t"], times)


def test_equal_and_late_rows_are_put_right_in_each_input(align):
    write("t,x 0,0 2,2 1,0 1,2 3,3", "a.csv")
    write("t,y 0,0 1,10 3,20 3,40 2,20", "b.csv")
    assert_close(align("a.csv b.csv").values().T, [range(4), range(4), range(0, 40, 10)])


@pytest.mark.parametrize("target", ["--rate 130", ""])
def test_pieces_join(align, logs, target):
    line = f"fast.csv slow.csv --method spline {target}"
    pieces = [
        align(f"{line} {bounds}").rows for bounds in ("--end 500", "--start 500 --end 900", "--start 900")
    ]
    assert all(pieces)
    assert sum(pieces, []) == align(line).rows


def test_origin_first_gives_all_inputs_one_grid(align):
    write("t,x 0.25,0.25 3,3", "a.csv")
    write("t,y 0.1,1 3,30", "b.csv")
    assert_close(
        align("a.csv b.csv --rate 1 --origin first").values().T, np.outer([1, 1, 10], [0.25, 1.25, 2.25])
    )


@pytest.mark.parametrize("target", ["--rate 1", ""])
def test_no_overlap_gives_each_span_and_keeps_the_old_output(pair, target):
    write("t,y 71,0 95,1", "b.csv")
    Path("out.csv").write_text("old")
    assert re.search(r"a\.csv.*0.*3.*b\.csv.*71.*95", error_of(f"align a.csv b.csv {target} -o out.csv", 1))
    assert Path("out.csv").read_text() == "old"
    assert names_in() == ["a.csv", "b.csv", "out.csv"]


@pytest.mark.parametrize(
    ("target", "advice"), [("--rate 1", "all keeps"), ("", "all with --rate or --every keeps")]
)
def test_no_overlap_asks_for_a_rate_where_span_all_needs_one(pair, target, advice):
    write("t,y 5,50 6,60", "b.csv")
    assert f"--span {advice}" in error_of(f"align a.csv b.csv {target}", 1)


def test_times_of_day_after_anothers_midnight_need_an_offset(align):
    write("t,x 23:59:59,1 00:00:00,2 00:00:01,3 00:00:02,4", "a.csv")
    write("t,y 00:00:01,30 00:00:02,40", "b.csv")
    assert "--time-offset" in error_of("align a.csv b.csv", 1)
    got = align("a.csv b.csv --time-offset 2=1d")
    assert (got.cells("x"), got.cells("y")) == (["3", "4"], ["30", "40"])


def test_span_all_needs_no_overlap(align, pair):
    write("t,y 5,50 6,60", "b.csv")
    got = align("a.csv b.csv --rate 1 --span all")
    assert_close(got.values().T, [range(7), [0, 1, 2, 3, NAN, NAN, NAN], [NAN] * 5 + [50, 60]])


def test_integers_keep_their_type_and_mixed_types_their_values():
    np.array([0, 100, 200], "i2").tofile("a.i16")
    np.array([0, -7, -14], "i2").tofile("b.i16")
    np.save("c.npy", np.array([0.1, 1e9 + 0.5, 3]))
    line = "--input-rate 1 --rate 4 --method linear --end 1.25 -o out.npy"
    sig(f"align a.i16 b.i16 {line}")
    want = np.array([[0, 25, 50, 75, 100], [0, -2, -4, -5, -7]], "i2").T
    np.testing.assert_array_equal(np.load("out.npy"), want, strict=True)
    sig(f"align b.i16 c.npy {line}")
    assert_close(np.load("out.npy")[:, 0], np.linspace(0, -7, 5))
    assert_close(np.load("out.npy")[:, 1], np.linspace(0.1, 1e9 + 0.5, 5))
    assert "missing" in error_of(f"align a.i16 b.i16 {line} --span all --time-offset 2=1s", 1)


def test_complex_inputs():
    np.array([0, 2 + 4j, 4], "c8").tofile("a.cf32")
    np.array([1j, 5j], "c8").tofile("b.cf32")
    sig("align a.cf32 b.cf32 --input-rate 2 --input-rate 2=1 --method linear -o out.npy")
    np.testing.assert_array_equal(
        np.load("out.npy"), np.array([[0, 1j], [2 + 4j, 3j], [4, 5j]], "c8"), strict=True
    )


def test_every_format_in_one_job(align, pair):
    wavfile.write("c.wav", 8000, np.arange(24000, dtype="i2"))
    sig("convert c.wav -o d.flac")
    np.save("e.npy", np.arange(0.0, 400, 10))
    np.array([(0, -1), (4 * 10**9, 7)], "i8,f4").tofile("f.f32")
    got = align("b.csv c.wav d.flac e.npy f.f32 --input-rate 4=10 --stamped --method linear --rate 1")
    assert_close(got.values(), [[1000, 10, 8000, 8000, 100, 1], [2000, 20, 16000, 16000, 200, 3]])
    for name in ("b.csv", "c.wav", "d.flac", "e.npy", "f.f32"):
        assert len(re.findall(f"^{name}: ", got.summary, re.MULTILINE)) == 1, got.summary


def test_two_recordings_become_the_channels_of_one():
    left, right = np.random.default_rng(1).integers(-9999, 9999, (2, 9000), "i2")
    wavfile.write("left.wav", 8000, left)
    wavfile.write("right.wav", 8000, right)
    sig("align left.wav right.wav --time-offset 2=10ms -o both.wav")
    rate, both = wavfile.read("both.wav")
    assert rate == 8000
    np.testing.assert_array_equal(both, np.column_stack([left[80:], right[:-80]]), strict=True)


def test_a_reading_flag_may_be_for_one_input(align):
    write("t,seen,x,2 9,0,0,5 8,2,2,5 7,3,99,6", "a.csv")
    write("t,y,z,2 0,0,0,5 1,99,0,7 2000,20,0,5", "b.dump")
    flags = (
        "--time t --time 1=seen --time-unit 2=ms --input-format 2=csv --select 1=x --select 2=y --select 2=z"
    )
    for where in ("--where 2=5", "--where 1=2=5 --where 2=2=5"):
        assert align(f"a.csv b.dump {flags} {where} --rate 1").text.split() == [
            "seen,x,y,z",
            "0,0,0,0",
            "1,1,10,0",
            "2,2,20,0",
        ]


def test_a_switch_may_be_for_one_input(align):
    np.array([(0, 0), (2 * 10**9, 2)], "i8,f4").tofile("a.f32")
    np.array([0, 10, 20], "f4").tofile("b.f32")
    got = align("--stamped=1=true a.f32 b.f32 --input-rate 2=1 --method linear")
    assert_close(got.values(), [[0, 0, 0], [2, 2, 20]])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.csv", "two or more"),
        ("- -", "standard input is given twice"),
        ("a.csv b.csv -o b.csv", "also an input"),
        ("a.csv b.csv -o out/", "folder"),
        ("a.csv b.csv --rate 1 --every 1s", "--every"),
        ("a.csv b.csv --like a.csv", "--like"),
        ("a.csv b.csv --span some", "common, all or auto"),
        ("a.csv b.csv --wait soon", "soon"),
        ("a.csv b.csv --time-offset 1s", "N=D"),
        ("a.csv b.csv --time-offset b=1s", "N=D"),
        ("a.csv b.csv --time-offset 0=1s", "from 1"),
        ("a.csv b.csv --time-offset 3=1s", "input 3"),
        ("a.csv b.csv --time-offset 99999999999999999999999=1s", "only 2"),
        ("a.csv b.csv --time-offset 2=", "--time-offset"),
        ("a.csv b.csv --time-offset 2=--1s", "--time-offset"),
        ("a.csv absent.csv --time-offset 2=soon", "soon"),
        ("a.csv b.csv --time-offset 2=soon --print-pipeline", "soon"),
        ("a.csv b.csv --time-offset 2=1s --time-offset 2=2s", "twice"),
        ("a.csv b.csv --time t --time t_ms", "N=VALUE"),
        ("a.csv b.csv --time 3=t", "input 3"),
        ("a.csv b.csv --time-unit 2=weeks", "weeks"),
        ("a.csv b.csv --input-format 2=mp7", "npy"),
        ("a.csv b.csv --columns 2=3", "b.csv is read as csv"),
        ("a.csv b.npy --columns 3", "this job reads csv and npy"),
        ("a.raw b.csv --type i16", "input 2: a table"),
        ("a.csv b.f32 --stamped=2", "true or false"),
    ],
)
def test_bad_usage_is_status_2_and_touches_nothing(pair, line, cause):
    assert cause in error_of(f"align {line}", 2, input=b"")
    assert names_in() == ["a.csv", "b.csv"]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.csv", None, "No such file"),
        ("bad.csv", "", "no rows"),
        ("bad.csv", "t,z\n0,0\n1,1,1\n2,2\n3,3\n", "line 3"),
        ("bad.csv", "t,z\n0,0\n1,1\n1,1\n2,2\n", "line 4"),
        ("bad.f32", "\0" * 16, "--input-rate"),
        ("bad.wav", "no sound", "not a WAV"),
        ("bad.flac", "no sound" * 9, "FLAC"),
    ],
)
def test_an_error_names_the_bad_input(pair, place, name, content, cause):
    if content is not None:
        Path(name).write_text(content)
    inputs = ["a.csv", "b.csv"]
    inputs.insert(place, name)
    message = error_of(["align", *inputs, "--duplicates", "error", "-o", "out.csv"], 1)
    assert message.startswith(f"{name}: ")
    assert cause in message
    assert not Path("out.csv").exists()


def test_a_message_about_the_result_blames_no_input(pair):
    write("t,x 0,0 1,1 1.1,1 3,3", "a.csv")
    assert error_of("align a.csv b.csv --span all -o out.npy", 1).startswith("out.npy: ")


def test_the_summary_has_a_line_for_each_input(pair):
    lines = sig("align a.csv b.csv").stderr.splitlines()
    assert [line.split(":")[0] for line in lines] == ["a.csv", "b.csv", "align"]
    assert "t_ms" in lines[1]
    assert sig("align a.csv b.csv --quiet").stderr == ""


@pytest.mark.parametrize(
    "stem", ["b", "two words", 'a "b" ! c=d,e', "größe", os.fsdecode(b"\xe4")], ids=ascii
)
def test_the_printed_pipeline_gives_the_same_bytes(pair, stem):
    write("at,x 500,5 2500,25", f"{stem}.csv")
    wavfile.write("c.wav", 100, np.arange(400, dtype="i2"))
    line = ["align", "a.csv", f"{stem}.csv", "c.wav", "--time", "2=at", "--time-unit", "2=ms", "--rate", "3"]
    line += ["--time-offset", "2=-100ms"]
    direct = sig(line)
    assert Result(direct).header[2] == os.fsencode(stem).decode(errors="replace") + ".x"
    assert shell(b"gst-launch-1.0 " + sig([*line, "--print-pipeline"]).stdout).stdout == direct.stdout


@pytest.mark.parametrize(
    "flags",
    [
        "long.f32 long.f32 --input-rate 100 --rate 130 --method spline",
        "long.f32 short.f32 --input-rate 1=1M --input-rate 2=1 --method linear",
        "short.f32 long.f32 --input-rate 1=1 --input-rate 2=1M --method linear",
        "long.f32 long.f32 --input-rate 1M --time-offset 2=4s --method linear",
        "long.f32 long.f32 --input-rate 1M --time-offset 2=6s --method linear --span all --rate 1M",
        "short.f32 short.f32 --input-rate 1 --rate 1M --method linear",
    ],
)
@pytest.mark.measures_memory
def test_memory_stays_flat(flags):
    for name, rows in (("long.f32", 5_000_000), ("short.f32", 5)):
        with open(name, "wb") as file:
            file.truncate(rows * 64)
    line = f"align {flags} --columns 16 --backend cpu --output-format raw -o {os.devnull}"
    finish(["time", "-f", "%M", "-o", "kib", "gst-sig", *line.split()])
    assert int(Path("kib").read_text()) < 150 << 10


@pytest.mark.parametrize(
    "line",
    [
        "resample notes.csv --rate 300",
        "resample notes.csv --rate 300 --method spline",
        "resample notes.csv --rate 300 --method sinc",
        "resample notes.csv --rate 300 --method mean",
        "resample notes.csv --rate 300 --method mean --max-gap 1s",
        "resample notes.csv --like dense.csv",
        "align notes.csv dense.csv --rate 300",
        "align dense.csv notes.csv",
        "align dense.csv notes.csv --method spline",
    ],
)
@pytest.mark.measures_memory
def test_a_long_text_cell_takes_no_memory_for_each_output(line):
    write(f"t,v,note 0,0,{'x' * 10_000} 100,2,b", "notes.csv")
    save({"t": np.arange(30_001) / 300, "w": np.zeros(30_001)}, "dense.csv")
    size = shell(f"command time -f %M -o kib gst-sig {line} --backend cpu | wc -c").stdout
    assert int(size) > 30_000 * 10_000
    assert int(Path("kib").read_text()) < 100 << 10


def test_a_thousand_inputs():
    names = [f"{number}.csv" for number in range(1000)]
    for number, name in enumerate(names):
        write(f"t,v 0,0 2,{2 * number}", name)
    got = Result(shell(f"ulimit -Sn 1024; gst-sig align {' '.join(names)} --rate 1"))
    assert got.header[-1] == "999.v"
    assert got.values()[1].tolist() == [1, *range(1000)]


def test_the_last_bin_is_whole_when_the_first_input_ends_last():
    Path("first.csv").write_text("t,x\n0,0.5\n4,0.5\n8,0.5\n")
    Path("second.csv").write_text("t,v\n" + "".join(f"{t},0.5\n" for t in range(20)))
    flags = "--method 2=sum --live yes --wait 1h --span common"
    done = shell(f"gst-sig align <(cat first.csv; sleep 0.3) second.csv {flags}")
    assert done.stdout.decode().splitlines()[1:] == ["0,0.5,2", "4,0.5,2", "8,0.5,2"]
