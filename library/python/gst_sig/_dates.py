"""Dates and durations as the integers that libgst-sig takes for knots and grids."""

import datetime
from typing import Any

import numpy as np

from ._errors import Error


def _as_numpy(value: Any) -> Any:
    """Converts one date or duration of Python or pandas. A date with a time zone becomes UTC."""
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return np.datetime64(value)
    return np.timedelta64(value) if isinstance(value, datetime.timedelta) else value


def as_points(points: Any) -> Any:
    """Returns anything without DLPack as a NumPy array, so that its dates can be seen."""
    if points is None or isinstance(points, str):
        return points
    if hasattr(points, "__dlpack__") and not isinstance(points, np.ndarray):
        return points
    try:
        # Without a type, pandas turns dates with a time zone into objects.
        has_zone = getattr(getattr(points, "dtype", None), "tz", None) is not None
        array = np.asarray(points, points.dtype.base) if has_zone else np.asanyarray(points)
        if array.dtype.kind == "O":
            array = np.array([_as_numpy(value) for value in array.flat]).reshape(array.shape)
    except (TypeError, ValueError) as error:
        raise Error(f"the {type(points).__name__} is no array of numbers or dates: {error}") from error
    return array


def is_time(points: object) -> bool:
    return isinstance(points, np.ndarray) and points.dtype.kind in "mM"


def _ticks(times: Any, unit: Any) -> Any:
    """NaT becomes the least int64, which libgst-sig takes for a missing point."""
    if isinstance(times, np.ma.MaskedArray):
        times = times.filled(times.dtype.type("NaT"))  # type: ignore[no-untyped-call]
    converted = times.astype(unit, copy=False)
    if converted is not times and not np.array_equal(converted.astype(times.dtype), times, equal_nan=True):
        raise Error(f"the times of type {times.dtype} are beyond the range of {unit}; give all in one unit")
    return converted.view(np.int64)


def as_ticks(grid: Any, knots: Any, step: Any) -> tuple[Any, Any, Any]:
    """Returns all three as integers in the finest of their units. `grid` and `step` may be None."""
    if not is_time(knots) or not (grid is None or (is_time(grid) and grid.dtype.kind == knots.dtype.kind)):
        raise Error("'knots' and 'grid' must both be dates, both be durations, or both be plain numbers")
    if step is not None:
        step = np.asarray(_as_numpy(step))
        if step.dtype.kind != "m" or step.ndim > 0:
            raise Error("with times as 'knots', 'step' takes a duration, such as numpy.timedelta64(1, 'h')")
    units = [np.datetime_data(times.dtype) for times in (grid, knots, step) if times is not None]
    if knots.dtype.kind == "M":
        # Months and years differ in length.
        units = [("D", 1) if name in ("M", "Y") else (name, count) for name, count in units]
        if step is not None and np.datetime_data(step.dtype)[0] in ("M", "Y"):
            raise Error("'step' must have a fixed length; give months or years as a 'grid'")
    try:
        finest = np.result_type(*[np.dtype("m8" if n == "generic" else f"m8[{c}{n}]") for n, c in units])
    except (TypeError, OverflowError) as error:
        raise Error(f"the times have no common unit: {error}") from error
    unit = np.dtype(finest.str.replace("m8", f"{knots.dtype.kind}8"))
    return (
        None if grid is None else _ticks(grid, unit),
        _ticks(knots, unit),
        None if step is None else int(_ticks(step, finest)),
    )
