"""What only PyTorch's tensors can do. The other files test all the rest with both kinds of arrays."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Load, falling_tet, host, playground

from yasps_sim import InputError, Simulation

try:
    import torch
except ImportError:
    torch = None

# Skipping the whole module at its import would leave pytest with no tests, which it counts as a failure.
pytestmark = pytest.mark.skipif(torch is None, reason="PyTorch is not installed")


def test_any_tensor_of_real_numbers_can_be_assigned(load: Load) -> None:
    sim = load(playground())
    for device in {"cpu", sim.device}:
        plain = torch.tensor([1.0, 0, 1], dtype=torch.float64, device=device)
        typed = [plain.to(kind) for kind in (torch.bool, torch.int8, torch.bfloat16, torch.float32)]
        strided = torch.stack([plain, plain + 9], dim=1)[:, 0]
        lazily_negated = torch.complex(plain, -plain).conj().imag
        for value in [*typed, strided, lazily_negated, plain.to_sparse(), plain.clone().requires_grad_() * 1]:
            sim.parameters["speed"] = torch.tensor(5, device=device)
            sim.parameters["speed"] = value
            assert_array_equal(host(sim.parameters["speed"]), [1, 0, 1])
    for value in (torch.ones(3, dtype=torch.complex64), torch.ones(3, device="meta"), torch.ones(2)):
        with pytest.raises(InputError, match=r"^parameters\['speed'\]: expected"):
            sim.parameters["speed"] = value


def test_tensors_choose_worlds(load: Load) -> None:
    sim = load(playground())
    for worlds, expected in [([False, True, True], [1, 2]), ([0, 1, 1], [0, 1]), (-1, [2])]:
        sim.step()
        sim.reset(torch.tensor(worlds, device=sim.device))
        assert np.flatnonzero(host(sim.frame) == 0).tolist() == expected
    with pytest.raises(InputError, match="could be a mask or indices"):
        sim.reset(torch.tensor([0, 1, 1], dtype=torch.uint8))


def test_readings_feed_a_network_with_or_without_gradients(backend: str) -> None:
    sim = Simulation(playground(), backend=backend, arrays="torch")
    policy = torch.nn.Linear(3, 1, device=sim.device, dtype=torch.float64)
    policy(sim.bodies["box"].center_of_mass).sum().backward()
    np.testing.assert_allclose(host(policy.weight.grad), [[0, 1.5, 0]], atol=1e-12)
    with torch.inference_mode():
        speed = policy(sim.bodies["box"].center_of_mass)[:, 0]
        sim.parameters["speed"] = speed
        sim.step()
    assert torch.equal(sim.parameters["speed"], speed)


@pytest.mark.parametrize("is_default", [True, False])
def test_work_is_in_order_with_the_current_stream(backend: str, is_default: bool) -> None:
    if backend != "cuda":
        pytest.skip("only a GPU has streams")
    sim = Simulation(playground(64), backend=backend, arrays="torch")
    default = torch.cuda.default_stream()
    with torch.cuda.stream(default if is_default else torch.cuda.Stream()):
        for value in range(1, 4):
            # The value is still wrong for a long while after the call that assigns it has begun.
            speed = torch.zeros(64, dtype=torch.float64, device=sim.device)
            torch.cuda._sleep(50_000_000)
            speed += value
            sim.parameters["speed"] = speed
            speed.zero_()
            # Likewise the engine fills the reading long after PyTorch has been asked to use it.
            with torch.cuda.stream(default):
                torch.cuda._sleep(50_000_000)
            assert (sim.parameters["speed"] + 1).tolist() == [value + 1] * 64


def test_a_pytorch_without_cuda_keeps_the_simulation_on_the_cpu(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Simulation(falling_tet(), arrays="torch").device == "cpu"
    with pytest.raises(RuntimeError, match="this PyTorch cannot use a GPU"):
        Simulation(falling_tet(), arrays="torch", backend="cuda")
