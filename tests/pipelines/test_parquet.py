"""Parquet and Arrow files. The tests that take `pa` check against pyarrow, where that is installed."""

import datetime
import decimal
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from binary_files import peak_kilobytes
from product import error_of, finish, launch, shell, sig
from product import table as numbers_of

pytestmark = pytest.mark.usefixtures("arrow_program")
both_formats = pytest.mark.parametrize("kind", ["parquet", "arrow"])

TABLE = (
    "time,v,n,note\n"
    f'2026-01-01T00:00:00.000000001Z,0.1,{2**62 + 1},"a, ""b"""\n'
    "2026-01-01T00:00:07Z,,-3,läuft\n"
)


@pytest.fixture
def pa():
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


def save(pa, table, path, **options):
    if path.endswith(".parquet"):
        pa.parquet.write_table(table, path, **options)
        return
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as file:
        file.write_table(table)


def load(pa, path):
    return pa.parquet.read_table(path) if path.endswith(".parquet") else pa.ipc.open_file(path).read_all()


def text_of(line, **options):
    return sig(line, **options).stdout.decode()


def write_counts(rows, last=""):
    """A CSV of integers, long enough for several batches."""
    Path("a.csv").write_text("time,n\n" + "".join(f"{i},{i % 7}\n" for i in range(rows)) + last)


@both_formats
def test_a_table_comes_back_whole(kind):
    Path("a.csv").write_text(TABLE)
    sig(f"convert a.csv -o b.{kind}")
    assert Path(f"b.{kind}").read_bytes().startswith({"parquet": b"PAR1", "arrow": b"ARROW1"}[kind])
    assert text_of(f"convert b.{kind}") == text_of("convert a.csv")


@both_formats
def test_pipes_and_elements_give_the_same(kind):
    Path("a.csv").write_text(TABLE)
    expected = text_of("convert a.csv")
    piped = shell(f"gst-sig convert a.csv --output-format {kind} | gst-sig convert - --input-format {kind}")
    assert piped.stdout.decode() == expected
    launch(f"filesrc location=a.csv ! sigcsvparse ! sig{kind}enc ! filesink location=b")
    launch(f"filesrc location=b ! sig{kind}parse ! sigcsvenc ! filesink location=c.csv")
    assert Path("c.csv").read_text() == expected


def test_a_long_file_on_a_pipe_is_not_live():
    np.random.default_rng(0).normal(size=3_000_000).tofile("a.f64")
    sig("convert a.f64 --columns 1 --input-rate 1k -o a.parquet")
    done = shell("cat a.parquet | gst-sig convert - --input-format parquet -o b.f64 && cmp a.f64 b.f64")
    assert "live" not in done.stderr


@both_formats
def test_a_late_fraction_widens_a_column_of_integers(kind):
    write_counts(300_000, "300000.5,0.25\n")
    sig(f"convert a.csv -o b.{kind}")
    got = numbers_of(sig(f"convert b.{kind}").stdout)
    assert np.array_equal(got[:-1], np.c_[np.arange(300_000), np.arange(300_000) % 7])
    assert got[-1].tolist() == [300_000.5, 0.25]


@pytest.mark.parametrize("between", [0, 300_000])
def test_an_integer_is_never_rounded(between):
    Path("a.csv").write_text(f"time,n\n0,{2**62 + 1}\n" + "1,1\n" * between + "2,0.5\n")
    assert "column 'n'" in error_of("convert a.csv -o b.parquet", 1)
    assert not Path("b.parquet").exists()


@both_formats
def test_selection_holds_past_the_first_batches(kind):
    rows = (f"{i},{i % 5},{i / 4},s{i % 3},{-i}\n" for i in range(40_000))
    Path("a.csv").write_text("time,a,b,label,c\n" + "".join(rows))
    sig(f"convert a.csv -o b.{kind}")
    flags = "--select c --where label=s1"
    assert text_of(f"convert b.{kind} {flags}") == text_of(f"convert a.csv {flags}")


def test_a_tight_limit_on_file_size_leaves_reading_right():
    write_counts(50_000)
    sig("convert a.csv -o b.parquet")
    for blocks in (0, 40):
        assert shell(f"ulimit -f {blocks}; gst-sig convert b.parquet").stdout == Path("a.csv").read_bytes()


def test_a_missing_temporary_folder_is_named():
    write_counts(600_000)
    assert "TMPDIR" in error_of("convert a.csv -o b.parquet", 1, env=os.environ | {"TMPDIR": "absent"})


def test_without_the_program_the_error_says_how_to_get_it(ramp, arrow_program):
    Path("bin").mkdir()
    command = shutil.copy(shutil.which("gst-sig"), "bin")
    line = [command, "convert", "ramp.csv", "-o", "a.parquet"]
    alone = os.environ | {"PATH": "absent"}
    assert "micromamba" in finish(line, 1, env=alone).stderr
    Path("bin/gst-sig-arrow").symlink_to(arrow_program)
    finish(line, env=alone)
    assert text_of("convert a.parquet") == Path("ramp.csv").read_text()


@both_formats
def test_a_file_that_is_cut_off_or_of_another_kind(kind, ramp):
    sig(f"convert ramp.csv -o a.{kind}")
    whole = Path(f"a.{kind}").read_bytes()
    for data, cause in [(whole[:-9], "cut off"), (b"time,v\n0,1\n", "this is no"), (b"", "empty")]:
        Path(f"b.{kind}").write_bytes(data)
        error = error_of(f"convert b.{kind}", 1)
        assert error.startswith(f"b.{kind}: ")
        assert cause in error


@both_formats
def test_damaged_copies_give_rows_or_one_error(kind):
    Path("a.csv").write_text(TABLE)
    sig(f"convert a.csv -o a.{kind}")
    whole = Path(f"a.{kind}").read_bytes()
    rng = random.Random(1)
    statuses = set()
    for _ in range(int(os.environ.get("SIG_DAMAGED_COPIES", 15))):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(8, len(data) - 6)] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        Path(f"b.{kind}").write_bytes(data)
        done = subprocess.run(["gst-sig", "convert", f"b.{kind}"], capture_output=True, timeout=60)
        statuses.add(done.returncode)
        assert done.stderr.count(f"error: b.{kind}: ".encode()) == done.returncode, done.stderr
        assert b"CRITICAL" not in done.stderr
    assert {1} <= statuses <= {0, 1}


@pytest.mark.measures_memory
@both_formats
def test_memory_is_flat(kind):
    np.random.default_rng(0).normal(size=(3_000_000, 6)).tofile("a.f64")  # 137 MiB
    for line in (f"a.f64 --columns 6 --input-rate 1k -o b.{kind}", f"b.{kind} -o c.f64"):
        finish(["time", "-f", "%M", "-o", "kib", "gst-sig", "convert", *line.split()])
        assert int(Path("kib").read_text()) < 140 << 10
    finish(["cmp", "a.f64", "c.f64"])


@both_formats
def test_a_long_table_with_its_newest_row_first(kind):
    rows = [f"{i},{i % 11 or ''},s{i % 3}\n" for i in range(700_000)]
    Path("a.csv").write_text("time,n,label\n" + "".join(reversed(rows)))
    sig(f"convert a.csv --time none -o b.{kind}")
    for flags in ("", "--select n"):
        job = f"--every 100s --method first {flags}"
        assert text_of(f"resample b.{kind} {job}") == text_of(f"resample a.csv {job}")
    assert "TMPDIR" in error_of(f"resample b.{kind} --rate 1", 1, env=os.environ | {"TMPDIR": "absent"})


def test_the_order_of_dates_shows_late():
    rows = [
        f"0{1 + i // 86400}/02/2026 {i // 3600 % 24:02}:{i // 60 % 60:02}:{i % 60:02},{i}\n"
        for i in range(700_000)
    ]
    Path("a.csv").write_text("time,n\n" + "".join(rows) + "13/02/2026 00:00:00,0\n")
    sig("convert a.csv --time none -o b.parquet")
    sig("resample b.parquet --every 1h --method mean -o got.npy")
    sig("resample a.csv --every 1h --method mean -o want.npy")
    np.testing.assert_array_equal(np.load("got.npy"), np.load("want.npy"))


@pytest.mark.measures_memory
def test_memory_is_flat_with_the_newest_row_first():
    values = np.zeros((3_000_000, 7))  # 160 MiB
    values[:, 0] = np.arange(len(values))[::-1]
    np.save("a.npy", values)
    sig("convert a.npy -o b.parquet")
    job = "--time column1 --every 1000s --method mean --threads 2"
    assert peak_kilobytes(f"resample b.parquet {job} -o c.npy") < 110 << 10
    assert np.load("c.npy").shape == (3000, 6)


def every_type(pa):
    day = datetime.date(2026, 3, 28)
    columns = {"time": pa.array([0, 1, 86_400 * 10**6], pa.timestamp("us", "Europe/Berlin"))}
    for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64"):
        columns[name] = pa.array([1, None, 100], name)
    columns |= {
        "uint64": pa.array([2**64 - 1, None, 0], "uint64"),
        "half": pa.array(np.array([0.5, 1, 2], "f2")),
        "flag": [True, None, False],
        "price": pa.array([decimal.Decimal("1.25"), None, decimal.Decimal("-7.00")], pa.decimal128(9, 2)),
        "span": pa.array([1, None, -5], pa.duration("ms")),
        "nothing": pa.nulls(3),
        "text": ['"', None, "läuft, ja"],
        "large": pa.array(["a", "b", None], pa.large_string()),
        "bytes": [b"\xff\x00", None, b"x"],
        "fixed": pa.array([b"ab", None, b"cd"], pa.binary(2)),
        "id": pa.array([b"\\x41" * 4, None, bytes(range(16))], pa.uuid()),
        "day": [day, None, datetime.date(1969, 12, 31)],
        "seen": pa.array([1, None, -(10**18)], pa.timestamp("ns", "+02:00")),
        "clock": pa.array([0, None, 86_399_999], pa.time32("ms")),
        "level": pa.DictionaryArray.from_arrays(
            pa.array([1, None, 0], "int32"), ["low", "high"], ordered=True
        ),
    }
    table = pa.table(columns)
    index = table.column_names.index("float32")
    return table.cast(table.schema.set(index, table.field(index).with_metadata({"unit": "m/s"})))


@pytest.mark.parametrize(("source", "result"), [("parquet", "arrow"), ("arrow", "parquet")])
def test_types_zones_units_and_nulls_carry_over(pa, source, result):
    table = every_type(pa)
    save(pa, table, f"a.{source}")
    sig(f"convert a.{source} -o b.{result}")
    got = load(pa, f"b.{result}")
    assert got.schema == table.schema
    for name in table.column_names:
        assert got[name] == table[name], name
    assert got.field("float32").metadata == {b"unit": b"m/s"}


def test_carried_columns_are_plain_text_in_csv(pa):
    save(pa, every_type(pa).select(["time", "int8", "day", "clock", "level", "bytes"]), "a.parquet")
    lines = text_of("convert a.parquet").splitlines()
    assert lines[1].endswith("+01:00,1,2026-03-28,00:00:00,high,\\xFF\\x00")
    assert lines[3].endswith("+01:00,100,1969-12-31,23:59:59.999,low,x")


def test_regrid_carries_numbers_in_their_types(pa):
    table = pa.table({"batch": pa.array([7], "int16"), "mass": [2.0], "400": [0.0], "404": [4.0]})
    save(pa, table, "a.parquet")
    sig("regrid a.parquet --count 3 -o b.parquet")
    assert load(pa, "b.parquet") == table.add_column(3, "402", [[2.0]])


VARIANTS = [
    *(("parquet", {"compression": name}) for name in ("none", "gzip", "brotli", "lz4", "zstd")),
    ("parquet", {"version": "1.0", "use_deprecated_int96_timestamps": True, "store_schema": False}),
    ("parquet", {"data_page_version": "2.0", "row_group_size": 7, "write_page_checksum": True}),
    (
        "parquet",
        {
            "use_dictionary": False,
            "column_encoding": {
                "time": "DELTA_BINARY_PACKED",
                "v": "BYTE_STREAM_SPLIT",
                "s": "DELTA_BYTE_ARRAY",
            },
        },
    ),
    ("feather", {"compression": "lz4"}),
    ("feather", {"compression": "zstd"}),
]


def sensor(pa, rows=500):
    return pa.table(
        {
            "time": pa.array(np.arange(rows) * 10**6 + 1_770_000_000 * 10**9, pa.timestamp("ns")),
            "v": pa.array(np.sin(np.arange(rows)), mask=np.arange(rows) % 9 == 4),
            "s": [f"a rather long label {i % 3}" for i in range(rows)],
        }
    )


@pytest.mark.parametrize(("kind", "options"), VARIANTS, ids=str)
def test_encodings_and_compressions(pa, kind, options):
    save(pa, sensor(pa), f"a.{kind}", **options)
    sig(f"convert a.{kind} -o b.arrow")
    assert load(pa, "b.arrow") == sensor(pa)


@pytest.mark.parametrize("group", [999, 70_001, 10**6])
def test_numbers_with_nulls_across_row_groups(pa, group):
    rows, rng = 200_000, np.random.default_rng(0)
    columns = {"time": pa.array(np.arange(rows), pa.timestamp("ms"))}
    for code, share in [("f8", 0), ("f4", 0.5), ("i8", 1e-4), ("u4", 0.99), ("i2", 0.1)]:
        columns[code] = pa.array(rng.integers(0, 2**32, rows).astype(code), mask=rng.random(rows) < share)
    table = pa.table(columns)
    with pa.parquet.ParquetWriter("a.parquet", table.schema, data_page_size=5000) as file:
        for part in (table[:0], table[:100_000], table[:0], table[100_000:]):
            file.write_table(part, group)
    sig("convert a.parquet -o b.arrow")
    assert load(pa, "b.arrow") == table


def test_the_stream_format_with_views(pa):
    table = sensor(pa)
    table = table.set_column(2, "s", table["s"].cast(pa.string_view()))
    with pa.ipc.new_stream("a.arrow", table.schema) as file:
        file.write_table(table, max_chunksize=150)
    sig("convert a.arrow -o b.parquet")
    assert load(pa, "b.parquet") == sensor(pa)


@both_formats
def test_categories_that_come_late(pa, kind):
    rows = 400_000
    labels = pa.chunked_array([pa.array([name] * (rows // 2)).dictionary_encode() for name in "ab"])
    save(
        pa,
        pa.table({"time": np.arange(rows), "v": np.zeros(rows), "s": labels}),
        "a.parquet",
        row_group_size=1000,
    )
    sig(f"convert a.parquet -o b.{kind}")
    got = load(pa, f"b.{kind}")["s"]
    assert got.type == labels.type
    assert got.cast("string") == labels.cast("string")


@both_formats
def test_nested_columns_are_left_out(pa, kind):
    nested = {"pose": [{"x": 1, "y": 2}] * 500, "list": [[1, 2]] * 500}
    save(
        pa,
        pa.table(nested | dict(zip(sensor(pa).column_names, sensor(pa).columns, strict=True))),
        f"a.{kind}",
    )
    warnings = sig(f"convert a.{kind} -o b.arrow").stderr
    assert "column 'pose' is nested" in warnings
    assert "column 'list' is nested" in warnings
    assert load(pa, "b.arrow") == sensor(pa)


def test_the_index_of_pandas_is_the_time(pa):
    times = pa.array([0, 1000], pa.timestamp("ms"))
    table = pa.table({"date": pa.array([5, 9000], pa.timestamp("ms")), "v": [0.0, 2.0], "when": times})
    save(pa, table.replace_schema_metadata({"pandas": '{"index_columns": ["when"]}'}), "a.parquet")
    sig("resample a.parquet --rate 2 -o b.parquet")
    got = load(pa, "b.parquet")
    assert got["when"] == pa.chunked_array([pa.array([0, 500, 1000], pa.timestamp("ms"))])
    assert got["v"].to_pylist() == [0, 1, 2]


def test_a_column_that_is_not_selected_is_not_decoded(pa):
    table = sensor(pa, 500_000)
    save(pa, table, "a.parquet", row_group_size=100_000, write_page_checksum=True)
    column = pa.parquet.read_metadata("a.parquet").row_group(4).column(2)
    with open("a.parquet", "r+b") as file:
        file.seek(column.data_page_offset + 200)
        file.write(b"damage")
    error = error_of("convert a.parquet -o b.arrow", 1)
    assert "damaged after row" in error
    assert "column 's'" in error
    sig("convert a.parquet --select v -o b.arrow")
    assert load(pa, "b.arrow") == table.select(["time", "v"])


def test_a_file_that_unpacks_to_far_more_than_it_should(pa):
    save(pa, pa.table({"time": np.arange(1000), "v": np.zeros(1000)}), "a.arrow", compression="zstd")
    data = Path("a.arrow").read_bytes()
    size, magic = (8000).to_bytes(8, "little"), b"\x28\xb5\x2f\xfd"
    Path("a.arrow").write_bytes(data.replace(size + magic, (3 << 30).to_bytes(8, "little") + magic))
    assert "unpacks to more" in error_of("convert a.arrow", 1)
