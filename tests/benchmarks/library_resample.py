"""Times whole calls of gst_sig.resample() on a GPU beside torchaudio, and prints a line for each workload."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial

import gst_sig
import torch
import torchaudio


def median_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    return statistics.median([once() for _ in range(13)][2:])


def tones(clips: int, seconds: int, rate: int) -> torch.Tensor:
    """A tone for each clip, all within the pass band at 16 kHz."""
    hertz = torch.linspace(100, 7000, clips, device="cuda", dtype=torch.float64)[:, None]
    times = torch.arange(seconds * rate, device="cuda", dtype=torch.float64) / rate
    return torch.sin(2 * math.pi * hertz * times + 1).float()


def clips_to_16_khz() -> None:
    clips, wanted = tones(512, 10, 44100), tones(512, 10, 16000)
    peer = torchaudio.transforms.Resample(
        44100, 16000, lowpass_filter_width=64, rolloff=0.95, resampling_method="sinc_interp_kaiser"
    ).cuda()
    calls = [lambda: gst_sig.resample(clips, 44100, 16000, axis=-1), lambda: peer(clips)]
    errors = [float((call() - wanted)[:, 500:-500].abs().max()) for call in calls]
    if not errors[0] <= min(errors[1], 3e-6):
        raise SystemExit(f"P3: the result is off by {errors[0]:.1e}, and torchaudio's by {errors[1]:.1e}")
    ours, theirs = (clips.numel() / median_seconds(call) / 1e9 for call in calls)
    targets = (f"{target}x {'met' if ours >= target * theirs else 'missed'}" for target in (8, 15))
    print(
        f"| P3 | 512 clips of 10 s, 44.1 to 16 kHz, time last | {ours:.1f} Ginput/s "
        f"| torchaudio {theirs:.1f} | {ours / theirs:.1f}x | {' | '.join(targets)} |"
    )


def clock_drift(clips: int, seconds: int) -> None:
    """A ratio whose weights never repeat, beside the common ratio next to it."""
    values = tones(clips, seconds, 44100)
    error = (gst_sig.resample(values, 44100, 48001, axis=-1) - tones(clips, seconds, 48001))[:, 500:-500]
    if not float(error.abs().max()) <= 3e-6:
        raise SystemExit(f"drift: the result is off by {error.abs().max():.1e}")
    drifting, common = (
        values.numel() / median_seconds(partial(gst_sig.resample, values, 44100, rate, axis=-1)) / 1e9
        for rate in (48001, 48000)
    )
    print(
        f"| G5 | {clips} clips of {seconds} s, 44100 to 48001 Hz | {drifting:.1f} Ginput/s "
        f"| to 48000 Hz {common:.1f} | {drifting / common:.0%} | | |"
    )


if __name__ == "__main__":
    clips_to_16_khz()
    for shape in [(1, 10), (1, 3000), (32, 100), (64, 50), (512, 10)]:
        clock_drift(*shape)
