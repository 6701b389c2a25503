"""Properties and caps that change while a pipeline plays."""

import re

import numpy as np
import pytest
from harness import Gst
from playing import AUDIO, ROWS, Playing

KILOHERTZ = ROWS.format(1, "regular,rate=1000/1")
BINS = ["mean", "sum", "min", "max", "average", "median", "std", "count", "first", "last", "increase"]
CURVES = ["auto", "linear", "spline", "previous", "nearest", "pchip", "makima", "sinc", "smooth"]


def tone(times, hertz=31):
    return np.sin(2 * np.pi * hertz * times)


def play(line, changes=None, stamped=False, signal=tone, block=100, rows=6000):
    """Plays rows at about 1 kHz. `changes` gives the arguments of `set` for the buffers at some rows."""
    times = np.arange(rows) / 1000
    if stamped:
        times = np.round(times + np.random.default_rng(1).uniform(0, 4e-4, rows), 9)
    values = signal(times).reshape(rows, -1)
    caps = ROWS.format(values.shape[1], "stamped" if stamped else "regular,rate=1000/1")
    playing = Playing(caps, f"sigresample name=it {line}")
    for first in range(0, rows, block):
        if first in (changes or {}):
            if "identity" in line:
                playing.settle()  # Or the rows that wait for a GPU would all come under the new caps.
            playing.set(*changes[first])
        playing.feed(values[first : first + block], times[first : first + block] if stamped else None)
    return playing, *playing.all_rows()


def assert_spliced(playing, line, rates, **options):
    """Each rate gives a run of the rows that it gives alone, and no step between two runs is too long."""
    assert playing.rates() == rates
    last = None
    for rate in rates:
        parts = [part for part in playing.parts if part.rate == rate]
        times, values = (np.concatenate([getattr(p, name) for p in parts]) for name in ["times", "values"])
        _, all_times, all_values = play(f"rate={rate} {line}", **options)
        first = np.searchsorted(all_times, times[0] - 1e-7)
        end = first + len(times)
        np.testing.assert_allclose(times, all_times[first:end], atol=1e-8)
        np.testing.assert_allclose(values, all_values[first:end], atol=2e-6)
        assert first == 0 if last is None else 0 < times[0] - last[0] <= max(last[1], 1 / rate) + 1e-8
        last = times[-1], 1 / rate
    assert end == len(all_times)


@pytest.mark.parametrize("live", ["no", "yes"])
@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("method", CURVES[1:] + BINS)
def test_each_side_of_a_change_is_that_of_an_unbroken_stream(method, stamped, live, backend):
    line = f"method={method} live={live} backend={backend}"
    rates = [100, 200, 50] if method in BINS else [400, 1300, 250]
    changes = {1500: ("rate", rates[1]), 3500: ("every", f"{1000 // rates[2]}ms")}
    playing, _, _ = play(f"rate={rates[0]} {line}", changes, stamped)
    assert_spliced(playing, line, rates, stamped=stamped)
    assert playing["it"].get_property("rate") is None


def test_auto_chooses_again_for_the_new_rate():
    playing, _, _ = play("rate=1000", {2000: ("rate", 200)}, stamped=True)
    assert_spliced(playing, "", [1000, 200], stamped=True)


@pytest.mark.parametrize("label", ["start", "end"])
@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize(("before", "after"), [("70ms", "30ms"), ("30ms", "700ms"), ("1s", "7ms")])
def test_every_row_is_in_exactly_one_bin(before, after, stamped, label):
    for method, total in [("count", 6000), ("sum", 6000 * 5999 / 2), ("increase", 5999)]:
        line = f"every={before} method={method} label={label}"
        playing, times, values = play(line, {2300: ("every", after)}, stamped, lambda t: np.arange(6000.0))
        assert len(playing.rates()) == 2
        assert (np.diff(times) > 0).all()
        assert np.nansum(values) == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize("live", ["no", "yes"])
def test_columns_with_holes_and_their_own_methods_go_on(live):
    def signal(times):
        rows = np.arange(len(times))
        rare, sparse = np.where(rows == 3, 7.0, np.nan), np.where(rows % 10 == 5, times, np.nan)
        return np.c_[tone(times), rare, sparse, rows, rare]

    line = f"method=sinc live={live} column-method=#2=previous;#3=linear;#4=sum;#5=average"
    playing, _, _ = play(f"rate=200 {line}", {2000: ("rate", 100)}, signal=signal)
    assert_spliced(playing, line, [200, 100], signal=signal)


def test_every_row_is_in_one_bin_across_calendar_steps():
    playing = Playing(ROWS.format(1, "stamped"), "sigresample name=it every=1h method=count")
    for day, times in enumerate((1.7e9 + 900 * np.arange(9600)).reshape(100, 96)):
        if step := {20: "1mo", 50: "1d", 90: "5h"}.get(day):
            playing.set("every", step)
        playing.feed(np.ones(96), times)
    times, values = playing.all_rows()
    assert playing.rates() == [1 / 3600, None, 1 / 86400, 1 / 18000]
    assert (np.diff(times) > 0).all()
    assert values.sum() == 9600


def test_the_buffers_after_a_change_do_not_matter():
    runs = [play("rate=400 method=spline", {2000: ("rate", 250)}, block=block) for block in [8, 2000]]
    assert runs[0][1].round(9).tolist() == runs[1][1].round(9).tolist()
    assert runs[0][2].tobytes() == runs[1][2].tobytes()


@pytest.mark.parametrize("method", ["sinc", "linear", "smooth"])
def test_changes_that_overtake_each_other_lose_no_row(method, backend):
    random = np.random.default_rng(5)
    rows = np.unique(random.integers(20, 500, 150)) * 10
    changes = {row: ("rate", random.integers(300, 2000)) for row in rows}
    line = f"rate=500 method={method} quality=fast live=yes backend={backend}"
    playing, times, values = play(line, changes, signal=lambda t: tone(t, 3), block=10)
    assert len(playing.rates()) > 5
    assert 0 < np.diff(times).min() <= np.diff(times).max() <= 1 / 300 + 1e-8
    assert np.abs(values[:, 0] - tone(times, 3))[100:-100].max() < 5e-4


def test_rows_without_times_count_on_at_a_new_ratio():
    playing = Playing(ROWS.format(1, "none"), "sigresample name=it ratio=2/3 method=linear")
    playing.feed(np.arange(10.0))
    playing.set("ratio", "2")
    playing.feed(np.arange(10.0, 13))
    _, values = playing.all_rows()
    assert values[:-1, 0].tolist() == pytest.approx([0, 1.5, 3, 4.5, 6, 7.5, 9, 10.5, 11, 11.5, 12])
    counts = [len(part.values) for part in playing.parts]
    assert [part.offset for part in playing.parts] == np.cumsum([0, *counts[:-1]]).tolist()


def test_each_group_takes_the_new_rate():
    caps = ROWS.format(2, "stamped")
    playing = Playing(caps, "sigresample name=it by=#1 rate=10 method=linear live=yes")
    for second in range(4):
        if second == 2:
            playing.set("rate", 4)
        times = second + np.arange(100).repeat(2) / 100
        playing.feed(np.c_[np.arange(200) % 2, times], times)
    times, values = playing.all_rows()
    for key in [0, 1]:
        assert times[values[:, 0] == key] == pytest.approx([*np.arange(20) / 10, *np.arange(8, 16) / 4])
    assert values[:, 1] == pytest.approx(times)


def test_a_change_outlasts_a_flush():
    playing = Playing(KILOHERTZ, "sigresample name=it rate=500 method=sinc")
    playing.feed(np.ones(1000))
    playing.set("rate", 100)
    playing.feed(np.ones(10))
    playing.seek()
    playing.feed(np.ones(1000), offset=0)
    times, _ = playing.all_rows()
    assert times == pytest.approx(np.arange(100) / 100)


def test_rows_follow_new_caps_downstream(backend):
    line = f"backend={backend} ! capsfilter name=caps caps=application/x-signal,rate=400/1"
    changes = {2000: ("caps", "application/x-signal,rate=250/1,type=f32", "caps")}
    playing, times, values = play(line, changes)
    assert playing.rates() == [400, 250]
    assert playing.parts[-1].values.dtype == "f4"
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.00401
    assert np.abs(values[:, 0] - tone(times))[100:-100].max() < 1e-5


def behind_a_filter(line, rates, **options):
    """Plays rows whose caps change twice behind an element that takes no buffer under the old ones."""
    caps = [f"application/x-signal,rate={rate}/1" for rate in rates]
    changes = {12300: ("caps", caps[1], "caps"), 21700: ("caps", caps[2], "caps")}
    line = f"{line} ! identity ! capsfilter name=caps caps={caps[0]}"
    playing, times, values = play(line, changes, rows=30000, **options)
    assert playing.rates() == rates
    assert "lost" not in playing.warnings
    assert "negotiated" not in playing.warnings
    return playing, times, values


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("method", ["linear", "spline", "sinc"])
def test_rows_behind_a_filter_are_those_of_an_unbroken_stream(method, stamped, backend):
    line, rates = f"method={method} backend={backend}", [400, 1300, 250]
    playing, _, _ = behind_a_filter(line, rates, stamped=stamped)
    assert_spliced(playing, line, rates, stamped=stamped, rows=30000)


@pytest.mark.parametrize("label", ["start", "end"])
@pytest.mark.parametrize("stamped", [False, True])
def test_every_row_is_in_one_bin_behind_a_filter(stamped, label):
    _, times, values = behind_a_filter(f"method=count label={label}", [7, 30, 1], stamped=stamped)
    assert (np.diff(times) > 0).all()
    assert values.sum() == 30000


def push_audio(playing, rate, first, end, block=441):
    for start in range(first, end, block):
        playing.feed(tone(np.arange(start, start + block) / rate, 1000).astype("f4"), pts=start / rate)


def assert_one_tone(parts, seconds, tolerance):
    """The samples are played one after another, whatever their PTS."""
    steps = np.concatenate([np.full(len(part.values), 1 / part.rate) for part in parts])
    times = np.cumsum(steps) - steps
    values = np.concatenate([part.values[:, 0] for part in parts])
    assert np.abs(values - tone(times, 1000))[300:-300].max() < tolerance
    assert np.abs(np.concatenate([part.times for part in parts]) - times).max() < 1e-7
    assert seconds - 1e-9 <= steps.sum() <= seconds + steps[-1]
    assert not any(part.is_discont for part in parts[1:])


@pytest.mark.parametrize("live", ["no", "yes"])
@pytest.mark.parametrize("as_rows", [False, True])
@pytest.mark.parametrize("between", ["", "! audioconvert ! volume"])
@pytest.mark.parametrize("rates", [[48000, 16000, 44101], [44100, 8000, 44100]])
def test_audio_follows_new_caps_with_no_click(rates, between, as_rows, live, backend):
    resampler = f"sigresample live={live} backend={backend}"
    line = f"sigconvert name=it ! {resampler} ! sigconvert" if as_rows else f"{resampler} name=it"
    playing = Playing(
        AUDIO.format("F32LE", 44100),
        f"{line} {between} ! capsfilter name=caps caps=audio/x-raw,rate={rates[0]}",
    )
    for second, rate in enumerate(rates):
        if between:
            playing.settle()
        playing.set("caps", f"audio/x-raw,rate={rate}", "caps")
        push_audio(playing, 44100, 44100 * second, 44100 * (second + 1))
    playing.stop()
    assert playing.rates() == rates
    assert playing.warnings == ""
    assert_one_tone(playing.parts, 3, 1e-5)


def test_caps_that_change_behind_a_filter_just_before_the_end_get_the_rest():
    line = "sigresample name=it ! identity ! capsfilter name=caps caps=audio/x-raw,rate=48000"
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    push_audio(playing, 44100, 0, 44100)
    playing.set("caps", "audio/x-raw,rate=32000", "caps")
    playing.stop()
    assert playing.rates() == [48000, 32000]
    assert_one_tone(playing.parts, 1, 1e-5)


def test_the_signal_after_a_change_behind_a_filter_is_whole():
    line = "sigresample name=it ! identity ! capsfilter name=caps caps=audio/x-raw,rate=48000"
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    push_audio(playing, 44100, 0, 22050)
    playing.set("caps", "audio/x-raw,rate=32000", "caps")
    push_audio(playing, 44100, 22050, 44100)
    playing.seek()
    push_audio(playing, 44100, 0, 44100)
    playing.stop()
    assert_one_tone(playing.parts, 1, 1e-5)


def test_audio_that_follows_the_clock_goes_on_behind_a_filter():
    line = (
        "sigresample name=it follow-clock=true ! identity ! capsfilter name=caps caps=audio/x-raw,rate=48000"
    )
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    push_audio(playing, 44100, 0, 44100)
    playing.set("caps", "audio/x-raw,rate=32000", "caps")
    push_audio(playing, 44100, 44100, 88200)
    times, values = playing.all_rows()
    assert playing.rates() == [48000, 32000]
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 1.01 / 32000
    assert np.abs(values[:, 0] - tone(times, 1000))[300:-300].max() < 1e-4


@pytest.mark.parametrize("between", ["", "! identity", "live=yes ! identity"])
def test_caps_that_come_back_at_once_are_followed(between):
    line = f"sigresample name=it {between} ! capsfilter name=caps caps=audio/x-raw,rate=48000"
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    for block in range(100):
        playing.set(
            "caps", f"audio/x-raw,rate={[48000, 8000, 32000][block % 3 if block < 60 else 0]}", "caps"
        )
        push_audio(playing, 44100, 441 * block, 441 * (block + 1))
    playing.stop()
    assert playing.rates()[-1] == 48000
    # Behind a filter, each change rounds the time to a nanosecond.
    assert_one_tone(playing.parts, 1, 2e-4 if between else 1e-5)


def test_audio_takes_a_new_rate_as_a_property():
    playing = Playing(AUDIO.format("F32LE", 44100), "sigresample name=it rate=48k")
    push_audio(playing, 44100, 0, 44100)
    playing.set("ratio", "1/2")
    push_audio(playing, 44100, 44100, 88200)
    playing.stop()
    assert playing.rates() == [48000, 22050]
    assert_one_tone(playing.parts, 2, 1e-5)


def test_audio_follows_a_new_byte_order():
    line = "sigresample name=it rate=48k ! capsfilter name=caps caps=audio/x-raw,format=F32LE"
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    push_audio(playing, 44100, 0, 22050)
    playing.set("caps", "audio/x-raw,format=F32BE", "caps")
    push_audio(playing, 44100, 22050, 44100)
    playing.stop()
    assert playing.parts[-1].values.dtype == ">f4"
    assert_one_tone(playing.parts, 1, 1e-5)


def test_audio_that_passed_through_takes_a_type_of_another_scale():
    line = "sigresample name=it scale=full ! capsfilter name=caps caps=audio/x-raw,format=S16LE"
    playing = Playing(AUDIO.format("S16LE", 8000), line)
    for block in range(6):
        if block == 2:
            playing.set("caps", "audio/x-raw,format=F32LE", "caps")
        playing.feed(np.full(800, 16384, "i2"), pts=block / 10)
    times, values = playing.all_rows()
    np.testing.assert_allclose(times, np.arange(4800) / 8000, atol=1e-6)
    assert values[:, 0].tolist() in ([16384] * old + [0.5] * (4800 - old) for old in (1600, 1601))


def test_a_dropout_just_after_a_change_stays_a_gap():
    playing = Playing(ROWS.format(1, "stamped"), "sigresample name=it rate=100 method=linear live=yes")
    stamps = np.r_[0:103, 200:300] / 100
    for first in range(len(stamps)):
        if first == 100:
            playing.set("rate", 50)
        playing.feed(np.ones(1), stamps[first : first + 1])
    times, values = playing.all_rows()
    assert playing.rates() == [100, 50]
    assert np.array_equal(np.isnan(values[:, 0]), (times > 1.021) & (times < 1.999))


def test_a_newly_linked_element_gets_the_rest_of_the_audio():
    line = "sigresample name=it ! capsfilter name=old caps=audio/x-raw,rate=48000"
    playing = Playing(AUDIO.format("F32LE", 44100), line)
    push_audio(playing, 44100, 0, 44100)
    playing.pull()
    playing["it"].unlink(playing["old"])
    playing["old"].unlink(playing["out"])
    playing["out"].set_property("caps", Gst.Caps.from_string("audio/x-raw,rate=16000"))
    assert playing["it"].link(playing["out"])
    push_audio(playing, 44100, 44100, 88200)
    times, values = playing.all_rows()
    assert playing.rates() == [48000, 16000]
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 1.01 / 16000
    assert times[-1] == pytest.approx(2, abs=1e-4)
    assert np.abs(values[:, 0] - tone(times, 1000))[300:-300].max() < 1e-5


@pytest.mark.parametrize(
    ("line", "name", "value", "reason"),
    [
        ("", "rate", "fast", "'rate' takes"),
        ("", "ratio", "-1", "above zero"),
        ("", "rate", "1e12", "max-fill"),
        ("", "every", "1mo", "sinc needs an even output rate"),
        ("! application/x-signal,rate=400/1", "rate", "250", "downstream takes only"),
        ("", "method", "linear", "cannot change while playing"),
        ("", "threads", "1", "cannot change while playing"),
    ],
)
def test_a_value_that_cannot_be_taken_is_refused_and_nothing_is_lost(line, name, value, reason):
    playing, _, values = play(f"rate=400 method=sinc strict=true {line}", {2000: (name, value)})
    untouched, _, wanted = play("rate=400 method=sinc")
    assert values.tobytes() == wanted.tobytes()
    warning = playing.warnings
    assert warning.count(" keep") == 1
    assert f"'{name}'" in warning
    assert reason in warning
    for kept in [name, "rate"]:
        assert playing["it"].get_property(kept) == untouched["it"].get_property(kept)


def test_a_property_can_change_again_once_the_element_has_stopped():
    playing, _, _ = play("rate=400", rows=100)
    playing.set("quality", "fast")
    assert playing["it"].get_property("quality").value_nick == "fast"


def test_the_properties_that_may_change_are_marked():
    for element, names in {"sigresample": "every rate ratio", "sigregrid": "count grid knots step"}.items():
        specs = Gst.ElementFactory.make(element).list_properties()
        marked = [spec.name for spec in specs if spec.flags & Gst.PARAM_MUTABLE_PLAYING]
        assert sorted(marked) == names.split()


def test_the_grid_and_the_knots_change_between_two_rows(backend):
    playing = Playing(ROWS.format(3, "regular,rate=1/1"), f"sigregrid name=it grid=0.5 backend={backend}")
    changes = [("grid", "0,1.5"), ("knots", "0,1"), ("knots", "0,3,6"), ("grid", "@absent.csv"), ("count", 3)]
    playing.feed([0.0, 6, 12])
    for change in changes:
        playing.set(*change)
        playing.feed([0.0, 6, 12])
    playing.stop()
    assert [part.values[0].tolist() for part in playing.parts] == [
        [3],
        [0, 9],
        [0, 9],
        [0, 3],
        [0, 3],
        [0, 6, 12],
    ]
    assert [part.times[0] for part in playing.parts] == list(range(6))
    assert re.findall(r"'(\w+)' keeps its value", playing.warnings) == ["knots", "grid"]
    assert "absent.csv" in playing.warnings
    assert [playing["it"].get_property(name) for name in ["grid", "knots"]] == [None, "0,3,6"]


def test_frames_take_the_width_of_a_new_grid(backend):
    line = f"sigregrid name=it count=4 backend={backend} ! video/x-raw,width=[1,8]"
    playing = Playing("video/x-raw,format=GRAY8,width=4,height=1,framerate=1/1", line)
    for second, count in enumerate([4, 16, 8]):
        playing.set("count", count)
        playing.feed(np.array([0, 70, 140, 210], "u1"), pts=second)
    playing.stop()
    assert [part.values[0].tolist() for part in playing.parts] == [[0, 70, 140, 210]] * 2 + [
        list(range(0, 211, 30))
    ]
    assert [part.pts for part in playing.parts] == [0, 1, 2]
    assert playing.warnings.count("'count' keeps its value") == 1


def test_a_converter_follows_a_new_sample_type():
    playing = Playing(KILOHERTZ, "sigconvert name=it ! capsfilter name=caps")
    playing.feed([1.0])
    playing.set("caps", "application/x-signal,type=f32", "caps")
    playing.feed([2.0])
    times, values = playing.all_rows()
    assert [part.values.dtype for part in playing.parts] == ["f8", "f4"]
    assert (times.tolist(), values[:, 0].tolist()) == ([0, 0.001], [1, 2])
