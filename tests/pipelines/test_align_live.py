"""Several pipes and devices on one clock."""

import os
import pty
import select
import signal
import subprocess
import sys
import tty
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from logs import Result, save, write
from product import PATIENCE, ROOT, error_of, finish, names_in, shell, sig
from scipy.io import wavfile


class Run:
    """A running gst-sig align, and the writing ends of the FIFOs that it reads."""

    def __init__(self, stack, line):
        pipe = subprocess.PIPE
        command = ["gst-sig", "align", *line.split()]
        self.process = stack.enter_context(subprocess.Popen(command, stdout=pipe, stderr=pipe, bufsize=0))
        stack.callback(self.process.kill)
        self.stack = stack
        self.fifos = {}

    def send(self, name, text):
        """Spaces end the lines."""
        if name not in self.fifos:
            self.fifos[name] = self.stack.enter_context(open(name, "wb", buffering=0))  # noqa: SIM115
        self.fifos[name].write(text.replace(" ", "\n").encode() + b"\n")

    def expect(self, text):
        for line in text.split():
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], f"{line} is held back"
            assert self.process.stdout.readline().decode() == line + "\n"

    def close(self):
        for fifo in self.fifos.values():
            fifo.close()

    def finish(self, status=0):
        """The rest of the output, and the messages."""
        output, messages = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == status, messages
        return output.decode().split(), messages.decode()


@pytest.fixture
def start():
    for name in ("a", "b"):
        os.mkfifo(name)
    with ExitStack() as stack:
        yield lambda line: Run(stack, line)


@pytest.mark.parametrize("target", ["--rate 1", ""])
def test_rows_come_out_while_the_pipes_are_open(start, target):
    run = start(f"a b --wait 1h --span common {target}")
    run.send("b", "t,x -0.5,-5 1.5,15")  # The second is opened first, and the first has no writer yet.
    run.send("a", "t,x 0,0 1,1 2,2 3,3")
    run.expect("t,a.x,b.x 0,0,0 1,1,10")
    run.send("b", "2.5,25")
    run.expect("2,2,20")
    run.close()
    rest, messages = run.finish()
    assert rest == []
    assert "live" in messages


@pytest.mark.parametrize("stalled", ["a", "b"])
def test_a_stalled_input_goes_missing_and_joins_again(start, stalled):
    steady = "b" if stalled == "a" else "a"
    run = start("a b --rate 1 --wait 2s")
    run.send("a", "t,x 0,0 1,1")
    run.send("b", "t,y 0,0 1,1")
    run.expect("t,x,y 0,0,0 1,1,1")
    run.send(steady, "2,2 3,3")
    run.expect("2,,2 3,,3" if stalled == "a" else "2,2, 3,3,")
    run.send(stalled, "4,4 5,5")
    run.send(steady, "4,4 5,5")
    run.expect("4,4,4 5,5,5")
    run.close()
    assert f"warning: {stalled}: " in run.finish()[1]


def test_the_times_of_the_first_input_go_on_past_a_stalled_second(start):
    run = start("a b --wait 2s")
    run.send("a", "t,x 0,0 1,1 2.25,2")
    run.send("b", "t,y 0,0 1,10")
    run.expect("t,x,y 0,0,0 1,1,10 2.25,2,")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_pipes_as_their_end_would(start, number):
    run = start("a b --rate 1 --wait 1h --span all")
    run.send("a", "t,x 0,0 1,1 2,2")
    run.send("b", "t,y 0,0 1,10")
    run.expect("t,x,y 0,0,0 1,1,10")
    run.process.send_signal(number)
    assert run.finish()[0] == ["2,2,"]


@pytest.mark.parametrize(("stalled", "flooded"), ["ab", "ba"])
def test_a_signal_ends_an_input_that_a_stalled_one_holds_back(start, stalled, flooded):
    run = start("a b --rate 1 --wait 1h --span common")
    run.send(stalled, "t,x 0,0 1,1")
    run.send(flooded, "t,x 0,0 1,1")
    run.expect("t,a.x,b.x 0,0,0 1,1,1")
    fifo, row = run.fifos[flooded], 2
    while select.select([], [fifo], [], 1)[1]:
        fifo.write("".join(f"{time},0\n" for time in range(row, row + 200)).encode())
        row += 200
    run.process.send_signal(signal.SIGINT)
    assert run.finish()[0] == []


def test_a_signal_lets_a_file_beside_a_pipe_run_to_its_end(start):
    rows = 600_000
    save({"t": range(rows), "y": range(rows)}, "long.csv")
    run = start("a long.csv --rate 1 --wait 1h --span all")
    run.send("a", "t,x 0,0 1,1")
    run.expect("t,x,y 0,0,0 1,1,1")
    run.process.send_signal(signal.SIGINT)
    assert run.finish()[0] == [f"{row},,{row}" for row in range(2, rows)]


@pytest.mark.parametrize("line", ["a b", "b a", "a b --rate 1"])
def test_a_pipe_that_nobody_opens_costs_the_other_no_row(start, line):
    run = start(f"{line} --live yes")
    rows = [f"{row},{row}" for row in range(20000)]
    run.send("a", " ".join(["t,x", *rows]))  # More than a pipe holds, so the pipeline is running.
    run.fifos["a"].close()
    run.process.send_signal(signal.SIGINT)
    output, messages = run.finish()
    assert len(output) > 5000  # The signal cuts off what is still in the pipe.
    assert output[1:] == rows[: len(output) - 1]
    assert "warning: b: the result goes without it" in messages


def test_the_common_span_needs_rows_of_every_pipe(start):
    Path("out.csv").write_text("old")
    run = start("a b --span common --live yes -o out.csv")
    run.send("a", "t,x" + " 0,0" * 40000)
    run.process.send_signal(signal.SIGINT)
    assert "error: b: " in run.finish(1)[1]
    assert names_in() == ["a", "b", "out.csv"]
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("text", ["", "t,y"])
def test_a_sensor_that_ends_with_no_rows_is_left_out(start, text):
    run = start("b a --live yes")
    run.send("b", text)
    run.fifos["b"].close()
    run.send("a", "t,x 0,0 1,1")
    run.expect("t,x 0,0 1,1")
    run.close()
    assert "warning: b: the result goes without it: the table has no rows" in run.finish()[1]


@pytest.mark.parametrize("text", ["t,y", "cannot open /dev/ttyUSB0"])
def test_a_sensor_that_dies_at_once_is_left_out(text):
    sensor = "printf 't,x\\n0,0\\n1,1\\n'; until [ -e out.partial.csv ]; do sleep 0.05; done; echo 2,2"
    done = shell(f"gst-sig align <({sensor}) <(echo '{text}') --rate 1 -o out.csv")
    assert Path("out.csv").read_text() == "t,x\n0,0\n1,1\n2,2\n"
    assert "the result goes without it" in done.stderr


def test_an_empty_pipe_beside_a_file_is_an_error():
    write("t,x 0,0 1,1", "a.csv")
    assert "standard input: the table has no rows" in error_of("align a.csv - --live no", 1, input=b"")


@pytest.mark.parametrize("ended", ["a", "b"])
@pytest.mark.parametrize("target", ["--rate 1", ""])
def test_the_result_goes_on_until_every_pipe_has_ended(start, ended, target):
    run = start(f"a b --live yes --wait 1h {target}")
    run.send("a", "t,x 0,0 1,1")
    run.send("b", "t,y 0,0 1,1")
    run.fifos[ended].close()
    run.send("b" if ended == "a" else "a", "2,2 3,3")
    run.expect("t,x,y 0,0,0 1,1,1 " + ("2,,2 3,,3" if ended == "a" else "2,2, 3,3,"))


def test_live_integers_become_floats_so_that_cells_can_be_missing(start):
    run = start("a b --live yes --input-format raw --type u8 --columns 1 --input-rate 1 --method previous")
    run.send("a", "AB")
    run.send("b", "C")
    run.close()
    assert run.finish()[0][1:] == ["0,65,67", "1,66,10", "2,10,"]


def test_an_error_in_one_input_ends_the_run_while_another_is_open(start):
    write("t,y 0,0 1,1,1 2,2 3,3", "bad.csv")
    assert "error: bad.csv: line 3" in start("a bad.csv").finish(1)[1]


def test_a_pipe_is_read_only_once(start):
    assert "twice" in error_of("align a ./a", 2)


def test_a_serial_device_beside_a_pipe(start):
    sensor, device = pty.openpty()
    tty.setraw(device)
    with open(sensor, "wb", buffering=0) as port, open(device, "rb"):
        run = start(f"a {os.ttyname(device)} --rate 1 --wait 1h")
        run.send("a", "t,x 0,0 2,2")
        port.write(b"t,y\r\n0,0\r\n2,20\r\n")
        run.expect("t,x,y 0,0,0 1,1,10 2,2,20")
        run.process.send_signal(signal.SIGINT)
        assert run.finish()[0] == []


def test_descriptors_are_named_by_their_place():
    write("t,x 0,0 1,1", "a.csv")
    got = Result(shell("cat a.csv | gst-sig align - <(cat a.csv) a.csv"))
    assert got.header == ["t", "in1.x", "in2.x", "a.x"]
    message = shell("cat a.csv | gst-sig align - <(cat a.csv) --span common --time-offset 2=1h", 1).stderr
    assert "standard input" in message
    assert "/dev/fd/" in message
    assert "fd://" not in message


@pytest.mark.parametrize(
    "flags", ["--rate 700 --method spline", "--every 10ms --method mean", "--span all", "--live no --rate 90"]
)
def test_bulk_data_through_pipes_gives_the_result_of_the_files(flags):
    rng = np.random.default_rng(1)
    for name, rows, step in (("x", 300_000, 1000), ("y", 9000, 33_000)):
        times = rng.integers(step // 2, step * 3 // 2, rows).cumsum()
        save({"t_us": times, name: rng.normal(size=rows).round(3)}, f"{name}.csv")
    span = "" if "--span" in flags else "--span common"
    piped = shell(f"gst-sig align <(cat x.csv) <(cat y.csv) --wait 1min {span} {flags}").stdout
    assert piped.count(b"\n") > 20_000
    assert piped.split() == sig(f"align x.csv y.csv {flags}").stdout.split()


def test_the_example_of_a_stall_shows_one():
    got = Result(finish([ROOT / "pipelines/examples/align_live.sh"]))
    missing = np.isnan(got["right"])
    assert not missing[np.argmax(missing) :].all()
    assert missing.any()


def test_a_recording_may_outlast_a_pipe():
    wavfile.write("long.wav", 8000, np.ones(8_000_000, "i2"))
    got = Result(sig("align - long.wav --rate 1 --method linear", input=b"t,x\n0,0\n2,2\n"))
    assert got.values().tolist() == [[0, 0, 1], [1, 1, 1], [2, 2, 1]]


def test_the_example_of_stats_counts_rows():
    got = Result(finish([sys.executable, ROOT / "pipelines/examples/watch_stats.py"]))
    assert 1000 < got["rows-in"][-1] <= 2400
    assert 200 <= got["rows-out"][-1] < 400
    assert got["rate"][-1] == pytest.approx(1000, rel=0.01)
