"""Makes an installed copy of the package independent of the machine that built it.

CMake runs this when it installs the component `python`. It copies in the shared libraries that the package
needs, and collects their licences. Tools such as auditwheel do the first part for a finished wheel, but
`pip install .` never runs them.
"""

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

# Every Linux has these, and a process must have only one copy of each.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|util|resolv|gcc_s|stdc\+\+))\.so")

# The OpenGL driver uses Xlib too, and must get the same copy as the window does. So the system's comes first,
# and the package's, under its usual name, only lets the command start on a server that has none.
XLIB = "libX11.so.6"
OTHER_LIBRARY_FOLDERS = ["/usr/lib64", "/usr/lib"]


def output_of(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """Returns all that the loader would load with `binary`, by the names that it is asked for."""
    listing = output_of("ldd", binary)
    if missing := re.findall(r"(\S+) => not found", listing):
        sys.exit(f"{binary} needs {', '.join(missing)}, which the loader cannot find")
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (.+) \(0x", listing)}


def symbols_of(libraries: Iterable[Path]) -> set[str]:
    """Returns the names that these libraries define, without their versions."""
    listings = (output_of("nm", "--dynamic", "--defined-only", library) for library in libraries)
    return {line.split()[-1].partition("@")[0] for listing in listings for line in listing.splitlines()}


def private_name(library: str) -> str:
    return library.replace(".so", "-yasps.so", 1)


def bundle_libraries(package: Path, patchelf: str) -> dict[str, Path]:
    """Copies libraries into the package and links it to the copies. Returns the originals by name.

    The process may hold another TBB or METIS, of another version or with other sizes of integers. The loader
    shares libraries by their names and binds symbols by theirs, so the copies get new names for both.
    """
    native = package / "_native"
    own = [*package.glob("_core*.so"), native / "libyasps.so", native / "yasps-sim"]
    needed = {name: path for binary in own for name, path in libraries_of(binary).items()}
    system = {name: path for name, path in needed.items() if SYSTEM_LIBRARY.match(name)}
    foreign = {name: path for name, path in needed.items() if name not in {*system, "libyasps.so"}}
    for_xlib = {XLIB, *libraries_of(foreign[XLIB])} - system.keys() if XLIB in foreign else set()
    private = {name: path for name, path in foreign.items() if name not in for_xlib}

    for name in for_xlib:
        copy = native / "x11" / name
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(foreign[name], copy)
        output_of(patchelf, "--set-rpath", "$ORIGIN", copy)
    for name, path in private.items():
        copy = native / private_name(name)
        shutil.copyfile(path, copy)
        output_of(patchelf, "--set-soname", copy.name, copy)

    symbols = symbols_of(private.values()) - symbols_of(system.values())
    with tempfile.NamedTemporaryFile("w") as new_names:
        new_names.writelines(f"{symbol} {symbol}.yasps\n" for symbol in sorted(symbols))
        new_names.flush()
        for binary in [*own, *(native / private_name(name) for name in private)]:
            direct = set(output_of(patchelf, "--print-needed", binary).split())
            folders = ["$ORIGIN" if binary.parent == native else "$ORIGIN/_native"]
            if direct & for_xlib:
                folders += [str(foreign[XLIB].parent), *OTHER_LIBRARY_FOLDERS, f"{folders[0]}/x11"]
            for name in sorted(direct & private.keys()):
                output_of(patchelf, "--replace-needed", name, private_name(name), binary)
            output_of(patchelf, "--rename-dynamic-symbols", new_names.name, binary)
            output_of(patchelf, "--set-rpath", ":".join(folders), binary)
    return foreign


def notices_from_packages(file: Path) -> list[Path]:
    """Returns the licence files of the system's package that holds `file`, if there is one."""

    def ask(*command: str | Path) -> list[str]:
        if not shutil.which(command[0]):
            return []
        result = subprocess.run(command, capture_output=True, text=True)
        return result.stdout.splitlines() if result.returncode == 0 else []

    real = file.resolve()
    # Where /lib is a link to /usr/lib, dpkg may know the file by either path.
    owners = ask("dpkg-query", "--search", real) or ask(
        "dpkg-query", "--search", str(real).removeprefix("/usr")
    )
    notices = [Path("/usr/share/doc", re.split("[:,]", owner)[0], "copyright") for owner in owners]
    notices += map(Path, ask("rpm", "--query", "--licensefiles", "--file", real))
    return [notice for notice in notices if notice.is_file()]


def notices_nearby(file: Path) -> list[Path]:
    """Returns the licence files at the top of the tree that holds `file`, such as the CUDA Toolkit."""
    patterns = [
        "EULA.txt",
        "LICENSE*",
        "*/nvidia_cuda_runtime*/**/License.txt",
        "*/nvidia_cuda_cccl*/**/License.txt",
    ]
    for folder in file.resolve().parents[:4]:
        if notices := [notice for pattern in patterns for notice in folder.glob(pattern) if notice.is_file()]:
            return notices
    return []


def nanobind_notices() -> dict[str, str]:
    """Returns the licences of nanobind and of the hash map within it, which has its own in its header."""
    files = importlib.metadata.files("nanobind") or []
    texts = {file.name: file.read_text("utf-8") for file in files if file.name in ("LICENSE", "robin_map.h")}
    return {
        "nanobind": texts.get("LICENSE", ""),
        "robin-map": texts.get("robin_map.h", "").partition("#ifndef")[0],
    }


def collect_licences(folder: Path, parts: dict[str, Path]) -> None:
    texts = nanobind_notices()
    for name, file in parts.items():
        notices = notices_from_packages(file) or notices_nearby(file)
        texts[name.partition(".so")[0]] = "\n".join(path.read_text("utf-8", "replace") for path in notices)

    (folder / "common-licenses").mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        if not text:
            print(f"Found no licence for {name}; add it before you pass this build on.", file=sys.stderr)
            continue
        (folder / f"{name}.txt").write_text(text, "utf-8")
        # Debian's notices only refer to the text of a well-known licence.
        for common in map(Path, re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)):
            if common.is_file():
                shutil.copyfile(common, folder / "common-licenses" / common.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchelf", required=True, help="patchelf 0.18 or later")
    parser.add_argument("package", type=Path, help="the installed folder yasps_sim")
    parser.add_argument(
        "parts", nargs="*", metavar="NAME=FILE", help="a part that is compiled in, and a file of it"
    )
    arguments = parser.parse_args()
    if not shutil.which(arguments.patchelf):
        sys.exit("patchelf is missing; install it with pip, and run CMake again")
    libraries = bundle_libraries(arguments.package, arguments.patchelf)
    parts = {name: Path(file) for name, _, file in (part.partition("=") for part in arguments.parts)}
    collect_licences(arguments.package / "licences", libraries | parts)


if __name__ == "__main__":
    main()
