"""The timestamps that transforms give, and their answers to queries about time."""

import numpy as np
import pytest
from app_pipeline import AppPipeline
from harness import SECOND, Gst, Harness, buffer_of, values_of
from product import launch, table

ROWS = "application/x-signal,type=f64,columns=1,timing="
AUDIO = "audio/x-raw,format=F64LE,layout=interleaved,channels=1,rate="
STAMPED = "sigconvert ! application/x-signal,timing=stamped"
MS = SECOND // 1000


def stamps_of(buffers):
    return [int(stamp) for buffer in buffers for stamp in values_of(buffer, "i8").reshape(2, -1)[0]]


def test_regular_rows_get_their_own_times():
    harness = Harness(ROWS + "regular,rate=44100/1,origin=(gint64)-5", STAMPED)
    later = buffer_of(np.ones(1000), 3)
    later.offset = 10**12
    rows = [0, 1, 2, *range(10**12, 10**12 + 1000)]
    got = harness.push(buffer_of(np.ones(3)), later).finish()
    assert stamps_of(got) == [(2 * row * SECOND + 44100) // 88200 - 5 for row in rows]
    assert got[1].pts == 3


@pytest.mark.parametrize(
    ("fields", "tick", "stamps"),
    [
        ("rate=3/1,tick-exp=0,origin=2", None, [2 * SECOND, 2_333_333_333]),
        ("rate-exact=4000000000/1", "-11", [0, 25]),
        ("rate=10/1,tick-exp=-3", "-3", [0, 100]),
    ],
)
def test_ticks_become_as_fine_as_the_steps_need(fields, tick, stamps):
    harness = Harness(ROWS + "regular," + fields.replace("exact=", "exact=(string)"), STAMPED)
    assert stamps_of(harness.push(buffer_of(np.ones(2))).finish()) == stamps
    assert f"tick-exp=(int){tick}" in harness.caps if tick else "tick-exp" not in harness.caps


def test_rows_without_times_get_the_running_time(backend):
    line = f"sigconvert backend={backend} ! application/x-signal,timing=stamped,type=f64"
    harness = Harness(ROWS.replace("f64", "f32") + "none", line, start=SECOND, base=10 * SECOND, rate=2.0)
    got = harness.push(
        buffer_of(np.ones(2, "f4"), 3 * SECOND, 40 * MS), buffer_of(np.ones(2, "f4"), 5 * SECOND)
    ).finish()
    assert stamps_of(got) == [11 * SECOND, 11 * SECOND + 10 * MS, 12 * SECOND, 12 * SECOND]
    assert "row 3: a buffer of 2 rows has no duration" in harness.warnings


def test_single_rows_need_no_duration():
    harness = Harness(ROWS + "none", STAMPED)
    assert stamps_of(harness.push(buffer_of([1.0], 5), buffer_of([1.0], 7)).finish()) == [5, 7]
    assert harness.warnings == ""


@pytest.mark.parametrize("element", ["sigresample rate=2", "sigalign"])
def test_the_error_for_rows_without_times_names_the_caps_that_stamp_them(element):
    source = f'fakesrc num-buffers=1 sizetype=fixed sizemax=8 filltype=zero ! capsfilter caps="{ROWS}none"'
    with AppPipeline(f"{source} ! sigconvert ! {element}") as pipeline:
        assert STAMPED in pipeline.error()


@pytest.mark.parametrize("drift", [1.002, 0.998])
@pytest.mark.parametrize("jump", [0, 60 * MS, -60 * MS])
def test_only_a_jump_in_the_pts_breaks_audio_that_drifts(drift, jump):
    times = [SECOND + i * 100 * MS * drift + i % 2 * 5 * MS + (i >= 500) * jump for i in range(600)]
    got = Harness(AUDIO + "100", "sigconvert").push(*(buffer_of(np.ones(10), pts) for pts in times)).finish()
    breaks = [one.pts for one in got[1:] if one.has_flags(Gst.BufferFlags.DISCONT)]
    assert breaks == ([round(times[500])] if jump else [])


def test_a_drifting_tone_stays_pure_as_rows_that_follow_the_clock():
    harness = Harness(AUDIO + "1000", "sigconvert ! sigresample follow-clock=true ! sigconvert ! audio/x-raw")
    for times in np.arange(50_000).reshape(-1, 100) / 1001:
        harness.push(buffer_of(np.sin(2 * np.pi * 20 * times), times[0] * SECOND))
    tone = np.concatenate([values_of(one, "f8") for one in harness.finish()])[300:-300]
    assert np.abs(tone[:-2] + tone[2:] - 2 * np.cos(2 * np.pi / 50) * tone[1:-1]).max() < 1e-3


def test_rows_with_no_time_at_all_cannot_be_stamped():
    harness = Harness(ROWS + "none", STAMPED)
    harness.push(buffer_of(np.ones(2))).finish(fails=True)
    assert "do-timestamp" in harness.errors


def test_stamped_audio_reaches_a_table():
    launch(
        f"audiotestsrc num-buffers=2 samplesperbuffer=2 timestamp-offset={SECOND} ! {AUDIO}1000 ! {STAMPED} "
        "! sigcsvenc ! filesink location=out.csv"
    )
    with open("out.csv", "rb") as file:
        assert table(file.read())[:, 0].tolist() == [1, 1.001, 1.002, 1.003]


@pytest.mark.parametrize(
    ("caps", "line"),
    [
        (AUDIO + "100", "sigconvert"),
        (AUDIO + "100", "sigconvert ! audio/x-raw,format=F32LE"),
        (AUDIO + "100", STAMPED),
        (ROWS + "regular,rate=100/1", "sigconvert ! audio/x-raw"),
        (ROWS + "regular,rate=100/1", "sigconvert output-type=f32"),
        (ROWS.replace("=1", "=2") + "none", "sigregrid count=3"),
    ],
)
def test_a_buffer_keeps_its_pts_where_rows_map_one_to_one(caps, line):
    times = [(SECOND + i * 100 * MS + i % 2 * 3 * MS, 99 * MS) for i in range(4)]
    got = Harness(caps, line).push(*(buffer_of(np.ones(10), *time) for time in times)).finish()
    assert [(one.pts, one.duration) for one in got] == times
    assert [one.offset for one in got[1:]] == [one.offset_end for one in got[:-1]]


@pytest.mark.parametrize("line", ["sigconvert", "sigresample", "sigresample rate=200 method=previous"])
def test_positions_are_in_stream_time(line):
    harness = Harness(AUDIO + "100", line, start=10 * SECOND, stop=20 * SECOND, time=2 * SECOND)
    harness.push(buffer_of(np.ones(100), 10 * SECOND, SECOND))
    harness.pad.push_event(Gst.Event.new_gap(11 * SECOND, 0))
    rate = 200 if "200" in line else 100
    assert harness.end.peer_query_position(Gst.Format.TIME) == (True, 3 * SECOND)
    assert harness.end.peer_query_position(Gst.Format.DEFAULT) == (True, 3 * rate)
    assert harness.end.peer_query_convert(Gst.Format.BYTES, 8 * rate, Gst.Format.TIME) == (True, SECOND)
    query = Gst.Query.new_convert(Gst.Format.TIME, SECOND, Gst.Format.DEFAULT)
    assert harness.pad.peer_query(query)
    assert query.parse_convert()[3] == 100
    query = Gst.Query.new_segment(Gst.Format.TIME)
    assert harness.end.peer_query(query)
    assert tuple(query.parse_segment()) == (1, Gst.Format.TIME, 2 * SECOND, 12 * SECOND)
    harness.flush()
    harness.start_segment()
    assert harness.end.peer_query_position(Gst.Format.TIME) == (True, 0)
    harness.finish()


def test_the_position_runs_back_in_reverse():
    harness = Harness(AUDIO + "100", "sigconvert", rate=-1.0, start=SECOND, stop=9 * SECOND)
    harness.push(buffer_of(np.ones(100), 8 * SECOND), buffer_of(np.ones(100), 7 * SECOND))
    assert harness.end.peer_query_position(Gst.Format.TIME) == (True, 6 * SECOND)
    harness.finish()


@pytest.mark.parametrize(("line", "units"), [("sigregrid count=3", 5), ("sigconvert", 50)])
def test_a_duration_counts_frames_of_video_and_rows_of_rows(line, units):
    frames = "videotestsrc num-buffers=5 ! video/x-raw,width=4,height=10,framerate=25/1"
    pipeline = Gst.parse_launch(f"{frames} ! {line} ! fakesink name=out")
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(Gst.CLOCK_TIME_NONE)
    end = pipeline.get_by_name("out").get_static_pad("sink")
    answers = [end.peer_query_duration(format)[1] for format in (Gst.Format.DEFAULT, Gst.Format.TIME)]
    pipeline.set_state(Gst.State.NULL)
    assert answers == [units, 200 * MS]
