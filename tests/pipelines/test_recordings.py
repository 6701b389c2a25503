"""A live run to -o FILE keeps its rows, whatever ends it."""

import contextlib
import io
import os
import resource
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, finish, names_in, sig, wait_until
from scipy.io import wavfile

KINDS = ["csv", "npy", "i16", "wav", "ply", "flac"]
RATE = 100
ROWS = 320
# The values are the same in each run, and do not compress.
VALUES = np.random.default_rng(1).integers(-30000, 30000, 4000).tolist()


def lines(first, end):
    return "".join(f"{row / RATE},{VALUES[row]}\n" for row in range(first, end)).encode()


def values_in(path):
    """By another program than ours."""
    data, kind = Path(path).read_bytes(), Path(path).suffix[1:]
    if kind == "csv":
        assert data.endswith(b"\n")
        return [int(line.split(b",")[1]) for line in data.splitlines()[1:]]
    if kind == "ply":
        header, body = data.split(b"end_header\n")
        return [int(line) for line in body.splitlines()][: int(header.split(b"vertex ")[1].split()[0])]
    if kind == "flac":
        data = finish(["flac", "-dsc", "--force-raw-format", "--endian=little", "--sign=signed", path]).stdout
    load = {"npy": np.load, "wav": lambda file: wavfile.read(file)[1]}.get(kind)
    return (load(io.BytesIO(data)) if load else np.frombuffer(data, "<i2")).ravel().tolist()


def holds(path, rows):
    # A file that is being written may be caught between two writes.
    with contextlib.suppress(FileNotFoundError, AssertionError, ValueError):
        return len(values_in(path)) >= rows
    return False


@contextlib.contextmanager
def recording(kind, flags="", stdin=subprocess.PIPE, **options):
    """A run to rec.KIND, which has other content."""
    Path(f"rec.{kind}").write_text("old")
    line = f"env --default-signal=HUP gst-sig resample - --rate {RATE} --live yes --output-type i16 {flags}"
    arguments = [*line.split(), "-o", f"rec.{kind}"]
    with subprocess.Popen(arguments, stdin=stdin, stderr=subprocess.PIPE, bufsize=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def feed(write, kind):
    """Sends ROWS rows, and waits until the last second of them is due."""
    write(b"t,v\n" + lines(0, ROWS))
    wait_until(lambda: holds(f"rec.partial.{kind}", ROWS - RATE))


def failure_of(process, kind):
    """The error of a run that fails, and the rows that it has kept."""
    assert process.wait(PATIENCE) == 1
    (error,) = [line for line in process.stderr.read().decode().splitlines() if line.startswith("error: ")]
    assert error.endswith(f"kept in rec.partial.{kind}")
    assert Path(f"rec.{kind}").read_text() == "old"
    assert sorted(names_in()) == sorted([f"rec.{kind}", f"rec.partial.{kind}"])
    return error, values_in(f"rec.partial.{kind}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda n: n.name)
@pytest.mark.parametrize("kind", KINDS)
def test_a_signal_finishes_the_file(kind, number):
    with recording(kind, "--method spline") as process:
        feed(process.stdin.write, kind)
        process.send_signal(number)
        assert process.wait(PATIENCE) == 0
    assert names_in() == [f"rec.{kind}"]
    assert values_in(f"rec.{kind}") == VALUES[:ROWS]


def test_ctrl_c_drops_half_a_line_although_it_ends_the_sender_too():
    sender = "printf 't,v\\n0,12345\\n1,12'; exec sleep 100"
    for _ in range(5):
        line = f"({sender}) | gst-sig convert - --live yes -o rec.csv"
        with subprocess.Popen(
            ["env", "--default-signal=INT", "bash", "-c", line], start_new_session=True
        ) as shell:
            wait_until(lambda: holds("rec.partial.csv", 1))
            os.killpg(shell.pid, signal.SIGINT)
        assert values_in("rec.csv") == [12345]


def test_a_signal_ends_a_batch_after_the_present_recording():
    os.mkfifo("a.csv"), os.mkfifo("b.csv")
    line = ["gst-sig", "convert", "a.csv", "b.csv", "-o", "out/"]
    with (
        subprocess.Popen(line, stderr=subprocess.PIPE) as process,
        open("a.csv", "wb", buffering=0) as sensor,
    ):
        sensor.write(b"t,v\n" + lines(0, 9))
        wait_until(lambda: holds("out/a.partial.csv", 9))
        process.terminate()
        assert b"b.csv: not read" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    assert names_in("out") == ["a.csv"]


def test_a_lost_connection_brings_several_hang_ups_and_the_end_of_the_input():
    with recording("csv") as process:
        feed(process.stdin.write, "csv")
        process.stderr.close()
        for _ in range(3):
            process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
    assert values_in("rec.csv") == VALUES[:ROWS]


@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_leaves_a_file_that_opens(kind):
    least = ROWS - RATE if kind == "flac" else ROWS  # FLAC holds back a block.
    with recording(kind) as process:
        feed(process.stdin.write, kind)
        wait_until(lambda: holds(f"rec.partial.{kind}", least))
    kept = values_in(f"rec.partial.{kind}")
    assert len(kept) >= least
    assert kept == VALUES[: len(kept)]
    assert Path(f"rec.{kind}").read_text() == "old"
    raw = sig(f"convert rec.partial.{kind} --output-type i16 --output-format raw").stdout
    assert np.frombuffer(raw, "i2").tolist() == kept


@pytest.mark.parametrize("kind", KINDS)
def test_a_reset_socket_keeps_every_whole_line(kind):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as ours,
        server.accept()[0] as sensor,
        recording(kind, "--method spline", stdin=ours) as process,
    ):
        feed(lambda data: sensor.sendall(data + b"3.2,12"), kind)
        sensor.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sensor.close()
        error, kept = failure_of(process, kind)
    assert "Connection reset by peer" in error
    assert kept == VALUES[:ROWS]


@pytest.mark.parametrize("kind", KINDS)
def test_a_full_disk_keeps_whole_rows(kind):
    room = 5003

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with recording(kind, preexec_fn=cap) as process:
        process.stdin.write(b"t,v\n" + lines(0, len(VALUES)))
        error, kept = failure_of(process, kind)
    assert "File too large" in error
    assert kept == VALUES[: len(kept)]
    assert Path(f"rec.partial.{kind}").stat().st_size > 0.95 * room


@pytest.mark.parametrize("row", [b"3.2,ERR\n", b"3.2,1,2\n", b"1,5\n"], ids=["word", "ragged", "late"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_row_under_strict_keeps_the_rows_before_it(kind, row):
    with recording(kind, "--method spline --strict") as process:
        feed(process.stdin.write, kind)
        process.stdin.write(row)
        error, kept = failure_of(process, kind)
    assert f"line {ROWS + 2}" in error
    assert kept == VALUES[:ROWS]


@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_row_does_not_stop_a_recording(kind):
    data = b"t,v\n" + lines(0, 50) + b"0.5,1,2\n\xff\0\n0.1,5\n" + lines(50, ROWS)
    sig(f"resample - --rate {RATE} --live yes --output-type i16 -o rec.{kind}", input=data)
    assert values_in(f"rec.{kind}") == VALUES[:ROWS]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_row_that_the_format_cannot_hold_keeps_those_before_it(kind):
    data = b"t,v\n" + lines(0, ROWS) + lines(ROWS + 7, ROWS + 9)
    done = sig(f"convert - --live yes --output-type i16 -o rec.{kind}", 1, input=data)
    assert "not evenly spaced" in done.stderr
    assert names_in() == [f"rec.partial.{kind}"]
    assert values_in(f"rec.partial.{kind}") == VALUES[:ROWS]


def test_a_missing_integer_keeps_the_rows_before_it(backend):
    data = b"t,v\n" + lines(0, 50) + b"0.5,\n" + lines(51, 60)
    done = sig(f"convert - --live yes --output-type i16 --backend {backend} -o rec.wav", 1, input=data)
    assert "line 52" in done.stderr
    assert values_in("rec.partial.wav") == VALUES[:50]


@pytest.mark.parametrize(
    ("job", "bad", "results"),
    [
        ("regrid - --knots inline --grid 1,2", "1,1,2,3", ["2,3", '"",', "2,3"]),
        ("regrid - --knots inline --grid 1,2", "1,inf,2,3", ["2,3", '"",', "2,3"]),
        ("knn - --reference points.csv -k 1", "1,1e300,2,3", ["0,0", "-1,", "0,0"]),
    ],
)
def test_a_row_that_a_job_refuses_is_missing_when_live(job, bad, results, backend):
    Path("points.csv").write_text("a,b,c,d\n1,2,2,3\n")
    data = f"a,b,c,d\n1,2,2,3\n{bad}\n1,2,2,3\n".encode()
    done = sig(f"{job} --live yes --backend {backend}", input=data)
    assert done.stdout.decode().splitlines()[1:] == results
    assert "line 3" in done.stderr
    sig(f"{job} --live yes --strict", 1, input=data)
    sig(f"{job} --live no", 1, input=data)


@pytest.mark.parametrize("kind", KINDS)
def test_a_failure_before_any_row_leaves_no_file(kind):
    done = sig(f"resample - --rate 1 --live yes --output-type i16 -o rec.{kind}", 1, input=b"t,v\n")
    assert "kept" not in done.stderr
    assert names_in() == []


def test_an_earlier_partial_file_is_left_alone():
    Path("rec.partial.csv").write_text("earlier")
    done = sig("convert - --live yes --strict -o rec.csv", 1, input=b"t,v\n" + lines(0, 9) + b"1,2,3\n")
    assert done.stderr.endswith("kept in rec.partial.2.csv\n")
    assert values_in("rec.partial.2.csv") == VALUES[:9]
    assert Path("rec.partial.csv").read_text() == "earlier"


def test_the_longest_name_can_be_recorded():
    name = "x" * 251 + ".csv"
    sig(f"convert - --live yes -o {name}", input=b"t,v\n" + lines(0, 9))
    assert names_in() == [name]


def calls_in(trace):
    names = [line.split("(")[0].split()[-1] for line in Path(trace).read_text().splitlines() if "(" in line]
    return ["rename" if name.startswith("rename") else name for name in names]


TRACE = [
    "strace",
    "-fqq",
    "-e",
    "signal=none",
    "-e",
    "trace=fdatasync,rename,renameat,renameat2",
    "-o",
    "trace",
]


@pytest.fixture
def traced(sanitized):
    if sanitized:
        pytest.skip("LeakSanitizer does not run under a tracer")
    if subprocess.run([*TRACE, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system does not allow tracing")


@pytest.mark.usefixtures("ramp", "traced")
def test_data_is_synced_before_it_replaces_a_file():
    line = [*TRACE, "gst-sig", "convert", "ramp.csv", "-o", "out.csv"]
    finish(line)
    assert calls_in("trace") == ["rename"]
    finish(line)
    assert calls_in("trace") == ["fdatasync", "rename"]


@pytest.mark.usefixtures("traced")
def test_a_recording_is_synced_while_it_runs():
    with subprocess.Popen(
        [*TRACE, "gst-sig", "convert", "-", "-o", "rec.csv"], stdin=subprocess.PIPE
    ) as process:
        os.write(process.stdin.fileno(), b"t,v\n" + lines(0, 9))
        wait_until(lambda: Path("rec.partial.csv").exists() and "fdatasync" in calls_in("trace"))
    assert process.returncode == 0


def late_sensor(output, **options):
    """Aligns a sensor with one that speaks only after the result has started without it."""
    os.mkfifo("a"), os.mkfifo("b")
    line = f"gst-sig align a b --rate {RATE} --live yes {output}"
    process = subprocess.Popen(line.split(), stderr=subprocess.PIPE, **options)
    with open("a", "wb", buffering=0) as early, open("b", "wb", buffering=0) as late:
        early.write(b"t,v\n" + lines(0, 50))
        assert b"warning: " in process.stderr.readline()
        time.sleep(0.5)
        late.write(b"t,w\n")
        for row in range(50, 100):
            late.write(lines(row, row + 1))
            time.sleep(0.01)
            early.write(lines(row, row + 1))
    return process.communicate(timeout=PATIENCE), process.returncode


def test_a_sensor_that_speaks_late_starts_a_numbered_file():
    Path("rec.2.npy").write_text("earlier")
    (_, messages), status = late_sensor("-o rec.npy")
    assert status == 0
    assert b"rec.3.npy" in messages
    assert names_in() == ["a", "b", "rec.2.npy", "rec.3.npy", "rec.npy"]
    first, second = np.load("rec.npy"), np.load("rec.3.npy")
    assert [*first[:, 0], *second[:, 0]] == VALUES[:100]
    assert (first.shape[1], second[-40:, 1].tolist()) == (1, VALUES[60:100])


def test_a_sensor_that_speaks_late_brings_a_new_header_on_a_stream():
    (text, _), status = late_sensor("", stdout=subprocess.PIPE)
    rows = [line.split(b",") for line in text.splitlines()]
    assert status == 0
    assert [row for row in rows if row[0] == b"t"] == [[b"t", b"v"], [b"t", b"v", b"w"]]
    assert [int(row[1]) for row in rows if row[0] != b"t"] == VALUES[:100]
