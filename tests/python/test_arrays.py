"""Reading and assigning parameters, bodies and joints."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import CORNERS, Load, falling_tet, host, playground

from yasps_sim import InputError, Simulation, SimulationWarning

QUARTER_TURN = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]


class OnlyDLPack:
    def __init__(self, array: np.ndarray) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_the_scene_lists_its_names() -> None:
    sim = Simulation(playground())
    assert list(sim.bodies) == ["floor", "box", "jelly", "jelly.0", "jelly.1", "cart"]
    assert (list(sim.joints), list(sim.state), len(sim.parameters)) == (["rail"], ["blown"], 6)
    assert "speed" in sim.parameters and "blown" not in sim.parameters
    assert (sim.bodies.get("absent"), sim.parameters.get("absent")) == (None, None)
    assert (sim.world_count, sim.frame_duration, sim.frames_in_scene) == (3, 0.01, 100)


@pytest.mark.parametrize("worlds", [1, 3])
def test_every_array_has_a_row_for_each_world(load: Load, arrays: str, worlds: int) -> None:
    sim = load(playground(worlds))
    jelly, rail = sim.bodies["jelly"], sim.joints["rail"]
    by_row = {
        (): [sim.time, sim.frame, sim.failed, sim.parameters["speed"], rail.coordinate, rail.motor_force],
        (3,): [sim.parameters["wind"], sim.state["blown"], jelly.center_of_mass, jelly.contact_force],
        (3, 3): [jelly.orientation],
        (16, 3): [jelly.positions, jelly.velocities, jelly.vertex_forces, jelly.field("displacement")],
        (8, 3): [sim.bodies["jelly.1"].positions],
        (0, 3): [sim.bodies["floor"].positions],
    }
    for row, found in by_row.items():
        for array in found:
            assert tuple(array.shape) == (worlds, *row)
            assert type(array).__module__ == arrays
            assert arrays == "numpy" or str(array.device) == sim.device
    assert [host(array).dtype for array in (sim.time, sim.frame, sim.failed)] == [np.float64, np.int64, bool]


def test_a_parameter_acts_from_the_next_step_in_its_own_world(load: Load) -> None:
    sim = load(playground())
    sim.step(2)
    sim.parameters["speed"] = [0, 1, -2]
    assert_allclose(host(sim.joints["rail"].coordinate), 0, atol=1e-6)
    sim.step(10)
    assert_allclose(host(sim.joints["rail"].coordinate), [0, 0.1, -0.2], atol=1e-4)
    assert_allclose(host(sim.joints["rail"].velocity), [0, 1, -2], atol=1e-3)


def test_a_formula_gives_a_parameter_until_it_is_assigned(load: Load) -> None:
    sim = load(playground())
    sim.step(5)
    assert_allclose(host(sim.parameters["ramp"]), 0.1)
    sim.parameters.update({"ramp": 7}, speed=1)
    sim.step()
    assert_array_equal([host(sim.parameters[name]) for name in ("ramp", "speed")], [[7] * 3, [1] * 3])


def test_the_number_of_axes_tells_one_row_from_a_row_for_each_world(load: Load) -> None:
    sim = load(playground(3))
    for one in ([1, 2, 3], [[1, 2, 3]]):
        sim.parameters["wind"] = one
        assert_array_equal(host(sim.parameters["wind"]), [[1, 2, 3]] * 3)
    sim.parameters["wind"] = np.eye(3)
    sim.state["blown"] = [10, 0, 0]
    sim.step(2)
    assert_array_equal(host(sim.state["blown"]), 2 * np.eye(3) + [10, 0, 0])
    for shape in [(), (1,), (2,), (9,), (3, 1), (2, 3), (1, 3, 3), (0, 3)]:
        with pytest.raises(InputError, match=r"parameters\['wind'\]: expected the shape \(3,\) .* \(3, 3\)"):
            sim.parameters["wind"] = np.zeros(shape)


def test_any_array_of_real_numbers_can_be_assigned(load: Load) -> None:
    sim = load(playground())
    frozen = np.array([1.0, 0, 1])
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + frozen.tobytes(), offset=1)
    strided = np.array([1.0, 9, 0, 9, 1])[::-2]
    typed = [frozen.astype(kind) for kind in (bool, np.uint8, np.float16, np.longdouble, ">f8")]
    for value in [(1, 0, True), frozen, unaligned, strided, OnlyDLPack(np.float32([1, 0, 1])), *typed]:
        sim.parameters["speed"] = 5
        sim.parameters["speed"] = value
        assert_array_equal(host(sim.parameters["speed"]), [1, 0, 1])


def test_what_is_no_finite_number_is_refused_and_changes_nothing(load: Load) -> None:
    sim = load(playground())
    for value in [None, "1.5", 1j, [1, [2, 3], 4], {"a": 1}, object(), [1, None, 2]]:
        with pytest.raises(InputError, match=r"^parameters\['speed'\]: "):
            sim.parameters["speed"] = value
    for value in (np.nan, np.inf):
        with pytest.raises(InputError, match=r"world 1.*'speed' must be finite"):
            sim.parameters["speed"] = [1, value, 1]
        with pytest.raises(InputError, match=r"`velocity` of 'box' must be finite"):
            sim.bodies["box"].velocity = [1, value, 1]
    with pytest.raises(InputError, match="young"):
        sim.parameters["young"] = [1, 1, -1]
    assert_array_equal(host(sim.parameters["speed"]), 0)
    assert_array_equal(host(sim.parameters["young"]), 1e5)
    assert_array_equal(host(sim.bodies["box"].velocity), 0)


def test_wrong_names_are_refused_with_a_hint() -> None:
    sim = Simulation(playground())
    with pytest.raises(InputError, match=r"^parameters: the scene has no 'sped'; did you mean 'speed'\?$"):
        sim.parameters["sped"] = 1
    with pytest.raises(KeyError, match="it has 'rail'") as caught:
        sim.joints[0]
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), InputError)
    with pytest.raises(InputError, match="von_mises"):
        sim.bodies["jelly"].field("von_mise")
    with pytest.raises(InputError, match="cannot change in a running scene"):
        sim.parameters["cells"] = 2
    for owner, name in [(sim.bodies["box"], "position"), (sim.bodies["box"], "contact_force"), (sim, "time")]:
        with pytest.raises(AttributeError):
            setattr(owner, name, 0)


def test_assigning_to_a_body_sets_its_state(load: Load) -> None:
    sim = load(playground(), set={"gravity": [0, 0, 0]})
    box = sim.bodies["box"]
    centers = np.array([[0, 1, 0], [0, 2, 0], [3, 3, 3]])
    corners = host(box.positions)[0] - [0, 0.5, 0]
    box.center_of_mass = centers
    box.orientation = QUARTER_TURN
    assert_allclose(host(box.positions), corners @ np.transpose(QUARTER_TURN) + centers[:, None], atol=1e-9)
    box.velocity = [1, 0, 0]
    box.velocity += box.velocity
    box.angular_velocity = [0, 0, -900]
    sim.step(10)
    assert_allclose(host(box.center_of_mass), centers + [0.2, 0, 0], atol=1e-4)
    assert_allclose(host(box.orientation), [np.eye(3)] * 3, atol=0.05)


def test_vertices_can_be_assigned_in_the_order_of_the_source(load: Load) -> None:
    sim = load(falling_tet(), set={"gravity": [0, 0, 0]})
    tet = sim.bodies["tet"]
    assert_allclose(host(tet.positions), [CORNERS], atol=1e-15)
    tet.positions = np.add(CORNERS, [5, 0, 0])
    tet.velocities = [[0, 0, 1]] * 4
    sim.step(10)
    assert_allclose(host(tet.positions)[0], np.add(CORNERS, [5, 0, 0.1]), atol=1e-6)


def test_assigning_to_a_joint_moves_its_body(load: Load) -> None:
    sim = load(playground())
    sim.joints["rail"].coordinate = [0, 0.25, -1]
    sim.joints["rail"].velocity = 2
    assert_allclose(host(sim.bodies["cart"].center_of_mass)[:, 0], [0, 0.25, -1], atol=1e-9)
    assert_allclose(host(sim.bodies["cart"].velocity), [[2, 0, 0]] * 3, atol=1e-9)


def test_a_state_that_crosses_is_refused_and_changes_nothing(load: Load) -> None:
    sim, undisturbed = load(playground()), load(playground())
    with pytest.raises(InputError, match="world 2"):
        sim.bodies["box"].center_of_mass = [[0, 2, 0], [0, 2, 0], [1.03, 0.08, 0.02]]
    for each in (sim, undisturbed):
        each.step(3)
    assert_array_equal(host(sim.bodies["box"].positions), host(undisturbed.bodies["box"].positions))


def test_the_floor_carries_a_body_at_its_lowest_vertices(load: Load) -> None:
    sim = load(playground(), set={"time.integrator": "implicit_euler"})
    sim.step(25)
    jelly = sim.bodies["jelly.0"]
    forces, is_low = host(jelly.vertex_forces), host(jelly.positions)[..., 1] < 0.05
    assert_allclose(host(jelly.contact_force), [[0, 10, 0]] * 3, atol=0.05)
    assert_allclose(forces.sum(axis=1), host(jelly.contact_force), atol=1e-9)
    assert (forces[is_low][:, 1] > 0).all() and (forces[~is_low] == 0).all()
    assert_allclose(host(jelly.field("volume")).sum(axis=1), 1e-3, rtol=0.01)


def test_an_array_outlives_steps_and_the_simulation(load: Load) -> None:
    sim = load(playground())
    box = sim.bodies["box"]
    handed = [box.positions, box.velocity, sim.time, sim.frame, sim.parameters["speed"]]
    copies = [host(array).copy() for array in handed]
    sim.parameters["speed"] = 1
    sim.step(3)
    del sim
    gc.collect()
    assert_allclose(host(box.velocity)[:, 1], -0.3, atol=1e-3)
    del box
    for array, copy in zip(handed, copies, strict=True):
        assert_array_equal(host(array), copy)


def test_a_simulation_is_freed_without_waiting_for_the_garbage_collector() -> None:
    sim = Simulation(playground())
    sim.bodies["box"].velocity += 1
    engine = weakref.ref(sim._engine)
    del sim
    assert engine() is None


def test_a_closed_simulation_refuses_everything(load: Load) -> None:
    with load(playground()) as sim:
        box, state = sim.bodies["box"], sim.get_state()
        center = box.center_of_mass
    calls = [sim.step, sim.reset, sim.get_state, sim.render, lambda: sim.set_state(state), lambda: sim.time]
    for call in [*calls, lambda: box.center_of_mass, lambda: sim.parameters.update(speed=1)]:
        with pytest.raises(InputError, match="has been closed"):
            call()
    sim.close()
    assert_allclose(host(center), [[0, 0.5, 0]] * 3, atol=1e-12)


def test_an_edit_in_place_sets_nothing_and_the_next_step_says_so(load: Load) -> None:
    sim = load(playground())
    box = sim.bodies["box"]
    box.velocity[0][0] = 1
    assert_array_equal(host(box.velocity), 0)
    sim.parameters["speed"][1] = 1
    with pytest.warns(SimulationWarning, match="edited in place") as caught:
        sim.step()
    assert sorted(str(each.message).split()[3] for each in caught) == [
        "bodies['box'].velocity",
        "parameters['speed']",
    ]
    assert caught[0].filename == __file__


def test_an_edit_that_is_assigned_needs_no_warning(load: Load) -> None:
    sim = load(playground())
    velocity = sim.bodies["box"].velocity
    velocity[1, 0] = 1
    sim.bodies["box"].velocity = velocity
    wind = sim.state["blown"]
    wind += 1
    sim.parameters["wind"] = wind
    sim.step()
    assert_allclose(host(sim.bodies["box"].center_of_mass)[:, 0], [0, 0.01, 0], atol=1e-6)
    assert_array_equal(host(sim.state["blown"]), 1)
