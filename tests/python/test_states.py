"""Resets, failed worlds and saved states."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import Load, expiring, host, playground, run_python

from yasps_sim import InputError, Simulation, State


def everything(sim: Simulation) -> np.ndarray:
    found = [sim.time, sim.state["blown"], *(sim.bodies[name].positions for name in ("box", "jelly", "cart"))]
    return np.hstack([host(array).reshape(sim.world_count, -1) for array in found])


def test_a_mask_and_indices_are_never_confused() -> None:
    sim = Simulation(playground())
    cases = [
        (None, [0, 1, 2]),
        ([False, True, True], [1, 2]),
        ([0, 1, 1], [0, 1]),
        (np.array([0, 0, 1], np.uint8), [0, 1]),
        (np.zeros(3, bool), []),
        ([], []),
        (0, [0]),
        (np.int32(-1), [2]),
        (range(1, 3), [1, 2]),
        ({2, 0}, [0, 2]),
    ]
    for worlds, expected in cases:
        sim.step()
        sim.reset(worlds)
        assert np.flatnonzero(sim.frame == 0).tolist() == expected, worlds


def test_a_wrong_choice_of_worlds_resets_none() -> None:
    sim = Simulation(playground())
    sim.step()
    cases = [
        ([0, 3], "there is no world 3"),
        ([-4], "there is no world -4"),
        ([2**32], "there is no world"),
        ([True, False], r"a mask must have the shape \(3,\)"),
        (True, "a mask must"),
        ([True, 0, 2], "mixes truth values with indices"),
        ([0.0, 1.0, 0.0], "floating-point"),
        ([[0], [1]], "one axis"),
        ("all", "expected real numbers"),
    ]
    for worlds, cause in cases:
        with pytest.raises(InputError, match=cause):
            sim.reset(worlds)
    assert_array_equal(sim.frame, 1)


def test_a_reset_world_repeats_itself_and_the_others_go_on(load: Load) -> None:
    sim, undisturbed = load(playground()), load(playground())
    for each in (sim, undisturbed):
        each.parameters.update(speed=1, wind=[1, 0, 0])
        each.step(6)
    early = everything(sim)
    sim.reset([1])
    for each in (sim, undisturbed):
        each.step(6)
    assert_array_equal(everything(sim)[1], early[1])
    assert_array_equal(everything(sim)[::2], everything(undisturbed)[::2])


def test_a_placement_acts_at_the_next_reset(load: Load) -> None:
    sim = load(playground())
    sim.parameters["height"] = [1, 2, 3]
    sim.reset([0, 2])
    assert_allclose(host(sim.bodies["box"].center_of_mass)[:, 1], [1, 0.5, 3])
    sim.parameters["height"] = 0
    with pytest.raises(InputError, match="floor"):
        sim.reset()
    assert_allclose(host(sim.bodies["box"].center_of_mass)[:, 1], [1, 0.5, 3])


@pytest.mark.filterwarnings("ignore::yasps_sim.SimulationWarning")
def test_a_failed_world_waits_for_its_reset(load: Load) -> None:
    sim = load(expiring(3))
    sim.parameters["deadline"] = [100, 0.025, 100]
    sim.step(5)
    assert host(sim.failed).tolist() == [False, True, False]
    assert [error and "'expires'" in error for error in sim.errors] == [None, True, None]
    assert_allclose(host(sim.time), [0.05, 0.02, 0.05])
    state = sim.get_state()
    sim.reset(worlds=sim.failed)
    sim.step()
    assert (host(sim.frame).tolist(), sim.errors) == ([6, 1, 6], [None] * 3)
    sim.set_state(state)
    assert host(sim.failed).tolist() == [False, True, False]


def test_a_state_goes_on_bit_for_bit_in_the_chosen_worlds(load: Load) -> None:
    sim = load(playground())
    sim.parameters.update(speed=[1, 2, 3], wind=[0, 1, 0])
    sim.step(5)
    state, then = sim.get_state(), everything(sim)
    sim.step(5)
    later = everything(sim)
    sim.set_state(state, worlds=[True, False, True])
    assert_array_equal(everything(sim), [then[0], later[1], then[2]])
    sim.set_state(state)
    sim.step(5)
    assert_array_equal(everything(sim), later)
    sim.parameters["speed"] = 9
    sim.set_state(state)
    assert_array_equal(host(sim.parameters["speed"]), 9)


def test_a_pickled_state_goes_on_in_another_process(backend: str, tmp_path: Path) -> None:
    sim = Simulation(playground(), backend=backend)
    sim.step(5)
    file = tmp_path / "state.pickle"
    file.write_bytes(pickle.dumps(sim.get_state()))
    program = f"""
import pathlib, pickle, support
file = pathlib.Path({str(file)!r})
sim = support.Simulation(support.playground(), backend="{backend}")
sim.set_state(pickle.loads(file.read_bytes()))
sim.step(5)
file.write_bytes(pickle.dumps(sim.bodies["jelly"].positions))
"""
    result = run_python("-c", program, cwd=Path(__file__).parent)
    assert result.returncode == 0, result.stderr
    sim.step(5)
    assert_array_equal(pickle.loads(file.read_bytes()), sim.bodies["jelly"].positions)
    with pytest.raises(TypeError, match="get_state"):
        pickle.dumps(sim)


def test_a_foreign_or_damaged_state_is_refused_and_changes_nothing() -> None:
    sim = Simulation(playground())
    data = sim.get_state().data
    sim.step()
    before = everything(sim)
    cases = [
        (Simulation(playground(2)).get_state(), "different scene: worlds"),
        (Simulation(playground(), set={"time.dt": 0.02}).get_state(), "time.dt was 0.02"),
        (State(data[:-1]), "damaged"),
        (State(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]), "damaged"),
        (State(b""), "damaged"),
        (data, "expected what get_state returns"),
        (None, "expected what get_state returns"),
    ]
    for state, cause in cases:
        with pytest.raises(InputError, match=cause):
            sim.set_state(state)
    assert_array_equal(everything(sim), before)
