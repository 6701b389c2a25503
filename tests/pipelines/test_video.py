"""sigregrid and sigconvert on grey video, whose lines are rows."""

import gi
import numpy as np
import pytest
from harness import SECOND, Gst, Harness, buffer_of, reference_of, values_of
from product import ROOT, finish, launch
from scipy.interpolate import CubicSpline

gi.require_version("GstVideo", "1.0")
from gi.repository import GstVideo  # noqa: E402

KINDS = {"GRAY8": "u1", "GRAY16_LE": "u2"}


def video(format, width, height, framerate="25/1"):
    return f"video/x-raw,format={format},width={width},height={height},framerate={framerate}"


def noise(format, *shape):
    return np.random.default_rng(5).integers(
        0, np.iinfo(KINDS[format]).max, shape, KINDS[format], endpoint=True
    )


def padded(lines):
    """Lines start at multiples of 4 bytes unless a meta says otherwise."""
    return np.pad(lines, ((0, 0), (0, -lines[0].nbytes % 4 // lines.itemsize)))


def regridded(lines, count):
    exact = CubicSpline(range(lines.shape[-1]), lines, -1, "natural")(
        np.linspace(0, lines.shape[-1] - 1, count)
    )
    return np.clip(exact, 0, np.iinfo(lines.dtype).max)


@pytest.mark.parametrize("format", KINDS)
@pytest.mark.parametrize(("width", "count"), [(64, 48), (61, 35), (64, 101)])
def test_each_frame_gives_a_frame_with_its_times_and_metas(format, width, count, backend):
    frames = noise(format, 6, 5, width)
    times = [(7 + i * 40_000_123, 39_000_000 + i) for i in range(5)] + [(Gst.CLOCK_TIME_NONE,) * 2]
    harness = Harness(
        video(format, width, 5) + ",pixel-aspect-ratio=2/1",
        f"sigregrid count={count} method=spline backend={backend}",
    )
    for i, lines in enumerate(frames):
        buffer = buffer_of(padded(lines), *times[i], is_discont=i == 3, reference=100 + i)
        buffer.offset = 50 + i
        GstVideo.buffer_add_video_region_of_interest_meta(buffer, "face", 0, 0, 2, 2)
        harness.push(buffer)
    got = harness.finish()
    assert Gst.Caps.from_string(harness.caps).is_equal(
        Gst.Caps.from_string(video(format, count, 5) + ",pixel-aspect-ratio=2/1")
    )
    assert [(one.pts, one.duration) for one in got] == times
    assert [(one.offset, reference_of(one)) for one in got] == [(50 + i, 100 + i) for i in range(6)]
    assert [i for i, one in enumerate(got) if one.has_flags(Gst.BufferFlags.DISCONT)] == [0, 3]
    assert not got[0].get_n_meta(GstVideo.video_region_of_interest_meta_api_get_type())
    for lines, one in zip(frames, got, strict=True):
        result = values_of(one, KINDS[format]).reshape(5, -1)
        np.testing.assert_array_equal(result, padded(result[:, :count]))
        assert np.abs(result[:, :count] - regridded(lines, count)).max() < 0.55
    assert "clipped" in harness.warnings


def with_meta(data, format, width, height, offset, stride):
    buffer = buffer_of(data)
    kind = GstVideo.VideoFormat.from_string(format)
    GstVideo.buffer_add_video_meta_full(
        buffer, 0, kind, width, height, 1, [offset, 0, 0, 0], [stride, 0, 0, 0]
    )
    return buffer


@pytest.mark.parametrize(("offset", "stride"), [(0, 14), (1, 14), (3, 17), (64, 128), (40, -20)])
def test_a_meta_gives_any_offset_and_stride(offset, stride):
    lines = noise("GRAY16_LE", 3, 7)
    data = np.full(max(offset, offset + 2 * stride) + 14, 255, "u1")
    for i, line in enumerate(lines):
        data[offset + i * stride :][:14] = line.view("u1")
    harness = Harness(video("GRAY16_LE", 7, 3), "sigregrid grid=5,4,1,0")
    (got,) = harness.push(with_meta(data, "GRAY16_LE", 7, 3, offset, stride)).finish()
    np.testing.assert_array_equal(values_of(got, "u2").reshape(3, 4), lines[:, [5, 4, 1, 0]])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            lambda: buffer_of(np.zeros(21, "u1")),
            "frame 1: the buffer has 21 bytes, but 3 lines with a stride of 8",
        ),
        (lambda: with_meta(np.zeros(24, "u1"), "GRAY8", 7, 3, 0, 9), "outside the buffer"),
        (lambda: with_meta(np.zeros(24, "u1"), "GRAY8", 7, 3, 8, -8), "outside the buffer"),
        (lambda: with_meta(np.zeros(24, "u1"), "GRAY8", 7, 2, 0, 8), "does not match the caps"),
    ],
)
def test_a_bad_frame_is_an_error(make, words):
    harness = Harness(video("GRAY8", 7, 3), "sigregrid count=4")
    assert harness.push(make()).finish(fails=True) == []
    assert words in harness.errors


@pytest.mark.parametrize("count", [4096, 4095])
def test_a_frame_of_several_jobs_stays_one_frame(count, backend):
    lines = noise("GRAY16_LE", 2100, 4)
    harness = Harness(video("GRAY16_LE", 4, 2100), f"sigregrid count={count} backend={backend}")
    (got,) = harness.push(buffer_of(lines, 5, 6)).finish()
    np.testing.assert_array_equal(
        values_of(got, "u2").reshape(2100, 4096)[:, [0, count - 1]], lines[:, [0, 3]]
    )
    assert (got.pts, got.duration) == (5, 6)


def test_a_source_learns_the_height_and_format_from_downstream(backend):
    launch(
        f"videotestsrc num-buffers=9 ! video/x-raw,width=33 ! tee name=t ! queue ! filesink location=in.raw "
        f"t. ! queue ! sigregrid count=21 method=spline backend={backend} "
        "! video/x-raw,format=GRAY8,height=6 ! filesink location=out.raw"
    )
    given, got = np.fromfile("in.raw", "u1").reshape(54, 36), np.fromfile("out.raw", "u1").reshape(54, 24)
    assert np.abs(got[:, :21] - regridded(given[:, :33], 21)).max() < 0.55


@pytest.mark.parametrize(
    "line", ["sigregrid count=3 output-type=f32", "sigregrid count=3 ! application/x-signal,type=f32"]
)
def test_a_regrid_of_frames_can_give_rows(line):
    harness = Harness(video("GRAY8", 4, 1), line)
    (got,) = harness.push(buffer_of(np.array([0, 1, 2, 9], "u1"), 0)).finish()
    assert values_of(got, "f4").tolist() == [0, 1.5, 9]
    assert "application/x-signal" in harness.caps


@pytest.mark.parametrize("format", KINDS)
@pytest.mark.parametrize("timing", ["", ",timing=none", ",timing=stamped", ",type=f32"])
@pytest.mark.parametrize("framerate", ["30000/1001", "0/1"])
def test_frames_come_back_from_rows(format, timing, framerate):
    frames = noise(format, 4, 3, 5)
    times = [(i * 33_366_667, 33_366_667) for i in range(4)]
    line = f"sigconvert ! application/x-signal{timing} ! sigconvert ! video/x-raw,format={format}"
    harness = Harness(video(format, 5, 3, framerate), line)
    got = harness.push(*(buffer_of(padded(frames[i]), *times[i], reference=i) for i in range(4))).finish()
    assert Gst.Caps.from_string(harness.caps).is_equal(Gst.Caps.from_string(video(format, 5, 3, framerate)))
    assert [(one.pts, reference_of(one)) for one in got] == [(times[i][0], i) for i in range(4)]
    assert "stamped" in timing or {one.duration for one in got} == {33_366_667}
    for lines, one in zip(frames, got, strict=True):
        np.testing.assert_array_equal(values_of(one, KINDS[format]), padded(lines).ravel())


def test_lines_are_regular_rows_that_skip_a_dropped_frame():
    harness = Harness(video("GRAY8", 4, 10), "sigconvert")
    got = harness.push(*(buffer_of(np.zeros(40, "u1"), ms * 10**6) for ms in [40, 83, 160])).finish()
    assert "rate=(fraction)250/1" in harness.caps
    assert [(one.offset, one.pts // 10**6) for one in got] == [(10, 40), (20, 83), (40, 160)]


@pytest.mark.parametrize("asked", ["height=4", "framerate=25/1"])
def test_rows_are_cut_into_frames_and_the_last_is_filled(asked):
    rows = noise("GRAY8", 10, 4)
    caps = "application/x-signal,type=u8,columns=4,timing=regular,rate=100/1"
    harness = Harness(caps, f"sigconvert ! video/x-raw,{asked}")
    got = harness.push(buffer_of(rows[:1]), buffer_of(rows[1:9]), buffer_of(rows[9:])).finish()
    assert [(one.pts, one.duration) for one in got] == [(i * SECOND // 25, SECOND // 25) for i in range(3)]
    assert np.concatenate([values_of(one, "u1") for one in got]).tolist() == [*rows.ravel(), *[0] * 8]
    assert "2 black lines" in harness.warnings


def test_a_seek_forgets_an_unfinished_frame():
    harness = Harness(
        "application/x-signal,type=u8,columns=4,timing=none", "sigconvert ! video/x-raw,height=2"
    )
    harness.push(buffer_of(np.full(4, 9, "u1"))).flush()
    harness.start_segment()
    (got,) = harness.push(buffer_of(np.arange(8, dtype="u1"))).finish()
    assert values_of(got, "u1").tolist() == list(range(8))


def test_frames_are_not_regridded_down_their_columns():
    done = launch("videotestsrc num-buffers=1 ! sigregrid count=500 axis=0 ! fakesink", status=1)
    assert "along its lines" in done.stderr


def test_rows_need_a_height_to_become_frames():
    done = launch("sigtestsrc num-buffers=1 ! sigconvert ! video/x-raw ! fakesink", status=1)
    assert "video/x-raw,height=480" in done.stderr


def test_a_resampler_takes_its_rate_of_lines_from_the_frames_downstream():
    launch(
        f"videotestsrc num-buffers=5 pattern=white ! {video('GRAY8', 8, 10)} ! sigconvert ! sigresample "
        "! sigconvert ! video/x-raw,height=6,framerate=25/1 ! videoconvert ! filesink location=out.raw"
    )
    got = np.fromfile("out.raw", "u1")
    assert len(got) == 5 * 6 * 8
    assert got.min() == got.max() > 200


def test_a_small_pool_gets_its_frames_back_from_a_resampler():
    caps = video("GRAY8", 4, 2)
    pool = Gst.BufferPool.new()
    config = pool.get_config()
    Gst.BufferPool.config_set_params(config, Gst.Caps.from_string(caps), 8, 1, 1)
    assert pool.set_config(config)
    assert pool.set_active(True)
    at_once = Gst.BufferPoolAcquireParams()
    at_once.flags = Gst.BufferPoolAcquireFlags.DONTWAIT
    harness = Harness(caps, "sigconvert")
    for _ in range(3):
        flow, buffer = pool.acquire_buffer(at_once)
        assert flow == Gst.FlowReturn.OK
        harness.push(buffer)
        del buffer
    assert len(harness.finish()) == 3


def test_the_oct_example_gives_even_wavenumbers():
    finish([ROOT / "pipelines/examples/video/oct_frames.sh"])
    lines, knots = np.fromfile("camera.raw", "u2").reshape(640, 2048), np.loadtxt("wavenumbers.csv")
    exact = CubicSpline(-knots, lines, 1, "natural")(np.linspace(-knots[0], -knots[-1], 2000))
    assert lines.std() > 10_000
    assert np.abs(np.fromfile("even.raw", "u2").reshape(640, 2000) - np.clip(exact, 0, 65535)).max() < 0.55
