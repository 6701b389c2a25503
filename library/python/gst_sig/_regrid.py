"""regrid() on arrays."""

from typing import Any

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
    return call("regrid", {"method": method, **options}, (values, grid, knots), axis, out)
