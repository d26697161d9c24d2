"""The package as a wheel holds it. Building a real wheel takes minutes, and is left to tools/wheel-check."""

import ast
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import pytest
from support import SOURCES, run_python

import yasps_sim
from yasps_sim import _core, _native_files

SYSTEM_LIBRARIES = r"lib(c|m|mvec|dl|pthread|rt|gcc_s|stdc\+\+|X11|xcb|Xau|Xdmcp|bsd|md)\.so"
# A soft sphere needs TetGen and METIS.
BALL = """
import yasps_sim
energies = {"stable_neo_hookean": {"young": 1e5, "poisson": 0.3}}
ball = {"mesh": {"sphere": {"radius": 0.1}}, "parameterization": "soft", "energies": energies}
yasps_sim.Simulation({"bodies": {"ball": ball}}).step()
print(yasps_sim.__file__)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder of an installed package: a copy of the build's, or else the one that was imported."""
    if "YASPS_BINARY_DIR" not in os.environ:
        if not (_native_files.FOLDER.parent / "licences").exists():
            pytest.skip("the package is not installed, and YASPS_BINARY_DIR does not name its build")
        return _native_files.FOLDER.parents[1]
    folder = tmp_path_factory.mktemp("install")
    command = ["cmake", "--install", os.environ["YASPS_BINARY_DIR"], "--component", "python", "--prefix"]
    subprocess.run([*command, folder / "first place"], check=True)
    return (folder / "first place").rename(folder / "site")


def test_it_holds_every_library_but_the_systems_own_with_its_licence(site: Path) -> None:
    package = site / "yasps_sim"
    for binary in [*package.glob("_core*.so"), package / "_native/yasps-sim"]:
        listing = subprocess.check_output(["ldd", binary], text=True)
        for name, path in re.findall(r"(\S+) => (\S+)", listing):
            assert re.match(SYSTEM_LIBRARIES, name) or Path(path).is_relative_to(package), listing
    names = [copy.name.partition("-yasps.")[0] for copy in package.glob("_native/*-yasps.so*")]
    for name in [*names, "Eigen", "nanobind", "robin-map"]:
        assert "copyright" in (package / "licences" / f"{name}.txt").read_text().lower(), name


def test_other_copies_of_its_libraries_do_not_replace_them(site: Path, tmp_path: Path) -> None:
    """A library with TBB's name is loaded first, for all to see, and its functions end the process."""
    functions = ["XXH3_128bits", "METIS_PartGraphKway", "METIS_PartGraphRecursive", "cudaDriverGetVersion"]
    functions.append("_ZN3tbb6detail2r115max_concurrencyEPKNS0_2d115task_arena_baseE")
    source = "".join(f'extern "C" void {name}() {{ __builtin_trap(); }}\n' for name in functions)
    other = tmp_path / "libtbb.so.12"
    command = ["c++", "-shared", "-fPIC", f"-Wl,-soname,{other.name}", "-o", other, "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    load = f"import ctypes; ctypes.CDLL({str(other)!r}, ctypes.RTLD_GLOBAL)"
    result = run_python("-c", load + BALL, cwd=tmp_path, PYTHONPATH=str(site))
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(site))


def test_it_brings_the_command(site: Path, tmp_path: Path) -> None:
    def command(*arguments: str | Path) -> subprocess.CompletedProcess:
        return run_python("-m", "yasps_sim", *arguments, cwd=tmp_path, PYTHONPATH=str(site))

    version = command("--version").stdout
    assert version.startswith(f"yasps-sim {yasps_sim.__version__} ")
    assert command("absent.yaml").returncode == 2
    kind = "png" if "viewer: yes" in version else "obj"
    result = command(SOURCES / "scenes/tetrahedron.yaml", "--frames", "1", "--format", kind)
    assert result.returncode == 0, result.stderr
    assert list(tmp_path.glob(f"output/tetrahedron/*1.{kind}"))


@pytest.mark.parametrize(("major", "folder"), [(12, "cuda_nvrtc"), (13, "cu13")])
def test_it_finds_nvidias_wheel_of_nvrtc(
    major: int, folder: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    library = tmp_path / "nvidia" / folder / f"lib/libnvrtc.so.{major}"
    library.parent.mkdir(parents=True)
    library.touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(_core, "CUDA_MAJOR", major)
    assert _native_files.find_nvrtc() == library


def test_the_stub_lists_what_the_compiled_module_binds() -> None:
    stub = ast.parse(Path(yasps_sim.__file__).with_name("_core.pyi").read_text())
    assert names_in(stub) == public(vars(_core))
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            bound = getattr(_core, node.name)
            assert names_in(node) == public(getattr(bound, "__members__", vars(bound))), node.name


def public(names: Iterable[str]) -> set[str]:
    return {name for name in names if not name.startswith("_")}


def names_in(scope: ast.Module | ast.ClassDef) -> set[str]:
    names = [node.name for node in scope.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    names += [ast.unparse(node.target) for node in scope.body if isinstance(node, ast.AnnAssign)]
    names += [ast.unparse(node.targets[0]) for node in scope.body if isinstance(node, ast.Assign)]
    return public(names)
