"""Pictures of worlds."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import falling_tet, run_python

from yasps_sim import InputError, Simulation


def red_tet(**keys: object) -> dict[str, Any]:
    view = {"size": [96, 64], "ground": False}
    return falling_tet(color=[1, 0, 0], **keys) | {"worlds": 2, "view": view}


def red_pixels(picture: np.ndarray) -> np.ndarray:
    """Returns their rows and columns."""
    return np.argwhere(picture[..., 0] > 2 * picture[..., 1].astype(int) + 20)


@pytest.fixture(autouse=True, scope="module")
def needs_opengl() -> None:
    try:
        Simulation(red_tet(), backend="cpu").render()
    except RuntimeError as error:
        if "pictures need" not in str(error):
            raise
        pytest.skip(str(error))


def test_the_camera_stays_aimed_at_the_start_while_a_body_falls(backend: str) -> None:
    sim = Simulation(red_tet(), backend=backend)
    start = Simulation(red_tet(), backend=backend).render()
    assert (start.shape, start.dtype) == ((64, 96, 3), np.uint8)
    sim.step(12)
    sim.reset([1])
    assert red_pixels(sim.render())[:, 0].mean() > red_pixels(start)[:, 0].mean() + 5
    assert_array_equal(sim.render(world=1), start)
    for world in (2, -3, 0.5, True, [0]):
        with pytest.raises(InputError, match=r"^world: "):
            sim.render(world)


def test_each_world_is_in_view_wherever_it_is_placed(backend: str) -> None:
    sim = Simulation(red_tet(translate=["100 * world", 0, 0]), backend=backend)
    counts = [len(red_pixels(sim.render(world))) for world in range(2)]
    assert counts[0] > 100 and counts[1] == pytest.approx(counts[0], rel=0.02)


def test_simulations_draw_from_any_thread_and_outlive_each_other() -> None:
    scenes = [red_tet(), red_tet(scale=[1, 3, 1]) | {"view": {"size": [200, 150], "field": "velocity"}}]
    sims = [Simulation(scene) for scene in scenes]
    first = [sim.render() for sim in sims]
    with ThreadPoolExecutor(3) as pool:
        for k, picture in enumerate(pool.map(Simulation.render, sims * 3)):
            assert_array_equal(picture, first[k % 2])
        pool.submit(sims[0].close).result()
    assert_array_equal(sims[1].render(), first[1])


def test_a_machine_without_opengl_is_told_what_to_install(tmp_path: Path) -> None:
    program = "import support; support.Simulation(support.falling_tet()).render()"
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "absent.json")}
    result = run_python("-c", program, cwd=Path(__file__).parent, **no_driver)
    assert result.returncode == 1
    assert "RuntimeError: pictures need OpenGL" in result.stderr and "libegl1" in result.stderr


def test_a_forked_process_is_told_that_it_cannot_draw() -> None:
    program = """
import multiprocessing, support
sim = support.Simulation(support.falling_tet(), set={"view.size": [64, 48]}, backend="cpu", threads=1)
sim.render()
child = multiprocessing.get_context("fork").Process(target=sim.render)
child.start()
child.join()
print(child.exitcode, sim.render().shape)
"""
    result = run_python("-c", program, cwd=Path(__file__).parent)
    assert result.stdout == "1 (48, 64, 3)\n", result.stderr
    assert "RuntimeError: OpenGL does not work in a process that was forked" in result.stderr
