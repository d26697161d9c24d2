"""Steps, with signals and threads."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import CORNERS, endless_frame, expiring, falling_tet, positions, run_python

from yasps_sim import InputError, Simulation, SimulationWarning, SolverError

HERE = Path(__file__).parent


@contextmanager
def signal_from_another_thread(handler: Callable[..., object]) -> Iterator[None]:
    """The other thread can send it only if the main one has released the GIL."""
    before = signal.signal(signal.SIGINT, handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        yield
    finally:
        timer.join()
        signal.signal(signal.SIGINT, before)


def test_a_body_falls_as_newton_says(backend: str) -> None:
    sim = Simulation(falling_tet(), backend=backend)
    sim.step()
    sim.step(0)
    sim.step(np.int64(49))
    assert (sim.frame.tolist(), sim.time.tolist(), sim.backend) == ([50], [0.5], backend)
    np.testing.assert_allclose(positions(sim), np.add(CORNERS, [0, -10 * 0.5**2 / 2, 0]), atol=1e-3)


def test_the_number_of_frames_is_checked() -> None:
    sim = Simulation(falling_tet())
    with pytest.raises(InputError, match="n: must be from 0"):
        sim.step(-1)
    with pytest.raises(TypeError, match="whole number"):
        sim.step(1.5)


def test_a_failed_step_warns_raises_and_keeps_the_last_frame(backend: str) -> None:
    sim = Simulation(expiring(1), set={"parameters.deadline": 0.025}, backend=backend)
    with pytest.warns(SimulationWarning, match="retried"), pytest.raises(SolverError, match="'expires'"):
        sim.step(5)
    assert (sim.frame[0], sim.failed[0]) == (2, True)


@pytest.mark.parametrize("worlds", [1, 4])
def test_ctrl_c_breaks_off_a_frame_and_undoes_it(backend: str, worlds: int) -> None:
    sim = Simulation(endless_frame(), set={"worlds": worlds}, backend=backend)
    start = positions(sim)
    with pytest.raises(KeyboardInterrupt), signal_from_another_thread(signal.default_int_handler):
        sim.step()
    assert not sim.frame.any()
    np.testing.assert_array_equal(positions(sim), start)


def test_a_run_goes_on_after_ctrl_c_as_if_nothing_had_happened(backend: str) -> None:
    sim, undisturbed = (Simulation(falling_tet(), set={"time.dt": 1e-4}, backend=backend) for _ in range(2))
    with pytest.raises(KeyboardInterrupt), signal_from_another_thread(signal.default_int_handler):
        sim.step(10**9)
    sim.step(2)
    undisturbed.step(sim.frame[0])
    np.testing.assert_array_equal(positions(sim), positions(undisturbed))


def test_a_signal_handler_cannot_step_within_a_step() -> None:
    sim = Simulation(endless_frame())
    with pytest.raises(RuntimeError, match="middle of another call"):  # noqa: SIM117
        with signal_from_another_thread(lambda *_: sim.step()):
            sim.step()


def test_simulations_in_several_threads_do_not_disturb_each_other(backend: str) -> None:
    def simulate(speed: int) -> np.ndarray:
        sim = Simulation(falling_tet(angular_velocity=[0, 100 * speed, 0]), backend=backend)
        sim.step(100)
        return positions(sim)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(simulate, range(8)))
    np.testing.assert_array_equal(together, [simulate(speed) for speed in range(8)])


def test_threads_that_share_a_simulation_take_turns(backend: str) -> None:
    shared, alone = (Simulation(falling_tet(), backend=backend) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.step, [5] * 40))
    alone.step(200)
    assert shared.frame == 200
    np.testing.assert_array_equal(positions(shared), positions(alone))


def test_python_exits_cleanly_while_a_daemon_thread_steps(backend: str) -> None:
    program = f"""
import threading, time, support
sim = support.Simulation(support.endless_frame(), backend="{backend}")
threading.Thread(target=sim.step, daemon=True).start()
time.sleep(0.2)
"""
    result = run_python("-c", program, cwd=HERE)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_cpu_says_that_it_needs_a_compiler(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("YASPS_CXX", "absent-compiler")
    with pytest.raises(RuntimeError, match=r"needs a C\+\+ compiler: install g\+\+"):
        Simulation(falling_tet(), backend="cpu")
