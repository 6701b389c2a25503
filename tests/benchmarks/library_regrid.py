"""Times whole calls of gst_sig.regrid() beside its peers, on checked output. Prints a line for each row.

Arguments choose rows, such as P1 or P6. The rows on a GPU need PyTorch, and P2 also needs JAX.
"""

import itertools
import os
import statistics
import sys
import time
import timeit

import gst_sig
import numpy as np
from scipy.interpolate import CubicSpline

ROWS, KNOTS, POINTS = 262_144, 1024, 1000


def small_calls():
    rng = np.random.default_rng(0)
    knots, values = rng.uniform(0.5, 1.5, 100).cumsum(), rng.normal(size=100)
    grids = list(np.sort(rng.uniform(knots[0], knots[-1], (16, 100))))
    for grid in grids:
        np.testing.assert_allclose(
            gst_sig.regrid(values, grid, knots), np.interp(grid, knots, values), 0, 1e-12
        )
    for name, used in (("the same grid", grids[:1]), ("a new grid each time", grids)):
        names = {"regrid": gst_sig.regrid, "interp": np.interp, "x": knots, "y": values}
        names["grids"] = itertools.cycle(used)
        ours, peer = (
            statistics.median(timeit.repeat(code, timer=time.process_time, number=2000, globals=names)) * 500
            for code in ("regrid(y, next(grids), x)", "interp(next(grids), x, y)")
        )
        print(f"P6 regrid of 100 values, {name}: {ours:.1f} us; numpy.interp {peer:.1f} us")


def seconds(torch, function):
    """The median time from the call until its result is complete."""

    def once():
        start = time.perf_counter()
        function()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    once()
    once()
    return statistics.median(once() for _ in range(21))


def copy_seconds(torch, numbers):
    """For a copy that reads and writes that many f32 in all."""
    source = torch.rand(numbers // 2, device="cuda")
    target = torch.empty_like(source)
    return seconds(torch, lambda: target.copy_(source))


def check(result, values, grid, knots, method):
    for row in range(len(values) - 1, 0, -2003):
        x, y = (
            (knots[row] if knots.ndim > 1 else knots).cpu().double().numpy(),
            values[row].cpu().double().numpy(),
        )
        x, y, points = x[~np.isnan(y)], y[~np.isnan(y)], grid.cpu().double().numpy()
        wanted = (
            np.interp(points, x, y) if method == "linear" else CubicSpline(x, y, bc_type="natural")(points)
        )
        wanted[(points < x[0]) | (points > x[-1])] = np.nan
        np.testing.assert_allclose(result[row].cpu().numpy(), wanted, 0, 2e-6 * np.nanmax(np.abs(wanted)))


def shared_knots(torch):
    values = torch.rand(ROWS, KNOTS, device="cuda")
    grid = torch.linspace(0, KNOTS - 1.001, POINTS, device="cuda")
    copy = copy_seconds(torch, ROWS * (KNOTS + POINTS))
    k = grid.long()
    share = grid - k
    gather = torch.compile(lambda y: torch.lerp(y[:, k], y[:, k + 1], share))
    peer = seconds(torch, lambda: gather(values))
    for method, (where, points) in itertools.product(
        ("linear", "spline"), (("GPU", grid), ("host", grid.cpu().numpy()))
    ):
        check(gst_sig.regrid(values, points, method=method), values, grid, torch.arange(KNOTS), method)
        ours = seconds(torch, lambda p=points, m=method: gst_sig.regrid(values, p, method=m))
        print(
            f"P1 regrid {method}, {ROWS} x {KNOTS}, grid on the {where}: {ours * 1e3:.3f} ms, "
            f"{copy / ours:.0%} of a copy; torch.compile of a linear gather {copy / peer:.0%}"
        )


def jax_spline_speed(torch, values, grid, knots):
    """In samples a second, on an eighth of the rows, for which the solver has memory."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    def spline(q, x, y):
        h, zero = jnp.diff(x), jnp.zeros(1, y.dtype)
        sides = 6 * jnp.diff(jnp.diff(y) / h)
        diagonals = jnp.r_[zero, h[1:-1]], 2 * (h[:-1] + h[1:]), jnp.r_[h[1:-1], zero]
        s = jnp.r_[zero, jax.lax.linalg.tridiagonal_solve(*diagonals, sides[:, None])[:, 0], zero]
        i = jnp.clip(jnp.searchsorted(x, q) - 1, 0, KNOTS - 2)
        b = (q - x[i]) / h[i]
        a = 1 - b
        return a * y[i] + b * y[i + 1] + ((a**3 - a) * s[i] + (b**3 - b) * s[i + 1]) * h[i] ** 2 / 6

    arrays = [jnp.asarray(array.cpu().numpy()) for array in (grid, knots[: ROWS // 8], values[: ROWS // 8])]
    compiled = jax.jit(jax.vmap(spline, (None, 0, 0)))
    return arrays[2].size / seconds(torch, lambda: compiled(*arrays).block_until_ready())


def own_knots(torch):
    values = torch.rand(ROWS, KNOTS, device="cuda")
    knots = torch.arange(KNOTS, device="cuda") + 0.4 * torch.rand_like(values)
    grid = torch.linspace(1, KNOTS - 1.001, POINTS, device="cuda")
    check(gst_sig.regrid(values, grid, knots, method="spline"), values, grid, knots, "spline")
    ours = values.numel() / seconds(torch, lambda: gst_sig.regrid(values, grid, knots, method="spline"))
    peer = jax_spline_speed(torch, values, grid, knots)
    print(
        f"P2 regrid spline, knots for each row: {ours / 1e9:.0f} Gsample/s, {ours / peer:.1f} times "
        f"jax.jit's {peer / 1e9:.1f}"
    )


def main(names):
    if not names or "P6" in names:
        small_calls()
    on_gpu = [row for name, row in (("P1", shared_knots), ("P2", own_knots)) if not names or name in names]
    if not on_gpu:
        return
    try:
        import torch
    except ImportError:
        torch = None
    if torch is None or not torch.cuda.is_available():
        print("P1 and P2 skipped: they need PyTorch and a GPU")
        return
    for row in on_gpu:
        row(torch)


if __name__ == "__main__":
    main(sys.argv[1:])
