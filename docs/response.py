"""Measures resamplers from their output: prints docs/response.md, and draws docs/response.svg.

Needs gst-sig on PATH, the plugin on GST_PLUGIN_PATH, libsoxr, and GStreamer's base plugins.
"""

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gi
import numpy as np
from matplotlib import pyplot, rcParams
from numpy.typing import NDArray
from scipy.signal import windows

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Samples = NDArray[Any]  # A column for each tone.
Resample = Callable[[Samples, int, int], Samples]

CASES = [(44100, 48000), (48000, 44100), (30000, 2500)]
QUALITIES = ["fast", "high", "best"]
TONES_AT_ONCE = 8  # The most channels that GStreamer has a default layout for.

HEAD = """\
# The response of sinc

Every figure here is measured from real output on the CPU backend. `docs/response.py` prints this page
and draws the picture; it needs NumPy, SciPy, matplotlib, libsoxr and GStreamer's base plugins.

```console
PATH=build/pipelines:$PATH GST_PLUGIN_PATH=build/elements /usr/bin/python3 docs/response.py > docs/response.md
```

![The gain of each quality from 48 to 44.1 kHz](response.svg)

## Swept tones

Full-scale tones of one second are stepped from 0 to the input's Nyquist rate, 0.25% of the lower Nyquist
rate apart near it. Each is fitted in the middle half of its output, in gain and phase.

- **Flat to**: the part of the lower Nyquist rate up to which every gain is within 0.01 dB.
- **Alias or image**: the strongest single tone that should not be there, for any input tone. Tones
  just above the lower Nyquist rate count too, where `audioresample`'s filter is still falling.
- **Residual**: the most that is left when the wanted tone is taken out, as the level of a tone of
  equal power. It holds aliases, images and rounding.
- **First of 1.0**: the first output for a constant input of 1.0.
"""


def gst_sig(quality: str, tones: Samples, source: int, target: int) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/in.npy", tones)
        flags = f"--input-rate {source} --rate {target} --quality {quality} --backend cpu --quiet"
        subprocess.run(
            ["gst-sig", "resample", "in.npy", "-o", "out.npy", *flags.split()], cwd=folder, check=True
        )
        return np.asarray(np.load(f"{folder}/out.npy"))


def audioresample(tones: Samples, source: int, target: int) -> Samples:
    line = (
        f"filesrc location=in.raw ! rawaudioparse pcm-format=f{8 * tones.itemsize}le sample-rate={source} "
        f"num-channels={tones.shape[1]} ! audioresample quality=10 ! audio/x-raw,rate={target} "
        "! filesink location=out.raw"
    )
    with tempfile.TemporaryDirectory() as folder:
        tones.tofile(f"{folder}/in.raw")
        subprocess.run(["gst-launch-1.0", "-q", *line.split()], cwd=folder, check=True)
        return np.fromfile(f"{folder}/out.raw", tones.dtype).reshape(-1, tones.shape[1])


class IoSpec(ctypes.Structure):
    _fields_ = (
        ("input", ctypes.c_int),
        ("output", ctypes.c_int),
        ("scale", ctypes.c_double),
        ("reserved", ctypes.c_void_p),
        ("flags", ctypes.c_ulong),
    )


class QualitySpec(ctypes.Structure):
    _fields_ = (("shape", ctypes.c_double * 4), ("reserved", ctypes.c_void_p), ("flags", ctypes.c_ulong))


SOXR_HQ, SOXR_VHQ = 4, 6


def soxr(recipe: int, tones: Samples, source: int, target: int) -> Samples:
    library = ctypes.CDLL("libsoxr.so.0")
    library.soxr_quality_spec.restype = QualitySpec
    library.soxr_oneshot.restype = ctypes.c_char_p
    kind = int(tones.itemsize == 8)
    out = np.zeros((len(tones) * target // source, tones.shape[1]), tones.dtype)
    error = library.soxr_oneshot(
        *(ctypes.c_double(source), ctypes.c_double(target), tones.shape[1]),
        *(ctypes.c_void_p(tones.ctypes.data), ctypes.c_size_t(len(tones)), None),
        *(ctypes.c_void_p(out.ctypes.data), ctypes.c_size_t(len(out)), None),
        ctypes.byref(IoSpec(kind, kind, 1, None, 0)),
        ctypes.byref(library.soxr_quality_spec(ctypes.c_ulong(recipe), ctypes.c_ulong(0))),
        None,
    )
    if error:
        raise SystemExit(f"error: soxr: {error.decode()}")
    return out


RESAMPLERS: list[tuple[str, str, Resample]] = [
    *((f"gst-sig {quality}", "f32", partial(gst_sig, quality)) for quality in QUALITIES),
    ("gst-sig best", "f64", partial(gst_sig, "best")),
    ("soxr HQ", "f32", partial(soxr, SOXR_HQ)),
    ("soxr VHQ", "f32", partial(soxr, SOXR_VHQ)),
    ("soxr VHQ", "f64", partial(soxr, SOXR_VHQ)),
    ("audioresample 10", "f32", audioresample),
]


@dataclass
class Response:
    """Levels in dB for each tone. A tone above the output's Nyquist rate has the gain of its alias."""

    parts: Samples  # The tones' frequencies, as parts of the lower Nyquist rate.
    gain: Samples
    spur: Samples
    residual: Samples
    first: float

    def flat_to(self) -> float:
        return float(self.parts[np.argmax(np.abs(self.gain) > 0.01) - 1])


def decibels(level: float) -> float:
    return float(20 * np.log10(level + 1e-300))


def levels(out: Samples, frequency: float, rate: int) -> tuple[float, float, float]:
    """The gain, strongest spur and residual of one tone."""
    rows = np.arange(rate // 4, 3 * rate // 4)
    rest = out[rows].astype("f8")
    gain = np.sqrt(2 * np.mean(rest**2))
    if frequency < rate / 2:
        angle = 2 * np.pi * (frequency * rows % rate) / rate
        basis = np.stack([np.cos(angle), np.sin(angle)], axis=1)
        weights = np.linalg.solve(basis.T @ basis, basis.T @ rest)
        gain, rest = np.hypot(*weights), rest - basis @ weights
    window = windows.flattop(len(rest))
    spur = 2 * np.abs(np.fft.rfft(rest * window)).max() / window.sum()
    residual = np.sqrt(2 * np.mean(rest**2))
    # Next to 0 and the Nyquist rate, a tone's peak adds to that of its mirror image.
    return decibels(gain), decibels(min(spur, residual)), decibels(residual)


def measure(resample: Resample, kind: str, source: int, target: int) -> Response:
    nyquist = min(source, target) / 2
    top = source / 2 / nyquist
    parts = np.concatenate([np.arange(8, 300, 12) / 400, np.arange(300, 440) / 400, np.linspace(1.1, 12, 60)])
    parts = parts[(parts < top * 0.999) & (parts != 1)]
    dtype = np.float32 if kind == "f32" else np.float64
    found = []
    for first in range(0, len(parts), TONES_AT_ONCE):
        # Eighths of a hertz keep the phase exact in a double.
        frequencies = np.round(parts[first : first + TONES_AT_ONCE] * nyquist * 8) / 8
        tones = np.cos(2 * np.pi * (np.outer(np.arange(source), frequencies) % source) / source)
        out = resample(tones.astype(dtype), source, target)
        found += [levels(out[:, i], frequency, target) for i, frequency in enumerate(frequencies)]
    gain, spur, residual = np.array(found).T
    constant = resample(np.ones((source, 3), dtype), source, target)
    return Response(parts, gain, spur, residual, float(constant[0, 0]))


def latency(quality: str, source: int, target: int) -> float:
    """What the element adds to the LATENCY query of a live pipeline, in milliseconds."""
    pipeline = Gst.parse_launch(
        f"audiotestsrc is-live=true ! audio/x-raw,format=F32LE,channels=1,rate={source} "
        f"! sigresample name=it backend=cpu method=sinc quality={quality} rate={target} ! fakesink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_state(Gst.CLOCK_TIME_NONE)
    element, after, before = pipeline.get_by_name("it"), Gst.Query.new_latency(), Gst.Query.new_latency()
    if not (element.get_static_pad("src").query(after) and element.get_static_pad("sink").peer_query(before)):
        raise SystemExit("error: the LATENCY query failed")
    pipeline.set_state(Gst.State.NULL)
    return float(after.parse_latency()[1] - before.parse_latency()[1]) / 1e6


def draw(responses: dict[str, Response], path: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "response", "font.size": 9})
    figure, (whole, top) = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for name, response in responses.items():
        for axes in (whole, top):
            axes.plot(100 * response.parts, response.gain, label=name, linewidth=1.2)
    whole.set(xlim=(75, 109), ylim=(-220, 10), title="The edge of the band, and aliases")
    top.set(xlim=(0, 100), ylim=(-0.02, 0.01), title="The flat band")
    for axes in (whole, top):
        axes.set(xlabel="Input tone, % of 22.05 kHz", ylabel="Gain, dB")
        axes.grid(alpha=0.3)
    whole.legend(loc="lower left")
    figure.savefig(path, metadata={"Date": None})


def name_of(source: int, target: int) -> str:
    return f"{source / 1000:g} to {target / 1000:g} kHz"


def main() -> None:
    print(HEAD)
    print("| Rates | Resampler | Type | Flat to | Alias or image, dB | Residual, dB | First of 1.0 |")
    print("|---|---|---|--:|--:|--:|--:|")
    drawn = {}
    for case in CASES:
        for name, kind, resample in RESAMPLERS:
            got = measure(resample, kind, *case)
            figures = (
                f"{got.flat_to():.2%} | {got.spur.max():.1f} | {got.residual.max():.1f} | {got.first:.6f}"
            )
            print(f"| {name_of(*case)} | {name} | {kind} | {figures} |")
            if case == (48000, 44100) and name.startswith("gst-sig"):
                drawn[f"{name.split()[1]}, {kind}"] = got
    draw(drawn, Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".svg"))

    Gst.init(None)
    print("\n## Latency\n\nWhat `sigresample` adds to the LATENCY query of a live mono F32 pipeline.\n")
    print("| Rates | " + " | ".join(QUALITIES) + " |\n|---|--:|--:|--:|")
    for case in CASES:
        cells = (f"{latency(quality, *case):.2f} ms" for quality in QUALITIES)
        print(f"| {name_of(*case)} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
