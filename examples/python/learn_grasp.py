"""Learns the gentlest grasp that still lifts the ball, and plots the progress. The plot needs Matplotlib.

This is the cross-entropy method. Each world tries its own target force and gain for the scene's controller,
and the next round is drawn about the best quarter of them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import yasps_sim

SCENE = Path(__file__).parents[2] / "scenes" / "grasp.yaml"
COST_OF_A_NEWTON = 0.05  # where the whole lift earns 1


class Round(NamedTuple):
    """Each has an entry for each world."""

    target_force: np.ndarray
    lifted: np.ndarray  # the share of the pads' way up that the ball has followed
    score: np.ndarray


def try_grasps(sim: yasps_sim.Simulation, target_force: np.ndarray, gain: np.ndarray) -> Round:
    sim.parameters.update(target_force=target_force, gain=gain)
    sim.reset()
    ball = sim.bodies["ball"]
    start = ball.center_of_mass[:, 1]
    hardest = np.zeros(sim.world_count)
    for _ in range(sim.frames_in_scene):
        sim.step()
        hardest = np.maximum(hardest, sim.bodies["right"].contact_force[:, 0])
    lifted = np.where(sim.failed, 0, (ball.center_of_mass[:, 1] - start) / sim.parameters["lift"].max())
    return Round(target_force, lifted, lifted - COST_OF_A_NEWTON * hardest)


def learn(sim: yasps_sim.Simulation, rounds: int, seed: int = 0) -> Iterator[Round]:
    random = np.random.default_rng(seed)
    # Both numbers are positive and of unknown size, so the search is over their logarithms.
    mean, spread = np.log([6.0, 1e-4]), np.array([0.8, 0.4])
    for _ in range(rounds):
        candidates = random.normal(mean, spread, (sim.world_count, 2))
        result = try_grasps(sim, *np.exp(candidates).T)
        best = candidates[np.argsort(-result.score)[: max(sim.world_count // 4, 2)]]
        # Narrowing only half of the way keeps the search from ending early.
        mean, spread = best.mean(axis=0), (spread + best.std(axis=0)) / 2
        yield result


def plot(rounds: list[Round], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3), layout="constrained")
    progress, tries = figure.subplots(1, 2)
    numbers = np.arange(1, len(rounds) + 1)
    target_force, lifted, score = np.swapaxes(rounds, 0, 1)
    progress.plot(numbers, score.max(axis=1), "o-", label="Best world")
    progress.plot(numbers, np.median(score, axis=1), "o-", label="Median")
    progress.set(xlabel="Round", ylabel="Score", xticks=numbers)
    progress.legend()
    dots = tries.scatter(target_force, lifted, s=10, c=numbers.repeat(score.shape[1]))
    tries.set(xlabel="Target force (N)", ylabel="Share of the lift", xscale="log")
    figure.colorbar(dots, label="Round", ticks=numbers)
    figure.savefig(file, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--plot", type=Path, default=Path("learn_grasp.png"))
    options = parser.parse_args()
    sim = yasps_sim.Simulation(SCENE, set={"worlds": options.worlds})
    rounds = []
    for result in learn(sim, options.rounds):
        rounds.append(result)
        best = result.score.argmax()
        force, lifted = result.target_force[best], result.lifted[best]
        print(f"round {len(rounds)}: {force:.2f} N lifts it {lifted:.0%} of the way")
    plot(rounds, options.plot)


if __name__ == "__main__":
    main()
