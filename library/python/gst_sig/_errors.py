"""The package's exception and warning."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(ValueError):
    """A call cannot give a right result. The message names the cause, and any option that helps."""

    __module__ = "gst_sig"


class DataWarning(UserWarning):
    """Cells of the result are missing, clipped or in doubt. With strict=True, Error is raised instead."""

    __module__ = "gst_sig"


def warn(messages: Iterable[str]) -> None:
    """Gives DataWarnings that point at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=level)
