"""regrid() on arrays."""

import functools
from typing import Any

import numpy as np

from . import _dask, _dates
from ._call import call


def regrid(
    values: Any,
    grid: Any,
    knots: Any = None,
    *,
    axis: int = -1,
    method: str = "linear",
    out: Any = None,
    **options: Any,
) -> Any:
    """Interpolates signals from the points where they were sampled, their knots, onto a grid of new points.

    >>> regrid([[0.0, 2, 6], [1, np.nan, 4]], [0.5, 2], knots=[0, 1, 3]).tolist()
    [[1.0, 4.0], [1.5, 3.0]]

    A sample is left out of its signal if its value or its knot is NaN or NaT, so signals of different lengths
    can be padded with those. A grid point that is NaN or NaT gives NaN.

    Args:
        values: An array of NumPy, PyTorch, CuPy, JAX or Dask, or any other with __dlpack__. An array on a GPU
            is computed there, on the current stream.
        grid: The new points, in any order. Either one vector for all signals, or an array of the rank of
            `values` with a vector along `axis` for each signal; its other axes broadcast. It may also be text
            such as "400:700:5", which includes its end, or None if `count` or `step` is given.
        knots: Where the values lie, in the same forms, rising or falling strictly. By default 0, 1, 2...
            Knots and grid may be floats, integers, datetime64 or timedelta64. Integers and times are exact
            for any span. One vector is fastest, and its plan is kept for the next call.
        axis: The axis to interpolate along. Each index of the other axes is a signal of its own.
        method: "linear", "spline", "pchip", "makima", "previous" or "nearest". "smooth" and "area" average
            around each point, for a grid that is coarser than the knots; "area" keeps the integral.
        out: An array to write the result to. It must not overlap the others.
        **options: The flags of `gst-sig regrid`, with _ for -. For example:
            outside: What a point beyond the knots gives: "missing", "hold", "zero" or "extrapolate". By
                default it is NaN, with a DataWarning.
            ends: A spline's end condition: "natural", the default, "not-a-knot" or "clamped".
            count: Take as the grid this many points from the first knot to the last.
            step: Take as the grid the multiples of this within the knots; a duration if they are times.
            output_type="f32"; threads=1; strict=True.

    Returns:
        An array of the library, type and device of `values`, with the grid along `axis`. Integers are
        rounded.

    Raises:
        Error: An argument is wrong, every grid point is outside the knots, or there is no memory.
    """
    options["method"] = method
    if type(values) is not np.ndarray and _dask.is_dask(values):
        return _dask.regrid(functools.partial(regrid, **options), values, grid, knots, axis, out)
    if not (_is_plain(grid) and _is_plain(knots)):
        grid, knots = _as_numbers(grid, knots, options)
    return call("regrid", options, (values, grid, knots), axis, out)


def _is_plain(points: object) -> bool:
    return points is None or (type(points) is np.ndarray and points.dtype.kind in "fiu")


def _as_numbers(grid: Any, knots: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """Returns each as an array of numbers, or as None if it is text, which goes into `options`."""
    grid, knots = _dates.as_points(grid), _dates.as_points(knots)
    if _dates.is_time(grid) or _dates.is_time(knots):
        grid, knots, options["step"] = _dates.as_ticks(grid, knots, options.get("step"))
    if isinstance(grid, str):
        options["grid"], grid = grid, None
    if isinstance(knots, str):
        options["knots"], knots = knots, None
    return grid, knots
