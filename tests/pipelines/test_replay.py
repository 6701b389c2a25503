"""Replay with `pace`, and recordings of rows by gdppay. No test sets an upper limit on a time."""

import signal
import time
from pathlib import Path

import numpy as np
import pytest
from app_pipeline import SECOND, AppPipeline, Gst, bytes_of, stamps_of
from product import PATIENCE, error_of, finish, launch, names_in, sig, table, wait_until
from test_live import EXAMPLES, lines_of, rest_of, running

needs_gdp = pytest.mark.skipif(not Gst.ElementFactory.find("gdppay"), reason="GStreamer has no gdppay")
SLOW = "t,v\n0,1\n0.01,2\n86400,3\n86401,4\n"  # Its replay waits for a day after two rows.


def write(name, times, column="v"):
    Path(name).write_text(f"t,{column}\n" + "".join(f"{t},{i}\n" for i, t in enumerate(times)))


@pytest.mark.parametrize("pace", [1, 10])
def test_a_row_comes_at_its_time_and_no_sooner(pace):
    write("a.csv", 1_760_000_000 + np.arange(40) * pace / 100)
    with AppPipeline(f"filesrc location=a.csv ! sigcsvparse pace={pace}") as replay:
        samples = []
        while sample := replay.pull():
            assert sample.get_buffer().pts + sample.get_buffer().duration <= replay.running_time()
            samples.append(sample)
        assert replay.latency()[0]
    assert len(stamps_of(samples)) == 40
    firsts = np.array([stamps_of([sample])[0] for sample in samples])
    pts = np.array([sample.get_buffer().pts for sample in samples])
    np.testing.assert_allclose(pts - pts[0], (firsts - firsts[0]) / pace, atol=5)


def test_the_command_gives_the_same_rows_in_real_time():
    Path("a.csv").write_text("t,v,note\n" + "".join(f"{i / 50},{i},n{i}\n" for i in range(51)))
    start = time.monotonic()
    replayed = sig("convert a.csv --pace 2")
    assert time.monotonic() - start >= 0.5
    assert replayed.stdout == sig("convert a.csv").stdout
    assert "replayed" in replayed.stderr


def test_fast_regular_rows_come_in_few_buffers_with_no_gap():
    np.arange(300_000, dtype="f8").tofile("a.f64")
    with AppPipeline("filesrc location=a.f64 ! sigrawparse type=f64 input-rate=1M pace=1") as replay:
        samples = replay.rest()
    assert b"".join(map(bytes_of, samples)) == Path("a.f64").read_bytes()
    assert len(samples) < 100
    buffers = [sample.get_buffer() for sample in samples]
    assert [one.pts + one.duration for one in buffers[:-1]] == [one.pts for one in buffers[1:]]


def test_a_garbled_stamp_does_not_stall_a_replay():
    write("a.csv", [0, 0.01, 9e6, 0.03, -9e6, 0.05])
    assert len(table(sig("convert a.csv --pace 1").stdout)) == 6


def test_rows_without_times_cannot_be_paced():
    np.save("a.npy", np.zeros((3, 2)))
    assert "--input-rate" in error_of("convert a.npy --pace 1", 2)


def test_a_paused_replay_gives_nothing_and_stops_at_once():
    Path("a.csv").write_text(SLOW)
    with AppPipeline("filesrc location=a.csv ! sigcsvparse pace=1", Gst.State.PAUSED) as replay:
        assert replay.change == Gst.StateChangeReturn.NO_PREROLL
        assert replay["sink"].emit("try-pull-preroll", SECOND // 5) is None
        for _ in range(2):
            replay.pipeline.set_state(Gst.State.PLAYING)
            assert stamps_of([replay.pull()])[0] == 0
            assert replay.pipeline.set_state(Gst.State.PAUSED) == Gst.StateChangeReturn.NO_PREROLL
            replay.pipeline.set_state(Gst.State.READY)


def test_a_seek_moves_a_replay_and_its_position_is_the_time_in_the_file():
    np.arange(10, dtype="f8").tofile("a.f64")
    with AppPipeline(
        "filesrc location=a.f64 ! sigrawparse name=parser type=f64 input-rate=0.0001 pace=2"
    ) as replay:
        replay.pull()
        assert replay.pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, 70_000 * SECOND)
        sample = replay.pull()
        assert np.frombuffer(bytes_of(sample)).tolist() == [7]
        shown = sample.get_segment().to_stream_time(Gst.Format.TIME, sample.get_buffer().pts)
        assert 70_000 <= shown / SECOND < 71_000
        assert 80_000 <= replay["parser"].query_position(Gst.Format.TIME)[1] / SECOND < 81_000


def test_a_flush_ends_the_wait():
    Path("a.csv").write_text(SLOW)
    with AppPipeline("filesrc location=a.csv ! sigcsvparse name=parser pace=1") as replay:
        replay.pull()
        for event in Gst.Event.new_flush_start(), Gst.Event.new_flush_stop(False):
            assert replay["parser"].get_static_pad("sink").send_event(event)
        assert stamps_of([replay.pull()])[0] == 0


@pytest.mark.parametrize("way", ["", "! queue"])
def test_ctrl_c_ends_a_launched_replay(way):
    Path("a.csv").write_text(SLOW)
    with running(
        f"gst-launch-1.0 -q -e filesrc location=a.csv {way} ! sigcsvparse pace=1 ! sigcsvenc ! fdsink"
    ) as process:
        lines_of(process.stdout, 3)
        process.send_signal(signal.SIGINT)
        assert rest_of(process) == []


def test_a_replay_to_a_file_is_a_recording():
    Path("a.csv").write_text(SLOW)
    with running("gst-sig convert a.csv --pace 1 -o out.csv") as process:
        partial = Path("out.partial.csv")
        wait_until(lambda: partial.exists() and partial.read_text().count("\n") == 3)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert table(Path("out.csv").read_bytes()).tolist() == [[0, 1], [0.01, 2]]
    assert names_in() == ["a.csv", "out.csv"]


def test_the_inputs_of_align_are_replayed_on_one_clock():
    write("a.csv", np.arange(60), "a")
    write("b.csv", np.arange(1040, 1060), "b")
    line = "filesrc location={0}.csv ! sigcsvparse name={0} pace=100 ! both.sink_{1}"
    joined = "sigalign name=both rate=1 sink_1::time-offset=-1000s"
    with AppPipeline(f"{line.format('a', 0)} {line.format('b', 1)} {joined}", Gst.State.PAUSED) as replay:
        firsts = {}

        def note_first(pad, info):
            firsts[pad.get_parent_element().name] = info.get_buffer().pts
            return Gst.PadProbeReturn.REMOVE

        for name in "ab":
            replay[name].get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, note_first)
        replay.pipeline.set_state(Gst.State.PLAYING)
        replay.rest()
    assert firsts["b"] - firsts["a"] == 0.4 * SECOND


TABLES = {
    "text": 't,v,note,tag\n0,0.5,"a, ""b""",\n1,1.5,läuft,x\n2,2.5,"two\nlines",\n',
    "long integers": "t,id\n0,9007199254740993\n1,-9223372036854775807\n",
    "many buffers": "t,id,note\n" + "".join(f"{i},{2**62 + i},note {i}\n" for i in range(90_000)),
}


@needs_gdp
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("way", ["", "! sigconvert ! queue"])
def test_gdppay_records_rows_whole(name, way):
    Path("a.csv").write_text(TABLES[name])
    launch(f"filesrc location=a.csv ! sigcsvparse {way} ! gdppay ! filesink location=a.gdp")
    launch(f"filesrc location=a.gdp ! gdpdepay {way} ! sigcsvenc ! filesink location=b.csv")
    assert Path("b.csv").read_text() == TABLES[name]


@needs_gdp
def test_gdppay_records_the_utc_offset_of_each_row():
    days = "time,v\n2025-03-30T00:00:00+01:00,1\n2025-03-31T00:00:00+02:00,2\n"
    Path("a.csv").write_text(days)
    launch("filesrc location=a.csv ! sigcsvparse ! sigresample every=1d ! gdppay ! filesink location=a.gdp")
    assert launch("filesrc location=a.gdp ! gdpdepay ! sigcsvenc ! fdsink").stdout.decode() == days


@needs_gdp
def test_a_recording_leaves_the_buffers_of_other_branches_and_its_own_as_they_are():
    Path("a.csv").write_text(TABLES["text"])
    launch(
        "filesrc location=a.csv ! sigcsvparse ! tee name=rows ! queue ! ( gdppay ! filesink location=a.gdp ) "
        "rows. ! queue ! filesink location=direct.bin "
        "rows. ! queue ! sigcsvenc ! filesink location=direct.csv"
    )
    launch("filesrc location=a.gdp ! gdpdepay ! filesink location=replayed.bin")
    plain = (np.arange(3) * SECOND).tobytes() + np.array([0.5, 1.5, 2.5]).tobytes()
    assert Path("direct.bin").read_bytes() == Path("replayed.bin").read_bytes() == plain
    assert Path("direct.csv").read_text() == TABLES["text"]
    aligned = launch("filesrc location=a.gdp ! gdpdepay ! sigalign ! sigcsvenc ! fdsink")
    assert "läuft" in aligned.stdout.decode()


@needs_gdp
@pytest.mark.parametrize(("name", "field"), [("text", "text"), ("long integers", "residuals")])
def test_a_damaged_recording_is_an_error(name, field):
    Path("a.csv").write_text(TABLES[name])
    launch("filesrc location=a.csv ! sigcsvparse ! gdppay ! filesink location=a.gdp")
    data = bytearray(Path("a.gdp").read_bytes())
    at = data.index(f"{field}=(string)".encode()) + len(field) + 10
    data[at : at + 4] = b"...."
    Path("a.gdp").write_bytes(data)
    with AppPipeline("filesrc location=a.gdp ! gdpdepay ! sigcsvenc") as replay:
        assert "metadata" in replay.error()


@needs_gdp
def test_the_example_replays_what_it_recorded():
    rows = table(finish([EXAMPLES / "record_and_replay.sh"]).stdout)
    assert len(rows) > 95
    np.testing.assert_allclose(rows[:, 1], np.sin(2 * np.pi * rows[:, 0]), atol=0.02)
