"""The compiled simulation, as a `Simulation` and its bodies, joints and parameters share it."""

import inspect
import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from yasps_sim import _core
from yasps_sim._arrays import Array, Library, Shape, require_rows
from yasps_sim._errors import InputError, SimulationWarning, SolverError
from yasps_sim._scene import SceneSource

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class NamedArray:
    """An array of the engine's.

    Attributes:
        label: How a user writes it, as in `bodies['ball'].velocity`.
        shape: The first axis is that of the worlds.
    """

    name: _core.ArrayName
    label: str
    shape: Shape


class Engine(Generic[Array]):
    """Calls the compiled module for one thread at a time, and moves arrays in and out of it.

    It holds none of the objects that hold it, so its memory is freed as soon as the last of them is gone.
    """

    library: Library[Array]

    def __init__(self, source: SceneSource, backend: _core.Backend, threads: int, device: int) -> None:
        self.core = _core.Simulation()
        self._source = source
        # A signal handler that uses the simulation in the middle of a step would wait for a plain lock for
        # ever. This one lets it through, to be refused by the compiled module.
        self._lock = threading.RLock()
        # The last copy of each settable array that was handed out since the last step, with its stamp then.
        self._copies: dict[NamedArray, tuple[Array, object]] = {}
        # The arrays of which an earlier copy was edited.
        self._edited: list[NamedArray] = []
        self.call(self.core.load, source.path, source.yaml, source.overrides, backend, threads, device)
        self.world_count = self.call(self.core.world_count)

    def call(
        self,
        method: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Calls the compiled module when it is this thread's turn, and passes on what the engine has said."""
        with self._lock:
            try:
                return method(*arguments, **keywords)
            except (InputError, SolverError) as error:
                error.args = (self._source.reword(str(error)),)
                raise
            finally:
                for message in self.core.take_warnings():
                    _warn(self._source.reword(message))

    def errors(self) -> list[str | None]:
        return [self._source.reword(text) if text else None for text in self.call(self.core.errors)]

    def names(self, of: _core.Of) -> list[str]:
        return [name.decode(errors="surrogateescape") for name in self.call(self.core.names, of)]

    def find(self, of: _core.Of, owner: str, quantity: str, label: str) -> NamedArray:
        try:
            encoded = [text.encode(errors="surrogateescape") for text in (owner, quantity)]
        except UnicodeEncodeError:
            raise InputError(f"{label}: this name is not valid Unicode") from None
        name = _core.ArrayName(of, *encoded)
        return NamedArray(name, label, (self.world_count, *self.call(self.core.shape, name)))

    def read(self, array: NamedArray, *, is_settable: bool) -> Array:
        """Returns a new copy. One that could be mistaken for a way to set the array is watched for edits."""
        library = self.library
        values = library.empty(array.shape)
        with self._lock, library.in_order():
            self.call(self.core.read, array.name, library.address(values), math.prod(array.shape))
            if is_settable:
                self._stop_watching(array)
                self._copies[array] = (values, library.stamp(values))
        return values

    def write(self, array: NamedArray, value: object) -> None:
        library = self.library
        with self._lock:
            # An edited copy has served its purpose once it is assigned, whether here or to another array.
            self._copies = {
                key: copy for key, copy in self._copies.items() if key is not array and copy[0] is not value
            }
            self._edited = [key for key in self._edited if key is not array]
            values: Any = library.convert(value, array.label)
            require_rows(tuple(values.shape), array.shape, array.label)
            rows = library.expand(values, array.shape)
            with library.in_order():
                self.call(self.core.write, array.name, library.address(rows), math.prod(array.shape))

    def step(self, frames: int) -> None:
        if self._copies or self._edited:
            self._warn_of_edits()
        self.call(self.core.step, frames)

    def close(self) -> None:
        with self._lock:
            self.call(self.core.close)
            self._copies, self._edited = {}, []

    def _stop_watching(self, array: NamedArray) -> None:
        copy = self._copies.pop(array, None)
        if copy is not None and array not in self._edited and self.library.stamp(copy[0]) != copy[1]:
            self._edited.append(array)

    def _warn_of_edits(self) -> None:
        with self._lock:
            for array in list(self._copies):
                self._stop_watching(array)
            edited, self._edited = self._edited, []
        for array in edited:
            _warn(
                f"a copy of {array.label} was edited in place, which does not change the simulation. Assign "
                f"it, as in `{array.label} = values`; or, if the edit is for your own use, copy it first"
            )


def _warn(message: str) -> None:
    """Attributes the warning to the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SimulationWarning, stacklevel=level)
