"""Graphs that compute a Dask array's result chunk by chunk, to the bits of one call."""

import functools
import itertools
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._call import axis_number, call
from ._errors import Error
from ._libraries import NUMPY
from ._options import new_context, texts_of


class _Piece(NamedTuple):
    """A SigPiece."""

    length: int
    first: int
    size: int
    input_first: int
    input_size: int


def is_dask(array: object) -> bool:
    return "dask.array" in sys.modules and isinstance(array, sys.modules["dask.array"].Array)


def _checked_axis(values: Any, axis: int, out: Any) -> int:
    if out is not None:
        raise Error("a Dask array takes no 'out'; store the result with dask.array.store()")
    if np.isnan(values.shape).any():
        raise Error("the sizes of the Dask array's chunks are unknown; call compute_chunk_sizes() first")
    if not -values.ndim <= axis_number(axis) < values.ndim:
        raise Error(f"an array of shape {values.shape} has no axis {axis}")
    return int(axis % values.ndim)


def _with_whole_axis(values: Any, axis: int) -> Any:
    if values.numblocks[axis] == 1:
        return values
    if values.size == 0:
        return values.rechunk(-1)
    return values.rechunk({i: -1 if i == axis else "auto" for i in range(values.ndim)})


def _resample_piece(options: Mapping[str, object], axis: int, piece: _Piece, *parts: Any) -> Any:
    values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
    if piece.first == 0 and piece.input_size == piece.length:
        return call("resample", options, (values,), axis)
    return call("resample_piece", options, (values, np.array(piece, np.int64)), axis)


def _copy_part(chunk: Any, index: tuple[slice, ...]) -> Any:
    """A view would keep the whole chunk in memory."""
    return operator.getitem(chunk, index).copy()


def _cut(plan: Callable[[int, int], _Piece], whole: _Piece, edges: Sequence[int]) -> list[_Piece]:
    """A piece for each chunk, but at least four times as long as its margins."""
    margins = plan(whole.size // 2, 1).input_size
    starts = [0]
    for edge in edges:
        if min(edge - starts[-1], whole.length - edge) >= 4 * margins:
            starts.append(edge)
    firsts = sorted({start * whole.size // whole.length for start in starts} | {whole.size})
    return [plan(first, end - first) for first, end in itertools.pairwise(firsts)]


def resample(values: Any, options: Mapping[str, object], axis: int, out: Any) -> Any:
    import dask.array
    import dask.base
    import dask.config
    import dask.highlevelgraph
    import dask.utils

    axis = _checked_axis(values, axis, out)
    length = values.shape[axis]
    context = new_context(texts_of(options))
    example = NUMPY.export(np.empty(0, values.dtype), 0)

    def plan(first: int, size: int) -> _Piece:
        return _Piece(*_core.plan_piece(context, example, length, first, size))

    whole = plan(0, sys.maxsize)._replace(input_first=0, input_size=length)
    # Whole signals suit any pattern of missing cells, but gathering them moves every chunk.
    is_small = values.nbytes <= dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    pieces = [whole]
    if not is_small and whole.size > 0 and isinstance(values._meta, np.ndarray):
        pieces = _cut(plan, whole, np.cumsum(values.chunks[axis]).tolist())
    if len(pieces) == 1:
        pieces, values = [whole], _with_whole_axis(values, axis)

    name = "resample-" + dask.base.tokenize(values, texts_of(options), axis, pieces)
    edges = np.cumsum((0, *values.chunks[axis]))
    graph: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for others in np.ndindex(*values.numblocks[:axis], *values.numblocks[axis + 1 :]):
        for number, piece in enumerate(pieces):
            keys = []
            first, end = piece.input_first, piece.input_first + piece.input_size
            low = min(int(edges.searchsorted(first, "right")), len(edges) - 1) - 1
            for chunk in range(low, max(int(edges.searchsorted(end)), low + 1)):
                key = (values.name, *others[:axis], chunk, *others[axis:])
                if first > edges[chunk] or end < edges[chunk + 1]:
                    index = (slice(None),) * axis + (slice(max(first - edges[chunk], 0), end - edges[chunk]),)
                    part = (name + "-part", number, *key[1:])
                    graph[part], key = (functools.partial(_copy_part, index=index), key), part
                keys.append(key)
            task = functools.partial(_resample_piece, dict(options), axis, piece)
            graph[(name, *others[:axis], number, *others[axis:])] = (task, *keys)

    chunks = (*values.chunks[:axis], tuple(piece.size for piece in pieces), *values.chunks[axis + 1 :])
    dtype = call("resample", options, (np.empty(0, values.dtype),)).dtype
    layers = dask.highlevelgraph.HighLevelGraph.from_collections(name, graph, dependencies=[values])
    return dask.array.Array(layers, name, chunks, meta=values._meta.astype(dtype))


def regrid(function: Callable[..., Any], values: Any, grid: Any, knots: Any, axis: int, out: Any) -> Any:
    """`function` regrids arrays that are in memory, and takes them and `axis`."""
    import dask.array

    values = dask.array.asarray(values)
    axis = _checked_axis(values, axis, out)
    grid, knots = (
        points.compute() if is_dask(points) and points.ndim < 2 else points for points in (grid, knots)
    )
    signals = list(range(values.ndim))

    def indexed(array: Any, name: str) -> tuple[Any, Any]:
        if name != "values" and np.ndim(array) < 2:
            return array, None
        array = dask.array.asarray(array)
        if array.ndim != values.ndim:
            raise Error(f"'{name}' must be one vector, or have the {values.ndim} dimensions of the values")
        return _with_whole_axis(array, axis), [name if i == axis else str(i) for i in signals]

    def without_signals(array: Any, indices: Any) -> Any:
        return array if indices is None else np.empty((0, array.shape[axis]), array.dtype)

    arguments = [indexed(values, "values"), indexed(grid, "grid"), indexed(knots, "knots")]
    example = function(*itertools.starmap(without_signals, arguments), axis=1)
    return dask.array.blockwise(
        functools.partial(function, axis=axis),
        ["result" if i == axis else str(i) for i in signals],
        *itertools.chain(*arguments),
        new_axes={"result": example.shape[1]},
        concatenate=True,
        token="regrid",
        meta=values._meta.astype(example.dtype),
    )
