"""Calls of the compiled module, and the names of its arrays."""

import inspect
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from yasps_sim import _core
from yasps_sim._arrays import Shape
from yasps_sim._errors import InputError, SimulationWarning, SolverError
from yasps_sim._scene import SceneSource

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class NamedArray:
    """An array of the engine's.

    Attributes:
        owner: The name of its parameter, state, body or joint.
        label: How a user writes it, as in `bodies['ball'].velocity`.
        shape: The first axis is that of the worlds.
    """

    name: _core.ArrayName
    of: _core.Of
    owner: bytes
    label: str
    shape: Shape


class Caller:
    """Calls a compiled simulation for one thread at a time."""

    def __init__(self, source: SceneSource) -> None:
        self.core = _core.Simulation()
        self.source = source
        # A signal handler that uses the simulation in the middle of a step would wait for a plain lock for
        # ever. This one lets it through, to be refused by the compiled module.
        self.lock = threading.RLock()

    def __call__(
        self,
        method: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Calls a method of `core` when it is this thread's turn, and passes on what the engine has said."""
        with self.lock:
            try:
                return method(*arguments, **keywords)
            except (InputError, SolverError) as error:
                error.args = (self.source.reword(str(error)),)
                raise
            finally:
                for message in self.core.take_warnings():
                    warn(self.source.reword(message))


def decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def warn(message: str) -> None:
    """Attributes the warning to the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SimulationWarning, stacklevel=level)
