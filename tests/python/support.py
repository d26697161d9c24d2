import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from yasps_sim import Simulation

SOURCES = Path(__file__).parents[2]
CORNERS = [[0, 0, 0], [0.25, 0, 0], [0, 0.25, 0], [0, 0, 0.25]]


def falling_tet(name: str = "tet", **keys: object) -> dict[str, Any]:
    """A scene with nothing to hit, in which each frame takes 0.01 s."""
    body = {"mesh": {"vertices": CORNERS, "tets": [[0, 1, 2, 3]]}, "parameterization": "affine"}
    return {"time": {"dt": 0.01}, "gravity": [0, -10, 0], "bodies": {name: body | keys}}


def endless_frame() -> dict[str, Any]:
    """A scene whose first frame would take hours."""
    return falling_tet() | {"time": {"dt": 1e-8, "substeps": 10**9}}


def positions(sim: Simulation) -> np.ndarray:
    """The corners of the tet."""
    return sim._core.positions()[:4]


def run_python(
    *arguments: str | Path, cwd: Path | None = None, **variables: str
) -> subprocess.CompletedProcess:
    command = [sys.executable, *arguments]
    environment = os.environ | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=200)
