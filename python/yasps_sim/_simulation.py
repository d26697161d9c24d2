"""The class that loads a scene and advances it."""

import operator
import os
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal, ParamSpec, SupportsIndex, TypeVar

from yasps_sim import _core, _native_files
from yasps_sim._errors import InputError, SimulationWarning, SolverError
from yasps_sim._scene import SceneSource

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_LARGEST_COUNT = 2**31 - 1


class Simulation:
    """A scene that has been loaded, checked and compiled, and that advances frame by frame.

    Simulations are independent of each other, and threads can step several at once. Threads that use the same
    one take turns.

    Args:
        scene: The path of a YAML file, or a dict of the same shape. A dict may hold tuples, paths, and
            NumPy's arrays and scalars. The files that it names are relative to the working directory.
        set: Values that replace the scene's, by the paths of their keys, as in `{"bodies.a.density": 500}`.
            They are data, as in a dict, and text is never parsed as YAML. A file's name is relative to the
            scene's folder if it is a `str`, and to the working directory if it is a `Path`.
        backend: Where to compute. `"auto"` takes the GPU if it can be used, and the CPU otherwise.
        threads: The most CPU threads to use. The default is one for each core.
        device: The GPU, by CUDA's number for it.

    Raises:
        InputError: The scene or an argument is wrong.
        RuntimeError: The back end cannot be used. The CPU's needs a C++ compiler, for the scene's kernels.

    Warns:
        SimulationWarning: The scene is valid, but something in it looks like a mistake.
    """

    def __init__(
        self,
        scene: str | os.PathLike[str] | Mapping[str, Any],
        *,
        set: Mapping[str, Any] | None = None,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int | None = None,
        device: int = 0,
    ) -> None:
        if backend not in _core.Backend.__members__:
            raise InputError(f"backend: expected 'auto', 'cpu' or 'cuda', not {backend!r}")
        threads = 0 if threads is None else _count("threads", threads, least=1)
        device = _count("device", device, least=0)
        source = self._source = SceneSource(scene, {} if set is None else set)
        if backend != "cpu":
            _native_files.preload_nvrtc()

        # A signal handler that uses the simulation in the middle of a step would wait for a plain lock for
        # ever. This one lets it through, to be refused by the compiled module.
        self._lock = threading.RLock()
        self._core = _core.Simulation()
        self._call(
            self._core.load,
            source.path,
            source.yaml,
            source.overrides,
            _core.Backend[backend],
            threads,
            device,
        )

    @property
    def backend(self) -> str:
        """The back end in use, which is `"cpu"` or `"cuda"`."""
        return self._call(self._core.backend).name

    @property
    def frame(self) -> int:
        """The number of frames that have been simulated."""
        return self._call(self._core.frame)

    def step(self, n: int = 1) -> None:
        """Advances by `n` frames.

        Other Python threads run meanwhile, and Ctrl-C breaks off even a long frame. After any exception the
        simulation is at the last frame that it finished, and can go on from there.

        Raises:
            SolverError: A step failed, and so did its retries.

        Warns:
            SimulationWarning: A step was retried, or is less accurate than the scene asks.
        """
        self._call(self._core.step, _count("n", n, least=0))

    def _call(
        self,
        method: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Calls the compiled module when it is this thread's turn, and passes on what the engine has said.

        The warnings are attributed to the caller of the public method that calls this.
        """
        with self._lock:
            try:
                return method(*arguments, **keywords)
            except (InputError, SolverError) as error:
                error.args = (self._source.reword(str(error)),)
                raise
            finally:
                for message in self._core.take_warnings():
                    warnings.warn(self._source.reword(message), SimulationWarning, stacklevel=3)


def _count(name: str, value: SupportsIndex, least: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: expected a whole number, not {value!r}") from None
    if not least <= count <= _LARGEST_COUNT:
        raise InputError(f"{name}: must be from {least} to {_LARGEST_COUNT}, not {count}")
    return count
