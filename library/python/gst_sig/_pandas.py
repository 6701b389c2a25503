"""pandas' frames as NumPy columns, and back. Importing this module imports pandas."""

import datetime
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._arrow import Array, Column, columns_of, objects
from ._errors import Error
from ._frames import Source, label_of, match, name_of, sources_of, to_numpy


def _zone_name(zone: datetime.tzinfo) -> str:
    """pytz, zoneinfo and dateutil each keep the name elsewhere."""
    name = getattr(zone, "zone", None) or getattr(zone, "key", None)
    if name is None and (offset := zone.utcoffset(None)) is not None:
        minutes = round(offset.total_seconds() / 60)
        return (
            f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
            if minutes
            else "UTC"
        )
    name = name or getattr(zone, "_filename", "").rpartition("zoneinfo/")[2]
    if not name:
        raise Error(f"the time zone {zone!r} has no name; use tz_convert() with one such as 'Europe/Berlin'")
    return str(name)


def _factorize(values: Array) -> tuple[Array, Sequence[object]]:
    codes, found = pd.factorize(values)
    return codes, found.tolist()


def _columns_of(name: str, series: Any) -> list[Column]:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return [Column(name, codes, codes < 0, objects(dtype.categories.tolist()))]
    if dtype == np.dtype(object) and pd.api.types.infer_dtype(series) in (
        "datetime",
        "datetime64",
        "timedelta",
        "timedelta64",
    ):
        series = series.infer_objects()
    arrow_type = getattr(dtype, "pyarrow_dtype", None)
    if zone := getattr(series.dtype, "tz", None) or getattr(arrow_type, "tz", None):
        times = series.dt.tz_convert("UTC").dt.tz_localize(None).to_numpy()
        return [Column(name, times, zone=zone if isinstance(zone, str) else _zone_name(zone))]
    plain = getattr(dtype, "numpy_dtype", np.dtype(object))  # The nullable types have one.
    if plain.kind in "biuf":
        return columns_of(name, series.to_numpy(plain, na_value=plain.type(0)), series.isna().to_numpy())
    return columns_of(name, series.to_numpy(), factorize=_factorize)


def _index_sources(index: Any) -> list[Source]:
    """An index that only numbers the rows gives none. Its first level of times is the table's time."""
    sources: list[Source] = []
    for level, label in enumerate(index.names):
        values = index.get_level_values(level)
        if label is None and index.nlevels == 1 and values.dtype.kind in "iu":
            break
        if isinstance(values, pd.PeriodIndex):
            values = values.to_timestamp()
        is_time = values.dtype.kind in "mM" and not any(source.column.is_time for source in sources)
        unnamed = "" if is_time else "index" if index.nlevels == 1 else f"level_{level}"
        for column in _columns_of(
            unnamed if label is None else name_of(label), pd.Series(values, copy=False)
        ):
            column.is_time = is_time
            sources.append(Source(column, label, values.dtype, is_index=True))
    return sources


def sources_of_frame(table: Any) -> list[Source]:
    frame = table.to_frame() if isinstance(table, pd.Series) else table
    sources = _index_sources(frame.index)
    for label, series in frame.items():
        sources += sources_of(_columns_of(name_of(label), series), label, series.dtype)
    return sources


def _labels(column: Column, dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        places = dtype.categories.get_indexer(column.labels)
        if (places >= 0).all():
            codes = np.append(places, -1)[column.values]
            return pd.Categorical.from_codes(
                codes if column.missing is None else np.where(column.missing, -1, codes), dtype=dtype
            )
    cells = column.cells()
    if isinstance(dtype, pd.api.extensions.ExtensionDtype) and not isinstance(dtype, pd.CategoricalDtype):
        return pd.array(cells, dtype)
    return cells if dtype is None else pd.Series(cells, dtype=object, copy=False)


def _nullable(column: Column) -> Any:
    cells = column.cells()
    missing = np.zeros(len(cells), bool) if column.missing is None else column.missing
    if cells.dtype.kind == "f":
        return pd.arrays.FloatingArray(cells, np.isnan(cells))
    return (pd.arrays.BooleanArray if cells.dtype.kind == "b" else pd.arrays.IntegerArray)(cells, missing)


def _array(column: Column, source: Source | None) -> Any:
    dtype = source.dtype if source is not None else None
    if column.labels is not None:
        return _labels(column, dtype if source is not None and source.column.labels is not None else None)
    cells = column.cells()
    kind = cells.dtype.kind
    result: Any
    if column.zone:
        keeps_zone = source is not None and source.column.zone == column.zone and hasattr(dtype, "tz")
        result = (
            pd.DatetimeIndex(cells)
            .tz_localize("UTC")
            .tz_convert(dtype.tz if dtype is not None and keeps_zone else column.zone)
            .array
        )
    elif kind in "biuf" and (
        hasattr(dtype, "numpy_dtype")
        or (column.missing is not None and (kind == "b" or not column.is_exact_as_float()))
    ):
        result = _nullable(column)
    else:
        result = to_numpy(column)
    if hasattr(dtype, "pyarrow_dtype"):
        import pyarrow

        return pd.arrays.ArrowExtensionArray(pyarrow.array(result, from_pandas=True))
    return result


def _index(arrays: list[Any], names: list[Hashable], given: Any, infers_step: bool) -> Any:
    if len(arrays) > 1:
        return pd.MultiIndex.from_arrays(arrays, names=names)
    index = pd.Index(arrays[0], name=names[0], tupleize_cols=False)
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        if index.dtype == given.dtype and index.equals(given):
            return given.copy()
        return type(index)(index, freq="infer") if infers_step else index
    return index


def to_frame(
    columns: Sequence[Column],
    inputs: Sequence[Sequence[Source]] = (),
    like: Any = None,
    infers_step: bool = False,
) -> Any:
    """`like` is the first input, if that is pandas'. The result gets its kind of index."""
    levels = [source for source in inputs[0] if source.is_index] if like is not None else []
    index: dict[int, Any] = {}
    arrays: list[Any] = []
    labels: list[Hashable] = []
    for column, source in zip(columns, match(columns, inputs), strict=True):
        level = next(
            (i for i, each in enumerate(levels) if each is source and each.column.name == column.name), None
        )
        if level is not None:
            index[level] = _array(column, source)
        else:
            arrays.append(_array(column, source))
            labels.append(column.name if source is not None and source.is_index else label_of(column, source))
    frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
    frame.columns = pd.Index(labels)
    if index:
        order = sorted(index)
        frame.index = _index(
            [index[i] for i in order], [levels[i].label for i in order], like.index, infers_step
        )
    if isinstance(like, pd.Series):
        return (
            frame.iloc[:, 0].rename(like.name)
            if len(labels) == 1 and labels[0] == (like.name or 0)
            else frame
        )
    if like is not None and frame.columns.nlevels == like.columns.nlevels:
        frame.columns.names = like.columns.names
    return frame
