"""What differs between array libraries: how to reach an array's memory, its CUDA stream, and new arrays."""

import sys
from typing import Any, TypeAlias

import numpy as np

from ._errors import Error

DataType: TypeAlias = tuple[int, int, int]  # DLPack's code, bits and lanes.

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_CUDA_DEVICES = (2, 13)
_DEFAULT_STREAM = 1  # cudaStreamLegacy


def _type_name(data_type: DataType) -> str:
    code, bits, lanes = data_type
    if lanes > 1:
        raise Error("Python's arrays have no complex integers; give another 'output_type'")
    return f"{_KINDS[code]}{bits}" if code in _KINDS else "bool"


class Library:
    """The library and the device of one array. This base class serves any library that has DLPack."""

    allocates = False  # Whether empty() works. If not, libgst-sig allocates, and adopt() takes over.

    def __init__(self, array: Any) -> None:
        self.is_on_gpu = array.__dlpack_device__()[0] in _CUDA_DEVICES
        self._device = array.__dlpack_device__()
        self._module = (
            array.__array_namespace__()
            if hasattr(array, "__array_namespace__")
            else sys.modules[type(array).__module__.partition(".")[0]]
        )

    def stream(self) -> int:
        """The CUDA stream that the caller works on."""
        return _DEFAULT_STREAM

    def export(self, array: Any, stream: int) -> object:
        """Returns a capsule or buffer whose values are ready for work that is queued on `stream`."""
        on_stream = {"stream": stream} if self.is_on_gpu else {}
        try:
            try:
                return array.__dlpack__(max_version=(1, 0), **on_stream)
            except TypeError:  # The protocol's way to find a library from before DLPack 1.0.
                return array.__dlpack__(**on_stream)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Error(f"the {type(array).__name__} cannot be shared: {error}") from error

    def is_read_only(self) -> bool:
        """JAX's arrays are, though their capsules do not say so."""
        return bool(self._module.__name__.startswith("jax"))

    def empty(self, shape: tuple[int, ...], data_type: DataType) -> Any:
        raise NotImplementedError

    def adopt(self, capsule: object) -> Any:
        from_dlpack = getattr(self._module, "from_dlpack", None)
        if from_dlpack is None and self.is_on_gpu:
            raise Error(f"{self._module.__name__} has no from_dlpack() to take the result; give 'out'")
        return (from_dlpack or np.from_dlpack)(_Exported(capsule, self._device))


class _Exported:
    """A finished result, as from_dlpack() takes it."""

    def __init__(self, capsule: object, device: tuple[int, int]) -> None:
        self._capsule, self._device = capsule, device

    def __dlpack__(self, **_: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device


class _NumPy(Library):
    """Also takes lists, and whatever else numpy.asarray() takes."""

    allocates = True
    is_on_gpu = False

    def __init__(self) -> None:
        self._types: dict[DataType, np.dtype[Any]] = {}

    def export(self, array: Any, stream: int) -> object:
        if type(array) is not np.ndarray:
            array = _plain(array)
        dtype = array.dtype
        if dtype.char not in "fdhiblqBHILQe?FD":
            raise Error(f"arrays must hold booleans, integers, floats or complex numbers, not {dtype}")
        if dtype.isnative and (
            array.flags.c_contiguous or all(step % dtype.itemsize == 0 for step in array.strides)
        ):
            return array
        return array.astype(dtype.newbyteorder("="))

    def is_read_only(self) -> bool:
        return False

    def empty(self, shape: tuple[int, ...], data_type: DataType) -> Any:
        if data_type not in self._types:
            self._types[data_type] = np.dtype(_type_name(data_type))
        return np.empty(shape, self._types[data_type])


def _plain(array: Any) -> Any:
    """A masked cell becomes a missing one."""
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):  # type: ignore[no-untyped-call]
        if array.dtype.kind not in "fc":
            raise Error(f"an array of {array.dtype} has no missing cells; convert the masked array to floats")
        return array.filled(np.nan)  # type: ignore[no-untyped-call]
    try:
        return np.asarray(array)
    except (TypeError, ValueError) as error:
        raise Error(f"the {type(array).__name__} is no array: {error}") from error


class _Torch(Library):
    allocates = True

    def __init__(self, array: Any) -> None:
        self._module = sys.modules["torch"]
        self._device = array.device
        self.is_on_gpu = array.is_cuda

    def stream(self) -> int:
        # The first is what torch.compile uses. The second builds an object, which takes many times as long.
        if raw_stream := getattr(self._module._C, "_cuda_getCurrentRawStream", None):
            return int(raw_stream(self._device.index)) or _DEFAULT_STREAM
        return int(self._module.cuda.current_stream(self._device).cuda_stream) or _DEFAULT_STREAM

    def export(self, array: Any, stream: int) -> object:
        if array.requires_grad and self._module.is_grad_enabled():
            raise Error("gradients do not pass through gst_sig; call detach() on the tensor")
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        if self.is_on_gpu and stream != self.stream():
            return super().export(array.detach(), stream)
        try:
            # Unlike __dlpack__(), this also works while another GPU is current.
            return self._module.utils.dlpack.to_dlpack(array)
        except (BufferError, RuntimeError) as error:
            raise Error(f"the tensor cannot be shared: {error}") from error

    def empty(self, shape: tuple[int, ...], data_type: DataType) -> Any:
        return self._module.empty(
            shape, dtype=getattr(self._module, _type_name(data_type)), device=self._device
        )


class _CuPy(Library):
    allocates = True
    is_on_gpu = True

    def __init__(self, array: Any) -> None:
        self._module = sys.modules["cupy"]
        self._device = array.device

    def stream(self) -> int:
        return int(self._module.cuda.get_current_stream(self._device.id).ptr) or _DEFAULT_STREAM

    def export(self, array: Any, stream: int) -> object:
        with self._device:
            return super().export(array, stream)

    def empty(self, shape: tuple[int, ...], data_type: DataType) -> Any:
        with self._device:
            return self._module.empty(shape, _type_name(data_type))


NUMPY = _NumPy()


def library_of(array: object) -> Library:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return NUMPY
    if "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor):
        return _Torch(array)
    if "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
        return _CuPy(array)
    return Library(array)
