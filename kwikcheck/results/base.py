"""What every result has."""

import platform
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from kwikcheck import __version__

FORMAT = 1
Verdict = Literal["refuted", "error", "inconclusive", "not_refuted"]
EXIT_CODES = {"not_refuted": 0, "refuted": 1, "error": 2, "inconclusive": 3}


class Data(BaseModel):
    """Plain data. Infinities are written as strings, so that every file is standard JSON."""

    model_config = ConfigDict(ser_json_inf_nan="strings", extra="forbid", defer_build=True)


class Provenance(Data):
    kwikcheck: str = __version__
    python: str = Field(default_factory=platform.python_version)
    libraries: dict[str, str] = {}
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class Result(Data):
    """A subclass fixes `kind` and is listed in `files.KINDS`."""

    format: int = FORMAT
    kind: str
    provenance: Provenance = Field(default_factory=Provenance)

    @property
    def exit_code(self) -> int:
        return 0
