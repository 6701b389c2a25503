"""Fast resampling of arrays and tables, on the CPU or on the GPU that holds them."""

from . import tables
from ._core import version as __version__
from ._errors import DataWarning, Error
from ._options import clear_cache
from ._points import Index, deform, knn
from ._regrid import regrid
from ._resample import Resampler, resample

__all__ = [
    "DataWarning",
    "Error",
    "Index",
    "Resampler",
    "__version__",
    "clear_cache",
    "deform",
    "knn",
    "regrid",
    "resample",
    "tables",
]
