"""HDF5 and NetCDF-4, against h5py and netCDF4."""

import csv
import os
import random
import resource
import subprocess
import zlib
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from binary_files import peak_kilobytes
from product import PATIENCE, error_of, finish, launch, sig, wait_until

h5py = pytest.importorskip("h5py")
netcdf = pytest.importorskip("netCDF4")
RANDOM = np.random.default_rng(0)


def rows_of(line):
    return list(csv.reader(sig(line).stdout.decode().splitlines()))


def save(data, name="x", **options):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset(name, data=data, **options)


def load(name="x", path="b.h5"):
    with h5py.File(path) as file:
        return file[name][:]


def variable(file, name, dimensions, data, dtype=None, fill=None, **attributes):
    data = np.asarray(data)
    for dimension, length in zip(dimensions.split(), data.shape, strict=True):
        if dimension not in file.dimensions:
            file.createDimension(dimension, None if dimension == "time" else length)
    made = file.createVariable(
        name, dtype or data.dtype, dimensions.split(), fill_value=fill, zlib=dtype is None
    )
    made.set_auto_maskandscale(False)
    made.setncatts(attributes)
    made[:] = data


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", ">u2", ">i2", "u4", ">i4", ">i8", "u8", "f2", ">f4", "f8", "g", "c8", ">c16", "?"]
)
def test_every_type(dtype):
    data = RANDOM.integers(0, 100, (7, 3)).astype(dtype)
    if data.dtype.kind in "iu":
        data[0, 0] = np.iinfo(data.dtype).max
    if data.dtype.kind == "c":
        data.imag = 0.5
    save(data, compression="gzip", shuffle=True)
    sig("convert a.h5 -o b.h5")
    assert np.array_equal(load(), data)
    assert load().dtype == np.dtype({"f2": "f4", "g": "f8"}.get(dtype, dtype)).newbyteorder("=")


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"chunks": (2, 3, 7)},
        {"chunks": (2, 3, 7), "compression": "gzip"},
        {"chunks": (1, 4, 50), "compression": "gzip", "shuffle": True},
        {"compression": "gzip", "fletcher32": True},
        {"chunks": (3, 2, 50), "compression": "lzf"},
        {"compression": "szip"},
        {"scaleoffset": 0},
    ],
)
def test_every_layout(storage):
    data = RANDOM.integers(0, 9, (3, 4, 50)).astype("i4")
    save(data, "eeg/epochs", **storage)
    sig("resample a.h5 --axis=-1 --ratio 2/1 --method previous -o b.h5")
    assert np.array_equal(load("eeg/epochs"), data.repeat(2, 2))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_an_array_of_many_buffers(axis):
    data = RANDOM.integers(0, 9, (40, 130, 210)).astype("f4")
    save(data, chunks=(7, 33, 50), compression="gzip", compression_opts=1)
    sig(f"resample a.h5 --axis {axis} --ratio 2/1 --method previous -o b.h5")
    assert np.array_equal(load(), data.repeat(2, axis))


@pytest.mark.measures_memory
@pytest.mark.parametrize("chunks", [(1, 300, 500), (7, 130, 170)])
def test_work_across_compressed_chunks_does_not_hold_them(chunks):
    frames = (
        np.arange(300 * 500, dtype="f4").reshape(300, 500) % 97 + np.arange(200, dtype="f4")[:, None, None]
    )
    save(frames, chunks=chunks, compression="gzip", compression_opts=1)  # 114 MiB
    assert peak_kilobytes("resample a.h5 --ratio 1/4 --method linear --threads 2 -o b.npy") < 90 << 10
    np.testing.assert_array_equal(np.load("b.npy"), frames[::4])
    sig("regrid a.h5 --axis 0 --grid 0:199:50 -o b.npy")
    np.testing.assert_array_equal(np.load("b.npy"), frames[::50])


def test_chunks_that_were_never_written():
    with h5py.File("a.h5", "w", libver="latest", userblock_size=512) as file:
        file.create_dataset("x", (30,), "i2", chunks=(8,), compression="gzip", fillvalue=7)[9:12] = 1
    sig("convert a.h5 -o b.h5")
    assert np.array_equal(load(), load(path="a.h5"))


def test_records_are_a_table():
    mode = h5py.enum_dtype({"idle": 0, "run": 5}, "u1")
    fields = [("t", ">f8"), ("a", "f4", 2), ("p", [("n", "i8")]), ("s", "S3"), ("v", h5py.string_dtype())]
    fields += [("ok", "?"), ("mode", mode), ("list", h5py.vlen_dtype("i4"))]
    rows = [
        (0, [1, 2], (7,), b"abc", "ü", True, 0, np.arange(2)),
        (0.5, [3, 4], (8,), b"", "b", False, 5, np.arange(3)),
    ]
    save(np.array(rows, fields), "log/imu")
    assert "'list'" in sig("convert a.h5 -o b.h5").stderr
    with h5py.File("b.h5") as file:
        got = {name: column[:].tolist() for name, column in file["log/imu"].items()}
    assert got == {
        "t": [0, 0.5], "a.0": [1, 3], "a.1": [2, 4], "p.n": [7, 8], "s": [b"abc", b""],
        "v": ["ü".encode(), b"b"], "ok": [1, 0], "mode": [b"idle", b"run"],
    }  # fmt: skip
    assert rows_of("convert b.h5 --stream log/imu") == rows_of("convert a.h5")


def test_streams_are_listed_and_chosen():
    with h5py.File("a.h5", "w") as file:
        file["g/x"], file["y"], file["note"], file["rate"] = np.arange(3.0), np.ones((2, 2)), [b"a"], 5
        file["alias"], file["g/loop"] = h5py.SoftLink("/g/x"), file["g"]
    assert b"f64, shape (2, 2)" in sig("info a.h5").stdout
    assert "'g/x', 'y', 'note'" in error_of("convert a.h5", 1)
    assert (
        rows_of("convert a.h5 --stream alias")
        == rows_of("convert a.h5 --stream /g/x")
        == [["0"], ["1"], ["2"]]
    )


def test_packing_fill_values_and_ranges():
    with netcdf.Dataset("a.nc", "w") as file:
        variable(
            file,
            "packed",
            "time",
            np.int16([-1, 10, 20]),
            fill=-1,
            scale_factor=np.float32(0.1),
            add_offset=np.float32(3),
            units="K",
        )
        variable(file, "time", "time", [0, 1, 2], units="hours since 2020-01-01")
        variable(
            file,
            "gauge",
            "time",
            np.float32([1, -99.9, 500]),
            missing_value=np.float32(-99.9),
            valid_max=np.float32(100),
        )
        variable(file, "count", "time", np.int32([4, -7, 6]), fill=-7)
        variable(file, "byte", "time", np.int8([-1, 1, -128]), _Unsigned="true")
        variable(file, "short", "time", [1.5])
        variable(file, "name", "time letters", [[b"a", b"b"], [b"c", b""], [b"d", b"e"]])
        file.title = "Buoy"
    assert "1 cell of 'gauge' outside" in sig("convert a.nc -o b.nc").stderr
    with netcdf.Dataset("a.nc") as source, netcdf.Dataset("b.nc") as result:
        for name in ["packed", "gauge", "count", "byte", "short"]:
            assert result[name][:].tolist() == source[name][:].tolist()
            assert result[name][:].dtype == source[name][:].dtype
        assert result["name"][:].tolist() == ["ab", "c", "de"]
        assert (result.title, result["packed"].units) == ("Buoy", "K")
        assert netcdf.num2date(result["time"][2], result["time"].units) == datetime(2020, 1, 1, 2)


@pytest.mark.parametrize(
    ("units", "count", "date"),
    [
        ("days since 1900-1-1", 45000 + 1 / 24, "2023-03-17T01:00:00Z"),
        ("hours since 1-1-1 00:00:0.0", 17067072, "1948-01-01T00:00:00Z"),
        ("seconds since 1992-10-8 15:15:42.5 -6:00", 1, "1992-10-08T15:15:43.5"),
        ("seconds since 2018-02-01 00:00:00 0:00", np.float32(86399.9), "2018-02-01T23:59:59.9"),
        ("seconds since 1970-01-01T00:00:00Z", 1700000000.1, "2023-11-14T22:13:20.1"),
        ("nanoseconds since 2026-01-01 00:00:00 UTC", 1, "2026-01-01T00:00:00.000000001Z"),
    ],
)
def test_time_units(units, count, date):
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "v", "obs", [1.0])
        variable(file, "when", "obs", [count], units=units)
    got = rows_of("convert a.nc")[1][0]
    assert got.startswith(date)
    assert got.removeprefix(date).lstrip("0") in ("", "Z", "-06:00")


def test_a_model_calendar_stays_in_numbers():
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", [0.0, 2], units="days since 2000-02-28", calendar="noleap")
        variable(file, "v", "time", [1.0, 3])
    assert "noleap" in sig("resample a.nc --every 1d -o b.nc").stderr
    with netcdf.Dataset("b.nc") as file:
        assert (file["time"].units, file["time"].calendar) == ("days since 2000-02-28", "noleap")
        assert (file["time"][:].tolist(), file["v"][:].tolist()) == ([0, 1, 2], [1, 2, 3])


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_dimension_gives_knots(order):
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", [0, 60], units="seconds since 2020-01-01", bounds="edges")
        variable(file, "edges", "time two", [[0, 60], [60, 120]])
        variable(file, "nm", "nm", [400.0, 402, 406], units="nm")
        flux = np.float32([[1, 2, 4], [2, 4, 8]])
        variable(file, "flux", " ".join(["time", "nm"][::order]), flux if order == 1 else flux.T)
        variable(file, "lamp", "time", [20.5, 21])
    sig("regrid a.nc --grid 401,404 -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert (file["flux"].dimensions, file["flux"].dtype, file["nm"].units) == (("time", "nm"), "f4", "nm")
        assert (file["nm"][:].tolist(), file["flux"][:].tolist()) == ([401, 404], [[1.5, 3], [3, 6]])
        assert file["lamp"][:].tolist() == [20.5, 21]


@pytest.mark.parametrize("hours", [[0, 12, 24, 36], [0, 12, 24, 30]])
@pytest.mark.parametrize("width", [3, 9000])
def test_a_field_keeps_its_coordinates(hours, width):
    field = RANDOM.integers(0, 99, (4, 2, width)).astype("i2")
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", hours, units="hours since 2020-01-01")
        variable(file, "lat", "lat", np.float32([50.1, 51]), units="degrees_north")
        variable(file, "t2m", "time lat lon", field, scale_factor=0.5, units="K")
    sig("resample a.nc --every 1d --method mean -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert (file["t2m"].dimensions, file["t2m"].units) == (("time", "lat", "lon"), "K")
        assert np.array_equal(file["t2m"][:], field.reshape(2, 2, 2, width).mean(1) / 2)
        assert np.array_equal(file["lat"][:], np.float32([50.1, 51]))
        assert list(netcdf.num2date(file["time"][:], file["time"].units)) == [
            datetime(2020, 1, day) for day in (1, 2)
        ]
    sig("regrid a.nc --axis 1 --grid 50.1,50.55,51 -o c.nc")
    with netcdf.Dataset("c.nc") as file:
        assert (file["lat"][:].tolist(), file["time"][:].tolist()) == ([50.1, 50.55, 51], hours)
        assert np.allclose(file["t2m"][:, 1], field.mean(1) / 2)


@pytest.mark.parametrize(
    "text",
    [
        f'time,v,n,note\n2026-01-01T00:00:00.000000001Z,0.1,{2**62 + 1},"a, ""b"""\n'
        "2026-01-01T00:00:07Z,,-3,läuft\n",
        "id,date,speed [m/s],speed [m_s]\n1,2026-01-01T10:00:00,1.5,\n2,2026-01-01T11:00:00,2.5,3\n",
        "time,v\n2026-01-01T00:00:00+05:30,1\n2026-01-01T01:00:00+05:30,2\n",
        "t [ms],v\n0,1\n10,2\n",
        "timestamp,v\n1403636579758555392,1\n1403636579763555584,2\n",
        ",400,402.5\na,1,2.5\nb,3,4\n",
        "x\n1.5\n",
    ],
)
def test_a_table_comes_back_whole(text):
    Path("a.csv").write_text(text)
    sig("convert a.csv --header yes -o b.nc")
    assert rows_of("convert b.nc") == rows_of("convert a.csv --header yes")
    with netcdf.Dataset("b.nc") as file:
        assert all(len(column[:]) > 0 for column in file.variables.values())


def test_late_cells_widen_a_variable():
    count = 100_000
    lines = "".join(f"{np.datetime64(i, 's')},{i},{i},{2**60 + i},{i}\n" for i in range(count))
    Path("a.csv").write_text(f"time,a,b,c,d\n{lines}1970-01-03T00:00:00.5,0.5,,none yet,1\n")
    sig("convert a.csv -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert list(file.variables) == ["time", "a", "b", "c", "d"]
        assert file["time"].units.startswith("milliseconds")
        assert file["time"][:].tolist() == [*range(0, 1000 * count, 1000), 172_800_500]
        assert (file["a"][:].tolist(), file["b"][:].tolist()) == ([*range(count), 0.5], [*range(count), None])
        assert file["c"][:].tolist() == [*map(str, range(2**60, 2**60 + count)), "none yet"]


def test_a_dataset_with_a_time_column_keeps_its_name():
    save([[0, 0, 4], [1.0, 2, 8]])
    sig("resample a.h5 --time '#1' --rate 2 -o b.h5")
    assert (load().tolist(), load("time").tolist()) == ([[0, 4], [1, 6], [2, 8]], [0, 0.5, 1])


def test_an_array_keeps_its_rate():
    np.save("a.npy", np.arange(4.0))
    sig("convert a.npy --input-rate 2 -o a.h5")
    assert load("data", "a.h5").tolist() == [0, 1, 2, 3]
    assert rows_of("resample a.h5 --rate 1 --method previous")[1:] == [["0", "0"], ["1", "2"]]


def test_other_files_are_not_followed():
    os.mkfifo("other")  # Opening it would hang.
    with h5py.File("a.h5", "w") as file:
        file["own"] = np.arange(4.0)
        file["link"], file["soft"] = h5py.ExternalLink("other", "x"), h5py.SoftLink("/link")
        file.create_dataset("stored", (4,), "f8", external=[("other", 0, 32)])
        for name, source in {
            "far": ("other", "x"),
            "near": (".", "own"),
            "via": (".", "link"),
            "on": (".", "stored"),
        }.items():
            layout = h5py.VirtualLayout((4,), "f8")
            layout[:] = h5py.VirtualSource(*source, (4,))
            file.create_virtual_dataset(name, layout)
    for name in ["link", "link/x", "soft", "stored", "far", "via", "on"]:
        assert "another file" in error_of(f"convert a.h5 --stream {name}", 1)
    assert rows_of("convert a.h5 --stream near") == rows_of("convert a.h5 --stream own")


@pytest.mark.parametrize("size", [8, 1 << 20])
def test_a_chunk_of_the_wrong_size(size):
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("x", (1000,), "f8", chunks=(1000,), compression="gzip")
        dataset.id.write_direct_chunk((0,), zlib.compress(bytes(size)))
    assert error_of("convert a.h5", 1).startswith("a.h5: dataset 'x': the chunk at (0) is damaged")


def test_files_that_cannot_be_read():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("huge", (2**40, 2), "f8", chunks=(10, 2))
        file.create_dataset("odd", data=[1.0], compression=40000, allow_unknown_filter=True)
        file["empty"] = np.ones((0, 2))
    for name, cause in {"huge": "claims the shape", "odd": "filter 40000", "empty": "no rows"}.items():
        assert cause in error_of(f"convert a.h5 --stream {name}", 1)
    Path("cut.h5").write_bytes(Path("a.h5").read_bytes()[:-9])
    assert "cut off" in error_of("convert cut.h5", 1)
    netcdf.Dataset("old.nc", "w", format="NETCDF3_CLASSIC").close()
    assert "NetCDF-3" in error_of("convert old.nc", 1)


@pytest.mark.parametrize("kind", ["array", "records", "netcdf"])
def test_damaged_copies(kind):
    if kind == "netcdf":
        with netcdf.Dataset("a.h5", "w") as file:
            variable(file, "time", "time", np.arange(9.0), units="days since 2000-01-01")
            variable(file, "v", "time k", np.ones((9, 2), "i2"), scale_factor=0.5)
            variable(file, "s", "time", np.array(list("abcdefghi"), object), str)
    else:
        dtype = "i2" if kind == "array" else [("t", "f8"), ("a", ">i2", 2), ("s", "S2")]
        save(np.ones(99, dtype), chunks=(40,), compression="gzip", shuffle=True)
    whole = Path("a.h5").read_bytes()
    places = [i for i in range(len(whole)) if any(whole[max(i - 2, 0) : i + 1])]
    for seed in range(int(os.environ.get("SIG_FUZZ_SEEDS", 25))):
        chance, copy = random.Random(seed), bytearray(whole)
        for place in chance.sample(places, 2):
            copy[place] = chance.choice([0, 255, chance.randrange(256)])
        Path("b.h5").write_bytes(copy)
        done = subprocess.run(["gst-sig", "convert", "b.h5", "-o", "c.csv"], capture_output=True, timeout=20)
        assert done.returncode == 0 or (done.returncode == 1 and b"error: b.h5" in done.stderr), (
            seed,
            done.stderr,
        )


@pytest.mark.parametrize("size", [0, 1 << 30])
def test_a_damaged_heap_of_strings(size):
    save(np.array([(1, "abc"), (2, "de")], [("v", "f8"), ("s", h5py.string_dtype())]))
    data = bytearray(Path("a.h5").read_bytes())
    first = data.index(b"GCOL") + 16  # An object is its index in 8 bytes, its size, and its bytes.
    data[first : first + 16] = min(size, 1).to_bytes(8, "little") + size.to_bytes(8, "little")
    Path("a.h5").write_bytes(data)
    assert error_of("convert a.h5", 1).startswith("a.h5: dataset 'x': ")


@pytest.mark.usefixtures("ramp")
def test_a_full_disk_leaves_the_old_file():
    Path("b.nc").write_text("old")
    cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))  # noqa: E731
    assert "File too large" in error_of("resample ramp.csv --rate 200k -o b.nc", 1, preexec_fn=cap)
    assert Path("b.nc").read_text() == "old"


def test_a_recording_opens_while_it_grows():
    line = "gst-launch-1.0 -q sigtestsrc is-live=true ! sighdf5sink location=a.nc"

    def has_rows():
        Path("copy.nc").write_bytes(Path("a.nc").read_bytes() if Path("a.nc").exists() else b"")
        return (
            subprocess.run(
                ["gst-sig", "convert", "copy.nc"], capture_output=True, timeout=PATIENCE
            ).stdout.count(b"\n")
            > 5
        )

    with subprocess.Popen(line.split()) as recorder:
        try:
            wait_until(has_rows)
        finally:
            recorder.kill()


def test_elements():
    save(np.arange(4.0))
    launch("sighdf5src location=a.h5 ! sigresample ratio=2/1 method=previous ! sighdf5sink location=b.h5")
    assert np.array_equal(load(), np.arange(4).repeat(2))


@pytest.mark.usefixtures("ramp")
def test_other_formats_do_not_load_the_library():
    assert (
        "libhdf5"
        not in finish(["gst-sig", "convert", "ramp.csv"], env=os.environ | {"LD_DEBUG": "libs"}).stderr
    )


def test_a_grid_over_dates_gets_the_defaults_of_a_table():
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", [0, 1], units="days since 2020-01-01")
        for name in ("lat", "lon"):
            file.createDimension(name, 2)
        file.createVariable("t2m", "f8", ("time", "lat", "lon"))[:] = np.repeat([60.0, 200], 4).reshape(
            2, 2, 2
        )
    sig("resample a.nc --every 12h -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert file["t2m"][:, 1, 1].tolist() == [60, 130, 200]


def test_an_integer_at_netcdfs_default_fill_is_not_taken_for_missing():
    with netcdf.Dataset("a.nc", "w") as file:
        variable(file, "time", "time", [0, 1], units="days since 2020-01-01")
        variable(file, "adc", "time", [65535, 1], "u2", fill=7)
        variable(file, "level", "time", [-32767, 2], "i2", fill=7)
    sig("convert a.nc -o b.nc")
    with netcdf.Dataset("b.nc") as file:
        assert (file["adc"][:].tolist(), file["level"][:].tolist()) == ([65535, 1], [-32767, 2])
