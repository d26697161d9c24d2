import functools
from collections.abc import Callable

import pytest
from support import run_python

from yasps_sim import Simulation


@functools.cache
def has_gpu() -> bool:
    return "CUDA can be used here" in run_python("-m", "yasps_sim", "--version").stdout


@pytest.fixture(params=["cpu", "cuda"])
def backend(request: pytest.FixtureRequest) -> str:
    if request.param == "cuda" and not has_gpu():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture(params=["numpy", "torch"])
def arrays(request: pytest.FixtureRequest, backend: str) -> str:
    if request.param == "torch":
        torch = pytest.importorskip("torch")
        if backend == "cuda" and not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
    return request.param


@pytest.fixture
def load(backend: str, arrays: str) -> Callable[..., Simulation]:
    """Loads a scene on each back end, with each kind of arrays."""
    return functools.partial(Simulation, backend=backend, arrays=arrays)
