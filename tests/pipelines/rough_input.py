"""Seeded damage to files, and the memory of a run."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from product import PATIENCE, finish, words


def damaged_copies(data: bytes, count: int, seed: int = 1) -> Iterator[bytes]:
    """Copies with a piece cut out, repeated or overwritten."""
    rng = random.Random(seed)
    for _ in range(count):
        copy = bytearray(data)
        at, size = rng.randrange(len(copy)), rng.choice([1, 1, 2, 4, 20])
        other = rng.randrange(len(copy))
        copy[at : at + size] = rng.choice(
            [b"", rng.randbytes(size), b"\xff" * size, b"9" * size, copy[other : other + size]]
        )
        yield bytes(copy)


def read_or_refuse(names: list[str]) -> None:
    """Converts all the files in one run. Each must give a result, or an error that names it."""
    done = subprocess.run(
        ["gst-sig", "convert", *names, "--output-format", "csv", "--compress", "none", "-o", "out/"],
        capture_output=True,
        timeout=PATIENCE,
    )
    notes = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1), notes
    assert "Sanitizer" not in notes
    for name in names:
        assert f"error: {name}: " in notes or any(Path("out").glob(name.split(".")[0] + ".*")), notes


def peak_mib(line: str) -> float:
    return int(finish(["time", "-f", "%M", "gst-sig", *words(line)]).stderr.split()[-1]) / 1024
