"""`follow-clock` keeps regular rows and audio to their PTS."""

import numpy as np
import pytest
from drift import follow, measure
from playing import AUDIO, ROWS, Playing
from product import launch

HUNDRED_HERTZ = ROWS.format(1, "regular,rate=100/1")
TRUE_STEP = 0.01 * 1.001


@pytest.mark.parametrize(("ppm", "rate", "live"), [(1000, 8000, "no"), (-1000, 12000, "yes")])
def test_a_tone_keeps_to_a_jittery_pts_and_stays_pure(ppm, rate, live, backend):
    output = follow(ppm, 2e-3, 122, block=400, line=f"live={live} backend={backend}", rate=rate)
    figures = measure(*output, rate)
    assert figures.error < 0.01
    assert figures.settled < 60
    assert figures.second_minute < -120


def test_a_replay_gives_the_same_bits(backend):
    first, second = (follow(700, 2e-3, 5, line=f"backend={backend}")[1] for _ in range(2))
    assert first.tobytes() == second.tobytes()


def clock(line):
    return Playing(HUNDRED_HERTZ, f"sigresample name=it follow-clock=true {line}")


def push_times(playing, first, end, shift=0, late=lambda time: time, numbered=False):
    """Pushes rows of a slow clock, each of which holds its true time."""
    for row in range(first, end, 5):
        times = shift + np.arange(row, row + 5) * TRUE_STEP
        playing.feed(times, pts=late(times[0]), offset=row if numbered else None)


def pts_errors(playing):
    return np.concatenate([p.pts + np.arange(len(p.values)) / p.rate - p.values[:, 0] for p in playing.parts])


@pytest.mark.parametrize("method", ["linear", "spline", "sinc", "first"])
def test_rows_keep_to_their_pts_across_a_change_of_rate(method, backend):
    playing = clock(f"ratio=1 method={method} backend={backend}")
    push_times(playing, 0, 5000)
    playing.set("rate", 50)
    push_times(playing, 5000, 10000)
    times, _ = playing.all_rows()
    assert playing.rates() == [100, 50]
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.0201
    assert times[-1] == pytest.approx(100.1, abs=0.03)
    assert np.nanmax(np.abs(pts_errors(playing)[100:-100])) < (0.012 if method == "first" else 0.002)


@pytest.mark.parametrize("method", ["linear", "sinc"])
@pytest.mark.parametrize("jump", [3, -2])
def test_a_jump_in_the_pts_starts_a_new_signal_at_its_first_row(jump, method):
    playing = clock(f"rate=100 method={method}")
    push_times(playing, 0, 3000)
    push_times(playing, 3000, 6000, jump)
    times, _ = playing.all_rows()
    assert len(times) == pytest.approx(6006, abs=2)
    assert (np.diff(times) > 0).all()
    assert sum(part.is_discont for part in playing.parts) == 2
    assert np.abs(pts_errors(playing)).max() < 0.01
    assert "row 3001: the PTS jumped" in playing.warnings


@pytest.mark.parametrize(
    "late",
    [lambda time: 30.6 if 30 < time < 30.6 else time, lambda time: 1e6 if 30 < time < 30.05 else time],
    ids=["a burst", "a garbled PTS"],
)
def test_late_buffers_make_no_break(late):
    playing = clock("rate=100 method=linear")
    push_times(playing, 0, 6000, late=late)
    playing.stop()
    assert playing.warnings == ""
    assert sum(part.is_discont for part in playing.parts) == 1
    assert np.abs(pts_errors(playing)).max() < 0.004


def test_a_few_lost_rows_are_made_up_by_the_trim():
    playing = clock("rate=100 method=linear")
    push_times(playing, 0, 6000)
    push_times(playing, 6002, 12002)
    playing.stop()
    assert sum(part.is_discont for part in playing.parts) == 1
    assert np.abs(pts_errors(playing)[-4000:]).max() < 0.002


@pytest.mark.parametrize("method", ["linear", "sinc"])
def test_rows_that_the_offsets_skip_are_a_gap(method):
    playing = clock(f"rate=100 method={method}")
    push_times(playing, 0, 3000, numbered=True)
    push_times(playing, 3200, 6000, numbered=True)
    times, values = playing.all_rows()
    assert np.diff(times) == pytest.approx(0.01)
    assert np.isnan(values).sum() == pytest.approx(201, abs=2)
    assert np.nanmax(np.abs(pts_errors(playing))) < 0.01


def test_the_drift_is_remembered_after_a_flush():
    playing = clock("rate=100 method=linear")
    push_times(playing, 0, 6000, numbered=True)
    playing.seek()
    push_times(playing, 0, 1000, numbered=True)
    playing.stop()
    assert np.abs(pts_errors(playing)).max() < 2e-5


def test_a_wrong_rate_is_told():
    playing = clock("rate=100 method=linear")
    for row in range(0, 12000, 5):
        playing.feed(np.full(5, row * 0.0101), pts=row * 0.0101)
    playing.stop()
    assert np.abs(pts_errors(playing)).max() < 0.3
    assert "is their rate right?" in playing.warnings


def test_rows_with_no_pts_are_resampled_as_they_are():
    playing = clock("rate=50 method=sinc")
    playing.feed(np.ones(1000))
    times, values = playing.all_rows()
    assert times == pytest.approx(np.arange(500) / 50)
    assert values == pytest.approx(1)
    assert "no buffer had a PTS" in playing.warnings


@pytest.mark.parametrize(("name", "kind"), [("S16LE", "i2"), ("S24_32LE", "i4")])
def test_integer_audio_keeps_its_format(name, kind):
    playing = Playing(
        AUDIO.format(name, 8000), f"sigresample name=it follow-clock=true ! audio/x-raw,format={name}"
    )
    for first in range(0, 8000, 800):
        playing.feed(np.full(800, -1234, kind), pts=first / 7996)
    _, values = playing.all_rows()
    assert values.dtype == kind
    assert set(values[:, 0]) == {-1234}


def test_stamped_rows_are_refused():
    done = launch("sigtestsrc stamped=true ! sigresample rate=100 follow-clock=true ! fakesink", status=1)
    assert "'follow-clock' is for regular rows or audio" in done.stderr
