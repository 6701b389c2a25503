"""align --offset-from finds the offset between files from the motion that they saw."""

import re
import resource

import numpy as np
import pytest
from logs import Result, save
from product import error_of, finish, sig
from scipy.interpolate import CubicSpline
from scipy.io import wavfile

FROM = "--offset-from 1=x --offset-from 2=y"


def motion(seed=0, step=0.2, seconds=100):
    knots = np.arange(-10, seconds + 10, step)
    return CubicSpline(knots, np.random.default_rng(seed).normal(size=len(knots)))


def noise(times, seed=9):
    return np.random.default_rng(seed).normal(size=len(times))


def offsets(line):
    found = re.findall(r": offset (\S+)s,", sig(f"align {line} -o out.csv").stderr)
    return [float(text) for text in found]


def record(signal, a, b, late, change=lambda times, values: values):
    """The clock of b.csv is `late` seconds ahead."""
    save({"t": a.round(6), "x": signal(a)}, "a.csv")
    save({"t": (b + late).round(6), "y": change(b, signal(b))}, "b.csv")


SLOW = np.arange(0, 40, 0.04) + 0.013
FAST = np.arange(0, 40, 0.005)
CHANGES = {
    "scale and bias": lambda t, v: 57 * v + 3e4,
    "sign": lambda t, v: -1e-9 * v,
    "noise": lambda t, v: v + 0.2 * noise(t),
    "drift": lambda t, v: v + 0.5 * t + 0.02 * noise(t).cumsum(),
    "gaps": lambda t, v: np.where((t % 10 < 3) | (noise(t) > 1), np.nan, v),
    "whole numbers": lambda t, v: (10 * v).round(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_offset_is_found_to_a_fraction_of_a_step(change):
    record(motion(), FAST, SLOW, 0.137, CHANGES[change])
    assert offsets(f"a.csv b.csv {FROM}") == [pytest.approx(-0.137, abs=0.004)]


@pytest.mark.parametrize("late", [-7.7777, 5 * 3600.001, 1_760_000_000.4321])
def test_the_offset_is_applied_whatever_its_size(late):
    record(motion(), FAST, SLOW, late)
    got = Result(sig(f"align a.csv b.csv {FROM} --method spline"))
    assert len(got.rows) > 7900
    assert np.abs(got["x"] - got["y"])[50:-50].max() < 0.01


@pytest.mark.parametrize(("a", "b"), [((0, 60), (45, 100)), ((45, 100), (0, 60)), ((0, 100), (70, 78))])
def test_files_may_overlap_in_part(a, b):
    jitter = np.random.default_rng(1).uniform(0, 0.015, 10_000)
    times = np.arange(*b, 0.02)
    record(motion(), np.arange(*a, 0.01), times + jitter[: len(times)], 3)
    assert offsets(f"a.csv b.csv {FROM}") == [pytest.approx(-3, abs=0.002)]


@pytest.mark.parametrize("taps", [[11.0], [11.0, 29.0]])
def test_taps_in_quiet_files_are_enough(taps):
    def tapped(t):
        return sum(np.exp(-(((t - tap) / 0.1) ** 2)) for tap in taps) + 0.01 * noise(t, len(t))

    record(tapped, FAST, SLOW, 2.5)
    assert offsets(f"a.csv b.csv {FROM}") == [pytest.approx(-2.5, abs=0.004)]


def test_a_third_input_may_match_only_the_second():
    record(motion(), np.arange(0, 40, 0.01), np.arange(20, 80, 0.02), 100)
    times = np.arange(60, 100, 0.05)
    save({"t": times - 9, "z": motion()(times)}, "c.csv")
    found = offsets(f"a.csv b.csv c.csv {FROM} --offset-from 3=z --time-offset 1=1s --span all --rate 10")
    assert found == pytest.approx([-99, 10], abs=0.002)


def test_several_columns_count_by_their_length_and_need_not_be_selected():
    x, y = motion(1), motion(2)
    save({"t": FAST, "u": x(FAST), "v": y(FAST), "w": FAST}, "a.csv")
    save({"t": SLOW + 1, "u": x(SLOW) + y(SLOW), "v": x(SLOW) - y(SLOW), "w": SLOW}, "b.csv")
    got = Result(sig("align a.csv b.csv --offset-from u,v --select w"))
    assert got.header == ["t", "a.w", "b.w"]
    assert np.abs(got["a.w"] - got["b.w"]).max() < 0.004


def tones(*speeds):
    return lambda t: sum(np.sin(speed * (t + 9)) for speed in speeds)


@pytest.mark.parametrize("speeds", [(0.77, 2.1, 5.3), (1.95, 4.59, 8.61)])
@pytest.mark.parametrize("level", [0, 0.02])
def test_a_few_tones_that_do_not_repeat_are_enough(speeds, level):
    record(tones(*speeds), FAST[:6000], SLOW[:750], 0.4321, lambda t, v: v + level * noise(t))
    assert offsets(f"a.csv b.csv {FROM}") == [pytest.approx(-0.4321, abs=0.004)]


@pytest.mark.parametrize("speed", [2, 6, 2 * np.pi, 12.9, 19])
def test_a_pure_tone_repeats(speed):
    record(lambda t: np.sin(speed * t), np.arange(3000) / 100, np.arange(900) / 30, 0.4321)
    assert "equally well" in error_of(f"align a.csv b.csv {FROM}", 1)


@pytest.mark.parametrize("seed", range(8))
def test_unrelated_tones_do_not_match(seed):
    ours, theirs = np.random.default_rng(seed).uniform(0.5, 9, (2, 2 + seed % 2))
    record(tones(*ours), FAST, SLOW, 0, lambda t, _: tones(*theirs)(t))
    assert "no clear match" in error_of(f"align a.csv b.csv {FROM}", 1)


UNCLEAR = {
    "may be chance": [
        lambda t: noise(t, len(t)),
        lambda t: noise(t, len(t)).cumsum(),
        lambda t: np.random.default_rng(len(t)).standard_t(2, len(t)),
    ],
    "no clear match": [lambda t: motion(len(t), 2)(t), lambda t: np.sin(4 * t)],
    "no motion": [lambda t: 0 * t + 0.1, lambda t: 3 * t],
    "equally well": [
        lambda t: np.sign(np.sin(t * 2)) + 0.1 * noise(t, len(t)),
        lambda t: motion()(t % 5.03),
    ],
}


@pytest.mark.parametrize(("why", "signal"), [(why, each) for why in UNCLEAR for each in UNCLEAR[why]])
def test_no_clear_match_is_an_error(why, signal):
    record(signal, FAST, SLOW, 0.137)
    assert why in error_of(f"align a.csv b.csv {FROM}", 1)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("a.csv b.csv --offset-from 1=x", 2, "two or more inputs"),
        (f"a.csv b.csv {FROM} --offset-from 3=z", 2, "input 3"),
        (f"a.csv - {FROM}", 2, "standard input: --offset-from reads its input twice"),
        ("a.csv b.csv --offset-from x", 1, "b.csv: --offset-from"),
        ("a.csv b.csv --offset-from t", 1, "a.csv: --offset-from: 't' names no column of numbers"),
        (f"a.csv b.csv {FROM} --time-offset 2=1s --strict", 1, "replaces its --time-offset"),
    ],
)
def test_wrong_flags_are_named(line, status, words):
    record(motion(), SLOW, SLOW, 0)
    assert words in error_of(f"align {line}", status, input=b"")


@pytest.mark.measures_memory
def test_long_sound_with_no_low_tones_is_matched_in_bounded_memory():
    sound = np.diff(np.random.default_rng(5).normal(size=3_000_000), 4).astype("f4")
    wavfile.write("a.wav", 8000, sound)
    wavfile.write("b.wav", 8000, sound[123_457:])
    line = ["gst-sig", "align", "a.wav", "b.wav", "--offset-from", "#1", "--print-pipeline"]
    done = finish(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (150 << 20,) * 2))
    (found,) = re.findall(r"sink_1::time-offset=(\S+)s", done.stdout.decode())
    assert float(found) * 8000 == pytest.approx(123_457, abs=0.1)
