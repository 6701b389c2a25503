"""One call of libgst-sig on arrays of any library."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._errors import Error, warn
from ._libraries import NUMPY, DataType, Library, library_of
from ._options import borrow_context, return_context, texts_of


def _export_out(out: Any, stream: int) -> object:
    library = library_of(out)
    if library is not NUMPY and not library.is_read_only():
        return library.export(out, stream)
    if not isinstance(out, np.ndarray):
        raise Error(f"'out' must be an array that can be written to, not a {type(out).__name__}")
    if np.ma.isMaskedArray(out):  # type: ignore[no-untyped-call]
        raise Error("'out' must not be a masked array")
    if not np.may_share_memory(library.export(out, stream), out) and out.size:
        raise Error(
            "'out' must be in this machine's byte order, with strides that are multiples of its item size"
        )
    return out


def call_in(
    context: "_core.Context",
    function: str,
    library: Library,
    arrays: tuple[Any, ...],
    axis: int = 0,
    out: Any = None,
) -> list[Any]:
    """Returns the results as arrays of `library`, which is that of the first array."""
    stream = library.stream() if library.is_on_gpu else 0
    results: list[Any] = []

    def allocate(shape: tuple[int, ...], data_type: DataType) -> object:
        if out is not None:
            results.append(out)
            return _export_out(out, stream or 1)
        try:
            result = library.empty(shape, data_type)
        except (MemoryError, RuntimeError) as error:
            raise Error(f"there is no memory for a result of shape {shape}: {error}") from error
        results.append(result)
        return result if library is NUMPY else library.export(result, stream)

    exported = [None if array is None else library_of(array).export(array, stream or 1) for array in arrays]
    allocator = allocate if library.allocates or out is not None else None
    warnings, capsules = _core.call_on_arrays(context, function, axis, allocator, stream, *exported)
    if warnings:
        warn(warnings)
    return [library.adopt(capsule) for capsule in capsules] if capsules else results


def call(
    function: str, options: Mapping[str, object], arrays: tuple[Any, ...], axis: int = 0, out: Any = None
) -> Any:
    """As call_in(), for a function with one result, in a context that is kept for the next such call."""
    key = (function, texts_of(options))
    context = borrow_context(key)
    result = call_in(context, function, library_of(arrays[0]), arrays, axis_number(axis), out)[0]
    return_context(key, context)
    return result


def axis_number(axis: int) -> int:
    if not hasattr(axis, "__index__") or abs(axis) > 1 << 16:
        raise Error(f"'axis' takes the number of an axis, not {axis!r}")
    return operator.index(axis)
