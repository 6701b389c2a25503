"""Dask arrays give the bits of one call."""

import subprocess
import sys
import warnings
from pathlib import Path

import gst_sig
import numpy as np
import pytest

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


@pytest.fixture(autouse=True)
def _arrays_count_as_large(_unexpected_warnings_fail):
    warnings.simplefilter("ignore", gst_sig.DataWarning)
    with dask.config.set({"array.chunk-size": "64KiB", "scheduler": "synchronous"}):
        yield


def with_gaps(rng, shape, dtype="f4"):
    """Scattered holes, long gaps, a column that starts late and one that has no value."""
    values = rng.normal(size=shape).astype(dtype)
    values[:, :3][rng.random((shape[0], 3)) < 0.03] = np.nan
    for first in rng.integers(500, shape[0], 12):
        values[first : first + rng.choice([9, 10, 11, 300]), 1] = np.nan
    values[9000:31000, 2] = values[: shape[0] // 2, 3] = values[:, 4] = np.nan
    return values


def chunked(values, rng):
    edges = np.unique([0, len(values), *rng.integers(0, len(values), 25)])
    return da.from_array(values, chunks=(tuple(np.diff(edges)), 4))


def check(values, lazy, *rates, in_pieces=True, **options):
    got = gst_sig.resample(lazy, *rates, **options)
    wanted = gst_sig.resample(values, *rates, **options)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    assert (got.numblocks[options.get("axis", 0)] > 1) == in_pieces
    np.testing.assert_array_equal(got.compute(), wanted, strict=True)


@pytest.mark.parametrize(
    "method",
    [
        "sinc",
        "linear",
        "spline",
        "pchip",
        "makima",
        "nearest",
        "smooth",
        "mean",
        "median",
        "first",
        "average",
    ],
)
@pytest.mark.parametrize("rate", [160, 700.1])
def test_pieces_of_a_long_axis(method, rate, rng):
    values = with_gaps(rng, (300_000 if method == "sinc" else 60_000, 6), rng.choice(["f4", "f8"]))
    check(values, chunked(values, rng), 441, rate, method=method)


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 40},
        {"rate": 147, "quality": "best"},
        {"rate": 441},
        {"rate": 441, "origin": "0.001"},
        {"rate": 100, "max_gap": "20ms", "start": 10.001, "end": 400},
        {"rate": 100, "max_gap": "40ms", "method": "previous", "origin": "0.003"},
        {"rate": 7, "method": "average", "label": "end", "output_type": "f64"},
    ],
    ids=str,
)
def test_pieces_with_options(options, rng):
    values = with_gaps(rng, (600_000, 6))
    check(values, chunked(values, rng), 441, **options)


def test_unlimited_gaps_take_whole_signals_unless_none_can_be_missing(rng):
    values = with_gaps(rng, (60_000, 6))
    for options in ({"method": "previous"}, {"method": "increase"}, {"max_gap": "none"}):
        check(values, chunked(values, rng), 3, 2, in_pieces=False, **options)
    counts = rng.integers(2**62, size=(60_000, 6))
    check(counts, chunked(counts, rng), 3, 2, method="previous")


def test_a_sparse_column_is_refused_and_both_remedies_work(rng):
    values = rng.normal(size=(60_000, 6))
    values[np.arange(60_000) % 20 > 0, 5] = values[:30_000, 5] = np.nan
    lazy = chunked(values, rng)
    with pytest.raises(gst_sig.Error, match=r"row 3\d{4}: a column has few values.*'max_gap'"):
        gst_sig.resample(lazy, 3, 2, method="linear").compute()
    check(values, lazy, 3, 2, method="linear", max_gap="7s")
    check(values, lazy.rechunk({0: -1}), 3, 2, method="linear", in_pieces=False)
    with dask.config.set({"array.chunk-size": "128MiB"}):
        check(values, lazy, 3, 2, method="linear", in_pieces=False)


def test_time_on_another_axis_and_empty_chunks(rng):
    values = rng.normal(size=(3, 290_000, 2)).astype("f4")
    check(values, da.from_array(values, chunks=(2, (0, 140_000, 0, 1, 149_999, 0), 1)), 3, 2, axis=1)
    check(values[:, :0], da.from_array(values[:, :0]), 3, 2, axis=-2, in_pieces=False)


def test_the_margins_of_pieces_give_no_warning():
    warnings.simplefilter("error", gst_sig.DataWarning)
    values = np.where(np.arange(60_001) % 5 == 2, np.nan, 1.0)
    check(values, da.from_array(values, chunks=4999), 1, 1, method="linear")


def test_what_cannot_be_lazy_is_refused_at_once():
    lazy = da.zeros(100, chunks=10)
    for values, options, message in [
        (lazy, {"gaps": "drop"}, "in chunks takes no"),
        (lazy, {"out": np.zeros(200)}, "takes no 'out'"),
        (lazy, {"method": "magic"}, "'method' takes"),
        (lazy, {"axis": 1}, "no axis 1"),
        (lazy[lazy > 0], {}, "compute_chunk_sizes"),
    ]:
        with pytest.raises(gst_sig.Error, match=message):
            gst_sig.resample(values, 1, 2, **options)


def test_a_cluster_survives_a_killed_worker(tmp_path):
    pytest.importorskip("distributed")
    subprocess.run(
        [sys.executable, Path(__file__).with_name("cluster.py"), tmp_path, "0.1"], check=True, timeout=200
    )


@pytest.mark.parametrize("method", ["linear", "spline", "area"])
def test_regrid_with_shared_points_and_with_points_for_each_signal(method, rng):
    values = rng.normal(size=(30, 200, 7)).astype("f4")
    values[rng.random(values.shape) < 0.02] = values[:11, :, :3] = np.nan
    lazy = da.from_array(values, chunks=(11, 70, 3))
    knots, grid = rng.uniform(0.5, 1.5, (30, 200, 1)).cumsum(1), np.sort(rng.uniform(2, 150, (30, 40, 7)), 1)
    for points, options in [
        ((grid[0, :, 0], knots[0, :, 0]), {}),
        ((grid, knots), {}),
        ((list(grid[0, :, 0]), knots), {"output_type": "f64"}),
        ((None, None), {"count": 17}),
        (("1:90:2", None), {}),
    ]:
        wanted = gst_sig.regrid(values, *points, axis=1, method=method, **options)
        for given in (points, [da.from_array(p, 13) if isinstance(p, np.ndarray) else p for p in points]):
            got = gst_sig.regrid(lazy, *given, axis=1, method=method, **options)
            assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
            np.testing.assert_array_equal(got.compute(), wanted, strict=True)
