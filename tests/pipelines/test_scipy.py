"""regrid and resample against SciPy, on each backend, through the command and through gst-launch-1.0."""

from pathlib import Path

import numpy as np
import pytest
from product import launch, sig
from scipy.interpolate import CubicSpline, make_interp_spline

TOLERANCE = {"float32": 2e-6, "float64": 1e-12, "complex64": 2e-6, "complex128": 1e-12}
CURVES = [("linear", "natural"), ("spline", "natural"), ("spline", "not-a-knot"), ("spline", "clamped")]


@pytest.fixture(params=["command", "gst-launch"])
def transform(request, backend):
    """Runs a verb from one file to another, with properties for the transform and for the parser."""

    def run(verb, source, target, settings, reading=""):
        settings += f" backend={backend}"
        if request.param == "command":
            sig([verb, source, "-o", target, *(f"--{word}" for word in f"{settings} {reading}".split())])
        else:
            kind = Path(source).suffix[1:]
            stages = f"sig{kind}parse {reading} ! sig{verb} {settings} ! sig{kind}enc"
            launch(f"filesrc location={source} ! {stages} ! filesink location={target}")

    return run


def noise(shape, dtype):
    real, imaginary = np.random.default_rng(7).normal(size=(2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def oracle(method, ends, knots, values, axis):
    values = values.astype(np.promote_types(values.dtype, "float64"))
    if method == "linear":
        return make_interp_spline(knots, values, k=1, axis=axis)
    return CubicSpline(knots, values, axis=axis, bc_type=ends)


def assert_close(got, want, source):
    assert (got.shape, got.dtype) == (want.shape, source.dtype)
    peak = max(np.abs(want).max(), np.abs(source).max())
    np.testing.assert_allclose(got, want, rtol=0, atol=TOLERANCE[source.dtype.name] * peak)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(("method", "ends"), CURVES)
def test_regrid_from_uneven_knots(transform, method, ends, dtype):
    rng = np.random.default_rng(3)
    knots = rng.uniform(1, 3, 211).cumsum()
    grid = rng.uniform(knots[0], knots[-1], 333)
    values = noise((1301, 211), dtype)
    for name, array in (("knots", knots), ("grid", grid), ("in", values)):
        np.save(name, array)
    transform("regrid", "in.npy", "out.npy", f"method={method} ends={ends} knots=@knots.npy grid=@grid.npy")
    assert_close(np.load("out.npy"), oracle(method, ends, knots, values, 1)(grid), values)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(("method", "ends"), CURVES)
def test_resample_regular_rows(transform, method, ends, dtype):
    values = noise((60_000, 5), dtype)
    np.save("in.npy", values)
    transform("resample", "in.npy", "out.npy", f"method={method} ends={ends} rate=64", "input-rate=50")
    # 50/64 is exact in binary, so the oracle's own times have no rounding error.
    places = np.minimum(np.arange(76_800) * 50 / 64, 59_999)
    assert_close(np.load("out.npy"), oracle(method, ends, np.arange(60_000), values, 0)(places), values)


@pytest.mark.parametrize(("method", "ends"), CURVES)
def test_resample_a_table_with_epoch_stamps(transform, method, ends):
    epoch, step = 1_700_000_000 * 10**9, 4_000_000
    offsets = np.random.default_rng(5).integers(3_000_000, 7_000_000, 30_000).cumsum()
    values = noise((30_000, 2), "float64")
    rows = (f"{epoch + t},{x},{y}\n" for t, (x, y) in zip(offsets.tolist(), values.tolist(), strict=True))
    Path("in.csv").write_text("time_ns,x,y\n" + "".join(rows))
    transform("resample", "in.csv", "out.csv", f"method={method} ends={ends} every=4ms")

    got = np.loadtxt("out.csv", [("time", "i8"), ("values", "f8", 2)], delimiter=",", skiprows=1)
    grid = np.arange(0, offsets[-1] + 1, step)
    grid = grid[grid >= offsets[0]]
    np.testing.assert_array_equal(got["time"], epoch + grid)
    # SciPy loses digits at clamped ends if steps are in the millions. A power of two scales exactly.
    assert_close(got["values"], oracle(method, ends, offsets / 2**22, values, 0)(grid / 2**22), values)
