"""Times one short clip on the CPU, whole call, beside the package soxr and on checked output."""

import statistics
import timeit

import gst_sig
import numpy as np
import soxr


def tone(rate: int) -> np.ndarray:
    return np.sin(2 * np.pi * 997 * np.arange(3 * rate) / rate).astype("f4")


def main() -> None:
    clip = tone(48000)
    calls = [
        lambda: gst_sig.resample(clip, 48000, 16000, threads=1),
        lambda: soxr.resample(clip, 48000, 16000),
    ]
    for call, tolerance in zip(calls, (2e-6, 2e-3), strict=True):
        np.testing.assert_allclose(call()[300:-300], tone(16000)[300:-300], atol=tolerance)
    rounds = [[timeit.timeit(call, number=20) / 20 for call in calls] for _ in range(15)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"P5  a mono clip of 3 s, 48 to 16 kHz, one thread: {ours * 1e6:.0f} us;"
        f" soxr.resample {theirs * 1e6:.0f} us; {theirs / ours:.2f}× (must 1×, goal 2×)"
    )


if __name__ == "__main__":
    main()
