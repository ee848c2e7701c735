"""One side of a comparison: a checkout, constants to build it with, and settings."""

import fcntl
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .data import ROOT

CONSTANT = "const:"


@dataclass(frozen=True)
class Side:
    checkout: Path
    constants: tuple[str, ...]  # each NAME=VALUE
    settings: tuple[str, ...]  # likewise


def parse_side(words: list[str]) -> Side:
    """Each word is a checkout's folder, a setting NAME=VALUE, or const:NAME=VALUE."""
    constants = [word.removeprefix(CONSTANT) for word in words if word.startswith(CONSTANT)]
    others = [word for word in words if not word.startswith(CONSTANT)]
    folders = [Path(word).resolve() for word in others if "=" not in word] or [ROOT]
    if len(folders) > 1:
        sys.exit(f"A side has one checkout, but {folders[0]} and {folders[1]} were both given.")
    if not (folders[0] / "python/keepfit").is_dir():
        sys.exit(f"{folders[0]} is no checkout of keepfit: it has no python/keepfit.")
    if bare := [constant for constant in constants if "=" not in constant]:
        sys.exit(f"The constant {bare[0]} has no value. Write {CONSTANT}{bare[0]}=VALUE.")
    return Side(folders[0], tuple(constants), tuple(word for word in others if "=" in word))


def cmake(*arguments: str | Path) -> None:
    done = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}The build failed. Does each constant exist?")


def build_with_constants(side: Side, library: Path) -> None:
    """All sets share one folder, so that a new set compiles only the constants."""
    scripts = [side.checkout / "CMakeLists.txt", *side.checkout.glob("cmake/*.cmake")]
    if not any("KEEPFIT_CONSTANTS" in path.read_text() for path in scripts):
        sys.exit(f"{side.checkout} is too old to take constants: it would ignore them.")
    folder = side.checkout / "build-constants"
    folder.mkdir(exist_ok=True)
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DKEEPFIT_CONSTANTS={';'.join(side.constants)}"]
    with (folder / "compare.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # or another comparison's library could be copied
        cmake("-S", side.checkout, "-B", folder, *options)
        cmake("--build", folder, "--target", "keepfit_shared", "--parallel", str(os.cpu_count()))
        shutil.copy(folder / "libkeepfit.so", library)


def copy_build(side: Side, other: Side, folder: Path) -> dict[str, str]:
    """Returns the environment that runs the copy, which later work in the checkout cannot touch."""
    library, built = folder / "libkeepfit.so", side.checkout / "build/libkeepfit.so"
    shutil.copytree(side.checkout / "python/keepfit", folder / "keepfit")
    # If build/ lagged behind the sources, the sides would differ by more than their constants.
    if side.constants or (other.constants and other.checkout == side.checkout):
        build_with_constants(side, library)
    elif built.exists():
        shutil.copy(built, library)
    else:
        sys.exit(f"{built} is absent. Run make in {side.checkout}.")
    return {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", "KEEPFIT_LIBRARY": str(library)}
