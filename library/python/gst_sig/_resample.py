"""resample() on arrays, whole or in blocks."""

import threading
from typing import Any

from . import _core, _dask
from ._call import call, call_in
from ._errors import Error
from ._libraries import NUMPY, Library, library_of
from ._options import Rate, new_context, texts_of


def resample(
    values: Any,
    input_rate: Rate,
    rate: Rate | None,
    *,
    axis: int = 0,
    method: str = "auto",
    out: Any = None,
    **options: Any,
) -> Any:
    """Changes the rate of evenly spaced samples.

    >>> resample(np.zeros((44100, 2), np.float32), 44100, "48k").shape
    (48000, 2)

    The first result lies on the first sample, and n samples give ceil(n * rate / input_rate) results. NaN is
    a missing sample: short runs of them are bridged, and results within long ones are NaN.

    Args:
        values: An array of NumPy, PyTorch, CuPy, JAX or Dask, or any other with __dlpack__. An array on a GPU
            is computed there, on the current stream.
        input_rate, rate: In Hz, as a number, a Fraction or text such as "48k" or "30000/1001". A float means
            its shortest decimal. `rate` may be None if the option `every` gives a step, such as "10ms".
        axis: The axis of time. Each index of the other axes is a signal of its own.
        method: "sinc", which "auto" stands for, filters out what would alias. "linear", "spline", "pchip",
            "makima", "previous" and "nearest" interpolate. "smooth" and the bins "mean", "sum", "min", "max",
            "median", "std", "count", "first", "last", "average" and "increase" need an array on the CPU.
        out: An array to write the result to. It must not overlap `values`.
        **options: The flags of `gst-sig resample`, with _ for -. For example quality="fast", "high" or
            "best"; max_gap="50ms" or "none"; output_type="f32"; threads=1; strict=True.

    Returns:
        An array of the library, type and device of `values`. Integers are rounded.

    Raises:
        Error: An argument is wrong, or there is no memory.
    """
    options = {"input_rate": input_rate, "rate": rate, "method": method, **options}
    if _dask.is_dask(values):
        return _dask.resample(values, options, axis, out)
    return call("resample", options, (values,), axis, out)


class Resampler:
    """Resamples a signal that comes in blocks along axis 0. The results join to the bits of resample().

    >>> stream = Resampler(48000, 16000)
    >>> parts = [stream.feed(block) for block in np.zeros((10, 4800, 2))]
    >>> np.concatenate([*parts, stream.finish()]).shape
    (16000, 2)

    The arguments are those of resample(). With live=True it takes the least latency instead of the same bits:
    "auto" is "sinc" only if that holds rows back for at most 0.1 s, and rows do not wait long for a missing
    sample.
    """

    def __init__(self, input_rate: Rate, rate: Rate | None, **options: Any) -> None:
        self._options = texts_of({"input_rate": input_rate, "rate": rate, **options})
        self._context = new_context(self._options)
        self._library: Library = NUMPY
        self._lock = threading.Lock()
        _core.latency(self._context)  # Checks the options.

    def feed(self, values: Any) -> Any:
        """Takes a block of any length, and returns the results that are now known, perhaps none.

        All blocks of a signal have one type, device and shape apart from their length. The block may be
        overwritten afterwards. After an exception, the next block starts a new signal.
        """
        with self._lock:
            try:
                if _dask.is_dask(values):
                    raise Error("a Resampler takes no Dask arrays; resample() does")
                self._library = library_of(values)
                return call_in(self._context, "feed", self._library, (values,))[0]
            except BaseException:
                self._context, self._library = new_context(self._options), NUMPY
                raise

    def finish(self) -> Any:
        """Ends the signal, and returns the remaining results. The next block starts a new signal."""
        with self._lock:
            library, self._library = self._library, NUMPY
            return call_in(self._context, "finish", library, ())[0]

    @property
    def latency(self) -> float:
        """How many seconds of input feed() needs beyond a result, while no sample is missing."""
        with self._lock:
            return _core.latency(self._context)
