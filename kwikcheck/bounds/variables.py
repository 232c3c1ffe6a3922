"""Variables and their domains. The usual ones are defined here once; an entry may bring its own."""

import math
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Variable:
    name: str
    meaning: str
    domain: str = "(0, inf)"  # an interval; a square bracket includes its end
    latex: str = ""
    whole: bool = False
    default: str | None = None  # a formula, used when no value is given

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.domain[1:-1].split(",")
        return float(low), float(high)

    def spans(self, value: Any) -> Any:
        """Whether a number, or each number of an array, lies in the interval."""
        low, high = self.ends
        above = value >= low if self.domain[0] == "[" else value > low
        return above & (value <= high if self.domain[-1] == "]" else value < high)

    def describe_domain(self) -> str:
        return f"{'a whole number ' if self.whole else ''}in {self.domain.replace('inf', '∞')}"

    @property
    def typical(self) -> str:
        """An ordinary value inside the domain."""
        low, high = self.ends
        if math.isinf(high):
            return f"{max(low, 0) + 2:g}"
        return f"{(low + high) / 2:g}"


def count(name: str, meaning: str, latex: str = "", least: int = 1, default: str | None = None) -> Variable:
    return Variable(name, meaning, f"[{least}, inf)", latex, whole=True, default=default)


USUAL = {
    variable.name: variable
    for variable in (
        Variable("eps", "accuracy"),
        Variable("delta", "chance of failure", "(0, 1)"),
        Variable("gamma", "discount", "[0, 1)"),
        Variable("v_max", "largest value of a state", latex=r"V_{\max}", default="1/(1 - gamma)"),
        Variable("diameter", "diameter of the MDP", "[1, inf)", "D"),
        Variable("noise_sd", "sub-Gaussian constant of each noise coordinate", "[0, inf)", r"\sigma"),
        Variable("lipschitz", "Lipschitz constant of the mean", latex="L"),
        Variable("norm_bound", "bound on the norm of the truth's parameters", latex=r"C_{\theta}"),
        Variable("lengthscale", "length scale of the kernel", latex=r"\ell"),
        count("n_states", "number of states", "S"),
        count("n_actions", "number of actions", "A"),
        count("n_hypotheses", "number of hypotheses", r"|\mathcal{H}|"),
        count("dim", "dimension of an input", "d"),
        count("out_dim", "dimension of an output", r"d_{\mathrm{out}}", default="dim"),
        count("n", "number of samples"),
        count("steps", "number of steps", "T"),
        count("horizon", "length of an episode", "H"),
    )
}
# For formulas that divide by them.
POSITIVE_DISCOUNT = replace(USUAL["gamma"], domain="(0, 1)")
POSITIVE_NOISE = replace(USUAL["noise_sd"], domain="(0, inf)")
