"""NumPy columns as Arrow arrays, and back."""

import dataclasses
import decimal
import itertools
import numbers
import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

Array: TypeAlias = NDArray[Any]
# Numbers the distinct objects of an array. It returns each cell's number, which may be -1 for a missing cell,
# and the objects.
Factorize: TypeAlias = Callable[[Array], tuple[Array, Sequence[object]]]

_TYPES = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))  # Arrow's letters, and NumPy's.
_FORMATS = {np.dtype(name): code for code, name in _TYPES.items()}
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_TIME_KEY = b"gst-sig:time"
_TIME_MARK = struct.pack(f"ii{len(_TIME_KEY)}s", 1, len(_TIME_KEY), _TIME_KEY) + bytes(4)


@dataclasses.dataclass
class Column:
    name: str
    values: Array | None  # None for a nested column. With `labels`, each cell is the number of one.
    missing: Array | None = None  # Floats and times mark their missing cells themselves, as NaN or NaT.
    labels: Array | None = None  # Objects.
    zone: str = ""  # Of datetime64 values, which are in UTC if there is one.
    is_time: bool = False

    def cells(self) -> Array:
        """With None for a missing label."""
        assert self.values is not None
        if self.labels is None:
            return self.values
        codes = (
            self.values
            if self.missing is None
            else np.where(self.missing, len(self.labels), self.values.astype(np.int64))
        )
        return objects([*self.labels, None])[codes]  # type: ignore[no-any-return]

    def is_exact_as_float(self) -> bool:
        cells = self.cells()
        return not len(cells) or max(-int(cells.min()), int(cells.max())) <= 2**53


def objects(items: Sequence[object]) -> Array:
    """Unlike numpy.array(), this takes a tuple as one object."""
    return np.fromiter(items, object, len(items))


def _factorize(values: Array) -> tuple[Array, Sequence[object]]:
    codes: dict[object, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values.tolist()], np.int64), list(codes)


def _numbers(items: Sequence[object]) -> Array | None:
    """Returns None unless all are numbers that one type of NumPy's holds."""
    if not all(isinstance(item, numbers.Real | decimal.Decimal | np.bool_) for item in items):
        return None
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        return np.array(items, bool)
    if not items or not all(isinstance(item, numbers.Integral) for item in items):
        return np.array(items, float)
    whole = [int(item) for item in items]  # type: ignore[call-overload]
    fitting = (kind for kind in "qQ" if np.iinfo(kind).min <= min(whole) and max(whole) <= np.iinfo(kind).max)
    return next((np.array(whole, kind) for kind in fitting), None)


def _column_of_objects(name: str, values: Array, factorize: Factorize) -> Column:
    try:
        codes, found = factorize(values)
    except TypeError:  # Lists, dicts and arrays have no hash.
        return Column(name, None)
    is_filled = [
        item is not None and not (isinstance(item, float | np.floating) and item != item) for item in found
    ]
    items = list(itertools.compress(found, is_filled))
    if not all(is_filled):
        codes = np.append(np.where(is_filled, np.cumsum(is_filled) - 1, -1), -1)[codes]
    known = _numbers(items)
    if known is None:
        return Column(name, codes, codes < 0, objects(items))
    return Column(name, np.append(known, known.dtype.type(0))[codes], codes < 0)


def columns_of(
    name: str, values: Array, missing: Array | None = None, factorize: Factorize = _factorize
) -> list[Column]:
    """A complex column gives two."""
    kind = values.dtype.kind
    if values.ndim != 1 or kind == "V":
        return [Column(name, None)]
    if kind == "c":
        return [
            *columns_of(f"{name}.re", values.real, missing),
            *columns_of(f"{name}.im", values.imag, missing),
        ]
    if kind not in "biufmM":
        values = values.astype(object, copy=False)
        return [
            _column_of_objects(
                name, values if missing is None else np.where(missing, objects([None]), values), factorize
            )
        ]
    return [Column(name, values.astype(float) if values.dtype.itemsize > 8 else values, missing)]


def text_of(label: object) -> bytes:
    return str(label).encode(errors="backslashreplace")


class Export:
    """Columns as an Arrow stream. It owns the stream's buffers, so it must outlive the stream."""

    def __init__(self, columns: Sequence[Column], length: int) -> None:
        self._arrays: list[Array] = []
        children = [self._describe(column, length) for column in columns]
        self.stream = _core.stream_of_held(_core.hold_buffers((b"", "+s", b"", length, 0, [0], children, [])))

    def _address(self, values: Array) -> int:
        self._arrays.append(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
        return self._arrays[-1].ctypes.data

    def _describe_labels(self, labels: Array) -> "_core.Description":
        texts = [text_of(label) for label in labels]
        offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
        buffers = [0, self._address(offsets), self._address(np.frombuffer(b"".join(texts), np.uint8))]
        return (b"", "U", b"", len(texts), 0, buffers, [], [])

    def _describe(self, column: Column, length: int) -> "_core.Description":
        name, values, missing = text_of(column.name), column.values, column.missing
        if b"\0" in name:
            raise Error(f"the name {column.name!r} holds a null character")
        if values is None:
            return (name, "+l", b"", length, 0, [], [], [])
        if values.shape != (length,):
            raise Error(f"column {column.name!r} has {len(values)} rows, but the first has {length}")
        if values.dtype.kind in "mM":
            missing = np.isnat(values) if missing is None else missing | np.isnat(values)
            code, values = _counts_of(values, column.zone)
        elif values.dtype.kind == "b":
            code, values = "b", np.packbits(values, bitorder="little")
        else:
            code = _FORMATS[values.dtype.newbyteorder("=")]
        nulls = 0 if missing is None else int(np.count_nonzero(missing))
        validity = (
            self._address(np.packbits(~missing, bitorder="little")) if missing is not None and nulls else 0
        )
        dictionary = [] if column.labels is None else [self._describe_labels(column.labels)]
        metadata = _TIME_MARK if column.is_time else b""
        return (name, code, metadata, length, nulls, [validity, self._address(values)], [], dictionary)


def _counts_of(times: Array, zone: str) -> tuple[str, Array]:
    """Returns the nearest Arrow format, and the times as counts of its unit."""
    kind = times.dtype.kind
    unit = np.datetime_data(times.dtype)[0]
    if kind == "M" and unit in ("Y", "M", "W", "D"):
        return "tdD", times.astype("M8[D]").astype(np.int32)
    if unit not in _UNITS.values():
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    counts = times.astype(f"{kind}8[{unit}]", copy=False).view(np.int64)
    return (f"ts{unit[0]}:{zone}" if kind == "M" else f"tD{unit[0]}"), counts


class _Memory:
    """A buffer for NumPy, which keeps the batches alive."""

    def __init__(self, owner: "_core.Batches", address: int, dtype: str, count: int) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "typestr": np.dtype(dtype).str,
            "shape": (count,),
        }


class Import:
    """The columns of a result. They share its memory."""

    def __init__(self, batches: "_core.Batches") -> None:
        self._batches = batches
        description = _core.describe_held(batches)
        self.length = description[3]
        self._children = description[6]
        self.names = [_string(child[0]) for child in self._children]

    def column(self, index: int) -> Column:
        return self._column(self._children[index])

    def columns(self) -> list[Column]:
        return [self._column(child) for child in self._children]

    def _array(self, address: int, dtype: str, count: int) -> Array:
        return np.asarray(_Memory(self._batches, address, dtype, count)) if count else np.empty(0, dtype)

    def _bits(self, address: int, count: int) -> Array:
        return np.unpackbits(
            self._array(address, "u1", (count + 7) // 8), count=count, bitorder="little"
        ).view(bool)

    def _cells(self, address: int, size: int, count: int) -> list[bytes]:
        data = self._array(address, "u1", size * count).tobytes()
        return [data[row * size : (row + 1) * size] for row in range(count)]

    def _column(self, description: "_core.Description") -> Column:
        given_name, code, _, count, nulls, buffers, _, dictionary = description
        name = _string(given_name)
        if code == "n":
            return Column(name, np.full(count, np.nan))
        missing = ~self._bits(buffers[0], count) if nulls else None
        if code == "b":
            return Column(name, self._bits(buffers[1], count), missing)
        if code[0] == "t":
            return Column(name, self._times(code, buffers[1], count, missing), zone=code[4:])
        if code not in _TYPES:
            return Column(name, np.arange(count), missing, objects(self._objects(code, buffers, count)))
        values = self._array(buffers[1], _TYPES[code], count)
        if dictionary:
            return Column(name, values, missing, objects(list(self._column(dictionary[0]).cells())))
        if values.dtype.kind != "f":
            return Column(name, values, missing)
        if missing is not None:
            values[missing] = np.nan
        return Column(name, values)

    def _times(self, code: str, address: int, count: int, missing: Array | None) -> Array:
        dtype = f"{'M' if code[1] in 'sd' else 'm'}8[{_UNITS.get(code[2], 'D')}]"
        is_narrow = code in ("tdD", "tts", "ttm")
        times = (
            self._array(address, "i4" if is_narrow else "i8", count).astype(np.int64, copy=False).view(dtype)
        )
        return times if missing is None else np.where(missing, np.array("NaT", dtype), times)

    def _objects(self, code: str, buffers: list[int], count: int) -> Sequence[object]:
        if code[0] == "d":
            _, scale, bits = [*map(int, code[2:].split(",")), 128][:3]
            digits = (
                int.from_bytes(cell, "little", signed=True)
                for cell in self._cells(buffers[1], bits // 8, count)
            )
            return [decimal.Decimal(f"{each}e{-scale}") for each in digits]
        if code[0] == "w":
            return self._cells(buffers[1], int(code[2:]), count)
        if code[0] == "v":
            data = self._array(buffers[2], "u1", int(self._array(buffers[3], "i8", 1)[0])).tobytes()
            views = ((cell, *struct.unpack("i8xi", cell)) for cell in self._cells(buffers[1], 16, count))
            cells = [cell[4 : 4 + size] if size <= 12 else data[at : at + size] for cell, size, at in views]
        else:
            offsets = self._array(buffers[1], "i8" if code.isupper() else "i4", count + 1).tolist()
            data = self._array(buffers[2], "u1", offsets[-1]).tobytes()
            cells = [data[first:end] for first, end in itertools.pairwise(offsets)]
        return [_string(cell) for cell in cells] if code[-1] in "uU" else cells


def _string(text: bytes) -> str:
    return text.decode(errors="replace")
