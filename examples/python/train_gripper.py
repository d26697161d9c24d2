"""Trains a small network to lift blocks of unknown weight with two soft fingers, as gently as it can.

The network feels the forces on a finger and says how fast to close. PyTorch's autograd carries the gradient
back through every step, with its contact and friction.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch

import yasps_sim

SCENE = Path(__file__).parents[2] / "scenes" / "fit" / "soft_gripper.yaml"
FASTEST = 0.001  # m in a frame
COST_OF_A_NEWTON = 0.05  # where a block that stays behind costs 1


class Episode(NamedTuple):
    """All but the loss have an entry for each world."""

    loss: torch.Tensor
    lifted: torch.Tensor  # the share of the hand's way up that the block has followed
    grip: torch.Tensor  # N, at the end


def make_policy(device: str) -> torch.nn.Module:
    last = torch.nn.Linear(16, 1)
    # At first it closes slowly, whatever it feels. A finger that never touched would give no gradient.
    torch.nn.init.zeros_(last.weight)
    torch.nn.init.constant_(last.bias, 0.1)
    return torch.nn.Sequential(torch.nn.Linear(3, 16), torch.nn.Tanh(), last).to(device, torch.float64)


def play(sim: "yasps_sim.Simulation[torch.Tensor]", policy: torch.nn.Module) -> Episode:
    squeeze = torch.zeros(sim.world_count, dtype=torch.float64, device=sim.device)
    sim.parameters["squeeze"] = squeeze
    sim.reset()
    block, finger, table = (sim.bodies[name] for name in ("block", "right", "table"))
    start = block.center_of_mass[:, 1]
    weight = 9.81 * sim.parameters["load"]
    loss = torch.zeros_like(squeeze)
    for _ in range(sim.frames_in_scene):
        force = finger.contact_force
        felt = torch.stack([force[:, 0], force[:, 1], sim.time], dim=1)
        squeeze = squeeze + FASTEST * policy(2 * felt)[:, 0].tanh()
        sim.parameters["squeeze"] = squeeze
        sim.step()
        # While a block rests on the table, only the weight that is left there tells how near it is to rising.
        resting = -table.contact_force[:, 1] / weight
        loss = loss + resting + COST_OF_A_NEWTON * finger.contact_force[:, 0]
    lifted = (block.center_of_mass[:, 1] - start) / sim.parameters["lift"]
    return Episode((loss / sim.frames_in_scene + 1 - lifted).mean(), lifted, finger.contact_force[:, 0])


def train(sim: "yasps_sim.Simulation[torch.Tensor]", rounds: int) -> Iterator[Episode]:
    torch.manual_seed(0)
    policy = make_policy(sim.device)
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.02)
    for _ in range(rounds):
        episode = play(sim, policy)
        optimizer.zero_grad()
        episode.loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 1)
        optimizer.step()
        yield Episode(*(values.detach() for values in episode))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    sim = yasps_sim.Simulation(SCENE, arrays="torch")
    for number, (loss, lifted, grip) in enumerate(train(sim, options.rounds), 1):
        worlds = ", ".join(
            f"{share:.0%} with {force:.2f} N" for share, force in zip(lifted, grip, strict=True)
        )
        print(f"round {number}: loss {loss:.3f}; it lifts {worlds}")


if __name__ == "__main__":
    main()
