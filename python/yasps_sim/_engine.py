"""The compiled simulation, as a `Simulation` and its bodies, joints and parameters share it."""

import math
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from yasps_sim import _core
from yasps_sim._arrays import Array, Library, on_host, require_rows
from yasps_sim._caller import Caller, NamedArray, decoded, warn
from yasps_sim._errors import InputError
from yasps_sim._scene import SceneSource

if TYPE_CHECKING:
    from yasps_sim._autograd import Tracker


class Engine(Generic[Array]):
    """Moves arrays in and out of the compiled simulation, and changes its state.

    It holds none of the objects that hold it, so its memory is freed as soon as the last of them is gone.

    Attributes:
        tracker: With PyTorch's tensors, it is told of every reading and every change.
    """

    library: Library[Array]
    tracker: "Tracker | None" = None

    def __init__(self, source: SceneSource, backend: _core.Backend, threads: int, device: int) -> None:
        self.call = Caller(source)
        self.core = self.call.core
        self._lock = self.call.lock
        # The last copy of each settable array that was handed out since the last step, with its stamp then.
        self._copies: dict[NamedArray, tuple[Array, object]] = {}
        # The arrays of which an earlier copy was edited.
        self._edited: list[NamedArray] = []
        self.call(self.core.load, source.path, source.yaml, source.overrides, backend, threads, device)
        self.world_count = self.call(self.core.world_count)

    def errors(self) -> list[str | None]:
        return [self.call.source.reword(text) if text else None for text in self.call(self.core.errors)]

    def names(self, of: _core.Of) -> list[str]:
        return [decoded(name) for name in self.call(self.core.names, of)]

    def find(self, of: _core.Of, owner: str, quantity: str, label: str) -> NamedArray:
        try:
            encoded = [text.encode(errors="surrogateescape") for text in (owner, quantity)]
        except UnicodeEncodeError:
            raise InputError(f"{label}: this name is not valid Unicode") from None
        name = _core.ArrayName(of, *encoded)
        return NamedArray(name, of, encoded[0], label, (self.world_count, *self.call(self.core.shape, name)))

    def read(self, array: NamedArray, *, is_settable: bool) -> Array:
        """Returns a new copy. One that could be mistaken for a way to set the array is watched for edits."""
        library = self.library
        values = library.empty(array.shape)
        with self._lock, library.in_order():
            self.call(self.core.read, array.name, library.address(values), math.prod(array.shape))
            if self.tracker is not None:
                values = self.tracker.read(array, values)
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
            if self.tracker is not None:
                self.tracker.wrote(array, value)

    def read_table(self, name: bytes) -> Array:
        with self._lock:
            values = self.library.from_host(self.call(self.core.read_table, name))
            return values if self.tracker is None else self.tracker.read_table(name, values)

    def write_table(self, name: bytes, value: object, label: str) -> None:
        with self._lock:
            values = np.array(on_host(value, label), np.float64, order="C")
            shape = self.call(self.core.read_table, name).shape
            if values.shape != shape:
                raise InputError(f"{label}: expected the shape {shape}, not {values.shape}")
            self.call(self.core.write_table, name, values)
            if self.tracker is not None:
                self.tracker.wrote_table(name, value, label, shape)

    def step(self, frames: int) -> None:
        if self._copies or self._edited:
            self._warn_of_edits()
        with self._lock:
            if self.tracker is None:
                self.call(self.core.step, frames)
            else:
                self.tracker.step(frames)

    def reset(self, worlds: list[int] | None) -> None:
        with self._lock:
            self.call(self.core.reset, worlds)
            if self.tracker is not None and worlds != []:
                self.tracker.jumped("reset", of_all=self._are_all(worlds))

    def restore(self, state: bytes, worlds: list[int] | None) -> None:
        with self._lock:
            self.call(self.core.restore, state, worlds)
            if self.tracker is not None and worlds != []:
                self.tracker.jumped("set_state", of_all=self._are_all(worlds))

    def gradient(self) -> tuple[float, dict[str, Array]]:
        with self._lock:
            self.detach()
            loss, gradient = self.call(self.core.gradient)
        return loss, {decoded(name): self.library.from_host(values) for name, values in gradient}

    def detach(self) -> None:
        with self._lock:
            if self.tracker is not None:
                self.tracker.detach()

    def close(self) -> None:
        with self._lock:
            self.call(self.core.close)
            self._copies, self._edited = {}, []
            self.detach()

    def _are_all(self, worlds: list[int] | None) -> bool:
        return worlds is None or len(set(worlds)) == self.world_count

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
            warn(
                f"a copy of {array.label} was edited in place, which does not change the simulation. Assign "
                f"it, as in `{array.label} = values`; or, if the edit is for your own use, copy it first"
            )
