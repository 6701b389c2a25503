"""Keyword arguments as the text of options, and contexts that keep their plans between calls."""

import datetime
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._errors import Error

Rate: TypeAlias = float | Fraction | str | np.integer[Any] | np.floating[Any]
Texts: TypeAlias = tuple[tuple[str, str], ...]

# NumPy's units that the options spell otherwise. Its day is always 24 hours.
_DURATION_UNITS = {"Y": (1, "y"), "M": (1, "mo"), "W": (168, "h"), "D": (24, "h"), "m": (1, "min")}
_KEPT_CONTEXTS = 16
_idle: dict[tuple[str, Texts], "_core.Context"] = {}


def text_of(name: str, value: object) -> str:
    """Spells a value as the command's flag takes it. A float gives its shortest decimal."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, datetime.timedelta) and hasattr(
        value, "to_numpy"
    ):  # That of pandas has nanoseconds.
        value = value.to_numpy()
    if isinstance(value, datetime.timedelta):
        return f"{value // datetime.timedelta(microseconds=1)}us"
    if isinstance(value, np.timedelta64):
        unit, steps = np.datetime_data(value.dtype)
        factor, unit = _DURATION_UNITS.get(unit, (1, unit))
        return f"{int(value.astype(np.int64)) * steps * factor}{unit}"
    if name == "output_type" and isinstance(value, type | np.dtype):
        dtype = np.dtype(value)
        return f"cf{4 * dtype.itemsize}" if dtype.kind == "c" else f"{dtype.kind}{8 * dtype.itemsize}"
    if isinstance(value, str | int | float | Fraction | np.integer | np.floating | np.datetime64):
        return str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return ";".join(f"{key}={text_of(name, item)}" for key, item in value.items())
    if isinstance(value, Sequence):
        return ";".join(text_of(name, item) for item in value)
    raise Error(f"'{name}' takes no {type(value).__name__}")


def texts_of(options: Mapping[str, object]) -> Texts:
    """None stands for an option that is not given."""
    return tuple(
        [
            (name, str(value) if type(value) in (str, int, float) else text_of(name, value))
            for name, value in options.items()
            if value is not None
        ]
    )


def set_options(context: "_core.Context", texts: Texts) -> None:
    for name, text in texts:
        if "\0" in text:
            raise Error(f"'{name}' holds a null character")
        _core.set_option(context, name, text)


def new_context(texts: Texts) -> "_core.Context":
    context = _core.new_context()
    set_options(context, texts)
    return context


def borrow_context(key: tuple[str, Texts]) -> "_core.Context":
    """Takes the context of the last call with this function and options, so no other thread can use it."""
    context = _idle.pop(key, None)
    return new_context(key[1]) if context is None else context


def return_context(key: tuple[str, Texts], context: "_core.Context") -> None:
    _idle[key] = context
    if len(_idle) > _KEPT_CONTEXTS:
        for oldest in list(_idle)[:-_KEPT_CONTEXTS]:
            _idle.pop(oldest, None)


def clear_cache() -> None:
    """Frees the plans and the working memory that are kept from recent calls, also on the GPU."""
    _idle.clear()
