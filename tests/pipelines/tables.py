"""Writes small tables, and reads the ones that the command prints."""

import csv
import io
from pathlib import Path

import numpy as np
from product import sig


def save(header, rows, name="in.csv"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return name


class Result:
    def __init__(self, line, **options):
        done = sig(f"{line} --style plain", **options)
        self.names, *self.rows = csv.reader(io.StringIO(done.stdout.decode()))
        self.notes = done.stderr

    def text(self, name):
        return [row[self.names.index(name)] for row in self.rows]

    def __getitem__(self, name):
        return np.array([float(cell or "nan") for cell in self.text(name)])


def assert_close(got, wanted, tolerance=1e-9):
    assert np.shape(got) == np.shape(wanted)
    np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance, equal_nan=True)
