"""Gymnasium's environments over a simulation, with one world for each sub-environment.

The extra `gym` installs Gymnasium. A `Task` says what the agent sees, sets and earns.
"""

import abc
import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yasps_sim._arrays import chosen_worlds, on_host
from yasps_sim._errors import InputError, SolverError
from yasps_sim._simulation import Simulation, _count

try:
    import gymnasium
    from gymnasium.vector import AutoresetMode
    from gymnasium.vector.utils import batch_space
except ImportError as error:
    raise ImportError(
        "yasps_sim.gym needs Gymnasium 1.1 or later; install it with `pip install 'gymnasium>=1.1'`"
    ) from error

__all__ = ["Env", "Task", "VectorEnv"]

# NumPy's array or PyTorch's tensor, as the simulation's `arrays` says, with a row for each world.
Batch = Any
Info = dict[str, Any]

_MASK = np.dtype(np.bool_)
_DOUBLE = np.dtype(np.float64)


class Task(abc.ABC):
    """What an agent sees, sets and earns in all the worlds of a simulation at once.

    Attributes:
        observation_space: Of one world. It is a space of arrays, such as a `Box`, or a `Dict` of those.
        action_space: Of one world, with the same choices.
    """

    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]

    @abc.abstractmethod
    def controls(self, sim: Simulation, actions: Batch) -> Mapping[str, Batch]:
        """Returns the values that the actions give to the scene's parameters, by name.

        The environment assigns them. Before it resets a world, it puts back what they were at first, so that
        no episode depends on the last action of the one before.
        """

    @abc.abstractmethod
    def observe(self, sim: Simulation) -> Batch:
        """Returns the observations. The environment converts them to the space's type of numbers."""

    @abc.abstractmethod
    def reward(self, sim: Simulation) -> Batch:
        """Returns each world's reward for the step that it has just taken."""

    def terminated(self, sim: Simulation) -> Batch:
        """Returns a mask of the worlds whose episodes have ended. By default none do."""
        return np.zeros(sim.world_count, np.bool_)

    def reset(self, sim: Simulation, worlds: Batch, random: np.random.Generator) -> None:
        """Starts an episode in the worlds of this mask, and leaves the others alone.

        To vary the start, draw numbers from `random`, which the environment's seed decides. Assign parameters
        before `sim.reset(worlds)`, and the state of bodies after it.
        """
        sim.reset(worlds)


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """All the worlds of a simulation, as Gymnasium's vector environment.

    Its arrays are of the simulation's kind, so with `arrays="torch"` they stay on the device. A world whose
    step fails is truncated with a reward of 0, and marked in the info's `failed`.

    Args:
        sim: The environment steps it, and closes it when it is closed itself.
        task: What the agent sees, sets and earns.
        frames_per_step: The frames for which each action holds.
        max_episode_steps: An episode is truncated after this many steps. The default is as many as cover the
            scene's `time.frames`.
        autoreset_mode: When a world whose episode has ended starts again. Under `SAME_STEP`, the info's
            `final_obs` has the last observation in the rows that `_final_obs` marks.
        render_mode: None, or `"rgb_array"`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        sim: Simulation,
        task: Task,
        *,
        frames_per_step: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: expected None or 'rgb_array', not {render_mode!r}")
        self.sim = sim
        self.task = task
        self.frames_per_step = _count("frames_per_step", frames_per_step, least=1)
        if max_episode_steps is None:
            max_episode_steps = max(-(-sim.frames_in_scene // self.frames_per_step), 1)
        self.max_episode_steps = _count("max_episode_steps", max_episode_steps, least=1)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.render_mode = render_mode
        self.metadata = self.metadata | {
            "autoreset_mode": self.autoreset_mode,
            "render_fps": 1 / (sim.frame_duration * self.frames_per_step),
        }
        self.num_envs = sim.world_count
        self.single_observation_space = task.observation_space
        self.single_action_space = task.action_space
        self.observation_space = batch_space(task.observation_space, self.num_envs)
        self.action_space = batch_space(task.action_space, self.num_envs)

        self._engine = sim._engine
        self._library = sim._engine.library
        self._first_controls: dict[str, Batch] = {}
        # These two are on the host, where it is decided which worlds to reset.
        self._steps = np.zeros(self.num_envs, np.int64)
        self._has_ended = np.zeros(self.num_envs, np.bool_)
        self._has_started = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Batch, Info]:
        """Starts an episode in every world, or in those that `options["reset_mask"]` selects."""
        super().reset(seed=seed)
        chosen = chosen_worlds((options or {}).get("reset_mask"), self.num_envs)
        worlds = np.zeros(self.num_envs, np.bool_)
        worlds[slice(None) if chosen is None else chosen] = True
        self._start(worlds)
        self._has_started = True
        return self._observe(), {}

    def step(self, actions: Batch) -> tuple[Batch, Batch, Batch, Batch, Info]:
        """Returns the observations, the rewards, the terminations, the truncations and the info."""
        if not self._has_started:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        waiting = self._has_ended.copy()
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise gymnasium.error.ResetNeeded(
                f"the episode of world {waiting.argmax()} has ended; reset it before the next step"
            )
        self._advance(actions)

        # All worlds step together, so those that wait for a reset have moved too. That does not count.
        self._steps += 1
        failed = self._engine.call(self._engine.core.failed) & ~waiting
        counts = ~(failed | waiting)
        terminated = self._ask_terminated() & counts
        truncated = failed | (counts & (self._steps >= self.max_episode_steps))
        rewards = self._batch(self.task.reward(self.sim), (self.num_envs,), _DOUBLE, "rewards")
        if not counts.all():
            rewards = self._library.where(self._copy(counts), rewards, self._copy(np.zeros(self.num_envs)))
        self._has_ended = terminated | truncated
        info = {"failed": self._copy(failed), "_failed": self._copy(~waiting)}

        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._has_ended.any():
            info["final_info"] = {"failed": self._copy(failed), "_failed": self._copy(self._has_ended)}
            info["final_obs"] = self._observe()
            info["_final_info"], info["_final_obs"] = self._copy(self._has_ended), self._copy(self._has_ended)
            self._start(self._has_ended.copy())
        elif waiting.any():
            self._start(waiting)
        return self._observe(), rewards, self._copy(terminated), self._copy(truncated), info

    def render(self) -> tuple[Any, ...] | None:
        """Returns a picture of each world, if there is a `render_mode`."""
        return tuple(map(self.sim.render, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_: object) -> None:
        """Closes the simulation."""
        self.sim.close()

    def _advance(self, actions: Batch) -> None:
        parameters = self.sim.parameters
        controls = self.task.controls(self.sim, self._in_space(actions, self.action_space, "actions"))
        for name, values in controls.items():
            if name not in self._first_controls:
                self._first_controls[name] = parameters[name]
            parameters[name] = values
        # A lone world raises where one of several only sets `failed`.
        with contextlib.suppress(SolverError):
            self.sim.step(self.frames_per_step)

    def _ask_terminated(self) -> NDArray[np.bool_]:
        mask = on_host(self.task.terminated(self.sim), "terminations")
        _require_shape(mask.shape, (self.num_envs,), "terminations")
        return mask.astype(_MASK)

    def _start(self, worlds: NDArray[np.bool_]) -> None:
        mask = self._copy(worlds)
        for name, first in self._first_controls.items():
            self.sim.parameters[name] = self._library.where(mask, first, self.sim.parameters[name])
        self.task.reset(self.sim, mask, self.np_random)
        self._steps[worlds] = 0
        self._has_ended[worlds] = False

    def _observe(self) -> Batch:
        return self._in_space(self.task.observe(self.sim), self.observation_space, "observations")

    def _in_space(self, values: Batch, space: gymnasium.Space[Any], what: str) -> Batch:
        if isinstance(space, gymnasium.spaces.Dict):
            if not isinstance(values, Mapping) or set(values) != set(space.spaces):
                raise InputError(f"{what}: expected a dict with the keys {list(space.spaces)}")
            return {
                key: self._in_space(values[key], part, f"{what}[{key!r}]")
                for key, part in space.spaces.items()
            }
        if space.shape is None or space.dtype is None:
            raise InputError(f"{what}: the task's space must be one of arrays, or a Dict of those")
        return self._batch(values, space.shape, np.dtype(space.dtype), what)

    def _batch(self, values: Batch, shape: tuple[int, ...], dtype: np.dtype[Any], what: str) -> Batch:
        array = self._library.convert(values, what)
        _require_shape(tuple(array.shape), shape, what)
        return self._library.cast(array, dtype)

    def _copy(self, values: NDArray[Any]) -> Batch:
        return self._library.from_host(values.copy())


class Env(gymnasium.Env[Any, Any]):
    """A simulation of one world, as Gymnasium's plain environment. The arguments are those of `VectorEnv`.

    The task still works on arrays with a row for each world, so one task serves both.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}

    def __init__(
        self,
        sim: Simulation,
        task: Task,
        *,
        frames_per_step: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if sim.world_count != 1:
            raise InputError(f"an Env has one world, not {sim.world_count}; use a VectorEnv")
        self.sim = sim
        self._worlds = VectorEnv(
            sim,
            task,
            frames_per_step=frames_per_step,
            max_episode_steps=max_episode_steps,
            autoreset_mode=AutoresetMode.DISABLED,
            render_mode=render_mode,
        )
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": self._worlds.metadata["render_fps"]}
        self.observation_space = task.observation_space
        self.action_space = task.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Starts an episode."""
        super().reset(seed=seed)
        self._worlds.np_random = self.np_random
        return _only_row(self._worlds.reset()[0]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:  # noqa: ANN401
        """Returns the observation, the reward, the termination, the truncation and the info."""
        observations, rewards, terminated, truncated, info = self._worlds.step(self._as_rows(action))
        failed = bool(info["failed"][0])
        return (
            _only_row(observations),
            float(rewards[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            {"failed": failed},
        )

    def render(self) -> Any:  # noqa: ANN401
        """Returns a picture, if there is a `render_mode`."""
        return self.sim.render() if self.render_mode else None

    def close(self) -> None:
        """Closes the simulation."""
        self._worlds.close()

    def _as_rows(self, action: object) -> Batch:
        if isinstance(action, Mapping):
            return {key: self._as_rows(part) for key, part in action.items()}
        return self.sim._engine.library.convert(action, "action")[None]


def _only_row(batch: Batch) -> Batch:
    return {key: _only_row(part) for key, part in batch.items()} if isinstance(batch, dict) else batch[0]


def _require_shape(given: tuple[int, ...], shape: tuple[int, ...], what: str) -> None:
    if given != shape:
        raise InputError(f"{what}: expected the shape {shape}, with a row for each world, not {given}")
