"""Running the inarow program."""

import os
import shutil
import subprocess
from pathlib import Path


def program() -> str:
    """The INAROW variable, else this clone's build, else the one on the PATH."""
    built = Path(__file__).resolve().parents[2] / "target" / "release" / "inarow"
    found = os.environ.get("INAROW") or shutil.which(built) or shutil.which("inarow")
    if not found:
        raise FileNotFoundError("inarow is not built; run `cargo xtask demo` first")
    return found


def inarow(*arguments: object) -> str:
    """Runs a command, and returns its results."""
    words = [program(), *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout
