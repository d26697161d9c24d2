"""Where the package's compiled parts are, and the NVRTC that pip may have installed beside them."""

import contextlib
import ctypes
import functools
import os
import sys
from pathlib import Path

from yasps_sim import _core

# In an editable install the Python files are elsewhere, so this goes by the compiled module.
FOLDER = Path(_core.__file__).parent / "_native"


def find_nvrtc() -> Path | None:
    """Returns the library in NVIDIA's wheel of NVRTC, if one of the right major version is installed."""
    major = _core.CUDA_MAJOR
    # The wheels have had one folder for all of CUDA since version 13, and one for each library before.
    folder = "cuda_nvrtc" if major == 12 else f"cu{major}"
    candidates = (Path(entry, "nvidia", folder, "lib", f"libnvrtc.so.{major}") for entry in sys.path)
    return next((path.absolute() for path in candidates if os.path.isfile(path)), None)


@functools.cache
def preload_nvrtc() -> None:
    """Opens that library. The engine asks the loader for NVRTC by name, which then yields this one."""
    if path := find_nvrtc():
        # If it is damaged, the engine looks further, and says so if it finds no other.
        with contextlib.suppress(OSError):
            ctypes.CDLL(str(path))


def offer_font() -> None:
    """Names the font that a wheel holds in the variable that the viewer reads, unless that is set."""
    if "YASPS_FONT" not in os.environ and (FOLDER / "font.ttf").is_file():
        os.environ["YASPS_FONT"] = str(FOLDER / "font.ttf")
