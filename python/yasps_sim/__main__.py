"""The command `yasps-sim`, which is also `python -m yasps_sim`."""

import os
import sys
from typing import NoReturn

from yasps_sim import _native_files


def main() -> NoReturn:
    """Replaces this process by the compiled program, so that signals and the exit status are its own."""
    _native_files.offer_font()
    environment = dict(os.environ)
    if nvrtc := _native_files.find_nvrtc():
        folders = [environment.get("LD_LIBRARY_PATH"), str(nvrtc.parent)]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    os.execve(_native_files.FOLDER / "yasps-sim", ["yasps-sim", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
