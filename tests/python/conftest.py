import functools

import pytest
from support import run_python


@functools.cache
def has_gpu() -> bool:
    return "CUDA can be used here" in run_python("-m", "yasps_sim", "--version").stdout


@pytest.fixture(params=["cpu", "cuda"])
def backend(request: pytest.FixtureRequest) -> str:
    if request.param == "cuda" and not has_gpu():
        pytest.skip("there is no GPU")
    return request.param
