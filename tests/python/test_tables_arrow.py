"""Arrow streams as tables. A producer of our own needs no library; the other tests need theirs."""

import ctypes
import datetime
import errno
import gc
import struct
from ctypes import POINTER, c_char_p, c_int, c_int64, c_void_p
from decimal import Decimal

import numpy as np
import pytest
from gst_sig import DataWarning, Error, tables

BIG = 2**60
Release = ctypes.CFUNCTYPE(None, c_void_p)
Get = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)
GetError = ctypes.CFUNCTYPE(c_void_p, c_void_p)
TAIL = [("children", c_void_p), ("dictionary", c_void_p), ("release", Release), ("private_data", c_void_p)]


class Schema(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("format", "name", "metadata")),
        ("flags", c_int64),
        ("n_children", c_int64),
        *TAIL,
    ]


class Array(ctypes.Structure):
    _fields_ = [
        *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        ("buffers", c_void_p),
        *TAIL,
    ]


class Stream(ctypes.Structure):
    _fields_ = [("get_schema", Get), ("get_next", Get), ("get_last_error", GetError), *TAIL[2:]]


def column(format, *buffers, valid=None, offset=0, dictionary=None):
    bits = None if valid is None else np.packbits(valid, bitorder="little")
    return {"format": format, "buffers": [bits, *buffers], "offset": offset, "dictionary": dictionary}


class Producer:
    """Gives ranges of rows of the same columns as batches, and counts what has not been released."""

    def __init__(self, columns, batches, fails=False):
        self.columns, self.batches, self.fails = columns, batches, fails
        self.kept = []
        self.unreleased = 0

    def address(self, value):
        if value is None:
            return None
        self.kept.append(
            value if isinstance(value, ctypes.Structure) else np.frombuffer(bytes(value) + b"\0", "u1")
        )
        return ctypes.addressof(value) if isinstance(value, ctypes.Structure) else self.kept[-1].ctypes.data

    def addresses(self, values):
        return self.address(np.array([self.address(value) or 0 for value in values], np.uintp))

    def give(self, value, out):
        def release(address):
            self.unreleased -= 1
            type(value).from_address(address).release = Release()

        self.unreleased += 1
        self.kept.append(value)
        value.release = Release(release)
        ctypes.memmove(out, ctypes.byref(value), ctypes.sizeof(value))
        return 0

    def schema(self, name, of):
        values = of["dictionary"] and self.schema("", of["dictionary"])
        return Schema(of["format"].encode(), name.encode(), None, 2, 0, None, self.address(values))

    def array(self, of, length):
        values = of["dictionary"] and self.array(of["dictionary"], len(of["dictionary"]["buffers"][1]) - 1)
        return Array(
            length,
            -1,
            of["offset"],
            len(of["buffers"]),
            0,
            self.addresses(of["buffers"]),
            None,
            self.address(values),
        )

    def __arrow_c_stream__(self, requested_schema=None):
        batches = iter(self.batches)

        def get_schema(_, out):
            children = self.addresses([self.schema(*item) for item in self.columns.items()])
            return self.give(Schema(b"+s", b"", None, 0, len(self.columns), children), out)

        def get_next(_, out):
            rows = next(batches, None)
            if rows is None:
                ctypes.memset(out, 0, ctypes.sizeof(Array))
                return errno.EIO if self.fails else 0
            children = self.addresses([self.array(of, rows.stop) for of in self.columns.values()])
            return self.give(
                Array(len(rows), 0, rows.start, 1, len(self.columns), self.addresses([None]), children), out
            )

        stream = Stream()
        self.give(
            Stream(Get(get_schema), Get(get_next), GetError(lambda _: self.address(b"the disk fell out"))),
            self.address(stream),
        )
        new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, POINTER(Stream), c_void_p, c_void_p)(
            ("PyCapsule_New", ctypes.pythonapi)
        )
        return new_capsule(stream, self.address(b"arrow_array_stream"), None)


def plain(rows=4, **options):
    columns = {"t": column("l", np.arange(rows)), "v": column("g", np.arange(rows) / 2)}
    return Producer(columns, [range(0), range(1), range(1, rows)], **options)


def test_each_layout_with_offsets_nulls_and_several_batches():
    long = b"longer than twelve"
    views = (
        struct.pack("i12s", 2, b"no")
        + struct.pack("i12s", 1, b"a")
        + struct.pack("i4sii", len(long), long, 0, 3)
        + bytes(16)
    )
    words = column("u", np.int32([0, 2, 5]), b"onoff")
    columns = {
        "when": column("tsm:Asia/Tokyo", np.int64([-1, 0, 1000, 2000]), offset=1),
        "i1": column("c", np.int8([9, 9, -1, 7, 3]), valid=[0, 0, 1, 0, 1], offset=2),
        "u8": column("L", np.uint64([2**64 - 1, 0, BIG + 1])),
        "half": column("e", np.float16([0.1, -6e-8, 65504])),
        "flag": column("b", np.packbits([0] * 7 + [1, 0, 1], bitorder="little"), offset=7),
        "price": column("d:9,2", b"".join(n.to_bytes(16, "little", signed=True) for n in (110, -5, 99999))),
        "large": column("U", np.int64([0, 1, 1, 1]), b"x", valid=[1, 1, 0]),
        "view": column("vu", views, b"..." + long, np.int64([21]), offset=1),
        "state": column("C", np.uint8([1, 0, 200]), valid=[1, 1, 0], dictionary=words),
        "born": column("tdD", np.int32([5, -400, 3])),
        "nothing": column("n"),
    }
    producer = Producer(columns, [range(2), range(2, 3)])
    got = tables.resample(producer, every="500ms", method="previous")
    assert producer.unreleased == 0
    cells = {name: values[::2].tolist() for name, values in dict(got).items()}
    assert np.isnan(cells.pop("nothing")).all()
    assert got["when"].dtype == "M8[ms]"
    assert str(got.to_pandas().when[1]) == "1970-01-01 09:00:00.500000+09:00"
    del cells["when"]
    assert cells == {
        "i1": [-1, -1, 3],
        "u8": [2**64 - 1, 0, BIG + 1],
        "half": np.float16([0.1, -6e-8, 65504]).tolist(),
        "flag": [True, False, True],
        "price": [Decimal("1.10"), Decimal("-0.05"), Decimal("999.99")],
        "large": ["x", "", None],
        "view": ["a", long.decode(), ""],
        "state": ["off", "on", None],
        "born": np.array([5, -400, 3], "M8[D]").tolist(),
    }
    assert [got[name].dtype for name in ("i1", "half")] == ["i1", "f2"]


@pytest.mark.parametrize(
    ("format", "counts", "every", "want"),
    [
        ("tss:", np.int64([0, 4]), "2s", np.array([0, 2, 4], "M8[s]")),
        ("tss:", np.int64([0, 1]), "500ms", np.array([0, 500, 1000], "M8[ms]")),
        ("tss:", np.int64([10**11, 10**11 + 2]), "1s", (np.arange(3) + 10**11).view("M8[s]")),
        (
            "tsu:UTC",
            np.int64([BIG // 1000, BIG // 1000 + 2]),
            "1us",
            (np.arange(3) + BIG // 1000).view("M8[us]"),
        ),
        ("tsn:+05:30", np.int64([BIG, BIG + 2]), "1ns", (np.arange(3) + BIG).view("M8[ns]")),
        ("tdD", np.int32([-1, 1]), "1d", np.array([-1, 0, 1], "M8[D]")),
        ("tdD", np.int32([0, 1]), "12h", np.array([0, 12, 24], "M8[h]").astype("M8[us]")),
        ("tDm", np.int64([-2, 2]), "2ms", np.array([-2, 0, 2], "m8[ms]")),
        ("tts", np.int32([86399, 1]), "1s", np.array([86399, 86400, 86401], "m8[s]").astype("m8[ns]")),
        ("d:9,1,32", np.int32([1, 3]), "100ms", np.array([Decimal("0.1"), Decimal("0.2"), Decimal("0.3")])),
    ],
)
def test_a_time_keeps_its_unit_if_that_holds_the_new_times(format, counts, every, want):
    name = "t" if format[0] == "d" else "x"
    got = tables.resample(
        Producer({"v": column("g", np.array([0.0, 1])), name: column(format, counts)}, [range(2)]),
        every=every,
    )
    assert (got[name].dtype, got[name].tolist(), got["v"].tolist()) == (
        want.dtype,
        want.tolist(),
        [0, 0.5, 1],
    )


def test_everything_is_released_once_whatever_fails():
    for producers, call, text in [
        ([plain(200_000, fails=True)], lambda a: tables.resample(a, rate=1), "the disk fell out"),
        ([plain()], lambda a: tables.resample(a, rate=1, colour="red"), "no option 'colour'"),
        ([plain()], lambda a: tables.resample(a, rate=1, select="w"), "no column 'w'"),
        ([plain(200_000)], lambda a: tables.resample(a, rate="1k", max_fill=5), "max_fill"),
        ([plain(), plain()], lambda a, b: tables.align([a, "absent.csv", b]), "absent.csv"),
        ([plain(), plain()], lambda a, b: tables.align([a, b], time_offset={2: "1h"}), "do not overlap"),
        ([plain(), plain()], lambda a, b: tables.resample(a, like=b, rate=1), "only one of"),
        ([Producer(plain().columns, [])], lambda a: tables.resample(a, rate=1), "no rows"),
        (
            [
                Producer(
                    plain().columns
                    | {"k": column("c", np.int8([0, 2]), dictionary=column("u", np.int32([0, 1]), b"a"))},
                    [range(2)],
                )
            ],
            lambda a: tables.resample(a, rate=1),
            "outside its dictionary",
        ),
    ]:
        with pytest.raises(Error, match=text):
            call(*producers)
        assert [producer.unreleased for producer in producers] == [0] * len(producers)


def test_a_result_is_an_input_again_and_its_columns_outlive_it():
    table = tables.resample(plain(), rate=2)
    both = tables.align([table, table], rate=4)
    cells = tables.resample(dict(both), rate=1, method="first")["in2.v"]
    del table, both
    gc.collect()
    assert cells.tolist() == [0, 0.5, 1, 1.5]


def test_pyarrow_keeps_every_type():
    pa = pytest.importorskip("pyarrow")
    numbers = [
        pa.int8(),
        pa.uint16(),
        pa.int32(),
        pa.uint64(),
        pa.float32(),
        pa.duration("us"),
        pa.decimal128(20, 0),
        pa.decimal256(50, 3),
    ]
    counts = [pa.date32(), pa.time32("s"), pa.time64("ns"), pa.timestamp("s", "Europe/Paris")]
    texts = [
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.binary_view(),
        pa.dictionary(pa.int8(), pa.string(), True),
    ]
    columns = {"t": pa.array([9, 0, 2, 4], pa.timestamp("ms", "America/New_York"))}
    columns |= {str(kind): pa.array([9, 1, 0, 100], kind) for kind in numbers}
    columns |= {str(kind): pa.array([9, 1, None, 0], kind) for kind in counts}
    columns |= {str(kind): pa.array(["z", "", None, "a long, long string"], kind) for kind in texts}
    columns |= {
        "uuid": pa.array([b"ab", b"cd", None, b'""'], pa.binary(2)),
        "codes": pa.array([7, 5, None, 5]).dictionary_encode(),
    }
    table = pa.table(columns).slice(1)
    nested = pa.concat_tables([table[:1], table[1:]]).append_column("list", pa.array([[1], [], None]))
    with pytest.warns(DataWarning, match="'list' is nested"):
        got = tables.resample(nested, every="1ms", method="previous", time="t")
    got.validate(full=True)
    assert got.schema == table.schema
    assert got.to_pylist()[::2] == table.to_pylist()
    batch = table.select(["t", "int8"]).to_batches()[0]
    assert tables.resample(batch, every="4ms", method="sum")["int8"].to_pylist() == [1, 100]
    reader = pa.RecordBatchReader.from_batches(batch.schema, [batch])
    assert tables.align([reader, batch], span="all", time_offset={2: "1ms"}).read_all()[
        "in2.int8"
    ].to_pylist() == [None, 0.5, 50]


def test_polars_keeps_its_types_and_groups():
    pl = pytest.importorskip("polars")
    start = datetime.datetime(2025, 3, 29)
    times = pl.datetime_range(
        start, start + datetime.timedelta(days=3), "1h", time_zone="Europe/Berlin", eager=True
    )
    frame = pl.DataFrame({"when": times, "n": range(len(times))}).with_columns(
        site=pl.lit("roof"),
        kind=pl.lit("b", pl.Enum(["a", "b"])),
        tag=pl.lit("x", pl.Categorical),
        f=pl.lit(0.5, pl.Float32),
    )
    want = frame.group_by_dynamic("when", every="1d").agg(
        pl.col("n").sum(), pl.col("site", "kind", "tag").first(), pl.col("f").sum()
    )
    got = tables.resample(frame, every="1d", method="sum")
    assert got.schema == want.schema
    assert got.equals(want)
    assert tables.resample(frame.lazy(), every="1d", method="sum").collect().equals(want)
    long = pl.DataFrame(
        {
            "t": [0.0, 0, 2, 2],
            "sensor": ["a", "b", "a", "b"],
            "v": pl.Series([0, 10, 2, 30], dtype=pl.Float32),
        }
    )
    wide = tables.resample(long, rate=1, pivot=True)
    assert (wide["b.v"].to_list(), wide["b.v"].dtype) == ([10, 20, 30], pl.Float32)


def test_duckdb_relations_of_one_connection():
    duckdb = pytest.importorskip("duckdb")
    first = duckdb.sql("select range::double as t, range * 1.5 as x from range(5000)")
    second = duckdb.sql("select range * 2.0 as t, range::hugeint as y from range(5000)")
    got = tables.align([first, second], method="previous")
    assert got.filter("t = 4999").fetchall() == [(4999, Decimal("7498.5"), 2499)]
    assert got.count("*").fetchone() == (5000,)


def test_pandas_columns_in_pyarrow_stay_there():
    pytest.importorskip("pyarrow")
    pd = pytest.importorskip("pandas", "2.0")
    times = pd.date_range("2026", periods=2, freq="2s", tz="Asia/Tokyo", unit="ms")
    frame = pd.DataFrame({"t": times, "n": [BIG + 1, 2], "v": [0.5, 1.5], "s": ["a", None]}).convert_dtypes(
        dtype_backend="pyarrow"
    )
    pd.testing.assert_frame_equal(
        tables.resample(frame, rate=1, method="previous")[::2].reset_index(drop=True), frame
    )
