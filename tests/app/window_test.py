#!/usr/bin/env python3
"""Drives the viewer with real key and mouse events. It needs a display of 1280 x 800, such as xvfb-run's."""

import os
import re
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

PROGRAM = Path(os.environ["YASPS_BINARY_DIR"]) / "yasps-sim"
# The window is 1120 x 700, and its picture 800 x 466.
MIDDLE = (400, 233)
FIRST_SLIDER = (1020, 71)
FIRST_JOINT = (1060, 50)
SCENE = """gravity: [0, -pull, 0]
parameters: {pull: 0}
camera: {position: [0, 0, 4], target: [0, 0, 0]}
bodies:
  box: {mesh: {box: {size: [0.4, 0.4, 0.4]}}, parameterization: affine}
  wall: {mesh: {plane: {point: [0.7, 0, 0], normal: [-1, 0, 0]}}, parameterization: static}
"""


def xdotool(*arguments: object) -> str:
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


class Window(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scene = self.folder / "scene.yaml"
        self.scene.write_text(SCENE)
        self.log = self.folder / "log"
        self.process = subprocess.Popen(
            [PROGRAM, self.scene, "--view", "--frames", "100000", "--out", self.folder],
            stderr=self.enterContext(self.log.open("w")),
        )
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.until(lambda: bool(xdotool("search", "--onlyvisible", "--name", "paused - yasps-sim")))
        self.window = xdotool("search", "--name", "yasps-sim")
        xdotool("windowfocus", "--sync", self.window)
        self.point(*MIDDLE)

    def until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertIsNone(self.process.poll(), self.log.read_text())
            self.assertLess(time.monotonic(), deadline, self.log.read_text())
            time.sleep(0.05)

    def point(self, x: int, y: int) -> None:
        xdotool("mousemove", "--window", self.window, x, y)

    def title(self) -> str:
        return xdotool("getwindowname", self.window)

    def frame(self) -> int:
        return int(re.findall(r"frame (\d+)", self.title())[0])

    def play(self, frames: int) -> None:
        goal = self.frame() + frames
        xdotool("key", "space")
        self.until(lambda: self.frame() >= goal)
        xdotool("key", "space")
        self.until(lambda: "paused" in self.title())

    def vertices(self) -> list[list[float]]:
        """Of the present frame, through a recording."""
        earlier = set(self.folder.glob("recording_*/*.obj"))
        xdotool("key", "o")
        self.until(lambda: bool(set(self.folder.glob("recording_*/*.obj")) - earlier))
        xdotool("key", "o")
        lines = max(self.folder.glob("recording_*/*.obj")).read_text().splitlines()
        return [[float(word) for word in line.split()[1:]] for line in lines if line.startswith("v ")]

    def center(self, axis: int) -> float:
        vertices = self.vertices()
        return sum(vertex[axis] for vertex in vertices) / len(vertices)

    def test_plays_steps_scrubs_and_resets(self) -> None:
        self.play(5)
        last = self.frame()
        xdotool("key", "period")
        self.until(lambda: self.frame() == last + 1)
        xdotool("key", "comma", "comma")
        self.until(lambda: self.frame() == last - 1)
        xdotool("key", "r")
        self.until(lambda: self.frame() == 0)
        xdotool("key", "s")
        self.until((self.folder / "screenshot_001.png").exists)
        xdotool("key", "q")
        self.assertEqual(self.process.wait(60), 0)

    def test_a_drag_moves_the_body_as_far_as_the_wall(self) -> None:
        xdotool("mousedown", 1)
        self.point(780, MIDDLE[1])
        self.until(lambda: self.frame() > 60)
        xdotool("mouseup", 1)
        self.until(lambda: "paused" in self.title())
        self.assertGreater(self.center(0), 0.35)
        self.assertLess(max(vertex[0] for vertex in self.vertices()), 0.7)

    def test_a_slider_changes_the_motion_where_it_is(self) -> None:
        self.play(3)
        self.assertAlmostEqual(self.center(1), 0)
        self.point(*FIRST_SLIDER)
        time.sleep(0.5)
        xdotool("mousedown", 1)
        self.until(lambda: f"changed at frame {self.frame()}" in self.log.read_text())
        xdotool("mouseup", 1)
        self.play(20)
        self.assertLess(self.center(1), -0.002)

        xdotool("key", "n")
        self.until(lambda: "Newton iteration 1" in self.title())

    def test_a_click_moves_nothing_and_a_slider_drives_a_joint(self) -> None:
        rail = "joints: {rail: {type: slider, between: box, axis: [0, 1, 0], limits: [-1, 1]}}\n"
        self.scene.write_text(SCENE + rail)
        self.until(lambda: self.log.read_text().count("loaded") == 2)
        xdotool("click", 1)
        self.assertAlmostEqual(self.center(1), 0)
        self.assertIn("frame 0 - paused", self.title())

        self.point(*FIRST_JOINT)
        time.sleep(0.5)
        xdotool("mousedown", 1)
        self.until(lambda: self.frame() > 40)
        xdotool("mouseup", 1, "key", "space")
        self.until(lambda: "paused" in self.title())
        self.assertGreater(self.center(1), 0.3)

    def test_shows_one_world_or_a_grid(self) -> None:
        self.scene.write_text("worlds: 6\n" + SCENE)
        self.until(lambda: self.log.read_text().count("loaded") == 2)
        self.play(2)
        one = len(self.vertices())
        xdotool("key", "g")
        self.until(lambda: "showing worlds 0 to 5" in self.log.read_text())
        self.assertEqual(len(self.vertices()), 6 * one)

    def test_a_recording_ends_before_a_new_start_writes_over_it(self) -> None:
        first = self.folder / "recording_001" / "frame_00000.obj"
        xdotool("key", "o")
        self.until(first.exists)
        recorded = first.read_text()
        self.scene.write_text(SCENE.replace("affine", "affine, translate: [0, 0.25, 0]"))
        self.until(lambda: "the recording has ended" in self.log.read_text())
        self.assertAlmostEqual(self.center(1), 0.25)
        self.assertEqual(first.read_text(), recorded)

    def test_an_edit_is_loaded_and_a_broken_one_survived(self) -> None:
        self.scene.write_text(SCENE.replace("affine", "affine, translate: [0, 0.25, 0]"))
        self.until(lambda: self.log.read_text().count("loaded") == 2)
        self.assertAlmostEqual(self.center(1), 0.25)

        self.scene.write_text(SCENE.replace("affine", "afine"))
        self.until(lambda: "error" in self.title())
        self.assertIn("scene.yaml:5:", self.log.read_text())
        xdotool("key", "period")
        self.until(lambda: self.frame() == 1)
        self.assertAlmostEqual(self.center(1), 0.25)

        self.scene.write_text(SCENE)
        self.until(lambda: "frame 0 - paused" in self.title())
        self.assertAlmostEqual(self.center(1), 0)


if __name__ == "__main__":
    unittest.main()
