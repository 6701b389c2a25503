"""Times gst_sig.tables on frames in memory beside polars, and checks that their results agree.

Run it with a Python that has gst_sig and polars. Both use all cores, unless POLARS_MAX_THREADS limits them.
"""

import statistics
import time
from collections.abc import Callable, Iterator

import gst_sig
import numpy as np
import polars as pl

ROWS = 3_000_000
COLUMNS = 6
RUNS = 9


def sensor(prefix: str, seed: int) -> pl.DataFrame:
    """Rows at about 1 kHz, with jitter in their timestamps."""
    rng = np.random.default_rng(seed)
    ticks = 1_770_000_000 * 10**9 + np.arange(ROWS) * 10**6 + rng.integers(0, 200_000, ROWS)
    columns = {f"{prefix}{i}": rng.normal(size=ROWS) for i in range(COLUMNS)}
    return pl.DataFrame({"time": ticks.view("M8[ns]"), **columns}).set_sorted("time")


def compare(
    name: str, ours: Callable[[], pl.DataFrame], peer_name: str, peers: list[Callable[[], pl.DataFrame]]
) -> str:
    """The calls take turns. The peer's time is that of its fastest way."""
    got, want = ours(), peers[0]()
    assert got.schema == want.schema
    # Before the second table starts and after it ends, align gives no row.
    want = want.filter(pl.col("time").is_between(got["time"][0], got["time"][-1]))
    assert len(got) >= ROWS // 1000
    assert got["time"].equals(want["time"])
    np.testing.assert_allclose(got.drop("time").to_numpy(), want.drop("time").to_numpy(), rtol=0, atol=1e-12)
    del got, want
    seconds: list[list[float]] = [[] for _ in range(1 + len(peers))]
    for _ in range(RUNS):
        for call, taken in zip([ours, *peers], seconds, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    own, *others = map(statistics.median, seconds)
    return (
        f"{name}: {own * 1e3:.1f} ms; polars {peer_name} {min(others) * 1e3:.1f} ms; {min(others) / own:.2f}x"
    )


def rows() -> Iterator[str]:
    first, second = sensor("a", 1), sensor("b", 2)
    threads = pl.thread_pool_size()
    means = pl.exclude("time").mean()
    yield compare(
        f"frame of 3M x 6, mean of each second, {threads} threads",
        lambda: gst_sig.tables.resample(first, every="1s", method="mean", threads=threads),
        "group_by_dynamic",
        [
            lambda: first.group_by_dynamic("time", every="1s").agg(means),
            lambda: first.lazy().group_by_dynamic("time", every="1s").agg(means).collect(engine="streaming"),
        ],
    )
    yield compare(
        f"two frames of 3M x 6, align with previous, {threads} threads",
        lambda: gst_sig.tables.align([first, second], method="previous", threads=threads),
        "join_asof",
        [
            lambda: first.join_asof(second, on="time", check_sortedness=False),
            lambda: (
                first.lazy()
                .join_asof(second.lazy(), on="time", check_sortedness=False)
                .collect(engine="streaming")
            ),
        ],
    )


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
