"""regrid() on arrays, against SciPy, exact fractions and the command."""

import bisect
import datetime
import json
import signal
import subprocess
from contextlib import nullcontext
from fractions import Fraction

import gst_sig as gs
import numpy as np
import pytest
from scipy.interpolate import CubicSpline, PchipInterpolator

METHODS = ["linear", "spline", "previous", "nearest", "pchip", "makima", "smooth", "area"]
NAT = np.iinfo("i8").min


def assert_close(got, wanted, tolerance=1e-12):
    wanted = np.asarray(wanted, float)
    assert got.shape == wanted.shape
    np.testing.assert_allclose(
        got, wanted, rtol=0, atol=tolerance * np.nanmax(np.abs(wanted), initial=1e-300)
    )


def assert_same(got, wanted):
    assert got.dtype == wanted.dtype
    assert np.array_equal(got, wanted, equal_nan=True)


def regrid(place, values, grid, knots=None, **options):
    """Puts all arrays in `place`, and returns the result on the host."""
    grid, knots = (place.put(p) if isinstance(p, np.ndarray) else p for p in (grid, knots))
    return place.get(gs.regrid(place.put(values), grid, knots, **options))


def by_scipy(values, grid, knots, method, ends="natural"):
    """One signal, with NaN outside its knots."""
    kept = ~(np.isnan(values) | np.isnan(knots))
    order = np.argsort(knots[kept])
    x, y = knots[kept][order].astype(float), values[kept][order].astype(float)
    if len(x) < 2:
        return np.where(grid == x[0], y[0], np.nan) if len(x) else np.full(grid.shape, np.nan)
    if method == "linear":
        return np.interp(grid, x, y, np.nan, np.nan)
    curve = PchipInterpolator(x, y) if method == "pchip" else CubicSpline(x, y, bc_type=ends)
    return curve(grid, extrapolate=False)


def by_command(folder, values, *flags):
    np.save(folder / "in.npy", values)
    command = ["gst-sig", "regrid", folder / "in.npy", "-o", folder / "out.npy", "--backend=cpu", *flags]
    subprocess.run(command, check=True, capture_output=True)
    return np.load(folder / "out.npy")


def listed(points):
    return ",".join(map(repr, points.tolist()))


@pytest.mark.parametrize("method", METHODS)
def test_the_same_bits_as_the_command(method, rng, tmp_path):
    values = rng.normal(size=(40, 90)).astype("f4")
    values[3, 7] = values[9, 0] = np.nan
    knots, grid = rng.uniform(0.5, 1.5, 90).cumsum(), rng.uniform(-1, 95, 50)
    flags = [f"--method={method}", f"--grid={listed(grid)}", "--outside=hold"]
    got = gs.regrid(values, grid, knots, method=method, outside="hold")
    assert_same(got, by_command(tmp_path, values, *flags, f"--knots={listed(knots)}"))
    own = rng.uniform(0.5, 1.5, values.shape).cumsum(1).astype("f4")
    wanted = by_command(tmp_path, np.c_[own, values], *flags, "--knots=inline")
    assert_same(gs.regrid(values, grid, own, method=method, outside="hold"), wanted)
    assert_same(gs.regrid(np.c_[own, values], grid, "inline", method=method, outside="hold"), wanted)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("i2", {"count": 7, "method": "auto", "output_type": "f32", "scale": "full"}),
        ("f4", {"step": "1/3", "method": "spline", "ends": "clamped", "output_type": "u8", "scale": "full"}),
        ("u1", {"grid": "-3:3:0.25", "knots": "centred", "method": "linear", "output_type": "cf64"}),
    ],
)
def test_the_options_of_the_command(place, kind, options, rng, tmp_path):
    values = (rng.uniform(0, 0.5, (5, 60)) * (1 if kind == "f4" else 200)).astype(kind)
    wanted = by_command(tmp_path, values, *[f"--{k.replace('_', '-')}={v}" for k, v in options.items()])
    got = regrid(place, values, **{"grid": None, **options})
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got, wanted, rtol=1e-6 if place.is_gpu else 0)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_and_strides(place, axis, rng):
    values = rng.normal(size=(12, 40, 30))
    view = place.put(values)[1:, ::2].swapaxes(0, 2)
    values = values[1:, ::2].swapaxes(0, 2)
    grid = rng.uniform(0, values.shape[axis] - 1, 17)
    wanted = CubicSpline(np.arange(values.shape[axis]), values, axis, "natural")(grid)
    assert_close(place.get(gs.regrid(view, grid, axis=axis, method="spline")), wanted)
    out = place.put(np.zeros((*wanted.shape, 2)))
    gs.regrid(view, grid, axis=axis, method="spline", out=out[..., 1])
    assert_close(place.get(out), np.stack([0 * wanted, wanted], -1))


@pytest.mark.parametrize(
    "kind", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "c8", "c16"]
)
def test_the_result_has_the_type_of_the_values(place, kind):
    values = np.array([[0, 8, 100], [40, 0, 0]]) * (1 + 2j if kind[0] == "c" else 1)
    values = values.astype(kind)
    wanted = np.stack([0.75 * values[:, 0] + 0.25 * values[:, 1], values[:, 2]], 1)
    wanted = wanted > 0.5 if kind == "?" else wanted.astype(kind)
    assert_same(regrid(place, values, [0.25, 2]), wanted)
    assert_same(regrid(place, values, np.array([[1, 8]]), np.array([[0, 4, 8]] * 2, "i2")), wanted)


@pytest.mark.parametrize("kind", ["i8", "u8"])
@pytest.mark.parametrize("method", ["previous", "nearest"])
def test_picked_integers_keep_every_digit(place, kind, method, rng):
    values = rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, (3, 20), kind, endpoint=True)
    got = regrid(place, values, [-1, 0.25, 19, 7.5], method=method, outside="zero")
    assert_same(got, np.c_[np.zeros(3, kind), values[:, [0, 19, 7]]])


@pytest.mark.parametrize("length", [2, 3, 5, 6, 19, 37, 288, 300, 1024, 2500, 5000])
@pytest.mark.parametrize(("kind", "knot_kind"), [("f4", "f4"), ("f4", "f8"), ("f8", "f4"), ("f8", "f8")])
def test_knots_and_a_grid_for_each_row(place, length, kind, knot_kind, rng):
    """Rows that rise, fall, have holes, are padded, or are empty."""
    knots = rng.uniform(0.3, 1.7, (9, length)).cumsum(1).astype(knot_kind)
    values = rng.normal(size=knots.shape).astype(kind)
    knots[1::3] *= -1
    values[3:5][rng.random((2, length)) < 0.1] = np.nan
    knots[5, length // 2 :] = values[6] = np.nan
    grid = rng.uniform(-1, length + 1, (9, 70)).astype(knot_kind) * np.sign(knots[:, :1])
    grid[:, :2], grid[0, 5] = knots[:, [0, -1]], np.nan
    grid[2].sort()
    cases = [("linear", "natural"), ("pchip", "natural")]
    for method, ends in cases + [("spline", ends) for ends in ("natural", "not-a-knot", "clamped")]:
        got = regrid(place, values, grid, knots, method=method, ends=ends, outside="missing")
        wanted = [by_scipy(*row, method, ends) for row in zip(values, grid, knots, strict=True)]
        assert_close(got, wanted, 2e-6 if kind == "f4" else 1e-12)


@pytest.mark.parametrize("ends", ["natural", "not-a-knot"])
def test_splines_through_very_uneven_knots(place, ends, rng):
    knots = np.sort(rng.random((20, 700)))
    values, grid = rng.normal(size=knots.shape).astype("f4"), rng.random(900)
    with pytest.warns(gs.DataWarning, match="steps differ"):
        got = regrid(place, values, grid, knots, method="spline", ends=ends, outside="missing")
    for row, y, x in zip(got, values, knots, strict=True):
        assert_close(row, by_scipy(y, grid, x, "spline", ends), 2e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("outside", ["hold", "zero", "extrapolate"])
def test_points_broadcast_and_agree_with_single_vectors(place, method, outside, rng):
    values = rng.normal(size=(3, 30, 4))
    knots, grid = rng.uniform(0.5, 1.5, (3, 30, 1)).cumsum(1), rng.uniform(0, 31, (1, 11, 4))
    options = {"method": method, "outside": outside}
    got = regrid(place, values, grid, knots, axis=1, **options)
    for i, j in np.ndindex(3, 4):
        assert_close(
            got[i, :, j], gs.regrid(values[i, :, j], grid[0, :, j], knots[i, :, 0], **options), 1e-11
        )
    stretched = regrid(place, values[:1, :, :1], grid, knots[0, :, 0], axis=1, **options)
    assert_close(stretched[0, :, 0], got[0, :, 0], 1e-11)


def test_f64_knots_are_not_rounded_for_f32_values(place):
    knots = 1e9 + np.arange(10) / 8
    for own in (knots, np.tile(knots, (2, 1))):
        got = regrid(place, np.tile(np.arange(10, dtype="f4"), (2, 1)), knots[:3] + 1 / 32, own)
        assert got.tolist() == [[0.25, 1.25, 2.25]] * 2


@pytest.mark.parametrize("method", METHODS)
def test_a_signal_has_the_same_bits_in_any_batch(place, method, rng):
    values = rng.normal(size=(23, 200)).astype("f4")
    values[rng.random(values.shape) < 0.002] = np.nan
    own = rng.uniform(0.5, 1.5, values.shape).cumsum(1)
    grids = rng.uniform(0, 200, (23, 60))
    for grid, knots in [(grids[0], own[0]), (grids[0], own), (grids, None), (grids, (own * 9).astype("i8"))]:

        def part(rows, points=(grid, knots)):
            cut = [p[rows] if p is not None and p.ndim > 1 else p for p in points]
            return regrid(place, values[rows], *cut, method=method, outside="missing")

        parts = [part(slice(first, end)) for first, end in [(0, 1), (1, 4), (4, 23)]]
        assert_same(np.concatenate(parts), part(slice(None)))


def test_many_batches(place, rng):
    rows = 20_000 if place.is_gpu else 2500
    values = rng.integers(-999, 999, (1000, rows)).astype("i2")
    knots = np.arange(1000.0)[:, None] * np.ones(rows)
    assert_same(regrid(place, values, np.arange(999) + 0.25, knots, axis=0, method="nearest"), values[:-1])
    knots[5, rows - 2] = 4
    with pytest.raises(gs.Error, match=f"signal {rows - 2}: the knots must"):
        regrid(place, values, [1], knots, axis=0)


@pytest.mark.parametrize("method", METHODS)
def test_missing_points_in_a_vector(place, method, rng):
    values, knots, grid = rng.normal(size=(3, 20)), np.arange(20.0), np.array([4.5, np.nan, 7, 11.2])
    knots[[0, 7]] = np.nan
    got = regrid(place, values, grid, knots, method=method)
    kept = ~np.isnan(knots)
    assert np.isnan(got[:, 1]).all()
    assert_close(got[:, [0, 2, 3]], gs.regrid(values[:, kept], grid[[0, 2, 3]], knots[kept], method=method))
    assert_close(regrid(place, values, None, knots, count=2), values[:, [1, 19]])


def long_cases():
    yield np.array([0, 3, 10, 11, 20], "i8") + 1_760_000_000_000_000_001
    yield np.array([NAT + 1, NAT + 4, -5, 2**62, 2**62 + 1, 2**63 - 2], "i8")
    yield np.array([1, 2**60 + 2, 2**60 + 4, 2**64 - 4, 2**64 - 1], "u8")[::-1]


@pytest.mark.parametrize("knots", long_cases())
@pytest.mark.parametrize("is_own", [False, True])
def test_integer_points_are_exact_for_any_span(place, knots, is_own, rng):
    values = rng.normal(size=(1, len(knots)))
    x, y = zip(*sorted(zip(knots.tolist(), values[0].tolist(), strict=True)), strict=True)
    middles = [(a + b) // 2 for a, b in zip(x, x[1:], strict=False)]
    points = [q + d for q in (*x, *middles) for d in (-1, 0, 1) if x[0] <= q + d < x[-1]]
    grid = np.array(points, knots.dtype)
    k = [bisect.bisect_right(x, q) - 1 for q in points]
    t = [Fraction(q - x[i], x[i + 1] - x[i]) for q, i in zip(points, k, strict=True)]

    def got(method):
        return regrid(place, values, grid, knots[None].copy() if is_own else knots.copy(), method=method)[0]

    assert got("previous").tolist() == [y[i] for i in k]
    assert got("nearest").tolist() == [y[i + (2 * s > 1)] for i, s in zip(k, t, strict=True)]
    assert_close(got("linear"), [y[i] + s * (y[i + 1] - y[i]) for i, s in zip(k, t, strict=True)])


@pytest.mark.parametrize("method", METHODS)
def test_a_far_knot_does_not_blur_the_others(place, method, rng):
    near, grid = rng.integers(2, 9, 200).cumsum(), np.arange(500, 600, 7)
    values = rng.normal(size=200)
    wanted = gs.regrid(values, grid, near, method=method)
    with pytest.warns(gs.DataWarning, match="steps differ") if method == "spline" else nullcontext():
        got = regrid(place, np.r_[0, values], grid + 2**62, np.r_[1, near + 2**62], method=method)
    assert_close(got, wanted, 1e-11)


@pytest.mark.parametrize("span", [1000, 2**61 + 1000])
def test_step_and_count_on_long_integers(span):
    knots = np.array([0, span]) + 2**60 + 1
    step = span // 4 + 1
    multiples = range(-(-int(knots[0]) // step) * step, int(knots[1]) + 1, step)
    assert_close(gs.regrid([0.0, span], None, knots, step=step), [q - int(knots[0]) for q in multiples])
    assert_close(gs.regrid([0.0, 4], None, knots, count=5), range(5))


def test_dates_and_durations():
    days = np.array(["2020-01-01", "NaT", "2020-01-03", "2026-01-01"], "M8[D]")
    values = np.array([0, 9, 48, 7.0])
    grid = np.array(["2020-01-01T06", "NaT", "2025-12-31T23:59:59.999999999"], "M8[ns]")
    assert_same(gs.regrid(values, grid, days, method="previous"), np.array([0, np.nan, 48]))
    assert_same(gs.regrid(values[None], grid[None, :2], days[None]), np.array([[6, np.nan]]))
    assert gs.regrid(values, grid[:1] - days[0], days - days[0]).tolist() == [6]
    assert gs.regrid(values[:3], None, days[:3], step=datetime.timedelta(hours=12)).tolist() == [
        0,
        12,
        24,
        36,
        48,
    ]
    assert gs.regrid(values, [datetime.datetime(2020, 1, 2)], days).tolist() == [24]
    months = np.array(["2021-01", "2021-02", "2021-03"], "M8[M]")
    assert_close(gs.regrid([0.0, 59], months, months[::2]), [0, 31, 59])
    for bad in ([1.5], "0:1:1", grid - days[0]):
        with pytest.raises(gs.Error, match="both be dates"):
            gs.regrid(values, bad, days)
    with pytest.raises(gs.Error, match="beyond the range"):
        gs.regrid(values[:2], grid, np.array(["2020", "3000"], "M8[Y]"))
    with pytest.raises(gs.Error, match="takes a duration"):
        gs.regrid(values, None, days, step=2)


def test_dates_of_pandas():
    pandas = pytest.importorskip("pandas")
    knots = pandas.date_range("2025-03-30", periods=3, freq="120min", tz="Europe/Berlin")
    assert gs.regrid([0.0, 2, 4], pandas.Series(knots[:2] + pandas.Timedelta("30min")), knots).tolist() == [
        0.5,
        2.5,
    ]


def test_empty_and_missing_arrays(place):
    assert regrid(place, np.ones((0, 5)), [1, 2]).shape == (0, 2)
    assert regrid(place, np.ones((5, 0, 2)), None, axis=0, count=3).shape == (3, 0, 2)
    assert regrid(place, np.ones((0, 5)), np.ones((0, 2)), np.ones((0, 5))).shape == (0, 2)
    assert regrid(place, np.ones((2, 5)), []).shape == (2, 0)
    assert np.isnan(regrid(place, np.full((2, 5), np.nan), [1, 2], method="spline")).all()


def test_a_kept_plan_follows_its_arrays(place):
    values, grid, knots = (place.put(np.array(a, float)) for a in ([0, 10, 20], [0.5], [0, 1, 2]))
    results = []
    for changed in (values, grid, knots):
        changed *= 2
        results += [place.get(gs.regrid(values, grid, knots)).item() for _ in range(2)]
    assert results == [10, 10, 20, 20, 10, 10]


@pytest.mark.parametrize(
    ("message", "values", "grid", "options"),
    [
        ("2 grid points are outside the knots, 0 to 1", [1.0, 2], [0.5, 3, 4], {}),
        ("3 cells are outside the knots of their row", [[1.0, 2]] * 2, np.array([[0.5, 3], [-1, 4]]), {}),
        ("2 samples are beyond the range", np.array([100, 201], "u1"), [-1, 2], {"outside": "extrapolate"}),
        ("steps differ", [[1.0, 2, 3]], [1], {"knots": np.array([[0.0, 1, 300]]), "method": "spline"}),
        ("not finite", [[1, np.inf, 3]], np.array([[0.5]]), {"method": "spline"}),
    ],
)
def test_warnings_come_with_every_call(place, message, values, grid, options):
    for _ in range(2):
        with pytest.warns(gs.DataWarning, match=message):
            regrid(place, np.array(values), grid, **options)
    with pytest.raises(gs.Error, match=message):
        regrid(place, np.array(values), grid, strict=True, **options)


@pytest.mark.parametrize(
    ("message", "values", "grid", "options"),
    [
        ("knot 3 is 1 after 1", np.ones(3), [1], {"knots": [0, 1, 1]}),
        ("gives 2 knots, but a row has 3", np.ones(3), [1], {"knots": [0, 1]}),
        ("number 2 of 'knots' is infinite", np.ones(2), [1], {"knots": [0, np.inf]}),
        ("signal 1: the knots must", np.ones((2, 2)), [1], {"knots": np.array([[0, 1], [0, np.inf]])}),
        ("every grid point is outside", np.ones(3), [7], {}),
        ("must be one vector", np.ones((2, 3)), np.ones((3, 3)), {}),
        ("must be one vector", np.ones(3), 1.0, {}),
        ("must be real", np.ones(3), [1j], {}),
        ("no axis 2", np.ones(3), [1], {"axis": 2}),
        ("axis 1 is empty", np.ones((2, 0)), [1], {}),
        ("one of 'grid', 'step' and 'count'", np.ones(3), [1], {"count": 2}),
        ("one of 'grid', 'step' and 'count'", np.ones(3), None, {}),
        ("need 'grid'", np.ones((1, 2)), None, {"count": 2, "knots": np.array([[0, 1]])}),
        ("int64 cannot hold", np.ones(3, "i8"), [1, 5], {"outside": "missing", "method": "nearest"}),
        ("imaginary", np.ones(3, "c8"), [1], {"output_type": "f32"}),
        ("for real numbers", np.ones(3, "c8"), [1], {"method": "pchip"}),
        ("no option 'rate'", np.ones(3), [1], {"rate": 2}),
    ],
)
def test_faults(place, message, values, grid, options):
    with pytest.raises(gs.Error, match=message):
        regrid(place, values, grid, **options)


def test_ctrl_c_stops_a_long_call():
    values = np.broadcast_to(np.ones(10_000), (10**7, 10_000))
    old = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            gs.regrid(values, [0.5], threads=1)
    finally:
        signal.signal(signal.SIGALRM, old)


def test_the_backend_must_suit_the_array(torch, rng):
    with pytest.raises(gs.Error, match="backend"):
        gs.regrid(torch.ones(3, device="cuda"), [1], backend="cpu")
    values, knots = rng.normal(size=(300, 50)), rng.uniform(0.5, 1.5, (300, 50)).cumsum(1)
    wanted = gs.regrid(values, [5, 20], knots, method="spline")
    assert_close(gs.regrid(values, [5, 20], knots, method="spline", backend="cuda"), wanted)
    on_gpu = gs.regrid(torch.from_numpy(values).cuda(), [5, 20], knots, method="spline")
    assert_close(on_gpu.cpu().numpy(), wanted)


@pytest.mark.parametrize("method", ["linear", "spline", "makima"])
def test_values_stay_on_the_gpu(torch, method, tmp_path):
    """Also when they have missing cells, and are more than the general path takes at once."""
    values = torch.arange(5000.0 if method == "spline" else 1000.0, device="cuda").repeat(40_000, 1)
    values[::3, 77] = values[-1, 0] = np.nan
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        got = gs.regrid(values, np.arange(999) + 0.5, method=method, outside="missing")
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any("sig::cuda" in event.get("name", "") for event in events)
    assert sum(event["args"]["bytes"] for event in events if "DtoH" in event.get("name", "")) < 1000
    assert got.isnan().nonzero().tolist() == [[39_999, 0]]
    assert (got - values[1, :999] - 0.5).nan_to_num().abs().max() < 1e-3


@pytest.mark.filterwarnings("ignore::gst_sig.DataWarning")
@pytest.mark.parametrize("outside", ["missing", "hold", "zero", "extrapolate"])
@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_gpu_bridges_sparse_missing_cells_as_the_cpu_does(torch, rng, outside, dtype, direction):
    knots = direction * np.cumsum(rng.uniform(0.6, 1.4, 300))
    grid = direction * rng.permutation(
        np.r_[np.linspace(-1, 310, 200), np.abs(knots[:5]), np.abs(knots[-5:])]
    )
    values = rng.normal(size=(20_000, 300)).astype(dtype)
    values[rng.random(values.shape) < 0.03] = np.nan
    options = {"knots": knots, "method": "spline", "outside": outside}
    want = gs.regrid(values, grid, **options)
    got = gs.regrid(torch.from_numpy(values).cuda(), grid, **options).cpu().numpy()
    inside = (np.abs(grid) > 9) & (np.abs(grid) < abs(knots[-9]))
    tolerance = 1e-5 if dtype == "f4" else 1e-12
    np.testing.assert_allclose(got[:, inside], want[:, inside], rtol=0, atol=tolerance)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.nanmax(np.abs(want)))
