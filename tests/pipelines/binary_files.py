"""What the tests of MCAP and EDF share."""

import csv
import io
import random
import subprocess
from pathlib import Path

import numpy as np
from product import PATIENCE, finish, sig, words


class Printed:
    """The table that a command prints, and its warnings."""

    def __init__(self, line, **options):
        done = sig(line + " --style plain", **options)
        self.names, *self.rows = csv.reader(io.StringIO(done.stdout.decode()))
        self.warnings = "\n".join(text for text in done.stderr.splitlines() if text.startswith("warning:"))

    def text(self, name):
        return [row[self.names.index(name)] for row in self.rows]

    def __getitem__(self, name):
        return np.array([float(cell or "nan") for cell in self.text(name)])


def peak_kilobytes(line):
    finish(["time", "-f", "%M", "-o", "peak.txt", "gst-sig", *words(line)])
    return int(Path("peak.txt").read_text())


def check_damaged_copies(data, name, line, copies):
    """Each copy must be read, or refused with an error."""
    rng = random.Random(len(data))
    for copy in range(copies):
        damaged = bytearray(data)
        for _ in range(rng.choice([1, 1, 3])):
            at = rng.randrange(len(damaged))
            new = rng.choice([b"\0", b"\xff", b"\xff" * 4, b"9", b"-", b" ", bytes([rng.randrange(256)])])
            damaged[at : at + len(new)] = new
        Path(name).write_bytes(damaged[: rng.randrange(len(damaged))] if copy % 5 == 4 else damaged)
        done = subprocess.run(["gst-sig", *words(line)], capture_output=True, timeout=PATIENCE)
        said = done.stderr.decode(errors="replace")
        assert done.returncode == 0 or (done.returncode == 1 and "error: " in said), (copy, said)
        assert not any(word in said for word in ["CRITICAL", "Sanitizer", "runtime error"]), (copy, said)
