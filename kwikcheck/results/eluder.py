"""The eluder dimension of a class, with the sequence that shows it."""

from typing import Literal

from kwikcheck.results.base import Data, Result


class WitnessStep(Data):
    """Two functions that are within `eps_prime` over all earlier inputs, and further apart at this one."""

    input: int  # a column, from 0
    functions: tuple[int, int]  # rows, from 0
    input_name: str
    function_names: tuple[str, str]
    earlier: float  # the root of the summed squared gaps at earlier inputs
    gap: float


class CurvePoint(Data):
    eps: float
    dimension: int
    upper: float | None
    exact: bool


class Covering(Data):
    """Bounds on how many members' balls of this radius cover the class."""

    radius: float
    lower: int
    upper: int


class KolmogorovEstimate(Data):
    """The slope of log N against log(1 + size/radius), between two radii."""

    slope: float
    standard_error: float
    radii: tuple[float, float]


class Theorem(Data):
    """A published upper bound at this class's constants."""

    quantity: str
    name: str  # in the catalogue
    source: str
    value: float


class EluderResult(Result):
    kind: Literal["eluder"] = "eluder"
    subject: str  # the class, in words
    summary: str
    eps: float
    dimension: int  # the witness's length: the dimension if `exact`, and otherwise a lower bound
    upper: float | None  # None when no upper bound is known
    exact: bool
    eps_prime: float  # the level, at least eps, at which the witness is independent
    witness: list[WitnessStep]
    theorems: list[Theorem] = []
    curve: list[CurvePoint] = []
    covering: list[Covering] = []
    kolmogorov: KolmogorovEstimate | None = None
    notes: list[str] = []
    seed: int = 0
