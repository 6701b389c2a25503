"""Writes logs, reads results, and says what NumPy and SciPy make of a column."""

import csv
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

CURVES = {
    "previous": lambda x, y, at: y[np.searchsorted(x, at, "right") - 1],
    "nearest": lambda x, y, at: y[np.searchsorted((x[:-1] + x[1:]) / 2, at)],
    "linear": lambda x, y, at: np.interp(at, x, y),
    "spline": lambda x, y, at: CubicSpline(x, y, bc_type="natural")(at),
    "pchip": lambda x, y, at: PchipInterpolator(x, y)(at),
}
BINS = {"mean": np.mean, "sum": np.sum, "min": np.min, "max": np.max}


class Result:
    def __init__(self, done):
        self.text = done.stdout.decode()
        self.header, *self.rows = csv.reader(self.text.splitlines())
        self.summary = done.stderr
        self.warnings = "\n".join(line for line in done.stderr.splitlines() if line.startswith("warning:"))

    def cells(self, name):
        return [row[self.header.index(name)] for row in self.rows]

    def __getitem__(self, name):
        return np.array([float(cell or "nan") for cell in self.cells(name)])

    def values(self):
        return np.array([[float(cell or "nan") for cell in row] for row in self.rows])


def write(text, name="in.csv"):
    """Spaces end the lines."""
    Path(name).write_text(text.replace(" ", "\n") + "\n")


def save(columns, name="in.csv"):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    lines = [",".join(columns), *(",".join(map(str, row)).replace("nan", "") for row in rows)]
    Path(name).write_text("\n".join(lines) + "\n")


def assert_close(got, want):
    assert np.shape(got) == np.shape(want)
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-12 * np.nanmax(np.abs(want)))


def multiples(step, times):
    return np.arange(-(-times[0] // step) * step, times[-1] + 1, step)


def curve_of(method, x, y, at, max_gap=np.inf):
    """Missing cells are no knots, and each side of a gap is a signal of its own."""
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    want = np.full(len(at), np.nan)
    for part in np.split(np.arange(len(x)), np.flatnonzero(np.diff(x) > max_gap) + 1):
        inside = (at >= x[part[0]]) & (at <= x[part[-1]])
        want[inside] = CURVES[method](x[part], y[part], at[inside]) if len(part) > 1 else y[part]
    return want


def bins_of(method, times, values, step, label):
    labels = times // step * step if label == "start" else -(-times // step) * step
    grid = np.arange(labels[0], labels[-1] + 1, step)
    groups = (values[(labels == at) & ~np.isnan(values)] for at in grid)
    return grid, [BINS[method](group) if len(group) else np.nan for group in groups]
