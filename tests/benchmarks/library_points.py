"""Times whole Python calls of knn on a GPU, each beside its peer and on checked output. Needs CuPy."""

import statistics
import time
from collections.abc import Callable

import cupy
import cupyx.scipy.spatial
import gst_sig
import numpy as np
from scipy.spatial import cKDTree

COUNT = 1_000_000
K = 4


def median_seconds(call: Callable[[], object], repeats: int = 7) -> float:
    seconds = []
    for _ in range(repeats + 1):
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        call()
        cupy.cuda.runtime.deviceSynchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def knn_with_build(name: str, reference: np.ndarray, queries: np.ndarray) -> None:
    points, asked = cupy.asarray(reference), cupy.asarray(queries)
    distances, indices = map(cupy.asnumpy, gst_sig.knn(asked, points, K))
    np.testing.assert_allclose(distances[::50], cKDTree(reference).query(queries[::50], K)[0], rtol=1e-6)
    true = np.linalg.norm(reference[indices].astype(float) - queries[:, None], axis=-1)
    np.testing.assert_allclose(distances, true, rtol=1e-6)

    ours = median_seconds(lambda: gst_sig.knn(asked, points, K))
    build = median_seconds(lambda: gst_sig.Index(points))
    theirs = median_seconds(lambda: cupyx.scipy.spatial.KDTree(points).query(asked, K), 3)
    print(
        f"P4  knn with the tree's build, 1M × 1M {name} in 3-D, K = {K}: {ours * 1e3:.2f} ms"
        f" (the build {build * 1e3:.2f}); CuPy's KDTree {theirs * 1e3:.1f} ms; {theirs / ours:.1f}×"
        " (must 2×, goal 6×)"
    )


def main() -> None:
    rng = np.random.default_rng(0)
    knn_with_build("uniform points of f32", *rng.random((2, COUNT, 3), np.float32))
    centres, sizes = rng.random((100, 3)), 10 ** rng.uniform(-4, -1, (100, 1))
    which = rng.integers(0, 100, (2, COUNT))
    knn_with_build(
        "clustered points of f64", *(centres[which] + sizes[which] * rng.normal(size=(2, COUNT, 3)))
    )


if __name__ == "__main__":
    main()
