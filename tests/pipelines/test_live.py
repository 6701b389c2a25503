"""Sensors on pipes, serial devices and sockets, and the examples for them."""

import contextlib
import fcntl
import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import time
import tty
import wave
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, ROOT, error_of, finish, sig, table, wait_until, words

EXAMPLES = ROOT / "pipelines/examples/live"
EPOCH = 1_760_000_000


@contextlib.contextmanager
def running(line):
    """A process that leads its own session, and so would take any terminal that it opens as its own."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(words(line), bufsize=0, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def is_readable(stream, seconds=PATIENCE):
    return bool(select.select([stream], [], [], seconds)[0])


def lines_of(stream, count):
    text = b""
    while text.count(b"\n") < count:
        assert is_readable(stream), f"held back after {text}"
        byte = stream.read(1)
        assert byte, f"ended after {text}"
        text += byte
    return text.decode().splitlines()


def rest_of(process):
    """What a process that ends well still prints."""
    assert process.wait(PATIENCE) == 0, process.stderr.read()
    return process.stdout.read().decode().splitlines()


class Port:
    """A pseudo-terminal as a serial device. It starts as they do: with echo, and editing by lines."""

    def __init__(self):
        sensor, self.device = os.openpty()
        self.sensor = os.fdopen(sensor, "r+b", buffering=0)
        self.path = os.ttyname(self.device)

    def is_raw(self):
        return not termios.tcgetattr(self.device)[3] & (termios.ICANON | termios.ECHO)


@pytest.fixture
def port():
    made = Port()
    yield made
    made.sensor.close()
    os.close(made.device)


def test_arrival_stamps_are_the_epoch_times_of_the_writes():
    with running("gst-sig convert - --time arrival --time-unit ns") as process:
        process.stdin.write(b"1\n2\n")
        assert lines_of(process.stdout, 3)[0] == "time [ns],column1"
        before = time.time_ns()
        process.stdin.write(b"3\n")
        stamp, value = lines_of(process.stdout, 1)[0].split(",")
        # The system's clock may be set while the test runs.
        assert before - 10**8 < int(stamp) < time.time_ns() + 10**8
        assert value == "3"


def test_rows_of_one_read_are_no_duplicates():
    done = sig("resample - --time arrival --every 1d --method sum --strict", input=b"1\n" * 500)
    assert table(done.stdout)[:, 1].sum() == 500


def test_arrival_stamps_do_not_wait_for_a_slow_consumer():
    size = 1 << 16
    flags = f"--input-format raw --type u8 --columns {size} --time arrival"
    with running(f"gst-sig convert - {flags}") as process:
        for _ in range(20):
            assert process.stdin.write(bytes(size)) == size
        wait_until(lambda: fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
        released = time.time()
        time.sleep(0.2)
        rows = process.communicate(timeout=PATIENCE)[0].splitlines()[1:]
    assert len(rows) == 20
    # The last read may not have been stamped yet.
    assert float(rows[-2].split(b",")[0]) <= released


@pytest.mark.parametrize("name", ["in.csv", "in.u8"])
def test_a_file_has_no_times_of_arrival(name):
    Path(name).write_text("1\n2\n")
    assert "--time arrival needs live input" in error_of(f"convert {name} --time arrival", 2)


def test_a_garbled_line_is_reported_while_the_stream_runs():
    with running("gst-sig resample - --rate 1") as process:
        process.stdin.write(b"t,v\n0,0\n\xff\x00\n")
        assert "line 3: a garbled row" in lines_of(process.stderr, 1)[0]
        process.stdin.write(b"2,20\n3,30\n")
        assert lines_of(process.stdout, 4) == ["t,v", "0,0", "1,10", "2,20"]


def test_late_rows_at_the_start_are_no_file_with_the_newest_first():
    with running("gst-sig resample - --rate 1") as process:
        process.stdin.write(b"t,v\n2,20\n1,10\n0,0\n")
        assert "late" in lines_of(process.stderr, 1)[0]
        process.stdin.write(b"3,30\n4,40\n5,50\n")
        assert lines_of(process.stdout, 4) == ["t,v", "2,20", "3,30", "4,40"]


def test_a_fifo_is_live():
    os.mkfifo("sensor")
    with running("gst-sig convert sensor") as process:
        with open("sensor", "wb", buffering=0) as sensor:
            sensor.write(b"t,v\n0,1\n")
            assert lines_of(process.stdout, 2) == ["t,v", "0,1"]
        assert rest_of(process) == []


def test_a_serial_device_gives_lines_until_it_hangs_up(port):
    with running(f"gst-sig resample {port.path} --rate 1") as process:
        wait_until(port.is_raw)
        port.sensor.write(b"\x00\xfe\rSensor 2.1 starts\rt,v\r0,0\r2,20\r3,30\r4,4")
        assert lines_of(process.stdout, 4) == ["t,v", "0,0", "1,10", "2,20"]
        assert not is_readable(port.sensor, 0), "the sensor hears an echo"
        port.sensor.close()
        assert rest_of(process) == ["3,30"]


def test_a_serial_device_gives_every_byte_and_gets_its_settings_back(port):
    before = termios.tcgetattr(port.device)
    with running(f"gst-sig convert {port.path} --input-format raw --type u8") as process:
        wait_until(port.is_raw)
        port.sensor.write(bytes(range(256)))
        assert lines_of(process.stdout, 256) == [str(byte) for byte in range(256)]
        process.send_signal(signal.SIGINT)
        assert rest_of(process) == []
    assert termios.tcgetattr(port.device) == before


def test_the_printed_pipeline_of_a_device_waits_for_no_block(port):
    tty.setraw(port.device)
    line = sig(f"convert {port.path} --print-pipeline").stdout.decode()
    with running("gst-launch-1.0 " + line) as process:
        port.sensor.write(b"t,v\n0,1\n")
        assert lines_of(process.stdout, 2) == ["t,v", "0,1"]


def read_wav(path):
    with wave.open(path) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "i2")


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("out.csv", lambda path: table(Path(path).read_bytes())[:, 1]),
        ("out.npy", np.load),
        ("out.i16", lambda path: np.fromfile(path, "i2")),
        ("out.wav", read_wav),
    ],
)
def test_an_interrupt_drains_finishes_the_file_and_drops_half_a_line(name, load):
    with running(f"gst-sig resample - --rate 1 --method spline --output-type i16 -o {name}") as process:
        process.stdin.write(b"t,v\n0,0\n2,20\n4,40\n?\n6,6")
        assert "line 5" in lines_of(process.stderr, 1)[0]
        process.send_signal(signal.SIGINT)
        assert rest_of(process) == []
    assert load(name).ravel().tolist() == [0, 10, 20, 30, 40]


@pytest.mark.parametrize("flags", ["--input-format raw --type u8 --columns 64", "--time arrival", ""])
def test_a_consumer_that_stops_holds_the_sensor_back(flags):
    lines = b"1,2\n" * 1024
    with running(f"gst-sig convert - {flags}") as process:
        sent = process.stdin.write(lines)
        assert is_readable(process.stdout)
        while select.select([], [process.stdin], [], 1)[1]:
            sent += process.stdin.write(lines)
            assert sent < 32 << 20
        rows = process.communicate(timeout=PATIENCE)[0].count(b"\n")
    assert rows == (sent // 64 if "raw" in flags else sent // 4 + bool(flags))


def test_a_sink_that_syncs_waits_for_no_stamp():
    line = "fdsrc ! sigcsvparse ! identity sync=true ! sigcsvenc ! fdsink"
    with running("gst-launch-1.0 -q " + line) as process:
        process.stdin.write(b"t,v\n%d,1\n" % EPOCH)
        lines_of(process.stdout, 2)
        for stamp in [EPOCH + 86400, 0, 2 * EPOCH, EPOCH]:
            process.stdin.write(b"%d,1\n" % stamp)
            assert lines_of(process.stdout, 1) == [f"{stamp},1"]


def test_the_pipe_example():
    rows = table(finish([EXAMPLES / "pipe.sh"]).stdout)
    assert len(rows) > 0
    assert np.allclose(np.diff(rows[:, 0]), 0.02, atol=1e-5)
    assert np.all(np.diff(rows[:, 1]) > 0)


def test_the_serial_example(port):
    with running([EXAMPLES / "serial.sh", port.path]) as process:
        wait_until(port.is_raw)
        wait_until(lambda: port.sensor.write(b"0.5,9.75\r\n") and is_readable(process.stdout, 0))
        header, row = lines_of(process.stdout, 2)
        assert header == "time,column1,column2"
        assert row.endswith(",0.5,9.75")
        assert termios.tcgetattr(port.device)[4] == termios.B115200


def test_the_udp_example():
    def record(step):
        return struct.pack("=q3f", EPOCH * 10**9 + step * 10**7, step, 0, -step)

    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    with running([EXAMPLES / "udp.sh", str(address[1])]) as process:
        with socket.socket(type=socket.SOCK_DGRAM) as sensor:
            # Datagrams are lost until the port is open, and repeated rows are dropped.
            first = record(0) + record(2)
            wait_until(lambda: sensor.sendto(first, address) and is_readable(process.stdout, 0))
            for datagram in [record(3)[:-1], b"?", record(4), record(6)]:
                sensor.sendto(datagram, address)
        lines = lines_of(process.stdout, 7)
        process.send_signal(signal.SIGINT)
        lines += rest_of(process)
    assert lines[1:] == [f"{EPOCH}.0{step},{step},0,{-step}" for step in range(7)]


def test_the_tcp_example():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        with running([EXAMPLES / "tcp.sh", "127.0.0.1", str(server.getsockname()[1])]) as process:
            with server.accept()[0] as sensor:
                sensor.sendall(b"t_ms,v\n0,0\n512,512\n5")
                assert lines_of(process.stdout, 53) == ["t_ms,v", *(f"{10 * i},{10 * i}" for i in range(52))]
                sensor.sendall(b"20,520\n")
            assert rest_of(process) == ["520,520"]


def test_the_numpy_example():
    rows = [line.split(b",") for line in finish([sys.executable, EXAMPLES / "numpy_rows.py"]).stdout.split()]
    elapsed = np.array([int(row[0]) - EPOCH * 10**9 for row in rows])
    assert len(rows) > 90
    assert np.array_equal(elapsed, 10**7 * np.arange(1, len(rows) + 1))
    assert np.allclose([float(row[1]) for row in rows], elapsed / 1e9)


def test_a_time_that_the_zone_skips_is_garbled():
    clocks = ["01:59:57", "01:59:58", "02:30:00", "01:59:59.75", "03:00:00"]
    text = "time,v\n" + "".join(f"2024-03-31 {clock},{i}\n" for i, clock in enumerate(clocks))
    line = "resample - --rate 1 --method previous --timezone Europe/Berlin"
    done = sig(f"{line} --live yes", input=text.encode())
    assert [row.split(",")[1] for row in done.stdout.decode().splitlines()[1:]] == ["0", "1", "1", "4"]
    assert "line 4: a garbled row is dropped" in done.stderr
    assert "line 4" in error_of(line, 1, input=text.encode())


@pytest.mark.parametrize(
    "clocks",
    [
        "10:00:00 10:00:01 23:00:02 10:00:03 10:00:04",
        "20:00:00 20:00:01 00:00:02 20:00:03 20:00:04",
        "23:59:58 23:59:59 11:00:00 00:00:01 00:00:02",
    ],
)
def test_a_garbled_time_of_day_is_no_midnight(clocks):
    text = "time,v\n" + "".join(f"{clock},{i}\n" for i, clock in enumerate(clocks.split()))
    done = sig("resample - --rate 1 --live yes", input=text.encode())
    assert [float(row.split(",")[1]) for row in done.stdout.decode().splitlines()[1:]] == pytest.approx(
        range(5)
    )
    assert "garbled" in done.stderr


def test_the_summary_gives_the_rate_that_dejitter_settled_on():
    text = "t,v\n" + "".join(f"{(row // 50 + 1) / 10},0\n" for row in range(30_000))
    messages = sig("resample - --rate 500 --dejitter --live yes", input=text.encode()).stderr
    fitted, measured = re.search(r"dejittered to (\S+) Hz.* (\S+) Hz to 500 Hz", messages).groups()
    assert float(measured) == pytest.approx(float(fitted), rel=1e-5)
