"""Measure one side of one case: python -m benchmarks.side NAME ours|peer CASE_INDEX OUTPUT.json"""

import json
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    name, side, index, output = sys.argv[1:]
    comparison = import_module(f"benchmarks.peers.{name}")
    measurement = getattr(comparison, side)(**comparison.CASES[int(index)].params)
    Path(output).write_text(json.dumps(measurement, default=lambda array: array.tolist()))
