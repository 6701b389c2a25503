"""Resamples an array larger than a LocalCluster's memory while a worker is killed, beside one call.

cluster.py FOLDER [GIB]: writes the array, of 3 GiB by default, to FOLDER. The workers have 1.5 GiB in all.
"""

import hashlib
import os
import signal
import sys
from pathlib import Path

import dask
import dask.array
import distributed
import gst_sig
import numpy as np

COLUMNS, CHUNK = 16, 250_000


def load(path, number, is_fatal):
    marker = path.with_suffix(".killed")
    if is_fatal and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return np.fromfile(path, "f4", CHUNK * COLUMNS, offset=number * CHUNK * COLUMNS * 4).reshape(
        CHUNK, COLUMNS
    )


def digest(values):
    return hashlib.sha256(np.ascontiguousarray(values)).hexdigest()


def main(folder, gib=3.0):
    path = Path(folder) / "cluster.f32"
    count = int(float(gib) * 2**30 / (CHUNK * COLUMNS * 4))
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(count):
            chunk = rng.random((CHUNK, COLUMNS), "f4")
            chunk[rng.integers(CHUNK, size=20), 3] = np.nan
            chunk.tofile(file)

    chunks = [
        dask.array.from_delayed(dask.delayed(load)(path, n, n == count // 3), (CHUNK, COLUMNS), "f4")
        for n in range(count)
    ]
    with dask.config.set({"array.chunk-size": "16MiB"}):
        result = gst_sig.resample(dask.array.concatenate(chunks), 44100, 16000, threads=1)
    cluster = distributed.LocalCluster(3, threads_per_worker=1, memory_limit="512MiB", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        digests = client.compute([dask.delayed(digest)(piece) for piece in result.to_delayed().ravel()])
        got = client.gather(digests)

    whole = gst_sig.resample(np.memmap(path, "f4", "r").reshape(-1, COLUMNS), 44100, 16000)
    path.unlink()
    path.with_suffix(".killed").unlink()
    assert got == [digest(piece) for piece in np.split(whole, np.cumsum(result.chunks[0])[:-1])]
    print(f"{len(got)} pieces have the bits of one call, though a worker was killed")


if __name__ == "__main__":
    main(*sys.argv[1:])
