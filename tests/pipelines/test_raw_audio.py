"""sigresample and sigconvert on audio/x-raw, beside audioresample and audioconvert."""

from pathlib import Path

import gi
import numpy as np
import pytest
from harness import SECOND, Gst, Harness, buffer_of, reference_of, values_of
from product import launch

gi.require_version("GstAudio", "1.0")
from gi.repository import GstAudio  # noqa: E402

INTEGERS = [f"{sign}{bits}" for sign in "SU" for bits in ["16", "18", "20", "24", "24_32", "32"]]
FORMATS = ["S8", "U8", *(kind + order for kind in [*INTEGERS, "F32", "F64"] for order in ["LE", "BE"])]
LAYOUTS = ["interleaved", "non-interleaved"]


def audio(rate, format="F64LE", channels=1, layout="interleaved"):
    return f"audio/x-raw,format={format},layout={layout},channels={channels},rate={rate}"


def tone(seconds):
    return 0.8 * np.sin(2 * np.pi * 440 * seconds)


def joined(buffers, kind="f8"):
    return np.concatenate([values_of(buffer, kind) for buffer in buffers])


def step_of(format):
    """Of the format's values, where full scale is 1."""
    return {"F32": 2**-23, "F64": 2**-52}.get(format[:3]) or 2.0 ** (1 - int(format[1:3]))


def through(line, values, format, layout):
    """Plays stereo at 44100 Hz through `line` in a format, and gives it back as interleaved floats."""
    there = f"audioconvert dithering=none ! {audio(44100, format, 2, layout)}"
    same = f"capsfilter caps=audio/x-raw,format={format},layout={layout}"
    back = f"{same} ! audioconvert ! audio/x-raw,format=F64LE,layout=interleaved"
    harness = Harness(audio(44100, channels=2), f"{there} ! {line} ! {back}")
    return joined(harness.push(*map(buffer_of, np.array_split(values, 7))).finish()).reshape(-1, 2)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_resampled_to_its_own_precision(format, layout, backend):
    values = tone(np.arange(4410) / 44100)[:, None] * [1, -0.5]
    line = f"sigresample backend={backend} ! audio/x-raw,rate=8000"
    ours = through(line, values, format, layout)
    wanted = through(line, through("identity", values, format, layout), "F64LE", "interleaved")
    assert ours.shape == (800, 2)
    # Up to 16 bits, and F32, are computed in f32. audioconvert reads integers up to a step too far from 0.
    assert np.abs(ours - wanted).max() <= 1.6 * step_of(format) + (
        1e-6 if step_of(format) >= 2**-23 else 1e-14
    )
    assert (
        np.abs(ours - tone(np.arange(800) / 8000)[:, None] * [1, -0.5])[200:600].max()
        < 3 * step_of(format) + 1e-5
    )


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_comes_back_from_rows_unchanged(format):
    values = np.random.default_rng(1).uniform(-1, 1, (300, 2))
    values[:2] = [[-1, 1], [0, 0]]
    ours = through("sigconvert ! application/x-signal ! sigconvert", values, format, "non-interleaved")
    np.testing.assert_array_equal(ours, through("identity", values, format, "non-interleaved"))


def test_the_formats_are_those_of_audioresample():
    def template(name):
        return Gst.ElementFactory.make(name).get_static_pad("sink").get_pad_template_caps()

    stereo = template("audioresample").intersect(Gst.Caps.from_string("audio/x-raw,channels=2"))
    assert stereo.is_subset(template("sigresample"))


@pytest.mark.parametrize("format", ["U24BE", "S20LE", "U16BE"])
def test_planar_audio_from_a_source_gives_whole_planes(format):
    launch(
        "audiotestsrc num-buffers=3 samplesperbuffer=441 ! audioconvert "
        f"! {audio(44100, format, 2, LAYOUTS[1])} ! sigresample ! audio/x-raw,rate=8000 "
        "! filesink location=out.raw"
    )
    assert Path("out.raw").stat().st_size == 240 * 2 * (2 if "16" in format else 3)


@pytest.mark.parametrize("format", ["S20LE", "U24BE", "U16LE", "U32LE"])
def test_overshoot_clips_and_does_not_wrap(format):
    square = np.repeat(np.tile([[1.0, -1], [-1, 1]], (4, 1)), 400, axis=0)
    ours = through("sigresample ! audio/x-raw,rate=88200", square, format, "interleaved")
    assert (ours * np.repeat(square, 2, axis=0)).min() > -0.1


def test_planes_lie_where_the_meta_says():
    """Clipping moves the planes' offsets, and leaves the bytes as they are."""
    line = "audioconvert ! audio/x-raw,layout=non-interleaved ! sigresample ! sigconvert"
    harness = Harness(audio(100, "S16LE", 2), line, start=SECOND // 100, stop=3 * SECOND // 100)
    got = harness.push(buffer_of(np.arange(8, dtype="i2"), 0, SECOND // 25)).finish()
    assert joined(got, "i2").tolist() == [2, 3, 4, 5]


def test_equal_rates_pass_any_format_through():
    data = np.arange(24, dtype="u1")
    (got,) = Harness(audio(100, "U20BE", 2, LAYOUTS[1]), "sigresample").push(buffer_of(data, 7)).finish()
    assert values_of(got, "u1").tolist() == data.tolist()
    assert got.pts == 7


@pytest.mark.parametrize("rate", [100, 200])
def test_audio_is_clipped_to_the_segment_as_audioresample_does(rate):
    def span(element):
        harness = Harness(
            audio(100), f"{element} ! audio/x-raw,rate={rate}", start=SECOND // 2, stop=2 * SECOND
        )
        got = harness.push(*(buffer_of(np.ones(100), i * SECOND, SECOND) for i in range(3))).finish()
        return got[0].pts, len(joined(got))

    assert span("sigresample") == (SECOND // 2, 1.5 * rate) == pytest.approx(span("audioresample"), abs=1)


def tone_buffer(first, count, rate, **more):
    values = tone(np.arange(first, first + count) / rate)
    return buffer_of(values, first * SECOND // rate, count * SECOND // rate, **more)


def in_reverse(firsts, chunk):
    """Chunks of `chunk` buffers from last to first, and whether each buffer starts one."""
    chunks = [firsts[i : i + chunk] for i in range(0, len(firsts), chunk)]
    return [(first, first == one[0]) for one in reversed(chunks) for first in one]


@pytest.mark.parametrize(("chunk", "flags"), [(1, False), (1, True), (7, True)])
@pytest.mark.parametrize(("rate", "new_rate"), [(44100, 8000), (8000, 44100), (44100, 48000)])
def test_reverse_gives_the_samples_of_forward_playback(rate, new_rate, chunk, flags, backend):
    firsts = range(0, 40 * 317, 317)
    line = f"sigresample backend={backend} ! audio/x-raw,rate={new_rate}"
    forward = joined(Harness(audio(rate), line).push(*(tone_buffer(i, 317, rate) for i in firsts)).finish())
    harness = Harness(audio(rate), line, rate=-1.0, stop=2 * SECOND)
    for first, starts in in_reverse(firsts, chunk):
        harness.push(tone_buffer(first, 317, rate, is_discont=starts and flags))
    got = harness.finish()[::-1]
    assert [buffer.has_flags(Gst.BufferFlags.DISCONT) for buffer in got] == [False] * (len(got) - 1) + [True]
    done = 0
    for buffer in got:
        assert abs(buffer.pts - done * SECOND / new_rate) <= 2
        assert buffer.offset == done
        done += buffer.get_size() // 8
        assert abs(buffer.pts + buffer.duration - done * SECOND / new_rate) <= 2
    assert done == len(forward)
    edge = new_rate // 40
    assert np.abs(joined(got) - forward)[edge:-edge].max() < 1e-5
    assert np.abs(joined(got) - forward).max() < 0.3


def test_reverse_keeps_a_hole_and_a_seek_forgets_the_chunk():
    harness = Harness(audio(100), "sigresample ! audio/x-raw,rate=300", rate=-1.0, stop=9 * SECOND)
    harness.push(buffer_of(np.full(50, 9.0), 8 * SECOND)).flush()
    harness.start_segment(rate=-2.0, stop=9 * SECOND)
    harness.push(buffer_of(np.full(50, 2.0), 5 * SECOND), buffer_of(np.ones(10), SECOND))
    harness.start_segment()
    *back, forward = harness.push(buffer_of(np.full(1, 3.0), 0)).finish()
    np.testing.assert_allclose(joined(back), [2] * 150 + [1] * 30, atol=1e-5)
    assert back[-1].pts == SECOND
    assert min(buffer.pts for buffer in back if buffer.pts > 2 * SECOND) == 5 * SECOND
    np.testing.assert_allclose(values_of(forward, "f8"), [3] * 3, atol=1e-5)


def test_a_short_hole_counts_in_reverse_if_it_is_flagged():
    harness = Harness(audio(1000), "sigresample ! audio/x-raw,rate=2000", rate=-1.0, stop=SECOND)
    got = harness.push(*(tone_buffer(first, 100, 1000, is_discont=True) for first in [500, 390])).finish()
    assert got[-1].pts == 390 * SECOND // 1000


def test_a_reference_timestamp_is_kept_without_a_pts():
    harness = Harness(audio(100), "sigresample method=linear ! audio/x-raw,rate=200")
    got = harness.push(*(buffer_of(np.ones(100), reference=(5 + i) * SECOND) for i in range(3))).finish()
    assert {reference_of(buffer) - buffer.pts for buffer in got} == {5 * SECOND}


def test_a_reverse_seek_covers_the_time_that_audioresample_covers():
    def played(element):
        pipeline = Gst.parse_launch(
            f"audiotestsrc samplesperbuffer=441 ! {audio(44100)} ! {element} ! audio/x-raw,rate=8000 "
            "! appsink name=out sync=false"
        )
        pipeline.set_state(Gst.State.PAUSED)
        pipeline.get_state(Gst.CLOCK_TIME_NONE)
        exact = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
        assert pipeline.seek(
            -1, Gst.Format.TIME, exact, Gst.SeekType.SET, SECOND, Gst.SeekType.SET, 2 * SECOND
        )
        pipeline.set_state(Gst.State.PLAYING)
        samples = iter(lambda: pipeline.get_by_name("out").emit("pull-sample"), None)
        spans = [(sample.get_buffer().pts, sample.get_buffer().get_size() // 8) for sample in samples]
        pipeline.set_state(Gst.State.NULL)
        return spans

    ours, theirs = played("sigresample"), played("audioresample")
    assert ours == sorted(ours, reverse=True)
    assert ours[-1][0] == min(theirs)[0] == SECOND
    assert sum(count for _, count in ours) == sum(count for _, count in theirs) == 8000


def test_rows_from_reverse_audio_keep_their_times():
    harness = Harness(audio(1000), "sigconvert", rate=-1.0, stop=SECOND)
    got = harness.push(*(tone_buffer(first, 10, 1000) for first in [20, 10, 0])).finish()
    assert [(buffer.offset, buffer.pts) for buffer in got] == [(20, 2 * 10**7), (10, 10**7), (0, 0)]


@pytest.mark.parametrize(
    "line", ["sigresample", "sigresample live=yes", "sigconvert ! sigresample ! sigconvert"]
)
@pytest.mark.parametrize("direction", [1, -1])
def test_a_reference_timestamp_moves_with_the_pts(line, direction):
    ahead = 1_700_000_000 * SECOND
    harness = Harness(audio(8000), f"{line} ! audio/x-raw,rate=11025", rate=float(direction), stop=9 * SECOND)
    for first in range(0, 32000, 160)[::direction]:
        harness.push(tone_buffer(first, 160, 8000, reference=ahead + first * SECOND // 8000))
    got = harness.finish()
    assert len(got) > 2
    assert {reference_of(buffer) - buffer.pts for buffer in got} == {ahead}


def test_the_metas_that_audioresample_keeps_are_kept_once():
    def kept(element):
        harness = Harness(audio(8000), f"{element} ! audio/x-raw,rate=16000")
        for first in range(0, 80000, 20000):
            buffer = tone_buffer(first, 20000, 8000)
            GstAudio.buffer_add_audio_level_meta(buffer, first // 20000, True)
            GstAudio.buffer_add_audio_clipping_meta(buffer, Gst.Format.DEFAULT, 1, 1)
            harness.push(buffer)
        got = harness.finish()
        apis = GstAudio.audio_level_meta_api_get_type(), GstAudio.audio_clipping_meta_api_get_type()
        return [sum(buffer.get_n_meta(api) for buffer in got) for api in apis]

    assert kept("sigresample") == kept("audioresample") == [4, 0]


@pytest.mark.parametrize(
    ("given", "allowed", "chosen"),
    [
        ("1000", "[8000,48000]", 8000),
        ("96000", "[8000,48000]", 48000),
        ("22050", "[8000,48000]", 22050),
        ("30000", "{8000,32000,48000}", 32000),
        ("10000.4", "[8000,48000]", 10000),
        ("100.75", "[1,2147483647]", 101),
        ("100 stamped=true", "[8000,48000]", 8000),
    ],
)
def test_rates_downstream_reach_a_resampler_through_sigconvert(given, allowed, chosen):
    launch(
        f"sigtestsrc num-buffers=1 columns=1 rate={given} ! sigresample ! queue ! sigconvert "
        f"! 'audio/x-raw,rate={allowed}' ! wavenc ! filesink location=out.wav"
    )
    assert int.from_bytes(Path("out.wav").read_bytes()[24:28], "little") == chosen


def test_stamped_rows_still_need_a_rate_where_any_will_do():
    done = launch(
        "sigtestsrc num-buffers=1 stamped=true ! sigresample ! sigconvert ! wavenc ! fakesink", status=1
    )
    assert "needs a target" in done.stderr


def test_a_source_learns_the_channels_through_rows():
    launch(
        "audiotestsrc num-buffers=1 samplesperbuffer=441 ! audio/x-raw,rate=44100 ! sigconvert ! sigresample "
        "! sigconvert ! audio/x-raw,channels=2,rate=8000 ! filesink location=out.raw"
    )
    assert Path("out.raw").stat().st_size == 80 * 2 * 2
