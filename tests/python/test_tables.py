"""gst_sig.tables on files, dicts and pandas' frames. test_tables_arrow.py has the Arrow inputs."""

import datetime
import io
import os
import signal
import subprocess
import sys
import threading
import warnings
import wave
from decimal import Decimal
from pathlib import Path

import gst_sig
import numpy as np
import pandas as pd
import pytest
from gst_sig import DataWarning, Error, tables
from pandas.testing import assert_frame_equal, assert_series_equal

SAMPLES = Path(__file__).parents[2] / "pipelines/samples"
NAN = np.nan
BIG = 2**60


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    return subprocess.run(
        ["gst-sig", *map(str, arguments)], capture_output=True, check=True, timeout=60
    ).stdout


def table_of(text):
    return pd.read_csv(io.BytesIO(text), float_precision="round_trip")


def flags_of(options):
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]


def assert_same_cells(got, want):
    assert_frame_equal(got, want, check_dtype=False, check_exact=True)


# Files


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 50},
        {"every": "4ms", "method": "spline", "select": "gyro_*"},
        {"like": SAMPLES / "pose.csv", "method": "mean", "gaps": "drop"},
    ],
)
def test_a_path_gives_what_the_command_gives(options):
    want = table_of(command("resample", SAMPLES / "imu.csv", *flags_of(options)))
    assert_same_cells(tables.resample(SAMPLES / "imu.csv", **options).to_pandas(), want)


def test_paths_align_as_the_command_does():
    Path("a.csv").write_text("t,x\n0,0\n1,1\n2,2\n3,3\n")
    Path("b.csv").write_text("seen;sent;x;state\n7;500;5;idle\n9;2500;25;run\n")
    got = tables.align(
        ["a.csv", "b.csv"],
        span="all",
        time={2: "sent"},
        time_unit="2=ms",
        separator={1: ",", 2: ";"},
        select={2: ["x", "state"]},
        time_offset={2: datetime.timedelta(seconds=-0.25)},
    )
    flags = [
        "--span=all",
        "--time=2=sent",
        "--time-unit=2=ms",
        "--select=2=x,state",
        "--time-offset=2=-250ms",
    ]
    assert got.columns == ["t", "a.x", "b.x", "state"]
    assert_same_cells(got.to_pandas().fillna(NAN), table_of(command("align", "a.csv", "b.csv", *flags)))


def test_read_finds_the_layout_types_and_zone():
    Path("log.csv").write_text(
        f"Messung 7\n\nZeit;Wert;n;id;Ort\n30.01.2026 10:00;0,5;1;{BIG + 1};Dach\n"
        f"30.01.2026 11:00;;{BIG + 1};{BIG + 3};\n"
    )
    table = tables.read("log.csv", timezone="Europe/Berlin")
    assert len(table) == 2
    assert list(dict(table)) == ["Zeit", "Wert", "n", "id", "Ort"]
    assert table["Zeit"][0] == np.datetime64("2026-01-30T09:00")
    assert (table["n"].tolist(), table["id"].tolist()) == ([1, BIG + 1], [BIG + 1, BIG + 3])
    assert table["Ort"].tolist() == ["Dach", None]
    assert np.array_equal(table["Wert"], [0.5, NAN], equal_nan=True)
    assert table.to_pandas().Zeit[1] == pd.Timestamp("2026-01-30 11:00", tz="Europe/Berlin")
    assert tables.read("log.csv", column_type={"id": "text"})["id"][0] == str(BIG + 1)
    assert str(tables.read("log.csv", timezone="UTC+2").to_pandas().Zeit[0]) == "2026-01-30 10:00:00+02:00"
    table["n"][0] = 7
    assert table["n"][0] == 1
    with pytest.raises(KeyError, match="Wert"):
        table["wert"]


def test_other_formats_keep_their_sample_type():
    samples = np.arange(12, dtype="i2").reshape(6, 2)
    with wave.open("sound.wav", "wb") as sound:
        sound.setparams((2, 2, 8000, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    table = tables.read("sound.wav")
    assert table["time"].tolist() == (np.arange(6) / 8000).tolist()
    assert table["column2"].dtype == "i2"
    assert table["column2"].tolist() == samples[:, 1].tolist()
    np.save("iq.npy", np.array([1 + 2j, 3 + 6j], "c8"))
    assert {
        name: cells.tolist()
        for name, cells in dict(
            tables.resample("iq.npy", input_rate=1, rate=2, method="linear", end=1.5)
        ).items()
    } == {"time": [0, 0.5, 1], "column1.re": [1, 2, 3], "column1.im": [2, 4, 6]}
    samples.tofile("samples")
    assert (
        tables.read("samples", input_format="raw", type="i16", columns=2, select="#2")["column1"].tolist()
        == samples[:, 1].tolist()
    )
    with pytest.warns(DataWarning, match="121 faces"):
        assert len(tables.read(SAMPLES / "cloud.ply")["x"]) == 144


def test_faults_name_the_file_and_spell_options_as_keywords():
    Path("bad.csv").write_text("t,v\n0,1\n1,2,3\n2,4\n")
    Path("word.csv").write_text("t,v\n0,1\n1,oops\n2,4\n")
    for call, text in [
        (lambda: tables.read("bad.csv"), "bad.csv: line 3"),
        (lambda: tables.read("absent.csv"), "absent.csv: No such file"),
        (lambda: tables.read("notes.odt"), "give 'input_format'"),
        (lambda: tables.read("word.csv", strict=True), "word.csv: line 3: 'oops'"),
        (lambda: tables.read("word.csv", rate=1), "read has no option 'rate'"),
        (lambda: tables.read("word.csv", columns=2), "'columns' is not for reading csv"),
        (lambda: tables.resample("word.csv"), "needs 'rate'"),
        (lambda: tables.align(["word.csv"]), "two or more"),
        (lambda: tables.align("word.csv"), "a list of tables"),
        (lambda: tables.align(["word.csv"] * 2, time_offset="1s"), "'time_offset' takes N=VALUE"),
        (lambda: tables.align(["word.csv"] * 2, method={3: "linear"}), "names input 3"),
        (lambda: tables.align(["word.csv"] * 2, method={2: "magic"}), "not 'magic'"),
        (lambda: tables.resample(7, rate=1), "not a int"),
        (lambda: tables.resample({"t": [0, 1], "v": [1]}, rate=1), "'v' has 1 rows"),
        (
            lambda: tables.resample({"t": [0, 1], "v": [1, 2]}, rate=1, skip=1),
            "'skip' is not for reading a frame",
        ),
        (lambda: tables.resample(pd.DataFrame({"t": [], "v": []}), rate=1), "no rows"),
        (lambda: tables.resample({}, rate=1), "no columns"),
        (
            lambda: tables.resample({"time": ["2026-01-01", "2026-02-30"], "v": [1, 2]}, every="1d"),
            "row 2: it has the date '2026-02-30'",
        ),
        (
            lambda: tables.align([{"t": [0, 1], "v": [1, 2]}, {"v": [2, 1, 3]}]),
            "input 2: the rows have no times",
        ),
    ]:
        with pytest.raises(Error, match=text) as caught:
            call()
        assert "--" not in str(caught.value)
    with pytest.warns(DataWarning, match="word.csv: line 3: 'oops'.*'missing'") as caught:
        tables.read("word.csv")
    assert caught[0].filename == __file__


# The same defaults as in a file


def logs():
    rng = np.random.default_rng(1)
    n = 3000
    t = np.arange(n) / 100
    v = rng.normal(size=n)
    hours = pd.date_range("2026-03-01", periods=n, freq="60min")
    q = rng.normal(size=(n, 4)).cumsum(0) + 50
    kinds = {
        "t": t,
        "v": v,
        "heading": t * 50 % 360,
        "status": np.arange(n) // 70,
        "trigger": (v > 2) * 5,
        "note": np.where(v > 0, "up", "down"),
    }
    yield (
        "kinds",
        kinds | dict(zip(["qx", "qy", "qz", "qw"], (q / np.linalg.norm(q, axis=1)[:, None]).T, strict=True)),
        {"rate": 30},
    )
    yield (
        "groups",
        {"t": np.arange(n) // 300 * 2.0, "device": [f"d{i % 300}" for i in range(n)], "v": v},
        {"rate": 1},
    )
    yield "pivot", {"t": np.arange(n) // 3 * 2.0, "id": np.arange(n) % 3, "v": v}, {"rate": 1, "pivot": True}
    yield "gap", {"v": v, "recv_time": t + (t > 9) * 5}, {"rate": 150}
    yield (
        "sentinels",
        {"t": t, "v": np.where(v > 2, -999, v), "w": np.where(v > 2, 7.5, v)},
        {"rate": 150, "missing": 7.5},
    )
    yield "epoch ms", {"stamp": 1_770_000_000_000 + 10 * np.arange(n), "v": v}, {"every": "4ms"}
    yield (
        "epoch floats",
        {"stamp": 1_770_000_000 + t + rng.random(n) / 1000, "v": v},
        {"every": "250ms", "method": "linear"},
    )
    yield "unit in name", {"t_us": 250.5 * np.arange(n), "v": v}, {"rate": "1k", "method": "max"}
    yield "unit in doubt", {"t": 5 * np.arange(n), "v": v}, {"rate": 1}
    yield "wrap", {"t_ms": 100 * np.arange(n) % 65536, "v": v}, {"rate": 20}
    yield "newest first", {"t": t[::-1], "v": v, "note": kinds["note"]}, {"rate": 150}
    yield "first column", {"depth": t, "v": v}, {"rate": 150}
    yield (
        "sec and nanosec",
        {"sec": np.arange(n) // 10, "nanosec": np.arange(n) % 10 * 10**8, "v": v},
        {"rate": 20},
    )
    yield "batched stamps", {"t": np.arange(n) // 5 / 20, "v": v}, {"rate": 100, "method": "linear"}
    yield (
        "where",
        {"t": t, "note": kinds["note"], "k": np.arange(n) % 2, "v": v},
        {"rate": 10, "where": "note=up;k=1", "select": "v"},
    )
    yield "rate given", {"t": t, "v": v}, {"input_rate": 10, "rate": 4}
    yield "months", {"when": hours, "meter": np.abs(v).cumsum(), "v": v}, {"every": "1mo"}
    yield (
        "zone given",
        {"when": hours[:600], "v": v[:600]},
        {"every": "1w", "timezone": "Asia/Tokyo", "start": "2026-03-09"},
    )
    yield "text dates", {"Zeit": hours.strftime("%d.%m.%Y %H:%M"), "v": v}, {"every": "1d", "method": "sum"}
    yield (
        "date and time",
        {"date": hours.normalize(), "time": hours.strftime("%H:%M:%S"), "v": v},
        {"every": "1d"},
    )
    yield (
        "parts",
        {"year": hours.year, "month": hours.month, "day": hours.day, "hour": hours.hour, "v": v},
        {"every": "1d"},
    )


@pytest.mark.parametrize(("columns", "options"), [pytest.param(*case, id=name) for name, *case in logs()])
def test_a_frame_gets_the_defaults_of_the_same_table_in_a_file(columns, options):
    frame = pd.DataFrame(columns)
    frame.to_csv("log.csv", index=False)
    results = []
    for table in (frame, "log.csv"):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = tables.resample(table, **options)
        results.append((result, len(caught)))
    (got, got_warnings), (want, want_warnings) = results
    assert len(got) > 2
    assert got_warnings == want_warnings
    assert_same_cells(got, want.to_pandas())


@pytest.mark.parametrize("rows", [1000, 1001])
def test_every_cell_of_plain_floats_is_read_in_its_place(rng, rows):
    frame = pd.DataFrame(rng.normal(size=(rows, 5)), pd.date_range("2026", periods=rows, freq="1s"))
    frame.iloc[[4, 7], [0, 1]] = [[-999, 0], [0, -999]]
    frame.iloc[0, 2] = NAN
    with pytest.warns(DataWarning, match="2 cells in all"):
        got = tables.resample(frame, every="1s", method="max")
    assert_frame_equal(got, frame.replace(-999, NAN), check_exact=True, check_column_type=False)


def test_many_buffers_give_what_pandas_gives(rng):
    n = 200_000
    times = pd.to_datetime(np.cumsum(rng.integers(1, 9, n)) * 10**6 + 177 * 10**16)
    frame = pd.DataFrame(
        {
            "when": times,
            "x": rng.normal(size=n),
            "n": rng.integers(-40, 99, n),
            "tag": rng.choice(["a", "b"], n),
        }
    )
    want = frame.resample("1s", on="when").agg({"x": "max", "n": "max", "tag": "first"}).reset_index()
    assert_frame_equal(tables.resample(frame, every="1s", method="max"), want)
    assert_frame_equal(tables.resample(frame[::-1], every="1s", method="max"), want)
    other = pd.DataFrame(
        {"when": times[::3].append(times[-1:] + pd.Timedelta("1ms")) - pd.Timedelta("100us")}
    )
    other["y"] = np.arange(len(other)) + BIG * (np.arange(len(other)) % 2)
    assert_frame_equal(
        tables.align([frame, other], method="previous"), pd.merge_asof(frame, other, on="when")
    )


# pandas


def every_type():
    columns = {
        name: np.array([1, 0, 100], name)
        for name in ("i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4", "f8", "?")
    }
    return pd.DataFrame(
        columns
        | {
            "t": [0.0, 1, 2],
            "i8": [-(2**63), 5, 2**63 - 1],
            "u8": np.array([2**64 - 1, 0, BIG + 1], "u8"),
            "long": [BIG + 1, BIG + 2, BIG + 3],
            "Int16": pd.array([1, 2, 3], "Int16"),
            "Float32": pd.array([1.5, 2, 3], "Float32"),
            "boolean": pd.array([True, False, True], "boolean"),
            "text": ["", '""', "größe,\n"],
            "none": ["a", None, "b"],
            "objects": [(1, 2), b"\xff", datetime.date(2026, 1, 1)],
            "string": pd.array(["x", None, "z"], "string"),
            "category": pd.Categorical([30, None, 10], [30, 20, 10], ordered=True),
            "born": pd.to_datetime(["1990-05-05", None, "1980-01-01"]).tz_localize("Asia/Tokyo"),
            "lag": pd.to_timedelta([5, 1, 3], "ms"),
            7: [0.5, 1.5, 2.5],
            ("a", "b"): [0.25, 0.5, 1.0],
        }
    )


def test_every_type_comes_back_as_it_was():
    frame = every_type()
    want = frame.iloc[[0, 0, 1, 1, 2]].reset_index(drop=True).assign(t=[0, 0.5, 1, 1.5, 2])
    assert_frame_equal(tables.resample(frame, rate=2, method="previous", time="t"), want, check_exact=True)


def test_a_type_widens_only_where_it_must():
    frame = every_type()[["t", "i1", "f2", "f4", "?", "Int16", "lag", "long"]].assign(i1=np.int8(100))
    got = tables.resample(frame, rate=3, method="linear")
    assert list(map(str, got.dtypes)) == [
        "float64",
        "float64",
        "float32",
        "float32",
        "bool",
        "Float64",
        "timedelta64[ns]",
        "int64",
    ]
    assert got.lag[1] == pd.Timedelta("3666667ns")
    assert got.long.tolist()[2:4] == [BIG + 1, BIG + 2]
    sums = tables.resample(frame, every="5s", method="sum")
    assert (sums.i1.tolist(), sums.i1.dtype, sums.Int16.dtype) == ([300], "i8", "Int16")
    assert tables.resample(frame, rate=1, output_type="f32").i1.dtype == "f4"
    assert tables.resample({"t": [0, 2], "v": [1, 2]}, rate=1)["t"].dtype == "i8"
    assert tables.resample({"t": [0, 2], "v": [1, 2]}, rate=2)["t"].tolist() == [0, 0.5, 1, 1.5, 2]
    assert (
        tables.resample({"t": np.float32([0.1, 0.3]), "v": [1, 2]}, rate=10)["t"].tolist()
        == np.float32([0.1, 0.2, 0.3]).tolist()
    )


def test_a_long_counter_keeps_its_digits():
    frame = pd.DataFrame({"t": np.arange(6), "bytes": BIG + 3 * np.arange(6)})
    assert tables.resample(frame, every="3s", method="increase").bytes.tolist() == [9, 6]
    assert tables.resample(frame, every="3s", method="median").bytes.tolist() == [BIG + 3, BIG + 12]
    assert tables.resample(frame % 100, every="3s", method="median").bytes.dtype == "f8"


def test_missing_cells_are_those_of_pandas():
    late = every_type()[["t", "i4", "i8", "?", "Int16", "f4", "text", "category", "lag"]]
    got = tables.align([pd.DataFrame({"t": [-1.0, 2], "x": [1.0, 2]}), late], span="all", method="previous")
    assert got.iloc[0, 2:].isna().all()
    assert list(map(str, got.dtypes[2:7])) == ["float64", "Int64", "boolean", "Int16", "float32"]
    assert got.i8[1] == 2**63 - 1
    holes = pd.DataFrame(
        {
            "t": [0, 1, 2],
            "a": pd.array([0, None, 4], "Int64"),
            "b": [0, None, Decimal(8)],
            "c": np.float32([0, -99.99, 2]),
        }
    )
    with pytest.warns(DataWarning, match="row 2: -99.99 in column 'c'"):
        assert tables.resample(holes, rate=1).iloc[1].tolist() == [1, 2, 4, 1]


@pytest.mark.parametrize(
    "zone",
    [
        None,
        "UTC",
        "Europe/Berlin",
        "dateutil/Europe/Berlin",
        datetime.timezone(datetime.timedelta(hours=-3.5)),
    ],
)
@pytest.mark.parametrize("name", [None, "when"])
def test_a_datetime_index_is_the_time(zone, name):
    index = pd.date_range("2025-03-29", periods=71, freq="60min", tz=zone, name=name)
    frame = pd.DataFrame({"time": np.arange(71) / 2, "kWh": np.arange(71)}, index)
    assert_frame_equal(tables.resample(frame, every="1d", method="sum"), frame.resample("1D").sum())
    assert_series_equal(
        tables.resample(frame.kWh, every="2h", method="min", origin="first"),
        frame.kWh.resample("120min", origin="start").min(),
    )


def test_other_indexes():
    spans = pd.DataFrame({"v": [0.0, 4]}, pd.to_timedelta([0, 2], "s").rename("t_ms"))
    assert_frame_equal(tables.resample(spans, rate=1), spans.resample("1s").mean().interpolate())
    numeric = pd.DataFrame({"v": [0.0, 4]}, pd.Index([0.0, 2], name="t"))
    assert tables.resample(numeric, rate=1).v.to_dict() == {0: 0, 1: 2, 2: 4}
    filtered = pd.DataFrame({"t": [0, 9, 2], "v": [0.0, 9, 4]}).drop(1)
    assert tables.resample(filtered, rate=1).v.to_dict() == {0: 0, 1: 2, 2: 4}
    levels = pd.MultiIndex.from_product(
        [["a", "b"], pd.date_range("2026", periods=2, freq="2s")], names=["sensor", None]
    )
    got = tables.resample(pd.DataFrame({"v": [0.0, 2, 10, 30]}, levels), rate=1, by="sensor")
    assert got.index.names == ["sensor", None]
    assert got.v["b"].tolist() == [10, 20, 30]


def test_labels_that_are_no_strings_or_that_repeat():
    frame = pd.DataFrame(np.arange(6.0).reshape(2, 3), pd.date_range("2026", periods=2, freq="2s"))
    assert tables.resample(frame, rate=1, select=[0, 2]).iloc[1].to_dict() == {0: 1.5, 2: 3.5}
    for columns in (
        pd.MultiIndex.from_product([["imu"], list("xyz")], names=["part", "axis"]),
        pd.Index(["v", "v", "w"]),
    ):
        assert_frame_equal(
            tables.resample(frame.set_axis(columns, axis=1), every="2s", method="previous"),
            frame.set_axis(columns, axis=1),
            check_freq=False,
        )


def test_what_cannot_be_resampled_is_named():
    frame = pd.DataFrame(
        {"t": [0, NAN, 2], "list": [[1], [2], []], "v": [0.0, 9, 4], "w": ["0.5", "ERR", "1.5"]}
    )
    with pytest.warns(DataWarning) as caught:
        assert tables.resample(frame, rate=1).to_dict("list") == {
            "t": [0, 1, 2],
            "v": [0, 2, 4],
            "w": ["0.5", "0.5", "1.5"],
        }
    texts = "\n".join(str(warning.message) for warning in caught)
    for text in ("'list' is nested", "row 2: a row with no time in column 't'", "'w' holds numbers"):
        assert text in texts
    assert tables.resample(frame.drop(1), rate=1, select="#4", column_type={"w": "f64"}).w.tolist() == [
        0.5,
        1,
        1.5,
    ]


def test_align_mixes_kinds_and_takes_options_for_each_table():
    camera = pd.DataFrame(
        {"x": [1, 2]}, pd.DatetimeIndex(["2026-01-01 01:00:01", "2026-01-01 01:00:03"], tz="Europe/Berlin")
    )
    imu = {"t_ms": 1_767_225_600_000 + 1000 * np.arange(5), "x": np.arange(5.0), "mode": list("abcde")}
    Path("gps.csv").write_text("time,x\n2026-01-01T00:00:00Z,0\n2026-01-01T00:00:04Z,8\n")
    got = tables.align(
        [camera, imu, "gps.csv"], method={1: "previous"}, time_offset={2: "-500ms"}, prefix={2: "imu"}
    )
    assert got.index.equals(camera.index)
    assert got.to_dict("list") == {"in1.x": [1, 2], "imu.x": [1.5, 3.5], "mode": ["b", "d"], "gps.x": [2, 6]}
    assert got["in1.x"].dtype == "i8"


def test_like_takes_a_table_or_times():
    frame = pd.DataFrame({"v": [0.0, 8]}, pd.date_range("2026", periods=2, freq="8s", tz="Asia/Tokyo"))
    times = frame.index[0] + pd.to_timedelta([1, 5], "s")
    for like in (
        times,
        pd.Series(times),
        pd.DataFrame({"frame": ["a.png", "b.png"]}, times),
        times.tz_localize(None).to_numpy(),
    ):
        assert tables.resample(frame, like=like).v.to_dict() == {times[0]: 1, times[1]: 5}
    assert tables.resample({"t": [0, 8], "v": [0, 4]}, like=[1, 2.5])["v"].tolist() == [0.5, 1.25]


def test_a_dict_gives_a_dict():
    table = {
        "day": np.array(["2026-01-01", "2026-01-03"], "M8[D]"),
        1: np.array([0, 9, 4, 9], ">f4")[::2],
        "site": np.array(["a", "b"]),
        "n": np.ma.array([BIG + 1, 0], mask=False),
        "z": np.array([0, 2j]),
    }
    got = tables.resample(table, every="1d", column_method={"n": "previous"})
    assert list(got) == ["day", 1, "site", "n", "z.re", "z.im"]
    assert [got[name].dtype for name in ("day", 1, "site")] == ["M8[D]", "f4", "U1"]
    assert (got[1].tolist(), got["n"].tolist(), got["z.im"].tolist()) == (
        [0, 2, 4],
        [BIG + 1, BIG + 1, 0],
        [0, 1, 2],
    )


# The interpreter


def test_it_imports_neither_pandas_nor_an_arrow_library():
    code = "import gst_sig, sys; gst_sig.tables.resample({'v': [1, 2]}, ratio=2); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, timeout=60
    ).stdout.split()
    assert gst_sig.tables.__name__ in modules
    assert not {"pandas", "pyarrow", "polars"} & set(modules)


@pytest.mark.parametrize(
    "call",
    [
        lambda: tables.read("rows.raw", type="f64", columns=1, where="#1=5"),
        lambda: tables.resample("rows.raw", type="f64", columns=1, input_rate=1e6, rate=1, method="max"),
    ],
)
def test_another_thread_runs_and_ctrl_c_stops_an_endless_input(call):
    os.mkfifo("rows.raw")

    def write():
        with open("rows.raw", "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):  # noqa: PT012
            for count in range(100_000):
                pipe.write(np.arange(1 << 14, dtype=float).tobytes())
                if count == 20:
                    signal.pthread_kill(threading.get_ident(), signal.SIGINT)

    writer = threading.Thread(target=write)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        call()
    writer.join()


def test_the_streams_of_a_file_are_tables():
    with pytest.importorskip("xlsxwriter").Workbook("a.xlsx") as book:
        for title, last in {"imu": 10, "gps": 20}.items():
            sheet = book.add_worksheet(title)
            for row, cells in enumerate([("time", "x"), (0, 0), (1, last / 2), (2, last)]):
                sheet.write_row(row, 0, cells)
    assert tables.read("a.xlsx", stream="gps")["x"][-1] == 20
    assert tables.align(["a.xlsx"], stream={1: ["imu", "gps"]}).columns == ["time", "imu.x", "gps.x"]
    Path("a.xlsx").rename("book")
    other = {"time": [0.0, 2.0], "y": [0.0, 2.0]}
    got = tables.align(["book", other], stream=["gps", "imu"], input_format={1: "xlsx"}, prefix={2: "i"})
    assert [(name, cells[-1]) for name, cells in got.items()] == [
        ("time", 2),
        ("gps.x", 20),
        ("i.x", 10),
        ("y", 2),
    ]
    with pytest.raises(Error, match="no stream 'sun'"):
        tables.align(["book"], stream=["imu", "sun"], input_format="xlsx")


def test_align_finds_an_offset_from_frames_and_files():
    walk = np.random.default_rng(0).normal(size=3000).cumsum()
    times = np.arange(3000) / 100
    np.savetxt("imu.csv", np.c_[times, walk], "%.6f", ",", header="t,gyro", comments="")
    camera = {"t": times[500:2500:2] + 3600, "turn": 1 - 2 * walk[500:2500:2]}
    got = tables.align([camera, "imu.csv"], offset_from={1: "turn", 2: "gyro"})
    assert len(got["t"]) == 1000
    assert np.abs((1 - got["turn"]) / 2 - got["gyro"]).max() < 0.5
    with pytest.raises(Error, match="no clear match"):
        tables.align(
            [camera, {"t": times, "turn": np.random.default_rng(1).normal(size=3000)}], offset_from="turn"
        )
