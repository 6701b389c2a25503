"""Each fault gives one clear error, with no crash, hang or damaged file. test_files.py has everyday ones."""

import contextlib
import ctypes
import io
import itertools
import os
import re
import resource
import signal
import struct
import subprocess
import threading
import wave
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, error_of, names_in, sig, wait_until

MIB = 1 << 20
OUTPUTS = ["csv", "npy", "raw", "ply", "wav", "flac"]
SOUND = "--input-format raw --type i16 --columns 2 --input-rate 8000"
LONGEST = 16_777_216  # Columns.


def noise(size):
    return np.random.default_rng(1).bytes(size)


def capped(**limits):
    """Options that run a program under limits such as FSIZE=4096."""

    def apply():
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return {"preexec_fn": apply}


def frugal(mebibytes):
    """Caps memory and CPU time. Each thread's stack counts, so the cores are capped too."""

    def apply():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        capped(DATA=mebibytes * MIB, CPU=20)["preexec_fn"]()

    return {"preexec_fn": apply}


@contextlib.contextmanager
def untouched(output):
    """What runs within leaves the old output, and no other file."""
    Path(output).write_text("old")
    before = names_in()
    yield
    assert Path(output).read_bytes() == b"old"
    assert names_in() == before


def refusal(line, status=1, output="out.npy", **options):
    with untouched(output):
        return error_of(f"{line} -o {output}", status, **options)


@contextlib.contextmanager
def pipe_of(pieces):
    """A pipe that is given the pieces for as long as it is read."""
    reader, writer = os.pipe()

    def feed():
        with contextlib.suppress(BrokenPipeError), open(writer, "wb") as pipe:
            pipe.writelines(pieces)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield reader
    finally:
        os.close(reader)
        feeder.join()


def endless(start, piece):
    return pipe_of(itertools.chain([start], itertools.repeat(piece * (MIB // len(piece)))))


def zeros(name, size, start=b""):
    """A sparse file."""
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(len(start) + size)


def npy_header(shape, fortran_order=False):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": fortran_order, "shape": shape}
    )
    return header.getvalue()


def ply_header(vertices, faces=0, encoding="binary_little_endian"):
    lines = f"ply\nformat {encoding} 1.0\nelement vertex {vertices}\nproperty float x\n"
    return f"{lines}element face {faces}\nproperty list uint int v\nend_header\n".encode()


# The output fails.


@pytest.mark.parametrize("size", [400, MIB])
@pytest.mark.parametrize("kind", OUTPUTS)
def test_a_full_disk(kind, size):
    Path("in").write_bytes(noise(size))
    line = f"convert in {SOUND} --output-format {kind} -o /dev/full"
    assert error_of(line, 1) == "/dev/full: No space left on device"


@pytest.mark.parametrize("share", [0, 0.5, 1], ids=["header", "middle", "last byte"])
@pytest.mark.parametrize("kind", OUTPUTS)
def test_a_disk_that_fills_up(kind, share):
    Path("in").write_bytes(noise(MIB + 400))
    sig(f"convert in {SOUND} -o out.{kind}")
    room = max(int(Path(f"out.{kind}").stat().st_size * share) - 1, 10)
    error = refusal(f"convert in {SOUND}", output=f"out.{kind}", **capped(FSIZE=room))
    assert error == f"out.{kind}: File too large"


@pytest.mark.parametrize(
    ("line", "output", "size"),
    [
        ("resample in.f32 --ratio 5000000/1 --method linear", "out.f32", 200e12),
        ("resample in.f32 --input-rate 1 --rate 1M --method linear", "out.npy", 40e12),
        ("resample in.f32 --input-rate 1 --rate 1M --method linear --end 50000", "out.wav", 200e9),
        ("regrid in.f32 --columns 4 --count 1000000", "out.f32", 10e12),
        ("resample in.csv --rate 1M", "out.csv", 13e9),
        ("align in.csv in.csv --rate 1M --time-offset 2=1s", "out.f64", 16e9),
    ],
)
def test_a_result_that_cannot_fit_stops_early_with_its_size(line, output, size):
    zeros("in.f32", 40_000_000)
    Path("in.csv").write_text("t,v\n" + "".join(f"{row},1\n" for row in range(1001)))
    error = refusal(line, output=output, **capped(FSIZE=1 << 30))
    number, prefix = re.search(r"would take about (\S+) (.)B", error).groups()
    # A slow machine forecasts after one second, from few rows.
    assert size / 5 < float(number) * 1000 ** " kMGT".index(prefix) < size * 1.5


@pytest.mark.parametrize(
    "line",
    [
        "resample in.csv --rate 600k --end 10",
        "resample in.csv --rate 600k --start 199990",
        "resample sparse-first.csv --rate 24",
        "resample in.csv --rate 600k --where early=1 --select v",
        "resample gap.csv --rate 300k --max-gap 2s --gaps drop --stamped",
        "align in.csv short.csv --rate 300k --select v",
    ],
)
def test_a_part_that_fits_is_not_refused(line):
    Path("in.csv").write_text("t,v,early\n" + "".join(f"{row},1,{row <= 10:d}\n" for row in range(200_000)))
    Path("gap.csv").write_text("t,v\n" + "".join(f"{row},1\n" for row in [*range(11), 90_000]))
    times = [*range(300_000), *(300_000 + row / 1000 for row in range(900_000 * ("sparse" in line)))]
    Path("sparse-first.csv").write_text("t,v\n" + "".join(f"{time},1\n" for time in times))
    Path("short.csv").write_text("t,v\n" + "".join(f"{row},1\n" for row in range(11)))
    sig(f"{line} -o out.f64", **capped(FSIZE=100 * MIB))
    assert Path("out.f64").stat().st_size > 40e6


def test_a_flac_that_falls_silent_is_not_refused():
    zeros("in.i16", 80 * MIB, noise(40 * MIB))
    sig("convert in.i16 --input-rate 48k -o out.flac", **capped(FSIZE=60 * MIB))
    assert Path("out.flac").stat().st_size > 40e6


@pytest.mark.parametrize("kind", ["csv", "raw", "ply"])
def test_a_reader_that_leaves(kind):
    Path("in").write_bytes(noise(4 * MIB))
    with subprocess.Popen(["head", "-c", "100000"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as head:
        error = error_of(f"convert in {SOUND} --output-format {kind}", 1, stdout=head.stdin)
    assert error == "standard output: Broken pipe"


def has_written(process):
    with contextlib.suppress(FileNotFoundError):
        files = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(file.readlink().parent == Path.cwd() and file.stat().st_size > 1000 for file in files)
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
@pytest.mark.parametrize("kind", OUTPUTS)
def test_a_kill_in_mid_write(kind, number):
    output = Path(f"out.{kind}")
    output.write_text("old")
    line = f"gst-sig convert - {SOUND} --live no -o {output}"
    with endless(b"", noise(MIB)) as pipe, subprocess.Popen(line.split(), stdin=pipe) as process:
        try:
            wait_until(lambda: has_written(process))
        finally:
            process.send_signal(number)
        assert process.wait(PATIENCE) == -number
    assert output.read_text() == "old"
    # Nothing can tidy up after SIGKILL, but what it leaves is hidden.
    assert [name for name in names_in() if number != signal.SIGKILL or name[0] != "."] == [output.name]


# The input lies.


def wav():
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(noise(40000))
    return data.getvalue()


def flac():
    Path("whole.wav").write_bytes(wav())
    sig("convert whole.wav -o whole.flac")
    return Path("whole.flac").read_bytes()


def patched(data, place, patch):
    return data[:place] + patch + data[place + len(patch) :]


LIES = {
    "npy cut in its header": (lambda: npy_header((4, 2))[:40], "cut off"),
    "npy cut in its data": (lambda: npy_header((4, 2)) + bytes(30), "cut off"),
    "npy of 2^62 rows": (lambda: npy_header((1 << 62, 8)) + bytes(64), "cut off"),
    "npy of -1 rows": (lambda: npy_header((-1, 8)) + bytes(64), "damaged"),
    "npy in Fortran order": (lambda: npy_header((1000, 1000), True) + bytes(64), "cut off"),
    "npy with a header of 4 GiB": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff{", "limit"),
    "ply cut in its header": (lambda: ply_header(1)[:-11], "cut off"),
    "ply cut in its faces": (lambda: ply_header(1, 1) + struct.pack("<fIi", 0, 3, 0), "cut off"),
    "ply of 2^62 vertices": (lambda: ply_header(1 << 62) + bytes(64), "cut off"),
    "ply of 2^62 faces": (lambda: ply_header(1, 1 << 62) + bytes(64), "cut off"),
    "ply of 2^62 lines": (lambda: ply_header(1 << 62, 0, "ascii") + b"1\n2\n", "cut off"),
    "ply with a list of 2^32": (lambda: ply_header(1, 1) + b"\xff" * 64, "limit"),
    "fvecs cut in a row": (lambda: struct.pack("<i2fif", 2, 0, 0, 2, 0), "cut off"),
    "fvecs of -1 columns": (lambda: b"\xff" * 64, "dimension"),
    "bvecs of 2^24 columns": (lambda: struct.pack("<i", LONGEST) + bytes(64), "cut off"),
    "ivecs of two lengths": (lambda: struct.pack("<5i", 1, 0, 2, 0, 0), "dimension"),
    "sift of 2^62 rows": (lambda: b"%d 2\n0 0 1 0\n1 2\n" % (1 << 62), "cut off"),
    "wav of 1 GiB": (lambda: patched(wav(), 40, struct.pack("<I", 1 << 30)), "cut off"),
    "wav of no channels": (lambda: patched(wav(), 22, bytes(2)), "damaged"),
    "wav of 65535 channels": (lambda: patched(wav(), 22, b"\xff\xff"), "damaged"),
    "wav at 0 Hz": (lambda: patched(wav(), 24, bytes(8)), "damaged"),
    "wav with a header of 1 GiB": (lambda: patched(wav(), 16, struct.pack("<I", 1 << 30)), "damaged"),
    "flac of 2^32 rows": (lambda: patched(flac(), 22, b"\xff" * 4), "cut off"),
    "flac with a header of 16 MiB": (lambda: patched(flac(), 5, b"\xff" * 3), "damaged"),
    "flac with a bad frame": (lambda: patched(flac(), 20000, bytes(100)), "damaged"),
}


@pytest.mark.parametrize("source", ["file", "pipe"])
@pytest.mark.parametrize("lie", LIES)
def test_a_header_that_lies(lie, source, sanitized):
    (make, cause), kind = LIES[lie], lie.split()[0]
    data = make()
    Path("in").write_bytes(data)
    path, name = ("in", "in") if source == "file" else ("-", "standard input")
    error = refusal(f"convert {path} --input-format {kind}", input=data, **({} if sanitized else frugal(150)))
    assert error.startswith(f"{name}: ")
    assert cause in error


# A limit is passed.


@pytest.mark.measures_memory
@pytest.mark.parametrize(
    ("line", "status", "limit"),
    [
        (f"convert wide.npy --input-format raw --type u8 --columns {LONGEST + 1}", 2, "16777216"),
        ("convert wide.npy", 1, "16777216"),
        ("convert wide.fvecs", 1, "16777216"),
        ("convert wide.sift", 1, "16777216"),
        ("regrid two.csv --grid 0:1e12:1", 2, "16777216"),
        (f"regrid two.csv --count {LONGEST + 1}", 2, "16777216"),
        ("regrid two.csv --step 1e-9", 1, "16777216"),
        ("resample jump.csv --rate 1", 1, "10000000"),
        ("resample jump.csv --rate 1 --method mean", 1, "10000000"),
        ("resample jump.csv --rate 1 --method sinc", 1, "10000000"),
        ("resample two.csv --input-rate 1 --rate 1G", 1, "10000000"),
        ("align jump.csv jump.csv --rate 1", 1, "10000000"),
        ("knn two.csv --reference two.csv -k 1025", 2, "1024"),
    ],
)
def test_a_limit_is_named(line, status, limit):
    zeros("wide.npy", 4 * (LONGEST + 1), npy_header((1, LONGEST + 1)))
    zeros("wide.fvecs", 4 * (LONGEST + 1), struct.pack("<i", LONGEST + 1))
    Path("wide.sift").write_text(f"1 {LONGEST + 1}\n")
    Path("two.csv").write_text("a,b\n1,2\n3,4\n")
    Path("jump.csv").write_text("time,v\n0,0\n1,1\n2,2\n9000000000,3\n")
    assert limit in refusal(line, status, **frugal(150)).replace(",", "")


@pytest.mark.measures_memory
def test_a_table_of_too_many_columns():
    Path("wide.csv").write_bytes(b"0," + b"1," * LONGEST + b"1\n")
    error = refusal("convert wide.csv", **frugal(300))
    assert error == "wide.csv: line 1: it is past the limit of 16,777,216 columns"


@pytest.mark.measures_memory
@pytest.mark.parametrize(
    ("flags", "start", "piece"),
    [
        ("--live no", b"t,v\n0,1\n1,", b"1"),
        ("--live no", b"t,v,note\n" + b'0,1,"a"\n' * 200_000 + b'1,1,"', b"a" * 63 + b"\n"),
        ("--live no", b"t,v\n3,1\n2,1\n", b"1,1." + b"0" * 59 + b"\n"),
        ("--input-format ply", ply_header(1, 0, "ascii"), b"1"),
        ("--input-format sift", b"1 1\n", b"1"),
        ("--input-format npy", npy_header((8193, 8192), True), b"\0"),
    ],
    ids=["csv line", "csv quote", "newest first", "ply line", "sift line", "Fortran order"],
)
def test_a_pipe_is_not_held_past_256_mib(flags, start, piece):
    with endless(start, piece) as pipe:
        assert "256 MiB" in refusal(f"convert - {flags}", output="out.csv", stdin=pipe, **frugal(1024))


@pytest.mark.measures_memory
def test_ply_for_a_pipe_is_not_held_past_256_mib():
    with endless(b"", b"\0") as pipe:
        line = "convert - --input-format raw --type f32 --columns 3 --live no --output-format ply"
        assert "256 MiB" in error_of(line, 1, stdin=pipe, **frugal(1024))


@pytest.mark.measures_memory
def test_rows_are_not_held_past_256_mib_for_a_missing_column():
    rows = np.ones((512, 256))
    holed = np.where(np.arange(256) == 1, np.nan, rows).tobytes()
    line = "resample - --input-format raw --type f64 --columns 256 --input-rate 512 --live no"
    with pipe_of([rows.tobytes(), *[holed] * 800, rows.tobytes()]) as pipe:
        done = sig(f"{line} --rate 1 --method linear --max-gap none -o out.npy", stdin=pipe, **frugal(768))
    assert "256 MiB" in done.stderr
    assert np.isnan(np.load("out.npy")).sum(axis=0).tolist() == [0, 800] + [0] * 254


# Memory runs out.


@pytest.mark.measures_memory
@pytest.mark.parametrize(
    "line",
    [
        f"convert long.cf64 --columns {LONGEST}",
        f"resample long.cf64 --columns {LONGEST // 16} --input-rate 1 --rate 2 --method spline",
        f"regrid two.csv --count {LONGEST} --method spline",
        "knn two.csv --reference many.npy",
        "convert - --live no",
        "convert - --input-format sift",
    ],
)
def test_host_memory_running_out(line):
    zeros("long.cf64", 16 * LONGEST)
    zeros("many.npy", 400 * MIB, npy_header((50 * MIB, 2)))
    Path("two.csv").write_text("a,b\n1,2\n3,4\n")
    with endless(b"", b"1") as pipe:
        assert "out of memory" in refusal(f"{line} --backend cpu", stdin=pipe, **frugal(200))


class GpuMemory:
    """Holds all free memory of the first GPU, of which `spare` blocks can be given back one by one."""

    BLOCK = 64 * MIB

    def __init__(self, spare):
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.device, context = ctypes.c_int(), ctypes.c_void_p()
        assert self.driver.cuInit(0) == 0
        assert self.driver.cuDeviceGet(ctypes.byref(self.device), 0) == 0
        assert self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), self.device) == 0
        assert self.driver.cuCtxSetCurrent(context) == 0
        self.spare = list(itertools.islice(self.blocks(self.BLOCK), spare))
        self.rest = [block for power in range(36, 20, -1) for block in self.blocks(1 << power)]

    def blocks(self, size):
        address = ctypes.c_uint64()
        while self.driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0:
            yield address.value

    def free(self, block):
        assert self.driver.cuMemFree_v2(ctypes.c_uint64(block)) == 0

    def close(self):
        for block in self.spare + self.rest:
            self.free(block)
        self.driver.cuDevicePrimaryCtxRelease_v2(self.device)


def check_that_auto_stays_on_the_cpu():
    """With a job that is long enough for the GPU to be tried."""
    points = np.random.default_rng(1).random((50_000, 128), "f4")
    np.save("reference.npy", points)
    np.save("queries.npy", points[:10_000])
    line = "knn queries.npy --reference reference.npy -k 1 --threads 1 -o nearest.npy"
    said = sig(line, env=os.environ | {"GST_DEBUG": "sig*:5"}).stderr
    assert "staying on the CPU" in said
    assert "backend cpu" in said
    assert np.load("nearest.npy")[:, 0].tolist() == list(range(10_000))


def test_gpu_memory_running_out(has_gpu):
    if not has_gpu:
        pytest.skip("no usable GPU")
    zeros("short.cf64", 16 * 4096)
    zeros("long.cf64", 16 * LONGEST)
    short = "regrid short.cf64 --columns 4096 --count 5 --backend cuda"
    long = f"regrid long.cf64 --columns {LONGEST} --count 5 --backend cuda"
    with contextlib.closing(GpuMemory(spare=48)) as memory:
        # Too little for a context.
        memory.free(memory.spare.pop())
        assert "no usable GPU" in refusal(short, 2)
        check_that_auto_stays_on_the_cpu()

        # Just enough for a context and a short row, which leaves too little for a row of 256 MiB.
        arguments = ["gst-sig", *short.split(), "-o", "short.npy"]
        while (done := subprocess.run(arguments, capture_output=True, timeout=PATIENCE)).returncode != 0:
            assert done.returncode in (1, 2), done.stderr
            assert b"GPU" in done.stderr
            memory.free(memory.spare.pop())
        error = refusal(long)
        assert "out of memory" in error
        assert "--backend cpu" in error
    sig(f"{long} -o out.npy")
    assert np.load("out.npy").tolist() == [[0] * 5]
