from collections.abc import Callable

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
