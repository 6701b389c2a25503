"""Times the mean of each second, from Parquet to Parquet, beside polars and DuckDB, and checks the results.

    python formats_parquet.py [ROWS [RUNS]]

It needs gst-sig on the PATH, and a Python with numpy, pyarrow, polars and duckdb. The input takes 60 bytes
a row in TMPDIR. gst-sig is timed as a whole command, and the peers without Python's start and their import.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

NAMES = [f"v{i}" for i in range(6)]
COMMAND = ["gst-sig", "resample", "in.parquet", "--every", "1s", "--method", "mean", "--quiet", "-o"]


def write_input(rows: int) -> None:
    """Rows at about 1 kHz, with jitter in their timestamps, saved with pyarrow's defaults."""
    rng = np.random.default_rng(1)
    schema = pa.schema({"time": pa.timestamp("ns")} | dict.fromkeys(NAMES, pa.float64()))
    with pq.ParquetWriter("in.parquet", schema) as file:
        for first in range(0, rows, 1 << 20):
            numbers = np.arange(first, min(first + (1 << 20), rows))
            ticks = 1_770_000_000 * 10**9 + numbers * 10**6 + rng.integers(0, 200_000, len(numbers))
            file.write_table(pa.table([ticks, *rng.normal(size=(len(NAMES), len(numbers)))], schema=schema))


def with_gst_sig(result: str) -> None:
    subprocess.run([*COMMAND, result], check=True)


def with_polars_windows(result: str) -> None:
    frame = pl.scan_parquet("in.parquet").set_sorted("time")
    frame.group_by_dynamic("time", every="1s").agg(pl.col(NAMES).mean()).sink_parquet(result)


def with_polars_groups(result: str) -> None:
    groups = pl.scan_parquet("in.parquet").group_by(pl.col("time").dt.truncate("1s"))
    groups.agg(pl.col(NAMES).mean()).sort("time").sink_parquet(result)


def with_duckdb(result: str) -> None:
    means = ", ".join(f"avg({name}) AS {name}" for name in NAMES)
    query = f"SELECT date_trunc('second', time) AS time, {means} FROM 'in.parquet' GROUP BY 1 ORDER BY 1"
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(f"COPY ({query}) TO '{result}'")


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(job: Callable[[str], None]) -> tuple[float, float]:
    """Returns the elapsed time and the CPU time."""
    start, cpu_start = time.perf_counter(), cpu_seconds()
    job(f"{job.__name__}.parquet")
    return time.perf_counter() - start, cpu_seconds() - cpu_start


def peak_mebibytes() -> float:
    """Adds up the peaks of gst-sig and its helper programs, so that the memory they share counts twice."""
    peaks: dict[str, int] = {}
    with subprocess.Popen([*COMMAND, "measured.parquet"]) as command:
        while command.poll() is None:
            try:
                tasks = Path(f"/proc/{command.pid}/task").glob("*/children")
                for process in [
                    str(command.pid),
                    *(child for task in tasks for child in task.read_text().split()),
                ]:
                    peaks[process] = int(
                        Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]
                    )
            except (OSError, IndexError):
                pass  # A process has just ended.
            time.sleep(0.01)
    return sum(peaks.values()) / 1024


def main(rows: int = 30_000_000, runs: int = 3) -> None:
    write_input(rows)
    jobs = [with_gst_sig, with_polars_windows, with_polars_groups, with_duckdb]
    times = [[timed(job) for job in jobs] for _ in range(runs)]
    ours = pl.read_parquet("with_gst_sig.parquet")
    medians = []
    for job, taken in zip(jobs, zip(*times, strict=True), strict=True):
        theirs = pl.read_parquet(f"{job.__name__}.parquet")
        assert ours["time"].equals(theirs["time"].dt.cast_time_unit("ns"))
        np.testing.assert_allclose(ours[NAMES].to_numpy(), theirs[NAMES].to_numpy(), rtol=0, atol=1e-12)
        medians.append([statistics.median(seconds) for seconds in zip(*taken, strict=True)])
        print("{}: {:.2f} s, and {:.2f} s of CPU".format(job.__name__.removeprefix("with_"), *medians[-1]))
    elapsed, cpu = np.min(medians[1:], axis=0) / medians[0]
    print(
        f"{rows} rows: {elapsed:.2f}x the fastest peer, {cpu:.2f}x by CPU time, in {peak_mebibytes():.0f} MiB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*(int(float(word)) for word in sys.argv[1:]))
