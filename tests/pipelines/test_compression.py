"""Files inside gzip, zstd, xz and bzip2."""

import bz2
import datetime
import gzip
import lzma
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from product import error_of, finish, launch, names_in, sig, wait_until
from rough_input import damaged_copies, peak_mib, read_or_refuse

PACK = {
    "gz": lambda data: gzip.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": bz2.compress,
    "zst": lambda data: finish(["zstd", "-1"], input=data).stdout,
}
UNPACK = {
    "gz": gzip.decompress,
    "xz": lzma.decompress,
    "bz2": bz2.decompress,
    "zst": lambda data: finish(["zstd", "-d"], input=data).stdout,
}
TABLE = b"time,level\n" + b"".join(b"%d,%d\n" % (i, i * i % 997) for i in range(3000))
each_kind = pytest.mark.parametrize("kind", PACK)


def packed(name, data):
    Path(name).write_bytes(PACK[name.rsplit(".")[-1].lower()](data))
    return name


@each_kind
def test_members_are_joined_in_a_file_and_on_a_pipe(kind):
    data = b"".join(PACK[kind](part) for part in (TABLE[:5], b"", TABLE[5:9001], TABLE[9001:])) + bytes(512)
    Path(f"a.Csv.{kind.upper()}").write_bytes(data)
    assert sig(f"convert a.Csv.{kind.upper()}").stdout == TABLE
    assert sig("convert -", input=data).stdout == TABLE
    assert sig("convert - --live yes", input=data).stdout == TABLE


def test_the_optional_parts_of_each_container():
    header = b"\x1f\x8b\x08\x1f" + bytes(6) + b"\x06\0BC\x02\0\0\0name\0comment\0"
    header += zlib.crc32(header).to_bytes(4, "little")[:2]
    skippable = b"\x5f\x2a\x4d\x18\x03\0\0\0abc"
    filters = [{"id": lzma.FILTER_DELTA, "dist": 2}, {"id": lzma.FILTER_LZMA2}]
    for data in (
        header + PACK["gz"](TABLE)[10:],
        skippable + PACK["zst"](TABLE[:5]) + skippable + PACK["zst"](TABLE[5:]) + skippable,
        lzma.compress(TABLE[:5], check=lzma.CHECK_SHA256, filters=filters)
        + bytes(8)
        + lzma.compress(TABLE[5:], check=lzma.CHECK_NONE),
    ):
        assert sig("convert -", input=data).stdout == TABLE


@each_kind
def test_a_cut_off_or_damaged_file_is_an_error(kind):
    data = PACK[kind](TABLE)
    for size in (0, len(data) // 2, len(data) - 1):
        Path(f"a.csv.{kind}").write_bytes(data[:size])
        assert error_of(f"convert a.csv.{kind} -o b.csv", 1).startswith(f"a.csv.{kind}: the file is cut off")
    Path(f"a.csv.{kind}").write_bytes(data[:-3] + b"abc")
    assert "damaged" in error_of(f"convert a.csv.{kind} -o b.csv", 1)
    assert names_in() == [f"a.csv.{kind}"]


@pytest.mark.parametrize("extension", ["npy", "f32", "wav", "flac", "ply", "jsonl"])
def test_any_format_reads_like_the_plain_file(extension):
    np.save("x.npy", np.arange(3000, dtype="i2").reshape(-1, 3))
    sig(f"convert x.npy --input-rate 8000 -o a.{extension}")
    name = packed(f"a.{extension}.gz", Path(f"a.{extension}").read_bytes())
    assert sig(f"convert {name}").stdout == sig(f"convert a.{extension}").stdout
    Path(name).write_bytes(Path(name).read_bytes()[:-8] + bytes(8))
    assert "damaged" in error_of(f"convert {name}", 1)


def test_raw_samples_that_look_compressed_are_samples():
    Path("a.u8").write_bytes(data := PACK["gz"](b"abc"))
    assert sig("convert a.u8 --output-format raw").stdout == data


def test_a_late_date_settles_the_order_of_day_and_month():
    start = datetime.datetime(2026, 3, 1)
    rows = [
        f"{start + datetime.timedelta(minutes=2 * i):%d/%m/%Y %H:%M},{'x' * 200},{i}\n" for i in range(9000)
    ]
    name = packed("a.csv.gz", ("time,note,v\n" + "".join(rows)).encode())
    lines = sig(f"convert {name} --select v --style plain").stdout.splitlines()
    assert (len(lines), lines[1], lines[-1]) == (9001, b"2026-03-01T00:00:00,0", b"2026-03-13T11:58:00,8999")


def test_a_long_table_with_its_newest_row_first():
    name = packed(
        "a.csv.zst",
        b"t,note,v\n" + b"".join(b"%d,%s,%d\n" % (i, b"x" * 4000, i) for i in range(9999, -1, -1)),
    )
    assert sig(f"convert {name} --select v").stdout == b"t,v\n" + b"".join(
        b"%d,%d\n" % (i, i) for i in range(10000)
    )


def test_a_long_array_in_fortran_order():
    x = np.zeros((3, 3_000_000)).T
    x[::1000] = np.random.default_rng(0).normal(size=(3000, 3))
    np.save("a.npy", x)
    sig(f"convert {packed('a.npy.zst', Path('a.npy').read_bytes())} -o b.npy")
    assert np.array_equal(np.load("b.npy"), x)


def test_an_array_that_is_not_read_in_order():
    np.save("a.npy", x := np.arange(24.0).reshape(2, 3, 4))
    name = packed("a.npy.gz", Path("a.npy").read_bytes())
    for axis in range(3):
        sig(f"resample {name} --axis {axis} --ratio 2/1 --method previous -o b.npy")
        assert np.array_equal(np.load("b.npy"), x.repeat(2, axis))


def test_files_that_flags_name_and_elements_read():
    packed("a.csv.gz", TABLE)
    packed("like.csv.xz", b"time,x\n1,0\n3,0\n")
    assert sig("resample a.csv.gz --like like.csv.xz --method previous").stdout == b"time,level\n1,1\n3,9\n"
    assert sig("align a.csv.gz a.csv.gz --rate 1").stdout.startswith(b"time,a")
    launch("filesrc location=a.csv.gz ! sigcsvparse ! sigcsvenc compress=xz ! filesink location=b")
    assert lzma.decompress(Path("b").read_bytes()) == TABLE


@each_kind
def test_written_files_open_elsewhere(kind):
    Path("a.csv").write_bytes(TABLE)
    for extension in ("csv", "jsonl", "f32"):
        sig(f"convert a.csv -o b.{extension}.{kind}")
        sig(f"convert a.csv -o b.{extension}")
        assert UNPACK[kind](Path(f"b.{extension}.{kind}").read_bytes()) == Path(f"b.{extension}").read_bytes()


@pytest.mark.parametrize("kind", ["gz", "zst"])
def test_a_long_output_keeps_its_order(kind):
    Path("a.i32").write_bytes(data := np.arange(1_500_000, dtype="i4").tobytes())
    sig(f"convert a.i32 -o b.i32.{kind}")
    assert UNPACK[kind](Path(f"b.i32.{kind}").read_bytes()) == data


def test_names_of_results():
    packed("a.csv.gz", TABLE)
    for flags in ("", "--output-format npy", "--output-format jsonl", "--compress none", "--compress zstd"):
        sig(f"convert a.csv.gz {flags} -o out/")
    assert names_in("out") == ["a.csv", "a.csv.gz", "a.csv.zst", "a.jsonl.gz", "a.npy"]
    assert gzip.decompress(Path("out/a.csv.gz").read_bytes()) == TABLE
    assert "cannot be written compressed" in error_of("convert a.csv.gz -o b.npy.gz", 2)


def test_a_killed_recording_is_a_whole_file():
    partial = Path("b.partial.csv.gz")

    def has_both_rows():
        try:
            return gzip.decompress(partial.read_bytes()) == b"t,v\n0,1\n1,2\n"
        except (OSError, EOFError):
            return False

    with subprocess.Popen(
        ["gst-sig", "convert", "-", "--live", "yes", "-o", "b.csv.gz"], stdin=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            process.stdin.write(b"t,v\n0,1\n1,2\n")
            wait_until(has_both_rows)
        finally:
            process.kill()
    assert sig(f"convert {partial}").stdout == b"t,v\n0,1\n1,2\n"


@pytest.mark.measures_memory
def test_a_file_that_unpacks_to_far_too_much():
    Path("a.wav.zst").write_bytes(PACK["zst"](bytes(1 << 24)) * 1000)
    assert error_of("convert a.wav.zst", 1).startswith("a.wav.zst: it unpacks to over 256 MiB")


@pytest.mark.measures_memory
def test_memory_is_flat():
    member = zlib.compress(np.arange(2_000_000, dtype="f4").tobytes(), 1, 31)
    peaks = []
    for count in (2, 20):
        Path("a.f32.gz").write_bytes(member * count)
        peaks.append(peak_mib("convert a.f32.gz --output-format raw -o /dev/null"))
    assert peaks[1] < peaks[0] + 20


@each_kind
def test_damaged_copies(kind):
    copies = {f"a{i}.csv.{kind}": copy for i, copy in enumerate(damaged_copies(PACK[kind](TABLE[:400]), 25))}
    for name, copy in copies.items():
        Path(name).write_bytes(copy)
    read_or_refuse(list(copies))
