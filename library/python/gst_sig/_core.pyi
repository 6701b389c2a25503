from collections.abc import Callable
from typing import TypeAlias

version: str

class Context: ...

def new_context() -> Context: ...
def set_option(context: Context, name: str, value: str | None, /) -> None: ...

# Calls sig_FUNCTION. Each array is a DLPack capsule, a buffer or None. `allocate` gets a result's
# shape and DLPack type, and returns its capsule or buffer. Returns the warnings, and without `allocate` a
# capsule for each result.
def call_on_arrays(
    context: Context,
    function: str,
    axis: int,
    allocate: Callable[[tuple[int, ...], tuple[int, int, int]], object] | None,
    cuda_stream: int,
    /,
    *arrays: object,
) -> tuple[list[str], list[object]]: ...

# Returns the fields of a SigPiece. `example` is a buffer of the signal's type.
def plan_piece(
    context: Context, example: object, length: int, first: int, count: int, /
) -> tuple[int, int, int, int, int]: ...
def latency(context: Context, /) -> float: ...

# The Arrow batches of a table.
class Batches: ...

# An Arrow array: its name, format, metadata, length and count of nulls, the addresses of its buffers, its
# children, and a list with any dictionary.
Description: TypeAlias = tuple[bytes, str, bytes, int, int, list[int], list[Description], list[Description]]

# Calls "read", "resample" or "align". A table is a path or a stream's capsule. Also returns the warnings.
def call_on_tables(context: Context, function: str, tables: list[object], /) -> tuple[list[str], Batches]: ...
def hold_stream(capsule: object, /) -> Batches: ...

# The caller keeps the buffers alive while the batch or a stream of it is in use.
def hold_buffers(batch: Description, /) -> Batches: ...

# Describes the first batch, which must have no offsets.
def describe_held(batches: Batches, /) -> Description: ...
def stream_of_held(batches: Batches, /) -> object: ...
