"""Running a side in a process of its own: ours in this environment, a peer's in one made for it."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import Measurement

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / "benchmarks" / ".peers"
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def python_with(requirements: Sequence[str]) -> Path:
    """The interpreter of an environment that holds `requirements`, made on first use."""
    listing = "\n".join(sorted(requirements))
    home = ENVIRONMENTS / hashlib.sha256(listing.encode()).hexdigest()[:12]
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    finished = home / "installed.txt"  # written last, so that an interrupted install is made again
    if not finished.exists():
        print(f"Installing {' '.join(requirements)}", file=sys.stderr)
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        _run([python, "-m", "pip", "install", "--quiet", *requirements])
        finished.write_text(listing)
    return python


def measure(python: Path, name: str, side: str, index: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "measurement.json"
        _run([python, "-m", "benchmarks.side", name, side, str(index), output])
        return Measurement(*json.loads(output.read_text()))


def _run(command: list[str | Path]) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD, check=True, capture_output=True, text=True)
