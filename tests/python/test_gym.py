"""The adapters for Gymnasium."""

from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.utils.passive_env_checker import check_action_space, check_obs, check_observation_space
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.testing import assert_allclose, assert_array_equal
from support import Load, expiring, host, playground

from yasps_sim import InputError, Simulation
from yasps_sim.gym import Batch, Env, Task, VectorEnv


class Drive(Task):
    """Drives the cart, and ends when it passes 2.5 cm."""

    observation_space = Box(-10, 10, (3,))
    action_space = Box(-1, 1, (1,))

    def controls(self, sim: Simulation, actions: Batch) -> dict[str, Batch]:
        return {"speed": actions[:, 0]}

    def observe(self, sim: Simulation) -> Batch:
        return sim.bodies["cart"].center_of_mass

    def reward(self, sim: Simulation) -> Batch:
        return sim.joints["rail"].coordinate

    def terminated(self, sim: Simulation) -> Batch:
        return sim.joints["rail"].coordinate > 0.025


class DriveFromAnywhere(Drive):
    def reset(self, sim: Simulation, worlds: Batch, random: np.random.Generator) -> None:
        sim.reset(worlds)
        rail = sim.joints["rail"]
        rail.coordinate = np.where(
            host(worlds), random.uniform(-1, 0, sim.world_count), host(rail.coordinate)
        )


class Expire(Task):
    """Action 1 makes the next step fail."""

    observation_space = Dict(time=Box(0, 10, ()), deadline=Box(0, 100, ()))
    action_space = Discrete(2)

    def controls(self, sim: Simulation, actions: Batch) -> dict[str, Batch]:
        return {"deadline": 100.0 * (1 - actions)}

    def observe(self, sim: Simulation) -> dict[str, Batch]:
        return {"time": sim.time, "deadline": sim.parameters["deadline"]}

    def reward(self, sim: Simulation) -> Batch:
        return sim.time * 0 + 1


def drive(worlds: int, backend: str) -> Simulation:
    return Simulation(playground(worlds), backend=backend)


def test_one_world_passes_gymnasiums_checks(backend: str) -> None:
    def make(**options: Any) -> Env:  # noqa: ANN401
        return Env(
            Simulation(playground(1), set={"view.size": [64, 48]}, backend=backend),
            DriveFromAnywhere(),
            **options,
        )

    try:
        can_draw = make(render_mode="rgb_array").render() is not None
    except RuntimeError:
        can_draw = False
    env = gymnasium.make(gymnasium.envs.registration.EnvSpec("Drive-v0", make))
    check_env(env.unwrapped, skip_render_check=not can_draw)
    assert env.reset(seed=1)[0][0] != env.reset(seed=2)[0][0]


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_it_steps_as_gymnasiums_own_vector_of_single_worlds(backend: str, mode: AutoresetMode) -> None:
    ours = VectorEnv(drive(3, backend), Drive(), max_episode_steps=4, autoreset_mode=mode)
    makers = [lambda: Env(drive(1, backend), Drive(), max_episode_steps=4)] * 3
    theirs = SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    check_observation_space(ours.observation_space)
    check_action_space(ours.action_space)
    assert data_equivalence(ours.reset(seed=1), theirs.reset(seed=1), exact=True)

    actions = np.float32([[1], [0.1], [-1]])
    endings = np.zeros((2, 3), int)
    for _ in range(10):
        (*results, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        check_obs(results[0], ours.observation_space, "step")
        assert data_equivalence(results, expected, exact=True)
        if "final_obs" in expected_info:
            ended = expected_info["_final_obs"]
            assert_array_equal(info["_final_obs"], ended)
            assert_array_equal(info["final_obs"][ended], np.stack(expected_info["final_obs"][ended]))
        endings += results[2:]
        if mode == AutoresetMode.DISABLED and (ended := results[2] | results[3]).any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            assert_array_equal(*(env.reset(options={"reset_mask": ended})[0] for env in (ours, theirs)))
    assert endings.tolist() == [[2 if mode == AutoresetMode.NEXT_STEP else 3, 0, 0], [0, 2, 2]]


def test_the_seed_decides_every_start(load: Load) -> None:
    env = VectorEnv(load(playground()), DriveFromAnywhere(), max_episode_steps=1, autoreset_mode="SameStep")

    def starts(seed: int) -> np.ndarray:
        return np.array([host(env.reset(seed=seed)[0]), host(env.step(np.ones((3, 1)))[0])])[..., 0]

    first = starts(1)
    assert len(np.unique([first, starts(2)])) == 12
    assert_array_equal(starts(1), first)


@pytest.mark.filterwarnings("ignore::yasps_sim.SimulationWarning")
@pytest.mark.parametrize("worlds", [1, 2])
def test_a_failed_world_is_truncated_and_reset_with_its_first_controls(
    load: Load, arrays: str, worlds: int
) -> None:
    env = VectorEnv(load(expiring(worlds)), Expire(), frames_per_step=2)
    env.reset()
    env.step([0] * worlds)
    observations, *results, info = env.step([1, 0][:worlds])
    assert {type(array).__module__ for array in [*observations.values(), *results, *info.values()]} == {
        arrays
    }
    rewards, terminated, truncated = (host(array).tolist() for array in results)
    assert (rewards, terminated, truncated) == ([0, 1][:worlds], [False] * worlds, [True, False][:worlds])
    assert host(info["failed"]).tolist() == truncated

    observations, _, _, truncated, _ = env.step([1, 0][:worlds])
    assert not truncated.any() and not env.sim.failed.any()
    assert_allclose(host(observations["time"]), [0, 0.06][:worlds])
    assert_array_equal(host(observations["deadline"]), 100)


def test_gymnasiums_wrappers_count_its_episodes() -> None:
    env = VectorEnv(Simulation(playground(), set={"time.frames": 3}), Drive(), frames_per_step=2)
    wrapped = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    wrapped = gymnasium.wrappers.vector.NormalizeObservation(wrapped)
    wrapped.reset(seed=0)
    infos = [wrapped.step(np.full((3, 1), 0.1))[4] for _ in range(5)]
    assert ["episode" in info for info in infos] == [False, True, False, False, True]
    assert_allclose(infos[4]["episode"]["r"], 0.002 + 0.004, rtol=0.01)
    wrapped.close()
    with pytest.raises(InputError, match="closed"):
        env.sim.step()


def test_misuse_is_refused() -> None:
    env = VectorEnv(Simulation(playground()), Drive())
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros((3, 1)))
    env.reset()
    with pytest.raises(InputError, match=r"actions: expected the shape \(3, 1\)"):
        env.step(np.zeros(3))
    with pytest.raises(InputError, match="must be finite"):
        env.step(np.full((3, 1), np.nan))
    with pytest.raises(InputError, match="one world, not 3"):
        Env(env.sim, Drive())
