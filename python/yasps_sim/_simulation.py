"""The class that loads a scene and advances it."""

import importlib.util
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, NoReturn, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from yasps_sim import _core, _native_files
from yasps_sim._arrays import Array, NumpyLibrary, chosen_worlds, place_of_world
from yasps_sim._core import Of
from yasps_sim._engine import Engine
from yasps_sim._errors import InputError
from yasps_sim._scene import SceneSource
from yasps_sim._views import Body, Joint, Parts, Tables, Values

if TYPE_CHECKING:
    import torch

Scene = str | os.PathLike[str] | Mapping[str, Any]
BackendName = Literal["auto", "cpu", "cuda"]
# A mask of truth values with an entry for each world, or indices, as a list, an array or a tensor.
Worlds = Any

_LARGEST_COUNT = 2**31 - 1


@dataclass(frozen=True, eq=False)
class State:
    """A copy of the motion, the clock, the `state` and the failure of every world, but not of parameters.

    It can be pickled, and it fits any simulation of the same scene, on either back end.

    Attributes:
        data: All of it, in the format of the command's checkpoints.
    """

    __module__ = "yasps_sim"

    data: bytes = field(repr=False)


class Simulation(Generic[Array]):
    """A scene that has been loaded, checked and compiled, and whose worlds advance frame by frame.

    Every array that it hands out is a copy with a row for each world, which the simulation never changes.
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
        arrays: Whether to hand out NumPy's arrays, or PyTorch's tensors on the simulation's device.

    Raises:
        InputError: The scene or an argument is wrong.
        RuntimeError: The back end cannot be used. The CPU's needs a C++ compiler, for the scene's kernels.

    Warns:
        SimulationWarning: The scene is valid, but something in it looks like a mistake.
    """

    __slots__ = (
        "__weakref__",
        "_backend",
        "_bodies",
        "_device",
        "_engine",
        "_joints",
        "_parameters",
        "_state",
        "_tables",
        "_time",
    )

    @overload
    def __init__(
        self: "Simulation[NDArray[Any]]",
        scene: Scene,
        *,
        set: Mapping[str, Any] | None = None,
        backend: BackendName = "auto",
        threads: int | None = None,
        device: int = 0,
        arrays: Literal["numpy"] = "numpy",
    ) -> None: ...

    @overload
    def __init__(
        self: "Simulation[torch.Tensor]",
        scene: Scene,
        *,
        set: Mapping[str, Any] | None = None,
        backend: BackendName = "auto",
        threads: int | None = None,
        device: int = 0,
        arrays: Literal["torch"],
    ) -> None: ...

    def __init__(
        self,
        scene: Scene,
        *,
        set: Mapping[str, Any] | None = None,
        backend: BackendName = "auto",
        threads: int | None = None,
        device: int = 0,
        arrays: Literal["numpy", "torch"] = "numpy",
    ) -> None:
        if backend not in _core.Backend.__members__:
            raise InputError(f"backend: expected 'auto', 'cpu' or 'cuda', not {backend!r}")
        if arrays not in ("numpy", "torch"):
            raise InputError(f"arrays: expected 'numpy' or 'torch', not {arrays!r}")
        threads = 0 if threads is None else _count("threads", threads, least=1)
        device = _count("device", device, least=0)
        source = SceneSource(scene, {} if set is None else set)
        if arrays == "torch":
            backend = _backend_for_torch(backend, device)
        if backend != "cpu":
            _native_files.preload_nvrtc()

        engine: Engine[Array] = Engine(source, _core.Backend[backend], threads, device)
        self._engine = engine
        self._backend = engine.call(engine.core.backend).name
        self._device = f"cuda:{device}" if self._backend == "cuda" else "cpu"
        _choose_library(engine, arrays, self._device)
        self._time = engine.call(engine.core.time)
        self._parameters = Values(engine, Of.parameter, "parameters")
        self._state = Values(engine, Of.state, "state")
        self._tables = Tables(engine)
        self._bodies = Parts(
            "bodies", {name: Body(engine, Of.body, "bodies", name) for name in engine.names(Of.body)}
        )
        self._joints = Parts(
            "joints", {name: Joint(engine, Of.joint, "joints", name) for name in engine.names(Of.joint)}
        )

    @property
    def backend(self) -> str:
        """The back end in use, which is `"cpu"` or `"cuda"`."""
        return self._backend

    @property
    def device(self) -> str:
        """Where it computes, as PyTorch writes it: `"cpu"`, or a GPU such as `"cuda:0"`."""
        return self._device

    @property
    def world_count(self) -> int:
        """The number of worlds, which is the length of every array's first axis."""
        return self._engine.world_count

    @property
    def frame_duration(self) -> float:
        """The seconds of simulated time that a frame takes, which is `time.dt` times `time.substeps`."""
        return self._time.dt * self._time.substeps

    @property
    def frames_in_scene(self) -> int:
        """The scene's `time.frames`, which is how far the command runs it. `step` may go further."""
        return self._time.frames

    @property
    def parameters(self) -> Values[Array]:
        """The scene's parameters and tables.

        An assigned value takes the place of the parameter's formula. It acts from the next step or, where the
        parameter sets a placement, a starting velocity or a mass, from the next reset. One that sets a count,
        a selection or a mesh cannot be assigned.
        """
        return self._parameters

    @property
    def state(self) -> Values[Array]:
        """The entries of the scene's `state`, which its `update` changes after each step."""
        return self._state

    @property
    def tables(self) -> Tables[Array]:
        """The values of the scene's tables at all their times. `parameters` has those at the present time."""
        return self._tables

    @property
    def loss(self) -> Array:
        """The loss of the scene's `fit` in each world, were the run to end at this frame: (worlds,)."""
        return self._engine.read(self._engine.find(Of.loss, "", "", "loss"), is_settable=False)

    @property
    def bodies(self) -> Parts[Body[Array]]:
        """The bodies, and their instances by names such as `"jelly.2"`."""
        return self._bodies

    @property
    def joints(self) -> Parts[Joint[Array]]:
        """The joints that have a coordinate, and robots' tendons."""
        return self._joints

    @property
    def frame(self) -> Array:
        """The number of frames that each world has taken since its last reset: (worlds,), as integers."""
        return self._engine.library.from_host(self._engine.call(self._engine.core.frames))

    @property
    def time(self) -> Array:
        """The time on each world's clock: (worlds,), in seconds."""
        frames = self._engine.call(self._engine.core.frames)
        return self._engine.library.from_host(frames * self._time.substeps * self._time.dt)

    @property
    def failed(self) -> Array:
        """Whether each world's last step failed: (worlds,), as truth values."""
        return self._engine.library.from_host(self._engine.call(self._engine.core.failed))

    @property
    def errors(self) -> list[str | None]:
        """For each world, why its last step failed, or None if it did not."""
        return self._engine.errors()

    def step(self, n: int = 1) -> None:
        """Advances every world by `n` frames.

        With several worlds, one whose step fails only sets its entry of `failed`, and stays at its last frame
        until `reset` or `set_state`. Other Python threads run meanwhile, and Ctrl-C breaks off even a long
        frame. After any exception the simulation is at the last frame that it finished, and can go on.

        Raises:
            SolverError: The scene has one world, whose step failed, and so did its retries.

        Warns:
            SimulationWarning: A step was retried, or is less accurate than the scene asks; or an array was
                edited in place since the last step, and not assigned.
        """
        self._engine.step(_count("n", n, least=0))

    def reset(self, worlds: Worlds = None) -> None:
        """Takes worlds back to frame 0, with the present parameters, and clears their failures.

        Args:
            worlds: A mask of truth values, or indices of rows. The default is all of them.

        Raises:
            InputError: A world cannot start with the present parameters. Nothing has changed.
        """
        self._engine.reset(chosen_worlds(worlds, self.world_count))

    def get_state(self) -> State:
        """Returns a copy of all worlds, from which `set_state` goes on exactly as this simulation would."""
        return State(self._engine.call(self._engine.core.save))

    def set_state(self, state: State, worlds: Worlds = None) -> None:
        """Puts worlds back as they were at `get_state`. Parameters are inputs, and keep their present values.

        Args:
            state: From this simulation, or from another of the same scene with the same `set`.
            worlds: A mask of truth values, or indices of rows. The default is all of them.

        Raises:
            InputError: The state is of another scene, or is damaged. Nothing has changed.
        """
        if not isinstance(state, State) or not isinstance(getattr(state, "data", None), bytes):
            raise InputError(f"state: expected what get_state returns, not {type(state).__name__}")
        self._engine.restore(state.data, chosen_worlds(worlds, self.world_count))

    def gradient(self) -> tuple[float, dict[str, Array]]:
        """Runs the whole scene from a reset, with the present parameters, and differentiates its `fit`.

        The simulation is then at its last frame.

        Returns:
            The loss, summed over the worlds, and its gradient by each of `fit.parameters`. A gradient has the
            shape of the parameter in one world, or that of a table's values.

        Raises:
            InputError: The scene has no `fit`, or one of its parameters has no gradient.
            SolverError: A step has failed, or has no gradient.
        """
        return self._engine.gradient()

    def detach(self) -> None:
        """Makes the present state and parameters constants for PyTorch, as `Tensor.detach` does.

        Gradients of later readings reach only the tensors that are assigned from now on.
        """
        self._engine.detach()

    def render(self, world: int = 0) -> NDArray[np.uint8]:
        """Draws a world as the scene's `camera` and `view` say, with no display.

        Returns:
            The red, green and blue of each pixel from the top left: (height, width, 3). It is NumPy's array
            whatever `arrays` is.

        Raises:
            RuntimeError: The machine has no OpenGL, or the package was built without the viewer.
        """
        place = place_of_world(world, self.world_count, "world")
        _native_files.offer_font()
        return self._engine.call(self._engine.core.render, place)

    def close(self) -> None:
        """Frees its memory now, and not only when it and all its bodies and joints are gone.

        Arrays that were handed out stay valid. To step, read or assign afterwards raises InputError.
        """
        self._engine.close()

    def __enter__(self) -> "Simulation[Array]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Simulation cannot be pickled or copied; load the scene again, and pass it get_state()"
        )

    def __repr__(self) -> str:
        return f"<Simulation of {self.world_count} world{'s' * (self.world_count > 1)} on {self._device}>"


def _backend_for_torch(backend: BackendName, device: int) -> BackendName:
    """Tensors lie on the simulation's device, so that must be one which PyTorch can use too."""
    if importlib.util.find_spec("torch") is None:
        raise ImportError("arrays='torch' needs PyTorch; install it with `pip install torch`", name="torch")
    from yasps_sim import _torch

    if backend == "cpu" or _torch.has_cuda():
        return backend
    if backend == "cuda" or device != 0:
        raise RuntimeError(
            "this PyTorch cannot use a GPU; install a build of it with CUDA, or choose arrays='numpy' or "
            "backend='cpu'"
        )
    return "cpu"


def _choose_library(engine: Engine[Any], arrays: str, device: str) -> None:
    if arrays == "numpy":
        engine.library = NumpyLibrary()
        return
    from yasps_sim import _autograd, _torch

    library = _torch.TorchLibrary(device)
    engine.library = library
    engine.tracker = _autograd.Tracker(engine.call, library)


def _count(name: str, value: SupportsIndex, least: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: expected a whole number, not {value!r}") from None
    if not least <= count <= _LARGEST_COUNT:
        raise InputError(f"{name}: must be from {least} to {_LARGEST_COUNT}, not {count}")
    return count
