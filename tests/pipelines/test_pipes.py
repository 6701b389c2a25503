"""A file that comes through a pipe is read as the file is. A sensor on a pipe is live."""

import contextlib
import io
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, names_in, shell, sig, wait_until

MIB = 1 << 20


def rows(times):
    return "t,v\n" + "".join(f"{time},{row % 7}\n" for row, time in enumerate(times))


LONG = range(200_000)
FILES = {
    "out of order": rows([0, 2, 1, 3]),
    "far last row": rows([0, 1, 2, 3, 5000]),
    "equal stamps": rows([0, 0, 1]),
    "newest first": rows([3, 2, 1, 0]),
    "clock starts again": rows([*range(1000), *range(500)]),
    "ragged row": rows(range(5)) + "5,1,1\n6,1\n",
    "long, out of order": rows(row ^ 1 for row in LONG),
    "long, newest first": rows(reversed(LONG)),
    "long, with a ragged row": rows(range(5)) + "5,1,1\n" + rows(LONG[6:])[4:],
    "long, in a millisecond": rows(f"{row * 5}e-9" for row in (row ^ 1 for row in LONG)),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_same_through_a_pipe(name):
    Path("in.csv").write_text(FILES[name])
    job = "--every 10s --method sum -o"
    direct = subprocess.run(f"gst-sig resample in.csv {job} direct.csv".split(), capture_output=True)
    shell(f"gst-sig resample <(cat in.csv) {job} piped.csv", direct.returncode)
    if direct.returncode == 0:
        assert Path("piped.csv").read_bytes() == Path("direct.csv").read_bytes()
    else:
        assert names_in() == ["in.csv"]


def test_a_pipeline_reads_a_piped_file_as_a_file():
    Path("in.csv").write_text(FILES["out of order"])
    line = "fdsrc ! sigcsvparse ! sigresample every=10s method=sum ! sigcsvenc ! fdsink"
    assert shell(f"cat in.csv | gst-launch-1.0 -q {line}").stdout == b"t,v\n0,6\n"


def npy_start():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (1 << 30,)}
    )
    return header.getvalue() + bytes(4 * MIB)


RAW = "--input-format raw --type u8"


@contextlib.contextmanager
def converting(flags, data):
    """A run whose pipe stays open after `data`, and that has begun to write."""
    Path("out.raw").write_text("old")
    line = f"gst-sig convert - {flags} -o out.raw"
    with subprocess.Popen(line.split(), stdin=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdin.write(data)
            wait_until(lambda: has_begun(process))
            yield process
        finally:
            process.kill()


def has_begun(process):
    assert process.poll() is None
    with contextlib.suppress(FileNotFoundError):
        return any(Path(name).stat().st_size > 1000 for name in os.listdir())
    return False


@pytest.mark.parametrize(
    ("flags", "make"),
    [
        (f"{RAW} --input-rate 1k", lambda: bytes(8 * MIB)),
        ("", lambda: rows(range(900_000)).encode()),
        ("--input-format npy", npy_start),
    ],
    ids=["regular", "stamped", "counted by a header"],
)
def test_an_interrupted_file_leaves_the_old_output(flags, make):
    with converting(flags, make()) as process:
        # Ctrl-C ends the sender too.
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert process.wait(PATIENCE) == -signal.SIGINT
    assert names_in() == ["out.raw"]
    assert Path("out.raw").read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "size"),
    [(f"{RAW} --input-rate 1", 5000), (f"{RAW} --input-rate 20M", 4 * MIB), (RAW, 4 * MIB)],
    ids=["a pause", "a large block of a fast device", "no times"],
)
def test_an_interrupted_sensor_gives_its_result(flags, size):
    with converting(flags, bytes(size)) as process:
        wait_until(
            lambda: Path("out.partial.raw").exists() and Path("out.partial.raw").stat().st_size == size
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert Path("out.raw").stat().st_size == size


def test_a_slow_sensor_is_not_held_back_although_its_times_run_fast():
    with subprocess.Popen(
        ["gst-sig", "convert", "-", "-o", "out.csv"], stdin=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"t,v\n")
        for row in range(100 * PATIENCE):
            process.stdin.write(b"%d,1\n" % (1000 * row))
            time.sleep(0.01)
            if Path("out.partial.csv").exists():
                break
        assert Path("out.partial.csv").exists()


def test_live_overrides_what_the_pipe_shows():
    data = FILES["out of order"].encode()
    assert sig("resample - --every 10s --method sum --live yes", input=data).stdout == b"t,v\n0,4\n"
