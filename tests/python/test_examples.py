"""The scripts in examples/python, and the code in the manual."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import grasp
import learn_grasp
import numpy as np
import pytest
import tactile_pad
from numpy.testing import assert_allclose
from support import SOURCES, run_python

from yasps_sim import Simulation


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (SOURCES / "docs" / page).read_text(), re.DOTALL)


def test_the_controller_in_python_grasps_as_the_scenes_own_does(backend: str) -> None:
    targets = [0.5, 2, 4]
    in_python = grasp.load(3, backend)
    grasp.grasp(in_python, targets)
    assert_allclose(grasp.grip(in_python)[1:], targets[1:], rtol=0.01)
    heights = in_python.bodies["ball"].center_of_mass[:, 1]
    assert_allclose(heights, [0.05, 0.13, 0.13], atol=0.002)

    in_yaml = Simulation(grasp.SCENE, set={"worlds": 3}, backend=backend)
    in_yaml.parameters["target_force"] = targets
    in_yaml.step(in_yaml.frames_in_scene)
    assert_allclose(in_yaml.state["squeeze"][1:], in_python.parameters["squeeze"][1:], atol=1e-6)
    assert_allclose(in_yaml.bodies["ball"].center_of_mass[1:, 1], heights[1:], atol=1e-5)


def test_the_depth_image_follows_the_ball(backend: str) -> None:
    images = list(
        tactile_pad.touch(Simulation(tactile_pad.SCENE, set={"parameters.cells": 8}, backend=backend))
    )
    assert images[0].shape == (9, 9) and abs(images[0]).max() < 1e-5
    # The ball goes 1 mm deep at x = -3 mm and slides on to 5 mm. The pixels are 3 mm apart.
    for frame, column in [(10, 3), (25, 5)]:
        image = images[frame - 1]
        assert np.unravel_index(image.argmax(), image.shape) == (4, column)
        assert 1e-3 < image.max() < 1.3e-3  # flat triangles must sink further than the ball, to clear it


def test_learning_finds_a_force_just_above_what_friction_needs(backend: str) -> None:
    sim = Simulation(learn_grasp.SCENE, set={"worlds": 12}, backend=backend)
    first, *_, last = learn_grasp.learn(sim, rounds=4)
    assert np.median(last.score) > np.median(first.score) + 0.1
    best = last.score.argmax()
    half_the_weight = 0.9
    assert last.lifted[best] > 0.9 and half_the_weight < last.target_force[best] < 2.5 * half_the_weight


def test_a_network_learns_to_lift_with_little_more_than_friction_needs(backend: str) -> None:
    torch = pytest.importorskip("torch")
    if backend == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    import train_gripper

    sim = Simulation(train_gripper.SCENE, backend=backend, arrays="torch")
    first, *_, last = train_gripper.train(sim, rounds=25)
    needed = 0.09 * 9.81 / (2 * 0.8)
    assert first.grip.min() > 4 * needed and first.lifted.min() < 0.85
    assert last.grip.max() < 2.5 * needed and last.lifted.min() > 0.9


@pytest.mark.parametrize("command", [["tactile_pad"], ["learn_grasp", "--worlds", "4", "--rounds", "2"]])
def test_a_script_writes_its_plot(command: list[str], tmp_path: Path) -> None:
    pytest.importorskip("matplotlib")
    name, *options = command
    result = run_python(SOURCES / f"examples/python/{name}.py", *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_code_runs(tmp_path: Path) -> None:
    program = "\n".join(block for block in blocks("python.md", "python") if "torch" not in block)
    (tmp_path / "scenes").symlink_to(SOURCES / "scenes")
    result = run_python("-W", "error", "-c", program, cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def test_the_tasks_of_the_slurm_recipe_give_the_whole_batchs_results(backend: str, tmp_path: Path) -> None:
    """Slurm's part is to set three variables, so the script runs here without it."""
    (tmp_path / "scenes").symlink_to(SOURCES / "scenes")
    command = tmp_path / "yasps-sim"
    command.write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -m yasps_sim "$@" --backend {backend} --frames 30\n'
    )
    command.chmod(0o755)

    def run(task: int, size: int) -> list[dict[str, object]]:
        script = (
            blocks("sharding.md", "sh")[0].replace("size=256", f"size={size}").replace("shards/", f"{size}/")
        )
        variables = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_CPUS_PER_TASK": "1"}
        path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=os.environ | variables | {"PATH": path}, check=True
        )
        lines = (tmp_path / f"{size}/{task}/worlds.jsonl").read_text().splitlines()
        return [json.loads(line) | {"seconds": None} for line in lines]

    whole = run(0, size=4)
    assert run(0, size=2) + run(1, size=2) == whole
    assert len({str(world["bodies"]) for world in whole}) == 4


def test_the_benchmark_drives_the_same_motion_as_the_command(backend: str, arrays: str) -> None:
    options = ["--worlds", "2", "--frames", "20", "--backend", backend, "--arrays", arrays]
    result = run_python(SOURCES / "tools/bench-python", *options)
    assert result.returncode == 0, result.stderr
    assert "world-steps a second" in result.stdout and "The forces at the end differ by 0 N" in result.stdout
