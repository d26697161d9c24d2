import enum
from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

VERSION: str
CUDA_MAJOR: int  # Of the Toolkit that built the module, or 0 if it has no CUDA back end.

class Backend(enum.Enum):
    auto = 0
    cpu = 1
    cuda = 2

class Simulation:
    def __init__(self) -> None: ...
    def load(
        self,
        path: str | PathLike[str],
        yaml: bytes | None,
        overrides: Sequence[bytes],
        backend: Backend,
        threads: int,
        device: int,
    ) -> None: ...
    def step(self, frames: int) -> None: ...
    def frame(self) -> int: ...
    def backend(self) -> Backend: ...
    def positions(self) -> NDArray[np.float64]: ...
    def take_warnings(self) -> list[str]: ...
