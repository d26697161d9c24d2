"""What Python's data means as a scene, and how mistakes in it are reported."""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from support import CORNERS, SOURCES, falling_tet, positions

from yasps_sim import InputError, Simulation, SimulationWarning

TET_AS_OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
AWKWARD_TEXTS = [
    "Körper 物体 🙂",
    "null",
    "~",
    "a: b, [c]} #d",
    "\"\\n'",
    "*a",
    " a\tb\n ",
    "\x04\x85\u2028",
    "1e3",
]


def test_an_animated_body_reports_how_far_it_has_yielded() -> None:
    with Simulation(SOURCES / "scenes" / "tunic.yaml", set={"bodies.walker.motion.delay": 0}) as sim:
        walker = sim.bodies["walker"]
        start = walker.positions
        sim.step(2)
        assert np.abs(walker.positions - start).max() > 0.02
        assert walker.yielded.shape == (1,)
        assert 0 <= walker.yielded[0] < 0.01
        assert sim.bodies["tunic"].yielded[0] == 0


def refusal(scene: object, **options: object) -> str:
    with pytest.raises(InputError) as caught:
        Simulation(scene, **options)
    return str(caught.value)


def test_a_dict_is_the_same_scene_as_its_file(tmp_path: Path) -> None:
    file = tmp_path / "scene.yaml"
    file.write_text(json.dumps(falling_tet()))
    sims = [Simulation(source) for source in (falling_tet(), file, str(file))]
    for sim in sims:
        sim.step(3)
        np.testing.assert_array_equal(positions(sim), positions(sims[0]))


def test_arrays_scalars_and_tuples_keep_their_values() -> None:
    mesh = {"vertices": np.array(CORNERS, np.float32), "tets": (np.arange(4, dtype=np.uint8),)}
    scene = falling_tet(mesh=mesh) | {"contact": {"enabled": np.False_}, "joints": None}
    shift = (np.float64(1 / 3), np.int64(-2), np.array(1e-7))
    sim = Simulation(scene, set={"bodies.tet.translate": shift})
    np.testing.assert_allclose(positions(sim), np.add(CORNERS, shift), rtol=0, atol=1e-15)


@pytest.mark.parametrize("name", [*AWKWARD_TEXTS, os.fsdecode(b"\xff\xfe")], ids=ascii)
def test_text_reaches_the_loader_unchanged(
    name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path(name + ".obj").write_text(TET_AS_OBJ)
    mesh = {"file": name + ".obj"}
    np.testing.assert_allclose(positions(Simulation(falling_tet(mesh=mesh))), CORNERS, atol=1e-15)
    Simulation(falling_tet(), set={"bodies.tet.mesh": mesh})


@pytest.mark.parametrize("text", AWKWARD_TEXTS, ids=ascii)
def test_text_is_never_parsed_as_yaml(text: str) -> None:
    message = refusal(falling_tet(), set={"time.integrator": text})
    assert message.startswith(f"set: time.integrator: unknown value '{text}'")
    assert refusal(falling_tet() | {text: 1}).startswith(f"{text}: unknown key '{text}'")


def test_a_path_starts_from_the_working_directory_and_text_from_the_scene(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("tet.obj").write_text(TET_AS_OBJ)
    Path("scenes").mkdir()
    Path("scenes/tet.yaml").write_text(json.dumps(falling_tet()))
    Simulation("scenes/tet.yaml", set={"bodies.tet.mesh": {"file": Path("tet.obj")}})
    Simulation("scenes/tet.yaml", set={"bodies.tet.mesh": {"file": "../tet.obj"}})


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (-1, ": must be positive"),
        ("2 * heavy", ": unknown name 'heavy'"),
        (float("nan"), ": expected a finite number"),
        (np.array([1, np.inf]), ".1: expected a finite number"),
        (1j, ": expected a number, text"),
        (b"500", ": expected a number, text"),
        ({(1, 2): 3}, ": a key must be text"),
        ("\ud800", ": "),
    ],
    ids=ascii,
)
def test_an_error_names_the_key(value: object, cause: str) -> None:
    expected = "bodies.Körper.density" + cause
    assert refusal(falling_tet("Körper", density=value)).startswith(expected)
    assert refusal(falling_tet("Körper"), set={"bodies.Körper.density": value}).startswith("set: " + expected)


def test_an_error_in_a_file_keeps_its_line(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_bytes(b"time:\n  integrator: \xff\n")
    assert refusal("scene.yaml").startswith("scene.yaml:2:15: time.integrator: unknown value '\\xff'")
    assert "absent.yaml" in refusal("absent.yaml")


def test_a_list_that_holds_itself_is_refused() -> None:
    loop: list[object] = []
    loop.append(loop)
    assert "nested more than" in refusal({"gravity": loop})


@pytest.mark.parametrize("path", ["", "time..dt", "time.dt=1", 3])
def test_a_key_of_set_must_be_a_path(path: object) -> None:
    assert "is not the path of a key" in refusal(falling_tet(), set={path: 1})


def test_set_can_index_a_list() -> None:
    sim = Simulation(falling_tet(translate=[0, 0, 0]), set={"bodies.tet.translate[1]": 2, "gravity.1": 0})
    sim.step()
    np.testing.assert_allclose(positions(sim), np.add(CORNERS, [0, 2, 0]), atol=1e-12)


def test_bad_arguments_are_refused() -> None:
    assert refusal(falling_tet(), backend="gpu").startswith("backend:")
    assert refusal(falling_tet(), threads=0).startswith("threads:")
    assert refusal(falling_tet(), arrays="jax").startswith("arrays:")
    assert "there is no device 99" in refusal(falling_tet(), device=99)
    with pytest.raises(TypeError, match="a path or a dict"):
        Simulation([])
    with pytest.raises(TypeError, match="`set` is a dict"):
        Simulation(falling_tet(), set=["time.dt=1"])


def test_an_input_error_is_a_value_error_that_can_cross_processes() -> None:
    with pytest.raises(ValueError) as caught:
        Simulation({})
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (InputError, "the scene has no `bodies`")


def test_a_warning_points_at_the_caller() -> None:
    mesh = {"vertices": CORNERS, "tets": [[0, 1, 2, 3], [0, 1, 2, 3]]}
    with pytest.warns(SimulationWarning, match=r"^bodies\.tet\.mesh") as caught:
        Simulation(falling_tet(mesh=mesh))
    assert caught[0].filename == __file__


def test_a_shipped_scene_finds_its_meshes() -> None:
    Simulation(SOURCES / "scenes/chain.yaml").step()


def test_a_missing_pytorch_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="pip install torch"):
        Simulation(falling_tet(), arrays="torch")
