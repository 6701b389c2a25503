"""Parsers, encoders and the test source follow GStreamer in their caps, timestamps and messages."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from app_pipeline import SECOND, AppPipeline, Gst, bytes_of, stamps_of
from product import error_of, launch, shell, sig, table

MILLI = Gst.MSECOND
SOURCE = "appsrc name=source format=time"
ROWS = "application/x-signal,type=f64,columns=1"
FACTORIES = Gst.Registry.get().get_feature_list_by_plugin("sig")


def test_no_pad_takes_any_caps_and_every_enum_value_is_described():
    assert len(FACTORIES) > 30
    for factory in FACTORIES:
        assert not any(pad.get_caps().is_any() for pad in factory.get_static_pad_templates())
        element = factory.create(None)
        for spec in element.list_properties():
            for value in getattr(spec.value_type.pytype, "__enum_values__", {}).values():
                assert value.value_name not in ("", value.value_nick), (factory.name, spec.name)


def test_video_does_not_link_to_a_parser_of_tables():
    assert not Gst.ElementFactory.make("videotestsrc").link(Gst.ElementFactory.make("sigcsvparse"))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.csv", "typefind ! sigcsvparse"),
        ("a.csv.gz", "typefind ! sigcsvparse"),
        ("a.csv", "text/plain ! sigcsvparse"),
        ("a.wav", "typefind ! sigwavparse"),
        ("a.wav", "decodebin ! sigrawparse type=f32 input-rate=100"),
    ],
)
def test_a_parser_links_to_stock_elements(name, line):
    Path("in.csv").write_text("time,level\n" + "".join(f"{i / 100},{i / 512}\n" for i in range(400)))
    sig(f"convert in.csv --output-type f32 -o {name}")
    got = table(launch(f"filesrc location={name} ! {line} ! sigcsvenc ! fdsink").stdout)
    np.testing.assert_allclose(got[:, -1], np.arange(400) / 512, atol=1e-6)


def test_raw_rows_are_read_whatever_typefind_takes_them_for():
    Path("a.raw").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(4088))
    got = launch("filesrc location=a.raw ! typefind ! sigrawparse type=u8 ! sigrawenc ! fdsink")
    assert got.stdout == Path("a.raw").read_bytes()


def test_compressed_bytes_say_so():
    with AppPipeline("sigtestsrc num-buffers=1 ! sigcsvenc compress=gzip") as playing:
        samples = playing.rest()
    assert samples[0].get_caps().to_string() == "application/x-gzip"
    assert gzip.decompress(b"".join(map(bytes_of, samples))).count(b"\n") > 1000


@pytest.mark.parametrize("columns", [2, 8])
@pytest.mark.parametrize(
    "settings", ["use-sink-caps=true", "pcm-format=f32le sample-rate=1000 num-channels={}"]
)
def test_raw_rows_go_to_rawaudioparse(settings, columns):
    source = f"sigtestsrc num-buffers=3 columns={columns} ! sigrawenc"
    with AppPipeline(f"{source} ! rawaudioparse {settings.format(columns)}") as playing:
        samples = playing.rest()
    wanted = Gst.Caps.from_string(f"audio/x-raw,format=F32LE,rate=1000,channels={columns}")
    assert samples[0].get_caps().is_subset(wanted)
    assert b"".join(map(bytes_of, samples)) == launch(f"{source} ! fdsink").stdout
    assert samples[-1].get_buffer().pts + samples[-1].get_buffer().duration == 3072 * MILLI


@pytest.mark.parametrize("rate", ["", "input-rate=40"])
def test_raw_rows_go_to_rawvideoparse(rate):
    pixels = np.arange(8 * 4 * 5, dtype="u1")
    pixels.tofile("a.u8")
    parse = "rawvideoparse format=gray8 width=8 height=4 framerate=10/1"
    with AppPipeline(
        f"filesrc location=a.u8 ! sigrawparse type=u8 columns=8 {rate} ! sigrawenc ! {parse}"
    ) as playing:
        samples = playing.rest()
    assert [bytes_of(sample) for sample in samples] == [frame.tobytes() for frame in pixels.reshape(5, -1)]
    assert [sample.get_buffer().pts for sample in samples] == [i * 100 * MILLI for i in range(5)]


@pytest.mark.parametrize(
    "line",
    [
        f"caps={ROWS},timing=none ! sigrawenc",
        f"caps={ROWS},timing=none ! sigcsvenc",
        "is-live=true ! sigrawparse type=f64",
    ],
)
def test_a_buffer_keeps_its_pts(line):
    times = [(3 * SECOND, 20 * MILLI), (5 * SECOND, 10 * MILLI)]
    with AppPipeline(f"{SOURCE} {line}") as playing:
        for pts, duration in times:
            playing.push(np.array([1.5, 2.5]), pts, duration)
        samples = playing.rest()
    assert sorted({(sample.get_buffer().pts, sample.get_buffer().duration) for sample in samples}) == times
    assert samples[0].get_segment().format == Gst.Format.TIME


@pytest.mark.parametrize("rate", ["", "input-rate=100"])
def test_rows_that_are_not_live_start_at_the_pts_of_their_source(rate):
    with AppPipeline(f"{SOURCE} ! sigrawparse type=f64 {rate}") as playing:
        playing.push(np.zeros(2), 3 * SECOND, 20 * MILLI)
        (sample,) = playing.rest()
    assert (sample.get_buffer().pts, sample.get_buffer().duration) == (3 * SECOND, 20 * MILLI)


def test_an_encoder_counts_its_own_bytes():
    Path("a.csv").write_text("a,b\n1,2\n")
    with AppPipeline("filesrc location=a.csv ! sigcsvparse ! sigrawenc name=encoder") as playing:
        playing.rest()
        pad = playing["encoder"].get_static_pad("src")
        assert pad.query_position(Gst.Format.BYTES) == (True, 16)
        assert not pad.query_duration(Gst.Format.BYTES)[0]


def test_the_position_after_a_seek_is_its_target():
    np.zeros(100).tofile("a.f64")
    line = "filesrc location=a.f64 ! sigrawparse name=parser type=f64 input-rate=10"
    with AppPipeline(line, Gst.State.PAUSED) as playing:
        playing.pipeline.get_state(Gst.CLOCK_TIME_NONE)
        flags, given = Gst.SeekFlags.FLUSH, Gst.SeekType.SET
        assert playing.pipeline.seek(1, Gst.Format.TIME, flags, given, 2 * SECOND, given, 3 * SECOND)
        playing.pipeline.get_state(Gst.CLOCK_TIME_NONE)
        assert playing.pipeline.query_position(Gst.Format.TIME) == (True, 2 * SECOND)
        assert playing["parser"].query_position(Gst.Format.TIME) == (True, 3 * SECOND)


def as_bytes(parser, values):
    return np.array(values, "f8") if "raw" in parser else "".join(f"{value}\n" for value in values).encode()


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize("parser", ["sigrawparse type=f64", "sigcsvparse"])
def test_time_pts_spreads_rows_over_their_buffer(parser, is_live):
    with AppPipeline(f"{SOURCE} is-live={is_live} ! {parser} time=pts") as playing:
        playing.push(as_bytes(parser, [1.5, 2.5]), SECOND, 20 * MILLI)
        playing.push(as_bytes(parser, [3.5]), 2 * SECOND)
        playing.push(as_bytes(parser, [4.5, 5.5, 6.5]), 3 * SECOND, 3 * MILLI)
        samples = playing.rest()
        assert playing.latency()[0] == is_live
    assert (stamps_of(samples) / MILLI).tolist() == [1000, 1010, 2000, 3000, 3001, 3002]
    assert [sample.get_buffer().pts for sample in samples] == [stamps_of([sample])[0] for sample in samples]


def test_time_pts_in_a_buffer_that_is_read_in_parts():
    with AppPipeline(f"{SOURCE} ! sigrawparse type=f64 time=pts") as playing:
        playing.push(np.zeros(600_000), SECOND, 600 * MILLI)
        samples = playing.rest()
    assert len(samples) > 1
    np.testing.assert_array_equal(stamps_of(samples), SECOND + 1000 * np.arange(600_000))


def test_time_pts_without_durations_goes_by_the_buffers_before_and_leaves_a_pause_open():
    with AppPipeline(f"{SOURCE} ! sigrawparse type=f64 time=pts") as playing:
        for pts in 0, 20, 40, 500, 520:
            playing.push(np.zeros(2), pts * MILLI)
        stamps = stamps_of(playing.rest())
    assert (stamps[2:] / MILLI).tolist() == [20, 30, 40, 50, 500, 510, 520, 530]


def test_time_pts_from_a_pipe():
    sensor = "sleep 0.5; for i in 1 2 3 4; do echo $i; sleep 0.1; done"
    line = "fdsrc do-timestamp=true ! sigcsvparse time=pts ! sigcsvenc ! fdsink"
    got = table(shell(f"({sensor}) | gst-launch-1.0 -q {line}").stdout)
    assert got[-3:, 1].tolist() == [2, 3, 4]
    assert (np.diff(got[:, 0]) > 0).all()
    assert 0 <= got[0, 0] < got[-1, 0] < 1000


def test_time_pts_needs_a_pts_unless_it_names_a_column():
    Path("a.csv").write_text("size,pts\n7,0\n9,2\n")
    assert sig("resample a.csv --time pts --rate 1").stdout == b"size,pts\n7,0\n8,1\n9,2\n"
    Path("b.csv").write_text("a,b\n1,2\n")
    assert "do-timestamp" in error_of("convert b.csv --time pts", 2)
    assert "do-timestamp" in error_of("convert - --time pts --live yes", 2, input=b"1\n2\n")


def test_an_error_has_a_debug_line_with_the_properties_that_it_names():
    with AppPipeline("sigtestsrc ! sigresample name=it rate=fast") as playing:
        error, debug = playing.message(Gst.MessageType.ERROR).parse_error()
    assert "'rate'" in error.message
    assert debug.endswith(":it:\ncode=usage, rate=fast")


def test_an_error_names_no_option_of_the_command():
    Path("a.wav").write_text("time,level\n" * 100)
    with AppPipeline("filesrc location=a.wav ! sigwavparse") as playing:
        assert "needs its own parser" in playing.error()
    assert "--input-format" in error_of("info a.wav", 1)


def test_the_test_source_follows_the_caps_downstream():
    caps = "application/x-signal,type=i16,columns=2,rate=50/1"
    with AppPipeline(f"sigtestsrc num-buffers=1 ! {caps}") as playing:
        (sample,) = playing.rest()
    assert (len(bytes_of(sample)), sample.get_buffer().duration) == (4096, 1024 * 20 * MILLI)
    with AppPipeline(f"sigtestsrc rate=60 ! {caps}") as playing:
        assert "downstream takes only" in playing.error()
