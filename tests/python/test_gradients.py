"""`Simulation.gradient`, and PyTorch's autograd through steps, against closed forms and differences."""

import gc
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import Load, falling_tet, host

from yasps_sim import InputError, Simulation

try:
    import torch
except ImportError:
    torch = None

needs_torch = pytest.mark.skipif(torch is None, reason="PyTorch is not installed")


def thrown() -> dict[str, Any]:
    """A tet that is thrown at `throw`, and pushed by `wind` and the table `lift`, in m/s², for 0.1 s."""
    scene = falling_tet(velocity="throw", density="density")
    return scene | {
        "worlds": 2,
        "time": {"dt": 0.01, "frames": 10, "integrator": "implicit_euler"},
        "parameters": {
            "throw": [1, 2, 3],
            "wind": 0,
            "density": 1000,
            "gust": "2 * wind",
            "lift": {"times": [0, 0.1], "values": [0, 0]},
        },
        "gravity": "[wind, lift - 10, 0]",
        "fit": {"parameters": ["throw", "wind", "lift"], "final_loss": "dot(tet.velocity, [1, 2, 3])"},
    }


def sliding() -> dict[str, Any]:
    """A soft block that slides on a floor in two worlds, under the acceleration `push`."""
    return {
        "worlds": 2,
        "time": {"dt": 0.01},
        "parameters": {"push": 0, "young": 2e4, "grip": 0.3, "speed": 0.5},
        "gravity": "[push, -10, 0]",
        "contact": {"friction": "grip"},
        "bodies": {
            "floor": {"mesh": {"plane": {}}, "parameterization": "static"},
            "block": {
                "mesh": {"box": {"size": [0.1, 0.1, 0.1]}},
                "parameterization": "soft",
                "translate": [0, 0.0505, 0],
                "velocity": ["speed", -0.1, 0],
                "energies": {"stable_neo_hookean": {"young": "young"}},
            },
        },
    }


@pytest.fixture
def tracked(backend: str) -> Callable[..., Simulation]:
    if backend == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return lambda scene: Simulation(scene, backend=backend, arrays="torch")


def leaf(values: object) -> "torch.Tensor":
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def test_the_gradient_of_a_throw(load: Load) -> None:
    sim = load(thrown())
    sim.step(3)
    loss, gradient = sim.gradient()
    assert loss == pytest.approx(2 * (1 + 2 * 1 + 9), rel=1e-6)
    assert_allclose(host(gradient["throw"]), [2, 4, 6], rtol=1e-6)
    assert_allclose(host(gradient["wind"]), 0.2, rtol=1e-6)
    assert host(gradient["wind"]).shape == ()
    assert host(gradient["lift"]) == pytest.approx([0.18, 0.22], rel=1e-6)
    assert_array_equal(host(sim.frame), [10, 10])
    assert_allclose(host(sim.loss), [12, 12], rtol=1e-6)


def test_a_table_can_be_assigned_and_has_the_gradient_that_was_found(load: Load) -> None:
    sim = load(thrown())
    loss, gradient = sim.gradient()
    sim.tables["lift"] = [3, -1]
    assert_array_equal(host(sim.tables["lift"]), [3, -1])
    assert sim.gradient()[0] - loss == pytest.approx(host(gradient["lift"]) @ [3, -1], rel=1e-6)
    for value, cause in [([1, 2, 3], r"expected the shape \(2,\)"), ([1, np.nan], "finite")]:
        with pytest.raises(InputError, match=cause):
            sim.tables["lift"] = value
    with pytest.raises(InputError, match="did you mean 'lift'"):
        sim.tables["lif"]
    assert_array_equal(host(sim.tables["lift"]), [3, -1])


def test_a_gradient_needs_a_fit(load: Load) -> None:
    sim = load(falling_tet())
    with pytest.raises(InputError, match="needs a `fit`"):
        sim.gradient()
    with pytest.raises(InputError, match="fit"):
        _ = sim.loss


@needs_torch
def test_each_assignment_gets_its_own_gradient(tracked: Load) -> None:
    sim = tracked(thrown())
    throw, winds, lift = leaf([1, 2, 3]), leaf([[1, 2], [3, 4], [5, 6]]), leaf([0, 0])
    sim.parameters["throw"] = throw
    sim.tables["lift"] = lift
    sim.reset()
    loss = sim.bodies["tet"].velocity[0, 2]
    for frames, wind in zip([1, 2, 3], winds, strict=True):
        sim.parameters["wind"] = wind
        sim.step(frames)
        loss = loss + sim.bodies["tet"].velocity[1, 0]
        sim.step(0)
    (loss + sim.bodies["tet"].velocity[0, 1]).backward()
    assert_allclose(throw.grad, [3, 1, 1], rtol=1e-6)
    assert_allclose(winds.grad, [[0, 0.03], [0, 0.04], [0, 0.03]], atol=1e-8)
    assert lift.grad.sum() == pytest.approx(0.06, rel=1e-6)


@needs_torch
def test_feedback_through_friction_agrees_with_differences(tracked: Load) -> None:
    sim = tracked(sliding())

    def run(values: "torch.Tensor") -> "torch.Tensor":
        sim.parameters.update(young=2e4 * values[0], grip=values[1], speed=values[2], push=0)
        sim.reset()
        loss = 0
        for _ in range(6):
            block = sim.bodies["block"]
            sim.parameters["push"] = values[3:].to(sim.device) * block.velocity[:, 0]
            sim.step()
            loss = loss + block.positions[:, 7].sum() + 1e-4 * block.contact_force[:, 0].sum()
        return loss

    values = leaf([1, 0.3, 0.5, -4, 2])
    run(values).backward()
    with torch.no_grad():
        differences = [
            (run(values + h) - run(values - h)).item() / 2e-6 for h in 1e-6 * torch.eye(5).double()
        ]
    assert_allclose(values.grad, differences, rtol=1e-2)


@needs_torch
def test_a_backward_pass_leaves_the_run_alone_and_can_be_repeated(tracked: Load) -> None:
    sim = tracked(thrown())
    wind = leaf(1)
    sim.parameters["wind"] = wind
    sim.step(2)
    early = sim.bodies["tet"].velocity[0, 0]
    sim.step(3)
    state = sim.get_state().data
    assert torch.autograd.grad(early, wind, retain_graph=True)[0] == pytest.approx(0.02)
    assert sim.get_state().data == state
    sim.step(2)
    first = sim.bodies["tet"].velocity[0, 0]
    sim.reset()
    sim.step(4)
    assert torch.autograd.grad(first + early + sim.bodies["tet"].velocity[0, 0], wind)[0] == pytest.approx(
        0.13
    )


@needs_torch
def test_training_goes_on_from_one_backward_pass_to_the_next(tracked: Load) -> None:
    sim = tracked(thrown())
    gain = leaf(1)
    for _ in range(2):
        sim.reset()
        for _ in range(2):
            sim.parameters["wind"] = gain * sim.bodies["tet"].velocity[:, 2]
            sim.step()
        sim.bodies["tet"].velocity[0, 0].backward()
    assert gain.grad == pytest.approx(0.12)


@needs_torch
def test_what_has_no_gradient_is_refused_by_name(tracked: Load) -> None:
    sim = tracked(thrown())
    tet = sim.bodies["tet"]
    wind = leaf(1)
    for change, cause in [
        (lambda: sim.reset([0]), "`reset` of only some worlds"),
        (lambda: setattr(tet, "velocity", [0, 0, 0]), r"an assignment to bodies\['tet'\].velocity"),
    ]:
        sim.parameters["wind"] = wind
        sim.reset()
        sim.step()
        change()
        sim.step()
        with pytest.raises(InputError, match=cause):
            tet.velocity.sum().backward()
        sim.detach()
        sim.parameters["wind"] = wind
        sim.step()
        assert torch.autograd.grad(tet.velocity[1, 0], wind)[0] == pytest.approx(0.01)
    for reading, cause in [
        (tet.vertex_forces, "vertex_forces"),
        (sim.parameters["gust"], "follows a formula"),
    ]:
        with pytest.raises(InputError, match=cause):
            reading.sum().backward()
    assert not sim.parameters["lift"].requires_grad
    sim.parameters["density"] = leaf(500)
    with pytest.raises(InputError, match=r"parameters\['density'\] acts at a reset"):
        sim.step()


@needs_torch
def test_a_graph_outlives_its_simulation_and_does_not_keep_it(tracked: Load) -> None:
    sim = tracked(thrown())
    wind = leaf(1)
    sim.parameters["wind"] = wind
    sim.step()
    speed = sim.bodies["tet"].velocity[0, 0]
    caller = weakref.ref(sim._engine.call)
    gc.disable()
    try:
        del sim
        speed.backward()
        del speed
        assert caller() is None
    finally:
        gc.enable()
    assert wind.grad == pytest.approx(0.01)
