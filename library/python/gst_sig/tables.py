"""Reading, resampling and aligning tables, as the command gst-sig does.

A table is one of these:

- the path of a file in any format that the command reads;
- a pandas DataFrame or Series, whose DatetimeIndex or TimedeltaIndex is its time;
- a polars DataFrame, a pyarrow Table, a DuckDB relation, or anything else with __arrow_c_stream__;
- a dict of arrays or lists.

The result is of the input's kind, with its names, order, types and time zone. A type changes only where it
cannot hold the result: the mean of integers is a float. A path gives a Table.

Options are the command's flags, with _ for -. A list or a dict stands for a repeated flag:
select=["x", "y"], where={"sensor": "a"}, column_method={"state": "previous"}.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrow import Export, Import
from ._errors import Error, warn
from ._frames import Source, sources_of_dict, to_dict, to_numpy
from ._options import new_context, text_of, texts_of

__all__ = ["Table", "align", "read", "resample"]

_Frame = TypeVar("_Frame")
_LISTS = ("by", "column_method", "column_type", "missing", "select", "stream", "where")


class Table:
    """The result for a file: columns in memory.

    table["x"] is a NumPy array, and table.to_pandas() a DataFrame. Other libraries take it without a copy, by
    the Arrow C stream: polars.DataFrame(table), pyarrow.table(table). It is a valid input for this module.
    """

    def __init__(self, batches: "_core.Batches") -> None:
        self._batches = batches
        self._columns = Import(batches)

    @property
    def columns(self) -> list[str]:
        """The names of the columns, from left to right."""
        return list(self._columns.names)

    def keys(self) -> list[str]:
        """The same names, so that dict(table) works."""
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns.names)

    def __len__(self) -> int:
        """The number of rows."""
        return self._columns.length

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Returns a copy of a column.

        Dates are datetime64, in UTC if they have a zone. Text is an array of objects, with None where it is
        missing. Integers with missing cells are floats with NaN, or a masked array if that would round them.
        """
        if name not in self._columns.names:
            raise KeyError(f"there is no column {name!r}; the columns are {self.columns}")
        return to_numpy(self._columns.column(self._columns.names.index(name))).copy()

    def to_pandas(self) -> Any:
        """Returns a copy as a pandas DataFrame, in which the time is a column. It needs no pyarrow."""
        from ._pandas import to_frame

        return to_frame(self._columns.columns()).copy()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Returns a new Arrow stream of the table, in a capsule. `requested_schema` is not followed."""
        return _core.stream_of_held(self._batches)

    def __repr__(self) -> str:
        names = self.columns
        shown = ", ".join(map(repr, names[:20])) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
        return f"<gst_sig.tables.Table of {len(self)} rows: {shown}>"


def _is(table: object, module: str, *classes: str) -> bool:
    """Imports nothing: a library whose object this is has been imported."""
    return any(isinstance(table, getattr(sys.modules.get(module), name, ())) for name in classes)


def _is_path(table: object) -> bool:
    return isinstance(table, str | bytes | os.PathLike)


def _is_pandas(table: object) -> bool:
    return _is(table, "pandas", "DataFrame", "Series")


class _Input:
    """A table as a path or an Arrow stream."""

    def __init__(self, table: Any) -> None:
        self.sources: list[Source] = []
        self.argument: object
        if _is_path(table):
            self.argument = path = os.fsencode(table)
            if b"\0" in path:
                raise Error("the path holds a null character")
        elif _is_pandas(table):
            from ._pandas import sources_of_frame

            self._export(sources_of_frame(table), len(table))
        elif _is(table, "polars", "LazyFrame"):
            self.argument = table.collect().__arrow_c_stream__()
        elif _is(table, "duckdb", "DuckDBPyRelation"):
            # A connection's next query would end this stream.
            self.argument = _core.stream_of_held(_core.hold_stream(table.__arrow_c_stream__()))
        elif hasattr(table, "__arrow_c_stream__"):
            self.argument = table.__arrow_c_stream__()
        elif isinstance(table, Mapping):
            self._export(*sources_of_dict(table))
        else:
            raise Error(
                "a table is a path, a frame, a dict of arrays or anything with __arrow_c_stream__, "
                f"not a {type(table).__name__}"
            )

    def _export(self, sources: list[Source], length: int) -> None:
        self.sources = sources
        self._buffers = Export([source.column for source in sources], length)
        self.argument = self._buffers.stream


def _items(name: str, value: object) -> list[str]:
    """Flattens lists and dicts: {2: ["x", "y"]} gives "2=x" and "2=y"."""
    if isinstance(value, Mapping):
        keys = {key: ",".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in value}
        return [f"{keys[key]}={item}" for key, inner in value.items() for item in _items(name, inner)]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        items = [item for inner in value for item in _items(name, inner)]
        if name == "where" and not items:
            raise Error("'where' has an empty list, which would keep no row")
        return (
            [",".join(items)]
            if name in ("time", "offset_from") and not any("=" in item for item in items)
            else items
        )
    text = text_of(name, value)
    return [text.replace(";", "\\;") if name in _LISTS else text]


def _option(name: str, value: object) -> object:
    return (
        ";".join(_items(name, value))
        if isinstance(value, Iterable) and not isinstance(value, str | bytes)
        else value
    )


def _of_kind(model: Any, result: Table) -> Any:
    """Returns `result` in the library of `model`, if that is known to take Arrow streams."""
    if _is(model, "polars", "DataFrame", "LazyFrame"):
        frame = sys.modules["polars"].DataFrame(result)
        return frame.lazy() if _is(model, "polars", "LazyFrame") else frame
    if _is(model, "pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        reader = sys.modules["pyarrow"].RecordBatchReader.from_stream(result)
        if _is(model, "pyarrow", "RecordBatchReader"):
            return reader
        return reader.read_all() if _is(model, "pyarrow", "Table") else reader.read_next_batch()
    if _is(model, "duckdb", "DuckDBPyRelation"):
        return sys.modules["duckdb"].from_arrow(result)
    return result


def _call(function: str, tables: Sequence[Any], options: Mapping[str, object], like: object = None) -> Any:
    context = new_context(texts_of({name: _option(name, value) for name, value in options.items()}))
    inputs = [_Input(table) for table in [*tables, *([] if like is None else [like])]]
    warnings, batches = _core.call_on_tables(context, function, [each.argument for each in inputs])
    warn(warnings)
    model = next((table for table in tables if not _is_path(table)), None)
    sources = [each.sources for each in inputs[: len(tables)]]
    if _is_pandas(model):
        from ._pandas import to_frame

        first = model if model is tables[0] else None
        return to_frame(Import(batches).columns(), sources, first, infers_step=function != "read")
    if isinstance(model, Mapping) and not hasattr(model, "__arrow_c_stream__"):
        return to_dict(Import(batches).columns(), sources)
    return _of_kind(model, Table(batches))


def read(path: str | bytes | os.PathLike[str], **options: object) -> Table:
    """Reads a file, as `gst-sig convert` does.

    A text table may be as a logger or a spreadsheet saved it: its layout, decimal mark, column types and time
    are found. npy, raw, WAV, FLAC, PLY and vecs files give a column for each channel.

    >>> imu = gst_sig.tables.read("imu.csv", select="gyro_*")
    >>> imu["gyro_z"], imu.to_pandas()

    Options:
        select: The columns to keep, by name, glob or place ("#3"). The time is always kept.
        where: The rows to keep, as {column: value or list of values}.
        missing: Further values that mean a missing cell.
        time: The time column, a list of the columns that make it up, or "none".
        time_unit, time_format, date_order, timezone: How to read the times.
        input_rate: The rate of evenly spaced rows. It replaces any timestamps.
        column_type: {column: "text", "i64" or "f64"}.
        stream: The topic, dataset or sheet to read, in a file that has several.
        input_format: The format, where the extension does not name it.
        separator, decimal, skip, header, encoding: The layout of a text table.
        strict: Whether to raise Error in place of a DataWarning.
        `gst-sig convert --help` lists the rest.

    Raises:
        Error: The file cannot be read, or an option is wrong. The message names the file and the line.
    """
    result: Table = _call("read", [path], options)
    return result


@overload
def resample(table: str | bytes | os.PathLike[str], **options: object) -> Table: ...  # type: ignore[misc]
@overload
def resample(table: _Frame, **options: object) -> _Frame: ...
def resample(table: Any, **options: object) -> Any:
    """Gives a table's rows new times, as `gst-sig resample` does, and returns a table of the same kind.

    The time column, a key that tells several series apart, and a method for each column are found unless
    options name them. Text and codes keep their last value, and angles go the short way round. Long gaps stay
    missing, with a DataWarning.

    >>> daily = gst_sig.tables.resample(frame, every="1d", method="sum")
    >>> even = gst_sig.tables.resample("imu.csv", rate=100)

    The target is one of:
        rate: In Hz: 100, Fraction(30000, 1001) or "48k".
        every: A step, such as "10ms" or a timedelta. "1d", "1w", "1mo" and "1y" follow the calendar.
        like: Another table, or an array of times.
        ratio: "P/Q", for rows without timestamps.

    Options:
        method: "auto"; "linear", "previous", "nearest", "spline", "pchip", "makima"; the filters "sinc" and
            "smooth"; or a bin's "mean", "average", "sum", "min", "max", "median", "std", "count", "first",
            "last" or "increase".
        column_method: {column: method}.
        by: The key columns, or "none". With pivot=True, each series gets columns of its own.
        start, end: Keep the result's rows from `start` on, and before `end`.
        origin: The time that steps count from, or "first".
        label: Whether a bin has the time of its "start" or its "end".
        max_gap: The longest gap to bridge, such as "2s", or "none". gaps="drop" leaves out empty rows.
        threads: The most CPU threads to use.
        The options of read() work too, for a frame those that are not about a file's layout.
        `gst-sig resample --help` lists the rest.

    Raises:
        Error: The table or an option is wrong, or the data allows two very different answers. The message
            names the column and the row, counted from 1, and the options that help.
    """
    like: Any = options.pop("like", None)
    if isinstance(like, list | tuple | range | np.ndarray) or _is(like, "polars", "Series"):
        like = {"time": like}
    elif _is(like, "pandas", "Index") or (
        _is(like, "pandas", "Series") and like.index.dtype.kind not in "mM"
    ):
        like = sys.modules["pandas"].DataFrame({"time": like.array})
    return _call("resample", [table], options, like)


@overload
def align(tables: Sequence[str | bytes | os.PathLike[str]], **options: object) -> Table: ...
@overload
def align(tables: Iterable[Any], **options: object) -> Any: ...
def align(tables: Iterable[Any], **options: object) -> Any:
    """Puts two or more tables on one clock and joins their columns, as `gst-sig align` does.

    The result has the first table's times, unless `rate` or `every` gives even ones. It is of the kind of the
    first table that is not a path. Names that clash get a prefix: a file's stem, or "in1", "in2" and so on.

    >>> both = gst_sig.tables.align([camera, imu], method={2: "average"}, time_offset={2: "-20ms"})

    Options:
        span: "common" for the time that all tables cover (the default), or "all" for that which any covers.
        stream: The streams of a file to take as tables, by default all its numeric ones. {N: names} is for
            file N alone. In other options, N counts each stream as a table.
        time_offset: {N: duration}, which is added to the times of table N, counted from 1.
        offset_from: {N: column}, for two or more tables whose columns saw the same motion. Their offsets
            from the first of them are found and applied.
        prefix: {N: text}, for the names of table N that clash.
        The options of resample() work too, except `like`, `ratio`, `by` and `pivot`. `method`, `max_gap` and
        the options of read() are for all tables, or as {N: value} for table N alone.

    Raises:
        Error: A table or an option is wrong, the tables have no time in common, or `offset_from` finds no
            clear match.
    """
    is_one = (
        _is_path(tables)
        or _is_pandas(tables)
        or isinstance(tables, Mapping)
        or hasattr(tables, "__arrow_c_stream__")
    )
    if is_one or not isinstance(tables, Iterable):
        raise Error("align takes a list of tables")
    return _call("align", list(tables), options)
