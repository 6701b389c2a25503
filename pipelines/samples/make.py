"""Writes the synthetic samples beside this script."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent


def imu(rng: np.random.Generator) -> list[str]:
    """A swaying gyroscope and accelerometer: 1.5 s near 200 Hz, with up to 0.4 ms of jitter."""
    rows = 301
    offsets = np.arange(rows) * 5_000_000 + rng.integers(-400_000, 400_000, rows)
    phases = 2 * np.pi * np.outer(offsets / 1e9, [1.1, 0.7, 2.3, 1.7, 0.9, 3.1]) + np.arange(6)
    values = np.sin(phases) * [0.8, 0.5, 0.3, 1.5, 1.0, 0.6] + [0, 0, 0, 0, 0, 9.81]
    values += rng.normal(0, 0.01, values.shape)
    times = 1_750_000_000 * 10**9 + offsets
    lines = [f"{time}," + ",".join(f"{v:.4f}" for v in row) for time, row in zip(times, values, strict=True)]
    return ["time_ns,gyro_x,gyro_y,gyro_z,accel_x,accel_y,accel_z", *lines]


def pose(rng: np.random.Generator) -> list[str]:
    """A tracker that sees the same body near 30 Hz, from a little later on, and writes dates."""
    offsets = 200 + np.arange(45) * 100 // 3 + rng.integers(-2, 3, 45)
    dates = np.datetime64(1_750_000_000, "s") + offsets.astype("timedelta64[ms]")
    turn = 0.9 * offsets / 1e3
    level = np.zeros_like(turn)
    values = np.column_stack([np.cos(turn), np.sin(turn), np.cos(turn / 2), level, level, np.sin(turn / 2)])
    lines = [f"{date}Z," + ",".join(f"{v:.4f}" for v in row) for date, row in zip(dates, values, strict=True)]
    return ["time,x,y,qw,qx,qy,qz", *lines]


def sensor(rng: np.random.Generator) -> list[str]:
    """A swinging mass, logged at uneven times near 10 Hz, with a dropout."""
    times = np.cumsum(rng.integers(60, 140, 80)) / 1e3
    times = times[(times < 4.2) | (times > 5.3)]
    swing = np.exp(-times / 6) * np.sin(2 * np.pi * 1.4 * times)
    return ["time,swing", *(f"{time:.3f},{value:.4f}" for time, value in zip(times, swing, strict=True))]


def spectra(rng: np.random.Generator) -> list[str]:
    """Three absorption bands, on wavelengths that are unevenly spaced as a spectrometer's are."""
    pixels = np.linspace(0, 1, 128)
    wavelengths = np.round(900 + 800 * (1.1 * pixels - 0.1 * pixels**2), 2)
    bands = np.exp(-(((wavelengths - np.array([[970], [1200], [1450]])) / np.array([[30], [45], [60]])) ** 2))
    values = 0.1 + rng.uniform(0.1, 0.9, (12, 3)) @ bands + rng.normal(0, 0.001, (12, 128))
    lines = [f"leaf-{n:02}," + ",".join(f"{v:.4f}" for v in row) for n, row in enumerate(values, 1)]
    return ["sample," + ",".join(f"{w:g}" for w in wavelengths), *lines]


def sheet() -> NDArray[np.float64]:
    """12 by 12 points on a gentle hill."""
    x, y = 1.1 * np.indices((12, 12)).reshape(2, -1) / 11
    return np.column_stack([x, y, 0.2 * np.sin(np.pi * x / 1.1) * np.sin(np.pi * y / 1.1)])


def cloud(rng: np.random.Generator) -> list[str]:
    """The sheet as a mesh of squares, with a brightness for each vertex."""
    vertices = [f"{x:.4g} {y:.4g} {round(z, 4):g} {rng.integers(256)}" for x, y, z in sheet()]
    faces = [f"4 {i} {i + 12} {i + 13} {i + 1}" for i in range(132) if i % 12 < 11]
    header = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
    header += [*(f"property float {axis}" for axis in "xyz"), "property uchar intensity"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    return header + vertices + faces


def graph(_: np.random.Generator) -> list[str]:
    """Nine nodes that twist the sheet about the x axis, and lift it, the more the further along they lie."""
    lines = ["x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz"]
    for x, y, z in sheet().reshape(12, 12, 3)[::5, ::5].reshape(-1, 3):
        cos, sin = np.cos(0.5 * x), np.sin(0.5 * x)
        row = [x, y, z, 1, 0, 0, 0, cos, -sin, 0, sin, cos, 0, 0, 0.3 * x]
        lines.append(",".join(f"{round(v, 6) + 0:g}" for v in row))
    return lines


if __name__ == "__main__":
    for make in (imu, pose, sensor, spectra, cloud, graph):
        name = make.__name__ + (".ply" if make is cloud else ".csv")
        (HERE / name).write_text("\n".join(make(np.random.default_rng(1))) + "\n")
