"""Tables of NumPy columns: what dicts of arrays and pandas' frames have in common."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrow import Array, Column, columns_of, objects, text_of
from ._errors import Error


@dataclasses.dataclass
class Source:
    """A column of an input, with what Arrow does not carry to the result."""

    column: Column
    label: Hashable
    dtype: Any
    is_index: bool = False


def name_of(label: Hashable) -> str:
    return ".".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def sources_of(columns: Sequence[Column], label: Hashable, dtype: object) -> list[Source]:
    return [Source(column, label if len(columns) == 1 else column.name, dtype) for column in columns]


def sources_of_dict(table: Mapping[Any, Any]) -> tuple[list[Source], int]:
    """Also returns the number of rows."""
    sources: list[Source] = []
    length = None
    for label, cells in table.items():
        values = np.asarray(cells) if hasattr(cells, "__array__") else _array_of(label, cells)
        if values.ndim == 0:
            raise Error(f"column {label!r} is one value, and not an array")
        length = len(values) if length is None else length
        missing = np.ma.getmaskarray(cells) if np.ma.isMaskedArray(cells) else None  # type: ignore[no-untyped-call]
        sources += sources_of(columns_of(name_of(label), values, missing), label, values.dtype)
    return sources, length or 0


def _array_of(label: Hashable, cells: object) -> Array:
    if not isinstance(cells, Sequence) or isinstance(cells, str | bytes):
        raise Error(f"column {label!r} is a {type(cells).__name__}, and not an array or a list")
    # NumPy would make text of numbers beside text, and floats of long integers.
    is_plain = all(isinstance(cell, float | np.datetime64 | np.timedelta64) for cell in cells)
    return np.array(cells) if is_plain else objects(cells)


def match(columns: Sequence[Column], inputs: Sequence[Sequence[Source]]) -> list[Source | None]:
    """Finds the source of each column of a result, and gives the column the objects that its labels were.

    A result keeps a name, or puts a prefix and a dot before it: the key of a pivot, or "in2" for a clash.
    """
    by_name: dict[str, list[Source]] = {}
    for sources in inputs:
        for source in sources:
            by_name.setdefault(source.column.name, []).append(source)
    used: dict[str, int] = {}
    found: list[Source | None] = []
    for column in columns:
        name = column.name
        while name not in by_name and "." in name:
            name = name.split(".", 1)[1]
        # Columns of one name come in the order of their sources.
        turn = used[name] = used.get(name, -1) + 1
        found.append(by_name[name][turn % len(by_name[name])] if name in by_name else None)
        if column.labels is not None:
            known = [each.column.labels for each in [*by_name.get(name, []), found[-1]] if each is not None]
            originals = {
                text_of(label).decode(): label for labels in known if labels is not None for label in labels
            }
            column.labels = objects([originals.get(label, label) for label in column.labels])
    return found


def label_of(column: Column, source: Source | None) -> Hashable:
    return source.label if source is not None and source.column.name == column.name else column.name


def to_numpy(column: Column) -> Array:
    """Integers with missing cells become floats, or a masked array if floats would round them."""
    if column.missing is None or column.labels is not None:
        return column.cells()
    if column.is_exact_as_float():
        return np.where(column.missing, np.nan, column.cells())
    masked: Array = np.ma.array(column.cells(), mask=column.missing)  # type: ignore[no-untyped-call]
    return masked


def to_dict(columns: Sequence[Column], inputs: Sequence[Sequence[Source]]) -> dict[Hashable, Array]:
    result = {}
    for column, source in zip(columns, match(columns, inputs), strict=True):
        cells = to_numpy(column)
        is_string = (
            source is not None and getattr(source.dtype, "kind", "O") in "SU" and column.missing is None
        )
        result[label_of(column, source)] = (
            cells.astype(source.dtype.kind) if source and is_string and column.labels is not None else cells
        )
    return result
