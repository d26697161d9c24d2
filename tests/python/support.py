import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from yasps_sim import Simulation

Load = Callable[..., Simulation]

SOURCES = Path(__file__).parents[2]
CORNERS = [[0, 0, 0], [0.25, 0, 0], [0, 0.25, 0], [0, 0, 0.25]]


def falling_tet(name: str = "tet", **keys: object) -> dict[str, Any]:
    """A scene with nothing to hit, in which each frame takes 0.01 s."""
    body = {"mesh": {"vertices": CORNERS, "tets": [[0, 1, 2, 3]]}, "parameterization": "affine"}
    return {"time": {"dt": 0.01}, "gravity": [0, -10, 0], "bodies": {name: body | keys}}


def endless_frame() -> dict[str, Any]:
    """A scene whose first frame would take hours."""
    return falling_tet() | {"time": {"dt": 1e-8, "substeps": 10**9}}


def playground(worlds: int = 3) -> dict[str, Any]:
    """A rigid box and a soft one above a floor, and a cart that the parameter `speed` drives along a rail."""
    box = {"box": {"size": [0.1, 0.1, 0.1]}}
    jelly = {"parameterization": "soft", "energies": {"stable_neo_hookean": {"young": "young"}}}
    return {
        "worlds": worlds,
        "time": {"dt": 0.01},
        "gravity": [0, -10, 0],
        "parameters": {
            "speed": 0,
            "young": 1e5,
            "height": 0.5,
            "cells": 1,
            "wind": [0, 0, 0],
            "ramp": "2 * t",
        },
        "state": {"blown": [0, 0, 0]},
        "update": {"blown": "blown + wind"},
        "bodies": {
            "floor": {"mesh": {"plane": {}}, "parameterization": "static"},
            "box": {"mesh": box, "parameterization": "rigid", "translate": [0, "height", 0]},
            "jelly": jelly
            | {
                "mesh": {"box": {"size": [0.1, 0.1, 0.1], "cells": ["cells", 1, 1]}},
                "translate": [1, 0.051, 0],
                "instances": [{}, {"translate": [0, 0, 1]}],
            },
            "cart": {"mesh": box, "parameterization": "rigid", "translate": [0, 1, -1]},
        },
        "joints": {
            "rail": {"type": "slider", "between": "cart", "axis": [1, 0, 0], "motor": {"velocity": "speed"}}
        },
    }


def expiring(worlds: int) -> dict[str, Any]:
    """A falling tet whose steps fail once the time passes the parameter `deadline`."""
    energies = {"expires": {"over": "vertices", "energy": "1e-9 * sqrt(deadline - t)"}}
    scene = falling_tet(parameterization="soft", energies={"expires": {}})
    return scene | {"worlds": worlds, "parameters": {"deadline": 100}, "define": {"energies": energies}}


def host(array: Any) -> np.ndarray:  # noqa: ANN401
    """NumPy's array or PyTorch's tensor, as NumPy's."""
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()


def positions(sim: Simulation) -> np.ndarray:
    """The corners of the tet."""
    return sim.bodies["tet"].positions[0]


def run_python(
    *arguments: str | Path, cwd: Path | None = None, **variables: str
) -> subprocess.CompletedProcess:
    command = [sys.executable, *arguments]
    environment = os.environ | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=200)
