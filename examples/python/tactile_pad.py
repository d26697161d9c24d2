"""Reads the depth image of a tactile pad at each step, and draws a few of them. The plot needs Matplotlib."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import yasps_sim

SCENE = Path(__file__).parents[2] / "scenes" / "tactile_pad.yaml"


class DepthSensor:
    """Shows how far the top of a box has been pressed down, with a pixel for each of its vertices there."""

    def __init__(self, pad: yasps_sim.Body) -> None:
        self.pad = pad
        start = pad.positions[0]
        self.top = start[:, 1].max()
        face = np.flatnonzero(np.isclose(start[:, 1], self.top))
        # Rows go along z, and columns along x.
        x, z = start[face, 0].round(9), start[face, 2].round(9)
        self.vertices = face[np.lexsort((x, z))].reshape(len(np.unique(z)), -1)

    def read(self) -> np.ndarray:
        """Returns the depths in metres: (worlds, rows, columns)."""
        return self.top - self.pad.positions[:, self.vertices, 1]


def touch(sim: yasps_sim.Simulation) -> Iterator[np.ndarray]:
    """Runs the scene, and yields the first world's image after each step."""
    sensor = DepthSensor(sim.bodies["gel"])
    for _ in range(sim.frames_in_scene):
        sim.step()
        yield sensor.read()[0]


def plot(images: dict[int, np.ndarray], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.2), layout="constrained")
    panels = figure.subplots(1, len(images))
    for panel, (frame, image) in zip(panels, images.items(), strict=True):
        shown = panel.imshow(1000 * image, vmin=0, vmax=1)
        panel.set(title=f"Frame {frame}", xticks=[], yticks=[])
    figure.colorbar(shown, ax=panels, label="Depth (mm)")
    figure.savefig(file, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("tactile_pad.png"))
    file = parser.parse_args().plot
    sim = yasps_sim.Simulation(SCENE)
    images = {}
    for frame, image in enumerate(touch(sim), start=1):
        force = -sim.bodies["gel"].contact_force[0, 1]
        print(f"frame {frame}: {1000 * image.max():.2f} mm deep, under {force:.3f} N")
        images[frame] = image
    plot({frame: images[frame] for frame in (5, 10, 20, 30)}, file)


if __name__ == "__main__":
    main()
