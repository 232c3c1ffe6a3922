"""Wording that the checks of learners and of agents share."""

import shlex
from collections.abc import Mapping
from typing import Any

from kwikcheck.checks.session import Options


def chance(value: float) -> str:
    return f"{100 * value:.3g}%" if value >= 1e-4 else f"{value:.2g}"


def command_line(
    subcommand: str, subject: str, asked: Mapping[str, Any], params: Mapping[str, Any], options: Options
) -> str:
    words = ["kwikcheck", subcommand, subject]
    for name, value in asked.items():
        if value is not None and name != "settings":
            words += [f"--{name}", str(getattr(value, "reference", None) or getattr(value, "name", value))]
    for name, value in (asked.get("settings") or {}).items():
        words += [
            "--set",
            f"{name}={'..'.join(map(str, value)) if isinstance(value, tuple | list) else value}",
        ]
    for name, value in params.items():
        words += ["--param", f"{name}={value}"]
    words += ["--seed", str(options.seed), "--alpha", f"{options.alpha:g}", "--budget", str(options.budget)]
    return shlex.join(words)
