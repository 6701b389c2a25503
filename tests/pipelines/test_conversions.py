"""What must survive the way from one format to another."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from product import error_of, sig
from test_hdf5 import netcdf, variable


def lines(line):
    return sig(line).stdout.decode().splitlines()


@pytest.fixture(params=["csv", "parquet"])
def kind(request):
    if request.param == "parquet":
        request.getfixturevalue("arrow_program")
    return request.param


def test_align_keeps_the_dates_of_a_grid():
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", [0, 1], units="days since 2020-01-01")
        variable(file, "t2m", "time lat lon", [[[1.0]], [[2.0]]])
    Path("b.csv").write_text("time,v\n2020-01-01T00:00:00Z,5\n2020-01-02T00:00:00Z,6\n")
    assert lines("align a.nc b.csv")[1:] == ["2020-01-01T00:00:00Z,1,5", "2020-01-02T00:00:00Z,2,6"]


def test_align_keeps_the_types_and_units_of_every_input():
    for name, dtype, unit in [("a", "f8", "K"), ("b", "f4", "m")]:
        with netcdf.Dataset(f"{name}.nc", "w") as file:
            variable(file, "time", "time", [0, 1], units="s")
            for column in ("x", name):
                variable(file, column, "time", np.array([0.1, 1 / 3], dtype), units=unit)
    sig("align a.nc b.nc -o c.nc")
    with netcdf.Dataset("c.nc") as file:
        found = [(file[name].dtype, file[name].units) for name in ("a.x", "a", "b.x", "b")]
    assert found == [("f8", "K"), ("f8", "K"), ("f4", "m"), ("f4", "m")]


def test_f32_columns_are_printed_with_their_own_digits():
    singles = np.random.default_rng(0).normal(size=300).astype("f4")
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", np.arange(300), units="s")
        for name, dtype in [("a", "f4"), ("b", "f8"), ("c", "f4")]:
            variable(file, name, "time", singles.astype(dtype))
    wanted = [[i, float(str(x)), float(x), float(str(x))] for i, x in enumerate(singles)]
    assert [[float(cell) for cell in line.split(",")] for line in lines("convert a.nc")[1:]] == wanted
    assert [list(json.loads(line).values()) for line in lines("convert a.nc --output-format jsonl")] == wanted
    assert float(lines("convert a.nc --output-type f64")[1].split(",")[1]) == float(singles[0])


@pytest.mark.parametrize("through", ["nc", "parquet"])
def test_dates_beside_the_time_stay_dates_in_their_zone(through, request):
    with netcdf.Dataset("a.nc", "w") as file:
        since = "milliseconds since 2024-03-31"
        variable(file, "time", "time", [0, 3_600_000, 7_200_000], units=since, time_zone="Europe/Berlin")
        variable(
            file, "sent", "time", [0, -1, 1], fill=-1, units=since, calendar="standard", time_zone="none"
        )
        variable(file, "v", "time", [1.5, 2, 3])
    if through == "parquet":
        request.getfixturevalue("arrow_program")
    sig(f"convert a.nc -o b.{through}")
    assert lines(f"convert b.{through} --time none") == [
        "time,sent,v",
        "2024-03-31T01:00:00+01:00,2024-03-31T00:00:00,1.5",
        "2024-03-31T03:00:00+02:00,,2",
        "2024-03-31T04:00:00+02:00,2024-03-31T00:00:00.001,3",
    ]
    assert len(lines(f"convert b.{through} --where sent=2024-03-31T00:00:00")) == 2
    sig(f"convert b.{through} --time none -o c.nc")
    with netcdf.Dataset("c.nc") as file:
        assert file["time"].time_zone == "Europe/Berlin"
        times, sent = (netcdf.num2date(file[name][:], file[name].units).tolist() for name in ("time", "sent"))
    assert times == [datetime(2024, 3, 31, hour) for hour in range(3)]
    assert sent == [datetime(2024, 3, 31), None, datetime(2024, 3, 31, 0, 0, 0, 1000)]


def test_a_row_of_units_reaches_netcdf(kind):
    Path("a.csv").write_text("time,v,n,r\ns,[m/s],V,-\n0,0.5,1,1\n1,1.5,2,2\n")
    if kind == "parquet":
        sig("convert a.csv -o a.parquet")
    sig(f"convert a.{kind} -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert [getattr(file[name], "units", None) for name in "vnr"] == ["m/s", "V", None]
        assert file["n"].dtype == "i8"


@pytest.mark.parametrize("rate", [640_000, 44_100, 61_440_000, 2.5])
def test_rounded_stamps_give_the_rate_back(kind, rate):
    np.save("a.npy", np.ones(640))
    sig(f"convert a.npy --input-rate {rate} -o b.{kind}")
    sig(f"convert b.{kind} -o c.sigmf-meta")
    assert json.loads(Path("c.sigmf-meta").read_text())["global"]["core:sample_rate"] == rate
    assert f"output rate {rate} Hz" in sig(f"convert b.{kind} -o c.npy").stderr


def test_select_keeps_the_key(kind):
    Path("table.csv").write_text("time,dev,x,y\n0,a,1,9\n0,b,2,9\n1,a,3,9\n1,b,4,9\n")
    sig(f"convert table.csv -o a.{kind}")
    got = lines(f"resample a.{kind} --by dev --select x --every 1s")
    assert got == ["time,dev,x", "0,a,1", "0,b,2", "1,a,3", "1,b,4"]
    assert "--select leaves it out" in error_of(
        f"resample a.{kind} --select x --rate 1 --column-method y=max", 1
    )


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a.arrow", "--input-format arrow"),
        ("a.parquet", "--input-format parquet"),
        ("a.npy", "--input-format npy"),
        ("a.wav", "--input-format wav"),
        ("a.jsonl", "--input-format jsonl"),
        ("a.f32", "binary data"),
        ("a.i16", "binary data"),
    ],
)
@pytest.mark.parametrize("rows", [500, 20_000])
def test_other_data_on_a_pipe_is_not_taken_for_a_table(name, advice, rows, request):
    if name in ("a.arrow", "a.parquet"):
        request.getfixturevalue("arrow_program")
    np.save("source.npy", np.random.default_rng(0).normal(0, 100, (rows, 3)).astype("i2"))
    sig(f"convert source.npy --input-rate 1000 -o {name}")
    assert advice in error_of("convert - --live no", 1, input=Path(name).read_bytes())


@pytest.mark.parametrize(
    "text", [b"PAR1,RIFF\n1,2\n", b"RIFF,b\n1,2\n\0\0\0\0", bytes(range(1, 9)) + b"\na,b\n1,2\n1,2\n"]
)
def test_text_is_not_taken_for_binary_data(text):
    assert sig("convert -", input=text).stdout.splitlines()[-1] == b"1,2"
