"""Measures `follow-clock` on a tone from a drifting clock. Run it to print the table in docs/changes.md."""

from dataclasses import dataclass

import numpy as np
from playing import AUDIO, Playing

RATE = 8000
HERTZ = 1000


def follow(ppm, jitter, seconds, block=80, seed=0, line="", rate=RATE):
    """Plays a tone whose true rate is `ppm` off, with Gaussian jitter in the PTS. Returns the output."""
    true_rate = RATE * (1 + ppm * 1e-6)
    random = np.random.default_rng(seed)
    line = f"sigresample name=it follow-clock=true {line} ! audio/x-raw,rate={rate}"
    playing = Playing(AUDIO.format("F32LE", RATE), line)
    values = np.sin(2 * np.pi * HERTZ * np.arange(seconds * RATE) / true_rate).astype("f4")
    for first in range(0, len(values), block):
        playing.feed(values[first : first + block], pts=1 + first / true_rate + random.normal(0, jitter))
    times, values = playing.all_rows()
    assert playing.warnings == ""
    return times - 1, values[:, 0].astype("f8")


def noise(values, rate=RATE):
    """In dB: what is left when the sine of the best frequency, phase and amplitude is taken away."""
    times = (np.arange(len(values)) - len(values) / 2) / rate
    analytic = np.convolve(values * np.exp(-2j * np.pi * HERTZ * times), np.ones(rate // HERTZ), "valid")
    omega = 2 * np.pi * HERTZ + np.polyfit(times[: len(analytic)], np.unwrap(np.angle(analytic)), 1)[0]
    for _ in range(3):
        basis = np.c_[np.cos(omega * times), np.sin(omega * times)]
        a, b, c, d = np.linalg.lstsq(np.c_[basis, basis * times[:, None]], values, rcond=None)[0]
        omega += (b * c - a * d) / (a * a + b * b)
    basis = np.c_[np.cos(omega * times), np.sin(omega * times)]
    left = values - basis @ np.linalg.lstsq(basis, values, rcond=None)[0]
    return 10 * np.log10(np.mean(left**2) / np.mean(values**2))


def errors(times, values, rate=RATE):
    """For each sample, in seconds: its PTS less the true time of its phase in the tone."""
    turned = np.convolve(values * np.exp(-2j * np.pi * HERTZ * times), np.ones(rate // HERTZ), "valid")
    phase = np.unwrap(np.angle(turned))
    # The first sample has the phase 0, so its error is its PTS.
    return times[0] - (phase - phase[rate // 100]) / (2 * np.pi * HERTZ)


@dataclass
class Figures:
    error: float  # The worst of the whole run, in seconds.
    settled: int  # The second after which every second's noise is 100 dB down.
    worst_second: float  # The noise of the worst second after the first minute.
    second_minute: float  # The noise of that minute, against one sine.


def measure(times, values, rate=RATE):
    seconds = np.array(
        [noise(values[i * rate : (i + 1) * rate], rate) for i in range(len(values) // rate - 1)]
    )
    return Figures(
        np.abs(errors(times, values, rate)[:-rate]).max(),
        int(np.flatnonzero(np.r_[0, seconds] > -100)[-1]),
        seconds[60:].max(),
        noise(values[60 * rate : 120 * rate], rate),
    )


def main():
    print("| Buffers | Jitter | Worst error | Settled after | Worst second after 60 s | Second minute |")
    print("|---|---|---|---|---|---|")
    for block, jitter in [(80, 0), (80, 2e-3), (800, 2e-3)]:
        runs = [measure(*follow([1000, -1000][seed % 2], jitter, 300, block, seed)) for seed in range(6)]
        error, settled, second, minute = np.max([list(vars(run).values()) for run in runs], axis=0)
        print(
            f"| {block * 1000 // RATE} ms | {jitter * 1e3:g} ms | {error * 1e3:.1f} ms | {settled:.0f} s "
            f"| {second:.0f} dB | {minute:.0f} dB |".replace("-", "−")
        )


if __name__ == "__main__":
    main()
