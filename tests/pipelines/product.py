"""Runs the gst-sig and gst-launch-1.0 that are on the PATH."""

import shlex
import subprocess
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120  # Seconds after which a process counts as hung.


def words(line):
    return shlex.split(line) if isinstance(line, str) else list(line)


def finish(arguments, status=0, **options):
    """Runs a program to the exit status given. Its standard error comes back as text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": PATIENCE} | options
    done = subprocess.run(arguments, **options)
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode == status, done.stderr
    assert "CRITICAL" not in done.stderr
    return done


def sig(line, status=0, **options):
    return finish(["gst-sig", *words(line)], status, **options)


def launch(line, **options):
    return finish(["gst-launch-1.0", "-q", "-f", *words(line)], **options)


def shell(script, status=0, **options):
    return finish(["bash", "-euo", "pipefail", "-c", script], status, **options)


def error_of(line, status, **options):
    """The one error line of a run that fails."""
    lines = [text for text in sig(line, status, **options).stderr.splitlines() if text.startswith("error: ")]
    assert len(lines) == 1, lines
    return lines[0].removeprefix("error: ")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def names_in(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def table(data):
    """The numbers under the header of a CSV."""
    return np.loadtxt(data.decode().splitlines(), delimiter=",", skiprows=1, ndmin=2)
