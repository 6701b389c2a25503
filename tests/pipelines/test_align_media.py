"""sigalign beside cameras and microphones, and while its properties change."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack

import gi
import numpy as np
import pytest
from logs import Result, save
from product import PATIENCE, ROOT, finish, wait_until

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

STAMPED = "application/x-signal,type=f64,columns=1,timing=stamped"
REGULAR = "application/x-signal,type=f64,columns=1,timing=regular,rate=1000/1"
VIDEO = "video/x-raw,format=GRAY8,width=4,height=1,framerate=25/1"
SOUND = "audio/x-raw,format=F64LE,layout=interleaved,channels=1,rate=1000"
MS = Gst.MSECOND


class Pipeline:
    """A playing sigalign named `align`. An input is a launch line, or the caps of an appsrc named inN."""

    def __init__(self, properties, inputs):
        Gst.init(None)
        line = f"sigalign name=align {properties} ! appsink name=out sync=false"
        for i, given in enumerate(inputs):
            source = given if " " in given else f'appsrc name=in{i} format=time max-bytes=0 caps="{given}"'
            line += f" {source} ! align.sink_{i}"
        self.bin = Gst.parse_launch(line)
        self.align = self.bin.get_by_name("align")
        self.rows, self.pts, self.warnings = [], [], []
        self.bin.set_state(Gst.State.PLAYING)

    def push(self, i, data, pts=None):
        buffer = Gst.Buffer.new_wrapped(bytes(data))
        if pts is not None:
            buffer.pts = int(pts)
        self.bin.get_by_name(f"in{i}").emit("push-buffer", buffer)

    def push_stamped(self, i, ms, values):
        self.push(i, (np.array(ms) * MS).astype("i8").tobytes() + np.array(values, "f8").tobytes())

    def pull(self, until=np.inf):
        """Takes the rows up to a time in ms, or to the end. Each is its time, then its cells."""
        while not self.rows or self.rows[-1][-1, 0] < until:
            sample = self.bin.get_by_name("out").emit("try-pull-sample", PATIENCE * Gst.SECOND)
            if sample is None:
                break
            caps, buffer = sample.get_caps(), sample.get_buffer()
            fields = caps.get_structure(0)
            data = buffer.extract_dup(0, buffer.get_size())
            count = buffer.offset_end - buffer.offset
            if fields.get_value("timing") == "stamped":
                times, data = np.frombuffer(data, "i8", count), data[8 * count :]
            else:
                _, rows, seconds = fields.get_fraction("rate")
                times = (buffer.offset + np.arange(count)) * 1e9 * seconds / rows + (
                    fields.get_value("origin") or 0
                )
            self.rows.append(np.c_[times / MS, np.frombuffer(data).reshape(count, -1)])
            self.pts.append(buffer.pts)

    def finish(self):
        for element in self.bin.children:
            if element.get_factory().get_name() == "appsrc":
                element.emit("end-of-stream")
        self.pull()
        while message := self.bin.get_bus().pop_filtered(Gst.MessageType.ERROR | Gst.MessageType.WARNING):
            assert message.type == Gst.MessageType.WARNING, message.parse_error()
            self.warnings.append(message.parse_warning()[0].message)
        return np.concatenate(self.rows)


@pytest.fixture
def play():
    with ExitStack() as stack:

        def start(properties, *inputs):
            pipeline = Pipeline(properties, inputs)
            stack.callback(pipeline.bin.set_state, Gst.State.NULL)
            return pipeline

        yield start


def test_each_frame_gets_a_row_with_its_pts(play, backend):
    run = play(f"backend={backend} dejitter=true", VIDEO, STAMPED)
    pts = (np.delete(np.arange(40), [7, 8, 20]) * 40 + np.arange(37) % 3 + 500) * MS
    for each in pts:
        run.push(0, b"1234", each)
    ms = np.arange(600, 1900, 10)
    run.push_stamped(1, ms, ms)
    got = run.finish()
    assert run.pts == pts.tolist()
    assert got[:, 1].tolist() == list(range(37))
    np.testing.assert_allclose(got[:, 2], np.where((pts >= 600 * MS) & (pts <= 1890 * MS), pts / MS, np.nan))


@pytest.mark.parametrize("properties", ["", "rate=25"])
def test_a_dropout_of_frames_makes_up_no_values(play, properties):
    run = play(properties, VIDEO, STAMPED)
    ms = [0, 40, 80, 120, 160, 200, 1520, 1560]
    for each in ms:
        run.push(0, b"1234", each * MS)
    run.push_stamped(1, range(0, 1600, 40), range(40))
    got = run.finish()
    assert got[np.isin(got[:, 0], ms), 1].tolist() == list(range(8))
    assert "made-up" not in "".join(run.warnings)


@pytest.mark.parametrize("method", ["auto", "linear", "mean"])
def test_frame_numbers_are_never_blended(play, method):
    camera = "videotestsrc num-buffers=25 ! video/x-raw,format=NV12,framerate=25/1"
    run = play(f"rate=100 method={method}", STAMPED, camera)
    run.push_stamped(0, range(1000), range(1000))
    got = run.finish()
    assert got[:, 2].tolist() == [row // 4 for row in range(97)]


@pytest.mark.parametrize("form", ["S16LE", "S24LE", "U8", "F32LE"])
def test_audio_gives_what_its_file_does(form, backend):
    save({"t": np.arange(101) / 100, "x": range(101)}, "a.csv")
    caps = f"audio/x-raw,rate=8000,channels=2,format={form}"
    sound = f"audiotestsrc freq=7 num-buffers=10 samplesperbuffer=800 ! {caps}"
    finish(f"gst-launch-1.0 -q {sound} ! wavenc ! filesink location=a.wav".split())
    both = (
        f"gst-launch-1.0 -q sigalign name=a rate=50 backend={backend} ! sigcsvenc ! fdsink "
        "filesrc location=a.csv ! sigcsvparse ! a.sink_0 {} ! a.sink_1"
    )
    direct = Result(finish(both.format(sound).split())).values()
    assert direct.shape == (50, 4)
    from_file = Result(finish(both.format("filesrc location=a.wav ! sigwavparse").split())).values()
    np.testing.assert_allclose(direct, from_file, rtol=1e-6)


@pytest.mark.parametrize("live", ["yes", "no"])
@pytest.mark.parametrize("drift", [1.001, 0.999])
def test_audio_keeps_to_its_pts_though_its_count_drifts(play, live, drift):
    run = play(f"rate=20 method=linear live={live} wait=1h span=common", SOUND, STAMPED)
    true_ms = np.delete(np.arange(100_000) * drift + 250, np.s_[60_000:60_500]).reshape(-1, 100)
    for block, jitter in zip(true_ms, np.random.default_rng(0).uniform(-1, 1, 1000), strict=False):
        run.push(0, block, (block[0] + jitter) * MS)
    run.push_stamped(1, range(0, 101_000, 500), range(0, 101_000, 500))
    got = run.finish()
    assert (np.diff(got[:, 0]) == 50).all()
    assert 9 <= np.isnan(got[:, 1]).sum() <= 11
    errors = np.abs(got[:, 1] - got[:, 2])
    assert np.nanmax(errors) < 3
    assert errors[-400:].max() < 0.5


MICROPHONE = "audiotestsrc is-live=true samplesperbuffer=160 ! audio/x-raw,rate=8000,channels=1"
PIPELINE_TIMES = {
    "camera": "videotestsrc is-live=true ! video/x-raw,width=16,height=16,framerate=25/1",
    "microphone": MICROPHONE,
    "converted": f"{MICROPHONE} ! sigconvert ! application/x-signal",
    "rows": "sigtestsrc is-live=true columns=1 rate=100",
}


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("source", PIPELINE_TIMES)
def test_arrival_stamps_share_the_pipelines_clock_across_a_pause(play, source, is_first):
    """The sensor sends the running time, so that its column shows where its rows were put."""
    sensor = "appsrc name=in9 ! sigcsvparse time=arrival live=yes header=no"
    inputs = [PIPELINE_TIMES[source], sensor][:: 1 if is_first else -1]
    run = play("rate=50 method=linear max-gap=200ms wait=1h output-type=f64 span=common", *inputs)
    for pause in (0.6, 0):
        wait_until(lambda: run.align.current_state == Gst.State.PLAYING)
        for _ in range(25):
            run.push(9, f"{run.align.get_current_running_time() / MS:.3f}\n".encode())
            time.sleep(0.02)
        if pause:
            run.bin.set_state(Gst.State.PAUSED)
            time.sleep(pause)
            run.bin.set_state(Gst.State.PLAYING)
    got = run.finish()
    assert (got[0, 0] < 1e9) == (is_first and source in ("camera", "microphone"))
    other, running = got[:, 1:].T[:: 1 if is_first else -1]
    whole = np.isfinite(other + running)
    assert min(whole[:20].sum(), whole[-20:].sum()) > 5
    assert np.isnan(other).sum() > 20  # The pause.
    if source == "camera":
        assert abs(np.median((running - 40 * other)[whole][-15:]) - 20) < 250


def test_the_example_has_a_row_for_each_frame():
    got = Result(finish([ROOT / "pipelines/examples/camera_and_imu.sh"]))
    assert got["frame"].tolist() == list(range(50))
    assert np.isfinite(got["gyro"]).sum() > 25


@pytest.mark.parametrize("clock", ["system", "boot"])
def test_a_sensors_own_stamps_join_a_camera_or_bring_a_warning(play, clock):
    camera = PIPELINE_TIMES["camera"].replace("is-live=true", "is-live=true num-buffers=30")
    run = play("wait=1h max-gap=none", camera, "appsrc name=in9 ! sigcsvparse live=yes")
    run.push(9, b"time [s],x\n")
    for row in range(40):
        run.push(9, f"{time.time() if clock == 'system' else 5000 + row / 50:.3f},1\n".encode())
        time.sleep(0.02)
    assert np.isfinite(run.finish()[:, 2]).any() == (clock == "system")
    assert any("a clock of its own" in text for text in run.warnings) == (clock == "boot")


def test_rows_that_had_piled_up_do_not_make_every_step_a_gap(play):
    camera = PIPELINE_TIMES["camera"].replace("is-live=true", "is-live=true num-buffers=40")
    run = play("wait=1h", camera, "appsrc name=in9 ! sigcsvparse time=arrival live=yes header=no")
    for lines in [7] + [1] * 40:
        run.push(9, b"1\n" * lines)
        time.sleep(0.02)
    assert np.isfinite(run.finish()[:, 2]).sum() > 10


def tone(ms):
    return np.sin(2 * np.pi * 7 * np.asarray(ms) / 1000)


def push_tones(run, first, end):
    for block in np.arange(first, end).reshape(-1, 100):
        run.push(0, tone(block))
        run.push_stamped(1, block[::2], tone(block[::2]))


@pytest.mark.parametrize(("live", "method"), [("yes", "sinc"), ("no", "spline")])
@pytest.mark.parametrize(
    ("name", "value", "step"), [("rate", "250", 4), ("every", "1ms", 1), ("rate", None, 1)]
)
def test_the_rate_changes_with_no_click(play, backend, live, method, name, value, step):
    run = play(f"rate=400 method={method} live={live} wait=1h backend={backend}", REGULAR, STAMPED)
    push_tones(run, 0, 3000)
    run.pull(2000)
    run.align.set_property(name, value)
    push_tones(run, 3000, 6000)
    got = run.finish()
    steps = np.diff(got[:, 0])
    (seam,) = np.flatnonzero(steps != 2.5)[:1]
    assert 2000 <= got[seam, 0] <= 3000
    assert 0 < steps[seam] <= step
    assert (steps[seam + 1 :] == step).all()
    inner = got[(got[:, 0] > 500) & (got[:, 0] < 5500)]
    assert np.abs(inner[:, 1:] - tone(inner[:, :1])).max() < 1e-4
    assert all("alias" in text for text in run.warnings)


@pytest.mark.parametrize("label", ["start", "end"])
def test_bins_take_each_row_once_across_changes(play, label):
    run = play(f"every=30ms method=sum label={label} live=yes wait=1h", STAMPED, STAMPED)
    for part, every in enumerate(["70ms", "11ms", "30ms"]):
        for i in (0, 1):
            run.push_stamped(i, range(1000 * part, 1000 * part + 1000), [1] * 1000)
        run.pull(1000 * part + 800)
        run.align.set_property("every", every)
    assert np.nansum(run.finish()[:, 1:], 0).tolist() == [3000, 3000]


@pytest.mark.parametrize("live", ["yes", "no"])
@pytest.mark.parametrize("rate", ["", "rate=100"])
@pytest.mark.parametrize("offset", [-333, 500])
def test_an_offset_changes_between_two_rows(play, live, rate, offset):
    run = play(f"{rate} method=linear live={live} wait=1h span=common", STAMPED, REGULAR)
    run.push(1, np.arange(12_000.0))
    run.push_stamped(0, range(0, 5000, 10), range(500))
    run.pull(2000)
    run.align.get_static_pad("sink_1").set_property("time-offset", f"{offset}ms")
    run.push_stamped(0, range(5000, 10_000, 10), range(500, 1000))
    got = run.finish()
    assert got[:, 1].tolist() == list(range(1000))
    shifts = (got[:, 0] - got[:, 2]).round(6)
    assert shifts[0] == 0
    assert shifts[-1] == offset
    assert np.count_nonzero(np.diff(shifts)) == 1


@pytest.mark.parametrize("offset", [-300, 300])
def test_no_frame_is_lost_when_the_cameras_offset_changes(play, offset):
    run = play("live=yes wait=1h", VIDEO, STAMPED)
    run.push_stamped(1, range(0, 6000, 10), range(0, 6000, 10))
    for frame in range(100):
        run.push(0, b"1234", frame * 40 * MS)
        if frame in (40, 44):
            run.pull(frame * 10)
            run.align.get_static_pad("sink_0").set_property("time-offset", f"{offset * frame // 44}ms")
    got = run.finish()
    assert got[:, 1].tolist() == list(range(100))
    assert run.pts == [frame * 40 * MS for frame in range(100)]
    assert got[-1, 0] == 99 * 40 + offset
    np.testing.assert_allclose(got[:, 2], got[:, 0])


def test_a_change_reaches_a_long_file_beside_a_live_input(play):
    np.arange(4_000_000.0).tofile("long.f64")
    file = "filesrc location=long.f64 ! sigrawparse type=f64 input-rate=1000"
    run = play("rate=1 method=linear wait=1h", "appsrc name=in0 ! sigcsvparse live=yes", file)
    run.push(0, b"t,x\n0,0\n1,1\n2,2\n")
    run.pull(2000)
    run.align.set_property("rate", "2")
    run.push(0, b"3,3\n4,4\n")
    assert run.finish()[:, 2].tolist() == [0, 1000, 2000, 2500, 3000, 3500, 4000]


def test_a_change_that_cannot_be_made_is_refused_with_a_warning(play):
    run = play("rate=100 method=sinc live=yes wait=1h", STAMPED, STAMPED)
    pad = run.align.get_static_pad("sink_1")
    for part in range(2):
        for i in (0, 1):
            run.push_stamped(i, range(3000 * part, 3000 * part + 3000, 5), [1] * 600)
        run.pull(3000 * part + 1000)
        run.align.set_property("rate", ["soon", None][part])
    pad.set_property("time-offset", "soon")
    pad.set_property("method", "linear")
    found, position = run.align.query_position(Gst.Format.TIME)
    assert found
    assert 4000 * MS <= position <= 6000 * MS
    assert (np.diff(run.finish()[:, 0]) == 10).all()
    assert [run.align.get_property("rate"), *pad.get_properties("time-offset", "method")] == [
        "100",
        None,
        None,
    ]
    assert sorted(text.split()[0] for text in run.warnings) == [
        "'method'",
        "'rate'",
        "'rate'",
        "'time-offset'",
    ]


def test_a_process_that_was_stopped_takes_no_input_for_late():
    """The second input's rows are in its pipe long before the wait is over, but cannot be read."""
    for name in "ab":
        os.mkfifo(name)
    line = "gst-sig align a b --rate 10 --live yes --wait 2s --method linear"
    with subprocess.Popen(line.split(), stdout=subprocess.PIPE) as process:
        with open("a", "wb", 0) as a, open("b", "wb", 0) as b:
            a.write(b"t,x\n0,0\n0.1,1\n0.2,2\n0.3,3\n")
            b.write(b"t,y\n0,0\n0.1,1\n")
            assert [process.stdout.readline() for _ in range(3)][-1] == b"0.1,1,1\n"
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            b.write(b"0.2,2\n0.3,3\n")
            time.sleep(2.7)
            process.send_signal(signal.SIGCONT)
        assert process.stdout.read() == b"0.2,2,2\n0.3,3,3\n"
