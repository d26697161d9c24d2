"""A force-feedback grasp whose controller runs in Python, in three worlds with different target forces."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import yasps_sim

SCENE = Path(__file__).parents[2] / "scenes" / "grasp.yaml"
GAIN = 1e-4  # metres in a step, for each newton that is missing


def load(worlds: int, backend: str = "auto") -> yasps_sim.Simulation:
    """Loads the scene without its own controller, so that `squeeze` is a parameter for Python to set."""
    changes = {"worlds": worlds, "state": {}, "update": {}, "parameters.squeeze": 0}
    return yasps_sim.Simulation(SCENE, set=changes, backend=backend)


def grip(sim: yasps_sim.Simulation) -> np.ndarray:
    """Returns the force with which the pads press on the ball, in each world."""
    return (sim.bodies["right"].contact_force[:, 0] - sim.bodies["left"].contact_force[:, 0]) / 2


def grasp(sim: yasps_sim.Simulation, target_force: ArrayLike) -> None:
    for _ in range(sim.frames_in_scene):
        sim.step()
        sim.parameters["squeeze"] += GAIN * (target_force - grip(sim))


def main() -> None:
    targets = [0.5, 2.0, 4.0]
    sim = load(len(targets))
    grasp(sim, targets)
    heights = sim.bodies["ball"].center_of_mass[:, 1]
    for target, force, height in zip(targets, grip(sim), heights, strict=True):
        print(f"target {target} N: the pads press with {force:.2f} N, and the ball is at {height:.3f} m")


if __name__ == "__main__":
    main()
