"""What sigscope draws, judged by the pixels and timestamps of its frames."""

import signal
from pathlib import Path

import numpy as np
import pytest
from app_pipeline import SECOND, AppPipeline, Gst, bytes_of
from product import PATIENCE, shell, wait_until
from test_live import EXAMPLES, running

BLUE, ORANGE, GREEN = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00), (0x00, 0x9E, 0x73)
VIDEO = "video/x-raw,width=472,height=240,framerate={}/1"
LEFT, RIGHT = 48, 462  # The frame of the panels.
ROWS = "application/x-signal,type=f64,columns=1,timing="


def picture(sample):
    fields = sample.get_caps().get_structure(0)
    pixels = np.frombuffer(bytes_of(sample), "u1").reshape(
        fields.get_value("height"), fields.get_value("width"), 4
    )
    return pixels[..., 2::-1].astype(int)


def panels(sample):
    """The pixels inside each panel."""
    pixels = picture(sample)
    edges = np.flatnonzero((pixels[:, LEFT:RIGHT] == 0x88).all(axis=(1, 2)))
    return [
        pixels[top + 1 : bottom, LEFT + 1 : RIGHT]
        for top, bottom in zip(edges[::2], edges[1::2], strict=True)
    ]


def ink(panel, colour=BLUE):
    return np.abs(panel - colour).max(axis=2) < 110


def shares(is_set):
    """From where to where it is set, as shares of its length."""
    return np.flatnonzero(is_set)[[0, -1]] / len(is_set)


def span(sample):
    return shares(ink(panels(sample)[0]).any(axis=0))


def frames_of(times, values, settings="", names="v", rate=1):
    rows = np.c_[times, values].tolist()
    Path("a.csv").write_text(f"time,{names}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    with AppPipeline(
        f"filesrc location=a.csv ! sigcsvparse ! sigscope {settings} ! {VIDEO.format(rate)}"
    ) as scope:
        return scope.rest()


def starts(frames):
    return [frame.get_buffer().pts / SECOND for frame in frames]


@pytest.mark.parametrize(("settings", "window"), [("", 5), ("window=4s", 4)])
def test_a_frame_shows_the_window_that_ends_with_it(settings, window):
    times = np.arange(10_000) / 1000
    frames = frames_of(times + 1_760_000_000, 9.0 * (times == 4.5), settings)
    assert starts(frames) == list(range(10))
    np.testing.assert_allclose(span(frames[1]), [1 - 2 / window, 1], atol=0.01)
    for number in 4, 7:
        spike = ink(panels(frames[number])[0])[:100].any(axis=0)
        np.testing.assert_allclose(shares(spike), 1 - (number + 1 - 4.5) / window, atol=0.01)


def test_the_scale_follows_the_values():
    times = np.arange(2000) / 100
    frames = frames_of(times, 1e6 + np.sin(6 * times) * np.where(times < 10, 500, 0.001))
    for frame in frames[8], frames[18]:
        assert 0.33 < np.ptp(shares(ink(panels(frame)[0]).any(axis=1))) < 0.99


def test_the_axes_of_a_vector_share_a_panel_and_select_chooses_columns():
    times = np.arange(500) / 100
    values = np.c_[times, -times, 0 * times, times**2]
    (first, second) = panels(frames_of(times, values, names="a_x,a_y,a_z,heat")[-1])
    assert [ink(first, colour).any() for colour in (BLUE, ORANGE, GREEN)] == [True] * 3
    assert not ink(second, GREEN).any()
    assert len(panels(frames_of(times, values, "select=heat", "a_x,a_y,a_z,heat")[-1])) == 1


@pytest.mark.parametrize("kind", ["rows", "cells"])
def test_a_gap_is_left_open(kind):
    times = np.arange(500) / 100
    is_lost = (times > 2) & (times < 3)
    kept = ~is_lost if kind == "rows" else times >= 0
    frames = frames_of(times[kept], np.where(is_lost, np.nan, 1)[kept])
    np.testing.assert_allclose(shares(~ink(panels(frames[-1])[0]).any(axis=0)[:-2]), [0.4, 0.6], atol=0.01)


def test_a_long_gap_gets_no_frames_and_a_garbled_stamp_moves_nothing():
    assert starts(frames_of([0, 0.5, 1.5, 86_400.5, 86_401], range(5))) == [0, 1, 86_400, 86_401]
    assert starts(frames_of([0, 0.5, 9e8, 1.5, -9e8, 2.5], range(6))) == [0, 1, 2]


def test_a_clock_that_starts_again_clears_the_screen():
    frames = frames_of(np.r_[100:108:0.01, 0:2:0.01], np.ones(1000))
    assert starts(frames) == list(range(10))
    np.testing.assert_allclose(span(frames[-1]), [0.6, 1], atol=0.01)


def test_the_trace_outlasts_a_change_of_rate():
    with AppPipeline(f"appsrc name=source format=time ! sigscope ! {VIDEO.format(1)}") as scope:
        for rate, origin in (10, 0), (1000, 2):
            scope["source"].props.caps = Gst.Caps.from_string(
                f"{ROWS}regular,rate={rate}/1,origin=(gint64){origin * SECOND}"
            )
            buffer = Gst.Buffer.new_wrapped(np.ones(2 * rate).tobytes())
            buffer.offset = 0
            scope["source"].emit("push-buffer", buffer)
        frames = scope.rest()
    assert starts(frames) == [0, 1, 2, 3]
    np.testing.assert_allclose(span(frames[-1]), [0.2, 1], atol=0.01)


def test_rows_without_times_are_drawn_at_their_pts():
    with AppPipeline(
        f"appsrc name=source format=time caps={ROWS}none ! sigscope ! {VIDEO.format(1)}"
    ) as scope:
        scope.push(np.ones(200), 7 * SECOND, 2 * SECOND)
        frames = scope.rest()
    assert starts(frames) == [7, 8]
    np.testing.assert_allclose(span(frames[-1]), [0.6, 1], atol=0.01)


@pytest.mark.parametrize(
    ("caps", "size"),
    [
        ("", (450, 800)),
        (",width=1920", (1080, 1920)),
        (",width=1,height=1", (1, 1)),
        (",width=33,height=700", (700, 33)),
    ],
)
def test_any_size(caps, size):
    with AppPipeline(
        f"sigtestsrc num-buffers=1 rows-per-buffer=100 columns=20 type=ci16 ! sigscope ! video/x-raw{caps}"
    ) as scope:
        assert "4 columns are not drawn" in scope.message(Gst.MessageType.WARNING).parse_warning()[0].message
        frames = scope.rest()
    assert starts(frames) == [0, 0.04, 0.08]
    assert picture(frames[0]).shape[:2] == size


@pytest.mark.parametrize(
    "values", [[5], [np.nan, np.nan], [-1.7e308, 1.7e308], [5e-324, 0], [np.inf, 1]], ids=str
)
def test_any_values_give_a_frame(values):
    assert len(panels(frames_of(range(len(values)), values)[-1])) == 1


def test_a_seek_starts_the_picture_again():
    np.ones(1000).tofile("a.f64")
    line = f"filesrc location=a.f64 ! sigrawparse type=f64 input-rate=100 ! sigscope ! {VIDEO.format(1)}"
    with AppPipeline(line, Gst.State.PAUSED) as scope:
        scope.pipeline.get_state(PATIENCE * SECOND)
        assert scope.pipeline.query_duration(Gst.Format.TIME) == (True, 10 * SECOND)
        assert scope.pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, 7 * SECOND)
        scope.pipeline.set_state(Gst.State.PLAYING)
        frames = scope.rest()
    assert starts(frames) == [7, 8, 9]
    np.testing.assert_allclose(span(frames[-1]), [0.4, 1], atol=0.01)


def test_a_live_clock_that_is_reset_within_a_buffer_does_not_stop_the_frames():
    source = f"appsrc name=source is-live=true format=time caps={ROWS}stamped"
    with AppPipeline(f"{source} ! sigscope ! {VIDEO.format(20)}") as scope:
        stamps = np.array([1000 * SECOND, 1000 * SECOND + 10**7, 0])
        scope.push(stamps.tobytes() + np.ones(3).tobytes(), 0, 0)
        assert max(starts([scope.pull() for _ in range(4)])) < PATIENCE


def test_frames_go_on_when_a_live_source_stalls_and_take_a_new_size():
    source = f"appsrc name=source is-live=true format=time caps={ROWS}regular,rate=100/1"
    with AppPipeline(
        f"{source} ! sigscope window=200ms ! capsfilter name=size caps={VIDEO.format(20)}"
    ) as scope:
        scope.push(np.arange(20.0), 0, SECOND // 5)
        frames = [scope.pull()]
        while ink(panels(frames[-1])[0]).any() or len(frames) < 5:
            frames.append(scope.pull())
        assert starts(frames) == sorted(set(starts(frames)))
        is_live, latency = scope.latency()
        assert is_live
        assert latency >= SECOND // 20
        scope["size"].props.caps = Gst.Caps.from_string("video/x-raw,width=200,height=100")
        wait_until(lambda: picture(scope.pull()).shape[:2] == (100, 200))
        scope.rest()


def test_a_sensor_on_a_pipe_gives_frames_while_it_is_silent():
    sink = "multifilesink location=%d.raw"
    with running(
        f"gst-launch-1.0 -q fdsrc ! sigcsvparse ! sigscope ! {VIDEO.format(20)} ! {sink}"
    ) as process:
        process.stdin.write(b"a,b\n1,2\n3,4\n")
        wait_until(Path("5.raw").exists)


def test_a_fast_replay_scrolls_at_its_pace():
    np.ones(1000).tofile("a.f64")
    source = "filesrc location=a.f64 ! sigrawparse type=f64 input-rate=1 pace=2000"
    with AppPipeline(f"{source} ! sigscope window=10min ! {VIDEO.format(20)}") as scope:
        frames = scope.rest()
    assert len(frames) < 20 * PATIENCE  # In the rows' own time there would be 20,000.
    assert max(np.ptp(span(frame)) for frame in frames if ink(panels(frame)[0]).any()) > 0.5


def test_memory_does_not_grow_with_the_rate():
    def peak(rate):
        source = "sigtestsrc columns=1 waveform=noise repeat=1 rows-per-buffer=100000"
        line = f"{source} rate={rate} num-buffers={rate // 50_000} ! sigscope ! {VIDEO.format(5)} ! fakesink"
        shell(f"/usr/bin/time -f %M -o peak gst-launch-1.0 -q {line}")
        return int(Path("peak").read_text())

    assert peak(20_000_000) < peak(100_000) + 4096


def test_the_example_shows_frames_until_ctrl_c():
    with running([EXAMPLES / "scope.sh", "pngenc", "!", "multifilesink", "location=%d.png"]) as process:
        wait_until(Path("3.png").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert Path("2.png").read_bytes().startswith(b"\x89PNG")
