"""NumPy's and PyTorch's arrays behind one interface, and the checks of the arrays that users give."""

import contextlib
import numbers
import sys
from collections.abc import Set
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from yasps_sim import _core
from yasps_sim._errors import InputError

# The type of the arrays that a simulation hands out. Only type checkers need its default.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Array = TypeVar("Array", default=Any)
else:
    from typing import TypeVar

    Array = TypeVar("Array")

Shape = tuple[int, ...]


class Library(Protocol[Array]):
    """What the package needs of an array library. The engine reads and writes doubles that lie in a row."""

    def empty(self, shape: Shape) -> Array:
        """Returns a new array for the engine to fill."""

    def from_host(self, values: NDArray[Any]) -> Array:
        """Takes over an array that nobody else holds, and keeps its type of numbers."""

    def convert(self, value: object, what: str) -> Array:
        """Returns a user's numbers as doubles, which may share their memory. `what` names them in errors."""

    def expand(self, values: Array, shape: Shape) -> Array:
        """Broadcasts the doubles to `shape`, and lays them in a row."""

    def where(self, worlds: Array, chosen: Array, others: Array) -> Array:
        """Returns the rows of `chosen` for the worlds of this mask, and the rest from `others`."""

    def cast(self, values: Array, dtype: np.dtype[Any]) -> Array:
        """Returns a copy with this type of numbers."""

    def address(self, values: Array) -> int:
        """Returns where the first number lies in memory."""

    def stamp(self, values: Array) -> object:
        """Returns something that changes if an array from `empty` is edited in place."""

    def in_order(self) -> contextlib.AbstractContextManager[None]:
        """Within this, the engine's work follows what the library has begun, and precedes the rest."""


class NumpyLibrary:
    """Arrays in the host's memory. See `Library` for the methods."""

    def empty(self, shape: Shape) -> NDArray[Any]:
        return np.empty(shape)

    def from_host(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    def convert(self, value: object, what: str) -> NDArray[Any]:
        return on_host(value, what).astype(np.float64, copy=False)

    def expand(self, values: NDArray[Any], shape: Shape) -> NDArray[Any]:
        # A copy, since another thread could change the user's array while the engine reads it.
        rows = np.empty(shape)
        rows[...] = values
        return rows

    def where(self, worlds: NDArray[Any], chosen: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        return np.where(worlds.reshape(-1, *[1] * (others.ndim - 1)), chosen, others)

    def cast(self, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        return values.astype(dtype)

    def address(self, values: NDArray[Any]) -> int:
        return values.ctypes.data

    def stamp(self, values: NDArray[Any]) -> object:
        return _core.checksum(values)

    def in_order(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


def is_tensor(value: object) -> bool:
    """Whether it is PyTorch's. No value can be, unless the program has imported PyTorch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def plain_tensor(tensor: Any, what: str) -> Any:  # noqa: ANN401
    """Returns a tensor's real numbers, without their gradient."""
    if tensor.is_complex() or tensor.is_meta or tensor.is_nested or tensor.is_quantized:
        raise InputError(f"{what}: expected an ordinary tensor of real numbers, not {tensor.type()}")
    return tensor.detach().to_dense().resolve_neg()


def on_host(value: Any, what: str) -> NDArray[Any]:  # noqa: ANN401
    """Returns any array of real numbers or truth values as NumPy's."""
    if is_tensor(value):
        tensor = plain_tensor(value, what).cpu()
        # NumPy lacks some of the short types.
        value = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    try:
        array = _from_dlpack(value) if _needs_dlpack(value) else np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{what}: cannot read this {type(value).__name__} as an array: {error}") from None
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise InputError(f"{what}: expected real numbers, not {value!r:.60}")
    return array


def _needs_dlpack(value: Any) -> bool:  # noqa: ANN401
    return hasattr(value, "__dlpack__") and (_is_on_gpu(value) or not hasattr(value, "__array__"))


def _is_on_gpu(value: Any) -> bool:  # noqa: ANN401
    dlpack_cuda = 2
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == dlpack_cuda


def _from_dlpack(value: Any) -> NDArray[Any]:  # noqa: ANN401
    return np.from_dlpack(value, device="cpu") if _is_on_gpu(value) else np.from_dlpack(value)


def require_rows(given: Shape, shape: Shape, what: str) -> None:
    """Refuses all but one row for all worlds, or a row for each. The number of axes tells the two apart."""
    row = shape[1:]
    if given not in (shape, row, (1, *row)):
        one = f"the shape {row}" if row else "a number"
        raise InputError(
            f"{what}: expected {one} for all worlds, or the shape {shape} for a value in each, not {given}"
        )


def chosen_worlds(worlds: Any, count: int) -> list[int] | None:  # noqa: ANN401
    """Returns the places of the worlds that a mask or indices select. None selects them all."""
    if worlds is None:
        return None
    chosen = on_host(list(worlds) if isinstance(worlds, Set) else worlds, "worlds")
    if chosen.dtype == np.bool_:
        if chosen.shape != (count,):
            raise InputError(f"worlds: a mask must have the shape {(count,)}, not {chosen.shape}")
        return [*np.flatnonzero(chosen).tolist()]
    if chosen.ndim > 1:
        raise InputError(f"worlds: indices must have one axis, not the shape {chosen.shape}; flatten them")
    if chosen.size > 0 and chosen.dtype.kind not in "iu":
        raise InputError(
            "worlds: expected a mask of truth values or whole indices, not floating-point numbers"
        )
    if is_tensor(worlds) and chosen.dtype == np.uint8:
        raise InputError(
            "worlds: a tensor of uint8 could be a mask or indices; give its .bool() or its .long()"
        )
    if isinstance(worlds, list | tuple) and any(isinstance(item, bool | np.bool_) for item in worlds):
        raise InputError("worlds: this mixes truth values with indices; give a mask or indices")
    return [place_of_world(index, count, "worlds") for index in chosen.reshape(-1).tolist()]


def place_of_world(index: Any, count: int, what: str) -> int:  # noqa: ANN401
    """Returns the row that an index selects. A negative one counts from the end, as in an array."""
    if not isinstance(index, int):
        index = on_host(index, what).tolist()
    if isinstance(index, bool) or not isinstance(index, numbers.Integral):
        raise InputError(f"{what}: expected the index of one world, not {index!r:.60}")
    if not -count <= int(index) < count:
        raise InputError(f"{what}: there is no world {index}; the indices are from 0 to {count - 1}")
    return int(index) % count
