"""Sinc keeps its stated response at any magnitude, and in a quiet passage after a loud one.

With `pytest -s` it prints the levels.
"""

import gst_sig
import numpy as np
import pytest

STOP_BANDS = {"fast": -80, "high": -120, "best": -140}
FLAT_TO = {"fast": 0.80, "high": 0.91, "best": 0.95}
RATES = [(44100, 48000), (48000, 16000), (47999, 16000)]


def tones(frequencies, rows, rate):
    return np.cos(2 * np.pi * (np.outer(np.arange(rows), frequencies) % rate) / rate + 1)


def worst_error(place, quality, source, target, level_of, first):
    """In dB, over tones in and above the band, from the output time `first` to 0.4 s."""
    nyquist = min(source, target) / 2
    passed = np.round(nyquist * np.array([0.013, 0.4, 0.77, FLAT_TO[quality]]))
    stopped = np.round(np.linspace(nyquist + 1, source / 2 - 50, 4)) if target < source else []
    values = (
        tones([*passed, *stopped], source // 2, source) * level_of(np.arange(source // 2) / source)[:, None]
    )
    got = place.get(gst_sig.resample(place.put(values.astype("f4")), source, target, quality=quality))
    error = got.astype("f8") / level_of(np.array(first))
    error[:, : len(passed)] -= tones(passed, len(got), target)
    return 10 * np.log10(2 * np.mean(error[int(first * target) : int(0.4 * target)] ** 2, 0).max())


@pytest.mark.parametrize("quality", STOP_BANDS)
def test_the_response_holds(quality, place):
    signals = {
        "1e-20": (lambda t: np.full_like(t, 1e-20), 0.1),
        "1": (np.ones_like, 0.1),
        "1e20": (lambda t: np.full_like(t, 1e20), 0.1),
        "1e-6 after 1": (lambda t: np.where(t < 0.2, 1, 1e-6), 0.22),
    }
    levels = {
        name: max(worst_error(place, quality, *rates, *signal) for rates in RATES)
        for name, signal in signals.items()
    }
    print(
        quality,
        "GPU" if place.is_gpu else "CPU",
        {name: round(float(level), 1) for name, level in levels.items()},
    )
    assert max(levels.values()) < STOP_BANDS[quality]


@pytest.mark.parametrize(("source", "target"), RATES)
@pytest.mark.parametrize("level", [0, 0.3])
def test_a_constant_between_noise_is_exact(source, target, level, place, rng):
    values = rng.normal(size=(source // 2, 2)).astype("f4")
    values[source // 5 : source // 4] = level
    got = place.get(gst_sig.resample(place.put(values), source, target))
    assert (got[int(0.21 * target) : int(0.24 * target)] == np.float32(level)).all()
