"""Robots, driven and posed from Python."""

import math

import numpy as np
import pytest
from support import SOURCES

from yasps_sim import InputError, Simulation

ARM = SOURCES / "assets" / "desk_arm.urdf"


def test_a_parameter_drives_a_joint_in_each_world(backend: str) -> None:
    motors = {"pan": {"position": "target", "stiffness": 100, "damping": 5}}
    motors |= {name: {"position": 0} for name in ("shoulder", "elbow", "tilt", "roll", "grip")}
    scene = {"worlds": 2, "parameters": {"target": 0}, "robots": {"arm": {"file": ARM, "motors": motors}}}
    sim = Simulation(scene | {"contact": {"enabled": False}}, backend=backend)
    sim.parameters["target"] = [10, -20]
    sim.step(80)
    np.testing.assert_allclose(sim.joints["arm.pan"].coordinate, [10, -20], atol=0.01)
    # The file's z is up, which is y here.
    x, y, z = np.transpose(sim.bodies["arm.hand"].center_of_mass)
    np.testing.assert_allclose(np.degrees(np.arctan2(-z, x)), [10, -20], atol=0.01)
    np.testing.assert_allclose(y, 0.16, atol=1e-5)


def test_setting_a_joint_moves_its_links_and_its_mimic(backend: str) -> None:
    scene = {"angles": "radians", "gravity": [0, 0, -9.81], "robots": {"arm": {"file": ARM}}}
    sim = Simulation(scene | {"contact": {"enabled": False}}, backend=backend)
    sim.joints["arm.shoulder"].coordinate = -math.pi / 2
    sim.joints["arm.grip"].coordinate = 0.03
    np.testing.assert_allclose(sim.joints["arm.other_grip"].coordinate, [0.03])
    np.testing.assert_allclose(sim.bodies["arm.right_finger"].center_of_mass, [[0, -0.0352, 0.78]], atol=1e-9)
    with pytest.raises(InputError, match="beyond the limits"):
        sim.joints["arm.grip"].coordinate = 0.05


def test_a_tendon_can_be_read_but_not_set(backend: str) -> None:
    rig = {"file": SOURCES / "tests" / "data" / "robots" / "rig.xml", "pose": "ready"}
    with pytest.warns(match="passed over"):
        sim = Simulation({"contact": {"enabled": False}, "robots": {"r": rig}}, backend=backend)
    np.testing.assert_allclose(sim.joints["r.both"].coordinate, [0.5 * 0.1 - 0.7 * 0.2])
    with pytest.raises(InputError, match="follows from its joints"):
        sim.joints["r.both"].coordinate = 0
